"""Turns a problem with rules into a `Shop` and its `Rules`, and a timetable back into a schedule."""

import numpy as np

from hopsolve.kinds.job_shop.ruled import calendars, timing
from hopsolve.kinds.job_shop.ruled.calendars import NEVER, Closures
from hopsolve.kinds.job_shop.ruled.rules import NONE, JobLists, Rules
from hopsolve.kinds.job_shop.ruled.ticks import ticks_for
from hopsolve.kinds.job_shop.shop import F64, I64, Shop, Timetable, job_neighbours, starts_of_runs
from hopsolve_api import JobShop, Schedule
from hopsolve_api.problems.shop_calendar import MachineCalendar
from hopsolve_api.problems.shop_fields import jobs_in_order

# Where times are rounded, lengths are cut by this many ticks more, so that a plan that fitted them still does.
_LEEWAY_TICKS = 4


class RuledTranslation:
    """A moment of the problem is `ticks / scale`. Operations and jobs keep their numbers.

    Where the ticks are not `exact`, lengths of time are a little short, which the problem's check tolerates.
    """

    def __init__(self, problem: JobShop) -> None:
        given = problem.operations
        self.problem = problem
        self._given_rules = problem.rules
        self._fixed = problem.rules.fixed()
        self._ticks = ticks_for(problem)
        self.scale = self._ticks.scale
        self.exact = self._ticks.exact

        owners = np.repeat(np.arange(given.job_starts[-1]), np.diff(given.choice_starts))
        is_kept = ~self._fixed.are_given[owners] | (given.machines == self._fixed.machines[owners])
        self.given_choices = np.flatnonzero(is_kept)  # per choice of the shop
        self._owners = owners[is_kept]  # per choice: its operation
        self._given_machines = given.machines[is_kept]  # per choice
        self.shop = self._shop()
        self.offset = 0.0  # the part of the objective that no schedule can change
        self.rules = self._rules()

    def objective(self, cost: float) -> float:
        return self.offset + cost / self.scale

    def schedule(self, timetable: Timetable) -> Schedule:
        """An operation that stays in its place gets the caller's own number back."""
        rules = self.rules
        starts = timetable.starts / self.scale
        has_stayed = timetable.starts == rules.previous_starts
        starts[has_stayed] = self._given_rules.previous.starts[has_stayed]
        is_on_pin = rules.is_pinned & (timetable.starts == self._ticks.of(self._fixed.starts))
        starts[is_on_pin] = self._fixed.starts[is_on_pin]
        return self.problem.schedule(starts, self.given_choices[timetable.choices])

    def arrangement(self, schedule: Schedule) -> timing.Arrangement:
        """Return the order and the machines of a valid schedule. Timed, they are no worse than it."""
        times = self.problem.timing(schedule)
        choices = np.searchsorted(self.given_choices, times.choices)
        # Within the check's tolerance, an operation may start before one that it waits for. Then it is put back.
        starts = times.starts.copy()
        job_starts = self.shop.job_starts
        predecessors = self.rules.predecessors
        for job in np.argsort(self.rules.job_ranks).tolist():
            own = starts[job_starts[job] : job_starts[job + 1]]
            awaited = predecessors.jobs[predecessors.starts[job] : predecessors.starts[job + 1]]
            own[0] = starts[job_starts[awaited + 1] - 1].max(initial=own[0])
            np.maximum.accumulate(own, out=own)
        order = np.lexsort((self.rules.job_ranks[self.shop.jobs], starts))
        held = (self.rules.previous_choices != NONE) & ~times.have_moved()
        return timing.Arrangement(order, choices, held)

    def _lengths(self, times: F64) -> I64:
        ticks = self._ticks.of(times)
        return ticks if self.exact else np.maximum(ticks - _LEEWAY_TICKS, 0)

    def _shop(self) -> Shop:
        given = self.problem.operations
        durations = given.durations[self.given_choices]
        own_machines = self._given_machines.max() + 1 + np.arange(len(durations))
        _, machines = np.unique(np.where(durations > 0, self._given_machines, own_machines), return_inverse=True)
        job_before, job_after = job_neighbours(given.job_starts)
        return Shop(
            job_starts=given.job_starts.copy(),
            choice_starts=starts_of_runs(np.bincount(self._owners)),
            jobs=given.job_of_each(),
            machines=machines,
            durations=np.maximum(self._lengths(durations), durations > 0),
            releases=self._ticks.of(np.maximum(given.releases, 0)),
            machine_count=int(machines.max()) + 1,
            job_before=job_before,
            job_after=job_after,
        )

    def _rules(self) -> Rules:
        given = self._given_rules
        job_count = self.shop.job_count
        machine_calendars = self._machine_calendars()
        all_calendars = calendars.build([self._closures(calendar) for calendar in machine_calendars])
        family_count = given.setup_times.shape[-1]
        matrices = self._given_machines if len(given.setup_times) > 1 else 0
        firsts, seconds = given.precedences.T
        weights, dues = self._weights_and_dues()
        return Rules(
            calendars=all_calendars,
            setup_times=self._lengths(given.setup_times.ravel()),
            setup_rows=(matrices * family_count + given.families[self._owners]) * family_count,
            families=given.families.copy(),
            waits=self._lengths(given.waits),
            floors=self._floors(),
            limits=self._limits(machine_calendars, all_calendars),
            is_pinned=self._fixed.are_given,
            predecessors=_job_lists(seconds, firsts, job_count),
            successors=_job_lists(firsts, seconds, job_count),
            job_ranks=np.argsort(jobs_in_order(given.precedences, job_count)) if len(firsts) else np.arange(job_count),
            previous_choices=self._previous_choices(),
            previous_starts=np.where(given.previous.are_given, self._ticks.of(given.previous.starts), NONE),
            weights=weights,
            dues=dues,
            makespan_weight=float(given.goal == "makespan"),
            move_cost=float(given.move_cost * self.scale),
        )

    def _machine_calendars(self) -> list[MachineCalendar | None]:
        """Per machine of the shop."""
        given_machines = np.full(self.shop.machine_count, NONE)
        takes_time = self.shop.durations > 0
        given_machines[self.shop.machines[takes_time]] = self._given_machines[takes_time]
        return [self._given_rules.calendars.get(machine) for machine in given_machines.tolist()]

    def _closures(self, calendar: MachineCalendar | None) -> Closures | None:
        """One that lasts for good is left out, and becomes a limit."""
        if calendar is None:
            return None
        closed = calendar.closed
        starts = self._ticks.of(closed.starts)
        ends = self._ticks.of(closed.ends)
        are_hard = calendar.downtime.overlap(closed.starts, closed.ends).astype(np.int64)
        is_kept = (ends > starts) & (ends < NEVER)
        return Closures(starts[is_kept], ends[is_kept], are_hard[is_kept])

    def _floors(self) -> I64:
        given = self._given_rules
        floors = np.where(given.have_begun, 0, float(given.now))
        floors = self._ticks.of(np.maximum(floors, self._fixed.starts))
        firsts = self.shop.job_starts[:-1]
        floors[firsts] = np.maximum(floors[firsts], self.shop.releases)
        return floors

    def _limits(self, machine_calendars: list[MachineCalendar | None], all_calendars: calendars.Calendars) -> I64:
        shop = self.shop
        closings = np.array([_closing(calendar) for calendar in machine_calendars])
        deadlines = np.full(shop.operation_count, np.inf)
        deadlines[shop.job_starts[1:] - 1] = self._given_rules.deadlines
        limits = np.minimum(closings[shop.machines], deadlines[self._owners])
        limits = np.where(limits < 0, -1, self._ticks.of(limits))

        listed_calendars = timing.in_lists(all_calendars)
        pins = self._ticks.of(self._fixed.starts)
        for operation in np.flatnonzero(self._fixed.are_given).tolist():
            choice = shop.choice_starts[operation]
            pin = int(pins[operation])
            run = timing.earliest(listed_calendars, int(shop.machines[choice]), int(shop.durations[choice]), pin, 0, 0)
            # If the calendar forbids the pin, no start meets its limit.
            limits[choice] = min(limits[choice], run.end if run.start == pin else run.end - 1)
        return limits

    def _previous_choices(self) -> I64:
        """Moves that cannot be avoided go into the offset."""
        given = self._given_rules
        fixed = self._fixed
        choices = np.full(self.shop.operation_count, NONE)
        matching = np.flatnonzero(self._given_machines == given.previous.machines[self._owners])
        choices[self._owners[matching]] = matching
        is_pinned_later_or_sooner = fixed.are_given & (np.abs(fixed.starts - given.previous.starts) > given.tolerance)
        must_move = given.previous.are_given & ((choices == NONE) | is_pinned_later_or_sooner)
        self.offset += given.move_cost * int(must_move.sum())
        choices[fixed.are_given] = NONE
        return choices

    def _weights_and_dues(self) -> tuple[F64, I64]:
        """Lateness from before time 0 goes into the offset."""
        given = self._given_rules
        job_count = self.shop.job_count
        if given.goal == "makespan":
            return np.zeros(job_count), np.full(job_count, NEVER)
        if given.goal == "weighted_completion":
            return given.weights.copy(), np.zeros(job_count, np.int64)
        self.offset += float(given.weights @ np.maximum(-given.due_dates, 0))
        return given.weights.copy(), self._ticks.of(given.due_dates)


def _closing(calendar: MachineCalendar | None) -> float:
    """Return the moment from which a machine stands still for good."""
    if calendar is None or len(calendar.closed.ends) == 0 or calendar.closed.ends[-1] < np.inf:
        return np.inf
    return float(calendar.closed.starts[-1])


def _job_lists(owners: I64, members: I64, job_count: int) -> JobLists:
    starts = starts_of_runs(np.bincount(owners, minlength=job_count))
    return JobLists(starts, members[np.argsort(owners, kind="stable")])
