"""OR-Library linear assignment files and QAPLIB files."""

from hopsolve_api.formats.numbers import Numbers
from hopsolve_api.problems.linear_assignment import LinearAssignment
from hopsolve_api.problems.quadratic_assignment import QuadraticAssignment


def read_dense(numbers: Numbers, name: str, maximize: bool = False) -> LinearAssignment:
    size = numbers.count(0, "the size")
    numbers.require_values(1, size * size, f"a linear assignment of size {size}")
    return LinearAssignment(numbers.values[1:].reshape(size, size), maximize=maximize, name=name)


def read_sparse(numbers: Numbers, name: str, maximize: bool = False) -> LinearAssignment:
    numbers.require_width(slice(1), 1, "the size alone")
    size = numbers.count(0, "the size")
    entries = numbers.entries(size, "`row column cost`")
    # The layout has no entry count, so a missing last row is the only sign of a cut-off file.
    last_row = int(entries[:, 0].max(initial=-1)) + 1
    if last_row < size:
        cause = f"the header promises {size:,} rows, but the entries end at row {last_row:,}"
        raise numbers.error(len(numbers.values), cause)
    return LinearAssignment(shape=(size, size), entries=entries, maximize=maximize, name=name)


def read_quadratic(numbers: Numbers, name: str) -> QuadraticAssignment:
    size = numbers.count(0, "the size")
    numbers.require_values(1, 2 * size * size, f"a quadratic assignment of size {size}")
    flow, distance = numbers.values[1:].reshape(2, size, size)
    return QuadraticAssignment(flow, distance, name=name)


def likely_formats(numbers: Numbers) -> list[str]:
    """The layouts that the data could have, the likeliest first."""
    size = numbers.count(0, "the size")
    dense = ["qap", "lap"] if len(numbers.values) - 1 > size * size else ["lap", "qap"]
    widths = numbers.widths[1:]
    in_threes = 2 * (widths == 3).sum() > len(widths)
    if not in_threes:
        return dense
    return [*dense, "lap-sparse"] if size == 3 else ["lap-sparse", *dense]
