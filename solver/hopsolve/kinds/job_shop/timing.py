"""When a plain shop's operation runs. Decoding, the polish, the exact search and the baseline all ask `earliest`.

This file is plain Python, as the baseline's process would start far later if it loaded Numba. The search uses the same
functions through `compiled_timing`. The client's check has a routine of its own, as it verifies this one.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from hopsolve.kinds.job_shop.shop import F64, I64


class Interval(NamedTuple):
    """In ticks. The same code also runs on the caller's own numbers."""

    start: int
    end: int


def earliest(duration: int, job_free: int, machine_free: int) -> Interval:
    """Return when an operation runs, given when its predecessors in its job and on its machine end."""
    start = max(job_free, machine_free)
    return Interval(start, start + duration)


class OrderedWork(NamedTuple):
    """Operations whose machines and order are decided."""

    order: I64  # each comes after the earlier ones of its job
    jobs: I64  # per operation
    machines: I64  # per operation, and below the number of operations
    durations: F64  # per operation
    releases: F64  # per job


class Times(NamedTuple):
    """Per operation."""

    starts: F64
    ends: F64


def loop_over_order(rule: Callable[[int, int, int], Interval]) -> Callable[..., None]:
    """Make the loop from `earliest`, plain or compiled. Plain, it runs on lists; compiled, on arrays."""

    def run(work: OrderedWork, job_free: Any, machine_free: Any, times: Times) -> None:
        order, jobs, machines, durations, _ = work
        starts, ends = times
        for operation in order:
            job = jobs[operation]
            machine = machines[operation]
            if durations[operation] == 0:  # it needs no machine
                starts[operation] = job_free[job]
                ends[operation] = job_free[job]
                continue
            start, end = rule(durations[operation], job_free[job], machine_free[machine])
            starts[operation] = start
            ends[operation] = end
            job_free[job] = end
            machine_free[machine] = end

    return run


_run = loop_over_order(earliest)


def time_in_order(work: OrderedWork) -> Times:
    """Start each operation as soon as those before it allow."""
    count = len(work.order)
    as_lists = OrderedWork._make(array.tolist() for array in work)
    times = Times._make([0.0] * count for _ in Times._fields)
    _run(as_lists, work.releases.tolist(), [0.0] * count, times)
    return Times(np.array(times.starts), np.array(times.ends))
