"""Store patterns in the weights by three rules, and recall each from a damaged copy."""

import numpy as np

from hopsolve.network import SpinEnergy, relax

NEURONS = 100


def hebb(patterns: np.ndarray) -> np.ndarray:
    return patterns.T @ patterns / NEURONS


def storkey(patterns: np.ndarray) -> np.ndarray:
    weights = np.zeros((NEURONS, NEURONS))
    for pattern in patterns:
        fields = (weights @ pattern)[:, None] - weights * pattern  # [i, j]: at i, from all but j
        crosstalk = fields * pattern
        weights += (np.outer(pattern, pattern) - crosstalk - crosstalk.T) / NEURONS
        np.fill_diagonal(weights, 0)
    return weights


def pseudo_inverse(patterns: np.ndarray) -> np.ndarray:
    return np.linalg.pinv(patterns) @ patterns


rng = np.random.default_rng(1)
for rule, count in ((hebb, 6), (storkey, 20), (pseudo_inverse, 35)):
    patterns = rng.choice([-1, 1], (count, NEURONS))
    energy = SpinEnergy(rule(patterns))
    cues = patterns * np.array([rng.permutation([-1] * 5 + [1] * (NEURONS - 5)) for _ in patterns])
    recalled = np.array([relax(energy, cue, mode="two_state").state for cue in cues])
    print(f"{rule.__name__}: {(recalled == patterns).all(axis=1).sum()} of {count} patterns recalled")
    assert (recalled == patterns).all()
