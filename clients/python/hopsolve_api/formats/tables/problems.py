"""Finds the problems in the sheets of a file."""

from collections.abc import Sequence
from typing import Any

from hopsolve_api.errors import InputError
from hopsolve_api.formats.reading import ASSIGNMENTS, FORMATS, Reading, UnsettledError
from hopsolve_api.formats.source import Source
from hopsolve_api.formats.tables import costs, grid, headings, operations, pairs, stops, workbook
from hopsolve_api.formats.tables.sheet import Sheet, Unusable, folded, shown
from hopsolve_api.problems.base import Problem

_EXPECTED = (
    "expected a matrix of costs, or a header with `x, y`, `latitude, longitude`, `from, to` or `job, machine, duration`"
)
_COMPANIONS = (
    {"latitude": headings.LATITUDE, "longitude": headings.LONGITUDE},
    {"job": headings.JOB, "machine": headings.MACHINE, "duration": headings.DURATION},
)


def read(source: Source, reading: Reading) -> list[Problem[Any]]:
    sheets = workbook.sheets(source, reading.note)
    if len(sheets) == 1:
        return [_problem(sheets[0], reading)]
    by_title = {headings.parse(sheet.title or "").key.removesuffix("s"): sheet for sheet in sheets}
    if {"flow", "distance"} <= by_title.keys() and reading.wanted in (None, "qap"):
        return [_quadratic(sheets, by_title["flow"], by_title["distance"], reading)]
    problems, unsettled = [], []
    for sheet in sheets:
        notes: list[str] = []
        try:
            problems.append(_problem(sheet, Reading(f"{reading.name}#{sheet.title}", reading.format, notes.append)))
        except UnsettledError as error:
            unsettled.append(str(error))
            reading.note(f"Sheet {sheet.title!r} was not used: {str(error).removeprefix(_prefix(sheet))}.")
        except InputError as error:
            reading.fail(error)
        else:
            for note in notes:
                reading.note(f"Sheet {sheet.title!r}: {note}")
    if len(unsettled) == len(sheets):
        raise InputError(min(unsettled, key=lambda error: "--format" not in error))
    if len({problem.name for problem in problems}) < len(problems):
        raise InputError("two sheets have the same name")
    return problems


def _quadratic(sheets: Sequence[Sheet], flow: Sheet, distance: Sheet, reading: Reading) -> Problem[Any]:
    for sheet in sheets:
        if sheet is not flow and sheet is not distance:
            reading.note(f"Sheet {sheet.title!r} was not used.")
    grids = (grid.read(sheet.from_row(grid.first_row(sheet), reading.note), reading.note) for sheet in (flow, distance))
    return costs.quadratic(next(grids), next(grids), reading)


def _prefix(sheet: Sheet) -> str:
    return "" if sheet.title is None else f"sheet {sheet.title!r}: "


def _problem(sheet: Sheet, reading: Reading) -> Problem[Any]:
    """Read a sheet, and name it in every error."""
    try:
        sheet = stops.with_whole_names(sheet, reading.note)
        first = grid.first_row(sheet)
        return _by_headings(sheet, first, reading) or _by_shape(sheet, first, reading)
    except InputError as error:
        if str(error).startswith("sheet "):
            raise
        raise type(error)(_prefix(sheet) + str(error)) from None


def _by_headings(sheet: Sheet, first: int, reading: Reading) -> Problem[Any] | None:
    if _has_labels_for_headings(sheet, first):
        return None
    if reading.wanted in ASSIGNMENTS:
        # Its tasks may be called X and Y, and `job, machine, time` may list its costs.
        keys = {headings.parse(text).key for text in sheet.rows[first]}
        is_stops = not keys.isdisjoint(headings.LATITUDE)
        return pairs.read(sheet, reading) or (stops.read(sheet, reading) if is_stops else None)
    return operations.read(sheet, reading) or stops.read(sheet, reading) or pairs.read(sheet, reading)


def _has_labels_for_headings(sheet: Sheet, first: int) -> bool:
    """A matrix may have columns called X and Y, or I and J."""
    top = [folded(text) for text in sheet.rows[first][1:] if text]
    side = {folded(cells[0]) for cells in sheet.rows[first + 1 : first + 2 + len(top)]}
    return bool(top) and (side.issuperset(top) or sum(len(text) == 1 for text in top) > 5)


def _by_shape(sheet: Sheet, first: int, reading: Reading) -> Problem[Any]:
    header = [text for text in sheet.rows[first] if text]
    body = [[text for text in cells if text] for cells in sheet.rows[first + 1 : first + 21]]
    _require_companions(sheet, first)
    if body and len(header) in (2, 3) and all(len(cells) <= len(header) for cells in body):
        second_is_name = all(len(cells) > 1 and not grid.is_value(cells[1]) for cells in body[:3])
        has_values = len(body[0]) == 3 and grid.is_value(body[0][2])
        is_graph = reading.wanted in ("maxcut", "qubo") and sheet.title is None
        is_long = len(sheet.rows) - first > len(header) + 1
        if (second_is_name and (has_values or is_graph)) or (is_graph and is_long):
            return pairs.read_by_position(sheet, first, reading)
    is_ragged = len(set(map(len, sheet.rows[1:21]))) > 1
    if sheet.delimiter == " " and is_ragged and reading.wanted not in ("tsp", *ASSIGNMENTS):
        fix = "in a benchmark file, begin a line of text with #; in a table, put a name with spaces in double quotes"
        raise UnsettledError(f"{_unrecognised(sheet, 0)}; {fix}")
    cells = [text for row in body for text in row[1:20] if type(text) is not Unusable]
    is_wide = len(header) > 2 or (len(header) == 2 and (not sheet.rows[first][0] or all(map(grid.is_value, header))))
    if (
        not (is_wide or sheet.title is None)
        or len(header) < 2
        or 2 * sum(map(grid.is_value, cells)) < max(1, len(cells))
    ):
        others = "" if sheet.title else f"; the formats are {', '.join(FORMATS)}"
        raise UnsettledError(f"{_unrecognised(sheet, first)}; {_EXPECTED}{others}")
    table = grid.read(sheet.from_row(first, reading.note), reading.note)
    if table.values.shape[1] < 2 and reading.wanted not in ASSIGNMENTS:
        raise UnsettledError(f"the table has only one column of numbers; {_EXPECTED}")
    return costs.problem(table, reading)


def _unrecognised(sheet: Sheet, row: int) -> str:
    cells = ", ".join(filter(None, sheet.rows[row]))
    return f"the layout is not recognised: row {sheet.row_numbers[row]} holds {shown(cells)}"


def _require_companions(sheet: Sheet, first: int) -> None:
    """A table with one mistyped heading must not pass for a matrix of costs."""
    keys = {headings.parse(text).key for text in sheet.rows[first][:50]}
    for roles in _COMPANIONS:
        missing = [role for role, words in roles.items() if keys.isdisjoint(words)]
        if len(missing) == 1:
            found = " and ".join(role for role in roles if role not in missing)
            fix = "add or rename that column" + ("" if sheet.title is None else ", or hide the sheet")
            raise sheet.error(first, None, f"the header has {found}, but no column called {missing[0]}; {fix}")
