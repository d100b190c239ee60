"""The optimum of a small shop with rules, or the limits that rule out any schedule, by branch and bound.

Operations are placed in the order of their starts: each as soon as its machine and its job allow, or at its previous
start. That meets every schedule worth having exactly once.
"""

from typing import NamedTuple

import numpy as np

from hopsolve.compiled.jit import helper, inlined, loop_kernel
from hopsolve.kinds.base import Infeasible
from hopsolve.kinds.job_shop.ruled import spans
from hopsolve.kinds.job_shop.ruled.calendars import NEVER, Calendars
from hopsolve.kinds.job_shop.ruled.compiled_timing import earliest, job_free_at
from hopsolve.kinds.job_shop.ruled.leniency import lenient
from hopsolve.kinds.job_shop.ruled.reasons import Reasons
from hopsolve.kinds.job_shop.ruled.rules import NONE, Rules, Score
from hopsolve.kinds.job_shop.ruled.translation import RuledTranslation
from hopsolve.kinds.job_shop.shop import F64, I64, Shop, Timetable

_MOST_OPERATIONS = 40  # beyond which it hardly ever ends in time
_LOOK_SECONDS = 1.6e-8  # nominal, of looking at one choice or one machine


class _Estimates(NamedTuple):
    """What the bound at a node, and the choice of its branches, are made of."""

    jobs: I64  # each after its predecessors
    # Per operation:
    tails: I64
    job_tails: I64
    latest_ends: I64
    clearances: I64  # per choice: see `_clearances`


class _Partial(NamedTuple):
    """A schedule of the first few operations of each job. For the others, `ends` holds the least possible."""

    timetable: Timetable
    order: I64  # per depth: the operation that was placed
    upcoming: I64  # per job: its first operation that is not placed
    machine_last: I64  # per machine: the last operation placed on it, or `NONE`
    machine_before: I64  # per placed operation: what taking it back restores


class _Loads(NamedTuple):
    """Per machine, of the operations that are not placed and can run nowhere else."""

    work: I64
    starts: I64  # the least
    tails: I64  # the least
    latest_ends: I64  # the greatest
    added_costs: F64  # the least that one of them adds to its job's cost by being the last
    ends: I64  # of all that work


class _Branches(NamedTuple):
    """The places that are yet to be tried, as a stack."""

    firsts: I64  # per depth: where its own begin
    operations: I64
    choices: I64
    starts: I64
    ends: I64


class _Outcome(NamedTuple):
    is_proven: bool
    is_found: bool


def best_timetable(translation: RuledTranslation, floor: Score, seconds: float) -> Timetable | None:
    """Return the timetable of the least cost and, if that is 0, of the least makespan. Raise if there is none.

    Return None if the proof takes more than these nominal seconds. No cost or makespan is below those of `floor`.
    """
    shop = translation.shop
    if shop.operation_count > _MOST_OPERATIONS or seconds <= 0:
        return None
    outcome, best = _solve(shop, translation.rules, floor, seconds)
    if outcome.is_proven and not outcome.is_found:
        conflict = _conflict(*lenient(translation), seconds)
        if conflict:
            raise Infeasible(Reasons(translation).conflict(conflict))
    return best if outcome.is_proven and outcome.is_found else None


def _conflict(shop: Shop, rules: Rules, seconds: float) -> list[int]:
    """Return operations whose limits cannot all be kept, as few as are found in time. It is empty without a proof."""
    any_will_do = Score(0.0, np.inf, NEVER)
    if _solve(shop, rules, any_will_do, seconds)[0] != _Outcome(is_proven=True, is_found=False):
        return []
    limited = np.flatnonzero(np.minimum.reduceat(rules.limits, shop.choice_starts[:-1]) < NEVER).tolist()
    needed = []
    for operation in limited:
        freer = _freed(shop, rules, operation)
        outcome, _ = _solve(shop, freer, any_will_do, seconds / len(limited))
        if outcome.is_proven and not outcome.is_found:
            rules = freer
        else:
            needed.append(operation)
    return needed


def _freed(shop: Shop, rules: Rules, operation: int) -> Rules:
    """Return the rules without an operation's limits and its pinned start."""
    limits = rules.limits.copy()
    limits[shop.choices_of(operation)] = NEVER
    floors = rules.floors.copy()
    if rules.is_pinned[operation]:
        floors[operation] = shop.releases[shop.jobs[operation]]
    return rules._replace(limits=limits, floors=floors)


def _solve(shop: Shop, rules: Rules, floor: Score, seconds: float) -> tuple[_Outcome, Timetable]:
    count = shop.operation_count
    estimates = _Estimates(
        jobs=np.argsort(rules.job_ranks),
        tails=spans.tails(shop, rules),
        job_tails=spans.job_tails(shop, rules),
        latest_ends=spans.latest_ends(shop, rules),
        clearances=_clearances(shop, rules),
    )
    best = Timetable(*np.zeros((3, count), np.int64))
    partial = _Partial(
        timetable=best.copy(),
        order=np.zeros(count, np.int64),
        upcoming=shop.job_starts[:-1].copy(),
        machine_last=np.full(shop.machine_count, NONE),
        machine_before=np.zeros(count, np.int64),
    )
    work, starts, tails, latest_ends, ends = np.zeros((5, shop.machine_count), np.int64)
    loads = _Loads(work, starts, tails, latest_ends, np.zeros(shop.machine_count), ends)
    most_branches = count * (shop.choice_count + shop.job_count)
    branches = _Branches(np.zeros(count + 2, np.int64), *np.zeros((4, most_branches), np.int64))
    nodes = int(seconds / _LOOK_SECONDS / (shop.choice_count + shop.machine_count))
    return _search(shop, rules, estimates, partial, loads, branches, best, floor, nodes), best


def _clearances(shop: Shop, rules: Rules) -> I64:
    """Return for each choice the longest setup after it, or `NEVER` if its operation may be better off late.

    That is so if a setup is shorter by way of the operation than without it.
    """
    clearances = np.zeros(shop.choice_count, np.int64)
    if not rules.has_setups:
        return clearances
    owners = shop.per_choice(np.arange(shop.operation_count))
    is_shortcut = np.zeros(shop.operation_count, np.bool_)
    for machine in np.flatnonzero(np.bincount(shop.machines) > 1).tolist():
        choices = np.flatnonzero(shop.machines == machine)
        setups = rules.setup_times[rules.setup_rows[choices, None] + rules.families[owners[choices]]]
        np.fill_diagonal(setups, 0)
        clearances[choices] = setups.max(axis=1)
        detours = setups[:, :, None] + shop.durations[choices, None] + setups  # [from][by way of][to]
        is_shortcut[owners[choices]] |= (detours < setups[:, None, :]).any(axis=(0, 2))
    clearances[is_shortcut[owners]] = NEVER
    return clearances


@inlined
def _machine_free(partial: _Partial, machine: int) -> int:
    last = partial.machine_last[machine]
    return 0 if last == NONE else partial.timetable.ends[last]


@inlined
def _has_moved(rules: Rules, operation: int, choice: int, start: int) -> bool:
    previous: int = rules.previous_choices[operation]
    return previous != NONE and (choice != previous or start != rules.previous_starts[operation])


@helper
def _after_work(calendars: Calendars, machine: int, moment: int, work: int) -> int:
    """Return when a machine has had so much working time since a moment. Like a setup, it may span downtime."""
    return earliest(calendars, machine, 1, 0, moment, work - 1).end


@helper
def _time_the_rest(shop: Shop, rules: Rules, estimates: _Estimates, partial: _Partial, loads: _Loads, now: int) -> int:
    """Give each operation that is not placed its least end, and sum up the loads. None of them starts before `now`.

    Return the least number of moves of all operations, or `NONE` if one cannot keep its limit.
    """
    timetable = partial.timetable
    for machine in range(shop.machine_count):
        loads.work[machine] = 0
        loads.starts[machine] = NEVER
        loads.tails[machine] = NEVER
        loads.latest_ends[machine] = 0
    moves = 0
    for job in estimates.jobs:
        for operation in range(shop.job_starts[job], partial.upcoming[job]):
            moves += _has_moved(rules, operation, timetable.choices[operation], timetable.starts[operation])
        for operation in range(partial.upcoming[job], shop.job_starts[job + 1]):
            ready = max(now, job_free_at(shop, rules, timetable.ends, operation))
            is_forced = shop.choice_starts[operation + 1] == shop.choice_starts[operation] + 1
            least_end = NEVER
            for choice in range(shop.choice_starts[operation], shop.choice_starts[operation + 1]):
                machine = shop.machines[choice]
                duration = shop.durations[choice]
                start, end = earliest(rules.calendars, machine, duration, ready, _machine_free(partial, machine), 0)
                if end <= rules.limits[choice]:
                    least_end = min(least_end, end)
                if choice == rules.previous_choices[operation] and start > rules.previous_starts[operation]:
                    moves += 1
                if is_forced:
                    loads.work[machine] += duration
                    loads.starts[machine] = min(loads.starts[machine], start)
                    loads.tails[machine] = min(loads.tails[machine], estimates.tails[operation])
                    loads.latest_ends[machine] = max(loads.latest_ends[machine], estimates.latest_ends[operation])
            if least_end == NEVER:
                return NONE
            timetable.ends[operation] = least_end
    return moves


@helper
def _added_by_last(shop: Shop, rules: Rules, estimates: _Estimates, partial: _Partial, loads: _Loads) -> float:
    """Some job is the last on each machine. Return the most that this must add to the cost of the jobs' least ends."""
    for job in range(len(partial.upcoming)):
        due = max(rules.dues[job], partial.timetable.ends[shop.job_starts[job + 1] - 1])
        for operation in range(partial.upcoming[job], shop.job_starts[job + 1]):
            choice = shop.choice_starts[operation]
            if shop.choice_starts[operation + 1] == choice + 1:
                machine = shop.machines[choice]
                added = rules.weights[job] * max(0, loads.ends[machine] + estimates.job_tails[operation] - due)
                loads.added_costs[machine] = min(loads.added_costs[machine], added)
    most = 0.0
    for machine in range(shop.machine_count):
        if loads.work[machine] > 0:
            most = max(most, loads.added_costs[machine])
    return most


@helper
def _bound(shop: Shop, rules: Rules, estimates: _Estimates, partial: _Partial, loads: _Loads, now: int) -> Score:
    """Return what any schedule below this node costs at least. For a whole schedule, that is its score."""
    hopeless = Score(1.0, np.inf, NEVER)
    moves = _time_the_rest(shop, rules, estimates, partial, loads, now)
    if moves == NONE:
        return hopeless
    cost = 0.0
    makespan = 0
    for job in range(len(partial.upcoming)):
        end = partial.timetable.ends[shop.job_starts[job + 1] - 1]
        cost += rules.weights[job] * max(0, end - rules.dues[job])
        makespan = max(makespan, end)
    for machine in range(shop.machine_count):
        if loads.work[machine] > 0:
            loads.ends[machine] = _after_work(rules.calendars, machine, loads.starts[machine], loads.work[machine])
            loads.added_costs[machine] = np.inf
            if loads.ends[machine] > loads.latest_ends[machine]:
                return hopeless
            makespan = max(makespan, loads.ends[machine] + loads.tails[machine])
    cost += _added_by_last(shop, rules, estimates, partial, loads)
    return Score(0.0, cost + rules.makespan_weight * makespan + rules.move_cost * moves, makespan)


@inlined
def _is_ready(shop: Shop, rules: Rules, partial: _Partial, job: int) -> bool:
    """Whether a job has an operation left, and the jobs that it waits for have none."""
    for at in range(rules.predecessors.starts[job], rules.predecessors.starts[job + 1]):
        awaited = rules.predecessors.jobs[at]
        if partial.upcoming[awaited] < shop.job_starts[awaited + 1]:
            return False
    return bool(partial.upcoming[job] < shop.job_starts[job + 1])


@inlined
def _put(branches: _Branches, at: int, operation: int, choice: int, start: int, end: int) -> None:
    branches.operations[at] = operation
    branches.choices[at] = choice
    branches.starts[at] = start
    branches.ends[at] = end


@inlined
def _copy(branches: _Branches, source: int, target: int) -> None:
    operation = branches.operations[source]
    _put(branches, target, operation, branches.choices[source], branches.starts[source], branches.ends[source])


@helper
def _push_places(shop: Shop, rules: Rules, partial: _Partial, branches: _Branches, operation: int, top: int) -> int:
    """Put on the stack the places where an operation could go next and keep its limit. Return the new top."""
    timetable = partial.timetable
    ready = job_free_at(shop, rules, timetable.ends, operation)
    for choice in range(shop.choice_starts[operation], shop.choice_starts[operation + 1]):
        machine = shop.machines[choice]
        duration = shop.durations[choice]
        last = partial.machine_last[machine]
        setup = 0
        if last != NONE:
            setup = rules.setup_times[rules.setup_rows[timetable.choices[last]] + rules.families[operation]]
        start, end = earliest(rules.calendars, machine, duration, ready, _machine_free(partial, machine), setup)
        if end <= rules.limits[choice]:
            _put(branches, top, operation, choice, start, end)
            top += 1
        previous = rules.previous_starts[operation]
        if rules.move_cost > 0 and choice == rules.previous_choices[operation] and start < previous:
            start, end = earliest(rules.calendars, machine, duration, previous, 0, 0)
            if start == previous and end <= rules.limits[choice]:
                _put(branches, top, operation, choice, start, end)
                top += 1
    return top


@helper
def _cutoff(shop: Shop, rules: Rules, estimates: _Estimates, branches: _Branches, first: int, top: int) -> int:
    """Return the first moment by which one of these places is out of everything's way, at no cost.

    A branch that starts no sooner would leave that place empty, and so is no better than one that fills it. This is
    Giffler and Thompson's rule, for the operations that neither setups nor a move cost give a reason to wait.
    """
    cutoff = NEVER
    for at in range(first, top):
        choice = branches.choices[at]
        clearance = estimates.clearances[choice]
        costs_a_move = rules.move_cost > 0 and _has_moved(rules, branches.operations[at], choice, branches.starts[at])
        if clearance == NEVER or costs_a_move:
            continue
        clear = max(branches.ends[at], branches.starts[at] + 1)
        if clearance > 0:
            clear = _after_work(rules.calendars, shop.machines[choice], clear, clearance)
        cutoff = min(cutoff, clear)
    return cutoff


@helper
def _branch(shop: Shop, rules: Rules, estimates: _Estimates, partial: _Partial, branches: _Branches, depth: int) -> int:
    """Put a node's branches on the stack, and return its new top."""
    first: int = branches.firsts[depth]
    top = first
    for job, operation in enumerate(partial.upcoming):
        if _is_ready(shop, rules, partial, job):
            top = _push_places(shop, rules, partial, branches, operation, top)
    cutoff = _cutoff(shop, rules, estimates, branches, first, top)
    reached = (0, 0)  # operations that start together go by the rank of their jobs
    if depth > 0:
        last = partial.order[depth - 1]
        reached = (partial.timetable.starts[last], rules.job_ranks[shop.jobs[last]])
    kept = first
    for at in range(first, top):
        start = branches.starts[at]
        if start < cutoff and (start, rules.job_ranks[shop.jobs[branches.operations[at]]]) >= reached:
            _copy(branches, at, kept)
            kept += 1
    return kept


@inlined
def _place_soonest(shop: Shop, partial: _Partial, branches: _Branches, depth: int) -> int:
    """Take the node's branch that starts first off the stack, and follow it. Return its start."""
    top = branches.firsts[depth + 1] - 1
    soonest = top
    for at in range(branches.firsts[depth], top):
        if (branches.starts[at], branches.operations[at]) < (branches.starts[soonest], branches.operations[soonest]):
            soonest = at
    operation = branches.operations[soonest]
    machine = shop.machines[branches.choices[soonest]]
    start: int = branches.starts[soonest]
    partial.timetable.choices[operation] = branches.choices[soonest]
    partial.timetable.starts[operation] = start
    partial.timetable.ends[operation] = branches.ends[soonest]
    partial.order[depth] = operation
    partial.upcoming[shop.jobs[operation]] += 1
    partial.machine_before[operation] = partial.machine_last[machine]
    partial.machine_last[machine] = operation
    _copy(branches, top, soonest)
    branches.firsts[depth + 1] = top
    return start


@inlined
def _take_back(shop: Shop, partial: _Partial, depth: int) -> None:
    operation = partial.order[depth]
    partial.upcoming[shop.jobs[operation]] -= 1
    partial.machine_last[shop.machines[partial.timetable.choices[operation]]] = partial.machine_before[operation]


@inlined
def _beats(first: Score, second: Score) -> bool:
    """The makespan decides only where nothing else is left to gain."""
    return first.cost < second.cost or (first.cost == 0 and first.makespan < second.makespan)


@loop_kernel
def _search(
    shop: Shop,
    rules: Rules,
    estimates: _Estimates,
    partial: _Partial,
    loads: _Loads,
    branches: _Branches,
    best: Timetable,
    floor: Score,
    nodes: int,
) -> _Outcome:
    """Search depth first for at most so many nodes, and keep the best timetable in `best`.

    A node at depth `d` has `d` operations placed. Its branches lie from `branches.firsts[d]` to `firsts[d + 1]`.
    """
    count = len(shop.jobs)
    best_score = Score(0.0, np.inf, NEVER)
    depth = 0
    now = 0
    for _ in range(nodes):
        score = _bound(shop, rules, estimates, partial, loads, now)
        branches.firsts[depth + 1] = branches.firsts[depth]
        if _beats(score, best_score) and depth < count:
            branches.firsts[depth + 1] = _branch(shop, rules, estimates, partial, branches, depth)
        elif _beats(score, best_score):
            best_score = score
            for operation in range(count):
                best.starts[operation] = partial.timetable.starts[operation]
                best.ends[operation] = partial.timetable.ends[operation]
                best.choices[operation] = partial.timetable.choices[operation]
            if not _beats(floor, best_score):
                return _Outcome(True, True)
        while branches.firsts[depth + 1] == branches.firsts[depth]:
            if depth == 0:
                return _Outcome(True, best_score.cost < np.inf)
            depth -= 1
            _take_back(shop, partial, depth)
        now = _place_soonest(shop, partial, branches, depth)
        depth += 1
    return _Outcome(False, best_score.cost < np.inf)
