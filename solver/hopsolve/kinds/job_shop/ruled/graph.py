"""A timetable as job and machine links, in which a change can be tried, timed and taken back.

Only the operations that a change reaches are timed again. They are taken in the order of their earlier starts, which
is nearly the order of their links. Where it is not, some are timed twice.
"""

from hopsolve.compiled.jit import helper, i64, inlined, lowest_bit, u64
from hopsolve.kinds.job_shop.ruled.calendars import Calendars
from hopsolve.kinds.job_shop.ruled.compiled_timing import earliest
from hopsolve.kinds.job_shop.ruled.records import BEFORE_CHANGE, CURRENT, WORD_BITS, Graph, Record
from hopsolve.kinds.job_shop.ruled.rules import NONE


@inlined
def setup_between(graph: Graph, choice: int, node: Record) -> int:
    return i64(graph.setup_times[u64(graph.choices[u64(choice)].setup_row + node.family)])


@inlined
def _join(graph: Graph, machine: int, before: int, after: int) -> None:
    """Make two operations neighbours on a machine. Either may be none."""
    first = graph.nodes[u64(before)]
    second = graph.nodes[u64(after)]
    first.machine_after = after
    second.machine_before = before
    if before == len(graph.order):
        graph.machine_first[machine] = after
        second.setup = 0
    else:
        second.setup = setup_between(graph, first.choice, second)


@inlined
def _relink(graph: Graph, operation: int, choice: int, before: int, is_held: bool) -> None:
    """Take an operation off its machine, and put it right after `before` on that of `choice`."""
    node = graph.nodes[u64(operation)]
    _join(graph, node.machine, node.machine_before, node.machine_after)
    node.choice = choice
    node.machine = graph.choices[u64(choice)].machine
    node.duration = graph.choices[u64(choice)].duration
    node.is_held = is_held
    node.held_floor = max(node.floor, node.previous_start if is_held else 0)
    is_first = before == len(graph.order)
    after = graph.machine_first[node.machine] if is_first else graph.nodes[u64(before)].machine_after
    _join(graph, node.machine, before, operation)
    _join(graph, node.machine, operation, after)


@inlined
def _mark(graph: Graph, operation: int, may_gain: bool) -> None:
    """Have an operation timed again, unless it is none."""
    tally = graph.tally[0]
    node = graph.nodes[operation]
    if node.is_stray:
        graph.urgent[u64(tally.urgent)] = operation
        tally.urgent += operation != len(graph.order)
        return
    word = u64(node.place) >> u64(WORD_BITS)
    bit = u64(1) << (u64(node.place) & u64(63))
    tally.waiting += (graph.waiting[word] & bit) == 0
    graph.waiting[word] |= bit
    tally.first_word = min(tally.first_word, i64(word))
    tally.last_hope = max(tally.last_hope, i64(node.place) * may_gain)


@inlined
def _next(graph: Graph) -> int:
    """Take the next operation to be timed. There must be one."""
    tally = graph.tally[0]
    if tally.urgent > 0:
        tally.urgent -= 1
        return u64(graph.urgent[u64(tally.urgent)])
    word = u64(tally.first_word)
    while graph.waiting[word] == 0:
        word += u64(1)
    tally.first_word = word
    tally.waiting -= 1
    bits = graph.waiting[word]
    graph.waiting[word] = bits & (bits - u64(1))
    return u64(graph.order[(word << u64(WORD_BITS)) + lowest_bit(bits)])


@inlined
def begin(graph: Graph) -> None:
    """Begin a change."""
    tally = graph.tally[0]
    tally.old_times = 0
    tally.old_links = 0
    tally.last_hope = 0
    tally.first_word = len(graph.waiting)
    graph.totals[BEFORE_CHANGE] = graph.totals[CURRENT]


@helper
def move(graph: Graph, operation: int, choice: int, before: int, is_held: bool) -> None:
    """As part of a change, put an operation right after `before` on its choice's machine."""
    tally = graph.tally[0]
    node = graph.nodes[u64(operation)]
    old = graph.old_links[u64(tally.old_links)]
    tally.old_links += 1
    old.operation = operation
    old.choice = node.choice
    old.before = node.machine_before
    old.was_held = node.is_held
    old.was_stray = node.is_stray
    tally.strays += not node.is_stray
    node.is_stray = True
    old_after = node.machine_after
    _relink(graph, operation, choice, before, is_held)
    for affected in (u64(old_after), u64(node.machine_after), u64(operation)):
        _mark(graph, affected, True)


@inlined
def job_free(graph: Graph, node: Record, floor: int) -> int:
    """Return the moment from which a floor, its job and the jobs before that let an operation start."""
    moment = max(floor, graph.nodes[node.job_before].end + node.wait)
    if node.is_special:
        for link in range(node.first_awaited, node.first_awaiting):
            moment = max(moment, graph.nodes[graph.links[link]].end)
    return i64(moment)


@inlined
def _price(graph: Graph, node: Record) -> None:
    """Bring an operation's cost and excess, and the totals, up to date with its times."""
    cost = node.weight * max(node.end - node.due, 0)
    if node.previous_choice != NONE:
        cost += graph.move_cost * (node.choice != node.previous_choice or node.start != node.previous_start)
    excess = max(node.end - graph.choices[u64(node.choice)].limit, 0)
    totals = graph.totals[CURRENT]
    totals.cost += cost - node.cost
    totals.violation += excess - node.excess
    node.cost = cost
    node.excess = excess


@inlined
def penalised(graph: Graph, totals: Record, penalty: float) -> float:
    return float(totals.cost + graph.makespan_weight * totals.makespan + penalty * totals.violation)


@inlined
def _latest_end(graph: Graph) -> int:
    latest = 0
    for operation in graph.job_lasts:
        latest = max(latest, graph.nodes[operation].end)
    return latest


@inlined
def settle(graph: Graph, calendars: Calendars, ceiling: float, penalty: float) -> bool:
    """Time all that the change reaches. Tell whether the penalised cost is then at most `ceiling`.

    It gives up once the cost is above that and all that is left to time can only get later.
    """
    tally = graph.tally[0]
    totals = graph.totals[CURRENT]
    room = len(graph.old_times)
    timed = 0
    has_new_makespan = False
    is_hopeless = False
    while tally.urgent + tally.waiting > 0 and max(timed, tally.urgent) < room and not is_hopeless:
        operation = _next(graph)
        node = graph.nodes[operation]
        timed += 1
        ready = job_free(graph, node, node.held_floor)
        machine_free = graph.nodes[node.machine_before].end
        start, end = earliest(calendars, node.machine, node.duration, ready, machine_free, node.setup)
        old_end = node.end
        if end == old_end and not node.is_stray:
            continue
        old = graph.old_times[u64(tally.old_times)]
        tally.old_times += 1
        old.operation = operation
        old.start = node.start
        old.end = old_end
        node.start = start
        node.end = end
        if end != old_end:
            _mark(graph, u64(node.job_after), end < old_end)
            _mark(graph, u64(node.machine_after), end < old_end)
        if not node.is_special:
            continue
        _price(graph, node)
        if node.job_after == len(graph.order) and end != old_end:
            has_new_makespan = graph.makespan_weight > 0
            was_last = old_end == graph.totals[BEFORE_CHANGE].makespan
            totals.makespan = end if was_last else max(totals.makespan, end)  # at least, for now
            for link in range(node.first_awaiting, node.end_awaiting):
                _mark(graph, u64(graph.links[link]), end < old_end)
        has_hope = tally.urgent > 0 or node.is_stray or node.place < tally.last_hope
        is_hopeless = not has_hope and penalised(graph, totals, penalty) > ceiling
    tally.work += timed
    if tally.urgent + tally.waiting > 0 or is_hopeless:
        return False
    if has_new_makespan:
        totals.makespan = _latest_end(graph)
    return penalised(graph, totals, penalty) <= ceiling


@inlined
def take_back(graph: Graph) -> None:
    """Undo the change."""
    tally = graph.tally[0]
    tally.urgent = 0
    if tally.waiting > 0:
        tally.waiting = 0
        for word in range(u64(tally.first_word), u64(len(graph.waiting))):
            graph.waiting[word] = 0
    for at in range(tally.old_links - 1, -1, -1):
        link = graph.old_links[u64(at)]
        _relink(graph, link.operation, link.choice, link.before, link.was_held)
        graph.nodes[u64(link.operation)].is_stray = link.was_stray
        tally.strays -= not link.was_stray
    for at in range(tally.old_times - 1, -1, -1):
        old = graph.old_times[u64(at)]
        node = graph.nodes[old.operation]
        node.start = old.start
        node.end = old.end
        if node.is_special:
            _price(graph, node)
    graph.totals[CURRENT] = graph.totals[BEFORE_CHANGE]


@inlined
def sort(graph: Graph) -> None:
    """Order the operations by start again, by insertion, as few are far from their place."""
    order = graph.order
    for place in range(1, len(order)):
        operation = order[u64(place)]
        start = graph.nodes[operation].start
        free_place = place
        while free_place > 0 and graph.nodes[order[u64(free_place - 1)]].start > start:
            order[u64(free_place)] = order[u64(free_place - 1)]
            free_place -= 1
        order[u64(free_place)] = operation
    for place in range(u64(len(order))):
        node = graph.nodes[order[place]]
        node.place = place
        node.is_stray = False
    graph.tally[0].strays = 0


@inlined
def add_up(graph: Graph) -> None:
    """Sum the totals afresh, as fractional weights let them drift."""
    totals = graph.totals[CURRENT]
    totals.cost = 0
    totals.violation = 0
    totals.makespan = _latest_end(graph)
    for operation in range(u64(len(graph.order))):
        node = graph.nodes[operation]
        if node.is_special:
            node.cost = 0
            node.excess = 0
            _price(graph, node)
