"""Linear assignment: one priced sigmoid per promising pair."""

from hopsolve.kinds.common.effort import Effort
from hopsolve_api import LinearAssignment

BASELINE_SOLVER = "linear_sum_assignment"


def effort(problem: LinearAssignment) -> Effort:
    """The default is generous, as a solve ends with its proof."""
    rows, columns = problem.shape
    listed = 8e-9 * rows * columns if problem.entries is None else 5e-7 * len(problem.entries)
    finish = 2e-4 + 1.5e-6 * min(rows, columns)
    return Effort(
        2e-3 + listed + 2e-7 * (rows + columns) + 2 * finish,
        finish,
        0.05 + 300 * listed + 3e-3 * min(rows, columns),
        parallel=False,
        suits_gpu=problem.entries is not None and len(problem.entries) >= 500_000,  # a dense one has few neurons
    )
