"""The constraints that machines put on a shop's neurons: one operation at a time, and a setup between neighbours.

They are written at points: the moments at which some neuron starts on a machine, in the order of machines and times.
Two neurons overlap exactly if they cover a common point, so no duration has to be rounded.
"""

from typing import NamedTuple

import numpy as np

from hopsolve.compiled.jit import I8, I64, helper, inlined, loop_kernel
from hopsolve.kinds.job_shop.ruled.calendars import NEVER
from hopsolve.kinds.job_shop.ruled.energy_neurons import Neurons
from hopsolve.kinds.job_shop.ruled.rules import Rules
from hopsolve.kinds.job_shop.shop import Shop, starts_of_runs
from hopsolve.network.chain_terms import capacities
from hopsolve.network.constraints import Constraints


class _PointLists(NamedTuple):
    """The neurons of point `p` are `neurons[starts[p] : starts[p + 1]]`."""

    starts: I64
    neurons: I64


class _Setups(NamedTuple):
    """Work is the machine's working time since tick 0."""

    times: I64  # as `Rules.setup_times`
    # Per neuron:
    rows: I64
    families: I64
    work_at_ends: I64
    last_points: I64
    # Per point:
    work: I64
    machines: I64
    reaches: I64  # the work by which every setup is done after the neurons whose last point it is
    soonest_last_points: I64  # of the neurons that start at it
    starting: _PointLists  # in the order of their families
    ending: _PointLists  # those whose last point it is


class _Entries(NamedTuple):
    """Those past the arrays' ends are only counted."""

    rows: I64
    neurons: I64
    coefficients: I8


class _Size(NamedTuple):
    rows: int
    entries: int


class MachineConstraints:
    def __init__(self, shop: Shop, rules: Rules, neurons: Neurons) -> None:
        machines = shop.machines[neurons.choices]
        moments, ranks = np.unique(np.append(neurons.starts, neurons.ends), return_inverse=True)
        keys: I64 = np.tile(machines, 2) * len(moments) + ranks
        start_keys = keys[: len(machines)]
        end_keys = keys[len(machines) :]
        point_keys, examples, self._first_points = np.unique(start_keys, return_index=True, return_inverse=True)
        self._next_points = np.searchsorted(point_keys, end_keys)  # after the last that it covers
        self._setups = self._describe_setups(shop, rules, neurons, examples) if rules.has_setups else None

    def _describe_setups(self, shop: Shop, rules: Rules, neurons: Neurons, examples: I64) -> _Setups:
        """`examples` has a neuron that starts at each point. Those that take no time are nobody's neighbours."""
        point_count = len(examples)
        working = np.flatnonzero(neurons.ends > neurons.starts)
        families = rules.families[neurons.operations]
        rows = rules.setup_rows[neurons.choices]
        work_at_ends = neurons.work_at_starts + shop.durations[neurons.choices]
        last_points = self._next_points - 1

        used_rows, row_of_each = np.unique(rows, return_inverse=True)
        longest = rules.setup_times[used_rows[:, None] + np.unique(families)].max(axis=1, initial=0)[row_of_each]
        reaches = np.zeros(point_count, np.int64)
        np.maximum.at(reaches, last_points[working], (work_at_ends + longest)[working])
        soonest_last_points = np.full(point_count, NEVER)
        np.minimum.at(soonest_last_points, self._first_points[working], last_points[working])
        return _Setups(
            times=rules.setup_times,
            rows=rows,
            families=families,
            work_at_ends=work_at_ends,
            last_points=last_points,
            work=neurons.work_at_starts[examples],
            machines=shop.machines[neurons.choices[examples]],
            reaches=reaches,
            soonest_last_points=soonest_last_points,
            starting=_by_point(working[np.argsort(families[working], kind="stable")], self._first_points, point_count),
            ending=_by_point(working, last_points, point_count),
        )

    def count_entries(self, most: int = NEVER) -> int:
        """The count may stop once it is past `most`."""
        loads = int((self._next_points - self._first_points).sum())
        if self._setups is None:
            return loads
        return loads + _write_setups(self._setups, _room_for(0), most - loads).entries

    def constraints(self, neuron_count: int) -> Constraints:
        loads = capacities(self._first_points, self._next_points, 1, neuron_count)
        if self._setups is None:
            return loads
        size = _write_setups(self._setups, _room_for(0), NEVER)
        entries = _room_for(size.entries)
        _write_setups(self._setups, entries, NEVER)
        return loads.joined(Constraints.from_entries(*entries, -np.inf, 1, (size.rows, neuron_count)))


def _by_point(neurons: I64, points: I64, point_count: int) -> _PointLists:
    own_points = points[neurons]
    starts = starts_of_runs(np.bincount(own_points, minlength=point_count))
    return _PointLists(starts, neurons[np.argsort(own_points, kind="stable")])


def _room_for(count: int) -> _Entries:
    return _Entries(np.empty(count, np.int64), np.empty(count, np.int64), np.empty(count, np.int8))


@inlined
def _added(entries: _Entries, size: _Size, neuron: int, coefficient: int) -> _Size:
    if size.entries < len(entries.rows):
        entries.rows[size.entries] = size.rows
        entries.neurons[size.entries] = neuron
        entries.coefficients[size.entries] = coefficient
    return _Size(size.rows, size.entries + 1)


@inlined
def _is_too_near(setups: _Setups, neuron: int, point: int, family: int) -> bool:
    """Tell whether the setup from a neuron to a family is not done by a point."""
    return bool(setups.work_at_ends[neuron] + setups.times[setups.rows[neuron] + family] > setups.work[point])


@helper
def _write_row(
    setups: _Setups, entries: _Entries, size: _Size, earlier: int, later: int, first: int, stop: int
) -> _Size:
    """The starting neurons from `first` to `stop` are those of one family at the later point."""
    family = setups.families[setups.starting.neurons[first]]
    entries_before = size.entries
    for at in range(setups.ending.starts[earlier], setups.ending.starts[earlier + 1]):
        if _is_too_near(setups, setups.ending.neurons[at], later, family):
            size = _added(entries, size, setups.ending.neurons[at], 1)
    if size.entries == entries_before:
        return size
    for at in range(first, stop):
        size = _added(entries, size, setups.starting.neurons[at], 1)
    for between in range(earlier + 1, later):
        if setups.soonest_last_points[between] >= later:
            continue
        for at in range(setups.starting.starts[between], setups.starting.starts[between + 1]):
            neuron = setups.starting.neurons[at]
            if setups.last_points[neuron] < later and not _is_too_near(setups, neuron, later, family):
                size = _added(entries, size, neuron, -1)
    return _Size(size.rows + 1, size.entries)


@loop_kernel
def _write_setups(setups: _Setups, entries: _Entries, most: int) -> _Size:
    """Write a row for each family and each two points of a machine that lie within a setup of each other:

        Σ ending + Σ starting - Σ between ≤ 1

    The ending neurons have the earlier point as their last, and leave the family too little time by the later one.
    The starting neurons are the family's at the later point. At most one of each is on, as they overlap. Those between
    run wholly between the points and do leave enough time, so that the setup binds only neighbours.
    Stop once there are more than `most` entries.
    """
    size = _Size(0, 0)
    starting = setups.starting
    for earlier in range(len(setups.work)):
        for later in range(earlier + 1, len(setups.work)):
            if setups.machines[later] != setups.machines[earlier] or setups.work[later] >= setups.reaches[earlier]:
                break
            if size.entries > most:
                return size
            first = starting.starts[later]
            last = starting.starts[later + 1] - 1
            for at in range(starting.starts[later], last + 1):
                if at == last or setups.families[starting.neurons[at + 1]] != setups.families[starting.neurons[at]]:
                    size = _write_row(setups, entries, size, earlier, later, first, at + 1)
                    first = at + 1
    return size
