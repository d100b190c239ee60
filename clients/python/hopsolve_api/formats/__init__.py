"""Reads problem files, recognising their layout by content, and reads and writes solutions.

What only some files need is imported when such a file is met, so that start-up stays short.
"""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Unpack

from hopsolve_api.errors import InputError
from hopsolve_api.formats.inspection import Inspection, inspect_file
from hopsolve_api.formats.reading import FORMATS, Note, OnError, ReadArguments, log_note
from hopsolve_api.formats.source import FilePath, opened
from hopsolve_api.problems.base import Problem

__all__ = [
    "FORMATS", "Inspection", "csv_text", "inspect_file", "read", "read_all", "read_best_known", "read_solution",
    "solution_file", "write_plan", "write_template",
]  # fmt: skip

_FLAGS_IN_PYTHON = (
    "In Python a flag is a keyword, as in time_per='lot', ignore=['Notes'] or status={'Cancelled': 'skip'}. "
    "--column due=Ship is columns={'due': 'Ship'}."
)


def read(
    path: FilePath, format: str | None = None, *, on_note: Note | None = None, **arguments: Unpack[ReadArguments]
) -> Problem[Any]:
    """Read the one problem in a file. The arguments are those of `read_all`."""
    problems = read_all(path, format, on_note=on_note, **arguments)
    if len(problems) > 1:
        raise InputError(f"{path}: the file holds {len(problems)} problems; use read_all")
    return problems[0]


def read_all(
    path: FilePath,
    format: str | None = None,
    *,
    on_note: Note | None = None,
    on_error: OnError | None = None,
    **arguments: Unpack[ReadArguments],
) -> list[Problem[Any]]:
    """Read every problem in a file, or in standard input for the path "-".

    `format` and the `ReadArguments` are needed only where the content leaves a doubt. `on_note` gets a sentence for
    each interpretation that was made. By default these are logged.

    In a file of several sheets or JSON problems, `on_error` gets the error of each bad one, and the good ones are
    returned. By default the first error is raised.
    """
    inspection = inspect_file(path, format, **arguments)
    if inspection.errors and (on_error is None or inspection.is_unreadable):
        error = inspection.errors[0]
        if " --" in str(error):
            error.add_note(_FLAGS_IN_PYTHON)
        raise error
    if on_note is None:
        on_note = log_note
    for note in inspection.interpretation.notes:
        on_note(note)
    if on_error is not None:
        for error in inspection.errors:
            on_error(error)
    return inspection.problems


def read_solution(path: FilePath, problem: Problem[Any] | None = None, *, on_note: Note | None = None) -> Any:
    """Read a solution for `check` or `initial`. A table needs the `problem` whose names it uses.

    `on_note` gets a sentence for each decision about the file. By default they are logged.
    """
    from hopsolve_api.formats.solutions import files

    with opened(path) as source:
        return files.read(source, problem, on_note or log_note)


def solution_file(problem: Problem[Any], solution: Any) -> tuple[str, str]:
    """Return the suffix and the text, to be saved as UTF-8, of a solution in its field's own format."""
    from hopsolve_api.formats.solutions import writing

    return writing.solution_file(problem, solution)


def write_plan(path: FilePath, problem: Problem[Any], solution: Any) -> list[Path]:
    """Write a shop's plan with its lists, to one `.xlsx` workbook or to `.csv` files. Return the files."""
    from hopsolve_api.formats.solutions import plan_files

    return plan_files.write(Path(path), problem, solution)


def write_template(kind: str, path: FilePath | None = None) -> Path:
    """Write a workbook to fill in, for a kind or a format, and return its path. An existing file is an error."""
    from hopsolve_api.formats import templates

    return templates.write(kind, path)


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    """Return CSV, to be saved as UTF-8, in which a spreadsheet finds no formula. `None` is an empty cell."""
    from hopsolve_api.formats.sheets import delimited

    return delimited.csv_text(rows)


def read_best_known(path: FilePath) -> dict[str, float]:
    """Read a table of instance names or file names, and their best-known values."""
    from hopsolve_api.formats.tables import best_known

    with opened(path) as source:
        return best_known.read(source)
