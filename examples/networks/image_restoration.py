"""Clean a noisy black-and-white picture: each pixel is drawn to its neighbours and to what was seen."""

import numpy as np
from scipy import sparse

from hopsolve.network import Schedule, SpinEnergy, relax

SIDE = 40
rows, columns = np.mgrid[:SIDE, :SIDE]
picture = np.where(np.hypot(rows - 20, columns - 20) < 13, 1, -1).ravel()
seen = picture * np.where(np.random.default_rng(0).random(SIDE**2) < 0.15, -1, 1)

line = sparse.diags_array([1.0, 1.0], offsets=[-1, 1], shape=(SIDE, SIDE))
energy = SpinEnergy(sparse.kronsum(line, line), bias=0.9 * seen)
restored = np.sign(relax(energy, seen, Schedule(steps=50, start_temperature=6, end_temperature=0.5)).state)

print(f"wrong pixels: {(seen != picture).sum()} before, {(restored != picture).sum()} after")
assert (restored != picture).sum() < (seen != picture).sum() / 8
