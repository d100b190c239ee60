"""Tank and Hopfield's 4-bit converter: the network's lowest state is the binary code nearest a voltage."""

import numpy as np

from hopsolve.network import Schedule, SpinEnergy, relax

PLACES = np.array([1, 2, 4, 8])


def convert(voltage: float) -> int:
    """The energy is `(voltage - code)² / 2`, where `code = 7.5 + PLACES·v / 2`."""
    error = voltage - 7.5
    energy = SpinEnergy(-np.outer(PLACES, PLACES) / 4, bias=error * PLACES / 2, offset=error**2 / 2)
    # 7 and 8 are one step apart but differ in every bit, so a run can stick at the wrong one: keep the best.
    cooling = Schedule(steps=60, start_temperature=20, end_temperature=0.01, shape="geometric")
    runs = [relax(energy, schedule=cooling, mode="two_state", seed=seed) for seed in range(16)]
    return int(PLACES @ (min(runs, key=lambda run: run.energy[-1]).state > 0))


codes = [convert(level + 0.2) for level in range(16)]
print(codes)
assert codes == list(range(16))
