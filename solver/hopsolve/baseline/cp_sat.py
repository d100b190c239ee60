"""Runs a CP-SAT model as a baseline."""

import math
import threading
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
from ortools.sat.python import cp_model

from hopsolve.baseline.run import ROUNDED, BaselineRun, Claim
from hopsolve_api.problems.base import Solution
from hopsolve_api.problems.fields import Indices

LARGEST_OBJECTIVE = 2.0**50  # CP-SAT reports objectives and bounds as doubles
SEEDS = 2**31  # CP-SAT's seed is a 32-bit integer
_WATCH_SECONDS = 0.02  # between two looks at whether the run must stop
_LONGEST_REASON = 200  # characters; CP-SAT may quote a whole constraint

Settings = Mapping[str, int | float | str]  # CP-SAT's parameters by name


class WholeModel(NamedTuple):
    """A whole problem, minimised, with a complete hint. Its objective is the problem's, scaled and shifted."""

    model: cp_model.CpModel
    extract: Callable[[Indices], Solution]  # from the values of the variables, in the order they were made
    scale: float
    exact: bool  # if not, the model's proofs do not hold for the problem
    error: float = 0.0  # as in `BaselineRun.proof`


class Ending(NamedTuple):
    status: cp_model.CpSolverStatus
    solver: cp_model.CpSolver

    @property
    def has_solution(self) -> bool:
        return self.status in (cp_model.OPTIMAL, cp_model.FEASIBLE)

    @property
    def is_optimal(self) -> bool:
        return bool(self.status == cp_model.OPTIMAL)


def in_words(settings: Settings) -> str:
    return ", ".join(f"{name}={value}" for name, value in settings.items())


def hint_all(model: cp_model.CpModel, values: Indices) -> None:
    """Hint every variable, in the order they were made."""
    model.proto.solution_hint.vars.extend(range(len(values)))
    model.proto.solution_hint.values.extend(values.tolist())


def values_of(source: cp_model.CpSolver | cp_model.CpSolverSolutionCallback) -> Indices:
    """The value of every variable in the latest solution."""
    return np.array(list(source.response_proto.solution), np.int64)


def solve(
    model: cp_model.CpModel,
    run: BaselineRun,
    settings: Settings,
    seconds: float,
    listener: cp_model.CpSolverSolutionCallback | None = None,
) -> Ending:
    """Search for at most `seconds`, and no longer than the run goes on."""
    solver = cp_model.CpSolver()
    solver.parameters.random_seed = run.request.seed % SEEDS
    solver.parameters.catch_sigint_signal = False
    solver.parameters.absolute_gap_limit = 0
    solver.parameters.max_time_in_seconds = min(seconds, run.seconds_left)
    solver.parameters.merge_text_format(" ".join(f"{name}: {value}" for name, value in settings.items()))
    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(_WATCH_SECONDS):  # it repeats, as a stop sent before the search starts is lost
            if run.should_stop:
                solver.stop_search()

    threading.Thread(target=watch, daemon=True).start()
    try:
        status = solver.solve(model, listener)
    finally:
        ended.set()
    if status == cp_model.MODEL_INVALID:
        raise RuntimeError(f"CP-SAT refused the model: {solver.solution_info()[:_LONGEST_REASON]}")
    return Ending(status, solver)


def search(whole: WholeModel, run: BaselineRun, settings: Settings, seconds: float = math.inf) -> Claim:
    """Give the model the rest of the run, or `seconds` of it."""
    settings = {"num_workers": run.request.threads, **settings}
    run.describe(f"the whole model, {in_words(settings)}")

    class Listener(cp_model.CpSolverSolutionCallback):  # type: ignore[misc]
        def on_solution_callback(self) -> None:
            run.offer_if_cheap(lambda: whole.extract(values_of(self)))

    ending = solve(whole.model, run, settings, seconds, Listener())
    if not ending.has_solution:
        return Claim()  # there is a start, so an INFEASIBLE would be false
    solver = ending.solver
    solution = whole.extract(values_of(solver))
    run.offer(solution)
    if not whole.exact:
        return Claim(exhausted=ending.is_optimal, message=ROUNDED)
    gap = 0 if ending.is_optimal else (solver.objective_value - solver.best_objective_bound) / whole.scale
    return run.proof(solution, gap, whole.error)
