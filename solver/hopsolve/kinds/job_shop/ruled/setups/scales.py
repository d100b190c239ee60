"""The measures of a shop to which temperatures are scaled."""

import numpy as np

from hopsolve.kinds.job_shop.ruled.rules import Rules
from hopsolve.kinds.job_shop.shop import Shop


def turn_ticks(shop: Shop, rules: Rules) -> float:
    """Return the usual time for which an operation keeps a machine, with a setup before it. It is at least 1."""
    setups = rules.setup_times[rules.setup_times > 0]
    # The median, as a change that must never happen is often written as a huge setup.
    usual_setup = np.median(setups) * len(setups) / len(rules.setup_times) if len(setups) else 0.0
    return max(float(shop.shortest_durations().mean() + usual_setup), 1.0)


def breadth(shop: Shop) -> float:
    """Estimate how many operations run at a time."""
    durations = shop.shortest_durations()
    longest_job = np.add.reduceat(durations, shop.job_starts[:-1]).max()
    busy_machines = len(np.unique(shop.machines[shop.durations > 0]))
    return max(min(float(durations.sum() / max(longest_job, 1)), busy_machines), 1.0)
