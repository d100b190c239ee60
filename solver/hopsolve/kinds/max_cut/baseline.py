"""Max-cut for CP-SAT: one Boolean per node, and one per edge that may be true only if the edge is cut."""

from ortools.sat.python import cp_model

from hopsolve.kinds.common import cp_sat
from hopsolve.kinds.common.baseline import Claim, Run
from hopsolve.kinds.common.integers import as_integers
from hopsolve_api import Cut, MaxCut
from hopsolve_api.problems.sparse import split


def solve(problem: MaxCut, run: Run) -> Claim:
    run.require_memory(6000 * (len(problem.edges) + problem.node_count))
    first, second, weights = split(problem.edges[problem.edges[:, 0] != problem.edges[:, 1]])
    integers, scale, exact = as_integers(weights, cp_sat.LARGEST_OBJECTIVE / max(1, len(weights)))
    model = cp_model.CpModel()
    sides = [model.new_bool_var("") for _ in range(problem.node_count)]
    cuts = [model.new_bool_var("") for _ in integers]
    model.add(sides[0] == 0)
    for i, j, cut in zip(first.tolist(), second.tolist(), cuts, strict=True):
        a, b = sides[i], sides[j]
        for clause in ((~cut, a, b), (~cut, ~a, ~b), (cut, ~a, b), (cut, a, ~b)):
            model.add_bool_or(clause)
    model.maximize(cp_model.LinearExpr.weighted_sum(cuts, integers.tolist()))
    objective = cp_sat.Objective(scale, exact)
    settings = cp_sat.settings_for_quadratic(run, provable=len(cuts) <= 300)
    return cp_sat.search(model, run, objective, lambda values: Cut(values[: len(sides)].tolist()), settings)
