"""Where the marks of a Gantt chart lie in time, for the picture and for the report."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hopsolve_api.problems.fields import Indices, Table
from hopsolve_api.problems.job_shop import JobShop
from hopsolve_api.problems.shop_calendar import Spans
from hopsolve_api.problems.shop_timing import Timing


class Stretches(NamedTuple):
    """Stretches of time, each of which belongs to an operation or to a row of the chart."""

    owners: Indices
    starts: Table
    ends: Table

    @classmethod
    def joined(cls, parts: Sequence["Stretches"]) -> "Stretches":
        none = cls(np.zeros(0, np.int64), np.zeros(0), np.zeros(0))
        return cls(*map(np.concatenate, zip(none, *parts, strict=True)))


class Closures(NamedTuple):
    """When the machines stand still. The owners are rows."""

    breaks: Stretches
    downtime: Stretches


def machines_of_rows(problem: JobShop) -> Indices:
    """A machine has a row if it has a name, or can do some operation."""
    return np.union1d(problem.operations.machines, np.arange(len(problem.machine_labels or ())))


def closures(problem: JobShop, first: float, last: float) -> Closures:
    """Return what lies between these times of each break and downtime. A stop in running work is downtime too."""
    interruptions = problem.interruptions()
    breaks = []
    downtime = []
    for row, machine in enumerate(machines_of_rows(problem).tolist()):
        calendar = problem.rules.calendars.get(machine)
        if calendar is not None:
            breaks.append(_in_row(row, _between(calendar.breaks, first, last)))
            _, starts, ends = interruptions[interruptions[:, 0] == machine].T
            stops = calendar.downtime.joined(Spans.merged(starts, ends))
            downtime.append(_in_row(row, _between(stops, first, last)))
    return Closures(Stretches.joined(breaks), Stretches.joined(downtime))


def work(problem: JobShop, timing: Timing) -> Stretches:
    """Return the pieces in which each operation is worked on: one, and one more after each pause."""
    are_on_calendars = np.isin(timing.machines, list(problem.rules.calendars))
    plain = np.flatnonzero((timing.durations > 0) & ~are_on_calendars)
    parts = [Stretches(plain, timing.starts[plain], timing.ends[plain])]
    for calendar, operations in timing.on_calendars():
        whole = Stretches(operations, timing.starts[operations], timing.ends[operations])
        parts.append(_outside(calendar.breaks, whole, problem.rules.tolerance))
    return Stretches.joined(parts)


def setups(problem: JobShop, timing: Timing) -> Stretches:
    """A schedule only leaves room for a setup. It is shown in the last working time before its operation."""
    tolerance = problem.rules.tolerance
    are_on_calendars = np.isin(timing.machines, list(problem.rules.calendars))
    plain = np.flatnonzero((timing.setups > 0) & ~are_on_calendars)
    parts = [Stretches(plain, timing.starts[plain] - timing.setups[plain], timing.starts[plain])]
    for calendar, on_machine in timing.on_calendars():
        operations = on_machine[timing.setups[on_machine] > 0]
        ends = timing.starts[operations]
        closed = _between(calendar.closed, 0, ends.max(initial=0))
        # A setup is work that runs backwards in time from its operation's start.
        mirrored = Spans(-closed.ends[::-1], -closed.starts[::-1])
        starts = -mirrored.ends_of_work(-ends, timing.setups[operations], tolerance)
        parts.append(_outside(closed, Stretches(operations, starts, ends), tolerance))
    return Stretches.joined(parts)


def are_paused(pieces: Stretches, operation_count: int) -> NDArray[np.bool_]:
    """Tell for each operation whether its work has several pieces."""
    return np.bincount(pieces.owners, minlength=operation_count) > 1


def have_begun(problem: JobShop) -> NDArray[np.bool_]:
    """Tell for each operation whether the previous plan started it before now, or the user's table calls it running."""
    begun = problem.rules.have_begun
    if problem.origin is not None:
        begun[[running.operation for running in problem.origin.running]] = True
    return begun


def _between(spans: Spans, first: float, last: float) -> Spans:
    return Spans.merged(spans.starts.clip(first, last), spans.ends.clip(first, last))


def _in_row(row: int, spans: Spans) -> Stretches:
    return Stretches(np.full(len(spans.starts), row), spans.starts, spans.ends)


def _outside(spans: Spans, whole: Stretches, tolerance: float) -> Stretches:
    """Cut the spans out of each stretch. Gap `k` is the time between span `k - 1` and span `k`."""
    first_gaps = spans.first_after(whole.starts + tolerance)
    last_gaps = np.maximum(np.searchsorted(spans.starts, whole.ends - tolerance), first_gaps)
    counts = last_gaps - first_gaps + 1
    stretches = np.repeat(np.arange(len(counts)), counts)  # of each piece
    first_pieces = np.cumsum(counts) - counts
    gaps = first_gaps[stretches] + np.arange(len(stretches)) - first_pieces[stretches]
    starts = np.maximum(whole.starts[stretches], np.append(-np.inf, spans.ends)[gaps])
    ends = np.minimum(whole.ends[stretches], np.append(spans.starts, np.inf)[gaps])
    lasts = ends > starts
    return Stretches(whole.owners[stretches[lasts]], starts[lasts], ends[lasts])
