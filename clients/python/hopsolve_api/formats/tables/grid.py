"""Finds the labels and the values of a table laid out as a matrix."""

from collections.abc import Sequence
from itertools import chain, compress, count
from typing import NamedTuple

import numpy as np

from hopsolve_api.formats.reading import Note, UnsettledError
from hopsolve_api.formats.tables import headings, spelling, times
from hopsolve_api.formats.tables.sheet import TOTAL, Sheet, folded, letters, shown
from hopsolve_api.problems.fields import Table

_MARKS = ("", "-", "--", "–", "—", "x", "×", "n/a", "na", "none", "null", "inf", "infinity", "∞")
NO_VALUE = {spelled for mark in _MARKS for spelled in (mark, mark.upper(), mark.title())}


class Grid(NamedTuple):
    values: Table  # inf where a cell has no value
    rows: list[str] | None
    columns: list[str] | None
    corner: str
    short_row: str | None  # the place of a row of text that ends early


def first_row(sheet: Sheet) -> int:
    """The first row below the titles, which are narrower than the table."""
    widths = [sum(map(bool, cells)) for cells in sheet.rows[:30]]
    for row, width in enumerate(widths):
        cells = sheet.rows[row]
        is_data = width > 1 and all(map(is_value, cells[1:])) and (width > 2 or is_value(cells[0]))
        if is_data or (width >= max(2, max(widths) - 1) and not next(filter(None, cells)).endswith(":")):
            return row
    return 0


def read(sheet: Sheet, note: Note) -> Grid:
    """The sheet begins with the matrix or its header."""
    stop = sheet.footer_start(1)
    if stop < len(sheet.rows) and next(filter(None, sheet.rows[stop])) in sheet.rows[0]:
        stop += 1  # the last row of a triangle holds only its name
    for row in range(stop, len(sheet.rows)):
        note(sheet.unused(row, "stands below the table"))
    header = sheet.rows[0]
    if stop > 1 and header[0] and _lacks_corner(sheet):
        sheet.rows[0] = header = ["", *header]
    columns = sorted(set(chain.from_iterable(compress(count(), cells) for cells in sheet.rows[:stop])))
    left = _name_column(sheet, stop, columns)
    columns.sort(key=lambda column: column != left)
    has_header, has_names = _labelled(sheet, stop, columns, note)
    rows = list(range(has_header, stop))
    if has_header:
        sheet.require_width(rows, len(header))
        columns = [left, *_value_columns(sheet, rows, columns, has_names, note)]
    else:
        columns = [left, *(column for column in range(min(columns), max(columns) + 1) if column != left)]
    columns = columns[has_names:]
    while has_names and rows and TOTAL.fullmatch(sheet.cell(rows[-1], left)):
        note(sheet.unused(rows.pop(), "is a total"))
    if not rows or not columns:
        raise sheet.error(0, None, "the table has no values")
    short = next((row for row in rows if len(sheet.rows[row]) <= columns[-1]), None) if sheet.delimiter else None
    return Grid(
        _values(sheet, rows, columns, note),
        _names(sheet, [(row, left) for row in rows]) if has_names else None,
        _names(sheet, [(0, column) for column in columns]) if has_header else None,
        sheet.cell(0, left) if has_header and has_names else "",
        None if short is None else sheet.place(short),
    )


def is_value(text: str) -> bool:
    return text in NO_VALUE or spelling.is_number(text) or times.seconds(text) is not None


def _is_worded(texts: Sequence[str]) -> bool:
    """One word among numbers is a mistyped value, not a sign of labels."""
    words = sum(not is_value(text) for text in texts)
    return words > 0 and 2 * words >= sum(text not in NO_VALUE for text in texts)


def _counts_up(texts: Sequence[str]) -> bool:
    return any(list(texts) == list(map(str, range(first, first + len(texts)))) for first in (0, 1))


def _lacks_corner(sheet: Sheet) -> bool:
    """R, and people who align a table with spaces, start the header at the first label."""
    header, body = sheet.rows[0], sheet.rows[1:]
    shifted = all(len(cells) == len(header) + 1 and cells[-1] for cells in body)
    return shifted and (sheet.delimiter == " " or folded(header[0]) in {folded(cells[0]) for cells in body})


def _name_column(sheet: Sheet, stop: int, columns: list[int]) -> int:
    """The first column, unless that holds numbers and a later one holds the names."""

    def is_named(column: int) -> bool:
        return stop > 1 and not any(is_value(sheet.cell(row, column)) for row in range(1, min(stop, 4)))

    headed = (column for column in columns if not _is_remark(sheet.cell(0, column)))
    return next(filter(is_named, headed), columns[0]) if sheet.cell(0, columns[0]) else columns[0]


def _is_remark(title: str) -> bool:
    return bool(TOTAL.fullmatch(title)) or headings.parse(title).key in (
        "note",
        "notes",
        "comment",
        "comments",
        "remarks",
    )


def _labelled(sheet: Sheet, stop: int, columns: list[int], note: Note) -> tuple[bool, bool]:
    """Whether the first row, and whether the first column, holds labels. Labels may be numbers."""
    corner, *top = (sheet.cell(0, column) for column in columns)
    side = [sheet.cell(row, columns[0]) for row in range(1, stop)]
    top, side = ([text for text in texts if not TOTAL.fullmatch(text)] for texts in (top, side))
    worded_top, worded_side = _is_worded(top), _is_worded(side)
    if corner and is_value(corner):
        return worded_top, worded_side
    if not corner:
        diagonal = (sheet.cell(row, column) for row, column in zip(range(stop), columns, strict=False))
        if not (worded_top or worded_side or _counts_up(top)) and (not any(diagonal) or "" in side):
            cause = "this row could hold labels or costs; write `name` here if labels, and `-` if costs"
            raise sheet.error(0, columns[0], cause)
        return True, True
    is_heading = headings.is_known(corner) or "/" in corner or "\\" in corner
    if worded_top:
        return True, worded_side or is_heading or not any(side) or (len(side) != len(columns) and _counts_up(side))
    has_header = is_heading or (len(top) > 3 and _counts_up(top)) or sorted(top) == sorted(side)
    fix = (
        "as labels; if it holds values, put a header above it"
        if has_header
        else "as values; if it holds labels, empty its first cell"
    )
    note(f"Row {sheet.row_numbers[0]} ({shown(corner)}) is read {fix}.")
    return has_header, True


def _value_columns(sheet: Sheet, rows: list[int], columns: list[int], has_names: bool, note: Note) -> list[int]:
    """Those after the first of `columns`, without the ones that only describe a row."""
    left, *others = columns
    titles = {column: sheet.cell(0, column) for column in others}
    headed = [column for column, title in titles.items() if title and not _is_remark(title)]
    kept = headed
    if has_names:
        names = {folded(sheet.cell(row, left)) for row in rows}  # a place may be called NO or ID
        places = {column for column in headed if folded(titles[column]) in names}
        kept = [column for column in headed if column in places or not headings.is_attribute(titles[column])]
        if kept and kept[-1] > left:  # unless the names come last
            kept = [column for column in kept if column > left or column in places]
        if headed and not kept:
            raise UnsettledError(f"{sheet.place(0)}: the columns describe the rows, and none holds costs")
    for column in sorted(titles.keys() - kept):
        title = shown(titles[column]) if titles[column] else "no heading"
        fix = "; if it holds costs, rename it and put it right of the names" if column in headed else ""
        note(f"Column {letters(column)} ({title}) was not used{fix}.")
    return kept


def _names(sheet: Sheet, places: Sequence[tuple[int, int]]) -> list[str]:
    names = [str(sheet.cell(*place)) for place in places]
    first: dict[str, tuple[int, int]] = {}
    for name, place in zip(names, places, strict=True):
        if not name:
            raise sheet.error(*place, "the name is missing")
        if first.setdefault(name, place) != place:
            raise sheet.error(*place, f"{shown(name)} is also the name at {sheet.place(*first[name])}; rename one")
    return names


def _values(sheet: Sheet, rows: list[int], columns: list[int], note: Note) -> Table:
    if len(rows) * (columns[-1] + 1) > 4 * sum(map(len, sheet.rows)) + 1_000_000:
        raise sheet.error(0, None, "the table is almost empty; list its pairs as rows of `from, to, cost`")
    cells: list[str] = []
    for row in rows:
        padded = sheet.rows[row] + [""] * (columns[-1] + 1 - len(sheet.rows[row]))
        cells += map(padded.__getitem__, columns)
    empty = np.fromiter(map(NO_VALUE.__contains__, cells), np.bool_, len(cells))
    for at in np.flatnonzero(empty).tolist():
        cells[at] = "0"
    if ":" in "".join(cells):
        cells = times.as_minutes(cells, note)

    def place(at: int) -> str:
        return sheet.place(rows[at // len(columns)], columns[at % len(columns)])

    values = spelling.numbers(cells, place, sheet.delimiter, note)
    values[empty] = np.inf
    return values.reshape(len(rows), len(columns))
