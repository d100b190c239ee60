"""One sweep through a schedule, in which every operation or batch may move to a later place or to another machine.

A move is weighed by the soft makespan, `softness · log Σ exp(length / softness)` over all paths through the schedule.
Unlike the makespan, it also rewards shortening a path that is only nearly the longest.

The sweep takes the operations in order of time. The paths up to those that are done are fresh, and the paths from the
others onward are known from the last sweep, which ran the other way. A move at the border changes neither. So it is
weighed exactly from a few neighbours, and making it costs no pass over the schedule.
"""

import math
from typing import NamedTuple

import numpy as np

from hopsolve.compiled.jit import F64, I64, U32, U64, Flags, helper, i64, inlined, loop_kernel, u32, u64
from hopsolve.compiled.noise import NOISE, TABLE_BITS, below, uniform
from hopsolve.kinds.job_shop.shop import Shop

NO_PATH = -1e30  # the length of a path that does not exist
_NO_CHOICE = (1 << 32) - 1

# Functions of a difference between lengths, counted in softnesses, are read from tables.
_ENTRIES_PER_SOFTNESS = 128
_WIDEST_BLEND = 8  # a path that is shorter by more adds nothing to a soft maximum
_LOWEST_EXPONENT = -14  # the share of a shorter path is lost in the noise
_HIGHEST_EXPONENT = 4  # a move that makes so long a path is refused anyway
_BLENDS = np.log1p(np.exp(-(np.arange(_WIDEST_BLEND * _ENTRIES_PER_SOFTNESS + 1) + 0.5) / _ENTRIES_PER_SOFTNESS))
_BLENDS = _BLENDS.astype(np.float32)
_SHARES = np.exp(
    np.arange(_LOWEST_EXPONENT * _ENTRIES_PER_SOFTNESS, _HIGHEST_EXPONENT * _ENTRIES_PER_SOFTNESS + 1)
    / _ENTRIES_PER_SOFTNESS
).astype(np.float32)
_LEAST_SHARE_LEFT = 0.1  # of all paths after a move. What seems less may be the tables' rounding


class Direction(NamedTuple):
    """The schedule with the clock running forwards, or backwards. Arrays are per operation unless they say otherwise.

    Two stand-ins follow the `n` operations: `n` lies beyond the ends of every job, and `n + 1` of every machine.
    """

    job_before: U32
    lags: F64  # the least time since `job_before` ended: a wait, or the job's floor
    # Per choice. The setup between two neighbours is at the first one's `leaving` plus the second one's `entering`.
    leaving: U32
    entering: U32
    machine_first: U32  # per machine
    machine_after: U32
    ends: F64
    soft_ends: F64  # the soft maximum of all paths up to the operation's end
    order: U32  # every operation comes after those that it waits for


class State(NamedTuple):
    """What both directions share."""

    choices: U32  # per operation and stand-in
    families: I64  # likewise. A stand-in's is that of no operation
    durations: F64  # per choice
    setup_times: I64
    is_done: Flags  # per operation and stand-in, in this sweep
    done: U32  # the operations that are, in order
    bucket_starts: I64  # scratch for sorting
    random: U64


class Heat(NamedTuple):
    """A move costs the share by which it raises `Σ exp(length / softness)`."""

    softness: float  # in ticks
    temperature: float  # in units of that cost
    farthest_shift: int  # in operations, and also the largest batch
    most_places: int  # that are weighed for a batch on one machine
    batch_share: float  # the chance that an operation takes its followers of the same family along
    is_frozen: bool  # nothing moves, and only the paths are brought up to date


class Best(NamedTuple):
    """The shortest schedule so far."""

    order: U32  # forwards
    choices: U32
    makespan: I64  # one number


class Lengths(NamedTuple):
    makespan: float
    soft_makespan: float


class _Sweep(NamedTuple):
    """`ahead.machine_first` holds each machine's next operation, and `back.machine_first` its last that is done."""

    state: State
    ahead: Direction
    back: Direction
    heat: Heat
    entries_per_tick: float  # of the tables


class _Batch(NamedTuple):
    """The next operations of a machine, which move together."""

    first: int
    size: int
    before: int  # its neighbours
    after: int
    share: float  # of the paths that touch it


class _Front(NamedTuple):
    """A machine while a move is weighed, after the operations that would have run by then."""

    soft_end: float
    choice: int  # of the last of them
    share_added: float  # by the move so far


class _Move(NamedTuple):
    """A batch goes to `machine`, and lets so many of that machine's next operations go first."""

    noisy_cost: float
    share_added: float
    machine: int
    passed: int


@inlined
def _soft_maximum(sweep: _Sweep, first: float, second: float) -> float:
    entry = min(abs(first - second) * sweep.entries_per_tick, len(_BLENDS) - 1.0)
    return max(first, second) + sweep.heat.softness * float(_BLENDS[u32(i64(entry))])


@inlined
def _share(sweep: _Sweep, length: float, soft_makespan: float) -> float:
    """Return the share of all paths that those of this soft length have."""
    entry = (length - soft_makespan) * sweep.entries_per_tick + (0.5 - _LOWEST_EXPONENT * _ENTRIES_PER_SOFTNESS)
    return float(_SHARES[u32(i64(min(max(entry, 0.0), len(_SHARES) - 1.0)))])


@inlined
def _setup(sweep: _Sweep, first_choice: int, second_choice: int) -> float:
    return float(sweep.state.setup_times[sweep.ahead.leaving[first_choice] + sweep.ahead.entering[second_choice]])


@inlined
def _job_path(direction: Direction, operation: int) -> float:
    """Return the soft length of the paths that reach an operation through its job."""
    return float(direction.soft_ends[direction.job_before[operation]] + direction.lags[operation])


@inlined
def _share_across(sweep: _Sweep, before: int, after: int, soft_makespan: float) -> float:
    """Return the share of the paths that go from one operation to another, if those are neighbours on a machine."""
    setup = _setup(sweep, sweep.state.choices[before], sweep.state.choices[after])
    return _share(sweep, sweep.ahead.soft_ends[before] + setup + sweep.back.soft_ends[after], soft_makespan)


@inlined
def _share_arriving(sweep: _Sweep, operation: int, soft_makespan: float) -> float:
    """Return the share of the paths that reach an operation through its job, as it was placed in the last sweep."""
    return _share(sweep, _job_path(sweep.ahead, operation) + sweep.back.soft_ends[operation], soft_makespan)


@inlined
def _is_ready(sweep: _Sweep, operation: int) -> bool:
    return bool(sweep.state.is_done[sweep.ahead.job_before[operation]])


@inlined
def _choice_on(shop: Shop, sweep: _Sweep, operation: int, machine: int) -> int:
    """Return `_NO_CHOICE` if the operation cannot run on the machine."""
    own = sweep.state.choices[operation]
    if shop.machines[own] == machine:
        return u32(own)
    for choice in range(shop.choice_starts[operation], shop.choice_starts[operation + 1]):
        if shop.machines[choice] == machine:
            return u32(choice)
    return u32(_NO_CHOICE)


@inlined
def _extended(sweep: _Sweep, front: _Front, operation: int, choice: int, soft_makespan: float) -> _Front:
    """Let an operation run next on the machine, and add the paths that leave it through its job."""
    machine_free = front.soft_end + _setup(sweep, front.choice, choice)
    end = _soft_maximum(sweep, _job_path(sweep.ahead, operation), machine_free) + sweep.state.durations[choice]
    share = _share(sweep, end + _job_path(sweep.back, operation), soft_makespan)
    return _Front(end, u32(choice), front.share_added + share)


@inlined
def _share_added(
    shop: Shop, sweep: _Sweep, batch: _Batch, choice: int, front: _Front, after: int, soft_makespan: float
) -> float:
    """Weigh running the batch between a front and the operation `after`. Its first operation takes `choice`."""
    operation = batch.first
    front = _extended(sweep, front, operation, choice, soft_makespan)
    for _ in range(batch.size - 1):
        operation = sweep.ahead.machine_after[operation]
        next_choice = _choice_on(shop, sweep, operation, shop.machines[choice])
        if next_choice == _NO_CHOICE:
            return math.inf
        front = _extended(sweep, front, operation, next_choice, soft_makespan)
    setup = _setup(sweep, front.choice, sweep.state.choices[after])
    return front.share_added + _share(sweep, front.soft_end + setup + sweep.back.soft_ends[after], soft_makespan)


@inlined
def _try_machine(shop: Shop, sweep: _Sweep, batch: _Batch, choice: int, soft_makespan: float, best: _Move) -> _Move:
    """Weigh the places on a choice's machine, as far as its next operations are ready. Return the better move."""
    state, ahead, back, heat, _ = sweep
    machine = u64(shop.machines[choice])
    before = back.machine_first[machine]
    after = batch.after
    share_added = -batch.share
    is_own = choice == state.choices[batch.first]
    if not is_own:
        after = ahead.machine_first[machine]
        share_added += _share_across(sweep, batch.before, batch.after, soft_makespan)
        share_added -= _share_across(sweep, before, after, soft_makespan)
    front = _Front(ahead.soft_ends[before], state.choices[before], share_added)
    is_open = not is_own
    places = 0
    for passed in range(heat.farthest_shift + 1):
        if is_open:
            places += 1
            share_added = _share_added(shop, sweep, batch, choice, front, after, soft_makespan)
            cost = share_added + heat.temperature * NOISE[u64(below(state.random, 1 << TABLE_BITS))]
            if cost < best.noisy_cost:
                best = _Move(cost, share_added, i64(machine), passed)
        if places == heat.most_places or not _is_ready(sweep, after):
            break
        share_added = front.share_added - _share_arriving(sweep, after, soft_makespan)
        front = _extended(
            sweep, _Front(front.soft_end, front.choice, share_added), after, state.choices[after], soft_makespan
        )
        family = state.families[after]
        after = ahead.machine_after[after]
        # A place that splits a batch of another family costs two setups, and is not worth weighing.
        is_open = state.families[after] != family or family == state.families[batch.first]
    return best


@inlined
def _draw_batch(sweep: _Sweep, first: int, machine: int, soft_makespan: float) -> _Batch:
    """Take a machine's next operation, and by chance those after it that are ready and of its family."""
    state, ahead, back, heat, _ = sweep
    before = back.machine_first[machine]
    after = ahead.machine_after[first]
    share = _share_across(sweep, before, first, soft_makespan) + _share_arriving(sweep, first, soft_makespan)
    size = 1
    family = state.families[first]
    if state.families[after] == family and uniform(state.random) < heat.batch_share:
        while state.families[after] == family and _is_ready(sweep, after) and size < heat.farthest_shift:
            share += _share_arriving(sweep, after, soft_makespan)
            after = ahead.machine_after[after]
            size += 1
    return _Batch(u32(first), size, before, after, share)


@inlined
def _may_move(shop: Shop, sweep: _Sweep, operation: int) -> bool:
    is_flexible = shop.choice_starts[operation + u32(1)] - shop.choice_starts[operation] > 1
    return not sweep.heat.is_frozen and (is_flexible | _is_ready(sweep, sweep.ahead.machine_after[operation]))


@inlined
def _best_move(shop: Shop, sweep: _Sweep, batch: _Batch, soft_makespan: float) -> _Move:
    """If no move is better than staying, the cost is 0."""
    best = _Move(0.0, 0.0, 0, 0)
    for choice in range(u32(shop.choice_starts[batch.first]), u32(shop.choice_starts[batch.first + u32(1)])):
        best = _try_machine(shop, sweep, batch, choice, soft_makespan, best)
    return best


@inlined
def _take_next(sweep: _Sweep, machine: int) -> int:
    operation: int = sweep.ahead.machine_first[machine]
    sweep.ahead.machine_first[machine] = sweep.ahead.machine_after[operation]
    return operation


@inlined
def _finish(sweep: _Sweep, operation: int, machine: int, place: int) -> None:
    """Time an operation as its machine's next, and give it this place among those that are done."""
    state, ahead, back, _, _ = sweep
    choice = state.choices[operation]
    before = back.machine_first[machine]
    setup = _setup(sweep, state.choices[before], choice)
    job_free = ahead.ends[ahead.job_before[operation]] + ahead.lags[operation]
    ahead.ends[operation] = max(job_free, ahead.ends[before] + setup) + state.durations[choice]
    soft_start = _soft_maximum(sweep, _job_path(ahead, operation), ahead.soft_ends[before] + setup)
    ahead.soft_ends[operation] = soft_start + state.durations[choice]
    back.machine_after[operation] = before
    back.machine_first[machine] = operation
    state.is_done[operation] = True
    state.done[u64(place)] = operation


@inlined
def _make(shop: Shop, sweep: _Sweep, batch: _Batch, move: _Move, place: int) -> int:
    """Make a move, and finish the operations that it touches, from this place on. Return the next place."""
    state = sweep.state
    machine = u64(move.machine)
    sweep.ahead.machine_first[shop.machines[state.choices[batch.first]]] = batch.after
    for _ in range(move.passed):
        _finish(sweep, _take_next(sweep, machine), machine, place)
        place += 1
    operation = batch.first
    for _ in range(batch.size):
        state.choices[operation] = _choice_on(shop, sweep, operation, move.machine)
        _finish(sweep, operation, machine, place)
        operation = sweep.ahead.machine_after[operation]
        place += 1
    return place


@inlined
def _lengths(shop: Shop, sweep: _Sweep) -> Lengths:
    """Every path ends at one end of a job."""
    count = len(shop.jobs)
    makespan = 0.0
    soft_makespan = NO_PATH
    for job in range(len(shop.releases)):
        operation = shop.job_starts[job]
        if sweep.back.job_before[operation] != count:
            operation = shop.job_starts[job + 1] - 1
        lag = sweep.back.lags[operation]
        makespan = max(makespan, sweep.ahead.ends[operation] + lag)
        soft_makespan = _soft_maximum(sweep, soft_makespan, sweep.ahead.soft_ends[operation] + lag)
    return Lengths(makespan, soft_makespan)


@inlined
def _bucket(sweep: _Sweep, operation: int, buckets_per_tick: float) -> int:
    state = sweep.state
    start = sweep.ahead.ends[operation] - state.durations[state.choices[operation]]
    return u64(i64(start * buckets_per_tick))


@inlined
def _order_the_way_back(sweep: _Sweep, makespan: float) -> None:
    """The latest start goes first. A counting sort, which keeps the order within a bucket and so the precedences."""
    state = sweep.state
    starts = state.bucket_starts
    buckets_per_tick = (len(starts) - 1) / (makespan + 1)
    starts[:] = 0
    for operation in state.done:
        starts[_bucket(sweep, operation, buckets_per_tick)] += 1
    place = len(state.done)
    for bucket in range(len(starts)):
        size = starts[bucket]
        starts[bucket] = place
        place -= size
    for operation in state.done:
        bucket = _bucket(sweep, operation, buckets_per_tick)
        starts[bucket] -= 1
        sweep.back.order[u64(starts[bucket])] = operation


@helper
def _sweep_once(shop: Shop, sweep: _Sweep, soft_makespan: float) -> Lengths:
    """Sweep in the direction `ahead`, and make `back` ready for the next sweep."""
    state, ahead, back, heat, _ = sweep
    count = len(shop.jobs)
    state.is_done[:count] = False
    back.machine_first[:] = count + 1
    place = 0
    for operation in ahead.order:
        if state.is_done[operation]:
            continue
        machine = u64(shop.machines[state.choices[operation]])
        if _may_move(shop, sweep, operation):
            batch = _draw_batch(sweep, operation, machine, soft_makespan)
            move = _best_move(shop, sweep, batch, soft_makespan)
            if move.noisy_cost < 0:
                place = _make(shop, sweep, batch, move, place)
                soft_makespan += heat.softness * math.log(max(1 + move.share_added, _LEAST_SHARE_LEFT))
                continue
        _finish(sweep, _take_next(sweep, machine), machine, place)
        place += 1
    lengths = _lengths(shop, sweep)
    _order_the_way_back(sweep, lengths.makespan)
    return lengths


@inlined
def _keep_if_best(state: State, forward_order: U32, makespan: float, best: Best) -> None:
    if makespan >= best.makespan[0]:
        return
    best.makespan[0] = i64(makespan)
    for at in range(len(forward_order)):
        best.order[at] = forward_order[at]
        best.choices[at] = state.choices[at]


@loop_kernel
def run(
    shop: Shop,
    state: State,
    forwards: Direction,
    backwards: Direction,
    best: Best,
    heat: Heat,
    soft_makespan: float,
    iterations: int,
) -> float:
    """Sweep forwards and back so many times. Take and return the soft makespan.

    A first call, and one with a new softness, must be frozen.
    """
    entries_per_tick = _ENTRIES_PER_SOFTNESS / heat.softness
    for _ in range(iterations):
        lengths = _sweep_once(shop, _Sweep(state, forwards, backwards, heat, entries_per_tick), soft_makespan)
        _keep_if_best(state, state.done, lengths.makespan, best)
        lengths = _sweep_once(shop, _Sweep(state, backwards, forwards, heat, entries_per_tick), lengths.soft_makespan)
        _keep_if_best(state, forwards.order, lengths.makespan, best)
        soft_makespan = lengths.soft_makespan
    return soft_makespan
