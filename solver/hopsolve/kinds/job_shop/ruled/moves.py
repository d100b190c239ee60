"""The changes that the polish tries. Each returns whether it has moved anything."""

from typing import NamedTuple

from hopsolve.compiled.jit import I64, U32, U64, helper, i64, inlined, u64
from hopsolve.compiled.noise import below, uniform
from hopsolve.kinds.job_shop.ruled.compiled_timing import earliest, job_free_at
from hopsolve.kinds.job_shop.ruled.graph import MAKESPAN, TIMED, VIOLATION, Graph, job_free, move
from hopsolve.kinds.job_shop.ruled.rules import NONE, Rules
from hopsolve.kinds.job_shop.shop import Shop

_LOOKS_PER_TIMING = 4  # so many looks at an operation count as the work of timing one


class Chooser(NamedTuple):
    """What the choice of a move rests on."""

    random: U64
    suspects: I64  # the operations that can cost something
    movable: I64  # the operations that are not pinned
    path: U32  # of operations, each of which waits for the next
    farther: float  # see `PolishParameters`
    machine_share: float
    mean_duration: float


@inlined
def _is_to_blame(rules: Rules, graph: Graph, operation: int, limits_only: bool) -> bool:
    if limits_only:
        return bool(graph.excesses[operation] > 0)
    ends_last = rules.makespan_weight > 0 and graph.ends[operation] == graph.totals[MAKESPAN]
    return bool(graph.costs[operation] > 0 or ends_last)


@helper
def find_culprit(rules: Rules, graph: Graph, chooser: Chooser) -> int:
    """Return a random operation that is late, moved, last or past its limit; or any, if there is none."""
    suspects = chooser.suspects
    limits_only = graph.totals[VIOLATION] > 0 and below(chooser.random, 2) == 0
    at = below(chooser.random, len(suspects))
    looks = 0
    while looks < len(suspects) and not _is_to_blame(rules, graph, suspects[at], limits_only):
        at = at + 1 if at + 1 < len(suspects) else 0
        looks += 1
    graph.counters[TIMED] += looks // _LOOKS_PER_TIMING
    return i64(suspects[at])


@inlined
def waits_for_machine(shop: Shop, rules: Rules, graph: Graph, operation: int) -> bool:
    before = graph.machine_before[operation]
    machine_free = graph.ends[before] + graph.setups[operation]
    return bool(before != len(graph.order) and machine_free > job_free(shop, rules, graph, operation))


@inlined
def _awaited_in_jobs(shop: Shop, rules: Rules, graph: Graph, operation: int) -> int:
    """Return the operation of its own job or of an earlier one that this one waits for, or none."""
    none = len(graph.order)
    moment = job_free(shop, rules, graph, operation)
    if moment == graph.floors[operation]:
        return none
    if shop.job_before[operation] < none:
        return operation - 1
    job = shop.jobs[operation]
    for at in range(rules.predecessors.starts[job], rules.predecessors.starts[job + 1]):
        last = shop.job_starts[rules.predecessors.jobs[at] + 1] - 1
        if graph.ends[last] == moment:
            return i64(last)
    return none


@helper
def trace_path(shop: Shop, rules: Rules, graph: Graph, chooser: Chooser, operation: int) -> int:
    """Follow what an operation waits for, and list those on the way that can move. Return how many they are."""
    length = 0
    while operation != len(graph.order):
        is_queued = waits_for_machine(shop, rules, graph, operation)
        has_choice = shop.choice_starts[operation + 1] - shop.choice_starts[operation] > 1
        if is_queued or has_choice or graph.held[operation]:
            chooser.path[u64(length)] = operation
            length += 1
        graph.counters[TIMED] += 1
        if is_queued:
            operation = i64(graph.machine_before[operation])
        else:
            operation = _awaited_in_jobs(shop, rules, graph, operation)
    return length


@inlined
def _may_follow(shop: Shop, graph: Graph, operation: int, before: int) -> bool:
    """False if the operation's job may lead to `before`, so that going after it would close a cycle."""
    none = len(graph.order)
    job_after = shop.job_after[operation]
    if before == none or job_after == none:
        return True
    return bool(before != job_after and graph.starts[before] < graph.ends[job_after])


@inlined
def _may_precede(shop: Shop, graph: Graph, operation: int, after: int) -> bool:
    none = len(graph.order)
    job_before = shop.job_before[operation]
    if after == none or job_before >= none:
        return True
    return bool(after != job_before and graph.ends[after] > graph.starts[job_before])


@inlined
def _holds(rules: Rules, operation: int, choice: int) -> bool:
    return bool(rules.move_cost > 0 and choice == rules.previous_choices[operation])


@helper
def shift_earlier(shop: Shop, rules: Rules, graph: Graph, chooser: Chooser, operation: int) -> bool:
    """An operation passes one or more of those before it on its machine."""
    none = len(graph.order)
    passed = i64(graph.machine_before[operation])
    if passed == none or rules.is_pinned[operation] or not _may_precede(shop, graph, operation, passed):
        return False
    while uniform(chooser.random) < chooser.farther:
        further = i64(graph.machine_before[passed])
        if further == none or not _may_precede(shop, graph, operation, further):
            break
        passed = further
    is_delayed = graph.held[operation] and graph.starts[operation] > rules.previous_starts[operation]
    move(shop, rules, graph, operation, graph.choices[operation], i64(graph.machine_before[passed]), is_delayed)
    return True


@helper
def shift_later(shop: Shop, rules: Rules, graph: Graph, chooser: Chooser, operation: int) -> bool:
    none = len(graph.order)
    passed = i64(graph.machine_after[operation])
    if passed == none or rules.is_pinned[operation] or not _may_follow(shop, graph, operation, passed):
        return False
    while uniform(chooser.random) < chooser.farther:
        further = i64(graph.machine_after[passed])
        if further == none or not _may_follow(shop, graph, operation, further):
            break
        passed = further
    choice = graph.choices[operation]
    move(shop, rules, graph, operation, choice, passed, _holds(rules, operation, choice))
    return True


@helper
def _last_starting_before(graph: Graph, machine: int, moment: int, operation: int) -> int:
    """Return the last operation on a machine, other than this one, that starts before a moment; or none."""
    none = len(graph.order)
    before = i64(graph.machine_first[machine])
    if before == none:
        return none
    low = 0
    high = none
    while high - low > 1:  # the order is nearly sorted, which is enough to get near
        middle = (low + high) >> 1
        if graph.starts[graph.order[u64(middle)]] < moment:
            low = middle
        else:
            high = middle
    for place in range(low, max(low - 4 * len(graph.machine_first), -1), -1):
        if graph.machines[graph.order[u64(place)]] == machine:
            before = i64(graph.order[u64(place)])
            break
    while before != none and (graph.starts[before] >= moment or before == operation):
        before = i64(graph.machine_before[before])
    while True:
        after = i64(graph.machine_first[machine] if before == none else graph.machine_after[before])
        if after == operation:
            after = i64(graph.machine_after[after])
        if after == none or graph.starts[after] >= moment:
            graph.counters[TIMED] += 4
            return before
        before = after


@inlined
def _after(graph: Graph, machine: int, before: int, operation: int) -> int:
    """Return what follows `before` on a machine, as if this operation were not there."""
    after = graph.machine_first[machine] if before == len(graph.order) else graph.machine_after[before]
    return i64(graph.machine_after[after] if after == operation else after)


@inlined
def _choice_on(shop: Shop, operation: int, machine: int) -> int:
    for choice in range(shop.choice_starts[operation], shop.choice_starts[operation + 1]):
        if shop.machines[choice] == machine:
            return choice
    return NONE


@helper
def change_machine(shop: Shop, rules: Rules, graph: Graph, chooser: Chooser, operation: int) -> bool:
    """An operation takes another machine at about its time. A neighbour there may take its place in turn."""
    none = len(graph.order)
    first_choice = shop.choice_starts[operation]
    choice = first_choice + below(chooser.random, shop.choice_starts[operation + 1] - first_choice - 1)
    choice += choice >= graph.choices[operation]
    machine = shop.machines[choice]
    soonest = job_free_at(shop, rules, graph.ends, operation) - shop.durations[choice] // 2
    moment = soonest + i64(uniform(chooser.random) * (graph.ends[operation] - soonest))
    before = _last_starting_before(graph, machine, moment, operation)
    after = _after(graph, machine, before, operation)
    if not (_may_follow(shop, graph, operation, before) and _may_precede(shop, graph, operation, after)):
        return False
    old_machine = graph.machines[operation]
    old_before = i64(graph.machine_before[operation])
    old_after = i64(graph.machine_after[operation])
    move(shop, rules, graph, operation, choice, before, _holds(rules, operation, choice))
    draw = below(chooser.random, 4)
    partner = none if draw > 1 else (before if draw == 0 else after)
    if (
        partner != none
        and _may_follow(shop, graph, partner, old_before)
        and _may_precede(shop, graph, partner, old_after)
    ):
        partner_choice = _choice_on(shop, partner, old_machine)
        if partner_choice != NONE:
            move(shop, rules, graph, partner, partner_choice, old_before, _holds(rules, partner, partner_choice))
    return True


@helper
def restore(shop: Shop, rules: Rules, graph: Graph, operation: int) -> bool:
    """An operation goes back to its place in the previous plan."""
    choice = rules.previous_choices[operation]
    start = rules.previous_starts[operation]
    if choice == NONE or start < rules.floors[operation]:
        return False
    machine = shop.machines[choice]
    before = _last_starting_before(graph, machine, start, operation)
    after = _after(graph, machine, before, operation)
    if not (_may_follow(shop, graph, operation, before) and _may_precede(shop, graph, operation, after)):
        return False
    move(shop, rules, graph, operation, choice, before, True)
    return True


@helper
def release(shop: Shop, rules: Rules, graph: Graph, operation: int) -> bool:
    """An operation no longer waits for its start in the previous plan."""
    move(shop, rules, graph, operation, graph.choices[operation], i64(graph.machine_before[operation]), False)
    return True


class _Place(NamedTuple):
    choice: int
    before: int
    start: int
    end: int


@helper
def _first_place(shop: Shop, rules: Rules, graph: Graph, operation: int, choice: int, ready: int, push: int) -> _Place:
    """Find the first place from `ready` on in which an operation delays the next by at most `push`."""
    none = len(graph.order)
    machine = shop.machines[choice]
    before = _last_starting_before(graph, machine, ready, operation)
    while True:
        setup = 0
        if before != none:
            setup = rules.setup_times[rules.setup_rows[graph.choices[before]] + rules.families[operation]]
        start, end = earliest(rules.calendars, machine, shop.durations[choice], ready, graph.ends[before], setup)
        after = _after(graph, machine, before, operation)
        graph.counters[TIMED] += 1
        if after == none:
            return _Place(choice, before, start, end)
        delay = end + rules.setup_times[rules.setup_rows[choice] + rules.families[after]] - graph.starts[after]
        if delay <= (0 if rules.is_pinned[after] else push) or shop.jobs[after] == shop.jobs[operation]:
            return _Place(choice, before, start, end)
        before = after


@helper
def move_job(shop: Shop, rules: Rules, graph: Graph, chooser: Chooser, first: int) -> bool:
    """From this operation on, a job takes the first gaps after a random moment. It may push others a little."""
    random = chooser.random
    reach = uniform(random)
    push = i64(2 * chooser.mean_duration * reach * reach) if below(random, 3) > 0 else 0
    ready = job_free_at(shop, rules, graph.ends, first)
    draw = below(random, 3)
    if draw == 0:
        ready += i64(uniform(random) * (graph.starts[first] - ready))
    elif draw == 1:
        ready = graph.ends[first] + i64(4 * chooser.mean_duration * uniform(random))
    has_moved = False
    for operation in range(first, shop.job_starts[shop.jobs[first] + 1]):
        if rules.is_pinned[operation]:
            break
        ready = max(ready, rules.floors[operation])
        stays = graph.held[operation] and graph.starts[operation] == rules.previous_starts[operation]
        if operation > first and stays and ready <= graph.starts[operation] and draw == 1:
            break
        first_choice = shop.choice_starts[operation]
        best = _first_place(shop, rules, graph, operation, first_choice, ready, push)
        for choice in range(first_choice + 1, shop.choice_starts[operation + 1]):
            place = _first_place(shop, rules, graph, operation, choice, ready, push)
            if place.end < best.end:
                best = place
        held = _holds(rules, operation, best.choice) and best.start >= rules.previous_starts[operation]
        if best.choice != graph.choices[operation] or best.before != graph.machine_before[operation]:
            move(shop, rules, graph, operation, best.choice, best.before, held)
            has_moved = True
        ready = best.end + rules.waits[operation]
    return has_moved
