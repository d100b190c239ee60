"""Works out which operations of an earlier plan can have begun as planned, in the shop as it is now."""

import math
from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from hopsolve_api.formats.solutions.plan_summary import moment_in_words
from hopsolve_api.problems.base import named
from hopsolve_api.problems.job_shop import JobShop
from hopsolve_api.problems.shop_sweep import Sweep, calendar_of, next_span
from hopsolve_api.replanning.matching import choice_on


class Place(NamedTuple):
    machine: int
    start: float


class History:
    """Each operation that it keeps follows every rule of the shop, once the stops that interrupt work are breaks."""

    def __init__(self, problem: JobShop, now: float, running: Collection[int]) -> None:
        self._problem = problem
        self._shop = problem.operations
        self._rules = problem.rules
        self._now = now
        self._sweep = Sweep(self._shop, self._rules)
        # The operations that the user's table calls running, by machine, for as long as they have no place.
        self._running_on = {self._only_machine(operation): operation for operation in running}
        self._running = running
        self._busy: dict[int, list[tuple[float, float]]] = defaultdict(list)  # by machine: work that meets downtime
        self.reasons: dict[int, str] = {}  # for those that cannot have begun as planned

    @property
    def ends(self) -> Mapping[int, float]:
        """Of the operations that have begun, or are running."""
        return self._sweep.ends

    @property
    def last_on(self) -> Mapping[int, int]:
        """The latest of those on each machine."""
        return self._sweep.last_on

    def replay(self, places: Mapping[int, Place]) -> None:
        """`places` are the operations that were to begin before now, each on a machine that can do it."""
        durations = {operation: self._duration(operation, place.machine) for operation, place in places.items()}
        for operation in sorted(places, key=lambda at: (places[at].start, durations[at] > 0, at)):
            machine, start = places[operation]
            duration = durations[operation]
            end = self.end_of_work(machine, start, duration)
            reason = self._held_up_by_job(operation, start)
            if reason is None and duration > 0:
                reason = self._held_up_by_machine(operation, machine, start, end)
            if reason is None:
                self._place(operation, machine, start, duration)
            else:
                self.reasons[operation] = reason

    def pin_running(self) -> dict[int, Place]:
        """Place each running operation that has no place yet, as early as it can go on from now."""
        pins = {}
        for operation in sorted(set(self._running) - self.ends.keys()):
            machine = self._only_machine(operation)
            duration = self._duration(operation, machine)
            start = max(self._now, self._sweep.job_free(operation), self._sweep.machine_free(operation, machine))
            closed_from, closed_to = next_span(calendar_of(self._rules, machine).closed, start)
            if closed_from <= start:
                start = closed_to
            has_its_job = all(other in self.ends for other in self._sweep.awaited(operation))
            if has_its_job and start < math.inf and self.end_of_work(machine, start, duration) < math.inf:
                self._place(operation, machine, start, duration)
                pins[operation] = Place(machine, start)
        return pins

    def interrupts_work(self, machine: int, start: float, end: float) -> bool:
        """Whether this downtime falls within an operation that has its place."""
        tolerance = self._rules.tolerance
        return any(start < last - tolerance and first + tolerance < end for first, last in self._busy[machine])

    def _only_machine(self, operation: int) -> int:
        return int(self._shop.machines[self._shop.choice_starts[operation]])

    def _duration(self, operation: int, machine: int) -> float:
        return float(self._shop.durations[choice_on(self._shop, operation, machine)])

    def end_of_work(self, machine: int, start: float, duration: float) -> float:
        """Work that has begun pauses for downtime too."""
        return self._sweep.end_of_work(calendar_of(self._rules, machine).closed, start, duration)

    def _place(self, operation: int, machine: int, start: float, duration: float) -> None:
        end = self.end_of_work(machine, start, duration)
        self._sweep.place(operation, machine, duration, end)
        down_from, _ = next_span(calendar_of(self._rules, machine).downtime, start)
        if duration > 0 and down_from < end:
            self._busy[machine].append((start, end))
        if self._running_on.get(machine) == operation:
            del self._running_on[machine]

    def _held_up_by_job(self, operation: int, start: float) -> str | None:
        sweep = self._sweep
        start += self._rules.tolerance
        for other in sweep.awaited(operation):
            if other not in sweep.ends:
                return f"{self._problem.operation_name(other)} has to come first"
            if start < sweep.free_after(other):
                free = moment_in_words(self._problem, sweep.free_after(other))
                return f"{self._problem.operation_name(other)} holds it up until {free}"
        if start < sweep.release(operation):
            return f"its job is not released until {moment_in_words(self._problem, sweep.release(operation))}"
        return None

    def _held_up_by_machine(self, operation: int, machine: int, start: float, end: float) -> str | None:
        problem = self._problem
        name = f"machine {named(problem.machine_labels, machine)}"
        calendar = calendar_of(self._rules, machine)
        start += self._rules.tolerance
        for spans, state in ((calendar.downtime, "down"), (calendar.breaks, "not working")):
            closed_from, _ = next_span(spans, start)
            if closed_from <= start:
                return f"{name} was {state} at its start"
        if end == math.inf:
            return f"{name} stops for good before it is finished"
        free = self._sweep.machine_free(operation, machine)
        if start < free:
            before = self._sweep.last_on[machine]
            what = "the setup after " if start >= self.ends[before] else ""
            return f"{name} is busy with {what}{problem.operation_name(before)} until {moment_in_words(problem, free)}"
        running = self._running_on.get(machine, operation)
        if running != operation and end > self._now + self._rules.tolerance:
            return f"{name} is running {problem.operation_name(running)}"
        return None
