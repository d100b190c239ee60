"""The changes that the polish tries. One that is not possible moves nothing."""

from typing import NamedTuple

from hopsolve.compiled.jit import U64, helper, i64, inlined, u64
from hopsolve.compiled.noise import below, uniform
from hopsolve.kinds.job_shop.ruled.calendars import Calendars
from hopsolve.kinds.job_shop.ruled.compiled_timing import earliest
from hopsolve.kinds.job_shop.ruled.graph import job_free, move, setup_between
from hopsolve.kinds.job_shop.ruled.records import Graph, Record
from hopsolve.kinds.job_shop.ruled.rules import NONE

_LOOKS_PER_MACHINE = 4  # for one of a machine's operations in the order, before its own list is followed instead
_SEARCH_WORK = 4  # of finding a gap, in timings
_JOB_MOVES_PER_GENTLE = 3  # one in so many takes only gaps that fit, which a calm re-plan needs
_JOB_MOVES_PER_DEFERRAL = 3  # one in so many goes later, to make way for others
_MOST_PUSH = 2.0  # in mean durations: how far a moving job's operation may delay the next
_MOST_DEFERRAL = 4.0  # in mean durations: how much later than its end a moving job's first operation may be ready


class _Gap(NamedTuple):
    """Between two neighbours on a machine. Either may be none."""

    before: int
    after: int


class _Place(NamedTuple):
    choice: int
    before: int
    start: int
    end: int


@inlined
def _may_follow(graph: Graph, node: Record, before: int) -> bool:
    """False if the operation's job may lead to `before`, so that going after it would close a cycle."""
    none = len(graph.order)
    if before == none or node.job_after == none:
        return True
    return bool(before != node.job_after and graph.nodes[u64(before)].start < graph.nodes[node.job_after].end)


@inlined
def _may_precede(graph: Graph, node: Record, after: int) -> bool:
    none = len(graph.order)
    if after == none or node.job_before == none:
        return True
    return bool(after != node.job_before and graph.nodes[u64(after)].end > graph.nodes[node.job_before].start)


@inlined
def _may_take(graph: Graph, node: Record, gap: _Gap) -> bool:
    return _may_follow(graph, node, gap.before) and _may_precede(graph, node, gap.after)


@inlined
def shift_earlier(graph: Graph, operation: int, farther: float, random: U64) -> None:
    """An operation passes the one before it on its machine, and with the chance `farther` each further one."""
    node = graph.nodes[u64(operation)]
    before = i64(node.machine_before)
    while before != len(graph.order) and _may_precede(graph, node, before):
        before = i64(graph.nodes[u64(before)].machine_before)
        if uniform(random) >= farther:
            break
    if before != node.machine_before:
        move(graph, operation, i64(node.choice), before, node.is_held and node.start > node.previous_start)


@inlined
def shift_later(graph: Graph, operation: int, farther: float, random: U64) -> None:
    node = graph.nodes[u64(operation)]
    before = operation
    while True:
        after = i64(graph.nodes[u64(before)].machine_after)
        if after == len(graph.order) or not _may_follow(graph, node, after):
            break
        before = after
        if uniform(random) >= farther:
            break
    if before != operation:
        move(graph, operation, i64(node.choice), before, node.choice == node.previous_choice)


@inlined
def _after(graph: Graph, machine: int, before: int, operation: int) -> int:
    """Return what follows `before` on a machine, as if this operation were not there."""
    after = graph.machine_first[machine] if before == len(graph.order) else graph.nodes[u64(before)].machine_after
    return i64(graph.nodes[after].machine_after if after == operation else after)


@helper
def _gap_at(graph: Graph, machine: int, moment: int, operation: int) -> _Gap:
    """Return the gap after the last operation on a machine that starts before a moment, as if this one were gone."""
    none = len(graph.order)
    low = 0
    high = none
    while high - low > 1:  # the order is nearly sorted, which is enough to get near
        middle = (low + high) >> 1
        is_before = graph.nodes[graph.order[u64(middle)]].start < moment
        low = middle if is_before else low
        high = high if is_before else middle
    before = none
    for place in range(low, max(low - _LOOKS_PER_MACHINE * len(graph.machine_first), -1), -1):
        if graph.nodes[graph.order[u64(place)]].machine == machine:
            before = i64(graph.order[u64(place)])
            break
    while before != none and (graph.nodes[u64(before)].start >= moment or before == operation):
        before = i64(graph.nodes[u64(before)].machine_before)
    after = _after(graph, machine, before, operation)
    while after != none and graph.nodes[u64(after)].start < moment:
        before = after
        after = _after(graph, machine, before, operation)
    graph.tally[0].work += _SEARCH_WORK
    return _Gap(before, after)


@inlined
def change_machine(graph: Graph, operation: int, random: U64) -> None:
    """An operation takes another machine at about its time. Half the time, a neighbour there takes its place."""
    node = graph.nodes[u64(operation)]
    choice = node.first_choice + below(random, node.end_choice - node.first_choice - 1)
    choice += choice >= node.choice
    soonest = job_free(graph, node, node.floor) - graph.choices[u64(choice)].duration // 2
    moment = soonest + i64(uniform(random) * (node.end - soonest))
    gap = _gap_at(graph, graph.choices[u64(choice)].machine, moment, operation)
    if not _may_take(graph, node, gap):
        return
    old_machine = node.machine
    old_gap = _Gap(i64(node.machine_before), i64(node.machine_after))
    move(graph, operation, choice, gap.before, choice == node.previous_choice)
    partner = gap.before if below(random, 2) == 0 else gap.after
    other = graph.nodes[u64(partner)]
    if partner == len(graph.order) or below(random, 2) == 0 or not _may_take(graph, other, old_gap):
        return
    for choice in range(other.first_choice, other.end_choice):
        if graph.choices[u64(choice)].machine == old_machine:
            move(graph, partner, i64(choice), old_gap.before, choice == other.previous_choice)


@inlined
def _stays(node: Record) -> bool:
    return bool(node.is_held and node.start == node.previous_start)


@inlined
def restore_or_release(graph: Graph, operation: int) -> None:
    """An operation goes back to its place in the previous plan. One that is there no longer waits for that start."""
    node = graph.nodes[u64(operation)]
    if node.previous_choice == NONE or node.previous_start < node.floor:
        return
    gap = _gap_at(graph, graph.choices[u64(node.previous_choice)].machine, node.previous_start, operation)
    if _may_take(graph, node, gap):
        move(graph, operation, i64(node.previous_choice), gap.before, not _stays(node))


@inlined
def _first_place(graph: Graph, calendars: Calendars, operation: int, choice: int, ready: int, push: int) -> _Place:
    """Find the first place from `ready` on in which an operation delays the next by at most `push`."""
    none = len(graph.order)
    node = graph.nodes[u64(operation)]
    machine = graph.choices[u64(choice)].machine
    duration = graph.choices[u64(choice)].duration
    before, after = _gap_at(graph, machine, ready, operation)
    while True:
        first = graph.nodes[u64(before)]
        second = graph.nodes[u64(after)]
        setup = 0 if before == none else setup_between(graph, first.choice, node)
        start, end = earliest(calendars, machine, duration, ready, first.end, setup)
        graph.tally[0].work += 1
        delay = end + setup_between(graph, choice, second) - second.start
        if after == none or second.job == node.job or delay <= (0 if second.is_pinned else push):
            return _Place(choice, before, start, end)
        before = after
        after = _after(graph, machine, before, operation)


@helper
def move_job(graph: Graph, calendars: Calendars, first: int, mean_duration: float, random: U64) -> None:
    """From this operation on, a job takes the first gaps after a moment. It may push others a little.

    The moment is the soonest, or a random one before or after the operation's present time.
    """
    node = graph.nodes[u64(first)]
    push = 0 if below(random, _JOB_MOVES_PER_GENTLE) == 0 else i64(_MOST_PUSH * mean_duration * uniform(random) ** 2)
    ready = job_free(graph, node, node.floor)
    defers = below(random, _JOB_MOVES_PER_DEFERRAL) == 0
    if defers:
        ready = node.end + i64(_MOST_DEFERRAL * mean_duration * uniform(random))
    elif below(random, 2) == 0:
        ready += i64(uniform(random) * (node.start - ready))
    for operation in range(first, graph.job_lasts[node.job] + 1):
        node = graph.nodes[u64(operation)]
        if operation > first:
            ready = max(ready + node.wait, node.floor)
        if node.is_pinned or (defers and _stays(node) and ready <= node.start):
            return
        best = _Place(NONE, NONE, NONE, NONE)
        for choice in range(node.first_choice, node.end_choice):
            place = _first_place(graph, calendars, operation, i64(choice), ready, push)
            if best.choice == NONE or place.end < best.end:
                best = place
        if best.choice != node.choice or best.before != node.machine_before:
            is_held = best.choice == node.previous_choice and best.start >= node.previous_start
            move(graph, operation, best.choice, best.before, is_held)
        ready = best.end
