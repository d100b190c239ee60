"""Every neuron's update, written once for the CPU and the GPU.

A rule is made from the few operations that it names. Numba compiles it for numbers or vector lanes, NumPy runs
it on arrays, and `gpu.tracing` runs it on symbols, which writes it as CUDA C.
"""

from collections.abc import Callable
from typing import Any

Value = Any  # a number, lanes, an array or a symbol, as the caller of a rule chooses
Operation = Callable[..., Value]  # `if_negative(a, b, c)` is `b` where `a < 0`, and `c` elsewhere

LONGEST_PRICE_MOVE = 2.0  # in one sweep, in temperatures


def spin(minimum: Operation, maximum: Operation) -> Operation:
    def update(
        output: Value, velocity: Value, drive: Value, inertia: Value, rate: Value, leak: Value
    ) -> tuple[Value, Value]:
        """One step of `m·v'' + v' = drive - leak·v` between inelastic walls at ±1.

        `drive` is the scaled field plus noise. At rest, `v = clip(drive / leak)`: a Hopfield neuron of gain
        `1 / leak`. Return the new output and velocity.
        """
        moved = maximum(minimum(output + inertia * velocity + rate * (drive - leak * output), 1.0), -1.0)
        return moved, moved - output

    return update


_NEGLIGIBLE_POWER = -40.0  # of two: a term this much smaller changes no float's sum
_LEAST_OUTPUT = 1e-9  # less becomes 0, as subnormal floats are very slow


def chain_sum(
    minimum: Operation, maximum: Operation, if_negative: Operation, floor: Operation, exp2: Operation
) -> Operation:
    def add(peak: Value, total: Value, logarithm: Value, amount: Value) -> tuple[Value, Value, Value]:
        """Add `amount·2^logarithm` to `total·2^peak`, a form that cannot underflow.

        Between whole logarithms the power is taken as straight, so within 6%. Peaks are whole, so the order of
        additions does not matter. Return the new peak and total, and the added part of that total.
        """
        power = floor(logarithm)
        lead = peak - power
        ratio = exp2(maximum(minimum(lead, 0.0 - lead), _NEGLIGIBLE_POWER))  # of the lower power to the higher
        term = amount * (logarithm - power + 1.0) * if_negative(lead, 1.0, ratio)
        rescaled_total = total * if_negative(lead, ratio, 1.0)
        return maximum(peak, power), rescaled_total + term, term

    return add


def chain_output(if_negative: Operation) -> Operation:
    def take(remaining: Value, share: Value) -> tuple[Value, Value]:
        """A neuron takes its share of the probability that the later ones left. Return it, and the rest."""
        output = remaining * share
        output = if_negative(output - _LEAST_OUTPUT, 0.0, output)
        return output, remaining - output

    return take


def chain_price(maximum: Operation) -> Operation:
    def update(price: Value, load: Value, noise: Value, memory: Value, rate: Value) -> Value:
        """A price fades, and rises while its resource is loaded beyond 1."""
        return maximum(price * memory + (load - 1.0) * rate + noise, 0.0)

    return update


_LOG_SUM_REACH = 8.0  # in powers of two: a term this much smaller adds nothing


def log_sum(minimum: Operation, maximum: Operation) -> Operation:
    def add(first: Value, second: Value) -> Value:
        """Return `log2(2^first + 2^second)`, to within 0.03."""
        larger = maximum(first, second)
        nearness = maximum((minimum(first, second) - larger) * (1.0 / _LOG_SUM_REACH) + 1.0, 0.0)
        squared = nearness * nearness
        return larger + squared * squared

    return add


def sigmoid() -> Operation:
    def respond(odds: Value) -> tuple[Value, Value]:
        """Return the output for the odds `exp(potential / T)`, and its slope."""
        off = 1.0 / (1.0 + odds)
        return 1.0 - off, off - off * off

    return respond


_EXCESS_DAMPING = 0.5  # far from its target, a row's neurons are saturated and their slope promises too little
_LEAST_SLOPE = 0.02  # keeps the step finite when all of them are
_LEAST_PRICE_MOVE = 1e-3  # in temperatures; a smaller one is not worth a pass over the row


def price_move(minimum: Operation, maximum: Operation, if_negative: Operation) -> Operation:
    def move(price: Value, sense: Value, excess: Value, slope: Value, temperature: Value, boost: Value) -> Value:
        """A damped Newton step against a constraint's excess, in temperatures. An inequality's price keeps its sign."""
        change = 0.0 - boost * excess / (slope + _EXCESS_DAMPING * maximum(excess, 0.0 - excess) + _LEAST_SLOPE)
        change = maximum(minimum(change, LONGEST_PRICE_MOVE), -LONGEST_PRICE_MOVE)
        change = if_negative(sense * (price + change * temperature), 0.0 - price / temperature, change)
        return if_negative(maximum(change, 0.0 - change) - _LEAST_PRICE_MOVE, 0.0, change)

    return move


_SWING = 0.6  # a replica swings if its last drive, projected on this one, is below minus this share of it
_SLOWING = 0.7  # of the rate, after a swing
_QUICKENING = 1.03  # of the rate, after any other step
_LARGEST_EXPONENT = 18.0  # outputs and their scaling factors stay far inside the range of float32


def matrix_drive() -> Operation:
    def drive(field: Value, output: Value, potential: Value, scale: Value, excitation: Value) -> Value:
        """How far a potential lies below its field and its self-excitation, which has the neuron's own `scale`."""
        return excitation * scale * output + field - potential

    return drive


def matrix_rate(minimum: Operation, if_negative: Operation) -> Operation:
    def adapt(rate: Value, with_last: Value, with_itself: Value, highest: Value) -> Value:
        """Updating all neurons at once can make them swing back and forth. A replica that does slows down.

        The arguments are the dot products of its drive with the last one and with itself.
        """
        return minimum(if_negative(with_last + _SWING * with_itself, _SLOWING * rate, _QUICKENING * rate), highest)

    return adapt


def matrix_neuron(clip: Operation, exp: Operation) -> Operation:
    def update(potential: Value, push: Value, prices: Value, gain: Value) -> tuple[Value, Value]:
        """Return the new potential, and the output before its row and column are scaled."""
        moved = potential + push
        return moved, exp(clip((moved + prices) * gain, -_LARGEST_EXPONENT, _LARGEST_EXPONENT))

    return update


def matrix_price(log: Operation) -> Operation:
    def update(price: Value, scaling: Value, response: Value, temperature: Value) -> Value:
        """Keep a row's or column's scaling as a price, which is a warm start for the next step."""
        return price + temperature * log(scaling) / response

    return update
