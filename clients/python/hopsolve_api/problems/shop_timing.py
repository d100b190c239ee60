"""Times a job shop's schedule, for the check, the files and the charts.

The solver has a routine of its own, which this one verifies. They share no code on purpose.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hopsolve_api.problems.fields import Indices, Table
from hopsolve_api.problems.shop_calendar import MachineCalendar
from hopsolve_api.problems.shop_records import Operations
from hopsolve_api.problems.shop_rules import ShopRules
from hopsolve_api.problems.shop_sweep import Sweep

Selection = int | slice  # of operations
_ALL = slice(None)


class Timing:
    """When each operation of a schedule runs, and what it waits for. Operations are numbered as in `Operations`."""

    def __init__(self, shop: Operations, rules: ShopRules, starts: Table, choices: Indices) -> None:
        self._shop = shop
        self._rules = rules
        self.choices = choices
        self.machines: Indices = shop.machines[choices]
        self.durations: Table = shop.durations[choices]  # of the work alone, without its pauses
        self.starts = starts.copy()
        ends = self.starts + self.durations
        for calendar, operations in self.on_calendars():
            ends[operations] = calendar.breaks.ends_of_work(
                starts[operations], self.durations[operations], rules.tolerance
            )
        # All that an operation can wait for: another's end, a job's release, or, at the index -1, nothing.
        self._events = np.concatenate([ends, shop.releases, [-np.inf]])
        self.ends = self._events[: len(starts)]

    def on_calendars(self) -> Iterator[tuple[MachineCalendar, Indices]]:
        """Yield each machine's calendar with its operations. One that takes no time needs no machine."""
        if not self._rules.calendars:
            return
        working = np.flatnonzero(self.durations > 0)
        working = working[np.argsort(self.machines[working], kind="stable")]
        machines = self.machines[working]
        for machine, calendar in self._rules.calendars.items():
            first, end = np.searchsorted(machines, [machine, machine + 1])
            yield calendar, working[first:end]

    @cached_property
    def _job_before(self) -> Indices:
        """The event that each operation waits for in its job."""
        count = len(self.starts)
        before = np.arange(count) - 1
        before[self._shop.job_starts[:-1]] = count + np.arange(self._shop.job_count)
        return before

    @cached_property
    def _waits_before(self) -> Table:
        return np.roll(self._rules.waits, 1)  # a job's last wait is 0, so the next job's first operation gets none

    @cached_property
    def machine_before(self) -> Indices:
        """The operation before each on its machine, or -1. One that takes no time needs no machine."""
        order = np.lexsort((self.ends, self.starts, self.machines))
        order = order[self.durations[order] > 0]
        earlier = order[:-1]
        later = order[1:]
        are_neighbours = self.machines[earlier] == self.machines[later]
        before = np.full(len(self.starts), -1)
        before[later[are_neighbours]] = earlier[are_neighbours]
        return before

    def job_free(self, operations: Selection = _ALL) -> Table:
        """Return the moment from which their jobs let the operations start."""
        moments: Table = self._events[self._job_before[operations]] + self._waits_before[operations]
        return moments

    def machine_free(self, operations: Selection = _ALL) -> Table:
        """Return the moment at which the operations before these on their machines end."""
        moments: Table = self._events[self.machine_before[operations]]
        return moments

    @cached_property
    def setups(self) -> Table:
        """The setup time that is due before each operation."""
        before = self.machine_before
        return np.where(before >= 0, self._rules.setups(self.machines, before, np.arange(len(before))), 0)

    def idle_times(self) -> Table:
        """Return the working time between each operation and the one before it on its machine."""
        machine_free = self.machine_free()
        idle = self.starts - machine_free
        for calendar, operations in self.on_calendars():
            clock = calendar.closed.time_outside
            idle[operations] = clock(self.starts[operations]) - clock(machine_free[operations])
        return idle

    @property
    def job_ends(self) -> Table:
        ends: Table = self.ends[self._shop.job_starts[1:] - 1]
        return ends

    def lateness(self) -> Table:
        """Return by how much each job misses its due date, which is 0 if it is on time."""
        excess = self.job_ends - self._rules.due_dates
        return np.where(excess > self._rules.tolerance, excess, 0)

    def have_moved(self) -> NDArray[np.bool_]:
        """Tell for each operation whether the previous plan had it on another machine or at another time."""
        previous = self._rules.previous
        is_shifted = np.abs(self.starts - previous.starts) > self._rules.tolerance
        moved: NDArray[np.bool_] = previous.are_given & (is_shifted | (self.machines != previous.machines))
        return moved

    def undo_rounding(self, share: float, slack: float = 0) -> None:
        """Move each start onto the moment that it waits for, if it is within this share of that, plus `slack`."""
        sweep = Sweep(self._shop, self._rules)
        for operation in np.lexsort((self.durations, self.starts)).tolist():
            start = float(self.starts[operation])
            machine = int(self.machines[operation])
            duration = float(self.durations[operation])
            within = share * max(1, start) + slack
            self.starts[operation] = sweep.place_unrounded(operation, machine, duration, start, within)
            self.ends[operation] = sweep.ends[operation]
