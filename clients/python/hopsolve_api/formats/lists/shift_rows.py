"""Reads the rows of a shop's sheets of shifts, and refuses those that could mean other hours than they say."""

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

from hopsolve_api.errors import InputError
from hopsolve_api.formats.cells import headings, shop_vocabulary, weekdays
from hopsolve_api.formats.cells.names import folded
from hopsolve_api.formats.cells.times import DAY, HOUR
from hopsolve_api.formats.errors import PlacedError, quoted
from hopsolve_api.formats.lists.machine_names import MachineNames, Named
from hopsolve_api.formats.tables.role_table import RoleTable
from hopsolve_api.shop_time import shift_hours

_ONE_AM = HOUR
_ONE_PM = 13 * HOUR
_HALF_DAY = 12 * HOUR
_EARLIEST_USUAL_START = 4 * HOUR
_LONGEST_HANDOVER = HOUR  # for which two shifts are meant to overlap


class ShiftRow(NamedTuple):
    table: RoleTable
    position: int  # among the table's rows
    machines: Named
    days: frozenset[int]
    start: float  # seconds from midnight
    end: float  # likewise, so that of a night shift is over a day

    @property
    def is_closed(self) -> bool:
        return self.start == self.end

    @property
    def name(self) -> str:
        return f"row {self.table.row_number(self.position)} of sheet {self.table.sheet.title!r}"

    def text(self, role: str) -> str:
        return self.table.sheet.row_cells(self.table.rows[self.position], [self.table.columns[role]])[0]

    def error(self, cause: str) -> PlacedError:
        return self.table.sheet.error(self.table.rows[self.position], None, cause)


def read(tables: Sequence[RoleTable], names: MachineNames) -> list[ShiftRow]:
    rows = [row for table in tables for row in _rows_of(table, names)]
    _require_plain_clock([row for row in rows if not row.is_closed])
    rows_of: dict[int | None, dict[tuple[frozenset[int], float, float], ShiftRow]] = {}
    for row in rows:
        for machine in (None,) if row.machines is None else row.machines:
            rows_of.setdefault(machine, {}).setdefault((row.days, row.start, row.end), row)
    for distinct in rows_of.values():
        working = [row for row in distinct.values() if not row.is_closed]
        for row in distinct.values():
            if row.is_closed:
                _require_plain_closing(row, working)
        for row, other in permutations(working, 2):
            _require_effect(row, other)
    return rows


def _rows_of(table: RoleTable, names: MachineNames) -> list[ShiftRow]:
    _refuse_breaks(table)
    cells = zip(names.of_rows(table), table.filled("days"), table.texts("start"), table.texts("end"), strict=True)
    rows = []
    for index, (machines, days_text, start, end) in enumerate(cells):
        days = weekdays.days_in(days_text)
        if days is None:
            raise table.error(index, "days", f"{quoted(days_text)} names no days of the week; {weekdays.EXPECTED}")
        is_closed = {folded(start), folded(end)} <= shop_vocabulary.CLOSED
        try:
            hours = (0.0, 0.0) if is_closed else shift_hours(start, end)
        except InputError as error:
            raise table.sheet.error(table.rows[index], None, str(error)) from None
        row = ShiftRow(table, index, machines, days, *hours)
        if hours == (0, DAY) and start == end:
            raise row.error("this could be no shift or a whole day; write closed, or 0:00 and 24:00")
        rows.append(row)
    return rows


def _refuse_breaks(table: RoleTable) -> None:
    """A row that is called a break would count as working time."""
    for column in table.spare_columns():
        for index, text in enumerate(table.column_cells(column)):
            words = set(headings.letter_words(text))
            if words and words <= shop_vocabulary.BREAK:
                fix = "delete it, and give the hours before it and after it a row each"
                raise table.sheet.error(table.rows[index], column, f"the row would count as working time; {fix}")


def _require_plain_clock(rows: Sequence[ShiftRow]) -> None:
    """Unless some time is 13:00 or later, 4:30 may be in the afternoon."""
    if any(max(row.start, row.end % DAY) >= _ONE_PM or row.end == DAY for row in rows):
        return
    latest_start = max((row.start for row in rows), default=0)
    for row in rows:
        role = None
        if row.end > DAY and _HALF_DAY < row.end - row.start < DAY:
            role = "end"
        elif _ONE_AM <= row.start < _EARLIEST_USUAL_START <= latest_start:
            role = "start"
        if role is not None and not any(map(str.isalpha, row.text(role))):
            fix = "write 16:30 for 4:30 pm, and add am to a time of the night, in a cell that is formatted as text"
            raise row.table.error(row.position, role, f"{quoted(row.text(role))} may be in the afternoon; {fix}")


def _require_plain_closing(closed: ShiftRow, working: Sequence[ShiftRow]) -> None:
    """It may make an exception to one row. Beside two, it may be meant for only one of them."""
    for day in closed.days:
        rows = [row for row in working if day in row.days]
        if len(rows) > 1 or (rows and rows[0].days <= closed.days):
            fix = "leave the days off out of the rows that give hours, or delete this row"
            raise closed.error(f"it closes a day on which {rows[0].name} gives the same machines hours; {fix}")


def _require_effect(row: ShiftRow, other: ShiftRow) -> None:
    """Hours add up, so a row within another is no short day and no break."""
    overlap = min(row.end, other.end) - max(row.start, other.start)
    if row.days.isdisjoint(other.days) or (row.start, row.end) == (other.start, other.end):
        return
    if overlap == row.end - row.start and row.days <= other.days:
        fix = "for a short day, leave that day out of the other row; for a break, give the hours around it a row each"
        raise row.error(f"its hours lie within those of {other.name}, so it would change nothing; {fix}")
    if overlap > _LONGEST_HANDOVER and (row.start, row.end) < (other.start, other.end):
        row.table.note(f"The shifts in {row.name} and {other.name} overlap. Machines work the hours of both.")
