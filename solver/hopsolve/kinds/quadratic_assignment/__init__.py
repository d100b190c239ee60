"""Quadratic assignment: one Sinkhorn neuron per facility and location."""

from hopsolve.kinds.common.effort import Effort
from hopsolve_api import QuadraticAssignment

BASELINE_SOLVER = "cp_sat"


def effort(problem: QuadraticAssignment) -> Effort:
    size = len(problem.distance)
    finish = 2e-4 + 8e-8 * size**2
    return Effort(
        minimum=4e-3 + 2 * finish + 3e-7 * size**2 + 8e-10 * size**3,
        finish=finish,
        useful=1.5e-5 * size**3,
        transfer=1e-7 * size**2,
        memory=120 * size**2,
        thread_memory=3e6 + 90 * size**2,
        suits_gpu=size >= 40,
    )
