"""Anneals the network of a shop with rules, decoding it as it settles.

An anneal runs in stages. The first has coarse bins over the whole horizon. Each later one keeps only the bins around
where an operation is likely to be, and so affords finer ones.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hopsolve.compiled.lanes import LANES
from hopsolve.kinds.base import SearchThread
from hopsolve.kinds.job_shop.ruled import decode, dispatch, encode, reading
from hopsolve.kinds.job_shop.ruled.encode import Aims, BinnedShop, Windows
from hopsolve.kinds.job_shop.ruled.outline import Outline
from hopsolve.kinds.job_shop.ruled.parameters import NetworkParameters
from hopsolve.kinds.job_shop.ruled.rules import ScoredTimetable, best_of
from hopsolve.kinds.job_shop.shop import Timetable
from hopsolve.network import timed_chains
from hopsolve.network.schedule import Schedule
from hopsolve.network.timed_chains import TimedChainNetwork, TimedTuning
from hopsolve.search.budget import Budget
from hopsolve_api.options import Anneal

_FEWEST_BINS = 2 * LANES  # of a mean window. With fewer, a step gets hardly any cheaper
_FEWEST_STEPS = 2  # of a stage, even with no time for them
_LEAST_MARGIN = 1.5  # of a window, in the bins of the stage before, which are all that is known of its middle


class AnnealRequest(NamedTuple):
    horizon: int  # in ticks: no operation ends later
    aims: Aims
    seconds: float
    guide: Timetable | None = None  # if given, most jobs stay near their times in it


class _Stage(NamedTuple):
    binned: BinnedShop
    network: TimedChainNetwork
    steps: int


class ShopAnneal:
    def __init__(
        self, outline: Outline, request: AnnealRequest, parameters: NetworkParameters, thread: SearchThread
    ) -> None:
        self._outline = outline
        self._request = request
        self._parameters = parameters
        self._thread = thread
        last_ends = np.minimum(request.horizon - outline.tails, outline.last_ends)
        self._whole = Windows(outline.first_starts, np.maximum(last_ends, outline.first_ends))

    def run(self, budget: Budget) -> ScoredTimetable:
        """Return the best timetable that was decoded on the way."""
        parameters = self._parameters
        decode_seconds = decode.seconds(self._outline.shop)
        budget = budget.part(max(min(self._request.seconds, budget.left - decode_seconds), 0))
        count = 1
        hottest = parameters.guided_start_temperature
        if self._request.guide is None:
            count = int(np.clip(budget.left / self._shortest_stage(), 1, parameters.stages))
            hottest = parameters.start_temperature
        if self._thread.options.anneal != Anneal():  # the caller's schedule is that of one stage
            count = 1
        whole = Schedule(1, hottest, parameters.end_temperature, "geometric")
        whole = whole.overridden(self._thread.options.anneal)
        temperatures = whole.temperatures(np.linspace(0, 1, count + 1)).tolist()
        stage: _Stage | None = None
        best: ScoredTimetable | None = None
        for number in range(count):
            part = budget.part(budget.left / (count - number))
            is_decoded = (number + 1) / count > parameters.decode_from_progress
            annealing_seconds = part.left * (1 - parameters.decode_share * is_decoded)
            stage = self._next_stage(stage, annealing_seconds, count)
            schedule = Schedule(stage.steps, temperatures[number], temperatures[number + 1], whole.shape)
            for timetable in self._decodings(stage, schedule, part, is_decoded):
                best = timetable if best is None else best_of(best, timetable)
            if budget.over:
                break
        assert stage is not None
        return self._decoded(stage, budget) if best is None else best

    def _shortest_stage(self) -> float:
        choices = self._outline.shop.choice_count
        return self._parameters.shortest_stage * timed_chains.step_seconds(choices, LANES * choices)

    def _decodings(
        self, stage: _Stage, schedule: Schedule, budget: Budget, is_decoded: bool
    ) -> Iterator[ScoredTimetable]:
        seconds = self._parameters.decode_share * stage.steps * stage.network.step_seconds
        stops = int(np.clip(seconds / decode.seconds(self._outline.shop), 1, stage.steps)) if is_decoded else 1
        for _ in self._thread.annealer.stages(stage.network, schedule, budget, stops):
            if is_decoded:
                yield self._decoded(stage, budget)

    def _decoded(self, stage: _Stage, budget: Budget) -> ScoredTimetable:
        shop = self._outline.shop
        budget.spend(decode.seconds(shop))
        preferences = reading.preferences(stage.binned, stage.network.state, self._parameters)
        rules = self._outline.rules
        if rules.has_moves or self._thread.rng.random() >= self._parameters.dispatch_share:
            return decode.list_schedule(shop, rules, preferences)
        budget.spend(dispatch.seconds(shop))
        handicaps = self._outline.handicaps(self._parameters.lookahead)
        return decode.dispatched(shop, rules, preferences, handicaps, self._parameters.waste_weight)

    def _next_stage(self, former: _Stage | None, seconds: float, stage_count: int) -> _Stage:
        outline = self._outline
        parameters = self._parameters
        windows = self._first_windows() if former is None else self._narrowed(former)
        width = self._bin_width(windows, seconds * stage_count / parameters.fewest_steps)
        binned = encode.binned(outline, windows, self._request.aims, width, parameters)
        most_steps = parameters.most_steps / stage_count
        steps = int(np.clip(seconds / timed_chains.seconds_for(binned.chains), _FEWEST_STEPS, most_steps))
        tuning = TimedTuning(
            temperature_unit=max(outline.mean_duration / width, parameters.least_temperature_unit),
            price_rate=parameters.price_rate,
            price_memory=1 - parameters.price_fading / (steps * stage_count),
            price_noise=parameters.price_noise,
            greatest_load=parameters.greatest_load,
        )
        network = TimedChainNetwork(binned.chains, tuning)
        if former is not None:
            state = former.network.state
            finer = former.binned.width / width
            prices = encode.carried_prices(state.prices, former.binned, binned)
            network.start_from(prices, state.totals, state.finishes * finer, state.spreads * finer)
        return _Stage(binned, network, steps)

    def _narrowed(self, former: _Stage) -> Windows:
        parameters = self._parameters
        margin = max(parameters.window_margin * self._outline.mean_duration / former.binned.width, _LEAST_MARGIN)
        likely = reading.likely_windows(former.binned, former.network.state, parameters.window_spreads, margin)
        return self._within_whole(likely)

    def _first_windows(self) -> Windows:
        guide = self._request.guide
        if guide is None:
            return self._whole
        shop = self._outline.shop
        is_free = self._thread.rng.random(shop.job_count) < self._parameters.free_jobs / shop.job_count
        radius = int(self._parameters.guide_radius * self._outline.mean_duration)
        radii = np.where(is_free[shop.jobs], self._request.horizon, radius)
        return self._within_whole(Windows(guide.starts - radii, guide.ends + radii))

    def _within_whole(self, likely: Windows) -> Windows:
        first_starts = np.clip(likely.first_starts, self._whole.first_starts, self._whole.last_ends)
        return Windows(first_starts, np.clip(likely.last_ends, first_starts, self._whole.last_ends))

    def _bin_width(self, windows: Windows, step_seconds: float) -> float:
        """Return the finest width with which a step takes about so long."""
        outline = self._outline
        parameters = self._parameters
        shop = outline.shop
        ticks = float(shop.per_choice(windows.last_ends - windows.first_starts).sum(dtype=np.float64))
        look_up_share = float((outline.rules.calendars.of_machines[shop.machines] >= 0).mean())
        fixed = timed_chains.step_seconds(shop.choice_count, 0)
        per_neuron = timed_chains.step_seconds(shop.choice_count, 1, 2 * look_up_share) - fixed
        neurons = np.clip(
            (step_seconds - fixed) / per_neuron, _FEWEST_BINS * shop.choice_count, parameters.most_neurons
        )
        longest = float(windows.last_ends.max() - outline.origin)
        finest = max(outline.mean_duration / parameters.bins_per_duration, longest / parameters.most_bins, 1.0)
        return max(finest, ticks / float(neurons))
