"""Reads a shop's network: where each operation is likely to run, and in what order."""

import numpy as np

from hopsolve.compiled.jit import F64, I64, Flags, inlined, kernel
from hopsolve.kinds.job_shop.decode import ANY_CHOICE
from hopsolve.kinds.job_shop.ruled.decode import Preferences
from hopsolve.kinds.job_shop.ruled.encode import BinnedShop, Windows
from hopsolve.kinds.job_shop.ruled.parameters import NetworkParameters
from hopsolve.network.timed_chains import TimedState
from hopsolve.network.timed_energy import SHARED_CLOCK, TimedChains

_LIKELY_OUTPUT = 0.05  # of the likeliest option's: one with less does not widen its operation's window


@inlined
def _in_shared_bins(chains: TimedChains, option: int, own_moment: float) -> float:
    if chains.clock_starts[option] == SHARED_CLOCK or own_moment < 0:
        return own_moment
    own_bin = min(int(own_moment), chains.clocks.length - 1)
    return float(own_moment - own_bin + chains.clocks.last_shared[chains.clock_starts[option] + own_bin])


@kernel
def _preferences(
    chains: TimedChains, state: TimedState, previous_bins: I64, key_share: float, sure_output: float
) -> tuple[F64, I64, Flags]:
    """Return each group's expected moment in shared bins, its option if it is sure of one, and whether it stays."""
    count = len(chains.group_widths)
    moments = np.zeros(count)
    options = np.full(count, ANY_CHOICE)
    stays = np.zeros(count, np.bool_)
    for group in range(count):
        for option in range(chains.group_starts[group], chains.group_starts[group + 1]):
            finish = state.finishes[option]
            own_moment = finish - key_share * chains.lags[option]
            moments[group] += state.totals[option] * _in_shared_bins(chains, option, own_moment)
            if state.totals[option] > sure_output:
                options[group] = option
                stays[group] = previous_bins[option] >= 0 and abs(finish - previous_bins[option]) < 0.5
    return moments, options, stays


def preferences(binned: BinnedShop, state: TimedState, parameters: NetworkParameters) -> Preferences:
    chains = binned.chains
    moments, choices, held = _preferences(
        chains, state, binned.previous_bins, parameters.key_share, parameters.sure_output
    )
    return Preferences(binned.origin + moments * binned.width, choices, held)


@kernel
def _extents(chains: TimedChains, state: TimedState, spreads: float, margin: float) -> tuple[F64, F64]:
    """Return each group's first likely start and last likely finish, in shared bins."""
    count = len(chains.group_widths)
    firsts = np.full(count, np.inf)
    lasts = np.zeros(count)
    for group in range(count):
        options = range(chains.group_starts[group], chains.group_starts[group + 1])
        likeliest = 0.0
        for option in options:
            likeliest = max(likeliest, state.totals[option])
        for option in options:
            if state.totals[option] >= _LIKELY_OUTPUT * likeliest:
                reach = spreads * state.spreads[option] + margin
                first_start = state.finishes[option] - chains.lags[option] - reach
                firsts[group] = min(firsts[group], _in_shared_bins(chains, option, first_start))
                lasts[group] = max(lasts[group], _in_shared_bins(chains, option, state.finishes[option] + reach))
    return firsts, lasts


def likely_windows(binned: BinnedShop, state: TimedState, spreads: float, margin: float) -> Windows:
    """Reach so many standard deviations from each operation's expected time, and `margin` bins more."""
    firsts, lasts = _extents(binned.chains, state, spreads, margin)
    return Windows(
        binned.origin + (firsts * binned.width).astype(np.int64),
        binned.origin + (lasts * binned.width).astype(np.int64),
    )
