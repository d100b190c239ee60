"""QUBO: max-cut on a graph with one more node, whose side stands for 0."""

from hopsolve.kinds.common.effort import Effort
from hopsolve.kinds.max_cut import graph_effort
from hopsolve_api import Qubo

BASELINE_SOLVER = "cp_sat"


def effort(problem: Qubo) -> Effort:
    return graph_effort(problem.size, len(problem.terms) + problem.size)
