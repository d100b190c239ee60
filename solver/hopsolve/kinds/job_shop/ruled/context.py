"""What the threads of a search under rules share. Its first phase minimises the objective, its last the makespan."""

from functools import cached_property, partial

import numpy as np

from hopsolve.kinds.job_shop import genes
from hopsolve.kinds.job_shop.ruled.calendars import NEVER
from hopsolve.kinds.job_shop.ruled.outline import Outline
from hopsolve.kinds.job_shop.ruled.parameters import RuledParameters
from hopsolve.kinds.job_shop.ruled.rules import Rules, ScoredTimetable
from hopsolve.kinds.job_shop.ruled.setups import polish as setup_polish
from hopsolve.kinds.job_shop.ruled.translation import RuledTranslation
from hopsolve.search.candidate import Candidate
from hopsolve.search.population import Population

_MACHINE_DISTANCE = 3  # between schedules, another machine counts as so many places on the same one


class Phase:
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
        self.first_phase = Phase(Outline(translation.shop, translation.rules))
        self.seeks_makespan = translation.problem.goal == "weighted_tardiness"  # once nothing is late

    @cached_property
    def last_phase(self) -> Phase:
        return Phase(Outline(self.translation.shop, _on_time(self.translation)))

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
