"""A shop with rules as the baseline reads it: one operation at a time, in plain Python."""

import math
from bisect import bisect_left, bisect_right
from typing import NamedTuple

import numpy as np

from hopsolve.kinds.job_shop.ruled.calendars import ALWAYS_OPEN, Calendars, windows_of
from hopsolve.kinds.job_shop.ruled.timing import in_lists
from hopsolve.kinds.job_shop.ruled.translation import RuledTranslation
from hopsolve.kinds.job_shop.shop import I64
from hopsolve_api import JobShop


class WorkClock:
    """A clock that stops while a machine is closed. Its reading is called work. Closure `k` follows window `k`."""

    def __init__(self, calendars: Calendars, calendar: int) -> None:
        self.opens = [0]  # per window
        self.lags = [0]  # per window: by how much the work is behind the time
        self.closes: list[int] = []  # per closure
        self.pauses: list[int] = []  # per closure: the work at it
        self.stops: list[int] = []  # the pauses that no operation may lie across
        if calendar == ALWAYS_OPEN:
            return
        own = windows_of(calendars, calendar)
        self.opens = calendars.opens[own].tolist()
        self.lags = (calendars.opens[own] - calendars.work_at_open[own]).tolist()
        self.closes = calendars.closes[own][:-1].tolist()
        self.pauses = calendars.work_at_close[own][:-1].tolist()
        self.stops = np.unique(calendars.work_at_downtime[own])[:-1].tolist()

    def work_by(self, moment: int) -> int:
        window = bisect_right(self.closes, moment)
        return max(moment, self.opens[window]) - self.lags[window]

    def window_of_start(self, work: int) -> int:
        return bisect_right(self.pauses, work)

    def window_of_end(self, work: int) -> int:
        return bisect_left(self.pauses, work)

    def start_at(self, work: int) -> int:
        return work + self.lags[self.window_of_start(work)]

    def end_at(self, work: int) -> int:
        return work + self.lags[self.window_of_end(work)]

    def stops_between(self, first_work: int, last_work: int) -> list[int]:
        """Both ends are left out."""
        return self.stops[bisect_right(self.stops, first_work) : bisect_left(self.stops, last_work)]

    def latest_start(self, last_work: int, duration: int) -> int:
        """Return the most work at which an operation can start, if it is to end by `last_work`."""
        while self.stops and (stops := self.stops_between(last_work - duration, last_work)):
            last_work = stops[0]
        return last_work - duration


class Link(NamedTuple):
    """The other of two operations, of which one starts at least `wait` after the end of the other."""

    operation: int
    wait: int


class ListedShop:
    """`shop` and `rules` hold lists in place of the arrays of those in `translation`."""

    def __init__(self, problem: JobShop) -> None:
        translation = RuledTranslation(problem)
        self.translation = translation
        self.shop = in_lists(translation.shop)
        self.rules = in_lists(translation.rules)
        self.has_setups = translation.rules.has_setups
        self.has_moves = translation.rules.has_moves
        self.horizon = math.ceil(problem.rules.horizon * translation.scale)  # no operation need end later
        self.last_operations: I64 = translation.shop.job_starts[1:] - 1  # per job
        self.mean_duration = max(float(translation.shop.shortest_durations().mean()), 1.0)
        calendars = translation.rules.calendars
        of_machines = calendars.of_machines.tolist()
        clocks = {calendar: WorkClock(calendars, calendar) for calendar in set(of_machines)}
        self.clocks = [clocks[calendar] for calendar in of_machines]  # per machine
        # Per operation, in its own job and in others.
        self.awaited: list[list[Link]] = [[] for _ in self.shop.jobs]
        self.followers: list[list[Link]] = [[] for _ in self.shop.jobs]
        self._link_operations()

    def _link_operations(self) -> None:
        job_starts = self.shop.job_starts
        predecessors = self.rules.predecessors
        for job in range(self.shop.job_count):
            first = job_starts[job]
            for other in predecessors.jobs[predecessors.starts[job] : predecessors.starts[job + 1]]:
                self._link(job_starts[other + 1] - 1, first)
            for operation in range(first + 1, job_starts[job + 1]):
                self._link(operation - 1, operation)

    def _link(self, before: int, after: int) -> None:
        wait = self.rules.waits[before]
        self.awaited[after].append(Link(before, wait))
        self.followers[before].append(Link(after, wait))

    def setup(self, choice_before: int, operation: int) -> int:
        setup: int = self.rules.setup_times[self.rules.setup_rows[choice_before] + self.rules.families[operation]]
        return setup

    def in_job_order(self) -> list[int]:
        """Return the operations, each after all that it waits for."""
        translation = self.translation
        order: list[int] = np.argsort(translation.rules.job_ranks[translation.shop.jobs], kind="stable").tolist()
        return order

    def sorted_by(self, keys: I64) -> I64:
        """Order the operations by their keys. One that would come before an operation that it waits for follows it."""
        order = self.in_job_order()
        raised = keys.tolist()
        for operation in order:
            for link in self.awaited[operation]:
                raised[operation] = max(raised[operation], raised[link.operation])
        return np.array(sorted(order, key=raised.__getitem__))
