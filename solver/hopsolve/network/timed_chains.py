"""Softmax chains with a bias per neuron, on resources that each have their own clock.

The dynamics are those of `chains`: a step sets one chain after another to its Boltzmann marginals under the field of
the others, and then moves the prices. But there is one replica, whose lanes are consecutive bins of time. That makes
a step about twenty times cheaper, which shops need when their operations may run anywhere in a long horizon.
"""

from typing import NamedTuple

import numpy as np

from hopsolve.compiled import lanes, runs
from hopsolve.compiled.jit import F32, F64, I32, I64, I32x2, helper, i64, inlined, loop_kernel, u64
from hopsolve.compiled.lanes import LANES, Lanes, load_at, maximum, minimum, splat
from hopsolve.compiled.noise import NOISE, next_state, table_position
from hopsolve.compiled.runs import store_at
from hopsolve.network import rules
from hopsolve.network.chains import random_orders
from hopsolve.network.driver import Steps
from hopsolve.network.timed_energy import SHARED_CLOCK, TimedChains, whole_runs

_NOTHING = -1e30  # the log weight of an empty sum
_OUT_OF_ORDER = 1e5  # the log weight that a chain loses where it leaves a window. Finite, as rounding may force it to
_LEAST_POWER = -40.0  # of an output, against the greatest; subnormal floats are very slow
_LEAST_SPREAD = 0.5  # in bins, of a bell of outputs
_LOG2_E = 1.442695  # the passes keep logarithms to base 2
_LANE_NUMBERS = np.arange(LANES, dtype=np.float32)

# The nominal cost of one step.
_STEP_SECONDS = 1e-6
_SECONDS_PER_OPTION = 2e-7
_SECONDS_PER_NEURON = 3.3e-9
_SECONDS_PER_LOOK_UP = 0.6e-9
_SECONDS_PER_ROW = 2e-10

_add = inlined(rules.log_sum(minimum, maximum))
_update_price = inlined(rules.chain_price(maximum))
_up_1, _up_2, _up_4, _up_8 = map(runs.shift_up, (1, 2, 4, 8))
_down_1, _down_2, _down_4, _down_8 = map(runs.shift_down, (1, 2, 4, 8))


class TimedState(NamedTuple):
    cover_starts: I64  # per option: where its entries begin in `covers`
    covers: F32  # an option's expected load on each bin, from the first that it can load
    pressures: F32  # per row, which is one bin of one resource: its load plus its price
    prices: F32
    totals: F64  # per option: the sum of its outputs
    finishes: F64  # per option: the mean of its bins, by their outputs
    spreads: F64  # per option: their standard deviation
    expected_costs: F64  # per option


class _Scratch(NamedTuple):
    """Log weights. The last three are over a window of bins, with `LANES` more entries at each end."""

    own: F32  # per neuron of one chain: its own
    whole: F32  # likewise: with the groups before it, and later with those after it too
    summed: F32  # of one option's neurons up to each bin, or from it on
    received: F32  # what a group gets from its neighbour in the chain
    passed: F32  # what it passes on


class TimedTuning(NamedTuple):
    temperature_unit: float  # the bins of overlap that a temperature of 1 stands for
    price_rate: float  # what an excess load of 1 adds to a price in one step
    price_memory: float  # the part of a price that a step keeps
    price_noise: float
    greatest_load: float  # more does not make a price rise faster


class _Window(NamedTuple):
    first: int
    width: int


@inlined
def _of_group(chains: TimedChains, group: int) -> _Window:
    return _Window(chains.group_first_bins[group], chains.group_widths[group])


@inlined
def _of_option(chains: TimedChains, option: int) -> _Window:
    return _Window(chains.first_bins[option], chains.neuron_starts[option + 1] - chains.neuron_starts[option])


@inlined
def _first_row(chains: TimedChains, option: int) -> int:
    """Return the first row that the option's first neuron loads."""
    return i64(chains.resource_rows[option] + chains.first_bins[option] - chains.spans[option])


@inlined
def _look_up(values: F32, window: _Window, table: I32, length: int, clock: int, first: int, shift: int) -> Lanes:
    """Read `values`, which are over `window`, at `table[bin] + shift` for the bins from `first` on."""
    offset = shift - window.first + LANES
    if clock == SHARED_CLOCK:
        return load_at(values, max(0, min(first + offset, window.width + LANES)))
    return runs.gather(values, offset, table, clock + max(0, min(first, length - LANES)), window.width + LANES)


@inlined
def _pad(values: F32, width: int, is_rising: bool) -> None:
    """Extend running sums. Beyond their full end they stay level, and beyond the other they are out of order."""
    below = runs.lowest_lane(load_at(values, LANES))
    above = runs.highest_lane(load_at(values, width))
    store_at(values, 0, minimum(below, above - _OUT_OF_ORDER) if is_rising else below)
    store_at(values, width + LANES, above if is_rising else minimum(above, below - _OUT_OF_ORDER))


@inlined
def _sums_up(terms: Lanes) -> Lanes:
    """Each lane gets the log sum of itself and all lower ones."""
    terms = _add(terms, _up_1(terms, _NOTHING))
    terms = _add(terms, _up_2(terms, _NOTHING))
    terms = _add(terms, _up_4(terms, _NOTHING))
    return _add(terms, _up_8(terms, _NOTHING))


@inlined
def _sums_down(terms: Lanes) -> Lanes:
    terms = _add(terms, _down_1(terms, _NOTHING))
    terms = _add(terms, _down_2(terms, _NOTHING))
    terms = _add(terms, _down_4(terms, _NOTHING))
    return _add(terms, _down_8(terms, _NOTHING))


@inlined
def _pass_on(
    chains: TimedChains, summed: F32, option: int, passed: F32, window: _Window, wait: int, lag: int, is_first: bool
) -> None:
    """Add an option's running sums to those of its group, which are over `window`, in shared bins."""
    clocks = chains.clocks
    clock = chains.clock_starts[option]
    own = _of_option(chains, option)
    for at in range(0, window.width, LANES):
        sums = _look_up(summed, own, clocks.readings, clocks.length, clock, window.first + at + wait, lag)
        if not is_first:
            sums = _add(sums, load_at(passed, LANES + at))
        store_at(passed, LANES + at, sums)


@inlined
def _write_own_weights(chains: TimedChains, state: TimedState, option: int, factor: float, own: F32, base: int) -> None:
    row = _first_row(chains, option)
    span = chains.spans[option]
    costs = chains.bias_starts[option]
    cost_factor = splat(factor)
    pressure_factor = splat(factor * chains.intensities[option])
    for at in range(0, _of_option(chains, option).width, LANES):
        pressure = load_at(state.pressures, row + at)
        for covered in range(1, span):
            pressure += load_at(state.pressures, row + at + covered)
        store_at(own, base + at, pressure * pressure_factor + load_at(chains.costs, costs + at) * cost_factor)


@helper
def _forward(chains: TimedChains, state: TimedState, scratch: _Scratch, chain: int, factor: float) -> None:
    """Weigh each neuron together with all the ways in which the groups before it can finish in time."""
    clocks = chains.clocks
    first_group = chains.chain_starts[chain]
    first_neuron = chains.neuron_starts[chains.group_starts[first_group]]
    received = scratch.received
    passed = scratch.passed
    for group in range(first_group, chains.chain_starts[chain + 1]):
        before = _of_group(chains, max(group - 1, first_group))
        wait = chains.waits[max(group - 1, first_group)]
        for option in range(chains.group_starts[group], chains.group_starts[group + 1]):
            base = chains.neuron_starts[option] - first_neuron
            window = _of_option(chains, option)
            clock = chains.clock_starts[option]
            first_start = window.first - chains.lags[option]
            _write_own_weights(chains, state, option, factor, scratch.own, base)
            carried = splat(_NOTHING)
            for at in range(0, window.width, LANES):
                whole = load_at(scratch.own, base + at)
                if group > first_group:
                    whole += _look_up(
                        received, before, clocks.last_shared, clocks.length, clock, first_start + at, -wait
                    )
                store_at(scratch.whole, base + at, whole)
                sums = _add(_sums_up(whole), carried)
                store_at(scratch.summed, LANES + at, sums)
                carried = runs.highest_lane(sums)
            _pad(scratch.summed, window.width, True)
            is_first = option == chains.group_starts[group]
            _pass_on(chains, scratch.summed, option, passed, _of_group(chains, group), 0, 0, is_first)
        _pad(passed, chains.group_widths[group], True)
        received, passed = passed, received


@helper
def _backward(chains: TimedChains, state: TimedState, scratch: _Scratch, chain: int) -> None:
    """Weigh each neuron with the groups after it too, and set the outputs."""
    clocks = chains.clocks
    first_group = chains.chain_starts[chain]
    last_group = chains.chain_starts[chain + 1] - 1
    first_neuron = chains.neuron_starts[chains.group_starts[first_group]]
    received = scratch.received
    passed = scratch.passed
    for group in range(last_group, first_group - 1, -1):
        shared = _of_group(chains, group)
        before = _of_group(chains, max(group - 1, first_group))
        wait = chains.waits[max(group - 1, first_group)]
        peaks = splat(_NOTHING)
        for option in range(chains.group_starts[group], chains.group_starts[group + 1]):
            base = chains.neuron_starts[option] - first_neuron
            window = _of_option(chains, option)
            clock = chains.clock_starts[option]
            carried = splat(_NOTHING)
            for at in range(window.width - LANES, -1, -LANES):
                rest = splat(0.0)
                if group < last_group:
                    rest = _look_up(received, shared, clocks.first_shared, clocks.length, clock, window.first + at, 0)
                whole = load_at(scratch.whole, base + at) + rest
                store_at(scratch.whole, base + at, whole)
                peaks = maximum(peaks, whole)
                sums = _add(_sums_down(load_at(scratch.own, base + at) + rest), carried)
                store_at(scratch.summed, LANES + at, sums)
                carried = runs.lowest_lane(sums)
            _pad(scratch.summed, window.width, False)
            is_first = option == chains.group_starts[group]
            _pass_on(chains, scratch.summed, option, passed, before, wait, chains.lags[option], is_first)
        _pad(passed, before.width, False)
        received, passed = passed, received
        _settle(chains, state, scratch, group, first_neuron, runs.greatest(peaks))


@helper
def _settle(
    chains: TimedChains, state: TimedState, scratch: _Scratch, group: int, first_neuron: int, peak: float
) -> None:
    """Take the softmax of a group's log weights, of which `peak` is the greatest, and load the resources with it."""
    options = range(chains.group_starts[group], chains.group_starts[group + 1])
    group_total = 0.0
    for option in options:
        base = chains.neuron_starts[option] - first_neuron
        totals = splat(0.0)
        moments = splat(0.0)
        squares = splat(0.0)
        costs = splat(0.0)
        places = load_at(_LANE_NUMBERS, 0)
        for at in range(0, _of_option(chains, option).width, LANES):
            weights = lanes.rough_exp2(maximum(load_at(scratch.whole, base + at) - peak, _LEAST_POWER))
            store_at(scratch.whole, base + at, weights)
            totals += weights
            moments += weights * places
            squares += weights * places * places
            costs += weights * load_at(chains.costs, chains.bias_starts[option] + at)
            places += LANES
        total = runs.total(totals)
        mean = runs.total(moments) / total
        state.totals[option] = total
        state.finishes[option] = chains.first_bins[option] + mean
        state.spreads[option] = np.sqrt(max(runs.total(squares) / total - mean * mean, 0.0))
        state.expected_costs[option] = runs.total(costs)
        group_total += total
    for option in options:
        state.totals[option] /= group_total
        state.expected_costs[option] /= group_total
        _cover(chains, state, scratch, option, chains.neuron_starts[option] - first_neuron, 1 / group_total)


@inlined
def _cover(chains: TimedChains, state: TimedState, scratch: _Scratch, option: int, base: int, scale: float) -> None:
    """Add an option's expected load to its resource. Its outputs are its weights times `scale`."""
    span = chains.spans[option]
    width = _of_option(chains, option).width
    row = _first_row(chains, option)
    cover_start = state.cover_starts[option]
    cover_width = state.cover_starts[option + 1] - cover_start
    margin = cover_width - width  # the outputs get as many zeros at each end
    outputs = scratch.own  # the chain's later groups, which need it no longer, make room for the margins
    for at in range(0, margin, LANES):
        store_at(outputs, base + at, 0.0)
        store_at(outputs, base + margin + width + at, 0.0)
    intensity = splat(scale * chains.intensities[option])
    for at in range(0, width, LANES):
        store_at(outputs, base + margin + at, load_at(scratch.whole, base + at) * intensity)
    for at in range(0, cover_width, LANES):
        load = load_at(outputs, base + margin + at)
        for earlier in range(1, span):
            load += load_at(outputs, base + margin + at - earlier)
        store_at(state.covers, cover_start + at, load)
        store_at(state.pressures, row + at, load_at(state.pressures, row + at) + load)


@inlined
def _uncover(chains: TimedChains, state: TimedState, chain: int) -> None:
    first_option = chains.group_starts[chains.chain_starts[chain]]
    for option in range(first_option, chains.group_starts[chains.chain_starts[chain + 1]]):
        row = _first_row(chains, option)
        cover_start = state.cover_starts[option]
        for at in range(0, state.cover_starts[option + 1] - cover_start, LANES):
            pressure = load_at(state.pressures, row + at) - load_at(state.covers, cover_start + at)
            store_at(state.pressures, row + at, pressure)


@loop_kernel
def _start_from(chains: TimedChains, state: TimedState, scratch: _Scratch) -> None:
    """Give each option the bell of outputs that the state's totals, finishes and spreads describe."""
    for group in range(len(chains.group_widths)):
        first_neuron = chains.neuron_starts[chains.group_starts[group]]
        peaks = splat(_NOTHING)
        for option in range(chains.group_starts[group], chains.group_starts[group + 1]):
            spread = max(state.spreads[option], _LEAST_SPREAD)
            height = np.log2(max(state.totals[option], 2.0**_LEAST_POWER) / spread)
            for at in range(0, _of_option(chains, option).width, LANES):
                distances = (
                    load_at(_LANE_NUMBERS, 0) + (chains.first_bins[option] + at - state.finishes[option])
                ) / spread
                weights = height - distances * distances * (_LOG2_E / 2)
                store_at(scratch.whole, chains.neuron_starts[option] - first_neuron + at, weights)
                peaks = maximum(peaks, weights)
        _settle(chains, state, scratch, group, first_neuron, runs.greatest(peaks))


@loop_kernel
def _sweep(
    chains: TimedChains,
    state: TimedState,
    scratch: _Scratch,
    tuning: TimedTuning,
    temperatures: F64,
    orders: I32x2,
    noise: F32,
    seed: int,
) -> None:
    """Take a step per temperature, which is in bins: update the chains in the order `orders[step]`, then the prices.

    A neuron's weight is `exp(-(cost + intensity · Σ (load + price)) / T)`, with the sum over the bins that it covers.
    """
    random = u64(seed)
    for step, temperature in enumerate(temperatures):
        for chain in orders[step]:
            _uncover(chains, state, i64(chain))
            _forward(chains, state, scratch, i64(chain), -_LOG2_E / temperature)
            _backward(chains, state, scratch, i64(chain))
        for row in range(0, chains.rows, LANES):
            random = next_state(random)
            jitter = load_at(noise, table_position(random)) * tuning.price_noise
            price = load_at(state.prices, row)
            load = load_at(state.pressures, row) - price
            felt_load = minimum(load, tuning.greatest_load)
            price = _update_price(price, felt_load, jitter, tuning.price_memory, tuning.price_rate)
            store_at(state.prices, row, price)
            store_at(state.pressures, row, price + load)


def step_seconds(options: float, neurons: float, look_ups: float = 0, rows: float = 0) -> float:
    """`look_ups` counts the shared and the own bins of the options whose resource has its own clock."""
    per_option = _SECONDS_PER_OPTION * options
    per_bin = _SECONDS_PER_NEURON * neurons + _SECONDS_PER_LOOK_UP * 2 * look_ups + _SECONDS_PER_ROW * rows
    return _STEP_SECONDS + per_option + per_bin


def seconds_for(chains: TimedChains) -> float:
    widths = np.diff(chains.neuron_starts)
    shared_widths = np.repeat(chains.group_widths, np.diff(chains.group_starts))
    look_ups = int((widths + shared_widths)[chains.clock_starts != SHARED_CLOCK].sum())
    return step_seconds(len(widths), chains.neurons, look_ups, chains.rows)


def _floats(count: int) -> F32:
    return lanes.zeros(-(-count // LANES)).ravel()


class TimedChainNetwork:
    """One replica on one CPU thread."""

    replicas = 1
    device = "cpu"

    def __init__(self, chains: TimedChains, tuning: TimedTuning) -> None:
        self.chains = chains
        self.neurons = chains.neurons
        self._tuning = tuning
        widths = np.diff(chains.neuron_starts)
        margins = whole_runs(chains.spans - 1)
        cover_starts = np.append(0, np.cumsum(widths + margins))
        self.state = TimedState(
            cover_starts=cover_starts,
            covers=_floats(cover_starts[-1]),
            pressures=_floats(chains.rows),
            prices=_floats(chains.rows),
            totals=np.zeros(len(widths)),
            finishes=np.zeros(len(widths)),
            spreads=np.zeros(len(widths)),
            expected_costs=np.zeros(len(widths)),
        )
        longest_chain = int(np.diff(chains.neuron_starts[chains.group_starts[chains.chain_starts]]).max())
        widest = int(max(widths.max(), chains.group_widths.max())) + 2 * LANES
        self._scratch = _Scratch(
            own=_floats(longest_chain + 2 * int(margins.max())),
            whole=_floats(longest_chain),
            summed=_floats(widest),
            received=_floats(widest),
            passed=_floats(widest),
        )
        self.step_seconds = seconds_for(chains)

    def start_from(self, prices: F32, totals: F64, finishes: F64, spreads: F64) -> None:
        """Take over from another network, before the first step. The arrays are as in `TimedState`."""
        state = self.state
        state.prices[:] = prices
        state.pressures[:] = prices
        state.totals[:] = totals
        state.finishes[:] = finishes
        state.spreads[:] = spreads
        _start_from(self.chains, state, self._scratch)

    def advance(self, steps: Steps) -> None:
        temperatures = steps.temperatures * self._tuning.temperature_unit
        orders = random_orders(len(self.chains.chain_starts) - 1, len(temperatures), steps.seed)
        _sweep(self.chains, self.state, self._scratch, self._tuning, temperatures, orders, NOISE, steps.seed)

    def energy(self) -> float:
        """The expected costs plus the overlap of different options, in bins."""
        state = self.state
        loads = state.pressures - state.prices
        overlap = (np.einsum("i,i", loads, loads) - np.einsum("i,i", state.covers, state.covers)) / 2
        return float(state.expected_costs.sum() + overlap)
