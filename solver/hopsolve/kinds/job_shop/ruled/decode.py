"""List scheduling under rules: turns an order of preference into a timetable that can break only limits."""

from typing import NamedTuple

import numpy as np

from hopsolve.compiled.jit import F64, I64, helper, inlined, kernel
from hopsolve.kinds.job_shop.decode import ANY_CHOICE
from hopsolve.kinds.job_shop.ruled import dispatch
from hopsolve.kinds.job_shop.ruled.compiled_timing import earliest, job_free_at, time_in_order
from hopsolve.kinds.job_shop.ruled.rules import NONE, Flags, Rules, ScoredTimetable, order_of, scored
from hopsolve.kinds.job_shop.ruled.timing import Arrangement
from hopsolve.kinds.job_shop.shop import Shop, Timetable
from hopsolve.kinds.job_shop.timing import Interval

_SLOWEST_CHOICE = 1.7  # against the quickest: an idle machine that is slower takes an operation only if that is wanted

# The nominal cost of one list schedule, with its timing and its score.
_CALL_SECONDS = 8e-5
_SECONDS_PER_OPERATION = 2e-7
_SECONDS_PER_FURTHER_CHOICE = 6e-8


class Preferences(NamedTuple):
    """Per operation."""

    keys: F64  # the lowest goes first
    choices: I64  # or `ANY_CHOICE`
    held: Flags  # it keeps its place in the previous plan, if that is free and its job is ready by then


class _Bookings(NamedTuple):
    """Each machine's operations so far, in order of time. Machine `m` has the slots from `firsts[m]` to `stops[m]`."""

    firsts: I64
    stops: I64
    operations: I64  # per slot
    timetable: Timetable  # a choice is `NONE` while its operation is not booked


class _Gap(NamedTuple):
    """A place for an operation."""

    choice: int
    slot: int
    interval: Interval


@inlined
def _first_slot_ending_after(bookings: _Bookings, machine: int, moment: int) -> int:
    ends = bookings.timetable.ends
    low = bookings.firsts[machine]
    high = bookings.stops[machine]
    if low == high or ends[bookings.operations[high - 1]] <= moment:
        return int(high)
    while low < high:
        middle = (low + high) >> 1
        if ends[bookings.operations[middle]] > moment:
            high = middle
        else:
            low = middle + 1
    return int(low)


@inlined
def _leaves_room(shop: Shop, rules: Rules, bookings: _Bookings, choice: int, end: int, following: int) -> bool:
    """Tell whether a booked operation can keep its start after a choice that ends at this moment."""
    start = bookings.timetable.starts[following]
    setup = rules.setup_times[rules.setup_rows[choice] + rules.families[following]]
    if end + setup > start:
        return False
    return bool(setup == 0 or earliest(rules.calendars, shop.machines[choice], 1, start, end, setup).start == start)


@helper
def _first_gap(shop: Shop, rules: Rules, bookings: _Bookings, operation: int, choice: int, job_free: int) -> _Gap:
    """Find the earliest gap on the choice's machine that is long enough."""
    timetable = bookings.timetable
    machine = shop.machines[choice]
    duration = shop.durations[choice]
    slot = _first_slot_ending_after(bookings, machine, job_free)
    while True:
        machine_free = 0
        setup = 0
        if slot > bookings.firsts[machine]:
            before = bookings.operations[slot - 1]
            machine_free = timetable.ends[before]
            setup = rules.setup_times[rules.setup_rows[timetable.choices[before]] + rules.families[operation]]
        is_last = slot == bookings.stops[machine]
        if is_last or max(job_free, machine_free) + duration <= timetable.starts[bookings.operations[slot]]:
            interval = earliest(rules.calendars, machine, duration, job_free, machine_free, setup)
            if is_last or _leaves_room(shop, rules, bookings, choice, interval.end, bookings.operations[slot]):
                return _Gap(choice, slot, interval)
        slot += 1


@inlined
def _excess(rules: Rules, gap: _Gap) -> int:
    return int(max(gap.interval.end - rules.limits[gap.choice], 0))


@inlined
def _best_gap(shop: Shop, rules: Rules, bookings: _Bookings, operation: int, wanted: int, job_free: int) -> _Gap:
    """Take the wanted choice if it meets its limit. Otherwise take the one that passes it least, and ends soonest."""
    first_choice = shop.choice_starts[operation] if wanted == ANY_CHOICE else wanted
    best = _first_gap(shop, rules, bookings, operation, first_choice, job_free)
    if wanted != ANY_CHOICE and _excess(rules, best) == 0:
        return best
    for choice in range(shop.choice_starts[operation], shop.choice_starts[operation + 1]):
        if choice != first_choice:
            gap = _first_gap(shop, rules, bookings, operation, choice, job_free)
            if (_excess(rules, gap), gap.interval.end) < (_excess(rules, best), best.interval.end):
                best = gap
    return best


@helper
def _book(shop: Shop, bookings: _Bookings, operation: int, gap: _Gap) -> None:
    machine = shop.machines[gap.choice]
    for slot in range(bookings.stops[machine], gap.slot, -1):
        bookings.operations[slot] = bookings.operations[slot - 1]
    bookings.operations[gap.slot] = operation
    bookings.stops[machine] += 1
    bookings.timetable.starts[operation] = gap.interval.start
    bookings.timetable.ends[operation] = gap.interval.end
    bookings.timetable.choices[operation] = gap.choice


@inlined
def _cancel(shop: Shop, bookings: _Bookings, operation: int) -> None:
    timetable = bookings.timetable
    machine = shop.machines[timetable.choices[operation]]
    bookings.stops[machine] -= 1
    first = _first_slot_ending_after(bookings, machine, timetable.starts[operation])
    for slot in range(first, bookings.stops[machine]):
        bookings.operations[slot] = bookings.operations[slot + 1]
    timetable.choices[operation] = NONE


@inlined
def _reserve(shop: Shop, rules: Rules, bookings: _Bookings, operation: int, choice: int, start: int) -> None:
    """Book an operation ahead of its turn, unless another is in the way. Its setups are left to the final timing."""
    machine = shop.machines[choice]
    interval = earliest(rules.calendars, machine, shop.durations[choice], start, 0, 0)
    slot = _first_slot_ending_after(bookings, machine, start)
    is_free = slot == bookings.stops[machine] or interval.end <= bookings.timetable.starts[bookings.operations[slot]]
    if is_free and interval.start == start and interval.end <= rules.limits[choice]:
        _book(shop, bookings, operation, _Gap(choice, slot, interval))


@kernel
def _place(shop: Shop, rules: Rules, order: I64, preferences: Preferences) -> Timetable:
    """Reserve the places of pinned and held operations. Then give each operation, in order, its earliest gap.

    One that has a reservation keeps it if its job is ready in time.
    """
    firsts = np.zeros(shop.machine_count + 1, np.int64)
    for machine in shop.machines:
        firsts[machine + 1] += 1
    for machine in range(shop.machine_count):
        firsts[machine + 1] += firsts[machine]
    timetable = Timetable(np.empty_like(order), np.empty_like(order), np.full(len(order), NONE))
    bookings = _Bookings(firsts, firsts.copy(), np.empty_like(shop.machines), timetable)
    for operation in order:
        if rules.is_pinned[operation]:
            _reserve(shop, rules, bookings, operation, shop.choice_starts[operation], rules.floors[operation])
    for operation in order:
        if preferences.held[operation]:
            choice = rules.previous_choices[operation]
            _reserve(shop, rules, bookings, operation, choice, rules.previous_starts[operation])
    for operation in order:
        job_free = job_free_at(shop, rules, timetable.ends, operation)
        if timetable.choices[operation] != NONE:
            if job_free <= timetable.starts[operation]:
                continue
            _cancel(shop, bookings, operation)
        gap = _best_gap(shop, rules, bookings, operation, preferences.choices[operation], job_free)
        _book(shop, bookings, operation, gap)
    return timetable


@kernel
def _rising_keys(shop: Shop, rules: Rules, jobs: I64, keys: F64) -> F64:
    """Raise each key just above those of the operations that it waits for. `jobs` is in the order of their ranks."""
    rising = np.empty_like(keys)
    for job in jobs:
        least = -np.inf
        for at in range(rules.predecessors.starts[job], rules.predecessors.starts[job + 1]):
            least = max(least, rising[shop.job_starts[rules.predecessors.jobs[at] + 1] - 1])
        for operation in range(shop.job_starts[job], shop.job_starts[job + 1]):
            least = keys[operation] if keys[operation] > least else np.nextafter(least, np.inf)
            rising[operation] = least
    return rising


def order_by(shop: Shop, rules: Rules, keys: F64) -> I64:
    """Order the operations by their keys, as far as their jobs and the precedences allow."""
    return np.argsort(_rising_keys(shop, rules, np.argsort(rules.job_ranks), keys))


def list_schedule(shop: Shop, rules: Rules, preferences: Preferences) -> ScoredTimetable:
    timetable = _place(shop, rules, order_by(shop, rules, preferences.keys), preferences)
    if rules.has_setups or preferences.held.any() or rules.is_pinned.any():  # then a neighbour may have changed
        held = preferences.held & (timetable.choices == rules.previous_choices)
        timetable = time_in_order(shop, rules, Arrangement(order_of(shop, rules, timetable), timetable.choices, held))
    return scored(shop, rules, timetable)


def dispatched(
    shop: Shop, rules: Rules, preferences: Preferences, handicaps: F64, waste_weight: float
) -> ScoredTimetable:
    """Let a shop floor that shuns waste settle the order and the machines. The keys must be in ticks."""
    is_wanted = shop.per_choice(preferences.choices) == np.arange(shop.choice_count)
    is_quick = shop.durations <= _SLOWEST_CHOICE * shop.per_choice(shop.shortest_durations())
    timetable = dispatch.dispatch(
        shop, rules, dispatch.Urgency(preferences.keys, handicaps, is_wanted | is_quick, waste_weight)
    )
    result = scored(shop, rules, timetable)
    if result.score.violation == 0:
        return result
    return list_schedule(
        shop, rules, preferences._replace(keys=timetable.starts.astype(np.float64), choices=timetable.choices)
    )


def seconds(shop: Shop) -> float:
    """The nominal cost of one list schedule."""
    further_choices = shop.choice_count - shop.operation_count
    return _CALL_SECONDS + _SECONDS_PER_OPERATION * shop.operation_count + _SECONDS_PER_FURTHER_CHOICE * further_choices
