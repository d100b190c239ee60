"""The energy of softmax chains, for inspection: the expected overlap between different chains, in bins."""

import numpy as np

from hopsolve.network.chains import Chains
from hopsolve.network.energy import Energy, Vector


class ChainEnergy(Energy):
    """Neuron `i` stands for option `options[i]` finishing at bin `finishes[i]`."""

    family = "softmax_chains"

    def __init__(self, chains: Chains) -> None:
        self.chains, self.neurons = chains, int(chains.neuron_starts[-1])
        self.options = np.repeat(np.arange(len(chains.lags)), np.diff(chains.neuron_starts))
        groups = np.searchsorted(chains.group_starts, self.options, "right") - 1
        self.finishes = chains.first_bins[groups] + np.arange(self.neurons) - chains.neuron_starts[self.options]
        self._ends = chains.resource_rows[self.options] + self.finishes
        self._begins = self._ends - chains.spans[self.options]
        self._intensities = chains.intensities[self.options]

    def value(self, outputs: Vector) -> float:
        return -float(np.dot(outputs, self.field(outputs))) / 2

    def field(self, outputs: Vector) -> Vector:
        field = -self._overlap(outputs, slice(None))
        borders = self.chains.neuron_starts[self.chains.group_starts[self.chains.chain_starts]]
        for chain in map(slice, borders[:-1], borders[1:]):
            field[chain] += self._overlap(outputs, chain)
        return field

    def _overlap(self, outputs: Vector, among: slice) -> Vector:
        begins, ends, intensities = self._begins[among], self._ends[among], self._intensities[among]
        loads, rows = outputs[among] * intensities, self.chains.rows + 1
        load = np.cumsum(np.bincount(begins, loads, rows) - np.bincount(ends, loads, rows))
        running = np.append(0, np.cumsum(load))
        overlap: Vector = (running[ends] - running[begins]) * intensities
        return overlap
