"""Anneals the network of a shop with rules, decoding it as it settles."""

from typing import NamedTuple

import numpy as np

from hopsolve.compiled.jit import F64, I64, Flags, kernel
from hopsolve.kinds.base import SearchThread
from hopsolve.kinds.job_shop.decode import ANY_CHOICE
from hopsolve.kinds.job_shop.ruled import decode, encode
from hopsolve.kinds.job_shop.ruled.decode import Preferences
from hopsolve.kinds.job_shop.ruled.encode import Aims, BinnedShop, Windows
from hopsolve.kinds.job_shop.ruled.outline import Outline
from hopsolve.kinds.job_shop.ruled.parameters import NetworkParameters
from hopsolve.kinds.job_shop.ruled.rules import ScoredTimetable
from hopsolve.network import timed_chains
from hopsolve.network.schedule import Schedule
from hopsolve.network.timed_chains import SHARED_CLOCK, TimedChainNetwork, TimedChains, TimedState, TimedTuning
from hopsolve.search.budget import Budget

_SHORTEST_ANNEAL = 4  # steps, even with no time for them


class AnnealRequest(NamedTuple):
    horizon: int  # in ticks: no operation ends later
    aims: Aims
    seconds: float


@kernel
def _read(
    chains: TimedChains, state: TimedState, previous_bins: I64, key_share: float, sure_output: float
) -> tuple[F64, I64, Flags]:
    """Return each group's expected moment in shared bins, its option if it is sure of one, and whether it stays."""
    count = len(chains.group_widths)
    moments = np.zeros(count)
    options = np.full(count, ANY_CHOICE)
    stays = np.zeros(count, np.bool_)
    for group in range(count):
        for option in range(chains.group_starts[group], chains.group_starts[group + 1]):
            moment = state.finishes[option] - key_share * chains.lags[option]
            if chains.clock_starts[option] != SHARED_CLOCK:
                own_bin = min(int(moment), chains.clocks.length - 1)
                moment += chains.clocks.last_shared[chains.clock_starts[option] + own_bin] - own_bin
            moments[group] += state.totals[option] * moment
            if state.totals[option] > sure_output:
                options[group] = option
                stays[group] = previous_bins[option] >= 0 and abs(state.finishes[option] - previous_bins[option]) < 0.5
    return moments, options, stays


def anneal(
    outline: Outline, request: AnnealRequest, parameters: NetworkParameters, thread: SearchThread, budget: Budget
) -> ScoredTimetable:
    """Return the best timetable that was decoded on the way."""
    windows = whole_windows(outline, request.horizon)
    width = bin_width(outline, windows, request.seconds / parameters.fewest_steps, parameters)
    binned = encode.binned(outline, windows, request.aims, width, parameters)
    step_seconds = timed_chains.seconds_for(binned.chains)
    steps = int(
        np.clip((1 - parameters.decode_share) * request.seconds / step_seconds, _SHORTEST_ANNEAL, parameters.most_steps)
    )
    tuning = TimedTuning(
        temperature_unit=outline.mean_duration / width,
        price_rate=parameters.price_rate,
        price_memory=1 - parameters.price_fading / steps,
        price_noise=parameters.price_noise,
        greatest_load=parameters.greatest_load,
    )
    network = TimedChainNetwork(binned.chains, tuning)
    schedule = Schedule(steps, parameters.start_temperature, parameters.end_temperature, "geometric")

    decode_seconds = decode.seconds(outline.shop)
    affordable_stops = (
        parameters.decode_share * steps * step_seconds / decode_seconds / (1 - parameters.decode_from_progress)
    )
    stops = int(np.clip(affordable_stops, 1, min(steps, parameters.most_decode_stops)))
    annealing = budget.part(min(1.2 * request.seconds, budget.left - min(decode_seconds, budget.left / 2)))
    timetables = []
    for progress in thread.annealer.stages(network, schedule, annealing, stops):
        if progress >= parameters.decode_from_progress:
            timetables.append(_decoded(outline, binned, network, parameters))
            timetables = [min(timetables, key=lambda timetable: timetable.score)]
            budget.spend(decode_seconds)
    return timetables[0]


def whole_windows(outline: Outline, horizon: int) -> Windows:
    return Windows(
        outline.first_starts, np.maximum(np.minimum(horizon - outline.tails, outline.last_ends), outline.first_ends)
    )


def bin_width(outline: Outline, windows: Windows, step_seconds: float, parameters: NetworkParameters) -> float:
    """Return the finest width with which a step takes about so long."""
    shop = outline.shop
    ticks = float(shop.per_choice(windows.last_ends - windows.first_starts).sum(dtype=np.float64))
    look_up_share = float((outline.rules.calendars.of_machines[shop.machines] >= 0).mean())
    fixed = timed_chains.step_seconds(shop.choice_count, 0)
    per_neuron = timed_chains.step_seconds(shop.choice_count, 1, 2 * look_up_share) - fixed
    neurons = min(max(step_seconds - fixed, fixed) / per_neuron, parameters.most_neurons)
    longest = float(windows.last_ends.max() - outline.origin)
    return max(outline.mean_duration / parameters.bins_per_duration, ticks / neurons, longest / parameters.most_bins, 1)


def _decoded(
    outline: Outline, binned: BinnedShop, network: TimedChainNetwork, parameters: NetworkParameters
) -> ScoredTimetable:
    outputs = _read(binned.chains, network.state, binned.previous_bins, parameters.key_share, parameters.sure_output)
    return decode.list_schedule(outline.shop, outline.rules, Preferences(*outputs))
