"""When an operation runs under a shop's rules. Decoding, the polish, the exact search and the baseline all ask here.

This file is plain Python, for the baseline's process. A function that calls another is made from it, so that
`compiled_timing` can make the same function from the compiled one.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

from hopsolve.kinds.job_shop.ruled.calendars import ALWAYS_OPEN, Calendars
from hopsolve.kinds.job_shop.ruled.rules import NONE, Flags, Rules
from hopsolve.kinds.job_shop.shop import I64, Shop, Timetable
from hopsolve.kinds.job_shop.timing import Interval

Record = TypeVar("Record", bound=tuple[Any, ...])
Earliest = Callable[[Calendars, int, int, int, int, int], Interval]


def window_at(calendars: Calendars, calendar: int, moment: int) -> int:
    """Return the first window that closes after a moment."""
    bucket = calendars.bucket_starts[calendar] + (moment >> calendars.bucket_bits[calendar])
    window: int = calendars.bucket_windows[min(bucket, calendars.bucket_starts[calendar + 1] - 1)]
    while calendars.closes[window] <= moment:
        window += 1
    return window


def earliest_from(window_at: Callable[[Calendars, int, int], int]) -> Earliest:
    def earliest(
        calendars: Calendars, machine: int, duration: int, job_free: int, machine_free: int, setup: int
    ) -> Interval:
        """Return when an operation runs, given when its job lets it start and when its machine's last one ends.

        It starts in working time, after `setup` of that has passed on the machine. It pauses over breaks, and waits
        for the end of downtime that it would reach.
        """
        calendar = calendars.of_machines[machine]
        if calendar == ALWAYS_OPEN:
            start = max(job_free, machine_free + setup)
            return Interval(start, start + duration)
        moment = max(job_free, machine_free)
        window = window_at(calendars, calendar, moment)
        work = calendars.work_at_open[window] + max(moment - calendars.opens[window], 0)
        if setup > 0:
            earlier = window_at(calendars, calendar, machine_free)
            work_when_free = calendars.work_at_open[earlier] + max(machine_free - calendars.opens[earlier], 0)
            work = max(work, work_when_free + setup)
        while work >= calendars.work_at_close[window] or work + duration > calendars.work_at_downtime[window]:
            window += 1
            work = max(work, calendars.work_at_open[window])
        start = calendars.opens[window] + work - calendars.work_at_open[window]
        work += duration
        while work > calendars.work_at_close[window]:
            window += 1
        return Interval(start, calendars.opens[window] + work - calendars.work_at_open[window])

    return earliest


earliest = earliest_from(window_at)


class Arrangement(NamedTuple):
    """A schedule without its times."""

    order: I64  # of operations, each after those that it waits for in its own job and in others
    choices: I64  # per operation
    held: Flags  # per operation: it starts no sooner than in the previous plan


def job_free_at(shop: Shop, rules: Rules, ends: I64, operation: int) -> int:
    """Return the moment from which an operation's floor, its job and the jobs before that let it start."""
    job = shop.jobs[operation]
    moment: int = rules.floors[operation]
    if operation > shop.job_starts[job]:
        return max(moment, ends[operation - 1] + rules.waits[operation - 1])
    for at in range(rules.predecessors.starts[job], rules.predecessors.starts[job + 1]):
        moment = max(moment, ends[shop.job_starts[rules.predecessors.jobs[at] + 1] - 1])
    return moment


def loop_over_order(
    earliest: Earliest, job_free_at: Callable[[Shop, Rules, I64, int], int]
) -> Callable[[Shop, Rules, Arrangement, Any, Timetable], None]:
    def run(shop: Shop, rules: Rules, arrangement: Arrangement, machine_last: Any, timetable: Timetable) -> None:
        """Fill in the timetable's starts and ends. `machine_last` holds `NONE` for each machine."""
        choices = arrangement.choices
        ends = timetable.ends
        for operation in arrangement.order:
            job_free = job_free_at(shop, rules, ends, operation)
            if arrangement.held[operation]:
                job_free = max(job_free, rules.previous_starts[operation])
            choice = choices[operation]
            machine = shop.machines[choice]
            before = machine_last[machine]
            machine_free = 0
            setup = 0
            if before != NONE:
                machine_free = ends[before]
                setup = rules.setup_times[rules.setup_rows[choices[before]] + rules.families[operation]]
            start, end = earliest(rules.calendars, machine, shop.durations[choice], job_free, machine_free, setup)
            timetable.starts[operation] = start
            ends[operation] = end
            machine_last[machine] = operation

    return run


_run = loop_over_order(earliest, job_free_at)


def in_lists(record: Record) -> Record:
    """Return a named tuple with lists in place of its arrays, as plain Python reads those faster."""
    values = []
    for value in record:
        if isinstance(value, np.ndarray):
            values.append(value.tolist())
        elif isinstance(value, tuple):
            values.append(in_lists(value))
        else:
            values.append(value)
    return type(record)(*values)


def time_in_order(shop: Shop, rules: Rules, arrangement: Arrangement) -> Timetable:
    """Start each operation as soon as those before it allow. It is faster with the shop and the rules `in_lists`."""
    times = in_lists(Timetable(*np.zeros((3, len(arrangement.order)), np.int64)))
    _run(shop, rules, in_lists(arrangement), [NONE] * shop.machine_count, times)
    return Timetable(np.array(times.starts, np.int64), np.array(times.ends, np.int64), arrangement.choices)
