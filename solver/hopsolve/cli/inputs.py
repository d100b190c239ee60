"""Turns the paths on the command line into problems."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from hopsolve.cli import report, walk
from hopsolve_api import InputError, Problem, read_all


class Input(NamedTuple):
    file: Path
    problem: Problem[Any]

    def __str__(self) -> str:
        """The problem's name, with the path in place of the file's bare name."""
        name = self.problem.name or ""
        return f"{self.file}{name.removeprefix(self.file.name)}" if name.startswith(self.file.name) else name


def files(paths: Sequence[Path], leaving_out: Collection[Path | None] = ()) -> list[Path]:
    """A folder stands for the files under it, except those in `leaving_out` and results of earlier runs."""
    skipped = {os.path.realpath(path) for path in leaving_out if path}
    found = []
    for path in paths:
        inside = walk.files_under(path) if os.path.isdir(path) else []
        if skipped:
            inside = [file for file in inside if os.path.realpath(file) not in skipped]
        found += inside or [path]  # reading an empty folder reports the error
    return found


def read(
    file: Path, format: str | None, on_error: Callable[[InputError], None], name: str | None = None
) -> list[Input]:
    """Return the problems that can be read, or only those called `name`. `on_error` gets the rest."""
    return chosen(file, problems_in(file, format, on_error), name, on_error)


def problems_in(file: Path, format: str | None, on_error: Callable[[InputError], None]) -> list[Problem[Any]]:
    try:
        if os.path.isdir(file):
            raise InputError(f"{file}: the folder holds no problem file that can be read")
        return read_all(file, format, on_note=lambda note: report.note(f"{file}: {note}"), on_error=on_error)
    except Exception as error:  # even running out of memory must not stop the other files
        on_error(error if isinstance(error, InputError) else InputError(f"{file} cannot be read: {error!r}"))
        return []


def chosen(
    file: Path, problems: Sequence[Problem[Any]], name: str | None, on_error: Callable[[InputError], None]
) -> list[Input]:
    found = [Input(file, problem) for problem in problems if name in (None, problem.name, _part(problem.name))]
    if problems and not found:
        on_error(InputError(f"{file} holds no {name!r}, but {listed(problems)}"))
    return found


def listed(problems: Sequence[Problem[Any]]) -> str:
    return ", ".join(repr(_part(problem.name)) for problem in problems[:20])


def _part(name: str | None) -> str:
    """Of `file#sheet`, the sheet."""
    return (name or "").rpartition("#")[2]


def best_known(values: Mapping[str, float], file: str, name: str | None) -> float | None:
    """Look for the file's path, then the problem's name, then that name without its suffixes."""
    parts, name = Path(file).parts, name or ""
    whole_file = name in ("", parts[-1]) or "#" not in name
    paths = ["/".join(parts[first:]) for first in range(len(parts))] if whole_file else []
    stems = [name.rsplit(".", cuts)[0] for cuts in range(3)] if whole_file else [name, _part(name)]
    return next((values[key] for key in (*paths[:-1], *stems, *paths[-1:]) if key in values), None)
