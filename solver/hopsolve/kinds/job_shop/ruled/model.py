"""The model of a shop with rules."""

from hopsolve.kinds.base import Model, Search, SearchThread
from hopsolve.kinds.job_shop.parameters import Parameters
from hopsolve.kinds.job_shop.ruled import bound, compiled_timing, exact, mending, pacing
from hopsolve.kinds.job_shop.ruled.context import RuledContext
from hopsolve.kinds.job_shop.ruled.contradictions import require_no_contradiction
from hopsolve.kinds.job_shop.ruled.energy import RuledShopEnergy, whole_energy
from hopsolve.kinds.job_shop.ruled.energy_start import known_candidate
from hopsolve.kinds.job_shop.ruled.leniency import lenient
from hopsolve.kinds.job_shop.ruled.parameters import RuledParameters
from hopsolve.kinds.job_shop.ruled.rules import Score, ScoredTimetable, scored
from hopsolve.kinds.job_shop.ruled.search import RuledSearch
from hopsolve.kinds.job_shop.ruled.translation import RuledTranslation
from hopsolve.search import enumeration
from hopsolve.search.candidate import Candidate
from hopsolve_api import JobShop, Schedule
from hopsolve_api.options import Options


class RuledShopModel(Model[JobShop, Schedule]):
    parameters = RuledParameters()

    def __init__(self, problem: JobShop, options: Options) -> None:
        self._translation = translation = RuledTranslation(problem)
        self._context = RuledContext(translation, self.parameters)
        self.step_seconds = pacing.step_seconds(translation.shop, self.parameters.network)
        self._polishes = options.polish
        self._prove(options)

    def _prove(self, options: Options) -> None:
        """Set `bound`, `tiebreak_bound` (the least makespan, in ticks) and `proven`, or raise `Infeasible`."""
        translation = self._translation
        require_no_contradiction(translation)
        least_cost = bound.lower_bound(*lenient(translation))
        self.bound = translation.objective(least_cost)
        least_makespan = 0
        if self._context.seeks_makespan and least_cost == 0:
            least_makespan = bound.least_makespan(translation.shop, translation.rules)
        self.tiebreak_bound = least_makespan

        floor = Score(0.0, least_cost, least_makespan)
        best = exact.best_timetable(translation, floor, enumeration.allowance(options))
        if best is not None:
            optimum = self._context.candidate(scored(translation.shop, translation.rules, best))
            self.proven = optimum._replace(optimal=True)
            self.tiebreak_bound = optimum.tiebreak

    @classmethod
    def energy(cls, problem: JobShop) -> RuledShopEnergy:
        options = Options()
        model = cls(problem, options)
        return whole_energy(model._translation, known_candidate(model, options).state, Parameters())

    def search(self, thread: SearchThread) -> Search:
        return RuledSearch(self._context, thread)

    def solution(self, state: ScoredTimetable) -> Schedule:
        translation = self._translation
        if self._polishes and state.score.violation == 0:
            state = mending.closed_up(translation.shop, translation.rules, state)
        return translation.schedule(state.timetable)

    def candidate(self, solution: Schedule) -> Candidate:
        shop = self._translation.shop
        rules = self._translation.rules
        timetable = compiled_timing.time_in_order(shop, rules, self._translation.arrangement(solution))
        return self._context.candidate(scored(shop, rules, timetable))
