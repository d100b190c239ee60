"""Shortest augmenting paths. They keep every matched row on its cheapest column at the current prices.

So once all rows are matched the prices prove the matching optimal, provided that any spare column has the
highest price.
"""

from typing import NamedTuple

import numpy as np

from hopsolve.kinds.linear_assignment.table import Scratch, Table, new_scratch, refresh, refresh_row
from hopsolve.network.jit import F64, I32, I64, i64, inlined, loop_kernel, u32, u64
from hopsolve_api.objectives import is_whole

WORK_SECONDS = 4e-9  # the nominal cost of one unit of the work that `augment` counts


class Matching(NamedTuple):
    prices: F64  # per column; they only fall
    chosen: I32  # per row: its column, or -1
    paid: F64  # per row: the cost of that pair
    owners: I32  # per column: its row, or -1


class _Frontier(NamedTuple):
    """Dijkstra's search. Item `j` is a column, and item `width + i` the unlisted pairs of row `i`."""

    keys: F64  # per item: its distance; `inf` if not reached, `-inf` once settled
    heap: I32
    places: I32  # per item: where it is in the heap
    via_rows: I32  # per column
    via_costs: F64
    reached: I32
    settled_at: F64  # per column: its distance
    sizes: I64  # of the heap and of `reached`; then the nearest free column


@inlined
def _lower(frontier: _Frontier, item: int, key: float) -> None:
    keys, heap, places = frontier.keys, frontier.heap, frontier.places
    if keys[item] == np.inf:
        places[item], frontier.reached[frontier.sizes[1]] = frontier.sizes[0], item
        frontier.sizes[0] += 1
        frontier.sizes[1] += 1
    keys[item], place = key, u64(places[item])
    while place > 0:
        parent = (place - u64(1)) >> u64(1)
        if keys[u32(heap[parent])] <= key:
            break
        heap[place], places[u32(heap[parent])] = heap[parent], place
        place = parent
    heap[place], places[item] = item, place


@inlined
def _pop(frontier: _Frontier) -> int:
    keys, heap, places = frontier.keys, frontier.heap, frontier.places
    frontier.sizes[0] -= 1
    top, size, place = heap[0], u64(frontier.sizes[0]), u64(0)
    item, child = u32(heap[size]), u64(1)
    while child < size:
        child += u64(keys[u32(heap[child + u64(1)])] < keys[u32(heap[child])])
        if child == size or keys[u32(heap[child])] >= keys[item]:
            break
        heap[place], places[u32(heap[child])] = heap[child], place
        place, child = child, child + child + u64(1)
    heap[place], places[item] = item, place
    return i64(top)


@inlined
def _offer(
    matching: Matching, frontier: _Frontier, row: int, column: int, cost: float, base: float, limit: float
) -> float:
    """Reach a column from a row. Return the distance of the nearest free column so far."""
    key = base + (cost - matching.prices[column])
    if key < limit and key < frontier.keys[column]:
        frontier.via_rows[column], frontier.via_costs[column] = row, cost
        if matching.owners[column] < 0:
            frontier.sizes[2] = column
            return float(key)
        _lower(frontier, column, key)
    return limit


@inlined
def _search(table: Table, matching: Matching, frontier: _Frontier, scratch: Scratch, root: int) -> tuple[float, int]:
    """Find the nearest free column from a free row. Return its distance and the work done."""
    width, row, base, limit, work = table.width, i64(root), 0.0, np.inf, 0
    listed = True
    while True:
        if listed:
            for at in range(u64(table.starts[row]), u64(table.starts[row + 1])):
                limit = _offer(matching, frontier, row, u32(table.columns[at]), table.costs[at], base, limit)
            work += 12 + table.starts[row + 1] - table.starts[row]
            if base + table.floors[row] < limit:
                _lower(frontier, width + row, base + table.floors[row])
        else:
            refresh_row(table, matching.prices, row, scratch)
            costs = table.matrix[row]
            for column in range(u64(width)):
                limit = _offer(matching, frontier, row, column, table.sign * costs[column], base, limit)
            work += 100 + width // 2
        if frontier.sizes[0] == 0 or frontier.keys[frontier.heap[0]] >= limit:
            return limit, work
        item = _pop(frontier)
        listed = item < width
        if listed:
            frontier.settled_at[item], frontier.keys[item] = frontier.keys[item], -np.inf
        row = i64(matching.owners[item] if listed else item - width)
        column = matching.chosen[row]
        base = 0.0 if column < 0 else frontier.settled_at[column] - (matching.paid[row] - matching.prices[column])


@loop_kernel
def _augment(
    table: Table, matching: Matching, frontier: _Frontier, scratch: Scratch, rows: I64, most_work: int
) -> tuple[int, int]:
    work = 0
    for done, root in enumerate(rows):
        if work > most_work:
            return done, work
        frontier.sizes[:] = 0
        distance, spent = _search(table, matching, frontier, scratch, root)
        work += spent
        for item in frontier.reached[: frontier.sizes[1]]:
            if item < table.width and frontier.keys[item] == -np.inf:
                matching.prices[item] -= max(distance - frontier.settled_at[item], 0.0)
            frontier.keys[item] = np.inf
        column = frontier.sizes[2] if distance < np.inf else -1
        while column >= 0:
            row = frontier.via_rows[column]
            matching.owners[column], matching.paid[row] = row, frontier.via_costs[column]
            matching.chosen[row], column = column, matching.chosen[row]
    return len(rows), work


class Augmenter:
    """Matches the rows one by one, from any column prices that the shortlists are valid for.

    A matching of all rows must exist.
    """

    def __init__(self, table: Table, prices: F64) -> None:
        rows, width = len(table.floors), table.width
        self._table, self._first_prices, self._scratch = table, prices, new_scratch()
        self.matching = Matching(
            prices.copy(), np.full(rows, -1, np.int32), np.zeros(rows), np.full(width, -1, np.int32)
        )
        heap, places, via_rows, reached = np.zeros((4, width + rows + 1), np.int32)
        keys = np.full(width + rows, np.inf)
        self._frontier = _Frontier(
            keys, heap, places, via_rows, np.empty(width), reached, np.empty(width), np.zeros(3, np.int64)
        )
        self.from_zero = not prices.any()
        self._free = np.arange(rows) * _coprime_stride(rows) % rows  # sorted input is a bad order

    @property
    def done(self) -> bool:
        return not len(self._free)

    def run(self, most_work: int) -> int:
        done, work = _augment(self._table, self.matching, self._frontier, self._scratch, self._free, most_work)
        self._free = self._free[done:]
        if self.done and self.matching.chosen.min(initial=0) < 0:
            raise RuntimeError("the table has no matching of all its rows")
        return work

    def rounding(self) -> float:
        """A bound on what rounding errors in the prices may have cost the matching."""
        sizes = np.abs(self._first_prices) + np.abs(self.matching.prices)
        exact = sizes.max() < 2**40 and is_whole(sizes) and is_whole(self._table.costs)
        return 0.0 if exact else 1e-14 * float(sizes.sum())


def _coprime_stride(count: int) -> int:
    return next(stride for stride in range(int(0.618 * count) + 1, 2 * count + 2) if np.gcd(stride, count) == 1)


def solved(table: Table, prices: F64) -> Augmenter:
    refresh(table, prices, new_scratch())
    augmenter = Augmenter(table, prices)
    augmenter.run(2**62)
    return augmenter
