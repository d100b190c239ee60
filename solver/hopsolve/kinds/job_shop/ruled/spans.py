"""When each operation could run, if only its own job and the jobs before and after that held it up."""

from typing import NamedTuple

import numpy as np

from hopsolve.compiled.jit import helper, kernel
from hopsolve.kinds.job_shop.ruled.calendars import ALWAYS_OPEN, NEVER, Calendars
from hopsolve.kinds.job_shop.ruled.compiled_timing import earliest, job_free_at, window_at
from hopsolve.kinds.job_shop.ruled.rules import Rules
from hopsolve.kinds.job_shop.shop import I64, Shop

_TOO_LATE = -1  # for the latest start of an operation that cannot end in time


class EarliestTimes(NamedTuple):
    """Per operation. Its earliest start and its earliest end may be on different machines."""

    ready: I64  # when its job lets it start, whatever the calendars say
    starts: I64
    ends: I64
    can_keep_limit: I64  # 1 if some choice can. Then only such choices count


def earliest_times(shop: Shop, rules: Rules) -> EarliestTimes:
    times = EarliestTimes(*np.zeros((4, shop.operation_count), np.int64))
    _forwards(shop, rules, np.argsort(rules.job_ranks), times)
    return times


def latest_ends(shop: Shop, rules: Rules, makespan: int = NEVER) -> I64:
    """Return the moment by which each operation must end, for all limits and the makespan to be kept, or `NEVER`."""
    ends = np.empty(shop.operation_count, np.int64)
    _backwards(shop, rules, np.argsort(-rules.job_ranks), makespan, ends, np.empty(shop.job_count, np.int64))
    return ends


def job_tails(shop: Shop, rules: Rules) -> I64:
    """Return the least time from each operation's end to its job's, with no regard to calendars."""
    return rules.waits + shop.sum_after(shop.shortest_durations() + rules.waits)


def tails(shop: Shop, rules: Rules) -> I64:
    """Like `job_tails`, to the end of the last job that waits for it."""
    always_open = rules.calendars._replace(of_machines=np.full(shop.machine_count, ALWAYS_OPEN))
    free = rules._replace(calendars=always_open, limits=np.full(shop.choice_count, NEVER))
    far = NEVER - 1
    return far - latest_ends(shop, free, far)


@kernel
def _forwards(shop: Shop, rules: Rules, jobs: I64, times: EarliestTimes) -> None:
    """Fill in `times`. Each of the jobs comes after its predecessors."""
    for job in jobs:
        for operation in range(shop.job_starts[job], shop.job_starts[job + 1]):
            ready = job_free_at(shop, rules, times.ends, operation)
            soonest_start = NEVER
            soonest_end = NEVER
            can_keep_limit = False
            for choice in range(shop.choice_starts[operation], shop.choice_starts[operation + 1]):
                start, end = earliest(rules.calendars, shop.machines[choice], shop.durations[choice], ready, 0, 0)
                keeps_limit = end <= rules.limits[choice]
                if keeps_limit == can_keep_limit:
                    soonest_start = min(soonest_start, start)
                    soonest_end = min(soonest_end, end)
                elif keeps_limit:
                    soonest_start = start
                    soonest_end = end
                    can_keep_limit = True
            times.ready[operation] = ready
            times.starts[operation] = soonest_start
            times.ends[operation] = soonest_end
            times.can_keep_limit[operation] = can_keep_limit


@helper
def _latest_start(calendars: Calendars, machine: int, duration: int, end: int) -> int:
    """Return the last start from which an operation is done by `end`. It is `earliest`, backwards."""
    if end >= NEVER:
        return NEVER
    calendar = calendars.of_machines[machine]
    if calendar == ALWAYS_OPEN or end < duration:
        return max(end - duration, _TOO_LATE)
    window = window_at(calendars, calendar, end)
    work = calendars.work_at_open[window] + max(end - calendars.opens[window], 0) - duration
    while work >= 0:
        if work < calendars.work_at_open[window]:
            window -= 1
        elif work + duration > calendars.work_at_downtime[window]:
            work = calendars.work_at_downtime[window] - duration
        else:
            start: int = calendars.opens[window] + work - calendars.work_at_open[window]
            return start
    return _TOO_LATE


@kernel
def _backwards(shop: Shop, rules: Rules, jobs: I64, makespan: int, ends: I64, job_begins: I64) -> None:
    """Fill in each operation's latest end and each job's latest start. Each of the jobs comes after its successors."""
    for job in jobs:
        needed_by = makespan
        for at in range(rules.successors.starts[job], rules.successors.starts[job + 1]):
            needed_by = min(needed_by, job_begins[rules.successors.jobs[at]])
        for operation in range(shop.job_starts[job + 1] - 1, shop.job_starts[job] - 1, -1):
            if needed_by < NEVER:
                needed_by -= rules.waits[operation]
            last_end = _TOO_LATE
            last_start = _TOO_LATE
            for choice in range(shop.choice_starts[operation], shop.choice_starts[operation + 1]):
                end = min(needed_by, rules.limits[choice])
                start = _latest_start(rules.calendars, shop.machines[choice], shop.durations[choice], end)
                last_end = max(last_end, end)
                last_start = max(last_start, start)
            ends[operation] = last_end
            needed_by = last_start
        job_begins[job] = needed_by
