"""Turns a problem into a `Shop` with whole times, and a timetable back into a schedule."""

from collections.abc import Callable

import numpy as np

from hopsolve.baseline.integers import MOST_DECIMALS, as_integer_sum
from hopsolve.kinds.job_shop.shop import F64, I64, Shop, Timetable, job_neighbours, starts_of_runs
from hopsolve.kinds.job_shop.timing import OrderedWork, Times, time_in_order
from hopsolve_api import JobShop, Schedule
from hopsolve_api.problems.shop_records import Operations

SEARCH_TICKS = 2.0**50  # a double holds any sum of times exactly, and the tabu search can add its tie-break
FINEST_TICKS = 2.0**61  # the most that times may add up to in 64-bit integers, with room to spare


class Translation:
    """A moment of the problem is `origin + ticks / scale`. An operation that can take no time does so, and is left out.

    `exact` says whether the ticks stand for the problem's times without rounding.
    """

    def __init__(self, problem: JobShop, most_ticks: float = SEARCH_TICKS, whole_origin: bool = True) -> None:
        """All times together come to at most `most_ticks`. A whole origin keeps short decimals short."""
        given = problem.operations
        self.problem = problem
        self.origin = _origin(given, whole_origin)
        self._last_release = float(given.releases.max())
        self._given_jobs = given.job_of_each()
        self._is_kept = given.shortest_durations() > 0  # per operation of the problem
        choice_counts = np.diff(given.choice_starts)
        self.given_choices = np.flatnonzero(np.repeat(self._is_kept, choice_counts))  # per choice of the shop
        self._quickest_choices = _quickest_choices(given)

        kept_jobs, jobs = np.unique(self._given_jobs[self._is_kept], return_inverse=True)
        kept_machines, machines = np.unique(given.machines[self.given_choices], return_inverse=True)
        releases = _counted_from(self.origin, given.releases[kept_jobs])
        times = np.append(given.durations[self.given_choices], releases)
        ticks, self.scale, self.exact = as_integer_sum(times, most_ticks)
        job_starts = starts_of_runs(np.bincount(jobs))
        job_before, job_after = job_neighbours(job_starts)
        self.shop = Shop(
            job_starts=job_starts,
            choice_starts=starts_of_runs(choice_counts[self._is_kept]),
            jobs=jobs,
            machines=machines,
            durations=np.maximum(ticks[: len(machines)], 1),
            releases=ticks[len(machines) :],
            machine_count=len(kept_machines),
            job_before=job_before,
            job_after=job_after,
        )

    def objective(self, makespan: float) -> float:
        """Return the problem's makespan, given the shop's. A job that takes no time still ends at its release."""
        return max(self.origin + makespan / self.scale, self._last_release)

    def moments(self, ticks: F64) -> F64:
        return self.origin + ticks / self.scale

    def objectives(self, makespans: F64) -> F64:
        """Like `objective`, for many."""
        return np.maximum(self.moments(makespans), self._last_release)

    def schedule(self, timetable: Timetable, timer: Callable[[OrderedWork], Times] = time_in_order) -> Schedule:
        """Keep the timetable's order, and take the times from the problem's own numbers. `timer` may be compiled."""
        given = self.problem.operations
        choices = self._quickest_choices.copy()
        choices[self._is_kept] = self.given_choices[timetable.choices]
        _, machines = np.unique(given.machines[choices], return_inverse=True)
        order = self._given_order(timetable)
        work = OrderedWork(order, self._given_jobs, machines, given.durations[choices], given.releases.copy())
        return self.problem.schedule(timer(work).starts, choices)

    def _given_order(self, timetable: Timetable) -> I64:
        """Order the problem's operations by start. One that was left out follows the one before it in its job."""
        count = len(self._is_kept)
        keys = np.full(count, -1)
        keys[self._is_kept] = timetable.starts
        has_own_key = self._is_kept.copy()
        has_own_key[self.problem.operations.job_starts[:-1]] = True
        key_owners = np.maximum.accumulate(np.where(has_own_key, np.arange(count), 0))
        return np.argsort(keys[key_owners], kind="stable")

    def starts_and_choices(self, schedule: Schedule) -> tuple[F64, I64]:
        """For each operation of the shop, return its start in the schedule's own numbers, and its choice."""
        starts, choices = self.problem.flatten(schedule)
        return starts[self._is_kept], np.searchsorted(self.given_choices, choices[self._is_kept])


def _origin(given: Operations, whole: bool) -> float:
    """A time before which nothing need start, so that large release times leave the search's numbers.

    Jobs that can all be done, one after another, before the next is released do not decide the makespan.
    They need only enough room before that release.
    """
    order = np.argsort(given.releases, kind="stable")
    work = np.add.reduceat(given.shortest_durations(), given.job_starts[:-1])[order]
    earlier_work = np.cumsum(work) - work
    # Doing the jobs in this order, the shop stands idle before each job that raises this value.
    idle_time = float((given.releases[order] - earlier_work).max())
    if whole and work.sum() >= 1:  # with less work, the fraction that is cut off would dwarf it
        return float(np.floor(idle_time))
    return idle_time


def _counted_from(origin: float, releases: F64) -> F64:
    """Short decimals stay short, although `1000.1 - 1000` is not 0.1 in floats. They then scale to integers."""
    releases = np.maximum(releases, origin)
    for digits in range(MOST_DECIMALS + 1):
        rounded: F64 = np.round(releases - origin, digits)
        if (origin + rounded == releases).all():
            return rounded
    return releases - origin


def _quickest_choices(given: Operations) -> I64:
    choice_counts = np.diff(given.choice_starts)
    owners = np.repeat(np.arange(len(choice_counts)), choice_counts)
    quickest: I64 = np.lexsort((given.durations, owners))[given.choice_starts[:-1]]
    return quickest
