"""Quadratic assignment: one Sinkhorn neuron per facility and location."""

from hopsolve.kinds.common.effort import Effort
from hopsolve_api import QuadraticAssignment

BASELINE_SOLVER = "cp_sat"


def effort(problem: QuadraticAssignment) -> Effort:
    size = len(problem.distance)
    finish = 2e-4 + 8e-8 * size**2
    return Effort(4e-3 + 2 * finish + 3e-7 * size**2 + 8e-10 * size**3, finish, 1.5e-5 * size**3, suits_gpu=size >= 40)
