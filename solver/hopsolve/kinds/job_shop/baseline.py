"""A job shop for CP-SAT: dispatching rules, then one window of the schedule after another, then the whole.

It shares the integer shop and the timing of operations with our own search, and takes no solution from it.
"""

from typing import ClassVar

import numpy as np

from hopsolve.baseline import cp_sat, submodels
from hopsolve.baseline.run import BaselineRun, Claim
from hopsolve.kinds.job_shop.baseline_dispatch import dispatch, priority_rules
from hopsolve.kinds.job_shop.baseline_schedule import TimedSequencing
from hopsolve.kinds.job_shop.baseline_window import Window
from hopsolve.kinds.job_shop.ruled import baseline as ruled_baseline
from hopsolve.kinds.job_shop.shop import I64, Sequencing
from hopsolve.kinds.job_shop.translation import Translation
from hopsolve_api import JobShop, Schedule

_MOST_TICKS = 2.0**40  # CP-SAT refuses a model whose variables' ranges could overflow when added up
_PROVABLE_OPERATIONS = 100  # up to here, CP-SAT gets the whole model after the first stall
_START_SHARE = 0.03  # of the time, for more dispatching than the first
_MOST_DISPATCHES = 50
_PRIORITY_NOISE = 0.1  # relative, once each rule has been tried as it is
_MIXES = 8  # steps between the earliest starts and the latest
_MANY_THREADS = 4  # from here, CP-SAT's own mix of searches takes over at the first stall
_BYTES_PER_CHOICE = 1000
_MODEL_BYTES_PER_CHOICE = 20_000


class Timeline(submodels.Incumbent):
    """A schedule whose sub-models are windows of time."""

    settings: ClassVar = {"linearization_level": 0}
    seconds = 0.03
    patience = 30

    def __init__(self, translation: Translation, sequencing: Sequencing) -> None:
        self.translation = translation
        self.shop = translation.shop
        self.whole_size = self.shop.operation_count
        self.current = TimedSequencing(self.shop, sequencing)

    def adopt(self, sequencing: Sequencing) -> bool:
        """Take it unless it is longer, and tell whether it is shorter."""
        offered = TimedSequencing(self.shop, sequencing)
        gain = self.current.timetable.makespan - offered.timetable.makespan
        if gain >= 0:
            self.current = offered
        return gain > 0

    def solution(self) -> Schedule:
        return self.translation.schedule(self.current.timetable)

    def submodel(self, size: int, rng: np.random.Generator) -> submodels.Submodel:
        mix = int(rng.integers(_MIXES + 1))
        order = self.current.mixed_order(mix, _MIXES - mix)  # each mix has other windows
        # A window that would stick out is pushed back in, so that the ends get their share.
        begin = int(np.clip(rng.integers(-size // 2, len(order) - size // 2), 0, len(order) - size))
        window = Window(self.current, order, begin, begin + size)
        window.model.clear_hints()  # so that it lands on other schedules of the same length, which open new gains
        return submodels.Submodel(window.model, lambda values: self.adopt(window.sequencing(values)))


def start(problem: JobShop, run: BaselineRun) -> Timeline:
    """Take the best of the dispatching rules, and of noisy copies of them."""
    translation = Translation(problem, _MOST_TICKS)
    shop = translation.shop
    rules = priority_rules(shop)
    timeline = Timeline(translation, dispatch(shop, rules[0]))
    run.offer(timeline.solution(), is_start=True)
    for attempt in range(1, _MOST_DISPATCHES):
        if run.has_used(_START_SHARE):
            break
        priorities = rules[attempt % len(rules)]
        if attempt >= len(rules):
            priorities = priorities * run.rng.normal(1, _PRIORITY_NOISE, len(priorities))
        if timeline.adopt(dispatch(shop, priorities)):
            run.offer(timeline.solution(), is_start=True)
    return timeline


def whole_model(_: JobShop, timeline: Timeline) -> cp_sat.WholeModel:
    translation = timeline.translation
    window = Window(timeline.current, timeline.current.order, 0, timeline.shop.operation_count)

    def extract(values: I64) -> Schedule:
        return translation.schedule(TimedSequencing(timeline.shop, window.sequencing(values)).timetable)

    return cp_sat.WholeModel(window.model, extract, translation.scale, translation.exact)


def solve(problem: JobShop, run: BaselineRun) -> Claim:
    if problem.has_rules:
        return ruled_baseline.solve(problem, run)
    run.require_memory(_BYTES_PER_CHOICE * len(problem.operations.machines))
    timeline = start(problem, run)
    shop = timeline.shop
    if shop.operation_count == 0:  # nothing takes any time, so every job ends at its release
        return run.proof(timeline.solution(), gap=0, error=0)
    whole_fits = run.has_memory(_MODEL_BYTES_PER_CHOICE * shop.choice_count)
    whole_suits = shop.operation_count <= _PROVABLE_OPERATIONS or run.request.threads >= _MANY_THREADS
    has_time = submodels.improve(timeline, run, until_stall=whole_fits and whole_suits)
    if not (has_time and whole_fits):
        return Claim()
    settings = {}
    # A lone worker loses more time on the linear relaxation than it gains, unless there are machines to choose.
    if run.request.threads == 1 and shop.choice_count == shop.operation_count:
        settings["linearization_level"] = 0
    return cp_sat.search(whole_model(problem, timeline), run, settings)
