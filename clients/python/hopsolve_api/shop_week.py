"""A machine's working week, and how far ahead a shop's shifts must be listed.

Times are seconds on the shop's clocks, from the midnight that begins a Monday.
"""

import heapq
import math
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from hopsolve_api.formats.cells.times import DAY
from hopsolve_api.problems.job_shop import JobShop
from hopsolve_api.problems.shop_calendar import Spans

WEEK = 7 * DAY

_ROOM = 2  # times the length of a plain plan, as one that favours due dates may end later


class Shift(NamedTuple):
    day: int  # Monday is 0
    start: float  # from that day's midnight
    end: float  # likewise, so that of a night shift is over a day


class Week:
    def __init__(self, shifts: Iterable[Shift]) -> None:
        self.shifts = tuple(shifts)
        starts = np.array([shift.day * DAY + shift.start for shift in self.shifts], np.float64)
        ends = np.array([shift.day * DAY + shift.end for shift in self.shifts], np.float64)
        # Sunday's night shift ends on Monday.
        spans = Spans.merged(np.append(starts, starts - WEEK).clip(0, WEEK), np.append(ends, ends - WEEK).clip(0, WEEK))
        self._starts: list[float] = spans.starts.tolist()
        self._ends: list[float] = spans.ends.tolist()
        self._worked_before = list(accumulate((spans.ends - spans.starts).tolist(), initial=0.0))
        self.working_time = self._worked_before.pop()

    def end_of_work(self, start: float, work: float) -> float:
        if self.working_time == 0:
            return math.inf
        weeks, within = divmod(start, WEEK)
        span = bisect_right(self._starts, within) - 1
        if span >= 0:
            work += self._worked_before[span] + min(within, self._ends[span]) - self._starts[span]
        more_weeks, rest = divmod(work, self.working_time)
        span = bisect_right(self._worked_before, rest) - 1
        return (weeks + more_weeks) * WEEK + self._starts[span] + rest - self._worked_before[span]


class _PlainPlan(NamedTuple):
    length: float
    longest_operation: float  # with its pauses


def horizon(shop: JobShop, weeks: Sequence[Week], zero: float, unit: float, holidays: Spans) -> float:
    """Return a moment that leaves ample room for the work. `zero` is that of time 0, and `unit` the shop's unit."""
    rules = shop.rules
    awaited = (shop.operations.releases, rules.pinned.starts, rules.previous.starts, [rules.now])
    first = zero + unit * float(np.concatenate(awaited).max())
    plan = _plain_plan(shop, weeks, first, unit)
    needed = _ROOM * plan.length + WEEK

    stops = holidays
    for calendar in rules.calendars.values():
        is_passing = np.isfinite(calendar.closed.ends)
        starts = zero + unit * calendar.closed.starts[is_passing]
        stops = stops.joined(Spans(starts, zero + unit * calendar.closed.ends[is_passing]))
    last = first + needed
    for start, end in zip(stops.starts.tolist(), stops.ends.tolist(), strict=True):
        if end > first and start < last:
            lost = end - max(start, first) + plan.longest_operation  # which may just fail to fit before it
            last = min(last + lost, max(last, end + needed))
    return last


def _plain_plan(shop: JobShop, weeks: Sequence[Week], first: float, unit: float) -> _PlainPlan:
    """Time a plan in which jobs are served as they come, and each operation has the longest setup that it could."""
    operations = shop.operations
    rules = shop.rules
    operation_of_choice = np.repeat(np.arange(len(rules.waits)), np.diff(operations.choice_starts))
    matrices = operations.machines if len(rules.setup_times) > 1 else 0
    setups = rules.setup_times.max(axis=1)[matrices, rules.families[operation_of_choice]]
    work = (unit * (operations.durations + setups)).tolist()
    waits = (unit * rules.waits).tolist()
    machines = operations.machines.tolist()
    choice_starts = operations.choice_starts.tolist()
    job_starts = operations.job_starts.tolist()
    stopped = {machine for machine, calendar in rules.calendars.items() if np.isinf(calendar.closed.ends).any()}

    followers: list[list[int]] = [[] for _ in range(operations.job_count)]
    awaited_counts = [0] * operations.job_count
    for job, follower in rules.precedences.tolist():
        followers[job].append(follower)
        awaited_counts[follower] += 1
    job_ready = [first] * operations.job_count
    queue = [(first, job, job_starts[job]) for job, count in enumerate(awaited_counts) if count == 0]
    machine_free = [first] * len(weeks)
    last = first
    longest = 0.0
    while queue:
        ready, job, operation = heapq.heappop(queue)
        options = []
        for choice in range(choice_starts[operation], choice_starts[operation + 1]):
            machine = machines[choice]
            if machine not in stopped and weeks[machine].working_time > 0:
                start = max(ready, machine_free[machine])
                options.append((weeks[machine].end_of_work(start, work[choice]), start, machine))
        end = ready  # with no machine left, it runs before its machine stops, or never
        if options:
            end, start, machine = min(options)
            machine_free[machine] = end
            longest = max(longest, end - start)
        last = max(last, end)
        if operation + 1 < job_starts[job + 1]:
            heapq.heappush(queue, (end + waits[operation], job, operation + 1))
            continue
        for follower in followers[job]:
            job_ready[follower] = max(job_ready[follower], end)
            awaited_counts[follower] -= 1
            if awaited_counts[follower] == 0:
                heapq.heappush(queue, (job_ready[follower], follower, job_starts[follower]))
    return _PlainPlan(last - first, longest)
