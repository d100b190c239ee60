"""Reads the times of a plan's table, which are numbers, dates or both."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np

from hopsolve_api.formats.cells import dates, times
from hopsolve_api.formats.cells.spelling import DoubtfulAs
from hopsolve_api.formats.errors import Place, PlacedError, quoted
from hopsolve_api.formats.lists import time_columns
from hopsolve_api.formats.numbers import Floats
from hopsolve_api.formats.tables.role_table import RoleTable
from hopsolve_api.origin import Clock
from hopsolve_api.problems.job_shop import JobShop

DATE_HEADINGS = {"start": "starts at", "end": "ends at"}
SAVED_ROUNDING = 2e-9  # relative: a spreadsheet saves about ten digits
SHOWN_SECONDS = times.MINUTE  # a spreadsheet may save a date without its seconds

_DATE_ORDERS = ("31/01/2000", "01/31/2000")  # either of these settles whether a column has the day first


class PlanTimes(NamedTuple):
    """On the problem's clock, with a value for each row. An empty cell is 0."""

    starts: Floats
    ends: Floats
    slack: float  # by how much a time may be off because it was written as a date; 0 for numbers


def dated_clock(problem: JobShop) -> Clock | None:
    """The problem's clock, if its times stand for dates."""
    clock = problem.clock
    return None if clock is None or clock.zero is None else clock


def read(table: RoleTable, problem: JobShop) -> PlanTimes:
    """The columns that have the roles `start` and `end`."""
    roles = [role for role in ("start", "end") if role in table.columns]
    clock = dated_clock(problem)
    if clock is not None and dates.is_date(table.filled("start")[0]):
        columns = [table.columns[role] for role in roles]
        return _on_clock(_moments(table, columns), len(table.rows), clock)
    unit = None if problem.clock is None else int(problem.clock.unit_seconds)
    doubtful_as: DoubtfulAs = None if problem.rules.tolerance == 0 else "decimal"
    values = time_columns.read_with_unit(table, *roles, doubtful_as=doubtful_as, in_unit=unit).values
    return PlanTimes(values[0], values[-1], slack=0)


def dates_beside(table: RoleTable, problem: JobShop, starts: Floats) -> PlanTimes | None:
    """The columns of dates that we write beside the numbers `starts`, if the table still has them.

    A spreadsheet may have saved them as 04/01/2027. The order that counts is the one in which they fit the numbers.
    """
    clock = dated_clock(problem)
    if clock is None or DATE_HEADINGS["start"] not in table.header:
        return None
    columns = [table.header.index(heading) for heading in DATE_HEADINGS.values() if heading in table.header]
    if columns[0] == table.columns["start"] or not any(table.column_cells(columns[0])):
        return None

    def misfit(dated: PlanTimes) -> tuple[int, float]:
        offsets = (dated.starts - starts) * clock.unit_seconds
        return round(float(np.ptp(offsets)) / times.DAY), abs(float(offsets[0]))

    return min((_on_clock(moments, len(table.rows), clock) for moments in _readings(table, columns)), key=misfit)


def has_date(table: RoleTable) -> Sequence[bool]:
    """Per row: whether the date beside its start is filled in."""
    return list(map(bool, table.column_cells(table.header.index(DATE_HEADINGS["start"]))))


def require_agreement(table: RoleTable, problem: JobShop, starts: Floats, dated_starts: Floats) -> None:
    """Whoever moves an operation in one column must not have the other one read."""
    clock = problem.clock
    assert clock is not None
    heading = DATE_HEADINGS["start"]
    slack = SHOWN_SECONDS / clock.unit_seconds
    for index in np.flatnonzero((np.abs(dated_starts - starts) >= slack) & has_date(table)).tolist():
        shown = clock.moment(starts[index])
        if shown is not None and abs(clock.time_of(shown.replace(fold=0)) - dated_starts[index]) < slack:
            continue  # in the hour that is repeated when summer time ends
        text = table.column_cells(table.header.index(heading))[index]
        cause = f"this start is {clock.date_text(starts[index])}, but {heading!r} says {quoted(text)}"
        fix = "change both, or delete one column"
        if (
            clock.zone is None
            and abs(abs(dated_starts[index] - starts[index]) - times.HOUR / clock.unit_seconds) < slack
        ):
            fix = f"if the plan was made with --timezone, give that again; or else {fix}"
        raise table.broken_rule(index, "start", f"{cause}; {fix}")


def _readings(table: RoleTable, columns: Sequence[int]) -> list[list[datetime | None]]:
    """One, or two if no date says whether the day comes first."""
    try:
        return [_moments(table, columns)]
    except PlacedError:
        return [_moments(table, columns, example) for example in _DATE_ORDERS]


def _moments(table: RoleTable, columns: Sequence[int], example: str = "") -> list[datetime | None]:
    """Column after column."""
    cells = [text for column in columns for text in table.column_cells(column)]

    def place_of(position: int) -> Place:
        column_number, index = divmod(position % len(cells), len(table.rows))
        column = columns[column_number]
        return table.sheet.place(table.rows[index], column, table.heading_text(column))

    return dates.read_moments([*cells, example], place_of)[:-1]


def _on_clock(moments: Sequence[datetime | None], row_count: int, clock: Clock) -> PlanTimes:
    values = np.array([0 if moment is None else clock.time_of(moment) for moment in moments], np.float64)
    shows_seconds = any(moment.second for moment in moments if moment is not None)
    slack_seconds = times.SECOND if shows_seconds else SHOWN_SECONDS
    return PlanTimes(values[:row_count], values[-row_count:], slack_seconds / clock.unit_seconds)
