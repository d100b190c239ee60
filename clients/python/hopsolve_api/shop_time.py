"""Turns a shop's dates, shifts by weekday and holidays into the plain numbers of a `JobShop`, and back."""

import math
import re
from collections.abc import Collection, Hashable, Sequence
from copy import deepcopy
from dataclasses import replace
from datetime import date, datetime, time, timedelta, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np

from hopsolve_api import shop_week
from hopsolve_api.errors import InputError
from hopsolve_api.formats.cells import dates, weekdays
from hopsolve_api.formats.cells.times import DAY
from hopsolve_api.formats.cells.vocabulary import SECONDS_IN
from hopsolve_api.objectives import int_if_whole
from hopsolve_api.origin import Clock, Interpretation, ListedShifts, Origin
from hopsolve_api.problems.job_shop import JobShop
from hopsolve_api.problems.shop_calendar import Spans
from hopsolve_api.shop_week import WEEK, Shift, Week

Break = tuple[int, float, float]  # a machine, a start and an end
Machines = Collection[Hashable] | None  # their labels or numbers; `None` is all

_ROUND_THE_CLOCK = tuple(Shift(day, 0, DAY) for day in range(weekdays.DAYS_IN_WEEK))
_MOST_YEARS = 50  # of shifts; a plan that needs more has a wrong date or unit
_YEAR = 365 * DAY
# 6, 0600 and 6.30, but not 6.50 or 360, which may be decimal hours or minutes
_BARE_TIME = re.compile(r"(?P<hour>\d\d?)(?:(?<=\d\d)(?P<joined>\d\d)|\.(?P<dotted>00|15|30|45))?")


class _Holiday(NamedTuple):
    start: datetime
    end: datetime


class ShopCalendar:
    """A shop's clock, with its shifts and holidays. Time 0 is `start`, and `unit` is that of the shop's times.

    A moment is a `datetime`, a `date`, or a text such as "2027-01-04 06:00". Without a `timezone` every day has
    24 hours, and with one a night may have an hour more or less. Either way, a 06:00 shift starts at 06:00.
    """

    def __init__(self, start: date | str, *, unit: str = "min", timezone: str | tzinfo | None = None) -> None:
        if unit not in SECONDS_IN:
            raise InputError(f"unit is {unit!r}; expected s, min, h or d")
        self._zone = zone_called(timezone)
        self._zero = wall_moment(start, "start", self._zone)
        self._monday = _midnight(self._zero) - timedelta(days=self._zero.weekday())
        self._shifts: list[tuple[Machines, Shift]] = []
        self._holidays: list[tuple[Machines, _Holiday]] = []
        self.clock = Clock(SECONDS_IN[unit], self._zero, self._zone)

    def time_of(self, moment: date | str) -> float:
        """Return a moment as a plain number. A date alone is the start of its day."""
        return int_if_whole(self.clock.time_of(wall_moment(moment, "the moment", self._zone)))

    def due(self, moment: date | str) -> float:
        """Like `time_of`, but a date alone is the end of its day."""
        return self.time_of(self._as_end(moment, "the moment"))

    def moment(self, time: float) -> datetime:
        """Return what the shop's clocks show at a plain time."""
        moment = self.clock.moment(time)
        if moment is None:
            raise InputError(f"the time {time} is beyond the calendar")
        return moment

    def add_shift(self, days: str, start: time | str, end: time | str, machines: Machines = None) -> None:
        """Let machines work on days such as "Mon-Fri". A shift that does not end after its start ends the next day.

        A machine's own shifts replace those of all machines on the days that they name. One with none never pauses.
        """
        start_seconds, end_seconds = shift_hours(start, end)
        self._shifts += [(_listed(machines), Shift(day, start_seconds, end_seconds)) for day in _days(days)]

    def add_days_off(self, days: str, machines: Machines = None) -> None:
        """Give machines days off, such as "Fri". Days off for all leave the shifts that a machine has of its own."""
        self._shifts += [(_listed(machines), Shift(day, 0, 0)) for day in _days(days)]

    def add_holiday(self, first: date | str, last: date | str | None = None, machines: Machines = None) -> None:
        """Pause machines from the first day to the end of the last, with any night shift that starts on those days."""
        start = wall_moment(first, "first", self._zone)
        end = self._as_end(start.date() if last is None else last, "last")
        if end < start:
            raise InputError(f"the holiday ends on {last}, which is before it starts")
        self._holidays.append((_listed(machines), _Holiday(start, end)))

    def apply(self, shop: JobShop) -> JobShop:
        """Return the shop with `breaks(shop)` added. Its messages, files and charts then show dates."""
        own_breaks = [] if shop.breaks is None else shop.breaks.tolist()
        shifts = ListedShifts(deepcopy(self), self.breaks(shop))
        origin = replace(shop.origin or Origin(Interpretation()), clock=self.clock, shifts=shifts)
        return shop.replace(breaks=[*own_breaks, *shifts.breaks]).set_origin(origin)

    def starting_at(self, start: datetime) -> "ShopCalendar":
        """Return the same shifts and holidays with another time 0."""
        other = deepcopy(self)
        other._zero = start
        other._monday = _midnight(start) - timedelta(days=start.weekday())
        other.clock = self.clock._replace(zero=start)
        return other

    def breaks(self, shop: JobShop) -> list[Break]:
        """Return the breaks from time 0 until well after the shop's work can end. The last of a machine never ends."""
        weeks = self._weeks(shop)
        holidays: list[list[_Holiday]] = [[] for _ in weeks]
        for machines, holiday in self._holidays:
            for machine in _numbers(machines, shop):
                holidays[machine].append(holiday)
        has_shifts = any(week.working_time < WEEK for week in weeks)
        day_count = self._day_count(shop, weeks) if has_shifts else 0

        spans_of: dict[tuple[Week, tuple[_Holiday, ...]], list[tuple[float, float]]] = {}
        breaks: list[Break] = []
        for machine, week in enumerate(weeks):
            key = (week, tuple(holidays[machine]))
            if key not in spans_of:
                spans_of[key] = self._closed(week, holidays[machine], day_count)
            breaks += [(machine, start, end) for start, end in spans_of[key]]
        return breaks

    def _as_end(self, value: object, name: str) -> datetime:
        value = _native(value)
        moment = wall_moment(value, name, self._zone)
        is_day = dates.is_whole_day(value, moment) if isinstance(value, str) else not isinstance(value, datetime)
        return moment + timedelta(days=1) if is_day else moment

    def _weeks(self, shop: JobShop) -> list[Week]:
        """That of each machine. Machines with the same shifts share one."""
        common = _but_days_off([shift for machines, shift in self._shifts if machines is None])
        own: list[list[Shift]] = [[] for _ in range(shop.machine_count)]
        for machines, shift in self._shifts:
            if machines is not None:
                for machine in _numbers(machines, shop):
                    own[machine].append(shift)
        all_shifts = []
        for shifts in own:
            own_days = {shift.day for shift in shifts}
            kept = [shift for shift in common if shift.day not in own_days]
            all_shifts.append(tuple(_but_days_off(shifts) + kept) or _ROUND_THE_CLOCK)
        week_of = {shifts: Week(shifts) for shifts in set(all_shifts)}
        return [week_of[shifts] for shifts in all_shifts]

    def _day_count(self, shop: JobShop, weeks: Sequence[Week]) -> int:
        """How many days of shifts are listed, from the Monday of the first week."""

        def seconds(moment: datetime) -> float:
            return (moment - self._monday).total_seconds()

        starts = np.array([seconds(holiday.start) for _, holiday in self._holidays])
        ends = np.array([seconds(holiday.end) for _, holiday in self._holidays])
        last = shop_week.horizon(shop, weeks, seconds(self._zero), self.clock.unit_seconds, Spans.merged(starts, ends))
        if last > _MOST_YEARS * _YEAR:
            raise InputError(f"the shifts would be needed for over {_MOST_YEARS} years; check the dates and the units")
        return math.ceil(last / DAY)

    def _closed(self, week: Week, holidays: Sequence[_Holiday], day_count: int) -> list[tuple[float, float]]:
        closed = self._spans([(holiday.start, holiday.end) for holiday in holidays])
        if week.working_time < WEEK:
            working = self._spans(self._working(week, holidays, day_count))
            closed = closed.joined(Spans(np.append(0, working.ends), np.append(working.starts, np.inf)))
        spans = zip(closed.starts.tolist(), closed.ends.tolist(), strict=True)
        return [(max(start, 0), end) for start, end in spans if end > 0]

    def _working(self, week: Week, holidays: Sequence[_Holiday], day_count: int) -> list[tuple[datetime, datetime]]:
        # Nobody comes in at midnight for the rest of a night shift.
        eves = {holiday.end - timedelta(days=1): holiday.start for holiday in holidays}
        spans = []
        for shift in week.shifts:
            for day in range(shift.day - weekdays.DAYS_IN_WEEK, day_count, weekdays.DAYS_IN_WEEK):
                midnight = self._monday + timedelta(days=day)
                start = midnight + timedelta(seconds=shift.start)
                if midnight not in eves or start < eves[midnight]:
                    spans.append((start, midnight + timedelta(seconds=shift.end)))
        return spans

    def _spans(self, moments: Sequence[tuple[datetime, datetime]]) -> Spans:
        starts = np.array([self.clock.time_of(start) for start, _ in moments])
        ends = np.array([self.clock.time_of(end) for _, end in moments])
        return Spans.merged(starts, ends)


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time())


def _days(text: object) -> list[int]:
    days = weekdays.days_in(text) if isinstance(text, str) else None
    if days is None:
        raise InputError(f"{text!r} names no days of the week; {weekdays.EXPECTED}")
    return sorted(days)


def _but_days_off(shifts: Sequence[Shift]) -> list[Shift]:
    """A day off is a shift of no length, and replaces the others of its day."""
    days_off = {shift.day for shift in shifts if shift.start == shift.end}
    return [shift for shift in shifts if shift.day not in days_off or shift.start == shift.end]


def shift_hours(start: time | str, end: time | str) -> tuple[float, float]:
    """Return a shift's start and end, in seconds from the midnight before it."""
    start_seconds = _seconds_of_day(start, "start") % DAY
    end_seconds = _seconds_of_day(end, "end")
    return start_seconds, end_seconds if end_seconds > start_seconds else end_seconds + DAY


def _seconds_of_day(value: object, name: str) -> float:
    text = value.isoformat() if isinstance(value, time) else str(value)
    if bare := _BARE_TIME.fullmatch(text):
        text = f"{bare['hour']}:{bare['joined'] or bare['dotted'] or '00'}"
    seconds = dates.clock_seconds(text)
    if seconds is None or seconds > DAY:
        raise InputError(f"the {name} of the shift is {value!r}; expected a time of day, such as 06:00")
    return seconds


def _listed(machines: Machines) -> Machines:
    if machines is not None and (isinstance(machines, str) or not isinstance(machines, Collection)):
        raise InputError(f"machines is {machines!r}; expected a list of labels or numbers")
    return None if machines is None else tuple(machines)


def _numbers(machines: Machines, shop: JobShop) -> Sequence[int]:
    if machines is None:
        return range(shop.machine_count)
    labels = shop.machine_labels or ()
    numbers = []
    for machine in machines:
        if machine in labels:
            numbers.append(labels.index(machine))
        elif isinstance(machine, int | np.integer) and 0 <= machine < shop.machine_count:
            numbers.append(int(machine))
        else:
            raise InputError(f"the calendar names the machine {machine!r}, which the shop does not have")
    return numbers


def zone_called(name: object) -> tzinfo | None:
    if name is None or isinstance(name, tzinfo):
        return name
    try:
        return ZoneInfo(str(name))
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise InputError(f"timezone is {name!r}; expected a name such as Europe/Berlin or America/Chicago") from None


def _native(value: object) -> object:
    """NumPy's moment as Python's. One in days becomes a `date`."""
    if not isinstance(value, np.datetime64):
        return value
    item = value.item()
    return value.astype("datetime64[us]").item() if isinstance(item, int) else item  # nanoseconds are a number


def wall_moment(value: object, name: str, zone: tzinfo | None) -> datetime:
    """What the shop's clocks show at a moment. A date alone stands for the midnight that begins it."""
    moment = dates.lone_moment(value) if isinstance(value, str) else _native(value)
    if not isinstance(moment, date):
        raise InputError(f"{name} is {value!r}; expected a date with the year first, as in '2027-01-04 06:00'")
    if not isinstance(moment, datetime):
        return _midnight(moment)
    if moment.tzinfo is not None and zone is not None:
        moment = moment.astimezone(zone)
    return moment.replace(tzinfo=None)
