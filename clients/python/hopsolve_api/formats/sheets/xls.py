"""Reads an .xls workbook, the format of Excel up to 2003, with xlrd."""

import struct
from io import StringIO
from typing import Any

import xlrd
import xlrd.compdoc

from hopsolve_api.errors import InputError
from hopsolve_api.formats.sheets.archive import ENCRYPTED, NOT_A_WORKBOOK
from hopsolve_api.formats.sheets.book import Book, Draft, cell_text, error_cell, is_struck_row, number_text
from hopsolve_api.formats.sheets.sheet import MergedRange

_RECORD_HEADER = struct.Struct("<HH")  # its type and its length
_PASSWORD_RECORD = 0x2F
_PASSWORD_WITHIN_RECORDS = 3  # it follows the record that opens the file, and perhaps one that protects it
_STREAM_NAMES = ("Workbook", "Book")  # since Excel 97, and before


def read(content: bytes, book: Book) -> None:
    stream = _workbook_stream(content)
    if _has_password(stream):
        raise InputError(ENCRYPTED)
    # xlrd would print its warnings.
    workbook = xlrd.open_workbook(
        file_contents=stream, logfile=StringIO(), formatting_info=True, on_demand=True, ragged_rows=True
    )
    for index in range(workbook.nsheets):
        worksheet = workbook.sheet_by_index(index)
        if worksheet.visibility == 0:
            book.add(_draft(worksheet, book))
        else:
            book.leave_out_hidden(worksheet.name)
        workbook.unload_sheet(index)


def _workbook_stream(content: bytes) -> bytes:
    """The container also holds other Office documents, and an .xlsx workbook with a password."""
    container = xlrd.compdoc.CompDoc(content, logfile=StringIO())
    entry_of = {entry.name.title(): entry for entry in container.dirlist}
    if "Encryptedpackage" in entry_of:
        raise InputError(ENCRYPTED)
    for name in _STREAM_NAMES:
        if name in entry_of:
            if entry_of[name].tot_size < container.min_size_std_stream:
                _require_end(container.SSAT, entry_of[name].first_SID)
            return bytes(container.get_named_stream(name))
    raise InputError(NOT_A_WORKBOOK)


def _require_end(next_sectors: list[int], sector: int) -> None:
    """xlrd would follow a short stream whose sectors form a circle for ever."""
    for _ in range(len(next_sectors) + 1):
        if sector < 0:
            return
        sector = next_sectors[sector]
    raise InputError("this is not a valid Excel file: its sectors form a circle")


def _has_password(stream: bytes) -> bool:
    position = 0
    for _ in range(_PASSWORD_WITHIN_RECORDS):
        record, length = _RECORD_HEADER.unpack_from(stream, position)
        if record == _PASSWORD_RECORD:
            return True
        position += _RECORD_HEADER.size + length
    return False


def _draft(worksheet: Any, book: Book) -> Draft:
    draft = Draft(worksheet.name)
    fonts = {index for index, font in enumerate(worksheet.book.font_list) if font.struck_out}
    struck = {style.xf_index for style in worksheet.book.xf_list if style.font_index in fonts}
    for row in range(worksheet.nrows):
        book.count_cells(draft, worksheet.row_len(row))
        draft.rows[row + 1] = [_text(worksheet.book, cell) for cell in worksheet.row(row)]
        if struck and is_struck_row([cell.xf_index in struck for cell in worksheet.row(row) if cell.value != ""]):
            draft.hidden_rows.add(row + 1)
    for row, style in worksheet.rowinfo_map.items():
        if style.hidden:
            draft.hidden_rows.add(row + 1)
    for column, style in worksheet.colinfo_map.items():
        if style.hidden or style.width == 0:
            draft.hidden_columns.append(range(column, column + 1))
    for top, bottom, left, right in worksheet.merged_cells:
        draft.merged.append(MergedRange(range(top + 1, bottom + 1), range(left, right)))
    return draft


def _text(workbook: Any, cell: Any) -> str:
    if cell.ctype == xlrd.XL_CELL_ERROR:
        return error_cell(xlrd.error_text_from_code.get(cell.value, "#VALUE!"))
    if cell.ctype == xlrd.XL_CELL_BOOLEAN:
        return cell_text(bool(cell.value))
    if cell.ctype == xlrd.XL_CELL_DATE:
        return _time_text(cell.value, _number_format(workbook, cell), workbook.datemode)
    if cell.ctype == xlrd.XL_CELL_NUMBER:
        return number_text(cell.value, _number_format(workbook, cell))
    return cell_text(cell.value)


def _number_format(workbook: Any, cell: Any) -> str:
    number_format = workbook.format_map.get(workbook.xf_list[cell.xf_index].format_key)
    return "" if number_format is None else number_format.format_str or ""


def _time_text(days: float, number_format: str, date_mode: int) -> str:
    """By openpyxl's rules, so that a cell reads alike in .xls and in .xlsx."""
    from openpyxl.styles.numbers import is_timedelta_format
    from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH, from_excel

    try:
        value = from_excel(days, MAC_EPOCH if date_mode else WINDOWS_EPOCH, is_timedelta_format(number_format))
    except (OverflowError, ValueError):
        return error_cell("#VALUE!")
    return cell_text(value, shows_seconds="s" in number_format.lower(), shows_time=":" in number_format)
