"""The measures of a shop to which temperatures are scaled."""

import numpy as np

from hopsolve.kinds.job_shop.ruled.rules import Rules
from hopsolve.kinds.job_shop.shop import Shop


def turn_ticks(shop: Shop, rules: Rules) -> float:
    """Return the mean time for which an operation keeps a machine, with a setup before it. It is at least 1."""
    return max(float(shop.shortest_durations().mean() + rules.setup_times.mean()), 1.0)


def breadth(shop: Shop) -> float:
    """Estimate how many operations run at a time."""
    durations = shop.shortest_durations()
    longest_job = np.add.reduceat(durations, shop.job_starts[:-1]).max()
    busy_machines = len(np.unique(shop.machines[shop.durations > 0]))
    return max(min(float(durations.sum() / max(longest_job, 1)), busy_machines), 1.0)
