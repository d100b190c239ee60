"""One thread's search under rules: a population seeded by the network, improved by the polish, and bred."""

from collections.abc import Iterator

import numpy as np

from hopsolve.compiled.noise import new_stream
from hopsolve.kinds.base import Search, SearchThread
from hopsolve.kinds.job_shop import genes
from hopsolve.kinds.job_shop.ruled import construct, decode, mending, polish
from hopsolve.kinds.job_shop.ruled.context import Phase, RuledContext
from hopsolve.kinds.job_shop.ruled.decode import Preferences
from hopsolve.kinds.job_shop.ruled.pacing import Pacing
from hopsolve.kinds.job_shop.ruled.relax import AnnealRequest, ShopAnneal
from hopsolve.kinds.job_shop.ruled.rules import NONE, ScoredTimetable, best_of, scored
from hopsolve.kinds.job_shop.ruled.setups.polish import SetupPolish
from hopsolve.search.budget import Budget
from hopsolve.search.candidate import Candidate
from hopsolve.search.population import Member, Population

_ROUGH_ROUND = 1
_SEEDING_ROUND = 2

# Nominal costs, in list schedules.
_SHORTEST_ROUND = 10
_GREEDY_COST = 2


class RuledSearch(Search):
    def __init__(self, context: RuledContext, thread: SearchThread) -> None:
        self._context = context
        self._parameters = context.parameters
        self._thread = thread
        self._rng = thread.rng
        self._random = new_stream(thread.rng)
        self._shop = context.translation.shop
        self.shortest_round = _SHORTEST_ROUND * decode.seconds(self._shop)
        self._enter(context.first_phase)

    def _enter(self, phase: Phase) -> None:
        """Under a time limit the threads share a population. Under `steps` each has its own, so that runs repeat."""
        self._phase = phase
        self._outline = phase.outline
        is_shared = self._thread.options.steps is None
        self._population = phase.population if is_shared else Population(phase.population.distance)
        self._round = 0
        self._best_unaided: ScoredTimetable | None = None  # the best that the network reached alone

    @property
    def _is_in_first_phase(self) -> bool:
        return self._phase is self._context.first_phase

    def _begin_round(self, budget: Budget) -> None:
        if self._round == 0:
            self._pacing = Pacing(self._phase, self._parameters, budget.left, self._rng)
        self._round += 1

    def _candidate(self, state: ScoredTimetable) -> Candidate:
        if not self._is_in_first_phase:
            state = scored(self._shop, self._context.translation.rules, state.timetable)
        return self._context.candidate(state)

    def _ends_phase(self, candidate: Candidate) -> bool:
        """Tell whether it is the first in which nothing is late."""
        return self._is_in_first_phase and candidate.is_valid and candidate.tiebreak > 0

    def _state(self, candidate: Candidate) -> ScoredTimetable:
        return scored(self._shop, self._outline.rules, candidate.state.timetable)

    def relax(self, budget: Budget) -> Candidate:
        self._begin_round(budget)
        request = self._next_anneal(budget)
        parameters = self._pacing.network_parameters(varied=self._round > _SEEDING_ROUND)
        best = ShopAnneal(self._outline, request, parameters, self._thread).run(budget)
        if not self._thread.options.polish:  # its own timetables then make up the population
            self._add(best, apart=0)
        elif request.guide is not None or not self._is_in_first_phase:
            return self._candidate(best)._replace(guided=True)
        self._best_unaided = best if self._best_unaided is None else best_of(self._best_unaided, best)
        return self._candidate(best)

    def _next_anneal(self, budget: Budget) -> AnnealRequest:
        """A rough anneal finds the horizon, and later ones seed the population. After that, most refine a member."""
        pacing = self._pacing
        seconds = pacing.anneal_seconds(budget.left)
        members = self._population.members
        if members and not pacing.is_seeding(budget.left) and self._rng.random() < self._parameters.guided_share:
            guide = self._population.parents(self._rng)[0].state
            return pacing.request(guide, self._parameters.guided_length * seconds)._replace(guide=guide.timetable)
        if self._best_unaided is not None:
            return pacing.request(self._best_unaided, seconds)
        if members and not self._is_in_first_phase:
            return pacing.request(members[0].state, seconds)
        return pacing.request(construct.greedy(self._outline, self._rng), min(seconds, pacing.rough_seconds))

    def construct(self, budget: Budget) -> Candidate:
        self._begin_round(budget)
        part = budget.part(self._pacing.rough_seconds)
        best = construct.greedy(self._outline, self._rng)
        for _ in range(self._parameters.greedy_starts - 1):
            if part.over:
                break
            budget.spend(_GREEDY_COST * decode.seconds(self._shop))
            best = best_of(best, construct.greedy(self._outline, self._rng))
        return self._candidate(best)

    def adopt(self, candidate: Candidate) -> None:
        if self._ends_phase(candidate):
            self._enter(self._context.last_phase)
        self._add(self._state(candidate), apart=0)

    def _add(self, state: ScoredTimetable, apart: float) -> None:
        member = Member(state.score.cost, state, genes.of(self._shop, state.timetable), state.score.violation)
        self._population.add(member, self._parameters.members, apart)

    def polish(self, start: Candidate, budget: Budget) -> Iterator[Candidate]:
        if self._ends_phase(start):
            self.adopt(start)
            return
        phase = self._phase
        state = self._state(start)
        rules = self._outline.rules
        if self._round == _ROUGH_ROUND and (rules.previous_starts != NONE).any():
            for seed in (construct.pushed_back(self._outline), construct.patched(self._outline, self._rng)):
                yield self._candidate(seed)
                state = best_of(state, seed)
        is_last_walk = self._pacing.walk_seconds() > budget.left
        if is_last_walk and (rules.has_moves or not self._is_in_first_phase) and self._population.members:
            state = best_of(state, self._population.members[0].state)  # a new start would not catch up in time
        yield from self._improve(state, budget)
        for _ in range(self._parameters.breeding):
            can_breed = self._phase is phase and len(self._population.members) > 1
            if not can_breed or budget.over or self._pacing.is_seeding(budget.left):
                return
            yield from self._improve(self._child(), budget)

    def _improve(self, start: ScoredTimetable, budget: Budget) -> Iterator[Candidate]:
        """Polish a timetable, and offer the result to the population."""
        seconds = self._pacing.walk_seconds()
        if self._round == _ROUGH_ROUND and self._thread.options.network:
            seconds = min(seconds, self._pacing.rough_seconds)
        best = start
        for best in self._polished(start, budget.part(seconds)):
            candidate = self._candidate(best)
            yield candidate
            if self._ends_phase(candidate):
                self.adopt(candidate)
                return
        self._add(best, self._parameters.spacing * budget.left / self._pacing.total)

    def _polished(self, start: ScoredTimetable, budget: Budget) -> Iterator[ScoredTimetable]:
        """Choose the polish that suits the shop, and yield ever better timetables until the budget is over."""
        if self._phase.has_only_setups:
            rules = self._outline.rules
            fast = SetupPolish(self._shop, rules, self._parameters.setups, self._random)
            for timetable in fast.improve(start.timetable, budget, is_seeded=self._thread.options.network):
                yield scored(self._shop, rules, timetable)
            return
        budget.spend(decode.seconds(self._shop))
        if start.score.violation > 0 and budget.left < self._pacing.walk_seconds() / 2:
            start = mending.limits_first(self._outline, start)
            yield start
        heat = self._pacing.heat(budget.left)
        yield from polish.Annealing(self._outline, start, self._parameters.polish, self._random, heat).improve(budget)

    def _child(self) -> ScoredTimetable:
        """Blend two members, and shift a few jobs in time, which the polish is slow to do."""
        shop = self._shop
        rules = self._outline.rules
        first, second = self._population.parents(self._rng)
        keys, choices = genes.blended(shop, first.state.timetable, second.state.timetable, self._rng)
        while self._rng.random() < self._parameters.mutation:
            shift = self._rng.normal(0, self._parameters.mutation_reach * self._outline.mean_duration)
            keys[shop.jobs == self._rng.integers(shop.job_count)] += shift
        held = rules.has_moves & (choices == rules.previous_choices) & (np.rint(keys) == rules.previous_starts)
        return decode.list_schedule(shop, rules, Preferences(keys, choices, held))
