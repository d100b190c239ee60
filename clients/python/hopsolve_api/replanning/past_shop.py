"""Adds to today's shop what it no longer says of the past: the time before its start, and the machines it has lost."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from hopsolve_api.errors import InputError
from hopsolve_api.formats.reading import Note
from hopsolve_api.formats.solutions.plan_times import SAVED_ROUNDING
from hopsolve_api.origin import EarlierOperation, ListedShifts, UserRows
from hopsolve_api.problems.fields import Table
from hopsolve_api.problems.job_shop import JobShop
from hopsolve_api.problems.shop_records import Choice
from hopsolve_api.problems.shop_sweep import calendar_of, time_outside
from hopsolve_api.replanning.matching import Matches, choice_on


def with_first_choices(problem: JobShop, choices: Mapping[int, Choice]) -> JobShop:
    """Replace the first choice of each of these operations. The user's rows then still fit."""
    if not choices:
        return problem
    shop = problem.operations
    machines = shop.machines.copy()
    durations = shop.durations.copy()
    for operation, choice in choices.items():
        machines[shop.choice_starts[operation]] = choice.machine
        durations[shop.choice_starts[operation]] = choice.duration
    return problem.replace(jobs=shop._replace(machines=machines, durations=durations).as_tuples())


def with_lost_machines(problem: JobShop, matches: Matches, now: float) -> JobShop:
    """Work that was over before its machine was taken away did happen. `matches` gets the machines that are added."""
    shop = problem.operations
    shortest = shop.shortest_durations()
    is_pinned = problem.rules.pinned.are_given
    new_machines: dict[str, int] = {}
    choices = {}
    for operation, earlier in matches.earlier.items():
        machine = matches.machines.get(operation)
        end = earlier.start + shortest[operation] if earlier.end is None else max(earlier.start, earlier.end)
        is_over = earlier.start < now and end <= now and not is_pinned[operation]
        if not is_over or operation in matches.not_begun or choice_on(shop, operation, machine) is not None:
            continue
        if machine is None:
            machine = new_machines.setdefault(earlier.machine, problem.machine_count + len(new_machines))
            if problem.machine_labels is None and earlier.machine.isdecimal():
                machine = int(earlier.machine)
            matches.machines[operation] = machine
        duration = time_outside(calendar_of(problem.rules, machine).closed, earlier.start, end)
        choices[operation] = Choice(machine, duration)
    if not choices:
        return problem
    machine_count = max(choice.machine for choice in choices.values()) + 1
    problem = with_first_choices(_with_machines(problem, new_machines, machine_count), choices)
    origin = problem.origin
    if origin is None or origin.rows is None or "machine" not in origin.rows.roles:
        return problem
    names = {int(shop.choice_starts[operation]): matches.earlier[operation].machine for operation in choices}
    return problem.set_origin(replace(origin, rows=_with_machine_names(origin.rows, names)))


def _with_machines(problem: JobShop, new_names: Iterable[str], machine_count: int) -> JobShop:
    labels = None if problem.machine_labels is None else [*problem.machine_labels, *new_names]
    setup_times = problem.setup_times
    if setup_times is not None and setup_times.ndim == 3:
        missing = max(0, machine_count - len(setup_times))
        setup_times = np.concatenate([setup_times, np.zeros((missing, *setup_times.shape[1:]))])
    return problem.replace(machine_labels=labels, setup_times=setup_times)


def _with_machine_names(user: UserRows, names: Mapping[int, str]) -> UserRows:
    rows = list(user.rows)
    for choice, name in names.items():
        cells = list(rows[choice])
        cells[user.roles["machine"]] = name
        rows[choice] = cells
    return replace(user, rows=rows)


def time_before_start(matches: Matches) -> int:
    """By how much time 0 has to move back, for no operation of the plan to start before it."""
    rows = [*matches.earlier.values(), *(row.earlier for row in matches.done)]
    return math.ceil(max(0, -min((earlier.start for earlier in rows), default=0)))


def delayed(matches: Matches, delay: float) -> Matches:
    def later(earlier: EarlierOperation) -> EarlierOperation:
        return earlier._replace(start=earlier.start + delay, end=None if earlier.end is None else earlier.end + delay)

    moved = {operation: later(earlier) for operation, earlier in matches.earlier.items()}
    done = [row._replace(earlier=later(row.earlier)) for row in matches.done]
    return matches._replace(earlier=moved, gone=list(map(later, matches.gone)), done=done)


def without_shifts(problem: JobShop) -> JobShop:
    """Take out the breaks that a calendar gave, for `with_shifts` to list anew. If some were changed, all stay."""
    origin = problem.origin
    if origin is None or origin.shifts is None:
        return problem
    rows = [] if problem.breaks is None else [tuple(row) for row in problem.breaks.tolist()]
    listed = set(origin.shifts.breaks)
    if not listed <= set(rows):
        return problem.replace().set_origin(replace(origin, shifts=None))
    return problem.replace(breaks=[row for row in rows if row not in listed])


def with_shifts(problem: JobShop, matches: Matches) -> JobShop:
    """List the shifts from time 0 until well after both now and the earlier plan."""
    origin = problem.origin
    if origin is None or origin.shifts is None or origin.clock is None or origin.clock.zero is None:
        return problem
    calendar = origin.shifts.calendar.starting_at(origin.clock.zero)
    latest = max([problem.rules.now, *(earlier.start for earlier in matches.earlier.values())])
    shifts = ListedShifts(calendar, calendar.breaks(problem.replace(now=latest)))
    own_breaks = [] if problem.breaks is None else problem.breaks.tolist()
    return problem.replace(breaks=[*own_breaks, *shifts.breaks]).set_origin(replace(origin, shifts=shifts))


def with_earlier_start(problem: JobShop, matches: Matches, delay: int, note: Note) -> JobShop:
    """Move time 0 back by `delay`. If no table or calendar tells of that time, work then pauses as the plan says."""
    origin = problem.origin
    clock = problem.clock
    zero = None if clock is None else clock.moment(-delay)
    if origin is None or clock is None or zero is None:
        raise InputError("the plan starts before time 0")
    note(f"Work began before the shop's start, so time 0 is {clock.date_text(-delay)}.")
    releases = problem.operations.releases
    breaks = _from_zero(problem.breaks)
    if origin.shifts is None and (breaks or not origin.has_shop_options):
        breaks += _pauses_before_start(problem, matches)
    cut_off = {(machine, 0, end) for machine, _, end in origin.early_downtime}
    downtime: list[Sequence[float]] = [row for row in _from_zero(problem.downtime) if tuple(row) not in cut_off]
    downtime += origin.early_downtime
    moved = problem.replace(
        release_times=np.where(releases > 0, releases + delay, 0),
        due_dates=None if problem.due_dates is None else problem.due_dates + delay,
        deadlines=None if problem.deadlines is None else problem.deadlines + delay,
        breaks=[[machine, start + delay, end + delay] for machine, start, end in breaks],
        downtime=[[machine, max(0, start + delay), end + delay] for machine, start, end in downtime if end > -delay],
        pinned=None if problem.pinned is None else problem.pinned + np.array([0, 0, 0, delay]),
    )
    return moved.set_origin(replace(origin, clock=clock._replace(zero=zero), early_downtime=()))


def _from_zero(closures: Table | None) -> list[list[float]]:
    rows = [] if closures is None else closures.tolist()
    return [[machine, max(start, 0), end] for machine, start, end in rows if end > 0]


def _pauses_before_start(problem: JobShop, matches: Matches) -> list[list[float]]:
    """A break within each operation that took longer than its work, so that it ends when the plan says."""
    pauses = []
    for operation, earlier in matches.earlier.items():
        choice = choice_on(problem.operations, operation, matches.machines.get(operation))
        if earlier.start >= 0 or earlier.end is None or choice is None:
            continue
        machine = matches.machines[operation]
        work_since = time_outside(calendar_of(problem.rules, machine).closed, 0, max(0, earlier.end))
        work_before = float(problem.operations.durations[choice]) - work_since
        first_part = min(work_before, math.ceil(work_before / 2))
        start = earlier.start + first_part
        end = min(0, earlier.end) - (work_before - first_part)
        if work_before > 0 and end - start > SAVED_ROUNDING * max(1, -earlier.start):
            pauses.append([machine, start, end])
    return pauses
