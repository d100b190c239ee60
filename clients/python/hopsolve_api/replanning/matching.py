"""Finds the operations of today's shop in an earlier plan."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from hopsolve_api.errors import InputError
from hopsolve_api.formats.cells.names import folded
from hopsolve_api.formats.errors import listed, quoted
from hopsolve_api.formats.solutions.names import after_saving, known_indices, unguarded
from hopsolve_api.origin import EarlierOperation
from hopsolve_api.problems.base import label
from hopsolve_api.problems.fields import Labels
from hopsolve_api.problems.job_shop import JobShop
from hopsolve_api.problems.shop_records import Operations
from hopsolve_api.problems.shop_sweep import calendar_of, time_outside
from hopsolve_api.replanning.earlier_plan import PlanRow, progress_in

_WITH_INDEX = re.compile(r"(.*) \[\d+\]", re.DOTALL)  # how names are written if a spreadsheet would confuse two
_NOT_BEGUN = re.compile(r"not[ _-]?(begun|started)")
_SAME_DURATION = 1e-6  # relative: a spreadsheet has rounded the start and the end


class DoneRow(NamedTuple):
    """A row of the plan that the user's table calls done."""

    number: int  # in `Origin.done`
    job: int | None  # unless all its steps are done
    machine: int
    earlier: EarlierOperation


class Matches(NamedTuple):
    """By operation, for those that the plan has."""

    earlier: dict[int, EarlierOperation]
    machines: dict[int, int]  # unless the shop no longer has that machine
    same_progress: set[int]  # whose status the user has not changed since the plan was made
    gone: list[EarlierOperation]
    partly_done: list[int]  # the jobs of which the user's table calls some steps done
    not_begun: set[int]  # by the user's table, whatever the plan says
    marked_open: set[int]  # whose status says open, as it may have done when the plan was made
    done: list[DoneRow]
    put_back: dict[int, int]  # by machine: the done step that is in the shop again, for the changeover after it


def choice_on(shop: Operations, operation: int, machine: int | None) -> int | None:
    """The choice with which an operation runs on a machine, if it can."""
    first = int(shop.choice_starts[operation])
    machines = shop.machines[first : shop.choice_starts[operation + 1]].tolist()
    return first + machines.index(machine) if machine in machines else None


def match(problem: JobShop, rows: Sequence[PlanRow]) -> Matches:
    jobs = _without_indices({row.job for row in rows}, problem.labels)
    machines = _without_indices({row.machine for row in rows}, problem.machine_labels)
    rows = [row._replace(job=jobs[row.job], machine=machines[row.machine]) for row in rows]
    return _Matcher(problem, rows).matches()


def _without_indices(names: Collection[str], labels: Labels | None) -> dict[str, str]:
    """The index after a name is that of the earlier shop, so only the name counts."""
    bare = {name: found[1] for name in names if (found := _WITH_INDEX.fullmatch(name))}
    if labels is None or len(set(bare.values())) < len(names) or any(str(label) in bare for label in labels):
        return {name: name for name in names}
    return bare


def _indices(names: set[str], labels: Labels | None, count: int) -> dict[str, int]:
    """If the plan has both 0815 and 815, and the shop only one of them, the other is gone."""
    index_of = known_indices(names, labels, count)
    exact = {index: name for name, index in index_of.items() if name == str(label(labels, index))}
    return {name: index for name, index in index_of.items() if exact.get(index, name) == name}


def _key(name: str) -> str:
    return folded(after_saving(name))


def _record(row: PlanRow, step: str, machine: str) -> EarlierOperation:
    return EarlierOperation(unguarded(row.job), unguarded(step), unguarded(machine), row.start, row.end)


class _Matcher:
    def __init__(self, problem: JobShop, rows: Sequence[PlanRow]) -> None:
        self._problem = problem
        self._shop = problem.operations
        self._job_of = _indices({row.job for row in rows}, problem.labels, self._shop.job_count)
        machine_names = {row.machine for row in rows} - {""}
        self._machine_of = _indices(machine_names, problem.machine_labels, problem.machine_count)
        self._has_known_machines = bool(self._machine_of) or not machine_names

        self._rows_of: dict[int | str, list[PlanRow]] = defaultdict(list)  # by the job, or by its name if it is gone
        for row in sorted(rows, key=lambda row: (row.start, row.end or 0)):
            self._rows_of[self._job_of.get(row.job, _key(row.job))].append(row)

        done = () if problem.origin is None else problem.origin.done
        self._done_steps = {(_key(step.job), _key(step.step)): number for number, step in enumerate(done)}
        self._done_counts = Counter(_key(operation.job) for operation in done)
        self._running = set() if problem.origin is None else {entry.operation for entry in problem.origin.running}
        self._steps = list(map(_key, problem.step_names() or ()))
        known_steps = {*self._steps, *(step for _, step in self._done_steps)}
        self._goes_by_names = bool(self._steps) and any(row.step and _key(row.step) in known_steps for row in rows)

    def matches(self) -> Matches:
        found = Matches(
            earlier={},
            machines={},
            same_progress=set(),
            gone=[],
            partly_done=[],
            not_begun=set(),
            marked_open=set(),
            done=[],
            put_back={},
        )
        has_done_rows = False
        for job, rows in self._rows_of.items():
            _require_distinct_steps(rows)
            operations = range(0) if isinstance(job, str) else range(*self._shop.job_starts[job : job + 2])
            done = self._done_rows(rows, len(operations))
            has_done_rows |= bool(done)
            if isinstance(job, int) and self._done_counts[_key(rows[0].job)]:
                found.partly_done.append(job)
            for at in done:
                self._add_done(found, job, rows[at], rows[at].step or str(at + 1))
            candidates = [at for at in range(len(rows)) if at not in done]
            pair = self._pair_by_name if self._goes_by_names else self._pair_by_machine
            operation_of = pair([rows[at] for at in candidates], operations)
            for position, at in enumerate(candidates):
                step = rows[at].step or str(at + 1)
                if position in operation_of:
                    self._add(found, operation_of[position], rows[at], step)
                else:
                    found.gone.append(_record(rows[at], step, rows[at].machine))
        if not (found.earlier or has_done_rows) or not self._has_known_machines:
            raise self._nothing_matches()
        return found

    def _nothing_matches(self) -> InputError:
        rows = [row for rows in self._rows_of.values() for row in rows]
        jobs = listed(list(dict.fromkeys(row.job for row in rows)))
        if not self._job_of:
            return InputError(f"this is no plan of the shop, which has none of its jobs: {jobs}")
        if not self._has_known_machines:
            machines = listed(list(dict.fromkeys(row.machine for row in rows)))
            return InputError(f"this is no plan of the shop, which has none of its machines: {machines}")
        return InputError(f"this is no plan of the shop, which has none of the steps of its jobs {jobs}")

    def _add(self, found: Matches, operation: int, row: PlanRow, step: str) -> None:
        first_choice, end = self._shop.choice_starts[operation : operation + 2].tolist()
        machine = self._machine_of.get(row.machine)
        if not row.machine:
            if end - first_choice > 1:
                name = self._problem.operation_name(operation)
                raise InputError(f"the plan names no machines, and {name} has a choice of them")
            machine = int(self._shop.machines[first_choice])
        name = row.machine
        if machine is not None:
            found.machines[operation] = machine
            name = str(label(self._problem.machine_labels, machine))
        found.earlier[operation] = _record(row, step, name)
        self._add_progress(found, operation, row, choice_on(self._shop, operation, machine))

    def _add_progress(self, found: Matches, operation: int, row: PlanRow, choice: int | None) -> None:
        """What the table said already when the plan was made is no news, unless it says that work has not begun."""
        user = self._problem.user_rows
        if user is None or user.items != "operations":
            return
        choices = range(*self._shop.choice_starts[operation : operation + 2])
        today = progress_in(user, choices[0] if choice is None else choice)
        then = row.progress
        has_same_remaining = (today.remaining or "") == (then.remaining or "")
        if has_same_remaining and (today.status or "") == (then.status or ""):
            found.same_progress.add(operation)
        if operation in self._running:
            return
        is_reopened = bool(today.status) and then.status not in (None, today.status)
        has_news = choice is not None and (is_reopened or (bool(today.remaining) and not has_same_remaining))
        if has_news or any(_NOT_BEGUN.fullmatch(progress_in(user, at).status or "") for at in choices):
            found.not_begun.add(operation)
        elif today.status:
            found.marked_open.add(operation)

    def _add_done(self, found: Matches, job: int | str, row: PlanRow, step: str) -> None:
        number = self._done_steps.get((_key(row.job), _key(step)))
        machine = self._machine_of.get(row.machine)
        if number is not None and machine is not None:
            earlier = _record(row, step, str(label(self._problem.machine_labels, machine)))
            found.done.append(DoneRow(number, job if isinstance(job, int) else None, machine, earlier))

    def _done_rows(self, rows: Sequence[PlanRow], operation_count: int) -> set[int]:
        """Those of a job's rows that the user's table calls done. Without names, they are the first."""
        job = _key(rows[0].job)
        if self._goes_by_names:
            return {at for at, row in enumerate(rows) if (job, _key(row.step)) in self._done_steps}
        return set(range(min(self._done_counts[job], len(rows) - operation_count)))

    def _pair_by_name(self, rows: Sequence[PlanRow], operations: range) -> Mapping[int, int]:
        """Return the operation for each position in `rows` that has one."""
        operation_of = {self._steps[operation]: operation for operation in operations}
        steps = [_key(row.step) for row in rows]
        return {position: operation_of[step] for position, step in enumerate(steps) if step in operation_of}

    def _pair_by_machine(self, rows: Sequence[PlanRow], operations: range) -> Mapping[int, int]:
        """Steps without names shift when one is added or removed. So find the longest route that both have."""

        def fits(position: int, operation: int) -> bool:
            machine = rows[position].machine
            return not machine or choice_on(self._shop, operation, self._machine_of.get(machine)) is not None

        if len(rows) == len(operations) and all(map(fits, range(len(rows)), operations)):
            return dict(enumerate(operations))

        def worth(position: int, operation: int) -> int:
            """One more pair counts for more than all equal durations."""
            if not fits(position, operation):
                return 0
            return len(rows) + 1 + self._has_same_duration(rows[position], operation)

        fit_table = [[worth(position, operation) for operation in operations] for position in range(len(rows))]
        pairs = _longest_common_route(fit_table, len(operations))
        # Between two pairs, as many rows as operations are the same steps on other machines.
        edges = [(-1, -1), *pairs, (len(rows), len(operations))]
        for (position, step), (next_position, next_step) in pairwise(edges):
            if next_position - position == next_step - step:
                pairs += zip(range(position + 1, next_position), range(step + 1, next_step), strict=True)
        return {position: operations[step] for position, step in pairs}

    def _has_same_duration(self, row: PlanRow, operation: int) -> bool:
        machine = self._machine_of.get(row.machine)
        choice = choice_on(self._shop, operation, machine)
        if machine is None or choice is None or row.end is None:
            return False
        worked = time_outside(calendar_of(self._problem.rules, machine).closed, row.start, row.end)
        return math.isclose(worked, self._shop.durations[choice], rel_tol=_SAME_DURATION)


def _longest_common_route(fits: Sequence[Sequence[int]], step_count: int) -> list[tuple[int, int]]:
    """Return the pairs of a row and a step that fit best in all, with both in order.

    In a tie the later rows are taken, as it is the finished steps that people delete.
    """
    most = [[0] * (step_count + 1) for _ in range(len(fits) + 1)]  # of the rows and steps from these on
    for row in reversed(range(len(fits))):
        for step in reversed(range(step_count)):
            with_pair = most[row + 1][step + 1] + fits[row][step]
            most[row][step] = max(with_pair, most[row + 1][step], most[row][step + 1])
    pairs = []
    row = 0
    step = 0
    while most[row][step] > 0:
        if most[row + 1][step] == most[row][step]:
            row += 1
        elif fits[row][step] and most[row + 1][step + 1] + fits[row][step] == most[row][step]:
            pairs.append((row, step))
            row += 1
            step += 1
        else:
            step += 1
    return pairs


def _require_distinct_steps(rows: Sequence[PlanRow]) -> None:
    uses = Counter(_key(row.step) for row in rows if row.step)
    for row in rows:
        if uses[_key(row.step)] > 1:
            raise InputError(f"the plan lists step {quoted(row.step)} of job {quoted(row.job)} twice")
