"""The best that a search has found and proven."""

import math
from dataclasses import dataclass

from hopsolve.search.candidate import Candidate
from hopsolve_api.objectives import ROUNDING, better, int_if_whole

_DRIFT = 1e-9  # relative: how far a search's own sums may be from the checked objective


@dataclass
class Standing:
    """The best valid candidate and the best bound, of one thread or of all."""

    maximizing: bool
    rounding: float = ROUNDING  # the problem's
    best: Candidate | None = None
    bound: float | None = None
    closest: Candidate | None = None  # of the candidates that break a rule, the nearest to valid
    tiebreak_bound: float = 0  # the model's

    def offer(self, candidate: Candidate) -> bool:
        """Keep the candidate if it is better or brings a proof. Return whether it is a better answer."""
        if not candidate.is_valid:
            if candidate.beats(self.closest, self.maximizing):
                self.closest = candidate
            return False
        if not math.isfinite(candidate.objective):
            return False
        improves = candidate.beats(self.best, self.maximizing)
        if improves or candidate.optimal:
            self.best = candidate
        return improves

    def tighten(self, bound: float | None) -> None:
        if bound is None:
            return
        bound = int_if_whole(bound)
        if self.bound is None or better(self.bound, bound, self.maximizing):
            self.bound = bound

    def merge(self, other: "Standing") -> None:
        self.tighten(other.bound)
        for candidate in (other.best, other.closest):
            if candidate is not None:
                self.offer(candidate)

    @property
    def proven(self) -> bool:
        if self.best is None:
            return False
        return self.best.optimal or self._meets(self.bound, self.rounding)

    def is_finished(self, target: float | None) -> bool:
        return (self.proven and self._is_tie_settled) or self._meets(target, self.rounding)

    def is_worth_checking(self, target: float | None) -> bool:
        """Whether the best may turn out to meet the bound or the target, once it is scored exactly."""
        is_near_bound = self.proven or self._meets(self.bound, _DRIFT)
        return (is_near_bound and self._is_tie_settled) or self._meets(target, _DRIFT)

    @property
    def _is_tie_settled(self) -> bool:
        """An optimum whose tiebreak may yet fall does not finish the search."""
        return self.best is not None and self.best.tiebreak <= self.tiebreak_bound

    def _meets(self, goal: float | None, tolerance: float) -> bool:
        if goal is None or self.best is None:
            return False
        return not better(goal, self.best.objective, self.maximizing, tolerance)
