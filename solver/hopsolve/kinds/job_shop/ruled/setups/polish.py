"""Chooses between the two anneals, and runs them within a budget."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np

from hopsolve.compiled.jit import U64
from hopsolve.kinds.job_shop.ruled.calendars import NEVER
from hopsolve.kinds.job_shop.ruled.rules import Rules
from hopsolve.kinds.job_shop.ruled.setups import operation_search, order_search
from hopsolve.kinds.job_shop.ruled.setups.operation_search import OperationSearch
from hopsolve.kinds.job_shop.ruled.setups.order_search import OrderSearch
from hopsolve.kinds.job_shop.ruled.setups.parameters import SetupParameters
from hopsolve.kinds.job_shop.shop import Shop, Timetable
from hopsolve.search.budget import CALL_SECONDS, CHUNK_SECONDS, Budget

_EXACT_FLOATS = 1 << 53  # the sweeps add ticks as floats
_SETTING_UP_SECONDS = 2e-4  # nominal, of one anneal


def applies(shop: Shop, rules: Rules) -> bool:
    """Tell whether the goal is the makespan, and the only rules are setups, waits, releases and `now`."""
    longest_turn = float(shop.durations.max()) + float(rules.setup_times.max()) + float(rules.waits.max())
    return bool(
        rules.makespan_weight > 0
        and not rules.weights.any()
        and not rules.has_calendars
        and not rules.has_moves
        and not rules.is_pinned.any()
        and len(rules.predecessors.jobs) == 0
        and np.all(rules.limits >= NEVER)
        and rules.floors.max() + longest_turn * shop.operation_count < _EXACT_FLOATS
    )


def useful_seconds(shop: Shop, parameters: SetupParameters) -> float:
    """Return the longest budget that one polish should have."""
    return parameters.seconds_per_squared_operation * shop.operation_count**2


class Annealed(Protocol):
    iteration_seconds: float  # nominal

    def run(self, iterations: int, progress: float) -> None:
        """The progress of the anneal is from 0 to 1."""

    @property
    def cost(self) -> int:
        """The makespan of the best timetable so far."""

    def best(self) -> Timetable:
        """Return that timetable."""


class SetupPolish:
    """One thread's polish of a shop to which it `applies`."""

    def __init__(self, shop: Shop, rules: Rules, parameters: SetupParameters, random: U64) -> None:
        self._shop = shop
        self._rules = rules
        self._parameters = parameters
        self._random = random
        self._is_flow = order_search.suits(shop, parameters)

    def improve(self, start: Timetable, budget: Budget, *, is_seeded: bool) -> Iterator[Timetable]:
        """Spend the whole budget, and yield ever shorter timetables. `is_seeded` if the start is from the network."""
        if self._is_flow:
            timetables = self._anneal_a_flow(start, budget)
        else:
            timetables = self._sweep(start, budget, self._seeded_progress(budget) if is_seeded else 0.0)
        makespan = start.makespan
        for timetable in timetables:
            if timetable.makespan < makespan:
                makespan = timetable.makespan
                yield timetable

    def _seeded_progress(self, budget: Budget) -> float:
        """The fewer sweeps there is time for, the more of the network's order is worth keeping."""
        iterations = budget.left / operation_search.iteration_seconds(self._shop)
        ample = self._parameters.ample_sweeps * self._shop.operation_count
        return self._parameters.seeded_progress * max(1 - iterations / ample, 0.0)

    def _anneal_a_flow(self, start: Timetable, budget: Budget) -> Iterator[Timetable]:
        """Long setups on few machines favour the sweeps, and batches or many machines one order of jobs."""
        trial_seconds = self._parameters.trial_share * budget.left
        ordered = start
        for ordered in self._reorder(start, budget.part(trial_seconds)):
            yield ordered
        swept = start
        for swept in self._sweep(start, budget.part(trial_seconds), first_progress=0.0):
            yield swept
        if ordered.makespan < swept.makespan:
            yield from self._reorder(ordered, budget)
        else:
            yield from self._sweep(swept, budget, first_progress=0.0)

    def _sweep(self, start: Timetable, budget: Budget, first_progress: float) -> Iterator[Timetable]:
        if not budget.over:
            search = OperationSearch(self._shop, self._rules, start, self._parameters, self._random)
            yield from self._anneal(search, budget, first_progress)

    def _reorder(self, start: Timetable, budget: Budget) -> Iterator[Timetable]:
        if budget.over:
            return
        parameters = self._parameters
        search = OrderSearch(self._shop, self._rules, start, parameters, self._random)
        yield search.best()
        yield from self._anneal(search, budget.part((1 - parameters.finish_share) * budget.left), first_progress=0.0)
        yield from self._sweep(search.best(), budget, parameters.finish_progress)

    def _anneal(self, search: Annealed, budget: Budget, first_progress: float) -> Iterator[Timetable]:
        """Cool so that the anneal ends with the budget. Yield each new best timetable."""
        budget.spend(_SETTING_UP_SECONDS)
        total = budget.left
        chunk_seconds = min(CHUNK_SECONDS, total / self._parameters.stages)
        iterations = 1 + int(chunk_seconds / search.iteration_seconds)
        cost = search.cost
        while (left := budget.left) > 0:
            search.run(iterations, 1 - (1 - first_progress) * left / total)
            budget.spend(CALL_SECONDS + iterations * search.iteration_seconds)
            if search.cost < cost:
                cost = search.cost
                yield search.best()
