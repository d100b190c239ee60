"""The energy of softmax chains: ordered groups of neurons that compete for shared resources over time."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from hopsolve.compiled.jit import F64, I64, Flags
from hopsolve.network.chain_terms import HorizonLinks, Overlaps, capacities, one_per_group, owners
from hopsolve.network.constraints import Constraints
from hopsolve.network.energy import Vector
from hopsolve.network.quadratic_energy import QuadraticEnergy


class Chains(NamedTuple):
    """A group has one neuron per option and finishing bin. Each group of a chain follows the one before it.

    A chain is released at the bin in which its first group's quickest option can start.
    """

    chain_starts: I64  # chain c owns the groups from chain_starts[c] to chain_starts[c + 1]
    group_starts: I64  # likewise the options of a group
    first_bins: I64  # per group: its neurons finish in `widths` bins from here
    widths: I64
    neuron_starts: I64  # likewise the neurons of an option
    lags: I64  # per option: bins from its start to its finish
    spans: I64  # per option: it loads so many bins before its finish, at least 1
    intensities: F64  # per option: its load on each of them
    resource_rows: I64  # per option: the row of its resource's bin 0, in the loads and prices
    rows: int

    @property
    def neurons(self) -> int:
        return int(self.neuron_starts[-1])

    @property
    def chain_count(self) -> int:
        return len(self.chain_starts) - 1

    @property
    def group_count(self) -> int:
        return len(self.widths)


class Horizons(NamedTuple):
    """The last group, which every chain leads to. Its neurons stand for consecutive bins."""

    first_bin: int
    times: F64  # per neuron: what it adds to the energy


class ChainEnergy(QuadraticEnergy):
    """`E(v)` is the horizon's time, plus the time for which different chains overlap on resources.

    The chains' neurons come first: neuron `i` stands for option `options[i]` finishing at bin `finishes[i]`.
    The horizons' neurons follow. In a valid state nothing overlaps, and the last chain finishes at the horizon.
    """

    family = "softmax_chains"
    output_range = (0, 1)

    def __init__(self, chains: Chains, horizons: Horizons, bin_length: float) -> None:
        self.chains = chains
        self.horizons = horizons
        self.bin_length = bin_length  # in the unit of the horizons' times
        self.neurons = chains.neurons + len(horizons.times)

    # A network needs no array with an entry per neuron, so these are made on demand.

    @cached_property
    def options(self) -> I64:
        return owners(self.chains.neuron_starts)

    @cached_property
    def groups(self) -> I64:
        return owners(self.chains.group_starts)[self.options]

    @cached_property
    def finishes(self) -> I64:
        places = np.arange(self.chains.neurons) - self.chains.neuron_starts[self.options]
        return self.chains.first_bins[self.groups] + places

    @cached_property
    def _chain_of_neurons(self) -> I64:
        return owners(self.chains.chain_starts)[self.groups]

    @cached_property
    def _is_in_last_group(self) -> Flags:
        return np.isin(self.groups, self.chains.chain_starts[1:] - 1)

    def _loaded_rows(self) -> tuple[I64, I64]:
        """Return the first row that each neuron loads, and the row after its last."""
        ends = self.chains.resource_rows[self.options] + self.finishes
        return ends - self.chains.spans[self.options], ends

    @cached_property
    def _intervals(self) -> Overlaps:
        """The rows of all resources are one line."""
        return Overlaps(self._chain_of_neurons, np.zeros_like(self.options), *self._loaded_rows())

    def _overlaps(self, outputs: Vector) -> Vector:
        """Return the time for which each of the chains' neurons would overlap the other chains."""
        intensities = self.chains.intensities[self.options]
        loads = outputs[: self.chains.neurons] * intensities
        return self._intervals.with_other_chains(loads) * intensities * self.bin_length

    def value(self, outputs: Vector) -> float:
        outputs = self.checked_outputs(outputs)
        of_chains, of_horizons = np.split(outputs, [self.chains.neurons])
        return float(of_chains @ self._overlaps(outputs) / 2 + of_horizons @ self.horizons.times)

    def field(self, outputs: Vector) -> Vector:
        return -np.append(self._overlaps(self.checked_outputs(outputs)), self.horizons.times)

    def constraints(self) -> Constraints:
        groups = np.append(self.groups, np.full(len(self.horizons.times), self.chains.group_count))
        return one_per_group(groups, self.chains.group_count + 1).joined(
            self._chain_order(),
            self._horizon_links().constraints(),
            capacities(*self._loaded_rows(), self.chains.intensities[self.options], self.neurons),
        )

    def count_constraint_entries(self) -> int:
        """The terms are those of the families, in their order."""
        chains = self.chains
        order = 2 * chains.neurons - int(self._is_in_last_group.sum())
        loads = int(chains.spans @ np.diff(chains.neuron_starts))
        return self.neurons + order + self._horizon_links().count_entries() + loads

    def _chain_order(self) -> Constraints:
        """Per group: its start less the finish of the group before is at least 0. A first group awaits the release."""
        chains = self.chains
        followed = np.flatnonzero(~self._is_in_last_group)
        starts = self.finishes - chains.lags[self.options]
        first_groups = chains.chain_starts[:-1]
        earliest_starts = chains.first_bins - np.minimum.reduceat(chains.lags, chains.group_starts[:-1])
        lower = np.zeros(chains.group_count)
        lower[first_groups] = earliest_starts[first_groups]
        return Constraints.from_entries(
            rows=np.append(self.groups, self.groups[followed] + 1),
            neurons=np.append(np.arange(chains.neurons), followed),
            coefficients=np.append(starts, -self.finishes[followed]),
            lower=lower,
            upper=np.inf,
            shape=(chains.group_count, self.neurons),
        )

    def _horizon_links(self) -> HorizonLinks:
        finishing = np.flatnonzero(self._is_in_last_group)
        return HorizonLinks(
            neuron_count=self.neurons,
            chain_count=self.chains.chain_count,
            horizon_bins=self.horizons.first_bin + np.arange(len(self.horizons.times), dtype=np.float64),
            finishing=finishing,
            chains=self._chain_of_neurons[finishing],
            finishes=self.finishes[finishing].astype(np.float64),
        )
