"""Writes a plan's tables as a workbook, with real dates, laid out for printing."""

import textwrap
from collections.abc import Sequence
from datetime import date, datetime
from io import BytesIO
from itertools import pairwise
from typing import Any

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell, WriteOnlyCell
from openpyxl.styles import Alignment, Font, NamedStyle, PatternFill
from openpyxl.worksheet.page import PageMargins
from openpyxl.worksheet.pagebreak import Break
from openpyxl.worksheet.properties import PageSetupProperties

from hopsolve_api.formats.errors import column_letters
from hopsolve_api.formats.sheets.delimited import saveable
from hopsolve_api.formats.solutions.names import typed_cell
from hopsolve_api.formats.solutions.plan_tables import PlanList

_DATE_FORMAT = "yyyy-mm-dd"
_MINUTES_FORMAT = "yyyy-mm-dd hh:mm"
_SECONDS_FORMAT = "yyyy-mm-dd hh:mm:ss"
_HEADING = "Plan heading"  # the name of a style. One for dates is called after its format
_TEXT = "Plan text"
_LINE_HEIGHT = 15  # points
_MOST_LINES = 20  # that a row shows of a long text
_WIDEST_COLUMN = 50  # characters; longer texts wrap
_WIDEST_NUMBER = 12  # a spreadsheet shows no more of a fraction
_PADDING = 4  # characters, as capitals and a bold heading are wider than digits
_MARGINS = PageMargins(left=0.4, right=0.4, top=0.7, bottom=0.7, header=0.3, footer=0.3)  # inches
_MOST_PAGE_BREAKS = 1023  # that Excel takes


def content(lists: Sequence[PlanList], name: str) -> bytes:
    book = Workbook(write_only=True)
    for style in _styles():
        book.add_named_style(style)
    for table in lists:
        _write_sheet(book.create_sheet(table.title), table, name)
    stream = BytesIO()
    book.save(stream)
    return stream.getvalue()


def _styles() -> list[NamedStyle]:
    """The indent keeps a text off the number on its left."""
    font = Font(name="Calibri", size=11)
    bold = Font(name="Calibri", size=11, bold=True)
    indented = Alignment(horizontal="left", indent=1, wrap_text=True)
    formats = (_DATE_FORMAT, _MINUTES_FORMAT, _SECONDS_FORMAT)
    return [
        NamedStyle(_HEADING, bold, PatternFill("solid", fgColor="E4E8EE"), alignment=indented),
        NamedStyle(_TEXT, font, alignment=indented),
        *(NamedStyle(shown_as, font, alignment=indented, number_format=shown_as) for shown_as in formats),
    ]


def _write_sheet(sheet: Any, table: PlanList, name: str) -> None:
    """A sheet that is only written has no type of its own in openpyxl's stubs."""
    headings = list(map(str, table.rows[0]))
    rows = [list(map(typed_cell, row)) for row in table.rows[1:]]
    columns = [[row[column] for row in rows] for column in range(len(headings))]
    formats = list(map(_moment_format, columns))
    widths = list(map(_width, headings, columns, formats))
    for column, width in enumerate(widths):
        sheet.column_dimensions[column_letters(column)].width = width + _PADDING
    all_rows: list[Sequence[object]] = [headings, *rows]
    for number, cells in enumerate(all_rows, 1):
        line_count = max(map(_line_count, cells, widths))
        if line_count > 1:  # not every spreadsheet program works it out
            sheet.row_dimensions[number].height = line_count * _LINE_HEIGHT
    if table.printed_columns is not None:
        sheet.print_area = f"A1:{column_letters(table.printed_columns - 1)}{len(table.rows)}"
    sheet.freeze_panes = "B2"
    _set_up_printing(sheet, name)
    if table.page_per_group:
        group_ends = [number for number, (row, below) in enumerate(pairwise(rows), 2) if row[0] != below[0]]
        for number in group_ends[:_MOST_PAGE_BREAKS]:
            sheet.row_breaks.append(Break(id=number))

    sheet.append([_text_cell(sheet, heading, _HEADING) for heading in headings])
    for row in rows:
        sheet.append([_cell(sheet, value, shown_as) for value, shown_as in zip(row, formats, strict=True)])
    if not rows:
        sheet.append(["None"])


def _set_up_printing(sheet: Any, name: str) -> None:
    """One page wide, with the headings on every page."""
    sheet.page_setup.orientation = "landscape"
    sheet.page_setup.fitToHeight = 0
    sheet.sheet_properties.pageSetUpPr = PageSetupProperties(fitToPage=True)
    sheet.page_margins = _MARGINS
    sheet.print_title_rows = "1:1"
    sheet.print_options.gridLines = True
    sheet.oddHeader.left.text = "&A"  # the sheet's title
    sheet.oddHeader.right.text = _legal(name)[:_WIDEST_COLUMN].replace("&", "&&")
    sheet.oddFooter.center.text = "&P / &N"  # the page, and how many there are


def _moment_format(values: Sequence[object]) -> str:
    has_seconds = any(isinstance(value, datetime) and value.second for value in values)
    return _SECONDS_FORMAT if has_seconds else _MINUTES_FORMAT


def _width(heading: str, values: Sequence[object], moment_format: str) -> int:
    """A heading may wrap between its words."""
    widths = list(map(len, heading.split()))
    for value in set(values) - {None}:
        if isinstance(value, date):
            widths.append(len(moment_format if isinstance(value, datetime) else _DATE_FORMAT))
        else:
            widths.append(min(len(str(value)), _WIDEST_COLUMN if isinstance(value, str) else _WIDEST_NUMBER))
    return max(widths, default=1)


def _line_count(value: object, width: int) -> int:
    is_long_text = isinstance(value, str) and len(value) > width
    return min(len(textwrap.wrap(str(value), width)), _MOST_LINES) if is_long_text else 1


def _legal(text: str) -> str:
    """XML holds no control characters."""
    return ILLEGAL_CHARACTERS_RE.sub(" ", saveable(text))


def _text_cell(sheet: Any, text: str, style: str) -> Cell:
    cell = WriteOnlyCell(sheet, _legal(text))
    cell.data_type = "s"  # never a formula or an error, whatever it begins with
    cell.style = style
    return cell


def _cell(sheet: Any, value: object, moment_format: str) -> object:
    if isinstance(value, date):
        cell = WriteOnlyCell(sheet, value)  # type: ignore[arg-type]
        cell.style = moment_format if isinstance(value, datetime) else _DATE_FORMAT
        return cell
    if isinstance(value, str):
        return _text_cell(sheet, value, _TEXT) if value else None
    return value
