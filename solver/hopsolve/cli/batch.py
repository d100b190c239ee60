"""Solves the files named on the command line, one after another."""

import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import hopsolve_api
from hopsolve.cli import report
from hopsolve.solve import solve
from hopsolve_api import InputError, Problem, Result, ServerError, read_all
from hopsolve_api.options import OptionArguments

SOLVED, NO_SOLUTION, BAD_INPUT, INTERRUPTED = 0, 1, 2, 130
_NOT_PROBLEMS = (".tour", ".sln", ".md")


def run(
    paths: Sequence[Path],
    format: str | None,
    options: OptionArguments,
    server: str | None,
    show: Callable[[Problem[Any], Result[Any]], None],
) -> int:
    """Return the exit status. A bad file does not stop the rest."""
    status, cancel = SOLVED, threading.Event()
    with _solver(server, cancel) as solve_one:
        for file in (file for path in paths for file in _files(path)):
            try:
                problems = read_all(file, format)
            except InputError as error:
                report.error(error)
                status = BAD_INPUT
                continue
            for problem in problems:
                try:
                    result = solve_one(problem, **options)
                except (InputError, ServerError) as error:
                    report.error(f"{problem.name}: {error}")
                    status = max(status, BAD_INPUT if isinstance(error, InputError) else NO_SOLUTION)
                    continue
                show(problem, result)
                if cancel.is_set():
                    return INTERRUPTED
                if result.best.solution is None:
                    status = max(status, NO_SOLUTION)
    return status


def _files(path: Path) -> list[Path]:
    """An empty folder stands for itself, so that reading it reports the error."""
    inside = sorted(file for file in path.rglob("*") if file.is_file()) if path.is_dir() else []
    visible = [file for file in inside if not any(part[0] == "." for part in file.relative_to(path).parts)]
    return [file for file in visible if file.suffix.lower() not in _NOT_PROBLEMS] or [path]


@contextmanager
def _solver(server: str | None, cancel: threading.Event) -> Iterator[Callable[..., Result[Any]]]:
    if server is None:
        yield partial(_solve_here, cancel=cancel)
    else:
        with hopsolve_api.Client(server) as client:
            yield client.solve


def _solve_here(problem: Any, cancel: threading.Event, **options: Any) -> Result[Any]:
    """The first Ctrl-C keeps the best answer so far; a second one quits."""

    def interrupt(*_: object) -> None:
        cancel.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)

    previous = signal.signal(signal.SIGINT, interrupt)
    try:
        return solve(problem, cancel=cancel, **options)
    finally:
        signal.signal(signal.SIGINT, previous)
