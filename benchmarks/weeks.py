"""Generated weeks of a job shop with every rule, and their re-planning after a machine stops.

Times are whole minutes from Monday 06:00.
"""

import math
from typing import NamedTuple

import numpy as np

from benchmarks.dispatching import as_previous, pushed_back
from hopsolve_api import JobShop, Schedule

__all__ = ["after_a_stop", "pushed_back", "week"]

HOUR = 60
SHIFT = 8 * HOUR
DAY = 24 * HOUR
WEEK = 7 * DAY
WORKING_DAYS = 5
CALENDAR_WEEKS = 5  # even a careless plan ends within them

CENTRE_SIZES = (1, 2, 2, 3, 4)
SHIFT_COUNTS = (1, 2, 2, 2, 3, 3)
SLOWNESS = (0.8, 1.3)  # of a machine, as a factor on durations
LOAD = (0.55, 0.85)  # of a centre's working week, before setups
STEPS = (3, 8)
BACKTRACKING_SHARE = 0.2  # of routes have two neighbouring steps swapped
UNFIT_SHARE = 0.15  # of a centre's machines cannot do an operation
WORK_SPREAD = 0.5  # of the logarithm, both of an order's size and of a step's time per piece
FAMILIES = 5
SETUP_SHARE = 0.7  # of centres have setups
SETUP_LENGTH = (0.1, 0.5)  # of the centre's mean duration
DOWNTIME_SHARE = 0.25  # of machines
DOWNTIME_HOURS = (2, 8)
WAIT_SHARE = 0.15  # of operations
WAIT_MINUTES = (15, 240)
BACKLOG_SHARE = 0.4  # of orders are released at the start, and the others by Thursday morning
LAST_RELEASE_DAY = 3
ALLOWANCE = (1.5, 6)  # from release to due date, as a multiple of an order's work
WEIGHTS = (1, 1, 1, 2, 2, 4)
RARE_SHARE = 0.04  # of orders have a deadline; as many wait for another, and as many have a pin
RUSH_SHARE = 0.01  # of orders are repeated as rush orders when a machine stops
RUSH_WEIGHT = 8
STOP_HOURS = (3, 8)


class _Centre(NamedTuple):
    """Parallel machines. The arrays are per machine."""

    machines: np.ndarray
    shifts: np.ndarray
    slowness: np.ndarray

    @property
    def capacity(self):
        """The work that it can do in a week."""
        return (WORKING_DAYS * SHIFT * self.shifts / self.slowness).sum()


def week(operations: int, seed: int) -> JobShop:
    """A shop of this many operations, on about the root as many machines. First come, first served is valid in it."""
    rng = np.random.default_rng([seed, operations])
    centres = _centres(rng, round(math.sqrt(operations)))
    routes = _routes(rng, centres, operations)
    visits = np.bincount(np.concatenate(routes), minlength=len(centres))
    loads = rng.uniform(*LOAD, len(centres))
    mean_durations = loads * [centre.capacity for centre in centres] / np.maximum(visits, 1)
    jobs = [_job(rng, centres, mean_durations, route) for route in routes]
    releases = _releases(rng, len(jobs))
    fields = {
        "jobs": jobs,
        "release_times": releases,
        "due_dates": [_due_date(rng, job, release) for job, release in zip(jobs, releases, strict=True)],
        "weights": rng.choice(WEIGHTS, len(jobs)),
        "breaks": _breaks(centres),
        "downtime": _downtime(rng, centres[-1].machines[-1] + 1),
        "families": [[int(rng.integers(FAMILIES))] * len(job) for job in jobs],
        "setup_times": _setup_times(rng, centres, mean_durations),
        "waits": [rng.integers(*WAIT_MINUTES, len(job)) * (rng.random(len(job)) < WAIT_SHARE) for job in jobs],
        "precedences": _precedences(rng, releases),
        "name": f"week-{operations}-{seed}",
    }
    return JobShop(**fields, **_promises(rng, JobShop(**fields)))


def _centres(rng, machine_count):
    """A centre's machines work the same shifts, but for a spare one in some."""
    centres = []
    first = 0
    while first < machine_count or len(centres) < STEPS[0]:
        size = rng.choice(CENTRE_SIZES)
        shifts = np.full(size, rng.choice(SHIFT_COUNTS))
        shifts[-1] = min(shifts[-1], rng.choice(SHIFT_COUNTS))
        centres.append(_Centre(np.arange(first, first + size), shifts, rng.uniform(*SLOWNESS, size)))
        first += size
    return centres


def _routes(rng, centres, operations):
    """Orders flow through the centres in much the same order, and more of them visit the larger ones."""
    capacities = np.array([centre.capacity for centre in centres])
    routes = []
    while operations > 0:
        steps = min(rng.integers(*STEPS, endpoint=True), len(centres), operations)
        route = np.sort(rng.choice(len(centres), steps, replace=False, p=capacities / capacities.sum()))
        if steps > 1 and rng.random() < BACKTRACKING_SHARE:
            at = rng.integers(steps - 1)
            route[[at, at + 1]] = route[[at + 1, at]]
        routes.append(route)
        operations -= steps
    return routes


def _around_one(rng):
    return rng.lognormal(-(WORK_SPREAD**2) / 2, WORK_SPREAD)


def _job(rng, centres, mean_durations, route):
    size = _around_one(rng)
    job = []
    for number in route:
        centre = centres[number]
        durations = np.ceil(mean_durations[number] * size * _around_one(rng) * centre.slowness).astype(int)
        are_fit = rng.random(len(durations)) > UNFIT_SHARE
        are_fit[rng.integers(len(durations))] = True
        job.append(np.column_stack([centre.machines, durations])[are_fit].tolist())
    return job


def _releases(rng, job_count):
    """Material arrives in the morning."""
    days = rng.integers(1, LAST_RELEASE_DAY, job_count, endpoint=True)
    return DAY * days * (rng.random(job_count) > BACKLOG_SHARE)


def _work(job):
    return sum(min(duration for _, duration in operation) for operation in job)


def _due_date(rng, job, release):
    """The end of the late shift of a working day."""
    day = int(release + rng.uniform(*ALLOWANCE) * _work(job)) // DAY
    return min(day, WORKING_DAYS - 1) * DAY + 2 * SHIFT


def _breaks(centres):
    """Nights and weekends."""
    rows = []
    for centre in centres:
        for machine, shifts in zip(centre.machines.tolist(), centre.shifts.tolist(), strict=True):
            for monday in range(0, CALENDAR_WEEKS * WEEK, WEEK):
                mornings = [monday + day * DAY for day in range(WORKING_DAYS)]
                for morning, next_morning in zip(mornings, [*mornings[1:], monday + WEEK], strict=True):
                    if morning + shifts * SHIFT < next_morning:
                        rows.append([machine, morning + shifts * SHIFT, next_morning])
    return rows


def _some(rng, count, share):
    return np.sort(rng.choice(count, math.ceil(share * count), replace=False)).tolist()


def _downtime(rng, machine_count):
    """Maintenance, which begins in an early shift."""
    rows = []
    for machine in _some(rng, machine_count, DOWNTIME_SHARE):
        start = DAY * rng.integers(WORKING_DAYS) + HOUR * rng.integers(SHIFT // HOUR)
        rows.append([machine, start, start + HOUR * rng.integers(*DOWNTIME_HOURS, endpoint=True)])
    return rows


def _setup_times(rng, centres, mean_durations):
    """A matrix per machine. As with paints, going back to a lighter family takes longer."""
    is_lighter = np.tri(FAMILIES, k=-1)
    with_setups = _some(rng, len(centres), SETUP_SHARE)
    matrices = []
    for number, centre in enumerate(centres):
        shares = rng.uniform(*SETUP_LENGTH, (FAMILIES, FAMILIES)) * (is_lighter + is_lighter.T / 2)
        times = shares * mean_durations[number] if number in with_setups else np.zeros_like(shares)
        matrices += [np.ceil(times * slowness) for slowness in centre.slowness]
    return np.array(matrices)


def _precedences(rng, releases):
    """An assembly waits for a part, which is released no later. No part waits itself."""
    count = math.ceil(RARE_SHARE * len(releases))
    pairs = rng.choice(len(releases), (count, 2), replace=False)
    return [sorted(pair, key=lambda job: releases[job]) for pair in pairs.tolist()]


def _promises(rng, problem):
    """Deadlines and pins that first come, first served keeps, so that the shop is feasible."""
    plan = pushed_back(problem)
    job_ends = problem.timing(plan).job_ends
    deadlines = [None] * len(job_ends)
    for job in _some(rng, len(job_ends), RARE_SHARE):
        deadlines[job] = max(_end_of_day(job_ends[job]), problem.due_dates[job])
    pinned = [[job, 0, plan.machines[job][0], plan.starts[job][0]] for job in _some(rng, len(job_ends), RARE_SHARE)]
    return {"deadlines": deadlines, "pinned": pinned}


def _end_of_day(moment):
    return DAY * math.ceil(moment / DAY)


def after_a_stop(problem: JobShop, schedule: Schedule, seed: int) -> JobShop:
    """The week on Tuesday morning, when its busiest machine stops for some hours and a few rush orders come in.

    Pins and deadlines give way as far as `pushed_back` needs, so that it is a valid rival.
    """
    rng = np.random.default_rng(seed)
    now = DAY + int(rng.integers(HOUR, SHIFT // 2))
    fields = problem.to_dict()
    del fields["kind"]
    fields |= _stop(rng, problem, schedule, now)
    fields |= _with_rush_orders(rng, fields, now)
    fields["now"] = now
    fields["previous"] = as_previous(schedule)
    fields["name"] = f"{problem.name}-stop-{seed}"
    return JobShop(**fields | _promises_kept(JobShop(**fields)))


def _stop(rng, problem, schedule, now):
    """Running work pauses. That could push it into downtime, so a machine that has some is spared."""
    timing = problem.timing(schedule)
    is_soon = (timing.ends > now) & (timing.starts < now + DAY)
    counts = np.bincount(timing.machines[is_soon], minlength=problem.machine_count)
    counts[problem.downtime[:, 0].astype(int)] = -1
    machine = int(counts.argmax())
    stop = [machine, now, now + HOUR * int(rng.integers(*STOP_HOURS, endpoint=True))]
    if (is_soon & (timing.machines == machine) & (timing.starts < now)).any():
        return {"breaks": [*problem.breaks.tolist(), stop]}
    return {"downtime": [*problem.downtime.tolist(), stop]}


def _with_rush_orders(rng, fields, now):
    """Repeats of some orders, due tomorrow."""
    repeated = _some(rng, len(fields["jobs"]), RUSH_SHARE)
    changed = {
        name: [*fields[name], *(fields[name][job] for job in repeated)] for name in ("jobs", "families", "waits")
    }
    due_date = _end_of_day(now) + 2 * SHIFT
    for name, value in {"release_times": now, "due_dates": due_date, "weights": RUSH_WEIGHT, "deadlines": None}.items():
        changed[name] = [*fields[name], *[value] * len(repeated)]
    return changed


def _promises_kept(problem):
    plan = pushed_back(problem)
    job_ends = problem.timing(plan).job_ends
    deadlines = [max(deadline, _end_of_day(end)) for deadline, end in zip(problem.deadlines, job_ends, strict=True)]
    pinned = [pin for pin in problem.pinned.astype(int).tolist() if plan.starts[pin[0]][pin[1]] == pin[3]]
    return {"deadlines": deadlines, "pinned": pinned}
