"""Matrix Market files.

SciPy's parser reads `3,5` as 3, fills a cut-off triangle with zeros, and crashes the process on stray characters and
on sizes that contradict the banner. It therefore gets only numbers that were checked and written out again.
"""

from io import BytesIO
from typing import Any

import numpy as np

from hopsolve_api.errors import InputError
from hopsolve_api.formats import matrices
from hopsolve_api.formats.numbers import Numbers
from hopsolve_api.formats.reading import ASSIGNMENTS, Reading
from hopsolve_api.formats.source import library
from hopsolve_api.problems import LinearAssignment, Tsp
from hopsolve_api.problems.base import Problem

_BANNER = (
    ("matrix",),
    ("coordinate", "array"),
    ("real", "double", "integer", "pattern"),
    ("general", "symmetric", "skew-symmetric"),
)


def read(text: str, reading: Reading) -> Problem[Any]:
    banner = text.lstrip().partition("\n")[0].lower().split()[1:]
    if len(banner) != len(_BANNER) or any(word not in words for word, words in zip(banner, _BANNER, strict=True)):
        raise InputError(f"line 1: expected `%%MatrixMarket {' '.join('|'.join(words) for words in _BANNER)}`")
    _, layout, field, symmetry = banner
    numbers = Numbers([line.partition("%")[0] for line in text.split("\n")])
    shape = numbers.count(0, "the number of rows"), numbers.count(1, "the number of columns")
    if symmetry != "general" and shape[0] != shape[1]:
        raise numbers.error(0, f"a {symmetry} matrix must be square")
    body = _array(numbers, shape, symmetry) if layout == "array" else _coordinates(numbers, shape, field, symmetry)
    with library("Matrix Market"):
        from scipy.io import mmread

        matrix = mmread(BytesIO(f"%%MatrixMarket matrix {layout} real {symmetry}\n{body}".encode()), spmatrix=False)
    return matrices.unlabelled(matrix, reading) if layout == "array" else _sparse_problem(matrix, symmetry, reading)


def _array(numbers: Numbers, shape: tuple[int, int], symmetry: str) -> str:
    rows, columns = shape
    numbers.require_width(slice(1), 2, "the number of rows and of columns")
    triangle = rows * (rows + 1 if symmetry == "symmetric" else rows - 1) // 2
    numbers.require_values(2, rows * columns if symmetry == "general" else triangle, f"a {symmetry} array of this size")
    return f"{rows} {columns}\n" + "".join(f"{value}\n" for value in numbers.values[2:].tolist())


def _coordinates(numbers: Numbers, shape: tuple[int, int], field: str, symmetry: str) -> str:
    pattern = field == "pattern"
    numbers.require_width(slice(1), 3, "the number of rows, of columns and of entries")
    numbers.require_width(slice(1, None), 2 if pattern else 3, "`row column`" if pattern else "`row column value`")
    numbers.require_rows(1, numbers.count(2, "the number of entries", 0), "entries")
    starts = numbers.starts[1:-1]
    rows = numbers.indices(starts, "a row", 1, shape[0]).tolist()
    columns = numbers.indices(starts + 1, "a column", 1, shape[1]).tolist()
    if symmetry != "general" and np.less(rows, columns).any() and np.greater(rows, columns).any():
        raise numbers.error(0, f"a {symmetry} matrix lists one triangle, but this has entries in both")
    values = [1] * len(rows) if pattern else numbers.values[starts + 2].tolist()
    return f"{shape[0]} {shape[1]} {len(rows)}\n" + "".join(map("{} {} {}\n".format, rows, columns, values))


def _sparse_problem(matrix: Any, symmetry: str, reading: Reading) -> Problem[Any]:
    if matrix.shape[0] != matrix.shape[1]:
        format = reading.settle("this sparse matrix", ASSIGNMENTS, "assignment")
    else:
        is_graph = symmetry == "symmetric" and not (matrix.row == matrix.col).any()
        format = reading.settle("this sparse matrix", matrices.SQUARE_FORMATS, "maxcut" if is_graph else None)
    if format in ("maxcut", "qubo"):
        return matrices.weighted(matrix, format, None, reading)
    reading.note("A pair that the file does not list is forbidden.")
    entries = np.column_stack([matrix.row, matrix.col, matrix.data])
    if format == "tsp":
        return Tsp(arcs=entries, node_count=matrix.shape[0], name=reading.name)
    return LinearAssignment(shape=matrix.shape, entries=entries, maximize=format == "max-assignment", name=reading.name)
