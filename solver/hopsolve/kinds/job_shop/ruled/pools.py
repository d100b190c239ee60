"""A relaxation: some machines pool their working time, and any operation may be interrupted or take all of it."""

import heapq
from typing import NamedTuple

import numpy as np

from hopsolve.compiled.jit import inlined, kernel
from hopsolve.kinds.job_shop.ruled.calendars import ALWAYS_OPEN, NEVER, Calendars, windows_of
from hopsolve.kinds.job_shop.ruled.rules import Rules
from hopsolve.kinds.job_shop.shop import I64, Shop


class Capacity(NamedTuple):
    """The summed working time of some machines since tick 0. It grows evenly from each of the moments to the next."""

    moments: I64
    work: I64  # per moment
    rates: I64  # per moment: how many machines work from then on

    def work_by(self, moments: I64) -> I64:
        at = np.searchsorted(self.moments, moments, "right") - 1
        work: I64 = self.work[at] + self.rates[at] * (moments - self.moments[at])
        return work

    def moments_of(self, work: I64) -> I64:
        """Return when so much work can first be done. For more than there is room for, return when the room ends."""
        work = np.minimum(work, self.work[-1])
        at = np.maximum(np.searchsorted(self.work, work) - 1, 0)
        moments: I64 = self.moments[at] - (self.work[at] - work) // np.maximum(self.rates[at], 1)
        return moments


class Pool(NamedTuple):
    """One machine, or a work centre: machines that are linked by operations with a choice between them."""

    machines: I64
    operations: I64  # that can run nowhere else, in order
    work: I64  # per such operation: its shortest duration
    capacity: Capacity


def pools_of(shop: Shop, rules: Rules, most: int) -> list[Pool]:
    """Return the busiest pools that have more than one operation. Work centres are numbered after the machines."""
    durations = shop.shortest_durations()
    first_machines = shop.machines[shop.choice_starts[:-1]]
    centres = _centres(shop, durations)
    centre_sizes = np.bincount(centres, minlength=shop.machine_count)
    is_in_centre = centre_sizes[centres[first_machines]] > 1
    on_machines = np.flatnonzero((durations > 0) & (np.diff(shop.choice_starts) == 1))
    in_centres = np.flatnonzero((durations > 0) & is_in_centre)
    members = np.append(on_machines, in_centres)
    numbers = np.append(first_machines[on_machines], shop.machine_count + centres[first_machines[in_centres]])
    counts = np.bincount(numbers)
    sizes = np.append(np.ones_like(centre_sizes), centre_sizes)
    loads = np.bincount(numbers, durations[members] / sizes[numbers])  # per machine
    members = members[np.argsort(numbers, kind="stable")]
    ends = np.cumsum(counts)

    closings = np.zeros(shop.machine_count, np.int64)  # after which nothing can run
    np.maximum.at(closings, shop.machines, rules.limits)
    shared = np.flatnonzero(counts > 1)
    pools = []
    for number in shared[np.argsort(-loads[shared], kind="stable")[:most]].tolist():
        is_centre = number >= shop.machine_count
        machines = np.flatnonzero(centres == number - shop.machine_count) if is_centre else np.array([number])
        operations = members[ends[number] - counts[number] : ends[number]]
        pools.append(Pool(machines, operations, durations[operations], _capacity(rules.calendars, machines, closings)))
    return pools


@inlined
def _root(parents: I64, machine: int) -> int:
    while parents[machine] != machine:
        parents[machine] = parents[parents[machine]]
        machine = parents[machine]
    return machine


@kernel
def _centres(shop: Shop, durations: I64) -> I64:
    """Return for each machine the one that stands for its work centre. `durations` holds the shortest."""
    parents = np.arange(shop.machine_count)
    for operation in range(len(durations)):
        if durations[operation] > 0:
            for choice in range(shop.choice_starts[operation] + 1, shop.choice_starts[operation + 1]):
                parents[_root(parents, shop.machines[choice])] = _root(parents, shop.machines[choice - 1])
    for machine in range(shop.machine_count):
        parents[machine] = _root(parents, machine)
    return parents


def _end_of_time(machines: I64) -> int:
    """The last moment at which the summed working time still fits an integer."""
    return NEVER // len(machines)


def _capacity(calendars: Calendars, machines: I64, closings: I64) -> Capacity:
    opens = []
    closes = []
    for machine in machines.tolist():
        closing = min(closings[machine], _end_of_time(machines))
        calendar = calendars.of_machines[machine]
        if calendar == ALWAYS_OPEN:
            opens.append(np.array([0]))
            closes.append(np.array([closing]))
        else:
            windows = windows_of(calendars, calendar)
            opens.append(np.minimum(calendars.opens[windows], closing))
            closes.append(np.minimum(calendars.closes[windows], closing))
    moments = np.concatenate(opens + closes)
    order = np.argsort(moments, kind="stable")
    moments = moments[order]
    rates = np.cumsum(np.where(order < len(moments) // 2, 1, -1))
    return Capacity(moments, np.append(0, np.cumsum(rates[:-1] * np.diff(moments))), rates)


def interrupted_ends(heads: I64, work: I64, priorities: I64 | None) -> I64:
    """Return when each piece of work ends on one machine, which always runs the waiting one of the lowest priority.

    With due dates as priorities, no order has a lower greatest lateness (Horn, 1974). With `None`, it runs the piece
    with the least work left, and no order ends the k-th piece sooner (Schrage, 1968).
    """
    ends = np.empty_like(work)
    by_work_left = priorities is None
    _interrupt(np.argsort(heads), heads, work.copy(), work if priorities is None else priorities, by_work_left, ends)
    return ends


@kernel
def _interrupt(order: I64, heads: I64, left: I64, priorities: I64, by_work_left: bool, ends: I64) -> None:
    """Fill in `ends`, and use up the work in `left`. The order is by head."""
    waiting = [(0, 0)]  # a heap of (priority, piece); this entry only tells Numba the type
    waiting.pop()
    for at, arrival in enumerate(order):
        time = heads[arrival]
        heapq.heappush(waiting, (priorities[arrival], arrival))
        next_arrival = heads[order[at + 1]] if at + 1 < len(order) else 2 * NEVER
        while len(waiting) > 0 and time < next_arrival:
            priority, piece = heapq.heappop(waiting)
            worked = min(left[piece], next_arrival - time)
            time += worked
            left[piece] -= worked
            ends[piece] = time
            if left[piece] > 0:
                heapq.heappush(waiting, (left[piece] if by_work_left else priority, piece))


def first_late(pool: Pool, starts: I64, ends: I64) -> int | None:
    """Return the operation with the soonest end that the pool cannot keep. The times are per operation of the shop."""
    own_ends = ends[pool.operations]
    is_limited = own_ends < _end_of_time(pool.machines)
    if not is_limited.any():
        return None
    dues = np.where(is_limited, pool.capacity.work_by(np.maximum(own_ends, 0)), 2 * NEVER)
    heads = pool.capacity.work_by(starts[pool.operations])
    late = np.flatnonzero(interrupted_ends(heads, pool.work, own_ends) > dues)
    return int(pool.operations[late[own_ends[late].argmin()]]) if len(late) else None
