"""What a search knows of a shop before it begins."""

import numpy as np

from hopsolve.kinds.job_shop.ruled import spans
from hopsolve.kinds.job_shop.ruled.calendars import NEVER
from hopsolve.kinds.job_shop.ruled.records import blank_graph
from hopsolve.kinds.job_shop.ruled.rules import Rules
from hopsolve.kinds.job_shop.shop import F64, Shop

_TAIL_SHARE = 0.3  # of what its job needs after it, that counts as an operation's work
_LEAST_WEIGHT = 1e-3  # in mean weights, so that a weight of 0 has a logarithm


class Outline:
    """A shop with its rules, and what follows from them for any schedule. Times are in ticks."""

    def __init__(self, shop: Shop, rules: Rules) -> None:
        self.shop = shop
        self.rules = rules
        self.calendar_count = len(rules.calendars.bucket_bits)
        self.mean_setups = _mean_setups(shop, rules)  # per choice

        # The scales of time and of cost.
        durations = shop.shortest_durations()
        self.mean_duration = float(durations[durations > 0].mean()) if durations.any() else 1.0
        weights = rules.weights[(rules.weights > 0) & (rules.dues < NEVER)]
        self.mean_weight = float(weights.mean()) if len(weights) > 0 else 1.0

        # Per operation.
        alone = spans.earliest_times(shop, rules)
        self.first_starts = alone.starts
        self.first_ends = alone.ends
        self.last_ends = spans.latest_ends(shop, rules)
        self.tails = spans.job_tails(shop, rules)
        self.origin = int(self.first_starts.min())
        room = self.last_ends - self.origin
        self.has_tight_limit = room < room.max() / 2  # not merely the end of all calendars

        self.blank_graph = blank_graph(shop, rules)

    def handicaps(self, lookahead: float) -> F64:
        """Per operation: `log(its work / its job's weight)`, in units of so many mean durations.

        An operation with a limit has the least of all.
        """
        weights = np.maximum(self.rules.weights / self.mean_weight, _LEAST_WEIGHT)[self.shop.jobs]
        handicaps: F64 = np.log((_TAIL_SHARE * self.tails + self.shop.shortest_durations() + 1) / weights)
        handicaps[self.has_tight_limit] = handicaps.min()
        return lookahead * self.mean_duration * handicaps


def _mean_setups(shop: Shop, rules: Rules) -> F64:
    """Return the mean setup after each choice, over all choices on its machine."""
    means = np.zeros(shop.choice_count)
    if not rules.has_setups:
        return means
    families = shop.per_choice(rules.families)
    by_machine = np.argsort(shop.machines, kind="stable")
    for choices in np.split(by_machine, np.flatnonzero(np.diff(shop.machines[by_machine])) + 1):
        if len(choices) > 1:
            columns, counts = np.unique(families[choices], return_counts=True)
            rows, row_of_each = np.unique(rules.setup_rows[choices], return_inverse=True)
            means[choices] = (rules.setup_times[rows[:, None] + columns] @ counts / len(choices))[row_of_each]
    return means
