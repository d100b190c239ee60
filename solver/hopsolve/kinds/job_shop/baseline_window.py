"""A stretch of a schedule as a CP-SAT model, with a method per rule."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np
from ortools.sat.python import cp_model

from hopsolve.baseline.hinted import HintedModel
from hopsolve.kinds.job_shop.baseline_schedule import TimedSequencing
from hopsolve.kinds.job_shop.shop import I64, Sequencing


class _Mode(NamedTuple):
    """One of an operation's choices."""

    choice: int
    machine: int
    duration: int
    is_taken: cp_model.IntVar | None  # None if it is the only one


class _Task(NamedTuple):
    """An operation of the window, with its variables."""

    operation: int
    job: int
    start: cp_model.IntVar
    end: cp_model.LinearExpr
    modes: list[_Mode]


class _Paths(NamedTuple):
    """For how long some operations keep each job and each machine busy."""

    jobs: I64
    machines: I64


def _longest_paths(current: TimedSequencing, operations: I64, lengths: I64, job_floors: I64) -> _Paths:
    """Per job and per machine, take the greatest of these operations' lengths."""
    paths = _Paths(job_floors.copy(), np.zeros(current.shop.machine_count, np.int64))
    np.maximum.at(paths.jobs, current.shop.jobs[operations], lengths[operations])
    np.maximum.at(paths.machines, current.machines[operations], lengths[operations])
    return paths


def _longest_through(heads: _Paths, tails: _Paths) -> int:
    """The longest path that reaches a job or a machine in `heads`, and goes on from it in `tails`."""
    return int(max((heads.jobs + tails.jobs).max(initial=0), (heads.machines + tails.machines).max(initial=0)))


class Window:
    """A model that reorders `order[begin:end]`, an order of `current`. What lies outside keeps its order."""

    def __init__(self, current: TimedSequencing, order: I64, begin: int, end: int) -> None:
        shop = current.shop
        self._shop = shop
        self._current = current.timetable
        self._order = order
        self._places = slice(begin, end)
        self._heads = _longest_paths(current, order[:begin], current.timetable.ends, shop.releases)
        self._tails = _longest_paths(current, order[end:], current.tails, np.zeros_like(shop.releases))
        self._horizon = current.timetable.makespan

        self._hinted = HintedModel()
        self.model = self._hinted.model
        least_makespan = _longest_through(self._heads, self._tails)
        self._makespan = self._hinted.variable(least_makespan, self._horizon, hint=self._horizon)
        self._tasks = [self._task(operation) for operation in order[begin:end].tolist()]
        self._keep_job_order()
        self._forbid_overlaps()
        self._fit_between_neighbours()
        self._minimize_makespan()
        self._hinted.add_hints()

    def _task(self, operation: int) -> _Task:
        shop = self._shop
        job = int(shop.jobs[operation])
        start = self._hinted.variable(int(self._heads.jobs[job]), self._horizon, hint=self._current.starts[operation])
        choices = shop.choices_of(operation)
        modes = []
        for choice in choices:
            is_taken = None
            if len(choices) > 1:
                is_taken = self._hinted.variable(0, 1, hint=int(choice == self._current.choices[operation]))
            modes.append(_Mode(choice, int(shop.machines[choice]), int(shop.durations[choice]), is_taken))
        end = start + modes[0].duration if len(modes) == 1 else self._take_one_mode(operation, start, modes)
        return _Task(operation, job, start, end, modes)

    def _take_one_mode(self, operation: int, start: cp_model.IntVar, modes: list[_Mode]) -> cp_model.IntVar:
        """An operation runs on exactly one of its machines, for the duration that it has there. Return its end."""
        durations = [mode.duration for mode in modes]
        current_duration = self._shop.durations[self._current.choices[operation]]
        duration = self._hinted.variable(min(durations), max(durations), hint=current_duration)
        end = self._hinted.variable(0, self._horizon, hint=self._current.ends[operation])
        self.model.new_interval_var(start, duration, end, "")
        self.model.add_exactly_one(mode.is_taken for mode in modes)
        for mode in modes:
            self._add_if_taken(mode, duration == mode.duration)
        return end

    def _add_if_taken(self, mode: _Mode, condition: cp_model.BoundedLinearExpression) -> None:
        self._hinted.require(condition, [] if mode.is_taken is None else [mode.is_taken])

    def _keep_job_order(self) -> None:
        """An operation starts after the one before it in its job has ended."""
        previous: dict[int, _Task] = {}  # by job
        for task in self._tasks:
            if task.job in previous:
                self.model.add(task.start >= previous[task.job].end)
            previous[task.job] = task

    def _forbid_overlaps(self) -> None:
        """A machine does one operation at a time."""
        model = self.model
        intervals = defaultdict(list)  # by machine
        for task in self._tasks:
            for mode in task.modes:
                if mode.is_taken is None:
                    interval = model.new_fixed_size_interval_var(task.start, mode.duration, "")
                else:
                    interval = model.new_optional_fixed_size_interval_var(task.start, mode.duration, mode.is_taken, "")
                intervals[mode.machine].append(interval)
        for on_one_machine in intervals.values():
            model.add_no_overlap(on_one_machine)

    def _fit_between_neighbours(self) -> None:
        """On its machine, an operation follows those before the window, and precedes those after it."""
        for task in self._tasks:
            for mode in task.modes:
                head = int(self._heads.machines[mode.machine])
                tail = int(self._tails.machines[mode.machine])
                if head > 0:
                    self._add_if_taken(mode, task.start >= head)
                if tail > 0:
                    self._add_if_taken(mode, self._makespan >= task.start + mode.duration + tail)

    def _minimize_makespan(self) -> None:
        """The makespan covers each job's last operation in the window, and what must follow that."""
        last_tasks = {task.job: task for task in self._tasks}
        for job, task in last_tasks.items():
            self.model.add(self._makespan >= task.end + int(self._tails.jobs[job]))
        self.model.minimize(self._makespan)

    def sequencing(self, values: I64) -> Sequencing:
        """Read the whole shop's sequencing off the values of the model's variables."""
        order = self._order.copy()
        choices = self._current.choices.copy()
        by_start = sorted(self._tasks, key=lambda task: (values[task.start.index], task.operation))
        order[self._places] = [task.operation for task in by_start]
        for task in self._tasks:
            for mode in task.modes:
                if mode.is_taken is not None and values[mode.is_taken.index] == 1:
                    choices[task.operation] = mode.choice
        return Sequencing(order, choices)
