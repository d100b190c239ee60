"""Decides which problem a matrix is, whether it came from a table, NumPy or Matrix Market."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hopsolve_api.formats.reading import ASSIGNMENTS, Reading
from hopsolve_api.problems import LinearAssignment, MaxCut, Qubo, Tsp
from hopsolve_api.problems.base import Problem
from hopsolve_api.problems.fields import Table
from hopsolve_api.problems.sparse import nonzero_entries

SQUARE_FORMATS = ("tsp", *ASSIGNMENTS, "maxcut", "qubo")
Names = Sequence[str] | None


def unlabelled(values: Table, reading: Reading) -> Problem[Any]:
    rows, columns = values.shape
    what = f"this {rows:,} by {columns:,} table"
    if rows == columns:
        return square(values, reading.settle(what, SQUARE_FORMATS), None, reading)
    if columns in (2, 3):
        fractional_points = columns == 2 and (values != np.rint(values)).any()
        format = reading.settle(what, ("tsp", *ASSIGNMENTS), "tsp" if fractional_points else None)
        if format == "tsp":
            return points(values, None, reading)
    else:
        format = reading.settle(what, ASSIGNMENTS, "assignment")
    return assignment(values, format, None, None, reading)


def points(values: Table, labels: Names, reading: Reading) -> Tsp:
    """Coordinates that no heading explains."""
    steps = values[:, 0] - np.arange(len(values))
    if labels is None and values.shape[1] == 3 and len(values) > 3 and steps[0] in (0, 1) and (steps == steps[0]).all():
        reading.note("The first column counts the rows, so it is read as the names of the stops.")
        values, labels = values[:, 1:], [str(int(number)) for number in values[:, 0]]
    reading.note("Each row is read as a point with straight-line distances; degrees need the headings `lat` and `lon`.")
    return Tsp(points=values, labels=labels, name=reading.name)


def assignment(costs: Table, format: str, rows: Names, columns: Names, reading: Reading) -> LinearAssignment:
    _note_forbidden(costs, reading)
    maximize = format == "max-assignment"
    return LinearAssignment(costs, maximize=maximize, labels=rows, column_labels=columns, name=reading.name)


def square(values: Table, format: str, labels: Names, reading: Reading) -> Problem[Any]:
    """Cells without a value hold `inf`."""
    if format in ASSIGNMENTS:
        return assignment(values, format, labels, labels, reading)
    if format == "tsp":
        costs = mirrored(values, reading)
        np.fill_diagonal(costs, 0)
        _note_forbidden(costs, reading)
        return Tsp(matrix=costs, labels=labels, name=reading.name)
    return weighted(np.where(values == np.inf, 0, values), format, labels, reading)


def weighted(matrix: Any, format: str, labels: Names, reading: Reading) -> MaxCut | Qubo:
    """A max-cut or a QUBO from a dense or sparse matrix."""
    if format == "qubo":
        return Qubo(*nonzero_entries(matrix, "matrix"), labels=labels, name=reading.name)
    graph = MaxCut.from_matrix(matrix)
    return MaxCut(graph.node_count, graph.edges, labels=labels, name=reading.name)


def is_triangle(values: Table) -> bool:
    """Whether all values lie on one side of the diagonal. The other side is empty, or else all zero."""
    size = len(values)
    above = ~np.tri(size, dtype=np.bool_)
    halves = values[above], values.T[above]
    return any(
        (half == filler).all() and not (other == filler).all()
        for half, other in (halves, halves[::-1])
        for filler in ((np.inf, 0) if size > 2 else (np.inf,))
    )


def mirrored(values: Table, reading: Reading) -> Table:
    if not is_triangle(values):
        return values.copy()
    reading.note("Only one triangle of the table is filled in, so each value holds in both directions.")
    above = ~np.tri(len(values), dtype=np.bool_)
    upper = values[above]
    filled = above.T if (upper == np.inf).all() or (not upper.any() and np.isfinite(values.T[above]).any()) else above
    return np.where(filled, values, values.T)


def _note_forbidden(costs: Table, reading: Reading) -> None:
    if count := np.count_nonzero(costs == np.inf):
        reading.note(f"A cell without a cost forbids its pair; the table has {count:,} of them.")
