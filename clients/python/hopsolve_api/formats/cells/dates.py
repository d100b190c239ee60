"""Points in time: dates, times of day, and windows between them. Lengths of time are in `times`.

A *moment* is a date with a time of day, which is midnight if none is written.
"""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import NamedTuple

from hopsolve_api.formats.cells.texts import ErrorCell
from hopsolve_api.formats.cells.times import DAY, HOUR, MINUTE
from hopsolve_api.formats.errors import Place, PlacedError, quoted

# In English, German, French, Spanish, Italian, Dutch and Portuguese
_MONTH_NAMES = (
    "january januar jänner janvier janv enero ene gennaio gen januari janeiro jan",
    "february februar février fevrier févr fév febrero febbraio februari fevereiro fev feb",
    "march märz maerz mär mrz mars marzo maart mrt março mar",
    "april avril avr abril abr aprile apr",
    "may mai mayo maggio mag mei maio",
    "june juni juin junio giugno giu junho jun",
    "july juli juillet juil julio luglio lug julho jul",
    "august août aout agosto ago augustus aug",
    "september septembre septiembre settembre setembro set sept sep",
    "october oktober okt octobre octubre ottobre ott outubro out oct",
    "november novembre noviembre novembro nov",
    "december dezember dez décembre decembre déc diciembre dicembre dic dezembro dec",
)
_MONTH_OF = {name: month for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}
WEEKDAYS = (
    "monday tuesday wednesday thursday friday saturday sunday mon tue tues wed thu thur thurs fri sat sun "
    "montag dienstag mittwoch donnerstag freitag samstag sonntag mo di mi do fr sa so "
    "lundi mardi mercredi jeudi vendredi samedi dimanche lunes martes miércoles jueves viernes sábado domingo "
    "lunedì martedì mercoledì giovedì venerdì sabato domenica "
    "maandag dinsdag woensdag donderdag vrijdag zaterdag zondag"
)
_WEEKDAY = rf"^(?:{WEEKDAYS.replace(' ', '|')})\.?,? "  # compiled on first use
_NAME = r"(?P<name>[^\W\d_]{3,10})\.?"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th|er|\.)?"
_YEAR = r"(?P<year>\d{4}|\d\d)"
_TIME = r"(?:(?:t|,? (?:at |um )?)(?P<time>\d.*?) ?(?P<offset>z|utc|gmt|[-+](?:0\d|1[0-4])(?::?[0-5]\d)?)?)?"
_DATES = [  # compiled on first use, as most tables have no dates
    date + _TIME
    for date in (
        r"(?P<year>\d{4})(?P<gap>[-/.])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)",  # 2027-01-04
        r"(?P<year>20\d\d)(?P<month>\d\d)(?P<day>\d\d)(?=[t ])",  # 20270104 08:00; without a time it is a number
        r"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?(?P<year>\d{4})",  # 4.1.2027: who writes points puts the day first
        r"(?P<day>\d\d)\.(?P<month>\d\d)\.(?P<year>\d\d)",  # 04.01.27, but not the numbering 4.1.27
        rf"(?P<first>\d\d?)(?P<gap>[-/])(?P<second>\d\d?)(?P=gap){_YEAR}",  # 04/01/2027
        rf"{_DAY}(?:[-/ ]| de | of )?{_NAME}(?:[-/ ]|, | de )?{_YEAR}",  # 4 January 2027, 04-Jan-27
        rf"{_NAME}[- ]{_DAY}(?:[- ]|, ?){_YEAR}",  # January 4, 2027
    )
]
_CLOCK_TIME = re.compile(
    r"""
    (?P<hour>\d\d?)
    (?: (?P<gap>[:.h]) (?P<minute>[0-5]\d) (?: :(?P<second>[0-5]\d(?:[.,]\d{1,9})?) )? )?
    [ ]? (?: (?P<half>[ap])\.?[ ]?m\.? | (?P<word>uhr) | h )?
    """,
    re.VERBOSE,
)
_WINDOW_GAP = re.compile(r" ?[-–—/] ?| (?:to|until|bis|à|a|tot) ", re.IGNORECASE)
_COMPACT_DATE = re.compile(r"(20\d\d)(\d\d)(\d\d)")
_COMPACT_TIME = re.compile(r"(?<=^\d{8}t)(\d\d)(\d\d)(\d\d)")  # as in 20270104T083000
_DATE_AND_HOURS = re.compile(r" \d\d?:\d\d-\d\d:\d\d$")  # a window: an offset follows a T or seconds
_NEVER = re.compile(r"(?:9999[-/.]?12[-/.]?31|(?:31[-/.]12|12[-/]31)[-/.]9999)(?:[T ].*)?")
_SERIAL = re.compile(r"\d{5}(?:[.,]\d+)?")
_SERIAL_ZERO = datetime(1899, 12, 30)
_SERIALS = range(36526, 73051)  # Excel's numbers for the days of this century
_CENTURY = 2000
_YEARS = range(1900, 2200)
_REMEMBERED_TEXTS = 16384  # each stage of reading asks about the same cells
_HALF_DAY = 12  # hours
_LONGEST_TEXT = 100  # characters: room for a window between two moments, while the patterns stay quick


class _Readings(NamedTuple):
    """What a text means in either order. They differ only for the likes of 04/01/2027."""

    day_first: datetime | None
    month_first: datetime | None


_NO_READINGS = _Readings(None, None)


def is_date(text: str) -> bool:
    """A date, with or without a time of day. A bare number is none: see `is_date_number`."""
    return any(_written_readings(text))


def is_never(text: str) -> bool:
    """The last day of 9999, which business software writes for no date."""
    return _NEVER.fullmatch(text) is not None


def is_date_number(text: str) -> bool:
    """A number that is a date in a column of dates: 20270104, or Excel's 46391."""
    return _numbered_moment(text) is not None


def is_compact_date(text: str) -> bool:
    """Such as 20270104."""
    return _COMPACT_DATE.fullmatch(text) is not None and is_date_number(text)


def lone_moment(text: str) -> datetime | None:
    """The moment in a text that has no others beside it, with any offset. `None` if there is none, or a doubt."""
    if is_compact_date(text):
        return _numbered_moment(text)
    possible = set(filter(None, _written_readings(text)))
    return possible.pop() if len(possible) == 1 else None


def is_whole_day(text: str, moment: datetime) -> bool:
    """Whether the text of a moment names no time of day."""
    return moment.time() == time() and ":" not in text


def offset_of(text: str) -> timedelta | None:
    """The offset from UTC that a date has."""
    moment = next(filter(None, _written_readings(text)), None)
    return None if moment is None else moment.utcoffset()


def is_clock_time(text: str) -> bool:
    """Such as 8:30 or 1 pm. Only its column tells whether 8:30 is a time of day or a length of time."""
    return clock_seconds(text) is not None


def is_window(text: str) -> bool:
    return window_ends(text) is not None


def clock_seconds(text: str) -> float | None:
    """The seconds from midnight to a time of day, or `None` for any other text."""
    clock = _CLOCK_TIME.fullmatch(_plain(text))
    if clock is None:
        return None
    if clock["gap"] not in (":", "h") and not clock["half"] and not clock["word"]:
        return None  # 8, 8.30 and 8 h are amounts
    hour = int(clock["hour"])
    if clock["half"]:
        if hour > _HALF_DAY:
            return None
        hour %= _HALF_DAY
        if clock["half"] == "p":
            hour += _HALF_DAY
    second = float((clock["second"] or "0").replace(",", "."))
    seconds = hour * HOUR + int(clock["minute"] or 0) * MINUTE + second
    return seconds if seconds <= DAY else None


def window_ends(text: str) -> tuple[str, str] | None:
    """The ends of `8:00-10:00`, `1-3 pm` or `4.1.2027 to 8.1.2027`, each a time of day or a date; or else `None`."""
    if len(text) > _LONGEST_TEXT or is_date(text):  # its offset would pass for an end
        return None
    for gap in _WINDOW_GAP.finditer(text):
        start = text[: gap.start()]
        end = text[gap.end() :]
        if is_date(start) and is_date(end):
            return start, end
        end_seconds = clock_seconds(end)
        if end_seconds is None:
            continue
        if is_date(start):
            return start, end
        if start.isdecimal():
            start += ":00"
        afternoon_seconds = clock_seconds(f"{start} pm")
        if "p" in end.lower() and afternoon_seconds is not None and afternoon_seconds <= end_seconds:
            return f"{start} pm", end
        if is_clock_time(start):
            return start, end
    return None


def read_moments(
    cells: Sequence[str], place_of: Callable[[int], Place], zone: tzinfo | None = None
) -> list[datetime | None]:
    """The moment in each cell, or `None` for an empty one. Give related columns at once: any cell may settle 04/01.

    Moments with offsets are all converted to the `zone`, or else to the first one's offset, which is then left off.
    """
    first_index: dict[str, int] = {}
    for index, text in enumerate(cells):
        if text:
            first_index.setdefault(text, index)

    def error_at(text: str, cause: str) -> PlacedError:
        return PlacedError(cause, place_of(first_index[text]))

    readings_of = {}
    for text in first_index:
        if type(text) is ErrorCell:
            raise error_at(text, text)
        numbered = _numbered_moment(text)
        readings_of[text] = _Readings(numbered, numbered) if numbered else _written_readings(text)
        if not any(readings_of[text]):
            raise error_at(text, f"{quoted(text)} is not a date; write it as 2027-01-31 or 2027-01-31 08:00")
    moment_of = _in_one_zone(_settle_order(readings_of, error_at), zone, error_at)
    return [moment_of.get(text) for text in cells]


def _settle_order(
    readings_of: dict[str, _Readings], error_at: Callable[[str, str], PlacedError]
) -> dict[str, datetime]:
    day_first = {text: readings.day_first for text, readings in readings_of.items() if readings.day_first}
    month_first = {text: readings.month_first for text, readings in readings_of.items() if readings.month_first}
    only_day_first = [text for text in day_first if text not in month_first]
    only_month_first = [text for text in month_first if text not in day_first]
    if only_day_first and only_month_first:
        cause = f"{quoted(only_month_first[0])} has the month first, but {quoted(only_day_first[0])} has the day first"
        raise error_at(only_month_first[0], f"{cause}; use one order throughout")
    if only_month_first:
        return month_first
    if not only_day_first:
        for text, moment in day_first.items():
            if moment != month_first[text]:
                choices = f"{moment:%Y-%m-%d} or {month_first[text]:%Y-%m-%d}"
                cause = f"{quoted(text)} could be {choices}, and no other date says whether the day comes first"
                raise error_at(text, f"{cause}; write the dates with the year first")
    return day_first


def _in_one_zone(
    moment_of: dict[str, datetime], zone: tzinfo | None, error_at: Callable[[str, str], PlacedError]
) -> dict[str, datetime]:
    with_offset = [text for text, moment in moment_of.items() if moment.tzinfo is not None]
    if with_offset and zone is None:
        for text, moment in moment_of.items():
            if moment.tzinfo is None:
                cause = f"{quoted(text)} has no offset from UTC, but {quoted(with_offset[0])} has one"
                raise error_at(text, f"{cause}; give one for all or for none")
        zone = moment_of[with_offset[0]].tzinfo
    return moment_of | {text: moment_of[text].astimezone(zone).replace(tzinfo=None) for text in with_offset}


def _plain(text: str) -> str:
    """In lower case and with plain spaces. A text that is too long to be a time becomes empty."""
    return " ".join(text.lower().split()) if len(text) <= _LONGEST_TEXT else ""


def _numbered_moment(text: str) -> datetime | None:
    if compact := _COMPACT_DATE.fullmatch(text):
        year, month, day = map(int, compact.groups())
        return _midnight(year, month, day)
    if _SERIAL.fullmatch(text):
        days = float(text.replace(",", "."))
        if int(days) in _SERIALS:
            return _SERIAL_ZERO + timedelta(seconds=round(days * DAY))
    return None


@lru_cache(_REMEMBERED_TEXTS)
def _written_readings(text: str) -> _Readings:
    text = re.sub(_WEEKDAY, "", _plain(text))
    text = _COMPACT_TIME.sub(r"\1:\2:\3", text)
    if _DATE_AND_HOURS.search(text):
        return _NO_READINGS
    for pattern in _DATES:
        if date := re.fullmatch(pattern, text):
            parts = date.groupdict()
            if "first" in parts:
                first = int(parts["first"])
                second = int(parts["second"])
                return _Readings(_moment(date, month=second, day=first), _moment(date, month=first, day=second))
            month = _MONTH_OF.get(parts["name"], 0) if "name" in parts else int(parts["month"])
            moment = _moment(date, month=month, day=int(parts["day"]))
            return _Readings(moment, moment)
    return _NO_READINGS


def _moment(date: re.Match[str], month: int, day: int) -> datetime | None:
    year = int(date["year"])
    if len(date["year"]) == 2:
        year += _CENTURY
    midnight = _midnight(year, month, day)
    seconds = clock_seconds(date["time"] or "0:00")
    if midnight is None or seconds is None:
        return None
    return (midnight + timedelta(seconds=seconds)).replace(tzinfo=_zone(date["offset"]))


def _midnight(year: int, month: int, day: int) -> datetime | None:
    if year not in _YEARS:
        return None
    try:
        return datetime(year, month, day)
    except ValueError:
        return None


def _zone(offset: str | None) -> timezone | None:
    if offset is None:
        return None
    if offset.isalpha():
        return UTC
    digits = offset[1:].replace(":", "")
    distance = timedelta(hours=int(digits[:2]), minutes=int(digits[2:] or 0))
    return timezone(-distance if offset.startswith("-") else distance)
