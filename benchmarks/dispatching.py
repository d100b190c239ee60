"""Job-shop plans made as a planner would by hand: each operation goes behind the last one on its machine."""

import heapq
from bisect import bisect_right
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from hopsolve_api import JobShop, Schedule
from hopsolve_api.problems.shop_calendar import Spans

_NEVER = Spans(np.zeros(0), np.zeros(0))


class _Pauses:
    """Spans of time in which work stands still."""

    def __init__(self, spans: Spans):
        self._starts = [*spans.starts.tolist(), np.inf]
        self._ends = spans.ends.tolist()

    def next_span(self, moment):
        """The first span that ends after the moment."""
        at = bisect_right(self._ends, moment)
        if at == len(self._ends):
            return np.inf, np.inf
        return self._starts[at], self._ends[at]

    def end_of_work(self, moment, work):
        while True:
            pause_start, pause_end = self.next_span(moment)
            if work == 0 or moment + work <= pause_start:
                return moment + work
            work -= max(0, pause_start - moment)
            moment = pause_end


class _Machine:
    def __init__(self, calendar):
        breaks, downtime, closed = calendar or (_NEVER, _NEVER, _NEVER)
        self.breaks = _Pauses(breaks)
        self.downtime = _Pauses(downtime)
        self.closed = _Pauses(closed)
        self.last_operation = None
        self.free_from = 0

    def earliest_start(self, moment, duration):
        while True:
            closed_from, closed_to = self.closed.next_span(moment)
            down_from, down_to = self.downtime.next_span(moment)
            if closed_from <= moment:
                moment = closed_to
            elif down_from < self.breaks.end_of_work(moment, duration):
                moment = down_to
            else:
                return moment


class _Slot(NamedTuple):
    end: float
    start: float
    choice: int


class _Floor:
    """A plan in the making. It heeds every rule but pins and deadlines. Durations are above 0 and closures end."""

    def __init__(self, problem: JobShop):
        self._problem = problem
        self._shop = problem.operations
        self._rules = problem.rules
        self._machines = [_Machine(self._rules.calendars.get(machine)) for machine in range(problem.machine_count)]
        self._jobs = self._shop.job_of_each()
        self._starts = np.zeros(len(self._jobs))
        self._ends = np.zeros(len(self._jobs))
        self._choices = np.zeros(len(self._jobs), np.int64)
        self._awaited = defaultdict(list)  # by a job's first operation: the last ones of the jobs before it
        for first, second in self._rules.precedences.tolist():
            self._awaited[self._shop.job_starts[second]].append(self._shop.job_starts[first + 1] - 1)

    def choices(self, operation):
        return range(self._shop.choice_starts[operation], self._shop.choice_starts[operation + 1])

    def ready(self, operation):
        """When its job lets it start. All that it waits for must have been placed."""
        job = self._jobs[operation]
        if operation > self._shop.job_starts[job]:
            return self._ends[operation - 1] + self._rules.waits[operation - 1]
        return max([self._shop.releases[job], *self._ends[self._awaited[operation]]])

    def slot(self, operation, choice, not_before):
        number = self._shop.machines[choice]
        machine = self._machines[number]
        duration = self._shop.durations[choice]
        start = max(not_before, self.ready(operation))
        if machine.last_operation is not None:
            setup = self._rules.setups(number, machine.last_operation, operation)
            start = max(start, machine.closed.end_of_work(machine.free_from, setup))
        start = machine.earliest_start(start, duration)
        return _Slot(machine.breaks.end_of_work(start, duration), start, choice)

    def place(self, operation, slot):
        machine = self._machines[self._shop.machines[slot.choice]]
        machine.last_operation = operation
        machine.free_from = slot.end
        self._starts[operation] = slot.start
        self._ends[operation] = slot.end
        self._choices[operation] = slot.choice

    def dispatch(self, operations):
        """Place the operations as they become ready, each on the machine that ends it first."""
        waiting = set(operations)
        followers = defaultdict(list)
        blockers = {}
        for operation in operations:
            is_first = operation == self._shop.job_starts[self._jobs[operation]]
            before = self._awaited[operation] if is_first else [operation - 1]
            blockers[operation] = waiting.intersection(before)
            for other in blockers[operation]:
                followers[other].append(operation)
        queue = sorted((self.ready(operation), operation) for operation in operations if not blockers[operation])
        while queue:
            _, operation = heapq.heappop(queue)
            slots = [self.slot(operation, choice, self._rules.now) for choice in self.choices(operation)]
            self.place(operation, min(slots))
            for follower in followers[operation]:
                blockers[follower].remove(operation)
                if not blockers[follower]:
                    heapq.heappush(queue, (self.ready(follower), follower))

    def schedule(self):
        return self._problem.schedule(self._starts, self._choices)


def as_previous(schedule: Schedule) -> list[list[float]]:
    return [
        [job, step, schedule.machines[job][step], start]
        for job, starts in enumerate(schedule.starts)
        for step, start in enumerate(starts)
    ]


def pushed_back(problem: JobShop) -> Schedule:
    """Keep the previous plan's machines and order, start nothing earlier than it did, and put new orders last.

    With no previous plan, that is first come, first served.
    """
    return _in_previous_order(problem, not_before=problem.rules.previous.starts)


def closed_up(problem: JobShop) -> Schedule:
    """Keep the previous plan's machines and order, and start all as early as can be, but not before a pin."""
    return _in_previous_order(problem, not_before=problem.rules.pinned.starts)


def _in_previous_order(problem, not_before):
    floor = _Floor(problem)
    previous = problem.rules.previous
    machines = problem.operations.machines
    planned = np.flatnonzero(previous.are_given)
    for operation in planned[np.argsort(previous.starts[planned], kind="stable")].tolist():
        choice = next(choice for choice in floor.choices(operation) if machines[choice] == previous.machines[operation])
        floor.place(operation, floor.slot(operation, choice, not_before[operation]))
    floor.dispatch(np.flatnonzero(~previous.are_given).tolist())
    return floor.schedule()
