"""A schedule as a table."""

import math
from collections.abc import Hashable
from typing import TYPE_CHECKING, TypedDict

from hopsolve_api.objectives import int_if_whole
from hopsolve_api.problems.base import label
from hopsolve_api.problems.shop_timing import Timing

if TYPE_CHECKING:
    from hopsolve_api.problems.job_shop import JobShop


class ExplainedOperation(TypedDict):
    """A list of these suits `pandas.DataFrame` and `csv.DictWriter`. Jobs and machines go by their labels."""

    job: Hashable
    step: int  # from 0
    machine: Hashable
    start: float
    end: float  # with any pauses
    setup: float  # the setup time before it
    due: float | None  # on the last operation of a job that has a due date
    lateness: float  # of the job, on its last operation; so the column adds up to the total
    moved: bool  # from its place in the previous plan


def explained(problem: "JobShop", timing: Timing) -> list[ExplainedOperation]:
    job_starts = problem.operations.job_starts.tolist()
    lateness = timing.lateness()
    have_moved = timing.have_moved()
    rows = []
    for operation, job in enumerate(problem.operations.job_of_each().tolist()):
        due = problem.rules.due_dates[job]
        is_due = operation == job_starts[job + 1] - 1 and math.isfinite(due)
        row = ExplainedOperation(
            job=label(problem.labels, job),
            step=operation - job_starts[job],
            machine=label(problem.machine_labels, int(timing.machines[operation])),
            start=int_if_whole(timing.starts[operation]),
            end=int_if_whole(timing.ends[operation]),
            setup=int_if_whole(timing.setups[operation]),
            due=int_if_whole(due) if is_due else None,
            lateness=int_if_whole(lateness[job]) if is_due else 0,
            moved=bool(have_moved[operation]),
        )
        rows.append(row)
    return rows
