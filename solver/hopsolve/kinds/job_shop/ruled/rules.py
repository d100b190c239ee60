"""A shop's rules and its objective, in whole ticks of time."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hopsolve.kinds.job_shop.ruled.calendars import Calendars
from hopsolve.kinds.job_shop.shop import F64, I64, Shop, Timetable

Flags = Annotated[NDArray[np.bool_], "bool", 1]

NONE = -1  # for an operation, a choice or a start


class JobLists(NamedTuple):
    """A list of jobs for each job: that of job `j` is `jobs[starts[j] : starts[j + 1]]`."""

    starts: I64
    jobs: I64


class Rules(NamedTuple):
    """What a `Shop` must meet beside the order of its jobs. A choice that takes no time has a machine to itself.

    A pinned operation has one choice, a floor at its start and a limit at its end. Limits are the only rules that a
    timetable may break.
    """

    calendars: Calendars
    setup_times: I64  # the setup from choice `c` to the operation `o` after it is at `setup_rows[c] + families[o]`
    setup_rows: I64  # per choice
    families: I64  # per operation
    waits: I64  # per operation: the least time before its job's next one; 0 for a job's last
    floors: I64  # per operation: the earliest start, by its job's release, now, or a pin
    limits: I64  # per choice: the latest end, by a deadline, a pin, or a machine's closing for good; or `NEVER`
    is_pinned: Flags  # per operation; it includes those that have begun
    predecessors: JobLists  # the jobs that must end before each starts
    successors: JobLists
    job_ranks: I64  # per job: higher than those of its predecessors
    # Per operation, its place in the previous plan. The choice is `NONE` if the operation is new or pinned, or its
    # machine is gone. The start is `NONE` only if it is new.
    previous_choices: I64
    previous_starts: I64
    # The cost, in ticks: Σ weight · max(0, job's end - due) + makespan_weight · makespan + move_cost · moves.
    weights: F64  # per job
    dues: I64  # per job
    makespan_weight: float
    move_cost: float

    @property
    def has_calendars(self) -> bool:
        return bool((self.calendars.of_machines >= 0).any())

    @property
    def has_setups(self) -> bool:
        return bool(self.setup_times.any())

    @property
    def has_moves(self) -> bool:
        return self.move_cost > 0 and bool((self.previous_choices != NONE).any())


class Score(NamedTuple):
    """The lower the better, field by field."""

    violation: float  # the ticks by which operations pass their limits
    cost: float
    makespan: int


class ScoredTimetable(NamedTuple):
    score: Score
    timetable: Timetable


def scored(shop: Shop, rules: Rules, timetable: Timetable) -> ScoredTimetable:
    excess = np.maximum(timetable.ends - rules.limits[timetable.choices], 0)
    lateness = np.maximum(timetable.ends[shop.job_starts[1:] - 1] - rules.dues, 0)
    makespan = timetable.makespan
    cost = float(rules.weights @ lateness) + rules.makespan_weight * makespan
    if rules.move_cost > 0:
        differs = (timetable.choices != rules.previous_choices) | (timetable.starts != rules.previous_starts)
        cost += rules.move_cost * int(np.count_nonzero(differs & (rules.previous_choices != NONE)))
    return ScoredTimetable(Score(float(excess.sum(dtype=np.float64)), cost, makespan), timetable)


def order_of(shop: Shop, rules: Rules, timetable: Timetable) -> I64:
    """Order the operations by start, each after all that it waits for."""
    order: I64 = np.lexsort((rules.job_ranks[shop.jobs], timetable.starts))
    return order


def held_in(rules: Rules, timetable: Timetable) -> Flags:
    """Tell which operations start no sooner than in the previous plan, on the same machine."""
    held: Flags = (timetable.choices == rules.previous_choices) & (timetable.starts >= rules.previous_starts)
    return held & (rules.move_cost > 0)


def best_of(first: ScoredTimetable, second: ScoredTimetable) -> ScoredTimetable:
    return second if second.score < first.score else first
