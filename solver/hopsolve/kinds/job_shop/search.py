"""One thread's search for a schedule: a population seeded by the network, improved by tabu search."""

import math
from functools import partial

from hopsolve.compiled.lanes import LANES
from hopsolve.kinds.base import SearchThread
from hopsolve.kinds.job_shop import decode, encode, genes, polish
from hopsolve.kinds.job_shop.bound import lower_bound
from hopsolve.kinds.job_shop.parameters import Parameters, Range
from hopsolve.kinds.job_shop.relax import AnnealRequest, anneal
from hopsolve.kinds.job_shop.shop import Timetable
from hopsolve.kinds.job_shop.translation import Translation
from hopsolve.kinds.memetic import MemeticSearch, Pace
from hopsolve.network.chains import step_seconds
from hopsolve.search.budget import Budget
from hopsolve.search.candidate import Candidate
from hopsolve.search.population import Member, Population

_ROUGH_ROUND = 1
_SEEDING_ROUND = 2

# Nominal costs, in list schedules.
_SHORTEST_ROUND = 40
_GREEDY_COST = 2
_KEPT_FOR_POLISH = 20  # with less left, the control makes no further start


class SearchContext:
    """What the threads of one solve have in common."""

    def __init__(self, translation: Translation, parameters: Parameters) -> None:
        shop = translation.shop
        self.translation = translation
        self.parameters = parameters
        self.floor = lower_bound(shop)  # in ticks
        self.population = Population[Timetable](partial(genes.distances, machine_distance=parameters.machine_distance))
        bins = self.floor / encode.bin_width(shop, self.floor, parameters.most_neurons, parameters)
        self.step_seconds = step_seconds(bins * shop.choice_count, rows=0)  # on the finest bins

    def candidate(self, timetable: Timetable) -> Candidate:
        return Candidate(self.translation.objective(timetable.makespan), timetable)


class ShopSearch(MemeticSearch[Timetable]):
    replicas = LANES

    def __init__(self, context: SearchContext, thread: SearchThread) -> None:
        self._context = context
        self._shop = context.translation.shop
        self._parameters = parameters = context.parameters
        pace = Pace(
            size=self._shop.operation_count,
            iteration_seconds=polish.iteration_seconds(self._shop),
            crowding=parameters.crowding,
            generations=parameters.generations,
            spacing=parameters.spacing,
            breeding_share=parameters.breeding_share,
        )
        super().__init__(context.population, thread, pace)
        self.shortest_round = _SHORTEST_ROUND * decode.seconds(self._shop)
        self._best_unaided: Timetable | None = None  # the best that the network reached alone

    def relax(self, budget: Budget) -> Candidate:
        if self._shop.operation_count == 0:
            return self.construct(budget)._replace(guided=True)
        self.begin_round(budget)
        request = self._next_anneal(budget)
        best, *others = anneal(self._context.translation, request, self._parameters, self.thread, budget)
        guided = self.thread.options.polish and request.guide is not None
        if not guided and (self._best_unaided is None or best.makespan < self._best_unaided.makespan):
            self._best_unaided = best
        return self.scored(best)._replace(guided=guided, siblings=others[: self._siblings_wanted(later=1)])

    def _next_anneal(self, budget: Budget) -> AnnealRequest:
        """A rough anneal finds the horizon, a long one seeds the population, and later ones refine.

        An anneal without a guide counts as the network's own, so it learns nothing from polished schedules.
        """
        if self._best_unaided is None:
            return self._rough_anneal()
        if not self.thread.options.polish:
            return self._unpolished_anneal(self._best_unaided, budget)
        if self.round <= _SEEDING_ROUND or not self.population.members:
            return self._seeding_anneal(self._best_unaided, budget)
        return self._refining_anneal(budget)

    def _rough_anneal(self) -> AnnealRequest:
        parameters = self._parameters
        floor = self._context.floor
        greedy = decode.greedy(self._shop, self.rng, parameters)
        longest = parameters.rough_bound_weight * floor + parameters.rough_greedy_weight * greedy.makespan
        seconds = min(parameters.rough_share * self.total, parameters.rough_steps * self._context.step_seconds)
        return AnnealRequest(floor, max(floor, longest), seconds, guide=None)

    def _seeding_anneal(self, rough: Timetable, budget: Budget) -> AnnealRequest:
        floor = self._context.floor
        shortest, longest = (floor + share * (rough.makespan - floor) for share in self._parameters.seeding_horizons)
        seconds = min(budget.left / 2, self._parameters.seeding_share * self.total)
        return AnnealRequest(shortest, longest, seconds, guide=None)

    def _refining_anneal(self, budget: Budget) -> AnnealRequest:
        shortest, longest = self._horizons(self.population.members[0].cost, self._parameters.refining_horizons)
        seconds = min(budget.left / 2, self._parameters.refining_share * self.total)
        parent, _ = self.population.parents(self.rng)
        return AnnealRequest(shortest, longest, seconds, guide=parent.state)

    def _unpolished_anneal(self, best: Timetable, budget: Budget) -> AnnealRequest:
        parameters = self._parameters
        shortest, longest = self._horizons(best.makespan, parameters.unpolished_horizons)
        is_late = budget.left < parameters.unpolished_guided_part * self.total
        is_restart = self.round % parameters.unpolished_restart_rounds == 0
        if is_late and not is_restart:
            seconds = min(budget.left, parameters.unpolished_guided_share * self.total)
            return AnnealRequest(shortest, longest, seconds, guide=best)
        seconds = min(budget.left, parameters.unpolished_share * self.total)
        return AnnealRequest(shortest, longest, seconds, guide=None)

    def _horizons(self, makespan: float, shares: Range) -> Range:
        shortest, longest = (max(self._context.floor, share * makespan) for share in shares)
        return shortest, longest

    def construct(self, budget: Budget) -> Candidate:
        """Make as many greedy schedules as an anneal has replicas."""
        self.begin_round(budget)
        seconds = decode.seconds(self._shop)
        timetables = []
        for _ in range(LANES):
            timetables.append(decode.greedy(self._shop, self.rng, self._parameters))
            budget.spend(_GREEDY_COST * seconds)
            if budget.left < _KEPT_FOR_POLISH * seconds:
                break
        best, *others = sorted(timetables, key=lambda timetable: timetable.makespan)
        return self.scored(best)._replace(siblings=others[: self._siblings_wanted(later=0)])

    def _siblings_wanted(self, later: int) -> int:
        """How many of a round's other timetables to polish beside its best; `later` once the population is seeded."""
        if self.round == _ROUGH_ROUND:
            return 0
        if self.round == _SEEDING_ROUND:
            return math.ceil(self.capacity / self.sharers) - 1
        return later

    def walk(self, start: Timetable) -> polish.TabuSearch:
        tenure = int(self.rng.integers(*self._parameters.tenures, endpoint=True))
        return polish.TabuSearch(
            self._shop, start, self._parameters, random=self.random, tenure=tenure, floor=self._context.floor
        )

    def member(self, state: Timetable) -> Member[Timetable]:
        return Member(state.makespan, state, genes.of(self._shop, state))

    def scored(self, state: Timetable) -> Candidate:
        return self._context.candidate(state)

    def crossed(self, first: Member[Timetable], second: Member[Timetable]) -> Timetable:
        return decode.list_schedule(self._shop, *genes.blended(self._shop, first.state, second.state, self.rng))
