"""The update of one graded spin, written once for the CPU's vector lanes and for CUDA."""

from collections.abc import Callable
from typing import Any


def spin_rule(minimum: Callable[[Any, Any], Any], maximum: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    def update(output: Any, velocity: Any, drive: Any, inertia: Any, rate: Any, leak: Any) -> tuple[Any, Any]:
        """One step of `m·v'' + v' = drive - leak·v` between inelastic walls at ±1.

        `drive` is the scaled field plus noise. At rest, `v = clip(drive / leak)`: a Hopfield neuron of gain
        `1 / leak`. Return the new output and velocity.
        """
        moved = maximum(minimum(output + inertia * velocity + rate * (drive - leak * output), 1.0), -1.0)
        return moved, moved - output

    return update
