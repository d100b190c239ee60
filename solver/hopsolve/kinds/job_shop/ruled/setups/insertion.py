"""Schedules in which all machines take the jobs in one order, and the search that takes jobs out and puts them back.

It is iterated greedy (Ruiz and Stützle, 2008) on runs of neighbouring jobs, with annealing in place of a local search.
All places for a job are weighed in the time of one schedule, from the heads and tails of the others (Taillard, 1990).
That holds for any routes, as a path passes the jobs in their order.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hopsolve.compiled.jit import I64, U32, U64, i64, inlined, loop_kernel, u64
from hopsolve.compiled.noise import below, uniform

I64x2 = Annotated[NDArray[np.int64], "int64", 2]

NO_PATH = -(1 << 61)  # the length of a path that does not exist


class Work(NamedTuple):
    """A shop and its rules, in the types that are fastest to read."""

    job_starts: U32
    choice_starts: U32
    machines: U32  # per choice
    durations: I64  # per choice
    setup_rows: U32  # per choice
    families: U32  # per operation
    waits: I64  # per operation
    least_rests: I64  # per operation: the least time that its job needs after it
    floors: I64  # per job
    setup_times: I64


class Paths(NamedTuple):
    """Row `k` describes the first `k` jobs of the order, or the last `k`. A column is a machine."""

    lengths: I64x2  # up to the end of the machine's last operation among them, or from the start of its first
    setup_keys: I64x2  # that operation's row of the setups, or its family
    longest: I64  # per row: the makespan of those jobs alone
    fresh: I64  # one number: the last row that is up to date


class Lineup(NamedTuple):
    jobs: U32  # in order
    choices: U32  # per operation
    makespan: I64  # one number


class State(NamedTuple):
    trial: Lineup
    current: Lineup
    best: Lineup
    heads: Paths  # of the trial. Its last row is scratch
    tails: Paths
    removed: U32  # scratch: the jobs that are out of the trial
    random: U64


class Ruin(NamedTuple):
    """What one iteration does."""

    temperature: float  # in ticks
    longest_run: int  # of jobs taken out together
    most_runs: int
    whole_share: float  # of the iterations, which move one run whole. The others put the jobs back one by one
    longest_whole_run: int


@inlined
def _copy_row(paths: Paths, source: int, target: int) -> None:
    for machine in range(u64(paths.lengths.shape[1])):
        paths.lengths[target, machine] = paths.lengths[source, machine]
        paths.setup_keys[target, machine] = paths.setup_keys[source, machine]
    paths.longest[target] = paths.longest[source]


@inlined
def _end(work: Work, heads: Paths, row: int, operation: int, choice: int, job_free: int) -> int:
    machine = work.machines[choice]
    setup = work.setup_times[u64(heads.setup_keys[row, machine] + work.families[operation])]
    return i64(max(job_free, heads.lengths[row, machine] + setup) + work.durations[choice])


@inlined
def _machine_tail(work: Work, tails: Paths, row: int, machine: int, setup_row: int) -> int:
    return i64(work.setup_times[u64(setup_row + tails.setup_keys[row, machine])] + tails.lengths[row, machine])


@inlined
def _append(work: Work, heads: Paths, row: int, job: int, choices: U32) -> None:
    """Add a job after those of a row."""
    job_free = work.floors[job]
    for operation in range(u64(work.job_starts[job]), u64(work.job_starts[job + 1])):
        choice = choices[operation]
        end = _end(work, heads, row, operation, choice, job_free)
        heads.lengths[row, work.machines[choice]] = end
        heads.setup_keys[row, work.machines[choice]] = work.setup_rows[choice]
        job_free = end + work.waits[operation]
    heads.longest[row] = max(heads.longest[row], job_free)


@inlined
def _prepend(work: Work, tails: Paths, row: int, job: int, choices: U32) -> None:
    """Add a job before those of a row."""
    tail = 0
    for signed in range(i64(work.job_starts[job + 1]) - 1, i64(work.job_starts[job]) - 1, -1):
        operation = u64(signed)
        choice = choices[operation]
        machine = work.machines[choice]
        machine_tail = _machine_tail(work, tails, row, machine, work.setup_rows[choice])
        tail = max(tail + work.waits[operation], machine_tail) + work.durations[choice]
        tails.lengths[row, machine] = tail
        tails.setup_keys[row, machine] = work.families[operation]
    tails.longest[row] = max(tails.longest[row], work.floors[job] + tail)


@inlined
def _refresh(work: Work, state: State, size: int) -> None:
    """Bring the heads and tails of the trial's `size` jobs up to date."""
    trial = state.trial
    for place in range(state.heads.fresh[0], size):
        _copy_row(state.heads, u64(place), u64(place + 1))
        _append(work, state.heads, u64(place + 1), trial.jobs[u64(place)], trial.choices)
    for behind in range(state.tails.fresh[0], size):
        _copy_row(state.tails, u64(behind), u64(behind + 1))
        _prepend(work, state.tails, u64(behind + 1), trial.jobs[u64(size - 1 - behind)], trial.choices)
    state.heads.fresh[0] = size
    state.tails.fresh[0] = size


@inlined
def _outdate(state: State, before: int, behind: int) -> None:
    """Only so many jobs at the front and at the back of the trial are as they were."""
    state.heads.fresh[0] = min(state.heads.fresh[0], before)
    state.tails.fresh[0] = min(state.tails.fresh[0], behind)


@inlined
def _choose_machines(work: Work, state: State, head_row: int, tail_row: int, job: int) -> None:
    """Give each of a job's operations the machine with the shortest path through it."""
    job_free = work.floors[job]
    for operation in range(u64(work.job_starts[job]), u64(work.job_starts[job + 1])):
        shortest = -NO_PATH
        chosen_end = 0
        for choice in range(u64(work.choice_starts[operation]), u64(work.choice_starts[operation + u64(1)])):
            end = _end(work, state.heads, head_row, operation, choice, job_free)
            tail = _machine_tail(work, state.tails, tail_row, work.machines[choice], work.setup_rows[choice])
            length = end + max(tail, work.least_rests[operation])
            if length < shortest:
                shortest = length
                chosen_end = end
                state.trial.choices[operation] = choice
        job_free = chosen_end + work.waits[operation]


@inlined
def _makespan_with(work: Work, state: State, run: U32, place: int, size: int) -> int:
    """Return the makespan if a run of jobs goes to this place among `size` others. It chooses their machines."""
    heads = state.heads
    scratch = u64(len(heads.longest) - 1)
    tail_row = u64(size - place)
    _copy_row(heads, u64(place), scratch)
    for job in run:
        if len(work.machines) > len(work.families):
            _choose_machines(work, state, scratch, tail_row, job)
        _append(work, heads, scratch, job, state.trial.choices)
    makespan = max(heads.longest[scratch], state.tails.longest[tail_row])
    for machine in range(u64(heads.lengths.shape[1])):
        tail = _machine_tail(work, state.tails, tail_row, machine, heads.setup_keys[scratch, machine])
        makespan = max(makespan, heads.lengths[scratch, machine] + tail)
    return i64(makespan)


@inlined
def _put_back(work: Work, state: State, run: U32, size: int, barred_place: int) -> None:
    """Insert a run of jobs at its best place among the trial's `size` jobs. Ties go by chance."""
    trial = state.trial
    _refresh(work, state, size)
    shortest = -NO_PATH
    best_place = 0
    ties = 0
    for place in range(size + 1):
        makespan = _makespan_with(work, state, run, place, size)
        if makespan > shortest or place == barred_place:
            continue
        ties = ties + 1 if makespan == shortest else 1
        shortest = makespan
        if below(state.random, ties) == 0:
            best_place = place
    trial.makespan[0] = _makespan_with(work, state, run, best_place, size)
    for place in range(size - 1, best_place - 1, -1):
        trial.jobs[u64(place + len(run))] = trial.jobs[u64(place)]
    for at in range(len(run)):
        trial.jobs[best_place + at] = run[at]
    _outdate(state, best_place, size - best_place)


@inlined
def _take_out(state: State, first: int, length: int, size: int) -> None:
    """Move a run from the trial's `size` jobs to the removed ones."""
    jobs = state.trial.jobs
    for at in range(length):
        state.removed[len(jobs) - size + at] = jobs[first + at]
    for place in range(first, size - length):
        jobs[u64(place)] = jobs[u64(place + length)]
    _outdate(state, first, size - first - length)


@inlined
def _ruin_and_recreate(work: Work, state: State, ruin: Ruin) -> None:
    job_count = len(work.floors)
    is_whole = uniform(state.random) < ruin.whole_share
    run_count = 1 if is_whole else 1 + below(state.random, ruin.most_runs)
    longest_run = ruin.longest_whole_run if is_whole else ruin.longest_run
    size = job_count
    first = 0
    for _ in range(min(run_count, job_count)):
        length = min(1 + below(state.random, longest_run), size)
        first = below(state.random, size - length + 1)
        _take_out(state, first, length, size)
        size -= length
    # A run that came back whole to its own place would waste the iteration.
    barred_place = first if is_whole else -1
    while size < job_count:
        left = job_count - size
        length = left if is_whole else 1
        if not is_whole:
            drawn = below(state.random, left)
            job = state.removed[drawn]
            state.removed[drawn] = state.removed[left - 1]
            state.removed[left - 1] = job
        _put_back(work, state, state.removed[left - length : left], size, barred_place)
        size += length


@inlined
def _copy(source: Lineup, target: Lineup) -> None:
    for place in range(u64(len(source.jobs))):
        target.jobs[place] = source.jobs[place]
    for operation in range(u64(len(source.choices))):
        target.choices[operation] = source.choices[operation]
    target.makespan[0] = source.makespan[0]


@loop_kernel
def run(work: Work, state: State, ruin: Ruin, iterations: int) -> None:
    """Change the trial so many times, and keep each change by the rule of Metropolis."""
    for _ in range(iterations):
        _ruin_and_recreate(work, state, ruin)
        rise = state.trial.makespan[0] - state.current.makespan[0]
        if rise <= -ruin.temperature * math.log(1 - uniform(state.random)):
            _copy(state.trial, state.current)
            if state.current.makespan[0] < state.best.makespan[0]:
                _copy(state.current, state.best)
        else:
            _copy(state.current, state.trial)
            _outdate(state, 0, 0)
