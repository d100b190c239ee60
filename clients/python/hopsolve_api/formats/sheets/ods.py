"""Reads an .ods workbook, the format of LibreOffice.

No library shows its hidden rows and merged cells without building the whole document, so we walk its XML.
"""

import datetime
import re
import zipfile
from io import BytesIO
from xml.etree.ElementTree import Element, iterparse

from hopsolve_api.formats.sheets.book import (
    UNSAVED_FORMULA,
    Book,
    Draft,
    cell_text,
    error_cell,
    is_struck_row,
    number_text,
)
from hopsolve_api.formats.sheets.sheet import MergedRange

_OFFICE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}"
_STYLE = "{urn:oasis:names:tc:opendocument:xmlns:style:1.0}"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_CALC = "{urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0}"

_LENGTH = re.compile(r"(-)?P(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?)?")
_DIGIT = re.compile(r"\d")
_SPACES = (_TEXT + "s", _TEXT + "tab", _TEXT + "line-break")
_DAY_ZERO = datetime.datetime(1899, 12, 30)
_FIRST_YEAR = 1900


def read(content: bytes, book: Book) -> None:
    hidden_styles = set()
    struck_styles: set[str] = set()
    table = _Table(book, "")
    with zipfile.ZipFile(BytesIO(content)) as archive, archive.open("content.xml") as stream:
        for event, element in iterparse(stream, ("start", "end")):
            if event == "start":
                if element.tag == _TABLE + "table":
                    table = _Table(book, element.get(_TABLE + "name", ""))
                    table.is_hidden = element.get(_TABLE + "style-name") in hidden_styles
            elif element.tag == _TABLE + "table-row":
                table.add_row(element, struck_styles)
                element.clear()
            elif element.tag == _TABLE + "table-column":
                table.add_column(element)
            elif element.tag == _TABLE + "table":
                table.finish()
                element.clear()
            elif element.tag == _STYLE + "style" and _hides_table(element):
                hidden_styles.add(element.get(_STYLE + "name"))
            elif element.tag == _STYLE + "style" and _strikes_through(element):
                struck_styles.add(element.get(_STYLE + "name", ""))


def _strikes_through(style: Element) -> bool:
    return any(properties.get(_STYLE + "text-line-through-style", "none") != "none" for properties in style)


def _hides_table(style: Element) -> bool:
    return any(properties.get(_TABLE + "display") == "false" for properties in style)


class _Table:
    """Rows, columns and cells have no numbers. Each follows the last, and may stand for several alike."""

    def __init__(self, book: Book, title: str) -> None:
        self.is_hidden = False
        self._book = book
        self._draft = Draft(title)
        self._next_row_number = 1
        self._next_column = 0

    def add_column(self, element: Element) -> None:
        columns = range(self._next_column, self._next_column + _count(element, "columns-repeated"))
        self._next_column = columns.stop
        if _is_hidden(element):
            self._draft.hidden_columns.append(columns)

    def add_row(self, element: Element, struck_styles: set[str]) -> None:
        numbers = range(self._next_row_number, self._next_row_number + _count(element, "rows-repeated"))
        self._next_row_number = numbers.stop
        row = [] if self.is_hidden else self._cells(element, numbers)
        if not row:
            return
        for number in numbers:
            self._draft.rows[number] = list(row)
        styles = (cell.get(_TABLE + "style-name") for cell in element if len(cell))
        if _is_hidden(element) or (struck_styles and is_struck_row([style in struck_styles for style in styles])):
            self._draft.hidden_rows.update(numbers)

    def _cells(self, element: Element, numbers: range) -> list[str]:
        row: list[str] = []
        column = 0
        for cell in element:
            repeats = _count(cell, "columns-repeated")
            if text := _text(cell):
                gap = column - len(row)
                self._book.count_cells(self._draft, (gap + repeats) * len(numbers), numbers[-1])
                row += [""] * gap + [text] * repeats
                height = _count(cell, "rows-spanned")
                width = _count(cell, "columns-spanned")
                if height > 1 or width > 1:
                    columns = range(column, column + width)
                    self._draft.merged += [MergedRange(range(top, top + height), columns) for top in numbers]
            column += repeats
        return row

    def finish(self) -> None:
        if self.is_hidden:
            self._book.leave_out_hidden(self._draft.title)
        else:
            self._book.add(self._draft)


def _count(element: Element, what: str) -> int:
    return max(1, int(element.get(f"{_TABLE}number-{what}", 1)))


def _is_hidden(element: Element) -> bool:
    return element.get(_TABLE + "visibility") in ("collapse", "filter")


def _text(cell: Element) -> str:
    if cell.get(_CALC + "value-type") == "error":
        return error_cell(_shown(cell))
    value_type = cell.get(_OFFICE + "value-type")
    if value_type in ("float", "percentage", "currency"):
        # The cell as it is shown, with zeros for its digits, is as good as its format.
        shown = cell.findtext(_TEXT + "p", "")
        is_plain = shown[-1:].isdecimal() and not shown.startswith("0")
        number_format = "General" if is_plain else _DIGIT.sub("0", shown)
        return number_text(float(cell.attrib[_OFFICE + "value"]), number_format)
    if value_type == "boolean":
        return cell_text(cell.get(_OFFICE + "boolean-value") == "true")
    if value_type == "date":
        moment = datetime.datetime.fromisoformat(cell.attrib[_OFFICE + "date-value"])
        return (
            cell_text(moment, shows_time=":" in _shown(cell))
            if moment.year > _FIRST_YEAR
            else _length_text(moment - _DAY_ZERO, cell)
        )
    if value_type == "time":
        return _length_text(_length(cell.attrib[_OFFICE + "time-value"]), cell)
    if value_type is None and _TABLE + "formula" in cell.attrib and cell.find(_TEXT + "p") is None:
        return UNSAVED_FORMULA
    return cell.get(_OFFICE + "string-value", "").strip() or _shown(cell)


def _length(text: str) -> datetime.timedelta:
    parts = _LENGTH.fullmatch(text)
    if parts is None:
        raise ValueError(f"{text!r} is not a time")
    days, hours, minutes, seconds = (float(amount or 0) for amount in parts.groups()[1:])
    length = datetime.timedelta(days=days, hours=hours, minutes=minutes, seconds=round(seconds, 3))
    return -length if parts[1] else length


def _length_text(length: datetime.timedelta, cell: Element) -> str:
    """A cell that shows anything but the hours and minutes, such as minutes and seconds, is spelled in full."""
    short = cell_text(length)
    return short if _shown(cell) in (short, "0" + short) else cell_text(length, shows_seconds=True)


def _shown(cell: Element) -> str:
    """The cell's own paragraphs, without those of a comment."""
    return "\n".join(map(_paragraph_text, cell.findall(_TEXT + "p"))).strip()


def _paragraph_text(element: Element) -> str:
    own_text = " " if element.tag in _SPACES else element.text or ""
    return own_text + "".join(_paragraph_text(child) + (child.tail or "") for child in element)
