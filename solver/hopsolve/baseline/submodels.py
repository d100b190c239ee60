"""Large-neighbourhood search: CP-SAT solves one small model after another around a solution.

CP-SAT's own neighbourhood search copies the whole model for each step, and a lone worker gets through few of them.
`benchmarks/suites/baselines.py` compares the two.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from time import perf_counter
from typing import ClassVar, NamedTuple

import numpy as np
from ortools.sat.python import cp_model

from hopsolve.baseline import cp_sat
from hopsolve.baseline.run import BaselineRun
from hopsolve_api.problems.base import Solution
from hopsolve_api.problems.fields import Indices

# A sub-model's size is in its kind's own unit, such as bits or operations.
_FIRST_SIZE = 20
_LEAST_SIZE = 4
_GROWTH = 1.1  # after a sub-model that was solved in time
_SHRINKAGE = _GROWTH**-2  # after any other, so that the size settles where two in three are
_STALL_FACTOR = 2  # of a sub-model's time, after a stall with nowhere else to move
_MEMORY = 0.95  # the weight that a neighbourhood's record keeps at each new sub-model
_LEAST_SHARE = 0.1  # of the time, roughly, for a neighbourhood that gains nothing
_WRITINGS_LEFT = 2  # a round starts only with time to write its sub-models, and as long again to read them

# These steps cost a small model more than they save.
_QUICK: cp_sat.Settings = {
    "num_workers": 1,
    "cp_model_presolve": "false",
    "cp_model_probing_level": 0,
    "symmetry_level": 0,
}


class Submodel(NamedTuple):
    model: cp_model.CpModel
    adopt: Callable[[Indices], float]  # takes the model's solution unless it is worse, and returns the gain or 0


Writer = Callable[[int, np.random.Generator], Submodel]  # like `Incumbent.submodel`


class Incumbent(ABC):
    """A solution, and the sub-models around it."""

    whole_size: float  # of the sub-model that leaves nothing fixed
    first_size: float = _FIRST_SIZE
    largest_size: float = np.inf  # that is worth writing
    settings: ClassVar[cp_sat.Settings]
    seconds: float  # for a sub-model, while they keep improving it
    patience: int  # so many sub-models in a row without a gain are a stall

    @abstractmethod
    def submodel(self, size: int, rng: np.random.Generator) -> Submodel:
        """Free about `size` parts of the solution, and hold the rest."""

    @abstractmethod
    def solution(self) -> Solution: ...

    @property
    def is_valid(self) -> bool:
        """Whether `solution` keeps every rule."""
        return True

    def offer(self, run: BaselineRun) -> None:
        run.offer(self.solution())

    def neighbourhoods(self) -> list[Writer]:
        """The sorts of sub-model. Each has its own size, and those that gain most get the most time."""
        return [self.submodel]

    def shake(self, run: BaselineRun) -> bool:
        """After a stall, move to another solution, perhaps a worse one. If not, the sub-models get more time."""
        return False


@dataclass
class _Neighbourhood:
    write: Writer
    size: float
    # Of its sub-models so far, with more weight on the latest.
    gain: float = 0.0
    seconds: float = 0.0
    count: float = 0.0

    def record(self, gain: float, seconds: float) -> None:
        self.gain = _MEMORY * self.gain + gain
        self.seconds = _MEMORY * self.seconds + seconds
        self.count = _MEMORY * self.count + 1


def _choose(neighbourhoods: list[_Neighbourhood], rng: np.random.Generator) -> _Neighbourhood:
    """Try each once, and then share the time out by their gains per second."""
    least_tried = min(neighbourhoods, key=lambda neighbourhood: neighbourhood.count)
    if len(neighbourhoods) == 1 or least_tried.count == 0:
        return least_tried
    rates = np.array([neighbourhood.gain / neighbourhood.seconds for neighbourhood in neighbourhoods])
    shares = _LEAST_SHARE + (rates / rates.sum() if rates.any() else rates)
    chances = shares * [neighbourhood.count / neighbourhood.seconds for neighbourhood in neighbourhoods]
    return neighbourhoods[rng.choice(len(chances), p=chances / chances.sum())]


def improve(incumbent: Incumbent, run: BaselineRun, until_stall: bool = False) -> bool:
    """Go on until the sub-models outgrow the problem, or the run is over. Return whether it is not over."""
    threads = run.request.threads
    settings = {**_QUICK, **incumbent.settings}
    run.describe(f"sub-models around the best solution, {threads} at a time, {cp_sat.in_words(settings)}")
    first_size = min(incumbent.first_size, incumbent.whole_size)
    neighbourhoods = [_Neighbourhood(write, first_size) for write in incumbent.neighbourhoods()]
    seconds = incumbent.seconds
    misses = 0  # sub-models in a row without a gain
    writing_seconds = 0.0

    def has_time() -> bool:
        """On a large problem, writing sub-models and reading their solutions could overrun the limit."""
        return not run.should_stop and run.seconds_left > _WRITINGS_LEFT * writing_seconds

    def solve(submodel: Submodel, seed: int) -> cp_sat.Ending:
        return cp_sat.solve(submodel.model, run, {**settings, "random_seed": seed}, seconds)

    with ThreadPoolExecutor(threads) as pool:
        while has_time():
            chosen = _choose(neighbourhoods, run.rng)
            began = perf_counter()
            submodels = [chosen.write(int(chosen.size), run.rng) for _ in range(threads)]
            writing_seconds = perf_counter() - began
            seeds = run.rng.integers(cp_sat.SEEDS, size=threads).tolist()
            gains = 0.0
            for submodel, ending in zip(submodels, pool.map(solve, submodels, seeds), strict=True):
                chosen.size *= _GROWTH if ending.is_optimal else _SHRINKAGE
                chosen.size = min(max(chosen.size, _LEAST_SIZE), incumbent.largest_size)
                gain = submodel.adopt(cp_sat.values_of(ending.solver)) if ending.has_solution else 0.0
                gains += gain
                misses = 0 if gain > 0 else misses + 1
                if gain > 0 and incumbent.is_valid:
                    run.offer_if_cheap(incumbent.solution)
            chosen.record(gains, perf_counter() - began)
            if chosen.size > incumbent.whole_size:
                break
            if misses < incumbent.patience:
                continue
            if until_stall:
                break
            misses = 0
            incumbent.offer(run)
            if not incumbent.shake(run):
                seconds *= _STALL_FACTOR
    incumbent.offer(run)
    return has_time()
