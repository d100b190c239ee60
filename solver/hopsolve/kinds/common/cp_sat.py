"""Runs a CP-SAT model as a baseline."""

import threading
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from ortools.sat.python import cp_model

from hopsolve.kinds.common.baseline import ROUNDED, Claim, Run
from hopsolve_api.problems.base import Solution
from hopsolve_api.problems.fields import Indices

LARGEST_OBJECTIVE = 2.0**50  # CP-SAT reports objectives and bounds as doubles


class Objective(NamedTuple):
    """The problem's objective is the model's, over `scale`, plus `offset`."""

    scale: float
    exact: bool  # if not, the model's proofs do not hold for the problem
    offset: float = 0.0

    def of(self, value: float) -> float:
        return value / self.scale + self.offset


def settings_for_quadratic(run: Run, provable: bool) -> dict[str, Any]:
    """Where no proof is within reach, neighbourhood search alone does best, and presolve only delays it."""
    if provable:
        return {}
    settings = {"use_lns_only": "true", "cp_model_presolve": "false", "cp_model_probing_level": 0, "symmetry_level": 0}
    # A lone worker runs no neighbourhood search unless told to take turns at it.
    return settings | ({"interleave_search": "true"} if run.request.threads == 1 else {})


def search(
    model: Any, run: Run, objective: Objective, extract: Callable[[Indices], Solution], settings: Mapping[str, Any]
) -> Claim:
    """`extract` turns the values of the model's variables, in the order they were made, into a solution."""
    solver = cp_model.CpSolver()
    settings = {"num_workers": run.request.threads, **settings}
    run.describe(", ".join(f"{name}={value}" for name, value in settings.items()))
    solver.parameters.merge_text_format(" ".join(f"{name}: {value}" for name, value in settings.items()))
    solver.parameters.random_seed = run.request.seed % 2**31
    solver.parameters.catch_sigint_signal = False
    solver.parameters.absolute_gap_limit = 0
    solver.parameters.max_time_in_seconds = run.seconds_left

    def values(source: Any) -> Solution:
        return extract(np.array(list(source.response_proto.solution), np.int64))

    class Listener(cp_model.CpSolverSolutionCallback):  # type: ignore[misc]
        def on_solution_callback(self) -> None:
            run.offer_if_cheap(objective.of(self.objective_value), lambda: values(self))

    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(0.02):  # it repeats, as a stop sent before the search starts is lost
            if run.should_stop:
                solver.stop_search()

    threading.Thread(target=watch, daemon=True).start()
    try:
        status = solver.solve(model, Listener())
    finally:
        ended.set()
    if status == cp_model.MODEL_INVALID:
        raise RuntimeError(f"CP-SAT refused the model: {solver.solution_info()[:200]}")
    if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return Claim(infeasible=status == cp_model.INFEASIBLE)
    run.offer(values(solver))
    if not objective.exact:
        return Claim(exhausted=status == cp_model.OPTIMAL, message=ROUNDED)
    return Claim(optimal=status == cp_model.OPTIMAL, bound=objective.of(solver.best_objective_bound))
