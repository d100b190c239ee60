"""What a kind implements: a model that the threads share, and a search for each of them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from hopsolve.network.driver import Annealer
from hopsolve.network.gpu.share import Gpu
from hopsolve.network.quadratic_energy import QuadraticEnergy
from hopsolve.search.budget import Budget
from hopsolve.search.candidate import Candidate
from hopsolve_api.options import Options
from hopsolve_api.problems.base import Problem, S

P = TypeVar("P", bound=Problem[Any])


class Infeasible(Exception):
    """Raised by a model that has proven that no solution exists. The message is the reason."""


@dataclass(frozen=True)
class SearchThread:
    """What one search owns."""

    index: int
    count: int
    rng: np.random.Generator
    annealer: Annealer
    options: Options
    gpu: Gpu | None = None  # if its networks run there


class Search(ABC):
    """One thread's rounds of relax, decode and polish. Each call returns promptly once `budget` is over."""

    replicas = 1  # per call of `relax`
    shortest_round = 0.0  # nominal seconds; with less left, the thread ends
    relaxes_ahead: ClassVar[bool] = False  # whether the next `relax` may run beside `polish`, on another thread

    @abstractmethod
    def relax(self, budget: Budget) -> Candidate:
        """Anneal the network once, and return its best decoded state."""

    @abstractmethod
    def construct(self, budget: Budget) -> Candidate:
        """The control's stand-in for `relax`: the best cheap construction."""

    @abstractmethod
    def polish(self, start: Candidate, budget: Budget) -> Iterator[Candidate]:
        """Improve on `start` for a share of the budget, yielding solutions as they come."""

    @abstractmethod
    def adopt(self, candidate: Candidate) -> None:
        """Learn of a good solution from the caller or another thread."""

    def prove(self, budget: Budget) -> float | None:
        """Return a proven bound if a new one is at hand or worth its time now. Called after each round."""
        return None


class Model(ABC, Generic[P, S]):
    """An encoded problem."""

    parameters: object  # the kind's tuning: its own frozen dataclass, `Parameters`
    step_seconds: float  # the nominal cost of one network step on the CPU, which is the unit of `steps`
    bound: float | None = None
    tiebreak_bound: float = 0  # no optimum has a lower `Candidate.tiebreak`
    proven: Candidate | None = None  # an optimum that an exact method found. With the polish off it is only a bound

    @abstractmethod
    def __init__(self, problem: P, options: Options) -> None: ...

    @classmethod
    @abstractmethod
    def energy(cls, problem: P) -> QuadraticEnergy:
        """The problem's energy with its constraints. A search relaxes it, or a coarser form of it."""

    @abstractmethod
    def search(self, thread: SearchThread) -> Search: ...

    @abstractmethod
    def solution(self, state: Any) -> S: ...

    @abstractmethod
    def candidate(self, solution: S) -> Candidate:
        """The inverse of `solution`, for a valid one. The candidate may be better, never worse."""
