"""The sheets of a file: those of an Excel workbook, or the one of a text."""

import datetime
from collections.abc import Iterator
from io import BytesIO
from typing import Any

from hopsolve_api.errors import InputError
from hopsolve_api.formats.reading import Note
from hopsolve_api.formats.source import Source, library
from hopsolve_api.formats.tables import archive, delimited
from hopsolve_api.formats.tables.sheet import Sheet, Typed, Unusable
from hopsolve_api.objectives import EXACT_LIMIT

_NO_VALUE = Unusable("the formula has no saved value; open the workbook in a spreadsheet program and save it")


def sheets(source: Source, note: Note, *, spaces: bool = True) -> list[Sheet]:
    """The visible sheets that hold anything."""
    source.require_rows()
    found = _workbook(source.content, note) if source.is_workbook else [delimited.read(source.text, spaces=spaces)]
    if not any(sheet.rows for sheet in found):
        raise InputError("the file holds no data")
    return [sheet for sheet in found if sheet.rows]


def _workbook(content: bytes, note: Note) -> list[Sheet]:
    with library("Excel"):
        # Gaps between cells take no bytes, so they need a limit of their own.
        cells = _Cells(archive.checked_size(content) + 2 * archive.MAX_ROWS)
        from openpyxl import load_workbook

        book = load_workbook(BytesIO(content), read_only=True, keep_links=False)
        saved_values = None
        found = []
        for page in book.worksheets:
            if page.sheet_state != "visible":
                note(f"Sheet {page.title!r} is hidden and was not used.")
                continue
            rows = {number: list(map(_text, row)) for number, row in cells.rows(page)}
            if any(cell is _NO_VALUE for row in rows.values() for cell in row):
                saved_values = saved_values or load_workbook(BytesIO(content), read_only=True, data_only=True)
                if _fill_formulas(rows, cells.rows(saved_values[page.title])) == {"0"}:
                    note(f"Every formula of sheet {page.title!r} was saved as 0; it may never have been calculated.")
            numbers = [number for number, row in rows.items() if any(row)]
            if not numbers:
                note(f"Sheet {page.title!r} is empty and was not used.")
            found.append(Sheet([rows[number] for number in numbers], numbers, title=page.title))
        for chart in book.chartsheets:
            note(f"Sheet {chart.title!r} is a chart and was not used.")
        return found


class _Cells:
    def __init__(self, limit: int) -> None:
        self._left: float = limit

    def rows(self, page: Any) -> Iterator[tuple[int, tuple[Any, ...]]]:
        page.reset_dimensions()  # some programs declare a wrong size, at which openpyxl would stop
        for number, row in enumerate(page.iter_rows(), 1):
            self._left -= len(row) or 0.25
            if self._left < 0 or number > archive.MAX_ROWS:
                raise InputError(
                    f"sheet {page.title!r} has cells far outside its table; delete them, or save it as CSV"
                )
            if row:
                yield number, row


def _fill_formulas(rows: dict[int, list[str]], saved: Iterator[tuple[int, tuple[Any, ...]]]) -> set[str]:
    """Put in the values that were saved with the formulas, and return them."""
    found = set()
    for number, row in saved:
        for column, cell in enumerate(row):
            # A formula that gives empty text has no value either, but it has the type of text.
            if rows[number][column] is _NO_VALUE and (cell.value is not None or cell.data_type == "str"):
                rows[number][column] = text = _text(cell)
                found.add(text)
    return found


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if cell.data_type == "f":
        return _NO_VALUE
    if cell.data_type == "e":
        return Unusable(f"the cell holds the error {value}")
    if isinstance(value, str | bool):
        return str(value).strip()
    if isinstance(value, datetime.datetime):
        # Excel shows 25:00 as a time on the first day of its calendar.
        if value.year > 1900:
            return value.isoformat(" ").removesuffix(" 00:00:00")
        value -= datetime.datetime(1899, 12, 31)
    if isinstance(value, datetime.time):
        value = datetime.datetime.combine(datetime.date.min, value) - datetime.datetime.min
    if isinstance(value, datetime.timedelta):
        minutes, seconds = divmod(value.total_seconds(), 60)
        clock = f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
        return f"{clock}:{seconds:06.3f}".removesuffix(".000") if seconds or "s" in cell.number_format else clock
    is_ordinary = isinstance(value, int | float) and abs(value) < EXACT_LIMIT
    return Typed(str(value).removesuffix(".0")) if is_ordinary else str(value)
