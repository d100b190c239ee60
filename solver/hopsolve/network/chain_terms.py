"""The weights and the families of constraints that all energies of softmax chains have."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hopsolve.compiled.jit import F64, I64
from hopsolve.network.constraints import Constraints
from hopsolve.network.energy import Vector


def owners(starts: I64) -> I64:
    """For items that are owned in runs from `starts`, return each one's owner."""
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def ranges(begins: I64, ends: I64) -> tuple[I64, I64]:
    """List the numbers from each begin up to its end. Return the range that each is from, and the numbers."""
    starts = np.append(0, np.cumsum(ends - begins))
    sources = owners(starts)
    return sources, np.arange(len(sources)) + (begins - starts[:-1])[sources]


class _Intervals:
    """Intervals on numbered lines, each with a load."""

    def __init__(self, lines: I64, begins: I64, ends: I64) -> None:
        moments, ranks = np.unique(np.append(begins, ends), return_inverse=True)
        points, places = np.unique(np.tile(lines, 2) * len(moments) + ranks, return_inverse=True)
        point_lines, point_ranks = np.divmod(points, len(moments))
        self._begins, self._ends = np.split(places, 2)
        self._lengths = np.where(np.diff(point_lines) == 0, np.diff(moments[point_ranks]), 0)
        self._count = len(points)

    def covered_loads(self, loads: Vector) -> Vector:
        """Return the integral of its line's total load over each interval."""
        changes = np.bincount(self._begins, loads, self._count) - np.bincount(self._ends, loads, self._count)
        integral = np.append(0, np.cumsum(np.cumsum(changes)[:-1] * self._lengths))
        covered: Vector = integral[self._ends] - integral[self._begins]
        return covered


class Overlaps:
    """Each neuron belongs to a chain, and loads a resource from its begin to its end."""

    def __init__(self, chains: I64, resources: I64, begins: I64, ends: I64) -> None:
        self._of_all = _Intervals(resources, begins, ends)
        _, own_lines = np.unique(chains * (resources.max(initial=0) + 1) + resources, return_inverse=True)
        self._of_own = _Intervals(own_lines, begins, ends)

    def with_other_chains(self, loads: Vector) -> Vector:
        """Return the integral of the other chains' load over each neuron's interval."""
        return self._of_all.covered_loads(loads) - self._of_own.covered_loads(loads)


def one_per_group(groups: I64, group_count: int) -> Constraints:
    """Take each neuron's group. In each group, one neuron is on."""
    return Constraints.from_entries(groups, np.arange(len(groups)), 1, 1, 1, (group_count, len(groups)))


def capacities(begins: I64, ends: I64, intensities: ArrayLike, neuron_count: int) -> Constraints:
    """The first neurons load the rows from their begins up to their ends. Per loaded row: the load is at most 1."""
    neurons, rows = ranges(begins, ends)
    is_loaded = np.zeros(ends.max(initial=0), np.bool_)
    is_loaded[rows] = True
    return Constraints.from_entries(
        rows=(np.cumsum(is_loaded) - 1)[rows],
        neurons=neurons,
        coefficients=np.broadcast_to(intensities, len(begins))[neurons],
        lower=-np.inf,
        upper=1,
        shape=(int(is_loaded.sum()), neuron_count),
    )


class HorizonLinks(NamedTuple):
    """The constraints that tie the horizons, which are an energy's last neurons, to the chains' last groups."""

    neuron_count: int
    chain_count: int
    horizon_bins: F64  # rising
    finishing: I64  # the neurons of the last groups
    chains: I64  # of each of those
    finishes: F64  # likewise, in bins

    def constraints(self) -> Constraints:
        return self._within_horizon().joined(self._horizon_is_reached())

    def count_entries(self) -> int:
        within_horizon = self.chain_count * len(self.horizon_bins) + len(self.finishing)
        return int(within_horizon + self._horizon_is_reached().A.nnz)

    def _horizon_neurons(self) -> I64:
        return np.arange(self.neuron_count - len(self.horizon_bins), self.neuron_count)

    def _within_horizon(self) -> Constraints:
        """Per chain: the horizon's bin less the chain's finish is at least 0."""
        count = self.chain_count
        return Constraints.from_entries(
            rows=np.append(np.repeat(np.arange(count), len(self.horizon_bins)), self.chains),
            neurons=np.append(np.tile(self._horizon_neurons(), count), self.finishing),
            coefficients=np.append(np.tile(self.horizon_bins, count), -self.finishes),
            lower=0,
            upper=np.inf,
            shape=(count, self.neuron_count),
        )

    def _horizon_is_reached(self) -> Constraints:
        """Per horizon: it is on only if some chain finishes in its bin. So a valid state's value is never too high."""
        if self.chain_count == 0:
            return Constraints.none(self.neuron_count)
        count = len(self.horizon_bins)
        reaches = np.isin(self.finishes, self.horizon_bins)
        return Constraints.from_entries(
            rows=np.append(np.searchsorted(self.horizon_bins, self.finishes[reaches]), np.arange(count)),
            neurons=np.append(self.finishing[reaches], self._horizon_neurons()),
            coefficients=np.append(np.ones(reaches.sum()), -np.ones(count)),
            lower=0,
            upper=np.inf,
            shape=(count, self.neuron_count),
        )
