"""Writes a plan's tables as a workbook, with real dates, laid out for printing."""

from collections.abc import Sequence
from datetime import date, datetime
from io import BytesIO
from itertools import pairwise
from typing import Any

from openpyxl import Workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, Cell, WriteOnlyCell
from openpyxl.styles import Alignment, Font, PatternFill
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
_WIDEST_COLUMN = 50  # characters; longer texts wrap
_WIDEST_NUMBER = 12  # a spreadsheet shows no more of a fraction
_PADDING = 3  # characters, as capitals and a bold heading are wider than digits
_MARGINS = PageMargins(left=0.4, right=0.4, top=0.7, bottom=0.7, header=0.3, footer=0.3)  # inches
_MOST_PAGE_BREAKS = 1023  # that Excel takes
_HEADING_FONT = Font(name="Calibri", size=11, bold=True)
_HEADING_FILL = PatternFill("solid", fgColor="E4E8EE")
_WRAPPED = Alignment(wrap_text=True, vertical="top")


def content(lists: Sequence[PlanList], name: str) -> bytes:
    book = Workbook(write_only=True)
    for table in lists:
        _write_sheet(book.create_sheet(table.title), table, name)
    stream = BytesIO()
    book.save(stream)
    return stream.getvalue()


def _write_sheet(sheet: Any, table: PlanList, name: str) -> None:
    """A sheet that is only written has no type of its own in openpyxl's stubs."""
    headings = list(map(str, table.rows[0]))
    rows = [list(map(typed_cell, row)) for row in table.rows[1:]]
    columns = [[row[column] for row in rows] for column in range(len(headings))]
    formats = list(map(_moment_format, columns))
    for column, heading in enumerate(headings):
        sheet.column_dimensions[column_letters(column)].width = _width(heading, columns[column], formats[column])
    sheet.freeze_panes = "B2"
    _set_up_printing(sheet, name)
    if table.page_per_group:
        group_ends = [number for number, (row, below) in enumerate(pairwise(rows), 2) if row[0] != below[0]]
        for number in group_ends[:_MOST_PAGE_BREAKS]:
            sheet.row_breaks.append(Break(id=number))

    sheet.append([_heading_cell(sheet, heading) for heading in headings])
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
    return max(widths, default=0) + _PADDING


def _legal(text: str) -> str:
    """XML holds no control characters."""
    return ILLEGAL_CHARACTERS_RE.sub(" ", saveable(text))


def _text_cell(sheet: Any, text: str) -> Cell:
    cell = WriteOnlyCell(sheet, _legal(text))
    cell.data_type = "s"  # never a formula or an error, whatever it begins with
    return cell


def _heading_cell(sheet: Any, heading: str) -> Cell:
    cell = _text_cell(sheet, heading)
    cell.font = _HEADING_FONT
    cell.fill = _HEADING_FILL
    cell.alignment = _WRAPPED
    return cell


def _cell(sheet: Any, value: object, moment_format: str) -> object:
    if isinstance(value, date):
        cell = WriteOnlyCell(sheet, value)  # type: ignore[arg-type]
        cell.number_format = moment_format if isinstance(value, datetime) else _DATE_FORMAT
        return cell
    if not isinstance(value, str):
        return value
    if not value:
        return None
    cell = _text_cell(sheet, value)
    if len(value) > _WIDEST_COLUMN:
        cell.alignment = _WRAPPED
    return cell
