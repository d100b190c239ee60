"""Finds large fees for leaving and for entering each city, which together add the same to every closed tour."""

import numpy as np

from hopsolve.network.jit import F64, F64x2View

_SAMPLE = 9  # cities, whose rows and columns stand for the table
_ROUNDS = 4
_FITTED_SHARE = 0.8  # of the costs; the rest may be the diagonal, or big-M values
_DOMINANCE = 100  # fees count if they vary this many times as much as the costs without them


def fees(matrix: F64x2View, symmetric: bool) -> tuple[F64, F64] | None:
    """Fit `matrix[i, j] ≈ leaving[i] + entering[j]` by Tukey's median polish. Return None if it explains little."""
    count = len(matrix)
    if count < _SAMPLE:
        return None
    sample = np.linspace(0, count - 1, _SAMPLE).astype(np.int64)
    into_sample = matrix[:, sample]
    from_sample = matrix[sample].T
    if np.isinf(into_sample).any() or np.isinf(from_sample).any():
        return None
    leaving = entering = np.zeros(count)
    for _ in range(_ROUNDS):
        leaving = np.median(into_sample - entering[sample], axis=1)
        entering = np.median(from_sample - leaving[sample], axis=1)
    if symmetric:
        leaving = entering = (leaving + entering) / 2
    remainder = np.quantile(np.abs(into_sample - leaving[:, None] - entering[sample]), _FITTED_SHARE)
    variation = min(np.median(np.abs(fee - np.median(fee))) for fee in (leaving, entering))
    if variation <= _DOMINANCE * remainder:
        return None
    return np.rint(leaving), np.rint(entering)  # whole costs stay whole
