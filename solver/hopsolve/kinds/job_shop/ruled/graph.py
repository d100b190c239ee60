"""A timetable as job and machine links, in which a change can be tried, timed and taken back.

Only the operations that a change reaches are timed again. They are taken in the order of their earlier starts, which
is nearly the order of their links. Where it is not, some are timed twice.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hopsolve.compiled.jit import F64, I64, U32, U64, Flags, helper, i64, inlined, lowest_bit, u32, u64
from hopsolve.kinds.job_shop.ruled.compiled_timing import earliest, job_free_at
from hopsolve.kinds.job_shop.ruled.rules import NONE, Rules, ScoredTimetable, held_in, order_of
from hopsolve.kinds.job_shop.shop import Shop

I64x2 = Annotated[NDArray[np.int64], "int64", 2]

# The places in `Graph.totals`.
COST = 0  # without the makespan's part
VIOLATION = 1
MAKESPAN = 2

# The places in `Graph.counters`.
TIMED = 0  # operations, ever: the measure of work
STRAYS = 1  # operations that have left their place in the order
_RETIMED = 2  # entries in `old_times`
_RELINKED = 3  # entries in `old_links`
_URGENT = 4  # entries in `urgent`
_FIRST_WORD = 5  # of `waiting`, before which no bit is set
_LAST_HOPE = 6  # the last place of an operation that may come to start sooner
_WAITING = 7  # set bits

_WORD_BITS = 6  # a word has 2**6 bits
_TIMINGS_PER_OPERATION = 3  # a change that takes more has closed a cycle, or is not worth its time


class Graph(NamedTuple):
    """Arrays are per operation, with room for the stand-ins that `Shop` describes. `len(order)` stands for none."""

    choices: I64
    held: Flags  # it starts no sooner than in the previous plan
    machine_before: U32
    machine_after: U32
    machine_first: U32  # per machine
    starts: I64
    ends: I64
    costs: F64  # of its lateness and its move
    excesses: I64  # over its limit
    # What follows from the above, kept at hand.
    machines: I64
    durations: I64
    setups: I64
    floors: I64  # with the hold
    waits: I64  # before it
    is_special: Flags  # it may cost something, or awaits other jobs
    order: U32  # by start, as it was when last sorted
    places: U32  # in that order
    is_stray: Flags  # it has moved since, so it is timed as soon as it is reached
    totals: F64
    # The change that is being tried.
    waiting: U64  # a bit per place: the operations to be timed
    urgent: U32  # likewise the strays
    old_times: I64x2  # rows of operation, start and end
    old_links: I64x2  # rows of operation, choice, the operation before it and whether it was held
    old_totals: F64
    counters: I64


@inlined
def _note_setup(rules: Rules, graph: Graph, operation: int) -> None:
    before = graph.machine_before[operation]
    none = len(graph.order)
    setup = 0
    if before != none and operation != none:
        setup = rules.setup_times[rules.setup_rows[graph.choices[before]] + rules.families[operation]]
    graph.setups[operation] = setup


@helper
def _relink(shop: Shop, rules: Rules, graph: Graph, operation: int, choice: int, before: int, held: bool) -> None:
    """Take an operation off its machine, and put it right after `before` on that of `choice`."""
    none = len(graph.order)
    old_before = graph.machine_before[operation]
    old_after = graph.machine_after[operation]
    graph.machine_after[old_before] = old_after
    graph.machine_before[old_after] = old_before
    if old_before == none:
        graph.machine_first[graph.machines[operation]] = old_after

    machine = shop.machines[choice]
    if before == none:
        after = graph.machine_first[machine]
        graph.machine_first[machine] = operation
    else:
        after = graph.machine_after[before]
    graph.machine_before[operation] = before
    graph.machine_after[operation] = after
    graph.machine_after[before] = operation
    graph.machine_before[after] = operation

    graph.choices[operation] = choice
    graph.machines[operation] = machine
    graph.durations[operation] = shop.durations[choice]
    graph.held[operation] = held
    graph.floors[operation] = max(rules.floors[operation], rules.previous_starts[operation] if held else 0)
    _note_setup(rules, graph, i64(old_after))
    _note_setup(rules, graph, operation)
    _note_setup(rules, graph, i64(after))


@inlined
def _mark(graph: Graph, operation: int, may_gain: bool) -> None:
    """Have an operation timed again. The stand-in for none is a stray, which `_next` passes over."""
    counters = graph.counters
    if graph.is_stray[operation]:
        graph.urgent[u64(counters[_URGENT])] = operation
        counters[_URGENT] += operation != len(graph.order)
        return
    place = i64(graph.places[operation])
    word = u64(place >> _WORD_BITS)
    bit = u64(1) << u64(place & 63)
    counters[_WAITING] += (graph.waiting[word] & bit) == 0
    graph.waiting[word] |= bit
    counters[_FIRST_WORD] = min(counters[_FIRST_WORD], i64(word))
    counters[_LAST_HOPE] = max(counters[_LAST_HOPE], place * may_gain)


@inlined
def _next(graph: Graph) -> int:
    """Take the next operation to be timed. There must be one."""
    counters = graph.counters
    if counters[_URGENT] > 0:
        counters[_URGENT] -= 1
        return graph.urgent[u64(counters[_URGENT])]  # type: ignore[no-any-return]
    word = u64(counters[_FIRST_WORD])
    while graph.waiting[word] == 0:
        word += u64(1)
    counters[_FIRST_WORD] = word
    counters[_WAITING] -= 1
    bits = graph.waiting[word]
    graph.waiting[word] = bits & (bits - u64(1))
    return graph.order[(word << u64(_WORD_BITS)) + lowest_bit(bits)]  # type: ignore[no-any-return]


@inlined
def begin(graph: Graph) -> None:
    """Begin a change."""
    graph.counters[_RETIMED] = 0
    graph.counters[_RELINKED] = 0
    graph.counters[_LAST_HOPE] = 0
    graph.counters[_FIRST_WORD] = len(graph.waiting)
    for at in range(len(graph.totals)):
        graph.old_totals[at] = graph.totals[at]


@helper
def move(shop: Shop, rules: Rules, graph: Graph, operation: int, choice: int, before: int, held: bool) -> None:
    """As part of a change, put an operation right after `before` on its choice's machine."""
    entry = graph.old_links[graph.counters[_RELINKED]]
    graph.counters[_RELINKED] += 1
    entry[0] = operation
    entry[1] = graph.choices[operation]
    entry[2] = graph.machine_before[operation]
    entry[3] = graph.held[operation] + 2 * graph.is_stray[operation]
    graph.counters[STRAYS] += not graph.is_stray[operation]
    graph.is_stray[operation] = True
    old_after = graph.machine_after[operation]
    _relink(shop, rules, graph, operation, choice, before, held)
    _mark(graph, old_after, True)
    _mark(graph, graph.machine_after[operation], True)
    _mark(graph, u32(operation), True)


@inlined
def job_free(shop: Shop, rules: Rules, graph: Graph, operation: int) -> int:
    """Return the moment from which all but its machine let an operation start."""
    moment = max(graph.floors[operation], graph.ends[shop.job_before[operation]] + graph.waits[operation])
    if graph.is_special[operation]:
        moment = max(moment, job_free_at(shop, rules, graph.ends, i64(operation)))
    return i64(moment)


@inlined
def _price(shop: Shop, rules: Rules, graph: Graph, operation: int) -> None:
    """Bring an operation's cost and excess, and the totals, up to date with its times."""
    end = graph.ends[operation]
    choice = graph.choices[operation]
    cost = 0.0
    if shop.job_after[operation] == len(graph.order):
        job = u64(shop.jobs[operation])
        cost = rules.weights[job] * max(end - rules.dues[job], 0)
    previous_choice = rules.previous_choices[operation]
    if previous_choice != NONE:
        cost += rules.move_cost * (
            choice != previous_choice or graph.starts[operation] != rules.previous_starts[operation]
        )
    excess = max(end - rules.limits[u64(choice)], 0)
    graph.totals[COST] += cost - graph.costs[operation]
    graph.totals[VIOLATION] += excess - graph.excesses[operation]
    graph.costs[operation] = cost
    graph.excesses[operation] = excess


@inlined
def penalised(rules: Rules, totals: F64, penalty: float) -> float:
    return float(totals[COST] + rules.makespan_weight * totals[MAKESPAN] + penalty * totals[VIOLATION])


@helper
def latest_end(shop: Shop, graph: Graph) -> int:
    latest = 0
    for job in range(len(shop.releases)):
        latest = max(latest, graph.ends[u64(shop.job_starts[job + 1] - 1)])
    return latest


@helper
def settle(shop: Shop, rules: Rules, graph: Graph, ceiling: float, penalty: float) -> bool:
    """Time all that the change reaches. Tell whether the penalised cost is then at most `ceiling`.

    It gives up once the cost is above that and all that is left to time can only get later.
    """
    counters = graph.counters
    none = len(graph.order)
    room = len(graph.old_times)
    timed = 0
    retimed = 0
    ends_changed = False
    is_hopeless = False
    while counters[_URGENT] + counters[_WAITING] > 0 and max(timed, counters[_URGENT]) < room and not is_hopeless:
        operation = _next(graph)
        timed += 1
        start, end = earliest(
            rules.calendars,
            u64(graph.machines[operation]),
            graph.durations[operation],
            job_free(shop, rules, graph, operation),
            graph.ends[graph.machine_before[operation]],
            graph.setups[operation],
        )
        old_end = graph.ends[operation]
        if end == old_end and not graph.is_stray[operation]:
            continue
        graph.old_times[u64(retimed), 0] = operation
        graph.old_times[u64(retimed), 1] = graph.starts[operation]
        graph.old_times[u64(retimed), 2] = old_end
        retimed += 1
        graph.starts[operation] = start
        graph.ends[operation] = end
        job_after = shop.job_after[operation]
        if end != old_end:
            _mark(graph, job_after, end < old_end)
            _mark(graph, graph.machine_after[operation], end < old_end)
        if not graph.is_special[operation]:
            continue
        _price(shop, rules, graph, operation)
        if job_after == none and end != old_end:
            ends_changed = rules.makespan_weight > 0
            graph.totals[MAKESPAN] = max(graph.totals[MAKESPAN], end) if old_end < graph.old_totals[MAKESPAN] else end
            job = u64(shop.jobs[operation])
            for at in range(rules.successors.starts[job], rules.successors.starts[job + u64(1)]):
                _mark(graph, u32(shop.job_starts[rules.successors.jobs[at]]), end < old_end)
        has_hope = counters[_URGENT] > 0 or graph.is_stray[operation] or graph.places[operation] < counters[_LAST_HOPE]
        is_hopeless = not has_hope and penalised(rules, graph.totals, penalty) > ceiling
    counters[TIMED] += timed
    counters[_RETIMED] = retimed
    if counters[_URGENT] + counters[_WAITING] > 0 or is_hopeless:
        return False
    if ends_changed:
        graph.totals[MAKESPAN] = latest_end(shop, graph)
    return penalised(rules, graph.totals, penalty) <= ceiling


@helper
def take_back(shop: Shop, rules: Rules, graph: Graph) -> None:
    """Undo the change."""
    counters = graph.counters
    counters[_URGENT] = 0
    if counters[_WAITING] > 0:
        counters[_WAITING] = 0
        for word in range(u64(counters[_FIRST_WORD]), u64(len(graph.waiting))):
            graph.waiting[word] = 0
    for at in range(counters[_RELINKED] - 1, -1, -1):
        entry = graph.old_links[at]
        _relink(shop, rules, graph, entry[0], entry[1], entry[2], (entry[3] & 1) == 1)
        graph.is_stray[entry[0]] = entry[3] >= 2
        counters[STRAYS] -= entry[3] < 2
    for at in range(counters[_RETIMED] - 1, -1, -1):
        operation = u64(graph.old_times[u64(at), 0])
        graph.starts[operation] = graph.old_times[u64(at), 1]
        graph.ends[operation] = graph.old_times[u64(at), 2]
        if graph.is_special[operation]:
            _price(shop, rules, graph, operation)
    for at in range(len(graph.totals)):
        graph.totals[at] = graph.old_totals[at]


@helper
def sort(graph: Graph) -> None:
    """Order the operations by start again, by insertion, as few are far from their place."""
    order = graph.order
    for place in range(1, len(order)):
        operation = order[u64(place)]
        free_place = place
        while free_place > 0 and graph.starts[order[u64(free_place - 1)]] > graph.starts[operation]:
            order[u64(free_place)] = order[u64(free_place - 1)]
            free_place -= 1
        order[u64(free_place)] = operation
    for place in range(u64(len(order))):
        graph.places[order[place]] = place
        graph.is_stray[place] = False
    graph.counters[STRAYS] = 0


@helper
def add_up(shop: Shop, rules: Rules, graph: Graph) -> None:
    """Sum the totals afresh, as fractional weights let them drift."""
    graph.totals[COST] = 0
    graph.totals[VIOLATION] = 0
    for operation in range(len(graph.order)):
        graph.costs[operation] = 0
        graph.excesses[operation] = 0
        if graph.is_special[operation]:
            _price(shop, rules, graph, operation)
    graph.totals[MAKESPAN] = latest_end(shop, graph)


def from_timetable(shop: Shop, rules: Rules, is_special: Flags, start: ScoredTimetable) -> Graph:
    """The totals are left to `add_up`."""
    timetable = start.timetable
    count = shop.operation_count
    none = count
    size = count + 1 + shop.job_count

    stand_ins = np.zeros(size - count, np.int64)
    order = order_of(shop, rules, timetable)
    machines = shop.machines[timetable.choices]
    by_machine = order[np.argsort(machines[order], kind="stable")]
    follows = np.append(False, machines[by_machine[1:]] == machines[by_machine[:-1]])
    earlier = np.roll(by_machine, 1)[follows]
    later = by_machine[follows]
    machine_before = np.full(size, none, np.uint32)
    machine_after = np.full(size, none, np.uint32)
    machine_first = np.full(shop.machine_count, none, np.uint32)
    machine_before[later] = earlier
    machine_after[earlier] = later
    machine_first[machines[by_machine[~follows]]] = by_machine[~follows]
    setups = np.zeros(size, np.int64)
    setups[later] = rules.setup_times[rules.setup_rows[timetable.choices[earlier]] + rules.families[later]]
    held = held_in(rules, timetable)
    places = np.zeros(size, np.uint32)
    places[order] = np.arange(count)
    timings = _TIMINGS_PER_OPERATION * count + 32
    most_moves = 2 * int(np.diff(shop.job_starts).max()) + 16
    return Graph(
        choices=timetable.choices.copy(),
        held=held,
        machine_before=machine_before,
        machine_after=machine_after,
        machine_first=machine_first,
        starts=np.append(timetable.starts, stand_ins),
        ends=np.append(timetable.ends, stand_ins),
        costs=np.zeros(count),
        excesses=np.zeros(count, np.int64),
        machines=machines,
        durations=shop.durations[timetable.choices],
        setups=setups,
        floors=np.maximum(rules.floors, rules.previous_starts * held),
        waits=np.roll(rules.waits, 1),
        is_special=is_special,
        order=order.astype(np.uint32),
        places=places,
        is_stray=np.arange(size) == none,
        totals=np.zeros(3),
        waiting=np.zeros((count >> _WORD_BITS) + 1, np.uint64),
        urgent=np.zeros(timings + 3 * most_moves + len(rules.successors.jobs), np.uint32),
        old_times=np.zeros((timings, 3), np.int64),
        old_links=np.zeros((most_moves, 4), np.int64),
        old_totals=np.zeros(3),
        counters=np.zeros(8, np.int64),
    )
