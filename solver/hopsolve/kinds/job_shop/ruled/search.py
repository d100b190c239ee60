"""One thread's search under rules: a population seeded by the network, improved by the polish, and bred."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from hopsolve.compiled.noise import new_stream
from hopsolve.kinds.base import Search, SearchThread
from hopsolve.kinds.job_shop import genes
from hopsolve.kinds.job_shop.ruled import construct, decode, polish, relax
from hopsolve.kinds.job_shop.ruled.calendars import NEVER
from hopsolve.kinds.job_shop.ruled.decode import Preferences
from hopsolve.kinds.job_shop.ruled.encode import Aims
from hopsolve.kinds.job_shop.ruled.outline import Outline
from hopsolve.kinds.job_shop.ruled.parameters import RuledParameters
from hopsolve.kinds.job_shop.ruled.relax import AnnealRequest
from hopsolve.kinds.job_shop.ruled.rules import NONE, Rules, ScoredTimetable, scored
from hopsolve.kinds.job_shop.ruled.setups import polish as setup_polish
from hopsolve.kinds.job_shop.ruled.translation import RuledTranslation
from hopsolve.search.budget import CHUNK_SECONDS, Budget
from hopsolve.search.candidate import Candidate
from hopsolve.search.population import Member, Population

_SHORTEST_ROUND = 10  # in list schedules
_SHORTEST_WALK = 8  # in list schedules. Setting up a polish takes one, which would be all that a small shop gets
_GREEDY_STARTS = 16
_MACHINE_DISTANCE = 3
_LEAST_BUDGET = 1e-9  # seconds, so that shares of the budget are defined


class Stage:
    """What a search minimises at a time, with the population that the threads share for it."""

    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.has_only_setups = setup_polish.applies(outline.shop, outline.rules)
        self.population = Population[ScoredTimetable](partial(genes.distances, machine_distance=_MACHINE_DISTANCE))


class RuledContext:
    """What the threads of one solve have in common."""

    def __init__(self, translation: RuledTranslation, parameters: RuledParameters) -> None:
        self.translation = translation
        self.parameters = parameters
        self.first_stage = Stage(Outline(translation.shop, translation.rules))
        self.seeks_makespan = translation.problem.goal == "weighted_tardiness"  # once nothing is late
        self.last_stage = Stage(Outline(translation.shop, _on_time(translation))) if self.seeks_makespan else None

    def candidate(self, state: ScoredTimetable) -> Candidate:
        """The state is scored by the problem's own rules."""
        score = state.score
        is_tied = self.seeks_makespan and score.cost == 0
        objective = self.translation.objective(score.cost)
        return Candidate(objective, state, score.violation, tiebreak=score.makespan if is_tied else 0)


def _on_time(translation: RuledTranslation) -> Rules:
    """Return the rules under which a timetable of cost 0 keeps that cost, with the makespan as their objective."""
    shop = translation.shop
    rules = translation.rules
    dues = np.full(shop.operation_count, NEVER)
    dues[shop.job_starts[1:] - 1] = np.where(rules.weights > 0, rules.dues, NEVER)
    return rules._replace(
        limits=np.minimum(rules.limits, shop.per_choice(dues)),
        weights=np.zeros(shop.job_count),
        makespan_weight=1.0,
        move_cost=translation.problem.rules.horizon * translation.scale * rules.has_moves,  # more than any gain
    )


class RuledSearch(Search):
    def __init__(self, context: RuledContext, thread: SearchThread) -> None:
        self._context = context
        self._parameters = context.parameters
        self._thread = thread
        self._rng = thread.rng
        self._random = new_stream(thread.rng)
        self._shop = context.translation.shop
        self.shortest_round = _SHORTEST_ROUND * decode.seconds(self._shop)
        self._enter(context.first_stage)

    def _enter(self, stage: Stage) -> None:
        """Under a time limit the threads share a population. Under `steps` each has its own, so that runs repeat."""
        self._stage = stage
        self._outline = stage.outline
        is_shared = self._thread.options.steps is None
        self._population = stage.population if is_shared else Population(stage.population.distance)
        self._round = 0
        self._total = 0.0  # the budget at the stage's start
        self._best_unaided: ScoredTimetable | None = None  # the best that the network reached alone

    def _begin_round(self, budget: Budget) -> None:
        if self._round == 0:
            self._total = max(budget.left, _LEAST_BUDGET)
        self._round += 1

    def _candidate(self, state: ScoredTimetable) -> Candidate:
        if self._stage is not self._context.first_stage:
            state = scored(self._shop, self._context.translation.rules, state.timetable)
        return self._context.candidate(state)

    def _in_stage(self, candidate: Candidate) -> ScoredTimetable:
        """Move on to the last stage if nothing is late in this candidate. Return it as the stage scores it."""
        last_stage = self._context.last_stage
        if last_stage is not None and self._stage is not last_stage and candidate.is_valid and candidate.tiebreak > 0:
            self._enter(last_stage)
        return scored(self._shop, self._outline.rules, candidate.state.timetable)

    def relax(self, budget: Budget) -> Candidate:
        self._begin_round(budget)
        best = relax.ShopAnneal(self._outline, self._next_anneal(budget), self._parameters.network, self._thread).run(
            budget
        )
        if self._best_unaided is None or best.score < self._best_unaided.score:
            self._best_unaided = best
        return self._candidate(best)

    def _next_anneal(self, budget: Budget) -> AnnealRequest:
        parameters = self._parameters
        outline = self._outline
        rules = outline.rules
        known = self._best_unaided
        share = parameters.setups.network_share if self._stage.has_only_setups else parameters.anneal_share
        if known is None:
            known = construct.greedy(outline, self._rng)
            share = parameters.rough_share
        length = max(known.score.makespan, rules.previous_starts.max()) - outline.origin
        horizon = outline.origin + int(parameters.network.horizon_margin * length)
        aims = Aims(rules.weights / outline.mean_weight, rules.dues)
        if rules.makespan_weight > 0:
            aim = outline.origin + int(self._rng.uniform(0.85, 0.97) * (known.score.makespan - outline.origin))
            count = self._shop.job_count
            aims = Aims(np.full(count, parameters.network.makespan_weight), np.full(count, aim))
        return AnnealRequest(horizon, aims, min(share * self._total, 0.6 * budget.left))

    def construct(self, budget: Budget) -> Candidate:
        self._begin_round(budget)
        seconds = decode.seconds(self._shop)
        part = budget.part(self._parameters.rough_share * self._total)
        timetables = [construct.greedy(self._outline, self._rng)]
        while len(timetables) < _GREEDY_STARTS and not part.over:
            budget.spend(2 * seconds)
            timetables.append(construct.greedy(self._outline, self._rng))
        return self._candidate(min(timetables, key=lambda timetable: timetable.score))

    def adopt(self, candidate: Candidate) -> None:
        self._add(self._in_stage(candidate), apart=0)

    def _add(self, state: ScoredTimetable, apart: float) -> None:
        member = Member(state.score.cost, state, genes.of(self._shop, state.timetable), state.score.violation)
        self._population.add(member, self._parameters.members, apart)

    def polish(self, start: Candidate, budget: Budget) -> Iterator[Candidate]:
        state = self._in_stage(start)
        if self._round == 0:  # a new stage
            self._add(state, apart=0)
            return
        if self._round == 1 and (self._outline.rules.previous_starts != NONE).any():
            for seed in (construct.pushed_back(self._outline), construct.patched(self._outline, self._rng)):
                yield self._candidate(seed)
                state = min(state, seed, key=lambda timetable: timetable.score)
        stage = self._stage
        yield from self._improve(state, budget)
        for _ in range(self._parameters.breeding):
            if len(self._population.members) > 1 and self._stage is stage and not budget.over:
                yield from self._improve(self._crossed(*self._population.parents(self._rng)), budget)

    def _improve(self, start: ScoredTimetable, budget: Budget) -> Iterator[Candidate]:
        """Polish a timetable, and offer the result to the population."""
        seconds = self._parameters.walk_moves * self._shop.operation_count**2 * polish.TIMING_SECONDS
        if self._stage.has_only_setups:
            seconds = setup_polish.useful_seconds(self._shop, self._parameters.setups)
        seconds = max(seconds, _SHORTEST_WALK * decode.seconds(self._shop))
        if self._round == 1:
            seconds = min(seconds, self._parameters.rough_share * self._total)
        best = start
        for best in self._polished(start, budget.part(seconds)):
            candidate = self._candidate(best)
            yield candidate
            if candidate.is_valid and candidate.tiebreak > 0 and self._stage is self._context.first_stage:
                self.adopt(candidate)
                return
        self._add(best, self._parameters.spacing * budget.left / self._total)

    def _polished(self, start: ScoredTimetable, budget: Budget) -> Iterator[ScoredTimetable]:
        """Choose the polish that suits the shop, and yield ever better timetables until the budget is over."""
        if self._stage.has_only_setups:
            rules = self._outline.rules
            fast = setup_polish.SetupPolish(self._shop, rules, self._parameters.setups, self._random)
            for timetable in fast.improve(start.timetable, budget, is_seeded=self._thread.options.network):
                yield scored(self._shop, rules, timetable)
            return
        annealing = polish.Annealing(self._outline, start, self._parameters.polish, self._random)
        seconds = max(budget.left, _LEAST_BUDGET)
        chunk = min(CHUNK_SECONDS, seconds / 16)
        rank = annealing.rank
        budget.spend(decode.seconds(self._shop))
        while not budget.over:
            annealing.run(1 + int(chunk / polish.TIMING_SECONDS), 1 - budget.left / seconds)
            budget.spend(chunk)
            if annealing.rank < rank:
                rank = annealing.rank
                yield annealing.best()

    def _crossed(self, first: Member[ScoredTimetable], second: Member[ScoredTimetable]) -> ScoredTimetable:
        rules = self._outline.rules
        keys, choices = genes.blended(self._shop, first.state.timetable, second.state.timetable, self._rng)
        held = rules.has_moves & (choices == rules.previous_choices) & (np.abs(keys - rules.previous_starts) < 0.5)
        return decode.list_schedule(self._shop, rules, Preferences(keys, choices, held))
