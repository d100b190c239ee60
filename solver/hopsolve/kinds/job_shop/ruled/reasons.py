"""Says in the problem's own names and times why it has no valid schedule. Times come in as ticks."""

import math
from collections.abc import Sequence

import numpy as np

from hopsolve.kinds.job_shop.ruled.translation import RuledTranslation
from hopsolve.kinds.job_shop.shop import I64
from hopsolve_api.problems.base import named
from hopsolve_api.problems.shop_calendar import Spans

_MOST_NAMES = 8  # in one list; the others are counted
_DIGITS = 9  # of the horizon, that rounded ticks leave untouched


def _listed(names: Sequence[str]) -> str:
    if len(names) > _MOST_NAMES:
        names = [*names[: _MOST_NAMES - 1], f"{len(names) - _MOST_NAMES + 1} more"]
    if len(names) == 1:
        return names[0]
    return f"{', '.join(names[:-1])} and {names[-1]}"


class Reasons:
    """Each public method returns one sentence."""

    def __init__(self, translation: RuledTranslation) -> None:
        self._translation = translation
        self._problem = translation.problem
        self._shop = translation.shop
        self._rules = translation.problem.rules
        self._fixed = self._rules.fixed()
        self._machines = self._problem.operations.machines[translation.given_choices]  # per choice of the shop
        self._name = self._problem.operation_name
        self._time = self._problem.time_in_words

    def pin_in_break(self, operation: int, breaks: Spans) -> str:
        return f"{self._pin(operation)}, in that machine's break {self._closure(operation, breaks)}"

    def pin_across_downtime(self, operation: int, downtime: Spans) -> str:
        reason = f"{self._pin(operation)}, and overlaps that machine's downtime {self._closure(operation, downtime)}"
        if self._rules.have_begun[operation] and not downtime.contain(self._fixed.starts[[operation]])[0]:
            return f"{reason}; given as a break, the stop would let it pause"
        return reason

    def too_late(self, operation: int, ready: int, end: int, origin: int) -> str:
        """An operation has these earliest times, which go back to the floor of `origin`."""
        cause = self._floor(origin)
        if self._fixed.are_given[operation] and origin != operation:
            waiting = f"{self._pin(operation)}, but the work before it cannot let it start until {self._moment(ready)}"
            return f"{waiting}, as {cause}" if cause else waiting
        is_pinned_early = self._fixed.starts[operation] + self._rules.tolerance < self._earliest_allowed(operation)
        if self._fixed.are_given[operation] and is_pinned_early:
            return f"{self._pin(operation)}, but {self._release_or_now(operation)}"
        limits = _listed(self._ends_of(operation))
        reason = f"{self._name(operation)} cannot keep to {limits}: even with the shop to itself it"
        if end > self._deadline(operation) * self._translation.scale:
            reason += f" ends at {self._moment(end)}"
        else:
            reason += f" cannot start before {self._moment(ready)}"
        return f"{reason}, as {cause}" if cause else reason

    def overlap(self, first: int, second: int, first_end: int) -> str:
        return f"{self._pin(first)} and runs until {self._moment(first_end)}, but {self._pin(second)}"

    def no_setup(self, first: int, second: int, setup: int, gap: int) -> str:
        return (
            f"{self._pin(first)} and {self._pin(second)}, which leaves {self._length(gap)} of working time "
            f"for a setup of {self._length(setup)}"
        )

    def overload(self, machines: I64, operations: Sequence[int], stretch: tuple[int, int], work: int, room: int) -> str:
        given = np.unique(self._machines[np.isin(self._shop.machines, machines)]).tolist()
        names = _listed([str(named(self._problem.machine_labels, machine)) for machine in given])
        owners = f"machine {names} has" if len(given) == 1 else f"machines {names} have"
        return (
            f"to keep all deadlines, pins and closings, {_listed([self._name(operation) for operation in operations])} "
            f"must run between {self._moment(stretch[0])} and {self._moment(stretch[1])}: "
            f"that is {self._length(work)} of work, and {owners} {self._length(room)} of working time for it"
        )

    def conflict(self, operations: Sequence[int]) -> str:
        """No order keeps the limits of all these."""
        limits = []
        for operation in operations:
            if self._fixed.are_given[operation]:
                limits.append(self._pin(operation))
            elif ends := self._ends_of(operation):
                limits.append(f"{self._name(operation)} must keep to {_listed(ends)}")
        return f"no order of the operations meets all of this: {'; '.join(limits)}"

    def _in_units(self, ticks: int) -> float:
        """Leave out the digits that are only the ticks' rounding."""
        time = int(ticks) / self._translation.scale
        if self._translation.exact:
            return time
        return round(time, _DIGITS - math.ceil(math.log10(self._rules.horizon)))

    def _moment(self, ticks: int) -> str:
        return self._time(self._in_units(ticks))

    def _length(self, ticks: int) -> str:
        return f"{self._in_units(ticks):.10g}"

    def _machine(self, machine: int) -> str:
        return f"machine {named(self._problem.machine_labels, machine)}"

    def _pin(self, operation: int) -> str:
        verb = "began" if self._rules.have_begun[operation] else "is pinned"
        start = self._time(self._fixed.starts[operation])
        return f"{self._name(operation)} {verb} at {start} on {self._machine(self._fixed.machines[operation])}"

    def _closure(self, operation: int, closures: Spans) -> str:
        """The first that ends after a pin."""
        at = closures.first_after(self._fixed.starts[[operation]] + self._rules.tolerance)[0]
        end = "on" if closures.ends[at] == np.inf else f"to {self._time(closures.ends[at])}"
        return f"from {self._time(closures.starts[at])} {end}"

    def _release(self, operation: int) -> float:
        job = self._shop.jobs[operation]
        return float(self._problem.operations.releases[job]) if operation == self._shop.job_starts[job] else 0

    def _earliest_allowed(self, operation: int) -> float:
        return max(self._release(operation), 0 if self._rules.have_begun[operation] else self._rules.now)

    def _release_or_now(self, operation: int) -> str:
        earliest = self._earliest_allowed(operation)
        if earliest > self._release(operation):
            return f"nothing new starts before now, which is {self._time(earliest)}"
        return f"job {named(self._problem.labels, self._shop.jobs[operation])} is released at {self._time(earliest)}"

    def _floor(self, operation: int) -> str | None:
        """What keeps an operation from starting sooner, if anything does."""
        if self._fixed.are_given[operation]:
            return self._pin(operation)
        if self._earliest_allowed(operation) == 0:
            return None
        if self._earliest_allowed(operation) > self._release(operation):
            return f"{self._name(operation)} has not begun by now, which is {self._time(self._rules.now)}"
        return self._release_or_now(operation)

    def _deadline(self, operation: int) -> float:
        job = self._shop.jobs[operation]
        return float(self._rules.deadlines[job]) if operation == self._shop.job_starts[job + 1] - 1 else np.inf

    def _ends_of(self, operation: int) -> list[str]:
        """An operation's deadline, and the closings of its machines."""
        deadline = self._deadline(operation)
        ends = [f"its deadline of {self._time(deadline, is_due=True)}"] if deadline < np.inf else []
        for choice in self._shop.choices_of(operation):
            calendar = self._rules.calendars.get(int(self._machines[choice]))
            if calendar is None or self._shop.durations[choice] == 0:
                continue
            for closing in calendar.closed.starts[calendar.closed.ends == np.inf].tolist():
                if closing < deadline:
                    ends.append(f"the closing of {self._machine(self._machines[choice])} at {self._time(closing)}")
        return ends
