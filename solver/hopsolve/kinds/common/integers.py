"""Scales numbers to integers, for algorithms that take nothing else."""

import math

import numpy as np

from hopsolve_api.objectives import is_whole
from hopsolve_api.problems.fields import Indices, Table


def as_integers(values: Table, largest: float) -> tuple[Indices, float, bool]:
    """Scale values to integers up to `largest`. Return them, the scale, and whether nothing was lost."""
    peak = float(np.abs(values).max(initial=0))
    if peak <= largest and is_whole(values):
        return values.astype(np.int64), 1.0, True
    for scale in (10.0**digits for digits in range(1, 10) if peak * 10.0**digits <= largest):
        if (np.rint(values * scale) / scale == values).all():
            return np.rint(values * scale).astype(np.int64), scale, True
    scale = 2.0 ** min(math.floor(math.log2(largest) - math.log2(peak)), 1000)
    return np.rint(values * scale).astype(np.int64), scale, is_whole(values * scale)
