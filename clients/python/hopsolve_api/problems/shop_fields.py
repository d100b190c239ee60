"""Checks the fields that hold a job shop's rules, each by itself. An absent or empty field becomes `None`."""

import reprlib
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from typing import Any, Literal, cast, get_args

import numpy as np

from hopsolve_api.errors import InputError
from hopsolve_api.problems import fields
from hopsolve_api.problems.base import named
from hopsolve_api.problems.fields import Indices, Labels, Table
from hopsolve_api.problems.shop_records import Operations, filled_list, plain_times

Goal = Literal["makespan", "weighted_tardiness", "weighted_completion"]
PerOperation = tuple[tuple[float, ...], ...]  # a tuple per job

_NOT_NEGATIVE = "but cannot be negative"


def _is_absent(value: Any) -> bool:
    return value is None or (fields.is_list(value) and len(value) == 0)


def goal(value: object, has_due_dates: bool) -> Goal | None:
    if value is None:
        return None
    if not isinstance(value, str) or value not in get_args(Goal):
        raise InputError(f"minimize is {reprlib.repr(value)}; expected one of {', '.join(get_args(Goal))}")
    if value == "weighted_tardiness" and not has_due_dates:
        raise InputError("minimize is weighted_tardiness, which needs due_dates")
    return cast(Goal, value)


def amount(value: object, name: str) -> float | None:
    if value is None:
        return None
    number = fields.number(value, name)
    if number < 0:
        raise InputError(f"{name} is {number}, {_NOT_NEGATIVE}")
    return number


def _per_job(values: Table, name: str, shop: Operations) -> Table:
    if len(values) != shop.job_count:
        raise InputError(f"{name} has {len(values)} values for {shop.job_count} jobs")
    return values


def dates(value: object, name: str, shop: Operations) -> Table | None:
    """A moment per job, which is `inf` for a job that has none."""
    if _is_absent(value):
        return None
    return _per_job(fields.vector(value, name, forbidding=True), name, shop)


def weights(value: object, shop: Operations) -> Table | None:
    if _is_absent(value):
        return None
    values = _per_job(fields.vector(value, "weights"), "weights", shop)
    fields.refuse(values < 0, values, "weights", _NOT_NEGATIVE)
    return values


def per_operation(value: object, name: str, shop: Operations) -> list[Table]:
    """Check a list per job with a number per operation."""
    rows = [fields.vector(row, f"{name}[{job}]") for job, row in enumerate(filled_list(value, name))]
    lengths = np.diff(shop.job_starts).tolist()
    if len(rows) != len(lengths):
        raise InputError(f"{name} has {len(rows)} lists for {len(lengths)} jobs")
    for job, row in enumerate(rows):
        if len(row) != lengths[job]:
            raise InputError(f"{name}[{job}] has {len(row)} values for {lengths[job]} operations")
    return rows


def waits(value: object, shop: Operations) -> PerOperation | None:
    if _is_absent(value):
        return None
    rows = per_operation(value, "waits", shop)
    for job, row in enumerate(rows):
        fields.refuse(row < 0, row, f"waits[{job}]", _NOT_NEGATIVE)
    return tuple(tuple(plain_times(row)) for row in rows)


def families(value: object, setups: Table | None, shop: Operations) -> PerOperation | None:
    if _is_absent(value):
        if setups is not None:
            raise InputError("setup_times needs families, which give each operation its row and column")
        return None
    count = fields.MAX_COUNT if setups is None else setups.shape[-1]
    rows = per_operation(value, "families", shop)
    return tuple(
        tuple(fields.indices(row, f"families[{job}]", len(row), count).tolist()) for job, row in enumerate(rows)
    )


def setup_times(value: Any, machine_count: int) -> Table | None:
    """One square matrix, or a stack with one per machine."""
    if _is_absent(value):
        return None
    first_row = value[0] if fields.is_list(value) else None
    is_stack = fields.is_list(first_row) and any(map(fields.is_list, value[0]))
    if not is_stack:
        times = fields.matrix(value, "setup_times", square=True)
    else:
        times = _stacked([fields.matrix(item, f"setup_times[{at}]", square=True) for at, item in enumerate(value)])
        if len(times) < machine_count:
            raise InputError(f"setup_times has {len(times)} matrices for {machine_count} machines")
        if len(times) == 1:  # the wire cannot tell the two forms apart, so they must have one digest
            times = times[0]
    fields.refuse(times < 0, times, "setup_times", _NOT_NEGATIVE)
    return times


def _stacked(matrices: Sequence[Table]) -> Table:
    for machine, matrix in enumerate(matrices):
        if len(matrix) != len(matrices[0]):
            raise InputError(
                f"setup_times[{machine}] has {len(matrix)} rows, but setup_times[0] has {len(matrices[0])}"
            )
    stack = np.array(matrices)
    stack.flags.writeable = False
    return stack


def _refuse_column(wrong: Any, rows: Table, column: int, name: str, cause: str) -> None:
    cells = np.zeros(rows.shape, np.bool_)
    cells[:, column] = wrong
    fields.refuse(cells, rows, name, cause)


def closures(value: object, name: str, machine_limit: int) -> Table | None:
    """Rows of `[machine, start, end]`. One that never ends has `inf` there."""
    if _is_absent(value):
        return None
    rows = fields.indexed_rows(value, name, [machine_limit], width=3, worst=np.inf)
    _refuse_column(rows[:, 1] == np.inf, rows, 1, name, "but a start must be given")
    _refuse_column(rows[:, 2] < rows[:, 1], rows, 2, name, "which is before its start")
    return rows


def placements(value: object, name: str, shop: Operations) -> Table | None:
    """Rows of `[job, step, machine, start]`, at most one for each operation."""
    if _is_absent(value):
        return None
    rows = fields.indexed_rows(value, name, [shop.job_count, fields.MAX_COUNT, fields.MAX_COUNT], width=4, worst=None)
    step_counts = np.diff(shop.job_starts)[rows[:, 0].astype(np.int64)]
    _refuse_column(rows[:, 1] >= step_counts, rows, 1, name, "but its job has no such step; steps count from 0")
    _refuse_column(rows[:, 3] < 0, rows, 3, name, _NOT_NEGATIVE)
    fields.require_distinct(operations_of(rows, shop), name, "job and step")
    return rows


def operations_of(rows: Table, shop: Operations) -> Indices:
    """Return the operation that each placement is about."""
    operations: Indices = shop.job_starts[rows[:, 0].astype(np.int64)] + rows[:, 1].astype(np.int64)
    return operations


def precedences(value: object, shop: Operations, labels: Labels | None) -> Indices | None:
    if _is_absent(value):
        return None
    pairs = fields.pairs(value, "precedences", [shop.job_count, shop.job_count])
    try:
        jobs_in_order(pairs, shop.job_count)
    except CycleError as error:
        circle = " before ".join(f"job {named(labels, job)}" for job in error.args[1])
        raise InputError(f"precedences go round in a circle: {circle}") from None
    return pairs


def jobs_in_order(pairs: Indices, job_count: int) -> list[int]:
    """Return all jobs, each after those that it waits for."""
    sorter = TopologicalSorter[int](dict.fromkeys(range(job_count), ()))
    for first, second in pairs.tolist():
        sorter.add(second, first)
    return list(sorter.static_order())
