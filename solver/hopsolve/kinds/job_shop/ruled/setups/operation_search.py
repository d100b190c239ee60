"""Anneals the order of the operations on each machine, by sweeps that go back and forth in time."""

import numpy as np

from hopsolve.compiled.jit import F64, I64, U32, U64
from hopsolve.kinds.job_shop.ruled.compiled_timing import time_in_order
from hopsolve.kinds.job_shop.ruled.rules import NONE, Rules, order_of
from hopsolve.kinds.job_shop.ruled.setups import scales, sweep
from hopsolve.kinds.job_shop.ruled.setups.parameters import SetupParameters, value_at
from hopsolve.kinds.job_shop.ruled.setups.sweep import NO_PATH, Direction, Heat
from hopsolve.kinds.job_shop.ruled.timing import Arrangement
from hopsolve.kinds.job_shop.shop import Shop, Timetable

_OPERATIONS_PER_BUCKET = 4  # a sweep needs only a rough order of time

# The nominal cost of one sweep.
_SECONDS_PER_OPERATION = 9e-8
_SECONDS_PER_FURTHER_CHOICE = 5e-8


def iteration_seconds(shop: Shop) -> float:
    further_choices = shop.choice_count - shop.operation_count
    return 2 * (_SECONDS_PER_OPERATION * shop.operation_count + _SECONDS_PER_FURTHER_CHOICE * further_choices)


def _direction(shop: Shop, job_before: U32, lags: I64, leaving: I64, entering: I64) -> Direction:
    """Return a direction with empty machines."""
    count = shop.operation_count
    machine_end = count + 1
    ends: F64 = np.append(np.zeros(count + 1), NO_PATH)
    return Direction(
        # The end of a machine waits for itself, so that it is never ready.
        job_before=np.append(np.minimum(job_before, count), [machine_end, machine_end]).astype(np.uint32),
        lags=lags.astype(np.float64),
        leaving=leaving.astype(np.uint32),
        entering=entering.astype(np.uint32),
        machine_first=np.full(shop.machine_count, machine_end, np.uint32),
        machine_after=np.full(count + 2, machine_end, np.uint32),
        ends=ends,
        soft_ends=ends.copy(),
        order=np.zeros(count, np.uint32),
    )


def _both_directions(shop: Shop, rules: Rules, start: Timetable, origin: int) -> tuple[Direction, Direction]:
    """The first runs forwards, and holds the timetable's sequences."""
    families = shop.per_choice(rules.families)
    lags = np.roll(rules.waits, 1)
    firsts = shop.job_starts[:-1]
    lags[firsts] = rules.floors[firsts] - origin
    forwards = _direction(shop, shop.job_before, lags, rules.setup_rows, families)
    backwards = _direction(shop, shop.job_after, rules.waits, families, rules.setup_rows)

    order = order_of(shop, rules, start)
    forwards.order[:] = order
    machines = shop.machines[start.choices]
    by_machine = order[np.argsort(machines[order], kind="stable")]
    follows = np.append(False, np.diff(machines[by_machine]) == 0)
    forwards.machine_first[machines[by_machine[~follows]]] = by_machine[~follows]
    forwards.machine_after[by_machine[np.flatnonzero(follows) - 1]] = by_machine[follows]
    return forwards, backwards


class OperationSearch:
    """A `polish.Annealed` whose iteration is one sweep each way."""

    def __init__(self, shop: Shop, rules: Rules, start: Timetable, parameters: SetupParameters, random: U64) -> None:
        count = shop.operation_count
        self._shop = shop
        self._rules = rules
        self._parameters = parameters
        self._turn_ticks = scales.turn_ticks(shop, rules)
        self._breadth = scales.breadth(shop)
        self._origin = int(rules.floors[shop.job_starts[:-1]].min())  # the sweeps count time from here
        self._forwards, self._backwards = _both_directions(shop, rules, start, self._origin)
        self._state = sweep.State(
            choices=np.append(start.choices, [0, 0]).astype(np.uint32),
            families=np.append(rules.families, [NONE, NONE]),
            durations=shop.durations.astype(np.float64),
            setup_times=rules.setup_times,
            is_done=np.arange(count + 2) <= count,
            done=np.zeros(count, np.uint32),
            bucket_starts=np.zeros(count // _OPERATIONS_PER_BUCKET + 2, np.int64),
            random=random,
        )
        self._best = sweep.Best(
            self._forwards.order.copy(), self._state.choices.copy(), np.array([start.makespan - self._origin])
        )
        self._heat: Heat | None = None
        self._heat_progress = 0.0
        self._soft_makespan = 0.0
        self.iteration_seconds = iteration_seconds(shop)

    def run(self, iterations: int, progress: float) -> None:
        if self._heat is None or abs(progress - self._heat_progress) > 1 / self._parameters.stages:
            self._heat = self._heat_at(progress)
            self._heat_progress = progress
            self._soft_makespan = self._sweep(self._heat._replace(is_frozen=True), 1)
        self._soft_makespan = self._sweep(self._heat, iterations)

    def _heat_at(self, progress: float) -> Heat:
        parameters = self._parameters
        softness = value_at(parameters.softness, progress)
        temperature = value_at(parameters.sweep_temperature, progress) / (softness * self._breadth)
        return Heat(
            softness=softness * self._turn_ticks,
            temperature=temperature * parameters.quench(progress),
            farthest_shift=parameters.farthest_shift,
            most_places=parameters.most_places,
            batch_share=parameters.batch_share,
            is_frozen=False,
        )

    def _sweep(self, heat: Heat, iterations: int) -> float:
        return sweep.run(
            self._shop, self._state, self._forwards, self._backwards, self._best, heat, self._soft_makespan, iterations
        )

    @property
    def cost(self) -> int:
        return self._origin + int(self._best.makespan[0])

    def best(self) -> Timetable:
        count = self._shop.operation_count
        order = self._best.order.astype(np.int64)
        choices = self._best.choices[:count].astype(np.int64)
        return time_in_order(self._shop, self._rules, Arrangement(order, choices, np.zeros(count, np.bool_)))
