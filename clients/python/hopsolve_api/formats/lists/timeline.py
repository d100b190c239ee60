"""Puts a shop's moments on one clock. A column of them holds dates, times of day, or lengths of time from the start."""

from datetime import datetime, time, timedelta
from typing import Literal, NamedTuple

import numpy as np

from hopsolve_api.errors import InputError
from hopsolve_api.formats import shop_arguments
from hopsolve_api.formats.cells import dates, headings, spelling, times, vocabulary
from hopsolve_api.formats.cells.texts import DateCell
from hopsolve_api.formats.errors import Place, quoted
from hopsolve_api.formats.lists import time_columns
from hopsolve_api.formats.numbers import Floats
from hopsolve_api.formats.reading import Reading
from hopsolve_api.formats.tables import schemas, shop_sheets
from hopsolve_api.formats.tables.interpret import Parts
from hopsolve_api.formats.tables.role_table import RoleTable
from hopsolve_api.origin import Clock

Sort = Literal["dates", "times of day", "lengths"]

_EARLIEST_WORKING_HOUR = 4  # an earliest release of 1:30 is a delay, but one of 6:00 is the start of a day
_SAMPLED_CELLS = 20
_END_OF_DAY = "24:00"
_OLDEST_RELEASE = timedelta(days=20 * 365)  # before the others; an older one, such as 1970-01-01, stands for no date
_COMPACT_DATE_LENGTH = len("20270104")
_ROLES_OF_JOBS = ("release", "due", "deadline", "fixed-start")


class Column(NamedTuple):
    table: RoleTable
    role: str
    sort: Sort

    @property
    def heading(self) -> str:
        return quoted(self.table.heading_text(self.table.columns[self.role]))


def sort_of(table: RoleTable, role: str) -> Sort:
    texts = table.texts(role)
    given = [text for text in dict.fromkeys(texts) if text]
    if not given:
        return "lengths"
    if any(map(dates.is_date, given[:_SAMPLED_CELLS])):
        return "dates"
    if table.heading(role).unit in vocabulary.SECONDS_IN:
        return "lengths"
    says_date = headings.mentions(table.heading_text(table.columns[role]), vocabulary.DATE)
    if all(map(dates.is_date_number, given)):
        if says_date or len(given[0]) == _COMPACT_DATE_LENGTH:
            return "dates"
        cause = f"{quoted(given[0])} could be a spreadsheet's date or a length of time"
        raise table.error(texts.index(given[0]), role, f"{cause}; put `date` or a unit in the heading")
    if all(map(dates.is_clock_time, given)):
        earliest = min(dates.clock_seconds(text) or 0 for text in given)
        if earliest >= _EARLIEST_WORKING_HOUR * times.HOUR:
            return "times of day"
    expects_dates = role != "release" or says_date
    return "dates" if expects_dates and not any(map(_is_amount, given[:_SAMPLED_CELLS])) else "lengths"


def _is_amount(text: str) -> bool:
    return spelling.is_number(text) or times.seconds(text) is not None or dates.is_clock_time(text)


def columns_of(parts: Parts) -> list[Column]:
    """All the columns of moments in a file, but for the times of day that have their date in another column."""
    columns = []
    for table in (*parts.all_of(schemas.OPERATIONS), *parts.all_of(schemas.ORDERS)):
        columns += [Column(table, role, sort_of(table, role)) for role in _ROLES_OF_JOBS if role in table.columns]
    for table in parts.all_of(shop_sheets.HOLIDAYS):
        columns += [Column(table, role, "dates") for role in ("start", "end") if role in table.columns]
    for table in parts.all_of(shop_sheets.DOWNTIME):
        if "date" in table.columns:
            columns.append(Column(table, "date", "dates"))
            continue
        roles = [role for role in ("start", "end") if role in table.columns]
        sorts = [sort_of(table, role) for role in roles if any(table.texts(role))] or ["lengths"]
        columns += [Column(table, role, "dates" if "dates" in sorts else sorts[0]) for role in roles]
    return columns


def lacking_start(columns: list[Column], parts: Parts, reading: Reading) -> RoleTable | Column | None:
    """What needs to know when the plan starts, if neither the caller nor the releases say so."""
    release_sorts = {column.sort for column in columns if column.role == "release"}
    if reading.shop.start is not None or isinstance(reading.shop.now, datetime) or "dates" in release_sorts:
        return None
    for column in columns:
        if column.sort == "dates" or (column.sort == "times of day" and column.sort not in release_sorts):
            return column if column.role in _ROLES_OF_JOBS else column.table
    return next(iter(parts.all_of(shop_sheets.SHIFTS)), None)


class Timeline:
    """`unit` is that of the durations in seconds, if they name one."""

    def __init__(self, parts: Parts, unit: int | None, reading: Reading) -> None:
        self.unit = unit
        self._operations = parts.tables[schemas.OPERATIONS.name]
        self._reading = reading
        self._columns = {(column.table, column.role): column for column in columns_of(parts)}
        self._release = next((column for column in self._columns.values() if column.role == "release"), None)
        self._moments = self._read_dates()
        self._has_shifts = bool(parts.all_of(shop_sheets.SHIFTS))
        self._zero = self._find_zero()
        if self._zero is not None and unit is None:
            self._require_no_span()
        self.clock = None if unit is None else Clock(unit, self._zero, reading.shop.timezone)
        self.now = shop_arguments.time_of_now(reading.shop, self.clock)

    def _read_dates(self) -> dict[Column, list[datetime | None]]:
        """All at once, as a date in any column may show whether the day comes first."""
        columns = [column for column in self._columns.values() if column.sort == "dates"]

        def place_of(position: int) -> Place:
            for column in columns:
                if position < len(column.table.rows):
                    break
                position -= len(column.table.rows)
            return column.table.place(position, column.role)

        texts = [text for column in columns for text in column.table.texts(column.role)]
        moments = iter(dates.read_moments(texts, place_of, self._reading.shop.timezone))
        return {column: [next(moments) for _ in column.table.rows] for column in columns}

    def _find_zero(self) -> datetime | None:
        options = self._reading.shop
        possible = {}
        if options.start is not None:
            possible["as asked"] = options.start
        else:
            if self._release in self._moments:
                possible["the earliest release; --start changes that"] = min(filter(None, self._moments[self._release]))
            if isinstance(options.now, datetime):
                possible["which is now; --start changes that"] = options.now
        if not possible:
            return None
        why = min(possible, key=possible.__getitem__)
        if options.start is None and self._has_shifts:
            self._refuse_ancient_release(possible[why], max(possible.values()))
        self._reading.note(f"The plan starts at {possible[why]:%Y-%m-%d %H:%M}, {why}.")
        if not self._has_shifts:
            self._reading.note("The file has no sheet of shifts, so work goes on through nights and weekends.")
        return possible[why]

    def _refuse_ancient_release(self, zero: datetime, now: datetime) -> None:
        """The shifts would be listed from then on."""
        if self._release is None or self._release not in self._moments:
            return
        releases = self._moments[self._release]
        if zero in releases and max(now, *filter(None, releases)) - zero > _OLDEST_RELEASE:
            cause = f"the plan would start on {zero:%Y-%m-%d}; correct or empty the cell, or add --start"
            raise self._release.table.error(releases.index(zero), "release", cause)

    def _require_no_span(self) -> None:
        """Durations need no unit beside one date that all releases share."""
        options = self._reading.shop
        for column, moments in self._moments.items():
            if column.role != "release" or len(set(filter(None, moments))) > 1:
                raise self.needs_unit(f"{column.heading} holds dates")
        if self._has_shifts or options.start is not None or isinstance(options.now, datetime):
            raise self.needs_unit("the plan has dates")

    def needs_unit(self, cause: str) -> InputError:
        fix = "put it in the heading, as in `duration (h)`"
        return self._operations.header_error(f"{cause}, so the durations need a unit; {fix}")

    def moments(self, table: RoleTable, role: str, *, are_ends: bool = False) -> list[datetime | None]:
        """Of a column of dates. With `are_ends`, a date alone is the end of its day."""
        moments = self._moments[self._columns[table, role]]
        if not are_ends:
            return moments
        heading = self._columns[table, role].heading
        related = moments + (self.moments(table, "start") if role == "end" else [])
        has_times = any(moment.time() != time() for moment in filter(None, related))
        is_of_jobs = role in _ROLES_OF_JOBS
        ends = []
        for text, moment in zip(table.texts(role), moments, strict=True):
            if moment is not None and moment.time() == time() and _END_OF_DAY not in text:
                if _names_a_day(text, is_of_jobs=is_of_jobs, has_times=has_times):
                    moment += timedelta(days=1)
                    if is_of_jobs:
                        shown = " or with 00:00" if _shows_time(text) else ""
                        table.note(f"In {heading}, a date with no time{shown} means the end of that day.")
                elif is_of_jobs or not has_times:
                    table.note(f"In {heading}, 00:00 is the start of its day; a date with no time means the end.")
            ends.append(moment)
        return ends

    def times(self, table: RoleTable, role: str, *, are_ends: bool = False) -> Floats:
        """The plain time in each row, or NaN for an empty cell."""
        column = self._columns[table, role]
        if column.sort == "dates":
            return self.times_of(self.moments(table, role, are_ends=are_ends))
        if column.sort == "times of day":
            return self._times_of_day(column)
        if self._moments and role != "release" and table.heading(role).unit not in vocabulary.SECONDS_IN:
            self._refuse_bare_numbers(column)
        return self.lengths(table, role)

    def _refuse_bare_numbers(self, column: Column) -> None:
        """Beside dates, 12 may be a week or a day of the month."""
        for index, text in enumerate(column.table.texts(column.role)):
            if text:
                fix = "write a date, or put a unit in the heading if it counts from the start"
                raise column.table.error(index, column.role, f"{quoted(text)} is no date; {fix}")

    def times_of(self, moments: list[datetime | None]) -> Floats:
        clock = self.clock or Clock(times.MINUTE, self._zero)  # without a unit, all are time 0
        return np.array([np.nan if moment is None else clock.time_of(moment) for moment in moments])

    def lengths(self, table: RoleTable, role: str) -> Floats:
        """The length of time in each row, in the unit of the durations, or NaN for an empty cell."""
        read = time_columns.read_with_unit(table, role, in_unit=self.unit, may_be_empty=True)
        if self.unit is None and read.unit == times.MINUTE:
            table.note("The durations name no unit, so they are read as minutes.")
        elif self.unit is None and read.unit is not None:
            raise self.needs_unit(f"{quoted(table.heading_text(table.columns[role]))} has a unit")
        time_columns.require_not_negative(table, role, read.values[0])
        return np.where([bool(text) for text in table.texts(role)], read.values[0], np.nan)

    def _times_of_day(self, column: Column) -> Floats:
        """They are on the day of the start, or else count from the earliest release."""
        seconds = _seconds_of_day(column)
        if self._zero is not None:
            if self._moments or self._has_shifts:
                index = int(np.isfinite(seconds).argmax())
                raise column.table.error(index, column.role, "a time of day does not say which day; add the date")
            column.table.note(f"{column.heading} holds times of day, which are taken to be on {self._zero:%Y-%m-%d}.")
            midnight = datetime.combine(self._zero, time())
            return self.times_of([None if np.isnan(at) else midnight + timedelta(seconds=at) for at in seconds])
        assert self._release is not None  # or `lacking_start` has asked
        releases = _seconds_of_day(self._release)
        first = quoted(self._release.table.texts("release")[int(np.nanargmin(releases))])
        fix = "if they are lengths of time, put a unit in their heading"
        column.table.note(f"The releases are times of day. Time 0 is the earliest, {first}; {fix}.")
        later: Floats = seconds - np.nanmin(releases)
        if self.unit is None and np.nan_to_num(later).any():
            column.table.note("The durations name no unit, so they are read as minutes.")
        return later / (self.unit or times.MINUTE)


def _shows_time(text: str) -> bool:
    return text.shows_time if type(text) is DateCell else ":" in text


def _names_a_day(text: str, *, is_of_jobs: bool, has_times: bool) -> bool:
    """Of a midnight. Cell formats and databases add 00:00 to a bare date, so that alone does not show it is meant."""
    if not _shows_time(text):
        return True
    if type(text) is DateCell:
        return is_of_jobs or not has_times
    return is_of_jobs and not has_times


def _seconds_of_day(column: Column) -> Floats:
    texts = column.table.texts(column.role)
    seconds_of = {text: dates.clock_seconds(text) if text else np.nan for text in dict.fromkeys(texts)}
    for text, seconds in seconds_of.items():
        if seconds is None:
            raise column.table.error(texts.index(text), column.role, f"{quoted(text)} is not a time of day")
    return np.array([seconds_of[text] for text in texts], np.float64)
