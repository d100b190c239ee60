"""The job-shop scheduling problem."""

import dataclasses
import re
from collections.abc import Hashable, Iterable, Mapping, Sequence, Sized
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hopsolve_api.errors import InputError
from hopsolve_api.objectives import EPSILON, ROUNDING, int_if_whole
from hopsolve_api.origin import Origin
from hopsolve_api.problems import fields, shop_fields
from hopsolve_api.problems.base import Problem, Solution, counted, in_order, label, named, positions
from hopsolve_api.problems.fields import Indices, Labels, Table
from hopsolve_api.problems.shop_check import Check
from hopsolve_api.problems.shop_explanation import ExplainedOperation, explained
from hopsolve_api.problems.shop_fields import Goal, PerOperation
from hopsolve_api.problems.shop_records import Operations, ShopJob, plain_times, read_operations
from hopsolve_api.problems.shop_rules import ShopRules, default_move_cost, flat_rules
from hopsolve_api.problems.shop_timing import Timing

OperationLike = Sequence[float] | Sequence[Sequence[float]]  # [machine, duration], or a list of those
DatesLike = ArrayLike | Sequence[float | None]
RowsLike = ArrayLike | Sequence[Sequence[float | None]]

_ROUNDING_OF_LATENESS = 1e-9  # lateness is a difference of times, which keeps fewer of their digits
_USUAL_END = 1 / 16  # of the horizon, which has all work run one by one after the last break
_ALWAYS_HASHED = ("jobs", "release_times")
# How a message about a shop without labels refers to operations, jobs and machines.
_NUMBERED = re.compile(r"job (?P<job>\d+)(?: operation (?P<step>\d+))?|machine \d+|machines [\d, and]+(?:more)?")
_LISTED_NUMBER = re.compile(r"\b\d+\b(?! more)")


@dataclass(frozen=True)
class Schedule(Solution):
    """`machines` may be left out of a schedule for a shop with no choice of machine."""

    starts: list[list[float]]
    machines: list[list[int]] | None = None
    labels: Labels | None = None
    machine_labels: Labels | None = None

    def by_label(self) -> dict[Hashable, list[tuple[Hashable, float]]]:
        """Return the (machine, start) of each operation, by job. A machine that was left out is `None`."""
        return {
            label(self.labels, job): [(self._machine_label(job, step), start) for step, start in enumerate(starts)]
            for job, starts in enumerate(self.starts)
        }

    def _machine_label(self, job: int, step: int) -> Hashable:
        if self.machines is None:
            return None
        return label(self.machine_labels, self.machines[job][step])


@dataclass(frozen=True, eq=False, repr=False, init=False)
class JobShop(Problem[Schedule]):
    """Schedule each job's operations in order, one at a time per machine.

    An operation is `[machine, duration]` or a list of those to choose from. `jobs` holds it as the latter.
    `breaks` and `downtime` list `[machine, start, end]`; `pinned` and `previous`, `[job, step, machine, start]`.
    """

    kind = "job_shop"
    solution_type = Schedule

    jobs: tuple[ShopJob, ...]
    release_times: Table | None
    due_dates: Table | None
    weights: Table | None
    deadlines: Table | None
    minimize: Goal | None
    breaks: Table | None
    downtime: Table | None
    families: PerOperation | None
    setup_times: Table | None
    waits: PerOperation | None
    precedences: Indices | None
    pinned: Table | None
    previous: Table | None
    now: float | None
    move_cost: float | None
    labels: Labels | None
    machine_labels: Labels | None
    if TYPE_CHECKING:  # so that they are not fields of the files or the wire
        operations: Operations  # the shop as flat arrays, which is how it is stored

    def __init__(
        self,
        jobs: Sequence[Sequence[OperationLike]] | NDArray[np.number],
        *,
        release_times: ArrayLike | None = None,
        due_dates: DatesLike | None = None,
        weights: ArrayLike | None = None,
        deadlines: DatesLike | None = None,
        minimize: Goal | None = None,
        breaks: RowsLike | None = None,
        downtime: RowsLike | None = None,
        families: RowsLike | None = None,
        setup_times: ArrayLike | None = None,
        waits: RowsLike | None = None,
        precedences: RowsLike | None = None,
        pinned: RowsLike | None = None,
        previous: RowsLike | None = None,
        now: float | None = None,
        move_cost: float | None = None,
        labels: Iterable[Hashable] | None = None,
        machine_labels: Iterable[Hashable] | None = None,
        name: str | None = None,
    ) -> None:
        shop = read_operations(jobs, release_times)
        machine_count = int(shop.machines.max()) + 1
        setup_times = shop_fields.setup_times(setup_times, machine_count)
        if fields.is_list(machine_labels):  # idle machines may be named too
            machine_count = max(machine_count, len(cast(Sized, machine_labels)))
        machine_limit = fields.MAX_COUNT if machine_labels is None else machine_count
        labels = fields.labels(labels, "labels", shop.job_count)
        due_dates = shop_fields.dates(due_dates, "due_dates", shop)
        self._set(
            operations=shop,
            release_times=None if release_times is None else shop.releases,
            due_dates=due_dates,
            weights=shop_fields.weights(weights, shop),
            deadlines=shop_fields.dates(deadlines, "deadlines", shop),
            minimize=shop_fields.goal(minimize, has_due_dates=due_dates is not None),
            breaks=shop_fields.closures(breaks, "breaks", machine_limit),
            downtime=shop_fields.closures(downtime, "downtime", machine_limit),
            families=shop_fields.families(families, setup_times, shop),
            setup_times=setup_times,
            waits=shop_fields.waits(waits, shop),
            precedences=shop_fields.precedences(precedences, shop, labels),
            pinned=shop_fields.placements(pinned, "pinned", shop),
            previous=shop_fields.placements(previous, "previous", shop),
            now=shop_fields.amount(now, "now"),
            move_cost=shop_fields.amount(move_cost, "move_cost"),
            labels=labels,
            machine_labels=fields.labels(machine_labels, "machine_labels", machine_count),
            name=name,
        )
        if self.previous is not None and self.move_cost is None:
            self._set(move_cost=int_if_whole(default_move_cost(shop, self.goal, self.weights)))
        if self.has_rules:
            self._require_possible_placements()

    def _require_possible_placements(self) -> None:
        """Refuse an operation that is fixed on a machine that cannot do it, or in two places."""
        rules = self.rules
        fixed = rules.fixed()
        begun = rules.have_begun
        pinned = rules.pinned
        differs = (pinned.machines != fixed.machines) | (np.abs(pinned.starts - fixed.starts) > rules.tolerance)
        is_contradicted = pinned.are_given & differs
        if is_contradicted.any():
            name = self.operation_name(int(is_contradicted.argmax()))
            raise InputError(f"{name} is pinned elsewhere than it began in the previous plan")
        is_misplaced = fixed.are_given & ~self._have_choice(fixed.machines)
        if is_misplaced.any():
            operation = int(is_misplaced.argmax())
            field = "previous" if begun[operation] else "pinned"
            raise InputError(f"{field}: {self._cannot_run(operation, fixed.machines[operation])}")

    @cached_property  # type: ignore[no-redef]
    def jobs(self) -> tuple[ShopJob, ...]:
        """The field of this name is made on first use, as a large shop's records are slow to make and to pickle."""
        return self.operations.as_records()

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        state.pop("jobs", None)
        state.pop("rules", None)
        return state

    def to_dict(self) -> dict[str, Any]:
        """The jobs are plain tuples here, as some writers refuse any other."""
        return Problem.to_dict(self._with_jobs_as(self.operations.as_tuples()))

    def digest(self) -> str:
        """The jobs count as the text of plain tuples, so that the digest does not depend on the records."""
        return Problem.digest(self._with_jobs_as(self.operations.as_text()))

    def _is_hashed(self, field: str) -> bool:
        """A rule that is absent leaves the digest as it is."""
        return field in _ALWAYS_HASHED or getattr(self, field) is not None

    def _with_jobs_as(self, jobs: object) -> "JobShop":
        other = copy(self)
        other._set(jobs=jobs)
        return other

    def replace(self, **changes: Any) -> "JobShop":
        """Return a copy with other values in these fields. Unlike `dataclasses.replace`, it keeps the `origin`.

        If operations or choices are added or removed, the user's rows no longer fit, and only the clock is kept.
        """
        known = [field.name for field in dataclasses.fields(self)]
        for name in changes:
            if name not in known:
                raise InputError(f"{name!r} is not a field of {self.kind}; its fields are {', '.join(known)}")
        other = replace(self, **changes)
        origin = self.origin
        if origin is None:
            return other
        has_same_steps = np.array_equal(self.operations.job_starts, other.operations.job_starts)
        if not (has_same_steps and np.array_equal(self.operations.choice_starts, other.operations.choice_starts)):
            return other.set_origin(Origin(origin.interpretation, clock=origin.clock))
        if "previous" in changes:
            origin = replace(origin, replanning=None)
        return other.set_origin(origin)

    @property
    def goal(self) -> Goal:
        """What is minimised: `minimize`, or its default."""
        if self.minimize is not None:
            return self.minimize
        has_due_dates = self.due_dates is not None and bool(np.isfinite(self.due_dates).any())
        return "weighted_tardiness" if has_due_dates else "makespan"

    @property
    def has_rules(self) -> bool:
        """Whether there is more to the shop than its jobs, their releases and the makespan."""
        timed = (self.deadlines, self.breaks, self.downtime, self.setup_times, self.waits)
        placed = (self.precedences, self.pinned, self.previous, self.now)
        return self.goal != "makespan" or any(field is not None for field in timed + placed)

    @cached_property
    def rules(self) -> ShopRules:
        """The fields after `release_times`, as flat arrays."""
        return flat_rules(self)

    @property
    def machine_count(self) -> int:
        """How many machines are numbered, idle ones included."""
        if self.machine_labels is not None:
            return len(self.machine_labels)
        return int(self.operations.machines.max()) + 1

    @cached_property
    def rounding(self) -> float:
        """Each operation on the longest path rounds once. Such a path crosses about every job and every step."""
        shop = self.operations
        path_length = shop.job_count + int(np.diff(shop.job_starts).max())
        if not self.has_rules or self.rules.tolerance == 0:
            return ROUNDING + path_length * EPSILON / 2
        if self.goal == "weighted_tardiness":
            return _ROUNDING_OF_LATENESS
        # Under rules, each of those operations may be off by the tolerance, which is a length of time.
        rules = self.rules
        end = max(shop.releases.max(), rules.now, _USUAL_END * rules.horizon)
        return float(ROUNDING + path_length * rules.tolerance / end)

    def describe(self) -> str:
        jobs = counted(self.operations.job_count, "job")
        machines = counted(len(np.unique(self.operations.machines)), "machine")
        moves = "" if self.previous is None else " and the moves"
        return f"job shop, {jobs}, {machines}, minimising the {self.goal.replace('_', ' ')}{moves}"

    def schedule(self, starts: Table, choices: Indices) -> Schedule:
        """Build a schedule from each operation's start and its choice, numbered as in `operations`."""
        times = plain_times(starts)
        machines = self.operations.machines[choices].tolist()
        jobs = [slice(first, end) for first, end in pairwise(self.operations.job_starts.tolist())]
        return Schedule([times[job] for job in jobs], [machines[job] for job in jobs])

    def flatten(self, solution: Schedule) -> tuple[Table, Indices]:
        """The inverse of `schedule`."""
        starts = self._per_operation(solution.starts, "starts")
        if solution.machines is not None:
            return starts, self._choices_of(self._per_operation(solution.machines, "machines"))
        if len(self.operations.machines) > len(starts):
            raise InputError("machines is missing, and some operations have a choice of machine")
        return starts, np.arange(len(starts))

    def timing(self, solution: Schedule) -> Timing:
        """Return when and where each operation runs. The schedule may break rules."""
        return Timing(self.operations, self.rules, *self.flatten(solution))

    def explain(self, solution: Schedule | Mapping[Any, Any] | Sequence[Any]) -> list[ExplainedOperation]:
        """Return a row per operation with its end, its setup, its job's lateness and whether it has moved."""
        return explained(self, self.timing(self.as_solution(solution)))

    def _per_operation(self, value: object, name: str) -> Table:
        return np.concatenate(shop_fields.per_operation(value, name, self.operations))

    def _are_chosen(self, machines: Table | Indices) -> NDArray[np.bool_]:
        """Tell for each choice whether it is on the machine that is given for its operation."""
        shop = self.operations
        are_chosen: NDArray[np.bool_] = shop.machines == np.repeat(machines, np.diff(shop.choice_starts))
        return are_chosen

    def _have_choice(self, machines: Table | Indices) -> NDArray[np.bool_]:
        have_choice: NDArray[np.bool_] = np.logical_or.reduceat(
            self._are_chosen(machines), self.operations.choice_starts[:-1]
        )
        return have_choice

    def _choices_of(self, machines: Table) -> Indices:
        """Return the choice with which each operation runs on the given machine."""
        choices = np.flatnonzero(self._are_chosen(machines))
        if len(choices) == len(machines):
            return choices
        operation = int(self._have_choice(machines).argmin())
        raise InputError(self._cannot_run(operation, machines[operation]))

    def _cannot_run(self, operation: int, machine: float) -> str:
        machine = int_if_whole(float(machine))
        is_known = isinstance(machine, int) and 0 <= machine < self.machine_count
        shown = named(self.machine_labels, int(machine)) if is_known else machine
        return f"{self.operation_name(operation)} cannot run on machine {shown}"

    def step_names(self) -> list[str] | None:
        """What the user's table calls the step of each operation, if it has a column of steps."""
        user = self.user_rows
        if user is None or user.items != "operations" or "step" not in user.roles:
            return None
        column = user.roles["step"]
        rows = [user.rows[choice] for choice in self.operations.choice_starts[:-1].tolist()]
        names = [row[column] if column < len(row) else "" for row in rows]
        return names if all(names) else None

    def time_in_words(self, time: float, *, is_due: bool = False) -> str:
        """Where the shop has dates, both the date and the number, as a plan may be edited by either."""
        number = int_if_whole(time)
        clock = self.clock
        if clock is None:
            return str(number)
        date = clock.due_text(time) if is_due else clock.date_text(time)
        if date is None:
            return str(number)
        return f"{date} ({clock.unit_name} {number:.10g})"

    def interruptions(self) -> Table:
        """Return the rows of `breaks` that were downtime, until it met running work."""
        stated = set(() if self.origin is None else self.origin.downtime_as_breaks)
        rows = self.breaks.tolist() if stated and self.breaks is not None else []
        return np.array([row for row in rows if tuple(row) in stated]).reshape(-1, 3)

    def operation_name(self, operation: int) -> str:
        """How a message refers to an operation, which is numbered as in `operations`."""
        job = np.searchsorted(self.operations.job_starts, operation, "right") - 1
        step = operation - self.operations.job_starts[job]
        if self.labels is None:
            return f"job {job} operation {step}"
        if steps := self.step_names():
            return f"job {self.labels[job]!r} step {steps[operation]}"
        # People who name their jobs count steps from 1, as the schedule's table does.
        return f"job {self.labels[job]!r} step {step + 1}"

    def in_own_words(self, reason: str) -> str:
        def name_of(found: re.Match[str]) -> str:
            if found["step"]:
                return self.operation_name(self.operations.job_starts[int(found["job"])] + int(found["step"]))
            if found["job"]:
                return f"job {named(self.labels, int(found['job']))}"
            return _LISTED_NUMBER.sub(lambda number: named(self.machine_labels, int(number[0])), found[0])

        reason, count = _NUMBERED.subn(name_of, reason)
        clock = self.clock
        if count == 0 or clock is None or clock.zero is None:
            return reason
        return f"{reason} (times count {clock.unit_name}s from {clock.date_text(0)})"

    def _from_labels(self, value: Any, labels: Labels) -> Any:
        if not isinstance(value, Mapping):
            return value
        jobs = in_order(labels, value, "job")
        for name, job in zip(labels, jobs, strict=True):
            if not (fields.is_list(job) and all(fields.is_list(step) and len(step) == 2 for step in job)):
                raise InputError(f"job {name!r} needs a list with the (machine, start) of each operation")
        machines = [[machine for machine, _ in job] for job in jobs]
        starts = [[start for _, start in job] for job in jobs]
        if all(machine is None for job in machines for machine in job):
            return Schedule(starts)
        return Schedule(starts, [positions(self.machine_labels, job, "machine") for job in machines])

    def _score(self, solution: Schedule) -> float:
        return Check(self, self.timing(solution)).score()
