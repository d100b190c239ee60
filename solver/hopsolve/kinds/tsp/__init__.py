"""TSP: one priced sigmoid per candidate edge."""

from hopsolve.kinds.common.effort import Effort
from hopsolve_api import Tsp

BASELINE_SOLVER = "routing"


def effort(problem: Tsp) -> Effort:
    count = problem.node_count
    listed = (
        5e-8 * count**2 if problem.matrix is not None else 0 if problem.arcs is None else 1.5e-6 * len(problem.arcs)
    )
    spherical = problem.lat_lon is not None or problem.metric == "GEO"
    per_city = (3e-5 if spherical else 1.5e-5) * (1 + count / 2e6)  # large problems outgrow the caches
    finish = 3e-4 + 5e-7 * count
    return Effort(4e-3 + listed + per_city * count + finish, finish, 1e-4 * count**1.5, suits_gpu=count >= 20_000)
