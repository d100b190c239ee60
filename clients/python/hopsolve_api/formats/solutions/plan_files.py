"""Writes a plan and its lists, as one workbook or as a CSV file each."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hopsolve_api.errors import InputError
from hopsolve_api.formats.sheets.delimited import csv_text
from hopsolve_api.formats.solutions.plan_tables import LIST_NAMES, PlanList
from hopsolve_api.kinds import KINDS
from hopsolve_api.problems.base import Problem
from hopsolve_api.whole_files import remove, write_whole

WORKBOOK_SUFFIX = ".xlsx"
_CSV_SUFFIX = ".csv"


def require_writable(file: Path, problem: Problem[Any]) -> None:
    if file.suffix.lower() not in (WORKBOOK_SUFFIX, _CSV_SUFFIX):
        raise InputError(f"{file}: a plan's name must end in {WORKBOOK_SUFFIX} or {_CSV_SUFFIX}")
    if KINDS[problem.kind].load_solution_file().lists is None:
        raise InputError(f"only a job shop has a plan to write, which this is not ({problem.describe()})")
    if not file.parent.is_dir():
        raise InputError(f"{file} cannot be written: there is no folder {file.parent}")


def lists_of(problem: Problem[Any], given: object) -> list[PlanList]:
    lists = KINDS[problem.kind].load_solution_file().lists
    assert lists is not None
    solution = problem.as_solution(given)
    problem.check(solution)
    return lists(problem, solution)


def list_file(plan_file: Path, name: str) -> Path:
    """Such as `plan.late.csv` for `plan.csv`."""
    return plan_file.with_suffix(f".{name}{_CSV_SUFFIX}")


def possible_files(file: Path) -> list[Path]:
    """All that writing a plan to this file may replace or remove."""
    if file.suffix.lower() == WORKBOOK_SUFFIX:
        return [file]
    return [file, *(list_file(file, name) for name in LIST_NAMES)]


def csv_contents(file: Path, lists: Sequence[PlanList]) -> dict[Path, bytes]:
    return {
        file if table.name is None else list_file(file, table.name): csv_text(table.rows).encode() for table in lists
    }


def workbook_content(problem: Problem[Any], lists: Sequence[PlanList]) -> bytes:
    from hopsolve_api.formats.solutions import plan_workbook  # which loads openpyxl

    return plan_workbook.content(lists, problem.name or "")


def write(file: Path, problem: Problem[Any], solution: object) -> list[Path]:
    require_writable(file, problem)
    lists = lists_of(problem, solution)
    if file.suffix.lower() == WORKBOOK_SUFFIX:
        contents = {file: workbook_content(problem, lists)}
    else:
        contents = csv_contents(file, lists)
    for path in possible_files(file):
        if path in contents:
            write_whole(path, contents[path])
        else:
            remove(path)  # it would pass for a list of this plan
    return list(contents)
