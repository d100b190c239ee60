"""Walks through a plan in the order of time, to tell what each operation has to wait for."""

import math
from collections import defaultdict

import numpy as np

from hopsolve_api.problems.shop_calendar import MachineCalendar, Spans
from hopsolve_api.problems.shop_records import Operations
from hopsolve_api.problems.shop_rules import ShopRules

_NEVER = Spans(np.zeros(0), np.zeros(0))
_ALWAYS_WORKING = MachineCalendar(_NEVER, _NEVER, _NEVER)


def next_span(spans: Spans, moment: float) -> tuple[float, float]:
    """The first span that ends after the moment, or one that never begins."""
    at = int(spans.ends.searchsorted(moment, "right"))
    if at == len(spans.ends):
        return math.inf, math.inf
    return float(spans.starts[at]), float(spans.ends[at])


def time_outside(spans: Spans, start: float, end: float) -> float:
    """How much of the time from `start` to `end` lies in no span."""
    first, last = spans.time_outside(np.array([start, end])).tolist()
    return float(last - first)


def calendar_of(rules: ShopRules, machine: int) -> MachineCalendar:
    return rules.calendars.get(machine, _ALWAYS_WORKING)


class Sweep:
    """Operations are placed from the earliest to the latest. One that is not placed holds up no other."""

    def __init__(self, shop: Operations, rules: ShopRules) -> None:
        self._rules = rules
        self.ends: dict[int, float] = {}  # of the operations that are placed
        self.last_on: dict[int, int] = {}  # the latest operation of each machine
        firsts = shop.job_starts.tolist()
        self._releases = dict(zip(firsts[:-1], shop.releases.tolist(), strict=True))  # by a job's first operation
        self._awaited_jobs: dict[int, list[int]] = defaultdict(list)  # likewise: their last operations
        for first, second in rules.precedences.tolist():
            self._awaited_jobs[firsts[second]].append(firsts[first + 1] - 1)

    def place(self, operation: int, machine: int, duration: float, end: float) -> None:
        self.ends[operation] = end
        if duration > 0:
            self.last_on[machine] = operation

    def awaited(self, operation: int) -> list[int]:
        """The step before it, or the last steps of the jobs that its job follows."""
        return self._awaited_jobs[operation] if operation in self._releases else [operation - 1]

    def release(self, operation: int) -> float:
        return float(self._releases.get(operation, 0))

    def free_after(self, operation: int) -> float:
        """When a placed operation and the wait after it are over."""
        return self.ends[operation] + float(self._rules.waits[operation])

    def job_free(self, operation: int) -> float:
        placed = [other for other in self.awaited(operation) if other in self.ends]
        return max([self.release(operation), *map(self.free_after, placed)])

    def machine_free(self, operation: int, machine: int) -> float:
        """When the machine's latest operation is over, and the setup for this one too."""
        if machine not in self.last_on:
            return 0
        before = self.last_on[machine]
        setup = self._rules.setups(np.array(machine), np.array(before), np.array(operation))
        return self.end_of_work(calendar_of(self._rules, machine).closed, self.ends[before], float(setup))

    def end_of_work(self, pauses: Spans, start: float, work: float) -> float:
        pause_start, _ = next_span(pauses, start)
        if work == 0 or start + work <= pause_start:
            return start + work
        return float(pauses.ends_of_work(np.array([start]), np.array([work]), self._rules.tolerance)[0])

    def place_unrounded(self, operation: int, machine: int, duration: float, start: float, slack: float) -> float:
        """Place an operation whose start may be off by less than `slack`, and return the start that was meant.

        That is its pin, the latest moment nearby that it could have waited for, or one that ends it at closing time.
        """
        rules = self._rules
        calendar = calendar_of(rules, machine)
        awaited = [self.job_free(operation), rules.now]
        if rules.previous.machines[operation] == machine:
            awaited.append(float(rules.previous.starts[operation]))
        if duration > 0:
            _, reopening = next_span(calendar.closed, start - slack)
            awaited += [self.machine_free(operation, machine), reopening]
        closing, _ = next_span(calendar.closed, start + slack)
        near = [moment for moment in awaited if abs(moment - start) < slack]
        pinned_start = float(rules.pinned.starts[operation])
        if rules.pinned.machines[operation] == machine and abs(pinned_start - start) < slack:
            start = pinned_start
        elif near:
            start = max(near)
        elif abs(closing - duration - start) < slack:
            start = closing - duration
        self.place(operation, machine, duration, self.end_of_work(calendar.breaks, start, duration))
        return start
