"""Says in the user's own terms what the names in a solution leave out."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from hopsolve_api.formats.solutions import writing
from hopsolve_api.objectives import int_if_whole
from hopsolve_api.problems import JobShop, LinearAssignment
from hopsolve_api.problems.base import label
from hopsolve_api.problems.job_shop import Schedule
from hopsolve_api.problems.linear_assignment import Matching

_MOST_LISTED = 20  # names of what is unassigned


class Wording(NamedTuple):
    entries: Sequence[str]  # one for each job or pair
    remarks: Sequence[str] = ()  # shown however long the answer is


def schedule(problem: JobShop, solution: Schedule) -> Wording:
    timing = problem.timing(solution)
    steps = problem.step_names()
    clock = problem.clock

    def in_words(operation: int) -> str:
        start = int_if_whole(timing.starts[operation])
        date = clock.date_text(start) if clock else None
        words = f"{label(problem.machine_labels, int(timing.machines[operation]))} at {date or start}"
        return f"step {steps[operation]} on {words}" if steps else words

    entries = []
    for job, (first, end) in enumerate(pairwise(problem.operations.job_starts.tolist())):
        entries.append(f"{label(problem.labels, job)}: {', '.join(map(in_words, range(first, end)))}")
    return Wording(entries)


def matching(problem: LinearAssignment, solution: Matching) -> Wording:
    entries = [f"{row}: {column}" for row, column in solution.by_label().items()]
    remarks = []
    sides = zip(("rows", "columns"), (problem.labels, problem.column_labels), strict=True)
    for (side, labels), free in zip(sides, writing.unassigned(problem, solution), strict=True):
        if free:
            names = ", ".join(str(label(labels, index)) for index in free[:_MOST_LISTED])
            if len(free) > _MOST_LISTED:
                names += f" and {len(free) - _MOST_LISTED:,} more"
            remarks.append(f"Unassigned {side}: {names}")
    return Wording(entries, remarks)
