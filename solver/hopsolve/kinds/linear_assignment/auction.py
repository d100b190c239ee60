"""An auction that moves the prices a long way cheaply, where augmenting paths would be long.

A free row takes its cheapest column, and lowers that column's price until it is no better than the row's
second choice, and then by a `margin` more. The margin shrinks from one round to the next.
"""

import numpy as np

from hopsolve.kinds.linear_assignment.polish import WORK_SECONDS
from hopsolve.kinds.linear_assignment.table import Scratch, Table, new_scratch, refresh_row
from hopsolve.network.budget import Budget
from hopsolve.network.driver import CHUNK_SECONDS
from hopsolve.network.jit import F64, I32, inlined, loop_kernel, u32, u64
from hopsolve_api.objectives import is_whole

_ROUNDS = 4
_SHRINKING = 5


@inlined
def _two_best(table: Table, prices: F64, row: int) -> tuple[int, float, float]:
    """The best listed column, its cost less price, and the same of the runner-up."""
    column, best, second = 0, np.inf, np.inf
    for at in range(u64(table.starts[row]), u64(table.starts[row + 1])):
        value = table.costs[at] - prices[u32(table.columns[at])]
        second = min(second, max(best, value))
        if value < best:
            column, best = table.columns[at], value
    return column, best, second


@loop_kernel
def _bid(
    table: Table, prices: F64, owners: I32, free: I32, count: int, margin: float, scratch: Scratch, most_work: int
) -> tuple[int, int]:
    """Let the first `count` rows of `free` bid. Return how many are still free, and the work done."""
    work = 0
    while count and work < most_work:
        row = free[count - 1]
        column, best, second = _two_best(table, prices, row)
        if best > table.floors[row]:
            refresh_row(table, prices, row, scratch)
            column, best, second = _two_best(table, prices, row)
            work += 200 + table.width // 6
        prices[column] -= min(min(second, table.floors[row]) - best, 1000 * margin) + margin
        free[count - 1], owners[column] = owners[column], row
        count -= free[count - 1] < 0
        work += 10
    return count, work


def lower_prices(table: Table, prices: F64, budget: Budget) -> F64:
    """Return better prices for a dense square table, whose shortlists are valid for these."""
    prices, scratch, rows = prices.copy(), new_scratch(), len(table.floors)
    reduced = (table.costs - prices[table.columns]).reshape(rows, -1)
    depths = np.ptp(reduced[np.isfinite(reduced).all(axis=1)], axis=1)
    margin = float(np.median(depths)) if len(depths) else 0.0
    for _ in range(_ROUNDS if margin else 0):
        owners, free, count = np.full(rows, -1, np.int32), np.arange(rows, dtype=np.int32), rows
        while count and not budget.over:
            count, work = _bid(table, prices, owners, free, count, margin, scratch, int(CHUNK_SECONDS / WORK_SECONDS))
            budget.spend(work * WORK_SECONDS)
        margin /= _SHRINKING
    return np.floor(prices) if is_whole(table.costs) else prices  # whole numbers add up exactly
