"""The part of a baseline that runs in the child process and is the same for every OR-Tools solver."""

import logging
import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from time import perf_counter
from typing import Any, NamedTuple

from hopsolve.isolation import Link, prefer_for_oom_kill
from hopsolve.machine import memory_bytes
from hopsolve_api.objectives import better
from hopsolve_api.problems.base import Problem, Solution
from hopsolve_api.results import Improvement

ROUNDED = "the numbers were rounded for it, so its proofs do not count"


class Request(NamedTuple):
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


class Skipped(Exception):
    """The baseline cannot take this problem. The message says why."""


@dataclass
class Run:
    """A running baseline's clock, and its line to the parent."""

    problem: Problem[Any]
    request: Request
    link: Link
    began: float
    best: float | None = None
    _offering_seconds: float = 0.0
    _found_at: float | None = None  # of a solution that was not worth reading out yet

    @property
    def seconds_left(self) -> float:
        return max(0.0, self.began + self.request.seconds - perf_counter())

    @property
    def should_stop(self) -> bool:
        return self.link.stop.is_set() or (self.best is not None and self.meets_target(self.best))

    def meets_target(self, objective: float) -> bool:
        target = self.request.target
        return target is not None and not better(target, objective, self.problem.maximizing)

    def describe(self, settings: str) -> None:
        self.link.send(settings)

    def require_memory(self, needed: float) -> None:
        if needed > memory_bytes() / 3:
            raise Skipped(f"its model would need about {needed / 2**30:,.1f} GiB of memory")

    def offer(self, solution: Solution) -> None:
        """Send a solution if it is the best so far, so that it survives a kill."""
        objective = self.problem.check(solution)
        if self.best is None or better(objective, self.best, self.problem.maximizing):
            self.best = objective
            self.link.send(Improvement("ortools", (self._found_at or perf_counter()) - self.began, objective, solution))

    def offer_if_cheap(self, estimate: float, extract: Callable[[], Solution]) -> None:
        """Like `offer`, from inside a search: reading solutions out may take only a twentieth of its time."""
        now = self._found_at = perf_counter()
        if self._offering_seconds <= 0.002 + (now - self.began) / 20 or self.meets_target(estimate):
            self.offer(extract())
            self._offering_seconds, self._found_at = self._offering_seconds + perf_counter() - now, None


def prepare(_: Link, kind: str) -> None:
    """Import what the baseline needs, before its clock starts."""
    logging.getLogger("hopsolve").disabled = True  # the parent says that kernels are being compiled
    module = f"hopsolve.kinds.{kind}.baseline"
    if module not in sys.modules:
        prefer_for_oom_kill(1000)
        import_module(module)


def solve(link: Link, problem: Problem[Any], request: Request) -> tuple[Claim, float]:
    run = Run(problem, request, link, perf_counter())
    claim = import_module(f"hopsolve.kinds.{problem.kind}.baseline").solve(problem, run)
    return claim, perf_counter() - run.began
