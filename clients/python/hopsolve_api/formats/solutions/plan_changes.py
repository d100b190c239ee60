"""What a re-plan has changed."""

from typing import Literal, NamedTuple

import numpy as np

from hopsolve_api.origin import EarlierOperation, Replanning
from hopsolve_api.problems.base import label
from hopsolve_api.problems.job_shop import JobShop
from hopsolve_api.problems.shop_timing import Timing


class Change(NamedTuple):
    what: Literal["moved", "planned again", "new", "gone"]
    operation: int | None  # `None` if it is gone
    earlier: EarlierOperation | None  # `None` if it is new
    reason: str = ""  # why it could not stay


def changes(problem: JobShop, timing: Timing) -> list[Change] | None:
    """In the order of the new starts, with what is gone last. `None` if the shop is not being re-planned."""
    replanning = _replanning(problem)
    if replanning is None:
        return None
    have_moved = timing.have_moved()
    is_listed = problem.rules.previous.are_given
    found = []
    for operation in np.argsort(timing.starts, kind="stable").tolist():
        earlier = replanning.earlier.get(operation)
        reason = replanning.reasons.get(operation, "")
        if earlier is None:
            found.append(Change("new", operation, None))
        elif have_moved[operation] or not is_listed[operation]:
            had_begun = earlier.start < problem.rules.now
            found.append(Change("planned again" if had_begun else "moved", operation, earlier, reason))
    return found + [Change("gone", None, earlier) for earlier in replanning.gone]


def _replanning(problem: JobShop) -> Replanning | None:
    """A shop that was given its `previous` as numbers has no other record of it."""
    if problem.origin is not None and problem.origin.replanning is not None:
        return problem.origin.replanning
    if problem.previous is None:
        return None
    earlier = {}
    for job, step, machine, start in problem.previous.tolist():
        operation = int(problem.operations.job_starts[int(job)] + step)
        machine_labels = problem.machine_labels if machine < problem.machine_count else None
        job_name = str(label(problem.labels, int(job)))
        machine_name = str(label(machine_labels, int(machine)))
        earlier[operation] = EarlierOperation(job_name, str(int(step) + 1), machine_name, start, None)
    return Replanning(earlier, reasons={}, gone=())
