"""Makes sheets of what a workbook's parser finds, in the same way for every format of workbook."""

import datetime
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from hopsolve_api.errors import InputError
from hopsolve_api.formats.cells.texts import DateCell, ErrorCell, NumberCell
from hopsolve_api.formats.cells.vocabulary import SECONDS_IN
from hopsolve_api.formats.reading import Note
from hopsolve_api.formats.sheets import archive
from hopsolve_api.formats.sheets.sheet import MergedRange, Sheet
from hopsolve_api.objectives import EXACT_LIMIT

UNSAVED_FORMULA = ErrorCell("the formula has no saved value; open the workbook in a spreadsheet program and save it")

_EXCEL_DAY_ZERO = datetime.datetime(1899, 12, 31)
_EXCEL_FIRST_YEAR = 1900
_ZEROS = re.compile(r"000+")  # the format of a postcode
_SHOWN_UNIT = re.compile(r"[\d#][ \"\\]*((?:[a-z]\\?){1,8}|%)[.\"]*$", re.IGNORECASE)


@dataclass
class Draft:
    """A sheet as its parser finds it. Rows are numbered from 1, and columns from 0."""

    title: str
    rows: dict[int, list[str]] = field(default_factory=dict)
    hidden_rows: set[int] = field(default_factory=set)  # and those that are struck through
    hidden_columns: list[range] = field(default_factory=list)
    merged: list[MergedRange] = field(default_factory=list)


class Book:
    """Collects the sheets. Gaps between cells take no bytes but do take time, so they have a limit of their own."""

    def __init__(self, size: int, note: Note, on_hidden: Note | None = None) -> None:
        self.sheets: list[Sheet] = []
        self.note = note
        self._on_hidden = on_hidden
        self._cells_left = size + 2 * archive.MAX_ROWS

    def count_cells(self, draft: Draft, count: int, last_row_number: int = 0) -> None:
        """To be called before room is made for the cells."""
        self._cells_left -= count
        if self._cells_left < 0 or last_row_number > archive.MAX_ROWS:
            raise InputError(f"sheet {draft.title!r} has cells far outside its table; delete them, or save it as CSV")

    def leave_out(self, title: str, what: str) -> None:
        self.note(f"Sheet {title!r} is {what} and was not used.")

    def leave_out_hidden(self, title: str) -> None:
        self.leave_out(title, "hidden")
        if self._on_hidden is not None:
            self._on_hidden(title)

    def add(self, draft: Draft) -> None:
        row_numbers = sorted(number for number, row in draft.rows.items() if any(row))
        if not row_numbers:
            self.leave_out(draft.title, "empty")
            return
        sheet = Sheet([draft.rows[number] for number in row_numbers], row_numbers, title=draft.title)
        width = max(map(len, sheet.rows))
        sheet.hidden_rows = frozenset(draft.hidden_rows.intersection(row_numbers))
        sheet.hidden_columns = frozenset(self._hidden_columns(draft, width))
        sheet.merged = list(self._merged_with_text(draft, sheet))
        self.sheets.append(sheet)

    def _hidden_columns(self, draft: Draft, width: int) -> Iterable[int]:
        for columns in draft.hidden_columns:
            within = range(max(columns.start, 0), min(columns.stop, width))
            self.count_cells(draft, len(within))
            yield from within

    def _merged_with_text(self, draft: Draft, sheet: Sheet) -> Iterable[MergedRange]:
        for merged in draft.merged:
            first_row = draft.rows.get(merged.row_numbers.start, [])
            if merged.row_numbers and any(first_row[merged.columns.start : merged.columns.stop][:1]):
                self.count_cells(draft, len(sheet.rows_of(merged)) * merged.columns.stop)
                yield merged


def error_cell(shown: str) -> ErrorCell:
    return ErrorCell(f"the cell holds the error {shown}")


def cell_text(value: object, *, shows_seconds: bool = False, shows_time: bool = False) -> str:
    if value is None:
        return ""
    if isinstance(value, str | bool):
        return str(value).strip()
    if isinstance(value, int | float) and abs(value) < EXACT_LIMIT:
        return NumberCell(str(value).removesuffix(".0"))
    if isinstance(value, datetime.datetime):
        if value.year > _EXCEL_FIRST_YEAR:
            text = DateCell(value.isoformat(" ").removesuffix(" 00:00:00"))
            text.shows_time = shows_time
            return text
        # Excel shows 25:00 as a time on the first day of its calendar.
        return _clock_text(value - _EXCEL_DAY_ZERO, shows_seconds)
    if isinstance(value, datetime.date):
        return DateCell(value.isoformat())
    if isinstance(value, datetime.time):
        since_midnight = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
        return _clock_text(since_midnight, shows_seconds)
    if isinstance(value, datetime.timedelta):
        return _clock_text(value, shows_seconds)
    return str(value)


def number_text(value: object, number_format: str) -> str:
    """A number with what its format adds to its meaning: leading zeros, a unit of time, or a percent sign."""
    text = cell_text(value)
    if type(text) is not NumberCell or number_format == "General":
        return text
    if text.isdecimal() and _ZEROS.fullmatch(number_format):
        return NumberCell(text.zfill(len(number_format)))
    if unit := _shown_unit(number_format):
        text.unit = unit
    return text


@lru_cache(256)
def _shown_unit(number_format: str) -> str:
    shown = _SHOWN_UNIT.search(number_format.partition(";")[0])
    unit = "" if shown is None else shown[1].replace("\\", "").lower()
    return unit if unit == "%" or unit in SECONDS_IN else ""


def is_struck_row(are_struck: Sequence[bool]) -> bool:
    """By its filled cells. A later cell alone may be an old price."""
    return any(are_struck[:1]) or sum(are_struck) > len(are_struck) / 2


def _clock_text(length: datetime.timedelta, shows_seconds: bool) -> str:
    """Hours and minutes, and seconds if there are any or the cell shows them."""
    all_minutes, seconds = divmod(length.total_seconds(), 60)
    hours, minutes = divmod(all_minutes, 60)
    clock = f"{hours:.0f}:{minutes:02.0f}"
    if seconds == 0 and not shows_seconds:
        return clock
    return f"{clock}:{seconds:06.3f}".removesuffix(".000")
