"""A shop with rules for CP-SAT: dispatching, then one part of the plan after another, then the whole.

It shares the shop in ticks and the timing of operations with our own search, and takes no solution from it.
"""

from collections.abc import Callable
from functools import partial
from typing import ClassVar

import numpy as np
from ortools.sat.python import cp_model

from hopsolve.baseline import cp_sat, submodels
from hopsolve.baseline.run import ROUNDED, BaselineRun, Claim
from hopsolve.kinds.job_shop.ruled.baseline_dispatch import Dispatcher, Rule, Tuning, pushed_back
from hopsolve.kinds.job_shop.ruled.baseline_model import Part, ShopModel, whole_of
from hopsolve.kinds.job_shop.ruled.baseline_parts import Chooser
from hopsolve.kinds.job_shop.ruled.baseline_plan import Aim, TimedPlan
from hopsolve.kinds.job_shop.ruled.baseline_shop import ListedShop
from hopsolve.kinds.job_shop.ruled.rules import Score
from hopsolve.kinds.job_shop.ruled.timing import Arrangement
from hopsolve.kinds.job_shop.shop import I64
from hopsolve_api import JobShop, Schedule

_START_SHARE = 0.25  # of the time, for more dispatching than the first
_DISPATCHES_PER_OPERATION = 1  # at most, as sub-models gain more on a small shop
_MOST_DISPATCHES = 200
_TUNING_NOISE = 0.7  # of the logarithm of each of a rule's numbers
_FAVOUR_FOR_BROKEN_LIMIT = 1.0  # see `Rule.favours`
_SUBMODEL_SECONDS = 0.04
_SUBMODEL_SECONDS_PER_OPERATION = 1e-5  # of the shop, as timing it again takes that long
_HEAT = 0.3  # at first, a plan is taken that is worse by about this much of a mean duration, for one job
_SHORTENING_SHARE = 0.3  # of the sub-models, where no job is late and moves may still be saved
_SMALL_OPERATIONS = 250  # up to here, CP-SAT gets the whole model after a stall
_MANY_THREADS = 4  # from here, it does so in any shop
_WHOLE_SHARE = 0.2  # of the time left, for a proof
# CP-SAT's own neighbourhoods prove nothing. But on a small shop they find what the sub-models' estimates hide.
_OWN_NEIGHBOURHOODS: cp_sat.Settings = {"use_lns_only": "true", "interleave_search": "true"}
_OWN_NEIGHBOURHOODS_SHARE = 0.7  # of the time left after that
_STALL_FACTOR = 2  # on the sub-models' time and patience, when they go on after the whole model
_BYTES_PER_CHOICE = 2000
# A link is an operation's choice, one of that with a closure, or a pair of choices with a setup.
_MODEL_BYTES_PER_LINK = 20_000
_MODEL_SECONDS_PER_LINK = 5e-4  # about ten times what it takes to write

_TOO_LONG = "the shop's times are too large for CP-SAT to take the whole model"


class Planner(submodels.Incumbent):
    """The best plan so far, which may still break a limit, and the one at which the search stands."""

    settings: ClassVar = {"linearization_level": 0}
    patience = 40

    def __init__(self, plan: TimedPlan, run: BaselineRun) -> None:
        self.listed = plan.listed
        self.whole_size = len(plan.order)
        if not plan.listed.translation.rules.has_calendars:  # which make even small windows hard
            self.first_size = max(self.first_size, len(np.unique(plan.machines)))
        self.seconds = _SUBMODEL_SECONDS + _SUBMODEL_SECONDS_PER_OPERATION * len(plan.order)
        self.best = plan
        self.plan = plan
        self._run = run
        self._offered: Score | None = None

    @property
    def is_valid(self) -> bool:
        return self.best.is_valid

    @property
    def costs_nothing(self) -> bool:
        return self.best.is_valid and self.best.score.cost == 0

    def solution(self) -> Schedule:
        return self.listed.translation.schedule(self.best.timetable)

    def offer(self, run: BaselineRun, is_start: bool = False) -> None:
        if self.best.is_valid and self.best.score != self._offered:
            self._offered = self.best.score
            run.offer(self.solution(), is_start, wins_tie=self.best.is_punctual)

    def adopt(self, offered: TimedPlan) -> float:
        """Take it unless it is worse. Return the share by which it lowers the first number that differs."""
        score = self.best.score
        if offered.score > score:
            return 0.0
        self.best = offered
        self.plan = offered
        return next(((old - new) / old for old, new in zip(score, offered.score, strict=True) if old != new), 0.0)

    def adopt_from(self, model: ShopModel, values: I64) -> float:
        offered = TimedPlan(self.listed, model.arrangement(values))
        if offered.score <= self.plan.score._replace(cost=self.plan.score.cost + self._tolerance()):
            self.plan = offered
        return self.adopt(offered)

    def _tolerance(self) -> float:
        """A little more lateness is accepted, and less as time runs out, so that the search can leave a dead end."""
        if self.best.is_punctual or not self.best.is_valid or self._run.is_over:
            return 0.0
        run = self._run
        weight = float(self.listed.translation.rules.weights.mean())
        heat = _HEAT * run.seconds_left / run.request.seconds
        return heat * weight * self.listed.mean_duration * run.rng.exponential()

    def submodel(self, size: int, rng: np.random.Generator) -> submodels.Submodel:
        return self._submodel(Chooser.window, size, rng)

    def neighbourhoods(self) -> list[submodels.Writer]:
        others = [Chooser.window_with_sequel, Chooser.machines, Chooser.jobs]
        return [self.submodel, *(partial(self._submodel, choose) for choose in others)]

    def _aim(self, rng: np.random.Generator) -> Aim:
        if not self.plan.is_valid:
            return Aim.REPAIR
        if self.plan.is_punctual and (self.plan.score.cost == 0 or rng.random() < _SHORTENING_SHARE):
            return Aim.SHORTNESS
        return Aim.COST

    def _submodel(
        self, choose: Callable[[Chooser, int], Part], size: int, rng: np.random.Generator
    ) -> submodels.Submodel:
        aim = self._aim(rng)
        model = ShopModel(self.plan, choose(Chooser(self.plan, aim, rng), size), aim)
        if model.hinted.could_overflow:
            return submodels.Submodel(cp_model.CpModel(), lambda _: 0.0)
        # With no hint, it lands on other schedules of the same length, which open new gains.
        if not self.plan.minds_makespan(aim) or self.listed.has_moves:
            model.hinted.add_hints()
        return submodels.Submodel(model.hinted.model, partial(self.adopt_from, model))


def start(problem: JobShop, run: BaselineRun) -> Planner:
    """Dispatch by one rule, and then by others near the best so far. Try pushing a previous plan back as well."""
    listed = ListedShop(problem)
    dispatcher = Dispatcher(listed)
    best_rule = Rule(Tuning(), np.zeros(listed.shop.job_count), listed.has_moves)
    best = TimedPlan(listed, dispatcher.dispatch(best_rule))
    planner = Planner(best, run)
    if listed.has_moves:
        for arrangement in _pushed_back(best):
            planner.adopt(TimedPlan(listed, arrangement))
    planner.offer(run, is_start=True)
    for attempt in range(min(_DISPATCHES_PER_OPERATION * listed.shop.operation_count, _MOST_DISPATCHES)):
        if run.has_used(_START_SHARE):
            break
        rule = _varied(best_rule, best, run.rng)._replace(is_calm=listed.has_moves and attempt % 2 == 1)
        plan = TimedPlan(listed, dispatcher.dispatch(rule))
        if plan.score <= best.score:
            best = plan
            best_rule = rule
        if planner.adopt(plan) > 0:
            planner.offer(run, is_start=True)
    return planner


def _pushed_back(dispatched: TimedPlan) -> list[Arrangement]:
    """New operations go where dispatching put them, or else last."""
    listed = dispatched.listed
    starts, _, choices = dispatched.timetable
    return [pushed_back(listed, choices, starts + delay) for delay in (0, listed.horizon)]


def _varied(rule: Rule, plan: TimedPlan, rng: np.random.Generator) -> Rule:
    """Jobs that break a limit in the rule's plan are favoured more."""
    translation = plan.listed.translation
    factors = rng.lognormal(0, _TUNING_NOISE * rng.random(), len(rule.tuning))
    is_broken = plan.timetable.ends > translation.rules.limits[plan.timetable.choices]
    favours = rule.favours.copy()
    favours[translation.shop.jobs[is_broken]] += rng.exponential(_FAVOUR_FOR_BROKEN_LIMIT)
    return Rule(Tuning(*(factors * rule.tuning).tolist()), favours, rule.is_calm)


def _whole_fits(listed: ListedShop, run: BaselineRun) -> bool:
    choices = np.bincount(listed.translation.shop.machines)  # per machine
    closures = np.array([len(clock.closes) for clock in listed.clocks])
    links = float(choices @ (1 + closures + listed.has_setups * choices))
    return run.has_memory(_MODEL_BYTES_PER_LINK * links) and _MODEL_SECONDS_PER_LINK * links < run.seconds_left


def whole_model(planner: Planner, model: ShopModel) -> cp_sat.WholeModel:
    translation = planner.listed.translation

    def extract(values: I64) -> Schedule:
        planner.adopt_from(model, values)
        return planner.solution()

    scale, exact = model.scaling
    return cp_sat.WholeModel(model.hinted.model, extract, scale * translation.scale, exact and translation.exact)


class _Solve:
    """The stages of one run. `claim` is what has been proven so far."""

    def __init__(self, planner: Planner, run: BaselineRun) -> None:
        self._planner = planner
        self._run = run
        self._is_done = False
        self._settings: dict[str, int] = {"num_workers": run.request.threads}
        shop = planner.listed.shop
        # A lone worker loses more time on the linear relaxation than it gains, unless there is more to choose.
        if run.request.threads == 1 and shop.choice_count == shop.operation_count and not planner.listed.has_setups:
            self._settings["linearization_level"] = 0
        self.claim = Claim()

    def run(self) -> None:
        planner = self._planner
        run = self._run
        whole_suits = planner.whole_size <= _SMALL_OPERATIONS or run.request.threads >= _MANY_THREADS
        while not self._is_done:
            whole_fits = _whole_fits(planner.listed, run)
            if not whole_fits:
                planner.largest_size = planner.whole_size
            # Only the whole model can tell that the limits cannot be kept.
            until_stall = whole_fits and (whole_suits or not planner.is_valid)
            if not submodels.improve(planner, run, until_stall):
                return
            if _whole_fits(planner.listed, run):
                self._solve_whole()
                planner.seconds *= _STALL_FACTOR
                planner.patience *= _STALL_FACTOR

    def _solve_whole(self) -> None:
        planner = self._planner
        if not planner.is_valid:
            self._find_valid_plan()
        if planner.is_valid and not (planner.costs_nothing or self.claim.exhausted):
            self._lower_cost(self._settings, _WHOLE_SHARE)
            if planner.whole_size <= _SMALL_OPERATIONS and not (planner.costs_nothing or self.claim.exhausted):
                self._lower_cost({**self._settings, **_OWN_NEIGHBOURHOODS}, _OWN_NEIGHBOURHOODS_SHARE)
        if planner.is_valid and (planner.costs_nothing or self.claim.exhausted):
            self._shorten()

    def _write(self, aim: Aim) -> ShopModel | None:
        if self._is_done or self._run.is_over:
            return None
        model = ShopModel(self._planner.best, whole_of(self._planner.best), aim)
        if model.hinted.could_overflow:
            self.claim = Claim(message=_TOO_LONG)
            self._is_done = True
            return None
        if aim is not Aim.VALIDITY:
            model.hinted.add_hints()
        return model

    def _search(self, model: ShopModel) -> cp_sat.Ending:
        ending = cp_sat.solve(model.hinted.model, self._run, self._settings, _WHOLE_SHARE * self._run.seconds_left)
        if ending.has_solution:
            self._planner.adopt_from(model, cp_sat.values_of(ending.solver))
            self._planner.offer(self._run)
        return ending

    def _find_valid_plan(self) -> None:
        model = self._write(Aim.VALIDITY)
        if model is not None and self._search(model).status == cp_model.INFEASIBLE:
            is_exact = self._planner.listed.translation.exact
            self.claim = Claim(infeasible=True) if is_exact else Claim(exhausted=True, message=ROUNDED)
            self._is_done = True

    def _lower_cost(self, settings: cp_sat.Settings, share: float) -> None:
        model = self._write(Aim.COST)
        if model is None:
            return
        seconds = share * self._run.seconds_left
        claim = cp_sat.search(whole_model(self._planner, model), self._run, settings, seconds)
        if self.claim.bound is None or (claim.bound is not None and claim.bound >= self.claim.bound):
            self.claim = claim

    def _shorten(self) -> None:
        """The cost is as low as it can be. If no job is late, the makespan is next."""
        if not self._planner.best.is_punctual:
            self._is_done = True
        model = self._write(Aim.SHORTNESS)
        if model is not None and self._search(model).is_optimal:
            self._is_done = True


def solve(problem: JobShop, run: BaselineRun) -> Claim:
    run.require_memory(_BYTES_PER_CHOICE * len(problem.operations.machines))
    planner = start(problem, run)
    stages = _Solve(planner, run)
    stages.run()
    if not planner.costs_nothing:
        return stages.claim
    if planner.listed.translation.exact or run.best == 0:
        return run.proof(planner.solution(), gap=0, error=0)
    return Claim(exhausted=True, message=ROUNDED)
