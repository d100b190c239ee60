"""Quadratic assignment for CP-SAT: one Boolean per facility and location, in a model of cubic size."""

import numpy as np
from ortools.sat.python import cp_model

from hopsolve.kinds.common import cp_sat
from hopsolve.kinds.common.baseline import Claim, Run
from hopsolve.kinds.common.integers import as_integers
from hopsolve_api import Placement, QuadraticAssignment
from hopsolve_api.problems.fields import Indices


def solve(problem: QuadraticAssignment, run: Run) -> Claim:
    """`away[k][j]` is the distance from location `k` to facility `j`.

    A facility at `k` then costs its flows times those distances, which is linear.
    """
    facilities, locations = len(problem.flow), len(problem.distance)
    run.require_memory(800 * facilities * locations * (facilities + locations))
    largest = (cp_sat.LARGEST_OBJECTIVE / facilities**2 / locations) ** 0.5
    flow, flow_scale, flow_exact = as_integers(problem.flow, largest)
    distance, distance_scale, distance_exact = as_integers(problem.distance, largest)
    given = np.zeros((facilities, locations)) if problem.linear is None else problem.linear
    forbidden = np.isinf(given)
    scaled = np.where(forbidden, 0, given) * flow_scale * distance_scale
    linear = np.rint(np.clip(scaled, -(largest**2) * facilities, largest**2 * facilities)).astype(np.int64)

    model, weighted = cp_model.CpModel(), cp_model.LinearExpr.weighted_sum
    placed = [[model.new_bool_var("") for _ in range(locations)] for _ in range(facilities)]
    for row in placed:
        model.add_exactly_one(row)
    for column in zip(*placed, strict=True):
        (model.add_exactly_one if facilities == locations else model.add_at_most_one)(column)
    for pairs, value in ((problem.fixed, 1), (np.argwhere(forbidden), 0)):
        for facility, location in pairs.tolist():
            model.add(placed[facility][location] == value)
    # Left to itself it finds no solution in seconds on large problems, so it starts from any valid one.
    start = np.arange(facilities)
    hinted = not len(problem.fixed) and not forbidden.any()
    away = [[model.new_int_var(int(row.min()), int(row.max()), "") for _ in range(facilities)] for row in distance]
    for location, distances in enumerate(distance.tolist()):
        for facility, row in enumerate(placed):
            model.add(away[location][facility] == weighted(row, distances))
            if hinted:
                model.add_hint(row[location], int(start[facility] == location))
                model.add_hint(away[location][facility], distances[start[facility]])
    costs = []
    for facility, flows in enumerate(flow.tolist()):
        extremes = np.outer(flows, (distance.min(), distance.max()))
        costs.append(model.new_int_var(int(extremes.min(axis=1).sum()), int(extremes.max(axis=1).sum()), ""))
        for location in range(locations):
            model.add(costs[-1] == weighted(away[location], flows)).only_enforce_if(placed[facility][location])
        if hinted:
            model.add_hint(costs[-1], int(flow[facility] @ distance[start[facility], start]))
    model.minimize(sum(costs) + weighted([choice for row in placed for choice in row], linear.ravel().tolist()))

    def extract(values: Indices) -> Placement:
        return Placement(values[: facilities * locations].reshape(facilities, -1).argmax(axis=1).tolist())

    exact = flow_exact and distance_exact and bool((linear == scaled).all())
    settings = cp_sat.settings_for_quadratic(run, provable=locations <= 9)
    return cp_sat.search(model, run, cp_sat.Objective(flow_scale * distance_scale, exact), extract, settings)
