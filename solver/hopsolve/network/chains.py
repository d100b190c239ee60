"""The network that relaxes a `ChainEnergy`.

Each replica has its horizon clamped, as a limit for every chain. A step sets one chain after another to its exact
Boltzmann marginals under the field of the others, by a forward and a backward pass. That keeps the constraints on
the groups, the order and the horizon. A price neuron per resource and bin rises while the bin is overloaded.
"""

from typing import NamedTuple

import numpy as np

from hopsolve.compiled import lanes
from hopsolve.compiled.jit import F32, F64, I64, F32x2, I32x2, i64, inlined, kernel, loop_kernel, u64
from hopsolve.compiled.lanes import LANES, if_negative, load, load_at, maximum, minimum, splat, store
from hopsolve.compiled.noise import NOISE, next_state, table_position
from hopsolve.network import rules
from hopsolve.network.chain_energy import ChainEnergy, Chains
from hopsolve.network.driver import Steps

_IMPOSSIBLE = -1e30  # a log weight
_LOG2_E = 1.442695  # the passes keep logarithms to base 2

# The nominal cost of one step.
_STEP_SECONDS = 1e-6
_SECONDS_PER_NEURON = 2.5e-8
_SECONDS_PER_ROW = 3e-9

_add = inlined(rules.chain_sum(minimum, maximum, if_negative, lanes.floor, lanes.rough_exp2))
_take = inlined(rules.chain_output(if_negative))
_update_price = inlined(rules.chain_price(maximum))


class ChainState(NamedTuple):
    """The arrays of two dimensions have a lane per replica."""

    outputs: F32x2  # per neuron of the chains
    loads: F32x2  # per row, which is one bin of one resource
    prices: F32x2  # per row
    horizons: I64  # per replica: the bin by which every chain finishes
    received: F32x2  # scratch, per bin: what a group gets from its neighbour in the chain
    passed: F32x2  # scratch, per bin: what it passes on


class ChainTuning(NamedTuple):
    temperature_unit: float  # the bins of overlap that a temperature of 1 stands for
    temperature_factors: F32x2  # one row: each replica's own factor
    price_rate: float  # what an excess load of 1 adds to a price in one step
    price_memory: float  # the part of a price that a step keeps
    price_noise: float


class _Window(NamedTuple):
    """Some bins, both ends included."""

    earliest: int
    latest: int


@inlined
def _first_row(chains: Chains, group: int, option: int) -> int:
    """Return the first row that the option's first neuron loads."""
    return i64(chains.resource_rows[option] + chains.first_bins[group] - chains.spans[option])


@inlined
def _spread(chains: Chains, state: ChainState, group: int, sign: float) -> None:
    """Add a group's expected load to its resources, or with `sign` -1 take it out."""
    width = chains.widths[group]
    for option in range(chains.group_starts[group], chains.group_starts[group + 1]):
        neuron = chains.neuron_starts[option]
        span = chains.spans[option]
        row = _first_row(chains, group, option)
        intensity = splat(sign * chains.intensities[option])
        covering = splat(0.0)  # the outputs of the neurons that cover the row
        for at in range(width + span - 1):
            if at < width:
                covering += load(state.outputs, neuron + at)
            if at >= span:
                covering -= load(state.outputs, neuron + at - span)
            store(state.loads, row + at, load(state.loads, row + at) + covering * intensity)


@inlined
def _write_log_weights(chains: Chains, state: ChainState, group: int, factor: lanes.Lanes) -> None:
    """Overwrite each output with `factor` times the load and price on the bins that its neuron covers."""
    for option in range(chains.group_starts[group], chains.group_starts[group + 1]):
        neuron = chains.neuron_starts[option]
        span = chains.spans[option]
        row = _first_row(chains, group, option)
        weight = factor * chains.intensities[option]
        cost = splat(0.0)
        for at in range(row, row + span):
            cost += load(state.loads, at) + load(state.prices, at)
        for at in range(chains.widths[group]):
            store(state.outputs, neuron + at, cost * weight)
            entering = load(state.loads, row + at + span) + load(state.prices, row + at + span)
            cost += entering - load(state.loads, row + at) - load(state.prices, row + at)


@inlined
def _forward(chains: Chains, state: ChainState, group: int, previous: _Window, before: F32x2, after: F32x2) -> None:
    """Turn log weights into each neuron's share of the weight of itself and all earlier neurons.

    `before[b]`, known in the window `previous`, is the log weight of the chain so far finishing by bin `b`.
    `after` gets the same with this group.
    """
    peak = splat(_IMPOSSIBLE)
    total = splat(0.0)
    first_option = chains.group_starts[group]
    end_option = chains.group_starts[group + 1]
    for at in range(chains.widths[group]):
        finish = chains.first_bins[group] + at
        for option in range(first_option, end_option):
            neuron = chains.neuron_starts[option] + at
            start = finish - chains.lags[option]
            if start < previous.earliest:
                store(state.outputs, neuron, 0.0)
                continue
            log_weight = load(before, min(start, previous.latest)) + load(state.outputs, neuron)
            peak, total, term = _add(peak, total, log_weight, splat(1.0))
            store(state.outputs, neuron, term / total)
        store(after, finish, peak + lanes.rough_log2(total))


@inlined
def _backward(chains: Chains, state: ChainState, group: int, previous: _Window, due: F32x2, passed: F32x2) -> None:
    """Turn shares into outputs.

    `due[b]` is the probability that the group must finish by bin `b`. `passed` gets the same for the group before.
    """
    for start in range(previous.earliest, previous.latest + 1):
        store(passed, start, 0.0)
    remaining = splat(0.0)
    first_option = chains.group_starts[group]
    end_option = chains.group_starts[group + 1]
    for at in range(chains.widths[group] - 1, -1, -1):
        finish = chains.first_bins[group] + at
        remaining += load(due, finish)
        for option in range(end_option - 1, first_option - 1, -1):
            neuron = chains.neuron_starts[option] + at
            output, remaining = _take(remaining, load(state.outputs, neuron))
            store(state.outputs, neuron, output)
            start = max(previous.earliest, min(finish - chains.lags[option], previous.latest))
            store(passed, start, load(passed, start) + output)


@inlined
def _window_of(chains: Chains, group: int) -> _Window:
    return _Window(chains.first_bins[group], chains.first_bins[group] + chains.widths[group] - 1)


@inlined
def _window_before(chains: Chains, group: int, first_group: int) -> _Window:
    """The bins in which the group before this one finishes, or the one bin in which the chain is released."""
    if group > first_group:
        return _window_of(chains, group - 1)
    shortest_lag = chains.lags[chains.group_starts[group]]
    for option in range(chains.group_starts[group], chains.group_starts[group + 1]):
        shortest_lag = min(shortest_lag, chains.lags[option])
    release = chains.first_bins[group] - shortest_lag
    return _Window(release, release)


@inlined
def _write_horizons(state: ChainState, finishes: _Window, due: F32x2) -> None:
    """Make a chain's last group due at each replica's horizon, or as near to it as its window allows."""
    for finish in range(finishes.earliest, finishes.latest + 1):
        store(due, finish, 0.0)
    for lane in range(LANES):
        due[max(finishes.earliest, min(state.horizons[lane], finishes.latest)), lane] = 1.0


@inlined
def _update_chain(chains: Chains, state: ChainState, chain: int, factor: lanes.Lanes) -> None:
    """Set a chain's outputs to their exact marginals under the field of all the others."""
    first = chains.chain_starts[chain]
    last = chains.chain_starts[chain + 1] - 1
    for group in range(first, last + 1):
        _spread(chains, state, group, -1.0)
    received = state.received
    passed = state.passed
    store(received, _window_before(chains, first, first).earliest, 0.0)
    for group in range(first, last + 1):
        _write_log_weights(chains, state, group, factor)
        _forward(chains, state, group, _window_before(chains, group, first), received, passed)
        received, passed = passed, received
    _write_horizons(state, _window_of(chains, last), received)
    for group in range(last, first - 1, -1):
        _backward(chains, state, group, _window_before(chains, group, first), received, passed)
        _spread(chains, state, group, 1.0)
        received, passed = passed, received


@kernel
def random_orders(count: int, steps: int, seed: int) -> I32x2:
    """Return an order of the chains for each step, by the inside-out shuffle of Fisher and Yates."""
    orders = np.empty((steps, count), np.int32)
    random = ~u64(seed)  # the seed itself starts the noise
    for order in orders:
        for chain in range(count):
            random = next_state(random)
            place = i64(random >> u64(33)) % (chain + 1)  # only the high bits are random enough
            order[chain] = order[place]
            order[place] = chain
    return orders


@loop_kernel
def _sweep(
    chains: Chains, state: ChainState, tuning: ChainTuning, temperatures: F64, orders: I32x2, noise: F32, seed: int
) -> None:
    """Take a step per temperature, which is in bins: update the chains in the order `orders[step]`, then the prices.

    A neuron's weight is `exp(-intensity · Σ (load + price) / T)`, with the sum over the bins that it covers.
    """
    random = u64(seed)
    for step, temperature in enumerate(temperatures):
        factor = -_LOG2_E / (load(tuning.temperature_factors, 0) * temperature)
        for chain in orders[step]:
            _update_chain(chains, state, i64(chain), factor)
        for row in range(chains.rows):
            random = next_state(random)
            jitter = load_at(noise, table_position(random)) * tuning.price_noise
            price = load(state.prices, row)
            price = _update_price(price, load(state.loads, row), jitter, tuning.price_memory, tuning.price_rate)
            store(state.prices, row, price)


@inlined
def _overlap_with_loads(chains: Chains, state: ChainState, group: int) -> lanes.Lanes:
    overlap = splat(0.0)
    for option in range(chains.group_starts[group], chains.group_starts[group + 1]):
        neuron = chains.neuron_starts[option]
        span = chains.spans[option]
        row = _first_row(chains, group, option)
        covered = splat(0.0)
        for at in range(row, row + span):
            covered += load(state.loads, at)
        for at in range(chains.widths[group]):
            overlap += covered * load(state.outputs, neuron + at) * chains.intensities[option]
            covered += load(state.loads, row + at + span) - load(state.loads, row + at)
    return overlap


@kernel
def _overlaps(chains: Chains, state: ChainState) -> F32x2:
    """Return one row with each replica's overlap in bins: half of each chain's load times that of the others."""
    doubled = splat(0.0)
    for chain in range(len(chains.chain_starts) - 1):
        groups = range(chains.chain_starts[chain], chains.chain_starts[chain + 1])
        for group in groups:
            _spread(chains, state, group, -1.0)
        for group in groups:
            doubled += _overlap_with_loads(chains, state, group)
        for group in groups:
            _spread(chains, state, group, 1.0)
    overlaps = np.empty((1, LANES), np.float32)
    store(overlaps, 0, doubled * 0.5)
    return overlaps


@kernel
def _read(chains: Chains, outputs: F32x2) -> tuple[F32x2, F32x2]:
    """See `ChainNetwork.read`."""
    middles = np.empty((len(chains.widths), LANES), np.float32)
    totals = np.empty((len(chains.lags), LANES), np.float32)
    for group in range(len(chains.widths)):
        middle = splat(0.0)
        for option in range(chains.group_starts[group], chains.group_starts[group + 1]):
            total = splat(0.0)
            moment = splat(0.0)
            for at in range(chains.widths[group]):
                output = load(outputs, chains.neuron_starts[option] + at)
                total += output
                moment += output * at
            middle += moment + total * (chains.first_bins[group] - chains.lags[option] / 2)
            store(totals, option, total)
        store(middles, group, middle)
    return middles, totals


def step_seconds(neurons: float, rows: float) -> float:
    return _STEP_SECONDS + _SECONDS_PER_NEURON * neurons + _SECONDS_PER_ROW * rows


class ChainNetwork:
    """`LANES` replicas on one CPU thread."""

    replicas = LANES
    device = "cpu"

    def __init__(self, energy: ChainEnergy, horizons: I64, tuning: ChainTuning) -> None:
        """`horizons` holds each lane's bin, which must be one of the energy's."""
        chains = energy.chains
        self.chains = chains
        self.neurons = chains.neurons  # those that are not clamped
        self.step_seconds = step_seconds(chains.neurons, chains.rows)
        self._tuning = tuning
        self._bin_length = energy.bin_length
        self._horizon_times = energy.horizons.times[horizons - energy.horizons.first_bin]
        bins = int((chains.first_bins + chains.widths).max()) + 1
        self.state = ChainState(
            outputs=lanes.zeros(chains.neurons),
            loads=lanes.zeros(chains.rows),
            prices=lanes.zeros(chains.rows),
            horizons=horizons,
            received=lanes.zeros(bins),
            passed=lanes.zeros(bins),
        )

    def advance(self, steps: Steps) -> None:
        _sweep(self.chains, self.state, self._tuning, self._temperatures(steps), self._orders(steps), NOISE, steps.seed)

    def _temperatures(self, steps: Steps) -> F64:
        return steps.temperatures * self._tuning.temperature_unit

    def _orders(self, steps: Steps) -> I32x2:
        return random_orders(self.chains.chain_count, len(steps.progress), steps.seed)

    def energy(self) -> float:
        overlaps = _overlaps(self.chains, self.state)[0].astype(np.float64)
        return float((self._horizon_times + overlaps * self._bin_length).min())

    def read(self) -> tuple[F32x2, F32x2]:
        """Return the expected middle of each group's interval, in bins, and each option's total output."""
        return _read(self.chains, self.state.outputs)
