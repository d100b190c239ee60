"""Reads an .xlsx workbook with openpyxl.

Its quick, read-only sheets show neither hidden rows nor merged cells, so we drive the parser behind them ourselves.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import openpyxl
from openpyxl.styles.numbers import BUILTIN_FORMATS, BUILTIN_FORMATS_MAX_SIZE
from openpyxl.utils import range_boundaries
from openpyxl.worksheet._reader import WorkSheetParser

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


def read(content: bytes, book: Book) -> None:
    workbook = openpyxl.load_workbook(BytesIO(content), read_only=True, keep_links=False)
    for worksheet in workbook.worksheets:
        if worksheet.sheet_state == "visible":
            book.add(_draft(worksheet, book))
        else:
            book.leave_out_hidden(worksheet.title)
    for chart in workbook.chartsheets:
        book.leave_out(chart.title, "a chart")


@contextmanager
def _parser(worksheet: Any, *, saved_values: bool) -> Iterator[Any]:
    """A parser shows either the formulas or their saved values, so a sheet with formulas is parsed twice."""
    workbook = worksheet.parent
    with worksheet._get_source() as stream:
        yield WorkSheetParser(
            stream,
            worksheet._shared_strings,
            data_only=saved_values,
            epoch=workbook.epoch,
            date_formats=workbook._date_formats,
            timedelta_formats=workbook._timedelta_formats,
        )


def _draft(worksheet: Any, book: Book) -> Draft:
    draft = Draft(worksheet.title)
    workbook = worksheet.parent
    struck = {index for index, style in enumerate(workbook._cell_styles) if _is_struck(workbook, style.fontId)}
    with _parser(worksheet, saved_values=False) as parser:
        for number, cells in parser.parse():
            width = max((cell["column"] for cell in cells), default=0)
            book.count_cells(draft, width, number)
            row = [""] * width
            for cell in cells:
                row[cell["column"] - 1] = _text(worksheet, cell)
            draft.rows[number] = row
            if struck and is_struck_row([cell["style_id"] in struck for cell in cells if cell["value"] is not None]):
                draft.hidden_rows.add(number)
    if any(text is UNSAVED_FORMULA for row in draft.rows.values() for text in row):
        _fill_in_formulas(worksheet, draft, book)

    for number, attributes in parser.row_dimensions.items():
        if _is_hidden(attributes, size="ht"):
            draft.hidden_rows.add(int(number))
    for attributes in parser.column_dimensions.values():
        if _is_hidden(attributes, size="width"):
            draft.hidden_columns.append(range(int(attributes["min"]) - 1, int(attributes["max"])))
    if parser.merged_cells is not None:
        draft.merged = [_merged_range(cells.ref) for cells in parser.merged_cells.mergeCell]
    return draft


def _is_struck(workbook: Any, font: int) -> bool:
    return font < len(workbook._fonts) and bool(workbook._fonts[font].strike)


def _is_hidden(attributes: dict[str, str], size: str) -> bool:
    """A filter and a collapsed group hide their rows in this way too."""
    return attributes.get("hidden") in ("1", "true") or attributes.get(size) == "0"


def _merged_range(reference: str) -> MergedRange:
    left, top, right, bottom = (bound or 1 for bound in range_boundaries(reference))
    return MergedRange(range(top, bottom + 1), range(left - 1, right))


def _fill_in_formulas(worksheet: Any, draft: Draft, book: Book) -> None:
    """Put in the values that were saved with the formulas."""
    saved_texts = set()
    with _parser(worksheet, saved_values=True) as parser:
        for number, cells in parser.parse():
            row = draft.rows[number]
            for cell in cells:
                column = cell["column"] - 1
                # A formula that gives empty text has no value either, but it has the type of text.
                is_saved = cell["value"] is not None or cell["data_type"] == "str"
                if row[column] is UNSAVED_FORMULA and is_saved:
                    row[column] = _text(worksheet, cell)
                    saved_texts.add(row[column])
    if saved_texts == {"0"}:
        book.note(f"Every formula of sheet {draft.title!r} was saved as 0; it may never have been calculated.")


def _text(worksheet: Any, cell: dict[str, Any]) -> str:
    value = cell["value"]
    if value is None:
        return ""
    if cell["data_type"] == "f":
        return UNSAVED_FORMULA
    if cell["data_type"] == "e":
        return error_cell(value)
    if cell["data_type"] == "d":
        number_format = _number_format(worksheet, cell)
        return cell_text(value, shows_seconds="s" in number_format, shows_time=":" in number_format)
    if cell["data_type"] == "n" and cell["style_id"]:
        return number_text(value, _number_format(worksheet, cell))
    return cell_text(value)


def _number_format(worksheet: Any, cell: dict[str, Any]) -> str:
    workbook = worksheet.parent
    if cell["style_id"] >= len(workbook._cell_styles):
        return ""
    number = workbook._cell_styles[cell["style_id"]].numFmtId
    if number < BUILTIN_FORMATS_MAX_SIZE:
        return str(BUILTIN_FORMATS.get(number, ""))
    return str(workbook._number_formats[number - BUILTIN_FORMATS_MAX_SIZE])
