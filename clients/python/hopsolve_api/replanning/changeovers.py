"""Carries each machine's changeover across now: from work that is done, and not out of time that has passed."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hopsolve_api.origin import EarlierOperation, Origin
from hopsolve_api.problems.job_shop import JobShop
from hopsolve_api.problems.shop_sweep import calendar_of, time_outside
from hopsolve_api.replanning.history import History, Place
from hopsolve_api.replanning.matching import DoneRow, Matches, choice_on


class _DoneStep(NamedTuple):
    row: DoneRow
    machine: int
    duration: float
    end: float


def last_done(problem: JobShop, matches: Matches) -> dict[int, DoneRow]:
    """The done step that each machine with changeovers ran last, unless the table has it running another."""
    if problem.setup_times is None or problem.origin is None:
        return {}
    shop = problem.operations
    matrices = problem.rules.setup_times
    busy = {int(shop.machines[shop.choice_starts[entry.operation]]) for entry in problem.origin.running}
    wanted = set(shop.machines.tolist()) - busy
    last = {}
    for row in sorted(matches.done, key=lambda row: row.earlier.start):
        if row.machine in wanted and row.earlier.end != row.earlier.start:
            last[row.machine] = row
    return {
        machine: row
        for machine, row in last.items()
        if matrices[machine if len(matrices) > 1 else 0, problem.origin.done[row.number].family].any()
    }


def with_done_work(problem: JobShop, matches: Matches, rows: Mapping[int, DoneRow]) -> tuple[JobShop, Matches]:
    """Put these done steps, given by machine, back at the front of their jobs. One that fits no time is left out."""
    steps = [step for machine, row in rows.items() if (step := _done_step(problem, matches, machine, row))]
    origin = problem.origin
    if not steps or origin is None:
        return problem, matches
    shop = problem.operations
    labels = list(problem.labels or ())
    added: dict[int, list[_DoneStep]] = defaultdict(list)
    for step in sorted(steps, key=lambda step: step.row.earlier.start):
        label = origin.done[step.row.number].job
        if label not in labels:
            labels.append(label)
        added[labels.index(label)].append(step)
    new_jobs = len(labels) - shop.job_count

    def extended(values: np.ndarray | None, filler: float) -> list[float] | None:
        return None if values is None else [*values.tolist(), *[filler] * new_jobs]

    def by_job(values: np.ndarray) -> list[list[float]]:
        return [part.tolist() for part in np.split(values, shop.job_starts[1:-1])] + [[] for _ in range(new_jobs)]

    jobs: list[Sequence[Sequence[Sequence[float]]]] = [*shop.as_tuples(), *[()] * new_jobs]
    families = by_job(problem.rules.families)
    waits = by_job(problem.rules.waits)
    releases = np.append(shop.releases, np.zeros(new_jobs))
    for job, front in added.items():
        jobs[job] = [*([(step.machine, step.duration)] for step in front), *jobs[job]]
        families[job][:0] = [origin.done[step.row.number].family for step in front]
        waits[job][:0] = [0] * (len(front) - 1) + [max(0, releases[job] - front[-1].end)]
        releases[job] = 0
    pins = [] if problem.pinned is None else problem.pinned.tolist()
    longer = problem.replace(
        jobs=jobs,
        families=families,
        waits=waits if any(map(any, waits)) else None,
        release_times=releases,
        due_dates=extended(problem.due_dates, math.inf),
        deadlines=extended(problem.deadlines, math.inf),
        weights=extended(problem.weights, float(problem.rules.weights.mean())),  # which keeps the cost of a move
        pinned=[[job, step + len(added.get(int(job), ())), machine, start] for job, step, machine, start in pins],
        labels=labels,
    )

    firsts = longer.operations.job_starts.tolist()
    step_at = {firsts[job] + at: step for job, front in added.items() for at, step in enumerate(front)}
    new_number = [operation for operation in range(firsts[-1]) if operation not in step_at]
    earlier = {new_number[operation]: row for operation, row in matches.earlier.items()}
    machines = {new_number[operation]: machine for operation, machine in matches.machines.items()}
    matches = matches._replace(
        earlier=earlier | {operation: step.row.earlier for operation, step in step_at.items()},
        machines=machines | {operation: step.machine for operation, step in step_at.items()},
        same_progress={new_number[operation] for operation in matches.same_progress},
        not_begun={new_number[operation] for operation in matches.not_begun},
        marked_open={new_number[operation] for operation in matches.marked_open},
        put_back={step.machine: operation for operation, step in step_at.items()},
    )
    return longer.set_origin(_origin_with(origin, longer, step_at, new_number)), matches


def _done_step(problem: JobShop, matches: Matches, machine: int, row: DoneRow) -> _DoneStep | None:
    """It is over by now, whatever the plan says."""
    now = problem.rules.now
    start = row.earlier.start
    if row.earlier.end is None or start >= now:
        return None
    if row.job is not None and _precedes(matches.earlier.get(int(problem.operations.job_starts[row.job])), start):
        return None
    end = min(row.earlier.end, now)
    duration = time_outside(calendar_of(problem.rules, machine).closed, start, end)
    return _DoneStep(row, machine, duration, end) if duration > 0 else None


def _precedes(earlier: EarlierOperation | None, moment: float) -> bool:
    return earlier is not None and earlier.start < moment


def _origin_with(origin: Origin, longer: JobShop, step_at: Mapping[int, _DoneStep], new_number: list[int]) -> Origin:
    user = origin.rows
    assert user is not None  # only a table calls steps done
    rows = list(user.rows)
    for operation, step in sorted(step_at.items()):
        cells = list(origin.done[step.row.number].cells)
        cells[user.roles["machine"]] = step.row.earlier.machine
        rows.insert(int(longer.operations.choice_starts[operation]), cells)
    put_back = {step.row.number for step in step_at.values()}
    return replace(
        origin,
        rows=replace(user, rows=rows),
        done=[operation for number, operation in enumerate(origin.done) if number not in put_back],
        running=[entry._replace(operation=new_number[entry.operation]) for entry in origin.running],
    )


def with_idle_time_closed(problem: JobShop, history: History, plans: Sequence[Mapping[int, Place]]) -> JobShop:
    """Give each idle machine a break up to now, so that no changeover is put into the past.

    What stays open is the time that the machine's next operation in one of the `plans` needs, to keep its start.
    """
    rules = problem.rules
    if problem.setup_times is None:
        return problem
    nexts = [_next_on_each_machine(problem, places) for places in plans]
    closures = []
    for machine, last in history.last_on.items():
        if not rules.setup_times[machine if len(rules.setup_times) > 1 else 0, rules.families[last]].any():
            continue
        closed = calendar_of(rules, machine).closed
        needed = 0.0
        for operation, start in (next_on[machine] for next_on in nexts if machine in next_on):
            setup = float(rules.setups(np.array(machine), np.array(last), np.array(operation)))
            needed = max(needed, setup - time_outside(closed, rules.now, start))
        idle_from = history.end_of_work(machine, history.ends[last], needed)
        if idle_from < rules.now and time_outside(closed, idle_from, rules.now) > rules.tolerance:
            closures.append([machine, idle_from, rules.now])
    breaks = [] if problem.breaks is None else problem.breaks.tolist()
    return problem.replace(breaks=breaks + closures) if closures else problem


def _next_on_each_machine(problem: JobShop, places: Mapping[int, Place]) -> dict[int, tuple[int, float]]:
    """The first operation from now on that takes time, and its start."""
    shop = problem.operations
    next_on: dict[int, tuple[int, float]] = {}
    for operation, (machine, start) in sorted(places.items(), key=lambda item: item[1].start):
        if start >= problem.rules.now and shop.durations[choice_on(shop, operation, machine)] > 0:
            next_on.setdefault(machine, (operation, start))
    return next_on
