"""QUBO for CP-SAT: one Boolean per variable, and one per product."""

from ortools.sat.python import cp_model

from hopsolve.kinds.common import cp_sat
from hopsolve.kinds.common.baseline import Claim, Run
from hopsolve.kinds.common.integers import as_integers
from hopsolve_api import Bits, Qubo
from hopsolve_api.problems.sparse import split


def solve(problem: Qubo, run: Run) -> Claim:
    run.require_memory(5000 * (len(problem.terms) + problem.size))
    first, second, values = split(problem.terms)
    integers, scale, exact = as_integers(values, cp_sat.LARGEST_OBJECTIVE / max(1, len(values)))
    model = cp_model.CpModel()
    bits = [model.new_bool_var("") for _ in range(problem.size)]
    products = []
    for i, j in zip(first.tolist(), second.tolist(), strict=True):
        product = bits[i] if i == j else model.new_bool_var("")
        if i != j:
            model.add_bool_and(bits[i], bits[j]).only_enforce_if(product)
            model.add_bool_or(~bits[i], ~bits[j], product)
        products.append(product)
    model.minimize(cp_model.LinearExpr.weighted_sum(products, integers.tolist()))
    objective = cp_sat.Objective(scale, exact, problem.offset)
    settings = cp_sat.settings_for_quadratic(run, provable=len(products) <= 300)
    return cp_sat.search(model, run, objective, lambda found: Bits(found[: len(bits)].tolist()), settings)
