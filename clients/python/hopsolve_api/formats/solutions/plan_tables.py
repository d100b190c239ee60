"""A shop's plan as tables: every operation, each machine's work, the orders' ends, and what a re-plan has changed."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hopsolve_api.formats.solutions import user_columns
from hopsolve_api.formats.solutions.names import cells_of_labels, kept_as_text, with_zeros_kept
from hopsolve_api.formats.solutions.plan_changes import Change, changes
from hopsolve_api.formats.solutions.plan_times import DATE_HEADINGS, dated_clock
from hopsolve_api.formats.solutions.user_columns import AnswerRow, AnswerTable
from hopsolve_api.objectives import int_if_whole
from hopsolve_api.problems.fields import Indices
from hopsolve_api.problems.job_shop import JobShop, Schedule

PLAN_TITLE = "Plan"
LIST_NAMES = ("machines", "orders", "late", "changes")  # each is part of its file's name

_LENGTH_DIGITS = 10  # the rest of a difference of times is rounding
_FLOOR_ROLES = ("quantity", "family")  # of the user's columns that have a role, those that the other lists show too

Columns = dict[str, Sequence[object]]  # by heading


class PlanList(NamedTuple):
    title: str  # of its sheet
    name: str | None  # one of `LIST_NAMES`; `None` for the plan itself
    rows: Sequence[Sequence[object]]  # the headings first
    page_per_group: bool = False  # whether a printed page ends where the first column changes
    printed_columns: int | None = None  # where all would be too many to read


def is_planners_shop(problem: JobShop) -> bool:
    """As opposed to a bare one, such as a benchmark."""
    return problem.has_rules or dated_clock(problem) is not None


def schedule_table(problem: JobShop, solution: Schedule) -> AnswerTable:
    return _Plan(problem, solution).all_operations()


def lists(problem: JobShop, solution: Schedule) -> list[PlanList]:
    plan = _Plan(problem, solution)
    operations = plan.all_operations()
    found = [
        PlanList(PLAN_TITLE, None, plan.with_user_columns(operations), printed_columns=len(operations.headings)),
        PlanList("By machine", "machines", plan.by_machine(), page_per_group=True),
        PlanList("All orders", "orders", plan.all_orders()),
    ]
    if plan.has_due_dates:
        found.append(PlanList("Late orders", "late", plan.late_orders()))
    if plan.changes is not None:
        found.append(PlanList("Changes", "changes", plan.changed(plan.changes)))
    return found


def _name_cell(text: str) -> object:
    return with_zeros_kept(kept_as_text(text))


def _length_cell(length: float) -> float:
    return int_if_whole(length if length.is_integer() else float(f"{length:.{_LENGTH_DIGITS}g}"))


class _Plan:
    """Its lists of cells are per operation."""

    def __init__(self, problem: JobShop, solution: Schedule) -> None:
        self._problem = problem
        self._timing = problem.timing(solution)
        self._clock = dated_clock(problem)
        self.has_due_dates = bool(np.isfinite(problem.rules.due_dates).any())
        self.changes = changes(problem, self._timing)

        shop = problem.operations
        self._job_of = shop.job_of_each()
        job_names = cells_of_labels(problem.labels, shop.job_count)
        machine_names = cells_of_labels(problem.machine_labels, problem.machine_count)
        self._jobs = [job_names[job] for job in self._job_of.tolist()]
        self._machines = [machine_names[machine] for machine in self._timing.machines.tolist()]
        self._step_names = problem.step_names()
        self._steps: Sequence[object] = (np.arange(len(self._jobs)) - shop.job_starts[self._job_of] + 1).tolist()
        if self._step_names:
            self._steps = list(map(_name_cell, self._step_names))
        self._starts = list(map(int_if_whole, self._timing.starts.tolist()))
        self._ends = list(map(int_if_whole, self._timing.ends.tolist()))

    def all_operations(self) -> AnswerTable:
        columns: Columns = {"job": self._jobs, "step": self._steps, "machine": self._machines}
        columns |= {"start": self._starts, "end": self._ends}
        columns |= self._times() | self._setups() | self._due_dates() | self._lateness() | self._changes()
        return self._table(columns, range(len(self._jobs)))

    def by_machine(self) -> list[Sequence[object]]:
        columns: Columns = {"machine": self._machines} | self._times() | {"job": self._jobs, "step": self._steps}
        columns[self._with_unit("work")] = list(map(_length_cell, self._timing.durations.tolist()))
        columns |= self._setups() | self._due_dates() | self._progress() | self._interruptions()
        order = np.lexsort((self._timing.ends, self._timing.starts, self._timing.machines))
        return self.with_user_columns(self._table(columns, order.tolist()), self._columns_for_no_list)

    def all_orders(self) -> list[Sequence[object]]:
        """Those with the least slack first, and those with no due date last."""
        problem = self._problem
        rules = problem.rules
        ends = self._timing.job_ends
        slacks = rules.due_dates - ends
        slacks[np.abs(slacks) <= rules.tolerance] = 0
        columns: Columns = {"job": self._jobs, self._heading("end"): self._moments(self._ends)} | self._due_dates()
        if self.has_due_dates:
            cells = [None if slack == np.inf else _length_cell(slack) for slack in slacks.tolist()]
            columns[self._with_unit("slack")] = self._per_operation(cells)
        if np.isfinite(rules.deadlines).any():
            columns["must end by"] = self._per_operation(list(map(self._due_cell, rules.deadlines.tolist())))
        return self._list_of_orders(columns, np.lexsort((ends, slacks)))

    def late_orders(self) -> list[Sequence[object]]:
        """The latest first."""
        problem = self._problem
        lateness = self._timing.lateness()
        late_jobs = np.argsort(-lateness, kind="stable")[: np.count_nonzero(lateness)]
        columns: Columns = {"job": self._jobs} | self._due_dates()
        columns[self._heading("end")] = self._moments(self._ends)
        columns |= self._lateness()
        if problem.weights is not None:
            columns["weight"] = list(map(int_if_whole, problem.weights[self._job_of].tolist()))
        return self._list_of_orders(columns, late_jobs)

    def changed(self, listed: Sequence[Change]) -> list[Sequence[object]]:
        start = self._heading("start")
        shift = self._with_unit("later by")
        rows: list[Sequence[object]] = [
            ["change", "job", "step", "old machine", "old start", "machine", start, shift, "reason"]
        ]
        for what, operation, earlier, reason in listed:
            before: list[object] = [None, None]
            after: list[object] = [None, None, None]
            if earlier is not None:
                names = [_name_cell(earlier.job), _name_cell(earlier.step)]
                before = [_name_cell(earlier.machine), self._moment(earlier.start)]
            if operation is not None:
                names = [self._jobs[operation], self._steps[operation]]
                later_by = None if earlier is None else _length_cell(float(self._starts[operation] - earlier.start))
                after = [self._machines[operation], self._moment(self._starts[operation]), later_by]
            rows.append([what, *names, *before, *after, reason])
        return rows

    def with_user_columns(self, table: AnswerTable, leaving_out: Sequence[int] = ()) -> list[Sequence[object]]:
        user = self._problem.user_rows
        return list(user_columns.plain(table) if user is None else user_columns.joined(table, user, leaving_out))

    def _list_of_orders(self, columns: Columns, jobs: Indices) -> list[Sequence[object]]:
        last_operations = self._problem.operations.job_starts[jobs + 1] - 1
        table = self._table(columns, last_operations.tolist())
        return self.with_user_columns(table, self._columns_for_no_list + self._columns_about_steps)

    def _table(self, columns: Columns, operations: Sequence[int]) -> AnswerTable:
        cells = list(zip(*columns.values(), strict=True))
        rows = [AnswerRow(cells[operation], self._their_row(operation)) for operation in operations]
        user = self._problem.user_rows
        if user is not None and user.items == "matrix rows":
            return AnswerTable(list(columns), rows, {"job": "name"})
        same_roles = {"job": "job", "machine": "machine"} | ({"step": "step"} if self._step_names else {})
        return AnswerTable(list(columns), rows, same_roles)

    def _their_row(self, operation: int) -> Sequence[str]:
        user = self._problem.user_rows
        if user is None:
            return ()
        return user.rows[self._timing.choices[operation] if user.items == "operations" else self._job_of[operation]]

    @cached_property
    def _columns_for_no_list(self) -> list[int]:
        """The user's columns that were for planning, or that are empty. Only the plan itself has them."""
        user = self._problem.user_rows
        if user is None:
            return []
        roles = [*user.roles.items(), *user.order_roles.items()]
        found = [column for role, column in roles if role not in _FLOOR_ROLES]
        for column in user_columns.filled_columns(user):
            if not any(column < len(row) and row[column] for row in user.rows):
                found.append(column)
        return found

    @cached_property
    def _columns_about_steps(self) -> list[int]:
        """The user's columns that give one job two texts. The others describe the order."""
        user = self._problem.user_rows
        if user is None:
            return []
        found = []
        rows = list(enumerate(map(self._their_row, range(len(self._jobs)))))
        for column in user_columns.filled_columns(user):
            stated = {(self._jobs[operation], row[column]) for operation, row in rows if column < len(row)}
            if len(stated) > len(dict(stated)):
                found.append(column)
        return found

    def _heading(self, role: str) -> str:
        return role if self._clock is None else DATE_HEADINGS[role]

    def _with_unit(self, heading: str) -> str:
        clock = self._problem.clock
        return heading if clock is None else f"{heading} ({clock.unit_name}s)"

    def _moment(self, time: float) -> object:
        if time == np.inf:
            return None
        return int_if_whole(time) if self._clock is None else self._clock.date_text(time)

    def _moments(self, times: Sequence[float]) -> list[object]:
        return list(map(self._moment, times))

    def _due_cell(self, time: float) -> object:
        """A date alone means the end of that day, as it does in the user's table."""
        day = None if self._clock is None or time == np.inf else self._clock.day_ending_at(time)
        return self._moment(time) if day is None else day.isoformat()

    def _per_operation(self, of_jobs: Sequence[object]) -> list[object]:
        return [of_jobs[job] for job in self._job_of.tolist()]

    def _times(self) -> Columns:
        """As dates, if the shop has them."""
        return {self._heading("start"): self._moments(self._starts), self._heading("end"): self._moments(self._ends)}

    def _setups(self) -> Columns:
        if self._problem.setup_times is None:
            return {}
        return {self._with_unit("setup before"): list(map(int_if_whole, self._timing.setups.tolist()))}

    def _due_dates(self) -> Columns:
        if not self.has_due_dates:
            return {}
        of_jobs = list(map(self._due_cell, self._problem.rules.due_dates.tolist()))
        return {"due" if self._clock is None else "due at": self._per_operation(of_jobs)}

    def _lateness(self) -> Columns:
        """On each job's last operation, so that the column adds up to the total."""
        if not self.has_due_dates:
            return {}
        cells: list[object] = [None] * len(self._jobs)
        ends_of_jobs = self._problem.operations.job_starts[1:].tolist()
        for end, lateness in zip(ends_of_jobs, self._timing.lateness().tolist(), strict=True):
            cells[end - 1] = _length_cell(float(lateness))
        return {self._with_unit("late by"): cells}

    def _changes(self) -> Columns:
        if self.changes is None:
            return {}
        cells: list[object] = ["begun" if has_begun else None for has_begun in self._problem.rules.have_begun.tolist()]
        for change in self.changes:
            if change.operation is not None:
                cells[change.operation] = change.what
        return {"change": cells}

    def _progress(self) -> Columns:
        """The changes, with work that is over told from work that still runs."""
        if self.changes is None:
            return {}
        rules = self._problem.rules
        cells = list(self._changes()["change"])
        for operation in np.flatnonzero(rules.have_begun & (self._timing.ends <= rules.now + rules.tolerance)).tolist():
            cells[operation] = "finished"
        return {"change": cells}

    def _interruptions(self) -> Columns:
        timing = self._timing
        spans_of: dict[int, list[str]] = {}
        for machine, start, end in self._problem.interruptions().tolist():
            are_stopped = (timing.machines == machine) & (timing.starts < end) & (timing.ends > start)
            for operation in np.flatnonzero(are_stopped).tolist():
                spans_of.setdefault(operation, []).append(f"{self._moment(start)} to {self._moment(end)}")
        if not spans_of:
            return {}
        return {"machine down": [", ".join(spans_of.get(operation, ())) for operation in range(len(self._jobs))]}
