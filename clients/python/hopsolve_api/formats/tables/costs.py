"""Decides from its labels which problem a table of costs is."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hopsolve_api.errors import InputError
from hopsolve_api.formats import matrices
from hopsolve_api.formats.reading import ASSIGNMENTS, Reading
from hopsolve_api.formats.tables import headings
from hopsolve_api.formats.tables.grid import Grid
from hopsolve_api.formats.tables.sheet import folded, shown
from hopsolve_api.problems import QuadraticAssignment
from hopsolve_api.problems.base import Problem
from hopsolve_api.problems.fields import Table

_TRAVEL = {*headings.DISTANCE, "from", "fromto", "tofrom", "city", "stop", "town"}
_LISTED = 8


def problem(grid: Grid, reading: Reading) -> Problem[Any]:
    if grid.rows is None and grid.columns is None:
        _require_full_rows(grid, grid.values)
        return matrices.unlabelled(grid.values, reading)
    format = _format(grid, reading)
    if format in ASSIGNMENTS:
        _require_full_rows(grid, None)
        if grid.columns:
            more = f" and {len(grid.columns) - _LISTED:,} more" if len(grid.columns) > _LISTED else ""
            reading.note(f"The columns to assign are {', '.join(map(shown, grid.columns[:_LISTED]))}{more}.")
        return matrices.assignment(grid.values, format, grid.rows, grid.columns, reading)
    if grid.values.shape[1] in (2, 3) and not _is_square(grid):
        return matrices.points(grid.values, grid.rows, reading)
    values, labels = _aligned(grid, reading)
    return matrices.square(values, format, labels, reading)


def quadratic(flow: Grid, distance: Grid, reading: Reading) -> QuadraticAssignment:
    flows, labels = _aligned(flow, reading)
    distances, location_labels = _aligned(distance, reading)
    distances = matrices.mirrored(distances, reading)
    for values in (flows, distances):
        np.fill_diagonal(values, np.nan_to_num(values.diagonal(), posinf=0))
    flows[flows == np.inf] = 0
    return QuadraticAssignment(flows, distances, labels=labels, location_labels=location_labels, name=reading.name)


def _is_square(grid: Grid) -> bool:
    return len(grid.values) == len(grid.values.T)


def _shared(grid: Grid) -> set[str]:
    return set(map(folded, grid.rows or ())) & set(map(folded, grid.columns or ()))


def _format(grid: Grid, reading: Reading) -> str:
    rows, columns = grid.values.shape
    what = f"this {rows:,} by {columns:,} table"
    corner, shared = headings.parse(grid.corner), _shared(grid)
    is_gain = headings.is_gain(grid.corner)
    matching = None if is_gain is None else ASSIGNMENTS[is_gain]
    if any(headings.parse(name).key in headings.MEASURES for name in (grid.columns or ())[:20]):
        matching = None  # a list of vans with their capacity and cost is no cost matrix
    if rows == columns:
        if shared:
            is_travel = 2 * len(shared) > rows and (corner.key in _TRAVEL or corner.unit in _TRAVEL)
            return reading.settle(what, matrices.SQUARE_FORMATS, "tsp" if is_travel else None)
        # Distances between places have an empty diagonal, even if the header abbreviates their names.
        two_sided = grid.rows and grid.columns and not np.isin(grid.values.diagonal(), (0, np.inf)).all()
        if two_sided and reading.wanted is None:
            return reading.settle(what, ("tsp", *ASSIGNMENTS), matching)
        return reading.settle(what, matrices.SQUARE_FORMATS)
    if 2 * len(shared) > min(rows, columns):
        if reading.wanted not in ASSIGNMENTS:
            _require_same_names(grid)
    elif columns in (2, 3) and (rows > columns or grid.columns is None):
        could_be_stops = grid.columns is None or corner.key not in (*headings.ROW, *headings.COLUMN, *headings.VALUE)
        return reading.settle(what, ("tsp", *ASSIGNMENTS), None if could_be_stops else matching)
    return reading.settle(what, ASSIGNMENTS, matching)


def _require_full_rows(grid: Grid, square: Table | None) -> None:
    """A row of text that ends early has lost a cell, unless the table is a triangle."""
    if grid.short_row and not (square is not None and len(square) == square.shape[1] and matrices.is_triangle(square)):
        raise InputError(f"{grid.short_row}: the row has too few cells; write `-` for a pair that is forbidden")


def _require_same_names(grid: Grid) -> None:
    shared = _shared(grid)
    for names, has, lacks in ((grid.rows, "row", "column"), (grid.columns, "column", "row")):
        for name in names or ():
            if folded(name) not in shared:
                fix = "correct the name, or choose --format assignment"
                raise InputError(f"{shown(name)} has a {has} but no {lacks}; {fix}")


def _aligned(grid: Grid, reading: Reading) -> tuple[Table, Sequence[str] | None]:
    """The square matrix with its columns in the order of its rows, and its labels."""
    values, rows, columns = grid.values, grid.rows, grid.columns
    if not _is_square(grid):
        raise InputError(f"the table has {len(values):,} rows and {values.shape[1]:,} columns; it must be square")
    if rows and columns and rows != columns:
        down, across = list(map(folded, rows)), list(map(folded, columns))
        if not _shared(grid):
            reading.note("The columns have other names than the rows, and are taken to be in the same order.")
        elif down[:-1] == across[1:] and down[-1] != across[0]:  # a triangle without its empty row and column
            values, rows = np.pad(values, ((1, 0), (0, 1)), constant_values=np.inf), [columns[0], *rows]
        elif down[1:] == across[:-1] and down[0] != across[-1]:
            values, rows = np.pad(values, ((0, 1), (1, 0)), constant_values=np.inf), [*rows, columns[-1]]
        else:
            _require_same_names(grid)
            if sorted(rows) == sorted(columns):
                down, across = rows, columns
            column_of = {name: column for column, name in enumerate(across)}
            if len(column_of) < len(across) or len(set(down)) < len(down):
                raise InputError("some names differ only in letter case; spell each the same in its row and its column")
            values = values[:, [column_of[name] for name in down]]
    _require_full_rows(grid, values)
    return values, rows or columns
