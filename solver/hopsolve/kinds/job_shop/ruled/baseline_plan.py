"""A schedule as the baseline holds it, and what it would cost to shift each of its operations."""

from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hopsolve.kinds.job_shop.ruled.baseline_shop import ListedShop
from hopsolve.kinds.job_shop.ruled.calendars import NEVER
from hopsolve.kinds.job_shop.ruled.rules import NONE, Flags, held_in, order_of, scored
from hopsolve.kinds.job_shop.ruled.timing import Arrangement, in_lists, time_in_order
from hopsolve.kinds.job_shop.shop import F64, I64


class Aim(Enum):
    """What a model asks for."""

    REPAIR = auto()  # to pass the limits by less
    VALIDITY = auto()  # any schedule within the limits
    COST = auto()
    SHORTNESS = auto()  # a shorter makespan, with no job late and no more moves


class Outlook(NamedTuple):
    """Per operation, how its start bears on an aim if all machines keep their order."""

    last_starts: list[int]  # any later, and a limit is broken or another operation must move
    free_starts: list[int]  # any later, and the aim suffers
    prices: list[float]  # per tick, of starting sooner or later


class TimedPlan:
    """An arrangement with its earliest times."""

    def __init__(self, listed: ListedShop, arrangement: Arrangement) -> None:
        shop = listed.translation.shop
        rules = listed.translation.rules
        self.listed = listed
        self.score, self.timetable = scored(shop, rules, time_in_order(listed.shop, listed.rules, arrangement))
        self.order = order_of(shop, rules, self.timetable)
        self.held = held_in(rules, self.timetable)
        self.machines = shop.machines[self.timetable.choices]  # per operation
        self.times = in_lists(self.timetable)
        self._outlooks: dict[Aim, Outlook] = {}

    @property
    def is_valid(self) -> bool:
        return self.score.violation == 0

    @cached_property
    def is_punctual(self) -> bool:
        """Whether the goal is about lateness, and no job that counts is late."""
        rules = self.listed.translation.rules
        return rules.makespan_weight == 0 and not self._prices_of_ends(Aim.COST).any()

    @cached_property
    def has_stayed(self) -> Flags:
        stayed: Flags = self.held & (self.timetable.starts == self.listed.translation.rules.previous_starts)
        return stayed

    @cached_property
    def machine_before(self) -> list[int]:
        """Per operation: the one before it on its machine, or `NONE`."""
        by_machine = self.order[np.argsort(self.machines[self.order], kind="stable")]
        before = np.full(len(by_machine), NONE)
        are_neighbours = np.diff(self.machines[by_machine]) == 0
        before[by_machine[1:][are_neighbours]] = by_machine[:-1][are_neighbours]
        listed: list[int] = before.tolist()
        return listed

    @cached_property
    def causes(self) -> list[int]:
        """Per operation: the one that keeps it from starting sooner, or `NONE`."""
        listed = self.listed
        starts, ends, choices = self.times
        causes = []
        for operation, machine in enumerate(self.machines.tolist()):
            clock = listed.clocks[machine]
            cause = NONE
            ready = listed.rules.floors[operation]
            for link in listed.awaited[operation]:
                if ends[link.operation] + link.wait > ready:
                    cause = link.operation
                    ready = ends[cause] + link.wait
            before = self.machine_before[operation]
            if before != NONE and ready < starts[operation]:
                set_up = clock.work_by(ends[before]) + listed.setup(choices[before], operation)
                if set_up > clock.work_by(ready):
                    cause = before
            causes.append(cause)
        for operation in np.flatnonzero(self.has_stayed).tolist():
            causes[operation] = NONE
        return causes

    def minds_makespan(self, aim: Aim) -> bool:
        return aim is Aim.SHORTNESS or (aim is Aim.COST and self.listed.rules.makespan_weight > 0)

    def outlook(self, aim: Aim) -> Outlook:
        if aim not in self._outlooks:
            last_starts = self._latest_starts(self._last_ends(aim))
            free_starts = self._latest_starts(self._free_ends(aim))
            self._outlooks[aim] = Outlook(last_starts, free_starts, self._prices(aim))
        return self._outlooks[aim]

    def _dues(self) -> I64:
        """Per operation."""
        rules = self.listed.translation.rules
        dues = np.full(len(self.order), NEVER)
        dues[self.listed.last_operations] = np.where(rules.weights > 0, rules.dues, NEVER)
        return dues

    def _limits(self) -> I64:
        """Per operation."""
        return self.listed.translation.rules.limits[self.timetable.choices]

    def _last_ends(self, aim: Aim) -> I64:
        if aim is Aim.REPAIR:
            return np.full(len(self.order), NEVER)
        ends = np.where(self.has_stayed, self.timetable.ends, self._limits())
        return np.minimum(ends, self._dues()) if aim is Aim.SHORTNESS else ends

    def _free_ends(self, aim: Aim) -> I64:
        if self.minds_makespan(aim):
            return np.full(len(self.order), self.score.makespan)
        return np.maximum(self.timetable.ends, self._limits() if aim is Aim.REPAIR else self._dues())

    def _latest_starts(self, last_ends: I64) -> list[int]:
        """Time the plan backwards. A start that nothing limits is `NEVER`."""
        listed = self.listed
        choices = self.times.choices
        starts = [NEVER] * len(self.order)
        if last_ends.min() == NEVER:
            return starts
        ends = last_ends.tolist()
        last_work = [NEVER] * len(self.order)  # as the next operation on the machine allows
        for operation in self.order[::-1].tolist():
            end = ends[operation]
            for link in listed.followers[operation]:
                if starts[link.operation] < NEVER:
                    end = min(end, starts[link.operation] - link.wait)
            if end == NEVER and last_work[operation] == NEVER:
                continue
            choice = choices[operation]
            clock = listed.clocks[listed.shop.machines[choice]]
            work = clock.latest_start(min(clock.work_by(end), last_work[operation]), listed.shop.durations[choice])
            starts[operation] = clock.start_at(work)
            before = self.machine_before[operation]
            if before != NONE:
                last_work[before] = work - listed.setup(choices[before], operation)
        return starts

    def _prices_of_ends(self, aim: Aim) -> F64:
        """Per operation: what its own end costs for each tick."""
        ends = self.timetable.ends
        if aim is Aim.REPAIR:
            return (ends > self._limits()).astype(np.float64)
        if self.minds_makespan(aim):
            return np.where(ends == self.score.makespan, 1.0, 0.0)
        translation = self.listed.translation
        return np.where(ends > self._dues(), translation.rules.weights[translation.shop.jobs], 0)

    def _prices(self, aim: Aim) -> list[float]:
        """Each operation hands its price on to its cause."""
        prices: list[float] = self._prices_of_ends(aim).tolist()
        causes = self.causes
        for operation in self.order[::-1].tolist():
            if causes[operation] != NONE:
                prices[causes[operation]] += prices[operation]
        return prices
