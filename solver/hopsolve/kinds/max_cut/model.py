"""The model of any problem that is a maximum cut in disguise."""

import math
from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from hopsolve.kinds.common.search import Candidate, Model, P, Search, Thread
from hopsolve.kinds.max_cut import bound
from hopsolve.kinds.max_cut.evolve import Core, CutSearch
from hopsolve.kinds.max_cut.polish import cut_value
from hopsolve.kinds.max_cut.reduce import Reduction
from hopsolve.network.couplings import Couplings
from hopsolve.network.jit import I8
from hopsolve_api.objectives import EXACT_LIMIT
from hopsolve_api.options import Options
from hopsolve_api.problems.base import S


class SignedGraph(NamedTuple):
    """The objective is `sign · cut + offset`."""

    graph: Couplings
    sign: int
    offset: float
    evident_bound: float  # the objective with every term at its best
    magnitude: float  # of all the problem's numbers together, which bounds the rounding in the graph's
    whole: bool  # whether every objective is an integer


class GraphModel(Model[P, S]):
    """A state holds ±1 for each node of the graph's core."""

    def __init__(self, problem: P, options: Options) -> None:
        self._signed = signed = self.signed_graph(problem)
        # Removing a node decides its side, which the network alone must do for itself.
        self._reduction = Reduction(signed.graph) if options.polish else Reduction(signed.graph, passes=0)
        self._whole = signed.whole and signed.magnitude < EXACT_LIMIT / 1024
        self._core = Core(self._reduction.core, self._objective, self._bound)
        self.step_seconds = self._core.step_seconds
        tighter = min if signed.sign > 0 else max
        self.bound = tighter(signed.evident_bound, self._bound(bound.positive_weight(self._core.graph)))

    @classmethod
    @abstractmethod
    def signed_graph(cls, problem: P) -> SignedGraph: ...

    @abstractmethod
    def from_spins(self, spins: I8) -> S: ...

    @abstractmethod
    def to_spins(self, solution: S) -> I8: ...

    def search(self, thread: Thread) -> Search:
        return CutSearch(self._core, thread)

    def solution(self, state: I8) -> S:
        return self.from_spins(self._reduction.expand(state))

    def candidate(self, solution: S) -> Candidate:
        spins = self._reduction.restrict(self.to_spins(solution))
        return Candidate(self._objective(cut_value(self._core.graph, spins)), spins)

    def _objective(self, core_cut: float) -> float:
        value = self._signed.sign * (core_cut + self._reduction.offset) + self._signed.offset
        return float(np.rint(value)) if self._whole else value

    def _bound(self, core_bound: float) -> float:
        signed = self._signed
        value = core_bound + self._reduction.offset + signed.sign * signed.offset + 1e-13 * signed.magnitude
        return signed.sign * (math.floor(value) if signed.whole else value)
