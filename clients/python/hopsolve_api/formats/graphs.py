"""Edge lists: Gset and Biq Mac max-cut files, and Biq Mac `.sparse` QUBO files."""

import numpy as np

from hopsolve_api.formats.numbers import Numbers
from hopsolve_api.problems.fields import Table
from hopsolve_api.problems.max_cut import MaxCut
from hopsolve_api.problems.qubo import Qubo


def _entries(numbers: Numbers, items: str, lines: str) -> tuple[int, Table]:
    numbers.require_width(slice(1), 2, f"the number of {items} and of {lines}")
    size = numbers.count(0, f"the number of {items}")
    entries = numbers.entries(size, "`i j value`")
    numbers.require_rows(1, numbers.count(1, f"the number of {lines}", 0), lines)
    return size, entries


def read_max_cut(numbers: Numbers, name: str) -> MaxCut:
    return MaxCut(*_entries(numbers, "nodes", "edges"), name=name)


def read_qubo(numbers: Numbers, name: str) -> Qubo:
    """The file holds one triangle of a symmetric matrix, so an entry off the diagonal counts twice."""
    size, terms = _entries(numbers, "variables", "entries")
    rows, columns = terms[:, 0], terms[:, 1]
    above = rows < columns
    mirrored = np.isin(columns * size + rows, (rows * size + columns)[above])
    if mirrored.any():
        cause = "this entry is also listed in the other triangle; list each pair once (it counts twice)"
        raise numbers.error(int(numbers.starts[1 + mirrored.argmax()]), cause)
    terms[rows != columns, 2] *= 2
    return Qubo(size, terms, name=name)


def likely_formats(numbers: Numbers) -> list[str]:
    """Graphs have no self-loops to speak of, whereas a QUBO keeps its linear terms on the diagonal."""
    lines = numbers.starts[1:-1][numbers.widths[1:] == 3]
    first, second = numbers.values[lines], numbers.values[lines + 1]
    diagonal = np.count_nonzero(first == second)
    if diagonal == 0:
        return ["maxcut"]
    if diagonal >= max(3, 0.02 * numbers.values[0]) and (first <= second).all():
        return ["qubo"]
    return ["maxcut", "qubo"]
