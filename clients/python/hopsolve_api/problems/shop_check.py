"""Holds a schedule against each rule of its shop, and scores it."""

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from hopsolve_api.errors import InputError
from hopsolve_api.objectives import int_if_whole, is_whole
from hopsolve_api.problems.base import named
from hopsolve_api.problems.shop_calendar import Spans
from hopsolve_api.problems.shop_timing import Timing

if TYPE_CHECKING:
    from hopsolve_api.problems.job_shop import JobShop

_SLACK_ROUNDINGS = 16  # granted to a fractional start, so that an operation may start at 0.3 after 0.1 + 0.2


def _first(is_wrong: NDArray[np.bool_]) -> int | None:
    return int(is_wrong.argmax()) if is_wrong.any() else None


class Check:
    """A method per rule. Each raises `InputError` for the first operation that breaks it."""

    def __init__(self, problem: "JobShop", timing: Timing) -> None:
        self._problem = problem
        self._shop = problem.operations
        self._rules = problem.rules
        self._timing = timing
        self._name = problem.operation_name
        self._time = problem.time_in_words
        self._slack = np.full(len(timing.starts), float(self._rules.tolerance) if problem.has_rules else 0.0)
        if not (is_whole(timing.starts) and is_whole(timing.durations)):
            self._slack += _SLACK_ROUNDINGS * np.spacing(abs(timing.starts))
        self._lenient_starts = timing.starts + self._slack

    def score(self) -> float:
        has_rules = self._problem.has_rules
        if has_rules:
            self._fixed_operations()
            self._now()
            self._calendars()
        self._job_order()
        self._overlaps()
        if has_rules:
            self._setups()
            self._precedences()
            self._deadlines()
        return int_if_whole(self._objective())

    def _objective(self) -> float:
        rules = self._rules
        timing = self._timing
        moves = rules.move_cost * int(timing.have_moved().sum())
        if rules.goal == "makespan":
            return float(timing.ends.max()) + moves
        times = timing.lateness() if rules.goal == "weighted_tardiness" else timing.job_ends
        return math.fsum([*(rules.weights * times).tolist(), moves])

    def _machine(self, operation: int) -> str:
        return f"machine {named(self._problem.machine_labels, self._timing.machines[operation])}"

    def _starts(self, operation: int) -> str:
        return f"{self._name(operation)} starts at {self._time(self._timing.starts[operation])}"

    def _fixed_operations(self) -> None:
        """An operation that is pinned or has begun stays where it is."""
        fixed = self._rules.fixed()
        timing = self._timing
        differs = (timing.machines != fixed.machines) | (np.abs(timing.starts - fixed.starts) > self._slack)
        operation = _first(fixed.are_given & differs)
        if operation is None:
            return
        why = "began" if self._rules.have_begun[operation] else "is pinned"
        machine = named(self._problem.machine_labels, fixed.machines[operation])
        raise InputError(
            f"{self._starts(operation)} on {self._machine(operation)}, "
            f"but {why} at {self._time(fixed.starts[operation])} on machine {machine}"
        )

    def _now(self) -> None:
        """Only an operation that has begun starts before now."""
        if self._problem.now is None:
            return
        operation = _first((self._lenient_starts < self._rules.now) & ~self._rules.have_begun)
        if operation is not None:
            raise InputError(f"{self._starts(operation)}, before now, which is {self._time(self._rules.now)}")

    def _span(self, spans: Spans, moment: float) -> str:
        at = spans.first_after(np.array([moment]))[0]
        if spans.ends[at] == np.inf:
            return f"from {self._time(spans.starts[at])} on"
        return f"from {self._time(spans.starts[at])} to {self._time(spans.ends[at])}"

    def _calendars(self) -> None:
        """No operation starts in a break, or overlaps downtime."""
        for calendar, operations in self._timing.on_calendars():
            starts = self._lenient_starts[operations]
            ends = self._timing.ends[operations] - self._slack[operations]
            is_in_break = calendar.breaks.contain(starts) & calendar.breaks.contain(self._timing.starts[operations])
            at = _first(is_in_break)
            if at is not None:
                span = self._span(calendar.breaks, starts[at])
                machine = self._machine(operations[at])
                raise InputError(f"{self._starts(operations[at])}, in the break of {machine} {span}")
            at = _first(calendar.downtime.overlap(starts, ends))
            if at is not None:
                span = self._span(calendar.downtime, starts[at])
                machine = self._machine(operations[at])
                raise InputError(f"{self._starts(operations[at])}, and overlaps the downtime of {machine} {span}")
            at = _first(ends == np.inf)
            if at is not None:
                machine = self._machine(operations[at])
                raise InputError(f"{self._starts(operations[at])}, and cannot end before {machine} stops for good")

    def _job_order(self) -> None:
        """An operation waits for the one before it in its job, or for the job's release."""
        job_free = self._timing.job_free()
        operation = _first(self._lenient_starts < job_free)
        if operation is None:
            return
        if operation in self._shop.job_starts:
            awaited = "its job is released"
        elif self._rules.waits[operation - 1] > 0:
            awaited = f"the wait after {self._name(operation - 1)} ends"
        else:
            awaited = f"{self._name(operation - 1)} ends"
        raise InputError(f"{self._starts(operation)}, before {awaited} at {self._time(job_free[operation])}")

    def _overlaps(self) -> None:
        """A machine does one operation at a time."""
        timing = self._timing
        early = np.flatnonzero(self._lenient_starts < timing.machine_free())
        if len(early) == 0:
            return
        second = min(early.tolist(), key=lambda at: (timing.machines[at], timing.starts[at], timing.ends[at]))
        first = timing.machine_before[second]
        raise InputError(
            f"{self._name(first)} and {self._name(second)} overlap on {self._machine(first)}: "
            f"one ends at {self._time(timing.ends[first])}, the other starts at {self._time(timing.starts[second])}"
        )

    def _setups(self) -> None:
        """Between two neighbours on a machine lies the working time that their setup takes."""
        timing = self._timing
        idle = timing.idle_times()
        second = _first((timing.setups > 0) & (idle + self._slack < timing.setups))
        if second is not None:
            raise InputError(
                f"{self._machine(second)} needs a setup of {timing.setups[second]:.10g} between "
                f"{self._name(timing.machine_before[second])} and {self._name(second)}, "
                f"and has {idle[second]:.10g} of working time"
            )

    def _precedences(self) -> None:
        """A job starts after those that it waits for have ended."""
        firsts, seconds = self._rules.precedences.T
        ends = self._timing.job_ends[firsts]
        operations = self._shop.job_starts[seconds]
        at = _first(self._lenient_starts[operations] < ends)
        if at is not None:
            first = named(self._problem.labels, firsts[at])
            raise InputError(f"{self._starts(operations[at])}, before job {first} ends at {self._time(ends[at])}")

    def _deadlines(self) -> None:
        ends = self._timing.job_ends
        deadlines = self._rules.deadlines
        job = _first(ends - self._slack[self._shop.job_starts[1:] - 1] > deadlines)
        if job is not None:
            raise InputError(
                f"job {named(self._problem.labels, job)} ends at {self._time(ends[job])}, "
                f"after its deadline of {self._time(deadlines[job], is_due=True)}"
            )
