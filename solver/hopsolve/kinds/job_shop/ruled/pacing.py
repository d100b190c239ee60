"""How a search under rules spends its time: a small shop on many anneals and polishes, a large one on one of each."""

from dataclasses import replace

import numpy as np

from hopsolve.kinds.job_shop.ruled import decode
from hopsolve.kinds.job_shop.ruled.context import Phase
from hopsolve.kinds.job_shop.ruled.encode import Aims
from hopsolve.kinds.job_shop.ruled.parameters import NetworkParameters, RuledParameters
from hopsolve.kinds.job_shop.ruled.relax import AnnealRequest
from hopsolve.kinds.job_shop.ruled.rules import ScoredTimetable
from hopsolve.kinds.job_shop.ruled.setups import polish as setup_polish
from hopsolve.kinds.job_shop.shop import Shop
from hopsolve.network import timed_chains

_SHORTEST_WALK = 8  # in list schedules. Setting up a polish takes one, which would be all that a small shop gets
_LEAST_BUDGET = 1e-9  # seconds, so that shares of the budget are defined


def step_seconds(shop: Shop, parameters: NetworkParameters) -> float:
    """The nominal cost of one step on the finest bins, over a horizon in which the machines are always busy."""
    bins = parameters.bins_per_duration * shop.operation_count / shop.machine_count
    return timed_chains.step_seconds(shop.choice_count, bins * shop.choice_count)


class Pacing:
    """Of one thread in one phase. Times are in seconds."""

    def __init__(self, phase: Phase, parameters: RuledParameters, total: float, rng: np.random.Generator) -> None:
        self._outline = phase.outline
        self._has_only_setups = phase.has_only_setups
        self._parameters = parameters
        self._rng = rng
        self.total = max(total, _LEAST_BUDGET)
        self.rough_seconds = parameters.rough_share * self.total

    def is_seeding(self, left: float) -> bool:
        return left > (1 - self._parameters.seeding_share) * self.total

    def anneal_seconds(self, left: float) -> float:
        parameters = self._parameters
        rules = self._outline.rules
        share = parameters.anneal_share
        if self._has_only_setups:
            share = parameters.setups.network_share
        elif rules.has_moves or rules.has_calendars:
            share = parameters.blurred_anneal_share
        useful = parameters.useful_steps * step_seconds(self._outline.shop, parameters.network)
        per_seed = parameters.seeding_share * self.total / parameters.seeds
        return min(max(useful, per_seed), share * left)

    def request(self, known: ScoredTimetable, seconds: float) -> AnnealRequest:
        """Ask for an anneal whose horizon follows from a known timetable."""
        outline = self._outline
        rules = outline.rules
        parameters = self._parameters.network
        length = max(known.score.makespan, rules.previous_starts.max()) - outline.origin
        horizon = outline.origin + int(parameters.horizon_margin * length)
        if rules.makespan_weight == 0:
            return AnnealRequest(horizon, Aims(rules.weights / outline.mean_weight, rules.dues), seconds)
        share = self._rng.uniform(*parameters.makespan_aims)
        aim = outline.origin + int(share * (known.score.makespan - outline.origin))
        count = outline.shop.job_count
        return AnnealRequest(horizon, Aims(np.ones(count), np.full(count, aim)), seconds)

    def network_parameters(self, varied: bool) -> NetworkParameters:
        """Fit the network's tuning to the shop. With `varied`, also by chance, so that anneals differ."""
        given = self._parameters.network
        cost_scale = given.cost_scale
        if self._outline.rules.has_calendars:
            cost_scale *= given.calendar_cost_factor
        crowding = max(self._outline.shop.job_count / given.price_reference_jobs, 1)
        price_rate = given.price_rate * crowding**given.price_rate_power
        if varied:
            cost_scale *= self._rng.lognormal(0, given.variation)
            price_rate *= self._rng.lognormal(0, given.variation)
        return replace(given, cost_scale=float(cost_scale), price_rate=float(min(price_rate, given.most_price_rate)))

    def walk_seconds(self) -> float:
        """Of one polish, if there is as much left."""
        parameters = self._parameters
        shop = self._outline.shop
        if self._has_only_setups:
            seconds = setup_polish.useful_seconds(shop, parameters.setups)
        else:
            seconds = max(self._useful_walk_seconds(), self.total / parameters.most_walks)
        return max(seconds, _SHORTEST_WALK * decode.seconds(shop))

    def _useful_walk_seconds(self) -> float:
        parameters = self._parameters
        seconds = parameters.walk_seconds_per_cubed_choice * self._outline.shop.choice_count**3
        return seconds * parameters.calendar_walk_factor if self._outline.rules.has_calendars else seconds

    def heat(self, seconds: float) -> float:
        """A polish that is too short to rebuild its start must not melt it. But nights make for high barriers."""
        parameters = self._parameters.polish
        if self._outline.rules.has_calendars and not self._outline.rules.has_moves:
            return parameters.calendar_heat
        return float(np.clip(seconds / self._useful_walk_seconds(), parameters.least_heat, 1))
