"""Turns the paths on the command line into problems."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from hopsolve.cli import terminal, walk
from hopsolve_api import InputError, JobShop, Problem, replan
from hopsolve_api.formats import Inspection, inspect_file

_MOST_LISTED = 20  # names in a message


class Input(NamedTuple):
    file: Path
    problem: Problem[Any]

    def __str__(self) -> str:
        """The problem's name, with the path in place of the file's bare name."""
        name = self.problem.name or ""
        if name.startswith(self.file.name):
            return f"{self.file}{name.removeprefix(self.file.name)}"
        return name


class ReadRequest(NamedTuple):
    """What the flags say about how to read a file."""

    format: str | None
    columns: dict[str, str]
    ignore: list[str]
    keep: list[str]
    matrix: str | None
    start_at: str | None
    start: str | None = None
    now: str | None = None
    timezone: str | None = None
    minimize: str | None = None
    priority_1: str | None = None
    time_per: str | None = None
    status: dict[str, str] | None = None
    previous: str | None = None
    move_cost: float | None = None

    def inspect(self, file: Path) -> Inspection:
        inspection = self._inspect(file)
        if inspection.is_unreadable and self.previous is not None and self.start is None:
            return self._from_start_of_plan(file, self.previous) or inspection
        return inspection

    def _from_start_of_plan(self, file: Path, plan: str) -> Inspection | None:
        """A file may need a start that only the earlier plan gives. `None` if that is not what it lacks."""
        from hopsolve_api.replanning import earlier_plan  # which loads the readers

        try:
            start = earlier_plan.first_date(plan)
        except InputError:
            return None
        if start is None:
            return None
        inspection = self._replace(start=str(start))._inspect(file)
        inspection.interpretation.notes.insert(0, f"The earlier plan gives --start, which is {start:%Y-%m-%d %H:%M}.")
        return None if inspection.is_unreadable else inspection

    def _inspect(self, file: Path) -> Inspection:
        try:
            if os.path.isdir(file):
                raise InputError(f"{file}: the folder holds no problem file that can be read")
            inspection = inspect_file(
                file,
                self.format,
                columns=self.columns,
                ignore=self.ignore,
                keep=self.keep,
                matrix=self.matrix,
                start_at=self.start_at,
                start=self.start,
                now=self.now,
                timezone=self.timezone,
                minimize=self.minimize,
                priority_1=self.priority_1,
                time_per=self.time_per,
                status=self.status,
            )
            return self._replanned(file, inspection)
        except InputError as error:
            return Inspection(errors=[error], is_unreadable=True)
        except Exception as error:  # even running out of memory must not stop the other files
            return Inspection(errors=[InputError(f"{file} cannot be read: {error!r}")], is_unreadable=True)

    def _replanned(self, file: Path, inspection: Inspection) -> Inspection:
        """A problem that cannot be re-planned becomes one of the file's errors."""
        if self.previous is None and self.move_cost is None:
            return inspection
        problems: list[Problem[Any]] = []
        for problem in inspection.problems:
            try:
                problems.append(self._replan(problem, inspection.interpretation.notes.append))
            except InputError as error:
                inspection.errors.append(InputError(f"{Input(file, problem)}: {error}"))
        return replace(inspection, problems=problems)

    def _replan(self, problem: Problem[Any], note: Callable[[str], None]) -> JobShop:
        if not isinstance(problem, JobShop):
            flag = "--move-cost" if self.previous is None else "--previous"
            raise InputError(f"{flag} applies only to a job shop, which this is not ({problem.describe()})")
        if self.previous is not None:
            return replan(problem, self.previous, move_cost=self.move_cost, on_note=note)
        if problem.previous is None:
            raise InputError("--move-cost needs an earlier plan; add --previous")
        return problem.replace(move_cost=self.move_cost)

    def other_files(self) -> list[str]:
        """Those that a problem is made from, beside its own."""
        return [file for file in (self.matrix, self.previous) if file is not None]

    def with_other_files(self, renamed: Callable[[str], str]) -> "ReadRequest":
        matrix = None if self.matrix is None else renamed(self.matrix)
        previous = None if self.previous is None else renamed(self.previous)
        return self._replace(matrix=matrix, previous=previous)


def plan_files(plan: Path | None) -> list[Path]:
    """A plan's file, and those of its lists."""
    if plan is None or not plan.name:
        return []
    from hopsolve_api.formats.solutions.plan_files import possible_files

    return possible_files(plan)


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
    file: Path, request: ReadRequest, on_error: Callable[[InputError], None], name: str | None = None
) -> list[Input]:
    """Return the problems that can be read, or only those called `name`. `on_error` gets the rest."""
    inspection = request.inspect(file)
    tell(file, inspection, on_error)
    return chosen(file, inspection.problems, name, on_error)


def tell(file: Path, inspection: Inspection, on_error: Callable[[InputError], None]) -> None:
    """Print what was decided about a file, and pass on its errors."""
    if not inspection.is_unreadable:
        for note in inspection.interpretation.notes:
            terminal.note(f"{file}: {note}")
    for error in inspection.errors:
        on_error(error)


def chosen(
    file: Path, problems: Sequence[Problem[Any]], name: str | None, on_error: Callable[[InputError], None]
) -> list[Input]:
    """Return those that `--name` asks for, or all without it."""
    if name is None:
        return [Input(file, problem) for problem in problems]
    found = [Input(file, problem) for problem in problems if name in (problem.name, _sheet_name(problem.name))]
    if problems and not found:
        on_error(InputError(f"{file} holds no {name!r}, but {listed(problems)}"))
    return found


def listed(problems: Sequence[Problem[Any]]) -> str:
    return ", ".join(repr(_sheet_name(problem.name)) for problem in problems[:_MOST_LISTED])


def _sheet_name(name: str | None) -> str:
    """Of `file#sheet`, the sheet."""
    return (name or "").rpartition("#")[2]


def best_known(values: Mapping[str, float], file: str, name: str | None) -> float | None:
    for key in _best_known_keys(Path(file), name or ""):
        if key in values:
            return values[key]
    return None


def _best_known_keys(file: Path, name: str) -> list[str]:
    """Return what a table might call the problem, the most specific first."""
    is_one_of_several = "#" in name and name != file.name
    if is_one_of_several:
        return [name, _sheet_name(name)]
    paths_with_folders = ["/".join(file.parts[first:]) for first in range(len(file.parts) - 1)]
    without_suffixes = [name.rsplit(".", count)[0] for count in (1, 2)]  # as of `a280.tsp.gz`
    return [*paths_with_folders, name, *without_suffixes, file.name]
