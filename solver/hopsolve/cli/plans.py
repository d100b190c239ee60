"""Writes a shop's plan for handing over: to the file of `--plan`, and into the folder of `--out`."""

from pathlib import Path
from typing import Any
from zipfile import is_zipfile

from hopsolve.cli import terminal
from hopsolve.cli.folder import LISTS, PLAN_SUFFIXES, Folder, read
from hopsolve_api import InputError, Problem, Result, write_plan
from hopsolve_api.kinds import KINDS
from hopsolve_api.whole_files import write_whole


def require_writable(file: Path, problem: Problem[Any]) -> None:
    """So that no solve is wasted."""
    from hopsolve_api.formats.solutions import plan_files  # here, as it loads the readers of tables

    plan_files.require_writable(file, problem)


def write(file: Path, problem: Problem[Any], result: Result[Any]) -> None:
    if result.best.solution is None:
        terminal.note(f"There is no plan, so {file} is not written.")
        return
    written = write_plan(file, problem, result.best.solution)
    terminal.note(f"Wrote {', '.join(map(str, written))}")


def save_lists(folder: Folder, key: str, problem: Problem[Any], result: Result[Any], *, is_changed: bool) -> None:
    """Write the workbook and the lists that are missing or out of date. `is_changed` says that the plan itself is."""
    if result.best.solution is None or not KINDS[problem.kind].load_solution_file().wants_lists(problem):
        return
    from hopsolve_api.formats.solutions import plan_files

    lists = plan_files.lists_of(problem, result.best.solution)
    try:
        (folder.path / LISTS).mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder.path / LISTS} cannot be written: {error.strerror}") from None
    beside_plan = [table for table in lists if table.name is not None]
    for file, content in plan_files.csv_contents(folder.path / LISTS / f"{key}.csv", beside_plan).items():
        if read(file) != content:
            write_whole(file, content)
            is_changed = True
    workbook = folder.file(key, plan_files.WORKBOOK_SUFFIX)
    if is_changed or not is_zipfile(workbook):
        write_whole(workbook, plan_files.workbook_content(problem, lists))


def saved_beside(folder: Folder, solution_file: str) -> list[str]:
    """The paths, from the folder, of the workbook and the lists of a solution."""
    files = [folder.file(Path(solution_file).stem, suffix) for suffix in PLAN_SUFFIXES]
    return [str(file.relative_to(folder.path)) for file in files if file.exists()]
