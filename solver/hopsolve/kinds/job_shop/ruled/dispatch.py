"""Simulates a shop floor: the machine that can start soonest takes the most urgent operation of its queue.

List scheduling keeps to an order even where that leaves a machine idle. This keeps crowded machines busy instead.
"""

from typing import NamedTuple

import numpy as np

from hopsolve.compiled.jit import F64, I64, Flags, inlined, kernel
from hopsolve.kinds.job_shop.ruled.calendars import NEVER
from hopsolve.kinds.job_shop.ruled.compiled_timing import earliest, job_free_at
from hopsolve.kinds.job_shop.ruled.rules import NONE, Rules
from hopsolve.kinds.job_shop.shop import Shop, Timetable, starts_of_runs

# The nominal cost of one simulation.
_CALL_SECONDS = 4e-5
_SECONDS_PER_CHOICE = 8e-8
_SECONDS_PER_LOOK = 1.5e-9  # at an entry of a queue


class Urgency(NamedTuple):
    """The operation with the least `max(key, now) + handicap + waste_weight · wasted time` goes first.

    With handicaps of `log(work / weight)`, this is the rule of apparent tardiness cost (Vepsalainen and Morton, 1987).
    """

    keys: F64  # per operation, in ticks
    handicaps: F64  # likewise. They decide among the operations whose keys have passed
    is_allowed: Flags  # per choice; at least one of each operation's
    waste_weight: float  # of the time that its machine stands idle, is set up, or takes longer than another would


class _Floor(NamedTuple):
    """Machine `m` has the queue slots from `firsts[m]` to `stops[m]`."""

    firsts: I64
    stops: I64
    queued: I64  # per slot: a choice
    slots: I64  # per choice, or `NONE`
    operations: I64  # per choice
    slowness: I64  # per choice: its duration less its operation's shortest
    ready: I64  # per operation: when its job lets it start
    lasts: I64  # per machine: its last operation so far, or `NONE`
    turns: I64  # a binary tree of minima, from entry 1. Its leaves hold the soonest that each machine can start
    awaited: I64  # per job: how many of its predecessors have not ended
    timetable: Timetable


@inlined
def _set_turn(floor: _Floor, machine: int, moment: int) -> None:
    entry = len(floor.turns) // 2 + machine
    floor.turns[entry] = moment
    while entry > 1:
        entry >>= 1
        floor.turns[entry] = min(floor.turns[2 * entry], floor.turns[2 * entry + 1])


@inlined
def _next_machine(floor: _Floor) -> int:
    entry = 1
    while entry < len(floor.turns) // 2:
        entry = 2 * entry + (floor.turns[2 * entry + 1] < floor.turns[2 * entry])
    return entry - len(floor.turns) // 2


@inlined
def _machine_free(floor: _Floor, machine: int) -> int:
    return 0 if floor.lasts[machine] == NONE else int(floor.timetable.ends[floor.lasts[machine]])


@inlined
def _first_choice(
    shop: Shop, rules: Rules, floor: _Floor, urgency: Urgency, machine: int, now: int
) -> tuple[int, int, int]:
    """Return the most urgent choice in a machine's queue, with its start and its end."""
    machine_free = _machine_free(floor, machine)
    last = floor.lasts[machine]
    best = (NONE, 0, 0)
    least = np.inf
    for slot in range(floor.firsts[machine], floor.stops[machine]):
        choice = floor.queued[slot]
        operation = floor.operations[choice]
        rank = max(urgency.keys[operation], now) + urgency.handicaps[operation]
        if rank + urgency.waste_weight * max(floor.ready[operation] - now, 0) >= least:
            continue
        setup = 0
        if last != NONE:
            setup = rules.setup_times[rules.setup_rows[floor.timetable.choices[last]] + rules.families[operation]]
        duration = shop.durations[choice]
        start, end = earliest(rules.calendars, machine, duration, floor.ready[operation], machine_free, setup)
        score = rank + urgency.waste_weight * (start - now + floor.slowness[choice])
        if score < least:
            least = score
            best = (choice, start, end)
    return best


@inlined
def _soonest_start(rules: Rules, floor: _Floor, machine: int) -> int:
    machine_free = _machine_free(floor, machine)
    ready = NEVER
    for slot in range(floor.firsts[machine], floor.stops[machine]):
        ready = min(ready, floor.ready[floor.operations[floor.queued[slot]]])
        if ready <= machine_free:
            break
    return NEVER if ready == NEVER else earliest(rules.calendars, machine, 1, ready, machine_free, 0).start


@inlined
def _leave_queue(shop: Shop, floor: _Floor, choice: int) -> None:
    machine = shop.machines[choice]
    floor.stops[machine] -= 1
    replacement = floor.queued[floor.stops[machine]]
    floor.queued[floor.slots[choice]] = replacement
    floor.slots[replacement] = floor.slots[choice]
    floor.slots[choice] = NONE


@inlined
def _is_better_elsewhere(
    shop: Shop, rules: Rules, floor: _Floor, operation: int, taken: int, now: int, end: int
) -> bool:
    """Tell whether another machine would be done a whole duration sooner, as when this one is about to stop."""
    for choice in range(shop.choice_starts[operation], shop.choice_starts[operation + 1]):
        if choice != taken and floor.slots[choice] != NONE:
            machine = shop.machines[choice]
            duration = shop.durations[choice]
            ready = max(floor.ready[operation], now)
            if (
                earliest(rules.calendars, machine, duration, ready, _machine_free(floor, machine), 0).end + duration
                < end
            ):
                return True
    return False


@kernel
def _simulate(shop: Shop, rules: Rules, floor: _Floor, urgency: Urgency, arrivals: I64, arrival_count: int) -> None:
    """Fill in the floor's timetable. `arrivals` is a stack of the operations that are about to join the queues.

    A machine's turn may be too soon, as after another has taken an operation from its queue. It is then put off.
    """
    timetable = floor.timetable
    leaves = len(floor.turns) // 2
    while True:
        for operation in arrivals[:arrival_count]:
            floor.ready[operation] = job_free_at(shop, rules, timetable.ends, operation)
            for choice in range(shop.choice_starts[operation], shop.choice_starts[operation + 1]):
                if urgency.is_allowed[choice]:
                    machine = shop.machines[choice]
                    floor.slots[choice] = floor.stops[machine]
                    floor.queued[floor.stops[machine]] = choice
                    floor.stops[machine] += 1
                    _set_turn(floor, machine, min(floor.turns[leaves + machine], floor.ready[operation]))
        arrival_count = 0
        if floor.turns[1] == NEVER:
            return
        machine = _next_machine(floor)
        now = _soonest_start(rules, floor, machine)
        if now > floor.turns[1]:
            _set_turn(floor, machine, now)
            continue

        taken, start, end = _first_choice(shop, rules, floor, urgency, machine, now)
        operation = floor.operations[taken]
        if _is_better_elsewhere(shop, rules, floor, operation, taken, now, end):
            _leave_queue(shop, floor, taken)
            continue
        timetable.choices[operation] = taken
        timetable.starts[operation] = start
        timetable.ends[operation] = end
        floor.lasts[machine] = operation
        _set_turn(floor, machine, end)
        for choice in range(shop.choice_starts[operation], shop.choice_starts[operation + 1]):
            if floor.slots[choice] != NONE:
                _leave_queue(shop, floor, choice)

        job = shop.jobs[operation]
        if operation + 1 < shop.job_starts[job + 1]:
            arrivals[0] = operation + 1
            arrival_count = 1
            continue
        for successor in rules.successors.jobs[rules.successors.starts[job] : rules.successors.starts[job + 1]]:
            floor.awaited[successor] -= 1
            if floor.awaited[successor] == 0:
                arrivals[arrival_count] = shop.job_starts[successor]
                arrival_count += 1


def dispatch(shop: Shop, rules: Rules, urgency: Urgency) -> Timetable:
    """It heeds no limit, and keeps no place free for a pin."""
    firsts = starts_of_runs(np.bincount(shop.machines, minlength=shop.machine_count))
    floor = _Floor(
        firsts=firsts,
        stops=firsts.copy(),
        queued=np.empty(shop.choice_count, np.int64),
        slots=np.full(shop.choice_count, NONE),
        operations=shop.per_choice(np.arange(shop.operation_count)),
        slowness=shop.durations - shop.per_choice(shop.shortest_durations()),
        ready=np.empty(shop.operation_count, np.int64),
        lasts=np.full(shop.machine_count, NONE),
        turns=np.full(2 << (shop.machine_count - 1).bit_length(), NEVER),
        awaited=np.diff(rules.predecessors.starts),
        timetable=Timetable(*np.zeros((3, shop.operation_count), np.int64)),
    )
    is_free = floor.awaited == 0
    arrivals = shop.job_starts[:-1][np.argsort(~is_free, kind="stable")]
    _simulate(shop, rules, floor, urgency, arrivals, int(is_free.sum()))
    return floor.timetable


def seconds(shop: Shop) -> float:
    """The nominal cost of one simulation. A job waits in as many queues as its next operation has choices."""
    looks = shop.choice_count * shop.job_count / shop.machine_count
    return _CALL_SECONDS + _SECONDS_PER_CHOICE * shop.choice_count + _SECONDS_PER_LOOK * looks
