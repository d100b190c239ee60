"""Reads an earlier plan onto the clock of today's shop. Its names need not be the shop's."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from io import BytesIO
from os import PathLike
from typing import NamedTuple

import numpy as np

from hopsolve_api.errors import InputError
from hopsolve_api.formats import csv_text, evidence, solution_file
from hopsolve_api.formats.cells import dates, times
from hopsolve_api.formats.numbers import Floats
from hopsolve_api.formats.reading import Note
from hopsolve_api.formats.sheets import workbook
from hopsolve_api.formats.solutions import files, layouts, plan_times, schedules, tabular, user_columns
from hopsolve_api.formats.solutions.names import after_saving, cells_of_labels
from hopsolve_api.formats.solutions.plan_times import DATE_HEADINGS, SHOWN_SECONDS, PlanTimes
from hopsolve_api.formats.source import FilePath, Source, opened
from hopsolve_api.formats.tables.role_table import RoleTable
from hopsolve_api.objectives import int_if_whole
from hopsolve_api.origin import UserRows
from hopsolve_api.problems.job_shop import JobShop, Schedule
from hopsolve_api.results import Result

_UNITS = (times.MINUTE, times.HOUR, times.SECOND, times.DAY)  # that the shop may have had when the plan was made


class Progress(NamedTuple):
    """What a user's table says of an operation, in a form that can be compared. `None` if it has no such column."""

    status: str | None = None
    remaining: str | None = None


class PlanRow(NamedTuple):
    """The names are as they were written. What the plan does not say is empty, or `None`."""

    job: str
    step: str
    machine: str
    start: float
    end: float | None
    progress: Progress  # what the user's table said of it when the plan was made


class PlanRows(NamedTuple):
    rows: list[PlanRow]
    slack: float  # as in `PlanTimes`


def progress_in(user: UserRows, choice: int) -> Progress:
    """What the user's table says today."""
    row = user.rows[choice]

    def cell(role: str) -> str | None:
        column = user.roles.get(role)
        return None if column is None else _comparable(row[column] if column < len(row) else "")

    return Progress(cell("status"), cell("remaining"))


def _comparable(text: str) -> str:
    return after_saving(text).casefold()


def first_date(file: FilePath) -> datetime | None:
    """When a plan's first operation starts, if its dates say so without a shop beside them."""
    with opened(file) as source:
        sheets = workbook.read_sheets(source, _no_note, spaces=False)
        table = tabular.find_table(sheets, layouts.SCHEDULE, None, _no_note)
        heading = DATE_HEADINGS["start"]
        column = table.header.index(heading) if heading in table.header else table.columns["start"]
        cells = table.column_cells(column)
        if not any(map(dates.is_date, cells)):
            return None
        return min(filter(None, dates.read_moments(cells, lambda index: table.place(index, "start"))))


def _no_note(text: str) -> None:
    """The notes are given when the plan is read in full."""


@contextmanager
def source_of(previous: object, problem: JobShop) -> Iterator[Source]:
    """A plan that is no table is written as one, so that all are read alike."""
    if not isinstance(previous, str | PathLike):
        yield _as_source(_as_text(previous, problem))
        return
    with opened(previous) as source:
        is_json = not source.is_workbook and source.suffix != ".csv" and evidence.is_json(source)
        yield _as_source(_as_text(_json_schedule(source), problem)) if is_json else source


def _as_source(text: str) -> Source:
    return Source("previous.csv", BytesIO(text.encode()), rereadable=True)


def _json_schedule(source: Source) -> Schedule:
    content = files.read_json(source.text)
    try:
        return Schedule(**content)  # type: ignore[arg-type]
    except TypeError:
        raise InputError("the file holds no schedule") from None


def _as_text(previous: object, problem: JobShop) -> str:
    if isinstance(previous, Result):
        if previous.best.solution is None:
            raise InputError("previous is a result that has no solution")
        earlier = previous.problem
        previous = previous.best.solution if earlier is None else (earlier, previous.best.solution)
    if isinstance(previous, tuple) and len(previous) == 2 and isinstance(previous[0], JobShop):
        _, text = solution_file(*previous)
        return text
    if not isinstance(previous, Schedule):
        expected = "a file, a job shop's result, or the earlier shop and its schedule"
        raise InputError(f"previous is a {type(previous).__name__}; expected {expected}")
    if plan_times.dated_clock(problem) is not None:
        fix = "give the plan's .csv or .xlsx file, or in Python the earlier shop and its schedule"
        raise InputError(f"the shop has dates, and a schedule alone does not say when its time 0 was; {fix}")
    try:
        return csv_text(_rows_of(previous))
    except (TypeError, ValueError, LookupError):
        raise InputError("a schedule has a list of starts for each job, and machines in the same shape") from None


def _rows_of(schedule: Schedule) -> list[Sequence[object]]:
    jobs = cells_of_labels(schedule.labels, len(schedule.starts))
    rows: list[list[object]] = []
    for job, starts in zip(jobs, schedule.starts, strict=True):
        rows += [[job, start] for start in starts]
    if schedule.machines is None:
        return [["job", "start"], *rows]
    machines = [int(machine) for job in schedule.machines for machine in job]
    labels = schedule.machine_labels
    names = cells_of_labels(labels, max(machines) + 1 if labels is None else len(labels))
    return [["job", "start", "machine"], *([*row, names[at]] for row, at in zip(rows, machines, strict=True))]


def read(source: Source, problem: JobShop, note: Note) -> PlanRows:
    def note_on_plan(text: str) -> None:
        note(f"The earlier plan: {text}")

    sheets = workbook.read_sheets(source, note_on_plan, spaces=False)
    table = tabular.find_table(sheets, layouts.SCHEDULE, problem.user_rows, note_on_plan)
    schedules.require_same_machines(table, problem)
    if plan_times.dated_clock(problem) is None and dates.is_date(table.filled("start")[0]):
        raise InputError("the plan has dates, but the shop has none; add --start")
    read_times = _times(table, problem, note)

    def texts(role: str) -> list[str]:
        return table.texts(role) if role in table.columns else [""] * len(table.rows)

    ends = [int_if_whole(end) if text else None for end, text in zip(read_times.ends, texts("end"), strict=True)]
    machines = table.filled("machine") if "machine" in table.columns else texts("machine")
    starts = map(int_if_whole, read_times.starts)
    cells = zip(table.filled("job"), texts("step"), machines, starts, ends, _progress(table, problem), strict=True)
    return PlanRows([PlanRow(*row) for row in cells], read_times.slack)


def _progress(table: RoleTable, problem: JobShop) -> list[Progress]:
    user = problem.user_rows

    def cells(role: str) -> Sequence[str | None]:
        column = None
        if user is not None and role in user.roles:
            column = user_columns.column_in(table.header, user.headings[user.roles[role]])
        return [None] * len(table.rows) if column is None else list(map(_comparable, table.column_cells(column)))

    return list(map(Progress, cells("status"), cells("remaining")))


def _times(table: RoleTable, problem: JobShop, note: Note) -> PlanTimes:
    """The dates say where time 0 was. The numbers beside them have more digits, so these count where they agree."""
    numbers = plan_times.read(table, problem)
    clock = plan_times.dated_clock(problem)
    if numbers.slack:  # they are dates
        return numbers
    dated = plan_times.dates_beside(table, problem, numbers.starts)
    if clock is None or dated is None:
        if clock is not None:
            note(f"The earlier plan has no dates, so its times are taken to count from {clock.date_text(0)}.")
        elif DATE_HEADINGS["start"] in table.header:
            note("The shop has no dates, so the earlier plan's are not read: both count from the same time 0.")
        return numbers

    is_dated = np.array(plan_times.has_date(table))

    def zeros_in(unit_seconds: float) -> Floats:
        """Where the rows that agree put the plan's time 0, in seconds on the shop's clock."""
        zeros: Floats = (dated.starts * clock.unit_seconds - numbers.starts * unit_seconds)[is_dated]
        agreeing: Floats = zeros[np.abs(zeros - np.sort(zeros)[len(zeros) // 2]) < SHOWN_SECONDS]
        return agreeing

    unit_seconds = max((clock.unit_seconds, *_UNITS), key=lambda unit: len(zeros_in(unit)))
    zeros = zeros_in(unit_seconds)
    zero_seconds = round(float(np.median(zeros)))
    if dated.slack * clock.unit_seconds > times.SECOND:  # the seconds may have been cut off
        zero_seconds = round(float(zeros.max()) / times.MINUTE) * times.MINUTE
    starts = numbers.starts * (unit_seconds / clock.unit_seconds) + zero_seconds / clock.unit_seconds
    ends = numbers.ends * (unit_seconds / clock.unit_seconds) + zero_seconds / clock.unit_seconds
    plan_times.require_agreement(table, problem, starts, dated.starts)
    return PlanTimes(starts, ends, slack=0)
