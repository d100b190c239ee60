"""Proven lower bounds for a shop with rules, in ticks. They take each job by itself, and then each pool."""

import math

import numpy as np

from hopsolve.compiled.jit import kernel
from hopsolve.kinds.job_shop.ruled import spans
from hopsolve.kinds.job_shop.ruled.calendars import NEVER
from hopsolve.kinds.job_shop.ruled.compiled_timing import earliest
from hopsolve.kinds.job_shop.ruled.pools import Pool, first_late, interrupted_ends, pools_of
from hopsolve.kinds.job_shop.ruled.rules import NONE, Rules
from hopsolve.kinds.job_shop.ruled.spans import EarliestTimes
from hopsolve.kinds.job_shop.shop import F64, I64, Shop
from hopsolve_api.objectives import is_whole

_MOST_POOLS = 16  # the less busy ones seldom decide anything
_BISECTIONS = 16  # each is a pass over the shop; so many settle a week to the minute
_WEIGHT_LEVELS = 4  # each is a pass over a pool, and most shops have no more priorities
_SUM_ERROR = 1e-12  # relative to its terms: far more than a sum of doubles is off


def lower_bound(shop: Shop, rules: Rules) -> float:
    """No timetable that keeps the limits has a lower `Score.cost`."""
    times = spans.earliest_times(shop, rules)
    bound = 0.0
    if rules.makespan_weight > 0:
        bound += rules.makespan_weight * least_makespan(shop, rules)
    if rules.weights.any():
        bound += _least_lateness(shop, rules, times)
    if rules.has_moves:
        bound += rules.move_cost * _forced_moves(shop, rules, times.ready, spans.latest_ends(shop, rules))
    return bound


def least_makespan(shop: Shop, rules: Rules) -> int:
    """No timetable that keeps the limits ends sooner."""
    times = spans.earliest_times(shop, rules)
    longest_job = int(times.ends.max())
    pools = pools_of(shop, rules, _MOST_POOLS)
    if not pools:
        return longest_job
    tails = spans.tails(shop, rules)
    bounds = [_pool_makespan(pool, times.starts, tails) for pool in pools]
    if rules.has_setups:
        for at, pool in enumerate(pools):
            bounds[at] = max(bounds[at], _makespan_with_setups(shop, rules, pool, times.starts, tails))
    bound = max(longest_job, *bounds)
    if rules.has_calendars:
        return _through_calendars(shop, rules, pools[int(np.argmax(bounds))], times.starts, bound)
    return bound


def _pool_makespan(pool: Pool, starts: I64, tails: I64) -> int:
    """The pool runs the waiting operation with the longest tail (Carlier, 1982)."""
    own_tails = tails[pool.operations]
    ends = interrupted_ends(pool.capacity.work_by(starts[pool.operations]), pool.work, -own_tails)
    return int((pool.capacity.moments_of(ends) + own_tails).max())


def _makespan_with_setups(shop: Shop, rules: Rules, pool: Pool, starts: I64, tails: I64) -> int:
    """All of a pool's work and setups lie between its first start and its least tail."""
    setups = np.sort(_least_setups(shop, rules, pool))
    work = pool.work.sum() + setups[: -len(pool.machines)].sum()  # each machine's first operation needs none
    begun = pool.capacity.work_by(starts[pool.operations].min(keepdims=True))
    return int(pool.capacity.moments_of(begun + work)[0] + tails[pool.operations].min())


def _least_setups(shop: Shop, rules: Rules, pool: Pool) -> I64:
    """Return a setup time for each operation of a pool. The first of each family follows one of another family."""
    choices = np.flatnonzero(np.isin(shop.machines, pool.machines))
    rows, examples = np.unique(rules.setup_rows[choices], return_index=True)
    row_families = rules.families[np.searchsorted(shop.choice_starts, choices[examples], "right") - 1]
    families, counts = np.unique(rules.families[pool.operations], return_counts=True)
    times = rules.setup_times[rows[:, None] + families]
    from_any = times.min(axis=0)
    from_other = np.where(row_families[:, None] == families, NEVER, times).min(axis=0)
    return np.append(np.where(from_other < NEVER, from_other, from_any), np.repeat(from_any, counts - 1))


def _through_calendars(shop: Shop, rules: Rules, pool: Pool, starts: I64, bound: int) -> int:
    """Raise a bound by refuting makespans, with tails that pause as their operations do."""
    unrefuted = 2 * bound - int(starts.min())
    for _ in range(_BISECTIONS):
        if bound >= unrefuted:
            break
        makespan = (bound + unrefuted) // 2
        if first_late(pool, starts, spans.latest_ends(shop, rules, makespan)) is None:
            unrefuted = makespan
        else:
            bound = makespan + 1
    return bound


def _least_lateness(shop: Shop, rules: Rules, times: EarliestTimes) -> float:
    """Each job's weighted lateness by itself, and the most that any one pool adds to it."""
    job_ends = times.ends[shop.job_starts[1:] - 1]
    alone = float(rules.weights @ np.maximum(job_ends - rules.dues, 0))
    # An operation that ends after its due adds to that.
    dues = np.maximum(rules.dues, job_ends)[shop.jobs] - spans.job_tails(shop, rules)
    can_add = ((rules.weights > 0) & (rules.dues < NEVER))[shop.jobs] & ~rules.is_pinned
    added = 0.0
    for pool in pools_of(shop, rules, _MOST_POOLS):
        is_counted = can_add[pool.operations]
        operations = pool.operations[is_counted]
        if len(operations) < 2:
            continue
        # A job's operations count as one.
        jobs, firsts = np.unique(shop.jobs[operations], return_index=True)
        work = np.add.reduceat(pool.work[is_counted], firsts)
        heads = pool.capacity.work_by(times.starts[operations[firsts]])
        own_dues = dues[np.maximum.reduceat(operations, firsts)]
        weights = rules.weights[jobs]
        by_matching = _lateness_by_matching(pool, heads, work, own_dues, weights)
        added = max(added, by_matching, _lateness_by_ratios(pool, heads, work, own_dues, weights))
    return alone + (math.ceil(added) if is_whole(rules.weights) else added)


def _lateness_by_matching(pool: Pool, heads: I64, work: I64, dues: I64, weights: F64) -> float:
    """At best, the k-th soonest end meets the k-th soonest due (Chu, 1992). Weights are cut into layers for this."""
    levels = np.unique(weights)
    if len(levels) > _WEIGHT_LEVELS:
        levels = np.sort(weights)[np.arange(_WEIGHT_LEVELS) * len(weights) // _WEIGHT_LEVELS]
    total = 0.0
    below = 0.0
    for level in levels.tolist():
        reach_level = weights >= level
        ends = pool.capacity.moments_of(np.sort(interrupted_ends(heads[reach_level], work[reach_level], None)))
        total += (level - below) * float(np.maximum(ends - np.sort(dues[reach_level]), 0).sum(dtype=np.float64))
        below = level
    return total


def _lateness_by_ratios(pool: Pool, heads: I64, work: I64, dues: I64, weights: F64) -> float:
    """Let earliness count against lateness. Then the most weight per work goes first (Eastman, Even and Isaacs, 1964).

    That order gives the least weighted sum of the mean moments at which the jobs are worked on. A job ends at least
    half its work after its mean moment.
    """
    order = np.argsort(-weights / work)
    work = work[order]
    starts = pool.capacity.moments_of(heads.min() + np.cumsum(work) - work + 1) - 1
    mean_lateness = starts - dues[order] + work / (2 * len(pool.machines))
    terms = weights[order] * (mean_lateness + work / 2)
    return float(terms.sum() - _SUM_ERROR * (np.abs(terms).sum() + weights[order] @ work))


@kernel
def _forced_moves(shop: Shop, rules: Rules, ready: I64, latest_ends: I64) -> int:
    """Count the operations whose previous place lies outside their span, or is closed."""
    count = 0
    for operation, choice in enumerate(rules.previous_choices):
        if choice == NONE:
            continue
        previous = rules.previous_starts[operation]
        job_free = max(ready[operation], previous)
        start, end = earliest(rules.calendars, shop.machines[choice], shop.durations[choice], job_free, 0, 0)
        if start != previous or end > min(latest_ends[operation], rules.limits[choice]):
            count += 1
    return count
