"""Reads a schedule from a table with a row for each operation."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hopsolve_api.errors import BrokenRule, InputError
from hopsolve_api.formats.errors import quoted
from hopsolve_api.formats.lists import steps
from hopsolve_api.formats.numbers import Floats
from hopsolve_api.formats.solutions import plan_times
from hopsolve_api.formats.solutions.names import after_saving, indices_of_cells
from hopsolve_api.formats.solutions.plan_times import SAVED_ROUNDING
from hopsolve_api.formats.tables.role_table import RoleTable
from hopsolve_api.objectives import int_if_whole, is_whole
from hopsolve_api.problems.base import named
from hopsolve_api.problems.fields import Indices
from hopsolve_api.problems.job_shop import JobShop, Schedule
from hopsolve_api.problems.shop_timing import Timing


def read(table: RoleTable, problem: JobShop) -> Schedule:
    times = plan_times.read(table, problem)
    order = _index_of_each_operation(table, problem, times.starts)
    timing = _timing(table, problem, times.starts, order)
    is_whole_shop = problem.rules.tolerance == 0
    if not is_whole_shop:
        _undo_rounding(problem, timing, times.slack)
    if "end" in table.columns:
        is_exact = is_whole_shop and is_whole(times.starts) and is_whole(times.ends)
        # Both the start and the end may have been rounded.
        share = 0 if is_exact else 2 * SAVED_ROUNDING
        slack = 0 if is_exact else share + times.slack
        agrees = np.isclose(times.ends[order], timing.ends, rtol=share, atol=slack)
        _require_ends(table, problem, timing, agrees, order)

    _require_same_dates(table, problem, times.starts)
    require_same_machines(table, problem)
    return problem.schedule(timing.starts, timing.choices)


def _undo_rounding(problem: JobShop, timing: Timing, date_slack: float) -> None:
    """Rounding may have moved a start to just before what it waits for.

    With rules it can also leave a plan valid and worse: an operation seems to have moved, or its end to fall overnight.
    """
    is_early = timing.starts < np.maximum(timing.job_free(), timing.machine_free())
    if problem.has_rules or is_early.any():
        timing.undo_rounding(SAVED_ROUNDING)
    if date_slack and not _is_valid(problem, timing):
        timing.undo_rounding(SAVED_ROUNDING, date_slack)


def _is_valid(problem: JobShop, timing: Timing) -> bool:
    try:
        problem.check(problem.schedule(timing.starts, timing.choices))
    except InputError:
        return False
    return True


def _index_of_each_operation(table: RoleTable, problem: JobShop, starts: Floats) -> Indices:
    """Where each operation is in the table. Without steps, a job's rows are taken in the order of their starts."""
    jobs = indices_of_cells(table, "job", problem.labels, problem.operations.job_count)
    listed = np.bincount(jobs, minlength=problem.operations.job_count)
    expected = np.diff(problem.operations.job_starts)
    wrong = np.flatnonzero(listed != expected)
    if len(wrong):
        job = wrong[0]
        name = named(problem.labels, job)
        raise BrokenRule(f"job {name} has {expected[job]} operations, but the table lists {listed[job]}")
    step_keys = _step_keys(table, problem, jobs) if "step" in table.columns else starts
    return np.lexsort(np.array([starts, step_keys, jobs]))  # the last key counts first


def _step_keys(table: RoleTable, problem: JobShop, jobs: Sequence[int]) -> Sequence[float]:
    """The steps are those of the user's own table, which may be names. Any other numbering gives only their order."""
    names = problem.step_names()
    if names is not None:
        operation_of = {}
        for job, (first, end) in enumerate(pairwise(problem.operations.job_starts.tolist())):
            for operation in range(first, end):
                operation_of[job, after_saving(names[operation])] = operation
        listed = list(zip(jobs, map(after_saving, table.texts("step")), strict=True))
        if set(listed) == operation_of.keys():
            return [operation_of[step] for step in listed]
    return steps.sort_keys(table, jobs)


def _timing(table: RoleTable, problem: JobShop, starts: Floats, order: Indices) -> Timing:
    def by_job(values: NDArray[Any]) -> list[Any]:
        later_job_starts = problem.operations.job_starts[1:-1]
        return [job.tolist() for job in np.split(values[order], later_job_starts)]

    machines = None
    if "machine" in table.columns:
        listed = indices_of_cells(table, "machine", problem.machine_labels, problem.machine_count)
        machines = by_job(np.array(listed))
    try:
        return problem.timing(Schedule(by_job(starts), machines))
    except InputError as error:
        raise BrokenRule(str(error)) from None


def _require_ends(
    table: RoleTable, problem: JobShop, timing: Timing, agrees: NDArray[np.bool_], order: Indices
) -> None:
    is_stated = np.array([text != "" for text in table.texts("end")])
    wrong = np.flatnonzero(is_stated[order] & ~agrees)
    if len(wrong):
        operation = wrong[0]
        duration = int_if_whole(timing.durations[operation])
        end = problem.time_in_words(timing.ends[operation])
        raise table.broken_rule(order[operation], "end", f"the operation takes {duration}, so it ends at {end}")


def _require_same_dates(table: RoleTable, problem: JobShop, starts: Floats) -> None:
    """Whoever moves an operation by its date must not have the old start checked."""
    dated = plan_times.dates_beside(table, problem, starts)
    if dated is not None:
        plan_times.require_agreement(table, problem, starts, dated.starts)


def require_same_machines(table: RoleTable, problem: JobShop) -> None:
    """The same for whoever moves an operation in their own column of machines."""
    user = problem.user_rows
    if user is None or "machine" not in user.roles or "machine" not in table.columns:
        return
    heading = user.headings[user.roles["machine"]]
    if heading not in table.header:
        return
    machines = {after_saving(str(name)) for name in problem.machine_labels or ()}
    theirs = table.column_cells(table.header.index(heading))
    for index, (our_text, their_text) in enumerate(zip(table.texts("machine"), theirs, strict=True)):
        named_machines = {after_saving(our_text), after_saving(their_text)} & machines
        if len(named_machines) > 1:
            cause = f"this machine is {quoted(our_text)}, but {quoted(heading)} says {quoted(their_text)}"
            raise table.broken_rule(index, "machine", f"{cause}; change both, or delete that column")
