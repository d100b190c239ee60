"""The Gilmore-Lawler lower bound."""

import math

import numpy as np

from hopsolve.kinds.linear_assignment import polish, relax, table
from hopsolve.kinds.quadratic_assignment.encode import Square
from hopsolve.network import blas
from hopsolve.network.jit import I32, F64x2


def cheapest_placement(costs: F64x2) -> I32:
    dense = table.dense(costs)
    return polish.optimal_matching(dense, relax.first_prices(dense)).chosen


def least_costs(square: Square) -> F64x2:
    """Per facility and location: the cost if its largest flows met the location's shortest distances."""
    others = ~np.eye(square.size, dtype=np.bool_)
    flows, distances = (np.sort(matrix[others].reshape(square.size, -1)) for matrix in (square.flow, square.distance))
    with blas.one_thread():
        least: F64x2 = flows @ np.ascontiguousarray(distances[:, ::-1].T) + square.linear
    return least


def gilmore_lawler(square: Square) -> float:
    least = least_costs(square)
    terms = np.append(least[np.arange(square.size), cheapest_placement(least)], square.offset)
    magnitude = np.abs(square.flow).sum() * np.abs(square.distance).max() + np.abs(terms).sum()
    bound = float(terms.sum() - 1e-14 * square.size * magnitude)
    return math.ceil(bound) if square.whole else bound


def seconds(size: int) -> float:
    return 1e-4 + 1e-7 * size**2 + 5e-10 * size**3
