"""Reads a shop's sheets of shifts, holidays and downtime."""

from collections.abc import Collection, Sequence
from datetime import datetime, time, timedelta

import numpy as np

from hopsolve_api.formats.cells import dates
from hopsolve_api.formats.errors import listed, quoted
from hopsolve_api.formats.lists import shift_rows
from hopsolve_api.formats.lists.machine_names import MachineNames
from hopsolve_api.formats.lists.shift_rows import ShiftRow
from hopsolve_api.formats.lists.timeline import Timeline
from hopsolve_api.formats.numbers import Floats
from hopsolve_api.formats.tables import shop_sheets
from hopsolve_api.formats.tables.interpret import Parts
from hopsolve_api.formats.tables.role_table import RoleTable
from hopsolve_api.shop_time import Break, ShopCalendar

_ONE_DAY = timedelta(days=1)


def read_calendar(parts: Parts, names: MachineNames, used: Collection[int], timeline: Timeline) -> ShopCalendar | None:
    """`used` are the machines that have work left."""
    shift_tables = parts.all_of(shop_sheets.SHIFTS)
    holiday_tables = parts.all_of(shop_sheets.HOLIDAYS)
    if not shift_tables and not holiday_tables:
        return None
    clock = timeline.clock
    assert clock is not None
    assert clock.zero is not None
    calendar = ShopCalendar(clock.zero, unit=clock.unit_name, timezone=clock.zone)
    rows = shift_rows.read(shift_tables, names)
    _add_shifts(calendar, rows, names)
    unnamed = set(used).difference(*(used if row.machines is None else row.machines for row in rows))
    if shift_tables and unnamed:
        machines = listed([names.labels[machine] for machine in sorted(unnamed)])
        fix = "add a row for each, or one for All; a machine that never stops works Mon-Sun from 0:00 to 24:00"
        raise shift_tables[0].header_error(f"no shift is given for {machines}; {fix}")
    for table in holiday_tables:
        _add_holidays(calendar, table, names, timeline)
    return calendar


def _add_shifts(calendar: ShopCalendar, rows: Sequence[ShiftRow], names: MachineNames) -> None:
    for row in rows:
        labels = None if row.machines is None else [names.labels[machine] for machine in row.machines]
        if row.is_closed:
            calendar.add_days_off(row.text("days"), labels)
        else:
            calendar.add_shift(row.text("days"), row.text("start"), row.text("end"), labels)
    if any(row.machines is None for row in rows) and any(row.machines for row in rows):
        note = "On the weekdays for which a machine has shifts of its own, those of all machines do not count."
        rows[0].table.note(note)


def _add_holidays(calendar: ShopCalendar, table: RoleTable, names: MachineNames, timeline: Timeline) -> None:
    for row in table.remark_rows:
        if row > table.header_row and dates.is_date(table.sheet.first_text(row)):
            raise table.sheet.error(row, None, "an empty row sets this date off from the table; delete that row")
    table.filled("start")
    firsts = timeline.moments(table, "start")
    lasts = timeline.moments(table, "end", are_ends=True) if "end" in table.columns else [None] * len(firsts)
    for index, (machines, first, last) in enumerate(
        zip(names.of_rows(table, empty_is_all=True), firsts, lasts, strict=True)
    ):
        assert first is not None
        if last is not None and last <= first:
            raise table.error(index, "end", "the holiday does not end after it starts")
        calendar.add_holiday(first, last, None if machines is None else [names.labels[machine] for machine in machines])


def read_downtime(parts: Parts, names: MachineNames, timeline: Timeline) -> list[Break]:
    downtime: list[Break] = []
    for table in parts.all_of(shop_sheets.DOWNTIME):
        starts, ends = _spans_by_date(table, timeline) if "date" in table.columns else _spans(table, timeline)
        for index, machines in enumerate(names.of_rows(table)):
            if ends[index] < starts[index]:
                raise table.error(index, "end", "the downtime ends before it starts")
            if machines != () and ends[index] == np.inf:
                table.note(f"The downtime in row {table.row_number(index)} has no end, so it lasts for good.")
            span = (float(starts[index]), float(ends[index]))
            downtime += [(machine, *span) for machine in (range(len(names.labels)) if machines is None else machines)]
    return downtime


def _spans(table: RoleTable, timeline: Timeline) -> tuple[Floats, Floats]:
    table.filled("start")
    starts = timeline.times(table, "start")
    if "end" in table.columns:
        ends = timeline.times(table, "end", are_ends=True)
    elif "duration" in table.columns:
        ends = np.full(len(starts), np.nan)
    else:
        raise table.header_error("the downtime has no end; add a column called To, and leave it empty for good")
    return starts, _with_durations(table, starts, ends, timeline)


def _with_durations(table: RoleTable, starts: Floats, ends: Floats, timeline: Timeline) -> Floats:
    """A row without an end lasts for its duration, or else for good."""
    if "duration" in table.columns:
        ends = np.where(np.isnan(ends), starts + timeline.lengths(table, "duration"), ends)
    return np.where(np.isnan(ends), np.inf, ends)


def _spans_by_date(table: RoleTable, timeline: Timeline) -> tuple[Floats, Floats]:
    """Each row has a date, and perhaps times of day. With no times, it takes the whole day."""
    table.filled("date")
    days = timeline.moments(table, "date")
    start_times = _times_of_day(table, "start")
    end_times = _times_of_day(table, "end")
    lengths = table.texts("duration") if "duration" in table.columns else [""] * len(days)
    starts: list[datetime | None] = []
    ends: list[datetime | None] = []
    for index, (day, start_time, end_time) in enumerate(zip(days, start_times, end_times, strict=True)):
        assert day is not None
        midnight = datetime.combine(day, time())
        start = day if start_time is None else midnight + start_time
        has_time = start_time is not None or day != midnight
        if lengths[index] and not has_time:
            raise table.error(index, "duration", "the downtime has a length but no time of day; add a column From")
        end = None
        if end_time is not None:
            end = midnight + end_time
            if end <= start:
                end += _ONE_DAY
        elif not has_time:
            end = midnight + _ONE_DAY
        starts.append(start)
        ends.append(end)
    plain_starts = timeline.times_of(starts)
    return plain_starts, _with_durations(table, plain_starts, timeline.times_of(ends), timeline)


def _times_of_day(table: RoleTable, role: str) -> list[timedelta | None]:
    if role not in table.columns:
        return [None] * len(table.rows)
    found = []
    for index, text in enumerate(table.texts(role)):
        seconds = dates.clock_seconds(text)
        if text and seconds is None:
            fix = "write it as 08:00, or --ignore the column of dates"
            raise table.error(index, role, f"{quoted(text)} is not a time of day; {fix}")
        found.append(None if seconds is None else timedelta(seconds=seconds))
    return found
