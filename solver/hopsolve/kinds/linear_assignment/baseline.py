"""Linear assignment for OR-Tools: its assignment solver when square, and otherwise its minimum-cost flow."""

import numpy as np
from ortools.graph.python import linear_sum_assignment, min_cost_flow

from hopsolve.kinds.common.baseline import ROUNDED, Claim, Run
from hopsolve.kinds.common.integers import as_integers
from hopsolve_api import LinearAssignment, Matching
from hopsolve_api.problems.fields import Indices


def _square(size: int, rows: Indices, columns: Indices, costs: Indices) -> list[list[int]] | None:
    if len(np.unique(rows)) < size or len(np.unique(columns)) < size:  # it would solve a smaller problem
        return None
    solver = linear_sum_assignment.SimpleLinearSumAssignment()
    solver.add_arcs_with_cost(rows, columns, costs)
    status = solver.solve()
    if status == solver.POSSIBLE_OVERFLOW:
        raise OverflowError("the costs are too large for the assignment solver")
    return [[row, solver.right_mate(row)] for row in range(size)] if status == solver.OPTIMAL else None


def _most_pairs(shape: tuple[int, int], rows: Indices, columns: Indices, costs: Indices) -> list[list[int]]:
    solver = min_cost_flow.SimpleMinCostFlow()
    arcs = solver.add_arcs_with_capacity_and_unit_cost(rows, shape[0] + columns, np.ones_like(rows), costs)
    solver.set_nodes_supplies(np.arange(sum(shape)), np.repeat([1, -1], shape))
    if (status := solver.solve_max_flow_with_min_cost()) != solver.OPTIMAL:
        raise RuntimeError(f"the flow solver ended with {status}")
    pairs: list[list[int]] = np.column_stack([rows, columns])[solver.flows(arcs) > 0].tolist()
    return sorted(pairs)


def solve(problem: LinearAssignment, run: Run) -> Claim:
    shape = problem.shape
    run.require_memory(100 * (shape[0] * shape[1] if problem.entries is None else len(problem.entries)))
    rows, columns, values = problem.allowed()
    costs, _, exact = as_integers(
        -values if problem.maximize else values, min(2.0**52, 2.0**59 / (sum(shape) + 1) ** 2)
    )
    if shape[0] == shape[1] and not problem.partial:
        run.describe("cost scaling")
        pairs = _square(shape[0], rows, columns, costs)
    else:
        run.describe("as a minimum-cost flow")
        pairs = _most_pairs(shape, rows, columns, costs) if len(costs) else []
    if pairs is None or (len(pairs) < min(shape) and not problem.partial):
        return Claim(infeasible=True)
    run.offer(Matching(pairs))
    return Claim(optimal=exact, exhausted=True, message=None if exact else ROUNDED)
