"""Says what a planner asks first: when the work ends, which orders are late, and what has changed."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from hopsolve_api.formats.cells import times
from hopsolve_api.formats.solutions.plan_changes import Change, changes
from hopsolve_api.formats.solutions.plan_times import dated_clock
from hopsolve_api.objectives import int_if_whole
from hopsolve_api.problems.base import counted, label
from hopsolve_api.problems.job_shop import JobShop, Schedule
from hopsolve_api.problems.shop_timing import Timing

_MOST_LISTED = 10  # late orders or changes; the written plan has them all
_LENGTH_UNITS = (("d", times.DAY), ("h", times.HOUR), ("min", times.MINUTE), ("s", times.SECOND))


def sentences(problem: JobShop, solution: Schedule) -> list[str]:
    if not problem.has_rules and dated_clock(problem) is None:
        return []  # the objective says it all
    timing = problem.timing(solution)
    lines = [f"The work ends at {moment_in_words(problem, float(timing.ends.max()))}."]
    if np.isfinite(problem.rules.due_dates).any():
        lines += _lateness(problem, timing)
    listed = changes(problem, timing)
    if listed is not None:
        lines += _changes(problem, timing, listed)
    return lines


def moment_in_words(problem: JobShop, time: float) -> str:
    date = None if problem.clock is None else problem.clock.date_text(time)
    return date or f"{int_if_whole(time):.10g}"


def due_in_words(problem: JobShop, time: float) -> str:
    date = None if problem.clock is None else problem.clock.due_text(time)
    return date or moment_in_words(problem, time)


def _length_in_words(problem: JobShop, length: float) -> str:
    """Such as `1 d 2 h 5 min`, if the shop's times have a unit."""
    if problem.clock is None:
        return f"{length:,.10g}"
    seconds = round(length * problem.clock.unit_seconds)
    parts = []
    for name, unit in _LENGTH_UNITS:
        count, seconds = divmod(seconds, unit)
        if count:
            parts.append(f"{count:,} {name}")
    return " ".join(parts) or "less than 1 s"


def _shortened(entries: Sequence[str], total: int) -> list[str]:
    rest = [f"and {total - len(entries):,} more"] if total > len(entries) else []
    return [f"  {entry}" for entry in (*entries, *rest)]


def _lateness(problem: JobShop, timing: Timing) -> list[str]:
    lateness = timing.lateness()
    count = int(np.count_nonzero(lateness))
    if count == 0:
        return ["No order is late."]
    entries = []
    for job in np.argsort(-lateness, kind="stable")[: min(count, _MOST_LISTED)].tolist():
        due = due_in_words(problem, float(problem.rules.due_dates[job]))
        entries.append(f"{label(problem.labels, job)}: {_length_in_words(problem, lateness[job])} late, due at {due}")
    orders = counted(problem.operations.job_count, "order")
    verb = "is" if count == 1 else "are"
    total = _length_in_words(problem, float(lateness.sum()))
    return [f"{count:,} of {orders} {verb} late, by {total} in all:", *_shortened(entries, count)]


def _changes(problem: JobShop, timing: Timing, listed: Sequence[Change]) -> list[str]:
    counts = Counter(change.what for change in listed)
    operations = counted(len(timing.starts), "operation")
    parts = [f"{counts['moved']:,} moved"]
    parts += [f"{counts[what]:,} {what}" for what in ("planned again", "new") if counts[what]]
    if begun := int(problem.rules.have_begun.sum()):
        parts.insert(0, f"{begun:,} begun and left alone")
    headline = f"Of {operations}: {', '.join(parts)}."
    if counts["gone"]:
        headline += f" Gone from the earlier plan: {counts['gone']:,}."
    # What had to give way comes first, as it may be a mistake in the file.
    shown = sorted(listed, key=lambda change: not change.reason)[:_MOST_LISTED]
    return [headline, *_shortened([_change(problem, timing, change) for change in shown], len(listed))]


def _change(problem: JobShop, timing: Timing, change: Change) -> str:
    earlier = change.earlier
    places = []
    if earlier is not None:
        name = f"job {earlier.job!r} step {earlier.step}"
        places.append(f"from {earlier.machine} at {moment_in_words(problem, earlier.start)}")
    if change.operation is not None:
        name = problem.operation_name(change.operation)
        machine = label(problem.machine_labels, int(timing.machines[change.operation]))
        start = moment_in_words(problem, float(timing.starts[change.operation]))
        places.append(f"{'on' if earlier is None else 'to'} {machine} at {start}")
    reason = f", as {change.reason}" if change.reason else ""
    return f"{name}: {change.what}, {' '.join(places)}{reason}"
