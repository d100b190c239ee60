"""Turns the paths on the command line into problems."""

import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from hopsolve.cli import folder, report
from hopsolve_api import InputError, Problem, read_all

_NOT_PROBLEMS = (".tour", ".sln", ".md", ".png", ".html", ".pdf")
_HIDDEN = (".", "~$", "__MACOSX")  # the second is Excel's lock on an open workbook


class Input(NamedTuple):
    file: Path
    problem: Problem[Any]

    def __str__(self) -> str:
        """The problem's name, with the path in place of the file's bare name."""
        name = self.problem.name or ""
        return f"{self.file}{name.removeprefix(self.file.name)}" if name.startswith(self.file.name) else name


def files(paths: Sequence[Path], leaving_out: Collection[Path | None] = ()) -> list[Path]:
    """A folder stands for the files under it, except those in `leaving_out` and results of earlier runs."""
    skipped, found = {path.resolve() for path in leaving_out if path}, []
    for path in paths:
        if not path.is_dir():
            found.append(path)
        elif inside := [file for file in _under(path) if not (skipped and file.resolve() in skipped)]:
            found += inside
        else:
            found.append(path)  # so that reading it reports the error
    return found


def _under(top: Path) -> Iterator[Path]:
    unreadable: list[OSError] = []
    for parent, folders, names in os.walk(top, onerror=unreadable.append):
        ours = folder.OWN_NAMES if folder.LOCK in names else ()
        folders[:] = sorted(name for name in folders if not name.startswith(_HIDDEN) and name not in ours)
        for name in sorted(names):
            if not (
                name.startswith(_HIDDEN) or name in ours or name.lower().removesuffix(".gz").endswith(_NOT_PROBLEMS)
            ):
                yield Path(parent, name)
    yield from (Path(error.filename) for error in unreadable)


def read(
    file: Path, format: str | None, on_error: Callable[[InputError], None], name: str | None = None
) -> list[Input]:
    """Return the problems that can be read, or only the one called `name`. `on_error` gets the rest."""
    try:
        if file.is_dir():
            raise InputError(f"{file}: the folder holds no problem file that can be read")
        problems = read_all(file, format, on_note=lambda note: report.note(f"{file}: {note}"), on_error=on_error)
        chosen = [problem for problem in problems if name in (None, problem.name, _part(problem.name))]
        if problems and not chosen:
            raise InputError(f"{file} holds no {name!r}, but {listed(problems)}")
    except Exception as error:  # even running out of memory must not stop the other files
        on_error(error if isinstance(error, InputError) else InputError(f"{file} cannot be read: {error!r}"))
        return []
    return [Input(file, problem) for problem in chosen]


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
