"""PyJobShop on a shop with due dates, in whole numbers, and with no previous plan. Its clock starts once it is built.

It can state every rule but one: its setups run in clock time, also through breaks and downtime, where ours need working
time. So it solves an easier problem. `PeerAnswer` scores it both ways, and each in its favour.
"""

from collections import defaultdict
from dataclasses import replace
from itertools import pairwise, permutations
from typing import NamedTuple

import numpy as np
from pyjobshop import Model, ScheduledTask, Solution
from pyjobshop.solvers.ortools import CPModel

from benchmarks.dispatching import as_previous, closed_up
from hopsolve.machine import available_cores
from hopsolve_api import JobShop, Schedule

HORIZON_FACTOR = 1.5  # on the start's makespan. Narrow domains and fewer breaks make its model much smaller
MOST_SETUP_CELLS = 10**9  # it holds 8 bytes for each machine and pair of operations
# With CP-SAT's defaults, it is still presolving 400 operations after 10 s. Its full search adds little to a start.
SETTINGS = {"cp_model_probing_level": 0, "symmetry_level": 0, "max_presolve_iterations": 1, "use_lns_only": True}


class PeerAnswer(NamedTuple):
    own_rules: float  # the objective while setups may run in breaks
    our_rules: float  # once its order of work is timed anew. A pin or deadline that this breaks is forgiven


def fits(problem: JobShop) -> bool:
    return problem.machine_count * int(problem.operations.job_starts[-1]) ** 2 <= MOST_SETUP_CELLS


def pyjobshop(problem: JobShop, seconds: float, start: Schedule) -> PeerAnswer:
    """Solve on every core from a valid schedule, which is also its answer if it finds none."""
    timing = problem.timing(start)
    shop = _PeerShop(problem, horizon=int(HORIZON_FACTOR * timing.ends.max()))
    data = shop.model.data()
    solver = CPModel(data)
    solver.variables.warmstart(Solution(data, shop.scheduled_tasks(data, timing)))
    _correct_order_hints(solver, timing)
    tasks = solver.solve(seconds, num_workers=available_cores(), **SETTINGS).best.tasks[: len(timing.starts)]
    if not tasks:
        return _scored(problem, start)
    starts = np.array([task.start for task in tasks], np.float64)
    found = _scored(problem, problem.schedule(starts, np.array([task.mode for task in tasks])))
    return PeerAnswer(*map(min, found, _scored(problem, start)))


def _scored(problem, schedule):
    timing = problem.timing(schedule)
    if (timing.starts - timing.machine_free() < timing.setups).any():
        raise ValueError("PyJobShop's schedule has no room for a setup")
    repaired = closed_up(replace(problem, previous=as_previous(schedule)))
    return PeerAnswer(
        own_rules=replace(problem, setup_times=None).check(schedule),
        our_rules=replace(problem, pinned=None, deadlines=None).check(repaired),
    )


def _correct_order_hints(solver, timing):
    """It hints that a task directly follows every earlier one on its machine, which makes CP-SAT reject the start."""
    hint = solver.model.proto.solution_hint
    positions = {variable: position for position, variable in enumerate(hint.vars)}
    for machine, sequence in solver.variables.sequence_vars.items():
        for (first, second), arc in sequence.arcs.items():
            if first != second and sequence.DUMMY not in (first, second):
                follows = timing.machines[second] == machine and timing.machine_before[second] == first
                hint.values[positions[arc.index]] = int(follows)


def _spans_before(spans, horizon):
    return [(int(start), int(min(end, horizon))) for start, end in zip(*spans, strict=True) if start < horizon]


class _PeerShop:
    """Its first machines, tasks and modes are numbered as our machines, operations and choices are."""

    def __init__(self, problem, horizon):
        self.model = Model()
        self.model.set_objective(weight_total_tardiness=1)
        self._shop = problem.operations
        self._rules = problem.rules
        self._horizon = horizon
        self._machines = [self._machine(number) for number in range(problem.machine_count)]
        self._guards = {
            number: self.model.add_machine()
            for number, calendar in self._rules.calendars.items()
            if len(calendar.downtime.starts) > 0
        }
        self._tasks = []
        self._add_jobs()
        self._add_modes()
        self._add_downtime()
        self._add_waits()
        self._add_precedences()
        self._add_setups()

    def _machine(self, number):
        calendar = self._rules.calendars.get(number)
        return self.model.add_machine([] if calendar is None else _spans_before(calendar.breaks, self._horizon))

    def _add_jobs(self):
        rules = self._rules
        for number, (first, end) in enumerate(pairwise(self._shop.job_starts)):
            job = self.model.add_job(
                weight=int(rules.weights[number]),
                release_date=int(self._shop.releases[number]),
                deadline=int(min(rules.deadlines[number], self._horizon)),
                due_date=int(min(rules.due_dates[number], self._horizon)),
            )
            self._tasks += [self._task(job, operation) for operation in range(first, end)]

    def _task(self, job, operation):
        pinned = self._rules.pinned
        earliest = job.release_date
        latest = self._horizon
        if pinned.are_given[operation]:
            earliest = latest = int(pinned.starts[operation])
        return self.model.add_task(job, earliest, latest, latest_end=self._horizon, allow_breaks=True)

    def _add_modes(self):
        """A pinned task keeps its other modes, so that the numbers hold. They are too long to be chosen."""
        pinned = self._rules.pinned
        for operation, (first, end) in enumerate(pairwise(self._shop.choice_starts)):
            for choice in range(first, end):
                number = int(self._shop.machines[choice])
                resources = [self._machines[number]]
                if number in self._guards:
                    resources.append(self._guards[number])
                is_barred = pinned.are_given[operation] and pinned.machines[operation] != number
                duration = self._horizon + 1 if is_barred else int(self._shop.durations[choice])
                self.model.add_mode(self._tasks[operation], resources, duration)

    def _add_downtime(self):
        """A fixed task blocks a second resource of the machine. On the machine itself it would cancel a setup."""
        for number, guard in self._guards.items():
            for start, end in _spans_before(self._rules.calendars[number].downtime, self._horizon):
                self.model.add_mode(self.model.add_task(earliest_start=start, latest_start=start), guard, end - start)

    def _add_waits(self):
        for first, end in pairwise(self._shop.job_starts):
            for before, after in pairwise(range(first, end)):
                self.model.add_end_before_start(self._tasks[before], self._tasks[after], int(self._rules.waits[before]))

    def _add_precedences(self):
        job_starts = self._shop.job_starts
        for first, second in self._rules.precedences:
            self.model.add_end_before_start(self._tasks[job_starts[first + 1] - 1], self._tasks[job_starts[second]])

    def _add_setups(self):
        candidates = defaultdict(list)
        for operation, (first, end) in enumerate(pairwise(self._shop.choice_starts)):
            for number in self._shop.machines[first:end].tolist():
                candidates[number].append(operation)
        for number, operations in candidates.items():
            for before, after in permutations(operations, 2):
                if setup := int(self._rules.setups(number, before, after)):
                    self.model.add_setup_time(self._machines[number], self._tasks[before], self._tasks[after], setup)

    def scheduled_tasks(self, data, timing):
        """Our schedule in its terms, with the tasks that stand for downtime."""
        tasks = []
        for choice, start, end in zip(timing.choices.tolist(), timing.starts, timing.ends, strict=True):
            mode = data.modes[choice]
            pauses = int(end - start) - mode.duration
            tasks.append(ScheduledTask(choice, mode.resources, int(start), int(end), breaks=pauses))
        for number in range(len(self._shop.machines), data.num_modes):
            mode = data.modes[number]
            start = data.tasks[mode.task].earliest_start
            tasks.append(ScheduledTask(number, mode.resources, start, start + mode.duration))
        return tasks
