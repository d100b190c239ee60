"""When a machine stands still, for the check, the files and the charts."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hopsolve_api.problems.fields import Indices, Table


class Spans(NamedTuple):
    """Stretches of time, in order and apart from each other. Each includes its start and not its end."""

    starts: Table
    ends: Table  # the last may be `inf`

    @classmethod
    def merged(cls, starts: Table, ends: Table) -> "Spans":
        """Join those that overlap or touch, and leave out the empty ones."""
        order = np.argsort(starts, kind="stable")
        order = order[ends[order] > starts[order]]
        starts = starts[order]
        reach = np.maximum.accumulate(ends[order])
        is_first = starts > np.append(-np.inf, reach[:-1])
        return cls(starts[is_first], reach[np.roll(is_first, -1)])

    def joined(self, other: "Spans") -> "Spans":
        return Spans.merged(np.append(self.starts, other.starts), np.append(self.ends, other.ends))

    def _passed(self) -> Table:
        """The total length of the first 0, 1, 2… spans."""
        return np.append(0, np.cumsum(self.ends - self.starts))

    def time_outside(self, moments: Table) -> Table:
        """Return the reading, at each moment, of a clock that stops during the spans."""
        following = self.first_after(moments)
        outside: Table = np.minimum(moments, np.append(self.starts, np.inf)[following]) - self._passed()[following]
        return outside

    def ends_of_work(self, starts: Table, work: Table, tolerance: float) -> Table:
        """Return when work ends that pauses during the spans. Work of up to `tolerance` is not held over."""
        passed = self._passed()
        following = self.first_after(starts)
        reached = np.searchsorted(self.starts - passed[:-1], self.time_outside(starts) + work - tolerance)
        reached = np.maximum(reached, following)
        begins = np.minimum(starts, np.append(self.starts, np.inf)[following])
        ends: Table = np.where(reached > following, begins, starts) + work + (passed[reached] - passed[following])
        return ends

    def first_after(self, moments: Table) -> Indices:
        """Return the first span that ends after each moment, or the number of spans."""
        return np.searchsorted(self.ends, moments, "right")

    def contain(self, moments: Table) -> NDArray[np.bool_]:
        return np.append(self.starts, np.inf)[self.first_after(moments)] <= moments

    def overlap(self, starts: Table, ends: Table) -> NDArray[np.bool_]:
        return np.append(self.starts, np.inf)[self.first_after(starts)] < ends


class MachineCalendar(NamedTuple):
    breaks: Spans
    downtime: Spans
    closed: Spans  # either of them. All other time is working time


def machine_calendars(breaks: Table | None, downtime: Table | None) -> dict[int, MachineCalendar]:
    """Return the calendar of each machine that these rows of `[machine, start, end]` name."""
    all_breaks = _by_machine(breaks)
    all_downtime = _by_machine(downtime)
    none = Spans(np.zeros(0), np.zeros(0))
    calendars = {}
    for machine in sorted(all_breaks.keys() | all_downtime.keys()):
        own_breaks = all_breaks.get(machine, none)
        own_downtime = all_downtime.get(machine, none)
        calendars[machine] = MachineCalendar(own_breaks, own_downtime, own_breaks.joined(own_downtime))
    return calendars


def _by_machine(rows: Table | None) -> dict[int, Spans]:
    if rows is None:
        return {}
    rows = rows[np.argsort(rows[:, 0], kind="stable")]
    groups = np.split(rows, np.flatnonzero(np.diff(rows[:, 0])) + 1)
    return {int(group[0, 0]): Spans.merged(group[:, 1], group[:, 2]) for group in groups}
