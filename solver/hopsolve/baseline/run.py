"""The part of a baseline that runs in the child process and is the same for every OR-Tools solver."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from hopsolve.isolation import Link
from hopsolve.machine import memory_bytes
from hopsolve.search.rounding import safe_lower_bound
from hopsolve_api.objectives import EPSILON, better
from hopsolve_api.problems.base import Problem, Solution
from hopsolve_api.results import Improvement

ROUNDED = "the numbers were rounded for it, so its proofs do not count"

_MEMORY_SHARE = 1 / 3  # of the machine's, which leaves room for our side and for an estimate that is too low
_READING_SHARE = 0.05  # of a search's time, for reading its solutions out
_FREE_READING_SECONDS = 0.002  # on top of that share, so that the first solutions are read


class Request(NamedTuple):
    """What the parent allows a baseline, and asks of it."""

    seconds: float
    threads: int
    seed: int
    target: float | None


class Claim(NamedTuple):
    """What the solver says of its search, beyond the solutions that it offered."""

    optimal: bool = False
    infeasible: bool = False
    exhausted: bool = False  # it solved its own, rounded, model to the end
    bound: float | None = None
    message: str | None = None


class Offer(NamedTuple):
    """A new best solution, on its way to the parent."""

    improvement: Improvement[Any]
    is_start: bool  # it was built for the search to start from, and not found by it


class Skipped(Exception):
    """The baseline cannot take this problem. The message says why."""


@dataclass
class BaselineRun:
    """A running baseline's clock, and its line to the parent."""

    problem: Problem[Any]
    request: Request
    link: Link
    began: float  # on the clock of `perf_counter`
    best: float | None = None  # the objective of the latest offer
    _reading_seconds: float = 0.0
    _found_at: float | None = None  # of a solution that was not worth reading out yet

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.request.seed)

    @property
    def seconds_left(self) -> float:
        return max(0.0, self.began + self.request.seconds - perf_counter())

    @property
    def should_stop(self) -> bool:
        has_met_target = self.best is not None and self.meets_target(self.best)
        return has_met_target or self.link.stop.is_set()

    @property
    def is_over(self) -> bool:
        return self.should_stop or self.seconds_left == 0

    def has_used(self, share: float) -> bool:
        """Whether this share of the time has passed, or the run must stop."""
        return self.should_stop or perf_counter() - self.began >= share * self.request.seconds

    def meets_target(self, objective: float) -> bool:
        target = self.request.target
        return target is not None and not better(target, objective, self.problem.maximizing)

    def describe(self, settings: str) -> None:
        """Tell the parent how the solver is set up, for the result."""
        self.link.send(settings)

    def has_memory(self, needed: float) -> bool:
        return needed <= _MEMORY_SHARE * memory_bytes()

    def require_memory(self, needed: float) -> None:
        if not self.has_memory(needed):
            raise Skipped(f"its model would need about {needed / 2**30:,.1f} GiB of memory")

    def offer(self, solution: Solution, is_start: bool = False, wins_tie: bool = False) -> None:
        """Send a solution if it is the best so far, so that it survives a kill.

        One that `wins_tie` is better than the earlier ones in a way that the objective does not show.
        """
        objective = self.problem.check(solution)
        is_tie_won = wins_tie and objective == self.best
        if self.best is None or better(objective, self.best, self.problem.maximizing) or is_tie_won:
            self.best = objective
            found_at = perf_counter() if self._found_at is None else self._found_at
            improvement = Improvement("ortools", found_at - self.began, objective, solution)
            self.link.send(Offer(improvement, is_start))
        self._found_at = None

    def offer_if_cheap(self, extract: Callable[[], Solution], estimate: float | None = None) -> None:
        """Like `offer`, from inside a search: reading solutions out may take only a small share of its time.

        One that may meet the target, going by the `estimate` of its objective, is always read.
        """
        now = perf_counter()
        self._found_at = now
        is_urgent = self.request.target is not None and (estimate is None or self.meets_target(estimate))
        is_affordable = self._reading_seconds <= _FREE_READING_SECONDS + _READING_SHARE * (now - self.began)
        if is_urgent or is_affordable:
            self.offer(extract())
            self._reading_seconds += perf_counter() - now

    def proof(self, solution: Solution, gap: float, error: float) -> Claim:
        """What follows from an exact model, in which nothing beats `solution` by more than `gap`.

        A difference between two solutions may be off by `error` in that model. Measuring from a checked solution
        keeps the objective's constants out of the arithmetic.
        """
        sign = -1 if self.problem.maximizing else 1
        objective = self.problem.check(solution)
        subtracts_exactly = gap <= 0 or (isinstance(objective, int) and float(gap).is_integer())
        if not subtracts_exactly:
            error += EPSILON * max(gap, abs(objective))
        bound = sign * safe_lower_bound(sign * objective - gap, error)
        return Claim(optimal=gap == 0 and bound == objective, exhausted=gap == 0, bound=bound)
