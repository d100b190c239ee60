"""How objectives are summed and compared."""

import math

import numpy as np
from numpy.typing import NDArray

EXACT_LIMIT = 2**53  # a double holds every integer up to here
TOLERANCE = 1e-9


def tidy(value: float) -> float:
    """Return a whole number as an `int`, which marks it for exact comparison."""
    value = float(value)
    return int(value) if value.is_integer() and abs(value) <= EXACT_LIMIT else value


def total(terms: NDArray[np.float64]) -> float:
    """Return the correctly rounded sum, which depends on neither order nor cancellation."""
    if is_whole(terms) and np.abs(terms).sum() < EXACT_LIMIT:
        return tidy(terms.sum())
    return tidy(math.fsum(terms.ravel().tolist()))


def is_whole(values: NDArray[np.float64]) -> bool:
    return bool((np.rint(values) == values).all())


def same(first: float, second: float) -> bool:
    """Integers are compared exactly, and other values to a relative 1e-9."""
    if isinstance(first, int) and isinstance(second, int):
        return first == second
    return math.isclose(first, second, rel_tol=TOLERANCE)


def better(first: float, second: float, maximize: bool) -> bool:
    return (first > second if maximize else first < second) and not same(first, second)
