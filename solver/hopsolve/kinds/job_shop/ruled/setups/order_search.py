"""Anneals one order of the jobs for all machines. Where jobs flow the same way, only whole jobs can usefully move."""

import numpy as np

from hopsolve.compiled.jit import U64
from hopsolve.kinds.job_shop.ruled.compiled_timing import time_in_order
from hopsolve.kinds.job_shop.ruled.rules import Rules
from hopsolve.kinds.job_shop.ruled.setups import insertion, scales
from hopsolve.kinds.job_shop.ruled.setups.insertion import NO_PATH, Lineup, Paths
from hopsolve.kinds.job_shop.ruled.setups.parameters import SetupParameters, value_at
from hopsolve.kinds.job_shop.ruled.timing import Arrangement
from hopsolve.kinds.job_shop.shop import Shop, Timetable

# The nominal cost of one iteration.
_SECONDS_PER_JOB = 8e-8
_SECONDS_PER_JOB_AND_MACHINE = 1.5e-8
_SECONDS_PER_OPERATION = 2.5e-8
_SECONDS_PER_FLEXIBLE_CHOICE = 1.5e-8


def suits(shop: Shop, parameters: SetupParameters) -> bool:
    """Tell whether the jobs flow through the machines in much the same order, and meet a fair part of them."""
    if shop.machine_count * shop.job_count > parameters.most_machines_per_step * shop.operation_count:
        return False
    steps = np.arange(shop.operation_count) - shop.job_starts[shop.jobs]
    positions = (steps + 0.5) / np.diff(shop.job_starts)[shop.jobs]
    choice_positions = np.repeat(positions, np.diff(shop.choice_starts))
    machine_positions = np.bincount(shop.machines, choice_positions) / np.bincount(shop.machines)
    gains = np.diff(machine_positions[shop.machines[shop.choice_starts[:-1]]])[steps[1:] > 0]
    return bool(np.count_nonzero(gains < 0) <= parameters.most_backward_steps * len(gains))


def _iteration_seconds(shop: Shop) -> float:
    is_flexible = shop.choice_count > shop.operation_count
    return (
        _SECONDS_PER_JOB * shop.job_count
        + _SECONDS_PER_JOB_AND_MACHINE * shop.job_count * shop.machine_count
        + _SECONDS_PER_OPERATION * shop.operation_count
        + (_SECONDS_PER_FLEXIBLE_CHOICE * shop.choice_count if is_flexible else 0)
    )


def _work(shop: Shop, rules: Rules) -> insertion.Work:
    return insertion.Work(
        job_starts=shop.job_starts.astype(np.uint32),
        choice_starts=shop.choice_starts.astype(np.uint32),
        machines=shop.machines.astype(np.uint32),
        durations=shop.durations,
        setup_rows=rules.setup_rows.astype(np.uint32),
        families=rules.families.astype(np.uint32),
        waits=rules.waits,
        least_rests=shop.tails() + shop.sum_after(rules.waits) + rules.waits,
        floors=rules.floors[shop.job_starts[:-1]],
        setup_times=rules.setup_times,
    )


def _empty_paths(shop: Shop) -> Paths:
    rows = shop.job_count + 2
    return Paths(
        lengths=np.full((rows, shop.machine_count), NO_PATH),
        setup_keys=np.zeros((rows, shop.machine_count), np.int64),
        longest=np.zeros(rows, np.int64),
        fresh=np.zeros(1, np.int64),
    )


class OrderSearch:
    """A `polish.Annealed`. It takes the start's jobs by their mean start, so its best may be worse than the start."""

    def __init__(self, shop: Shop, rules: Rules, start: Timetable, parameters: SetupParameters, random: U64) -> None:
        self._shop = shop
        self._rules = rules
        self._parameters = parameters
        self._turn_ticks = scales.turn_ticks(shop, rules)
        self._work = _work(shop, rules)
        self.iteration_seconds = _iteration_seconds(shop)

        mean_starts = np.bincount(shop.jobs, start.starts) / np.diff(shop.job_starts)
        jobs = np.argsort(mean_starts, kind="stable").astype(np.uint32)
        best = Lineup(jobs, start.choices.astype(np.uint32), np.zeros(1, np.int64))
        best.makespan[0] = self._timetable(best).makespan
        self._state = insertion.State(
            trial=Lineup._make(array.copy() for array in best),
            current=Lineup._make(array.copy() for array in best),
            best=best,
            heads=_empty_paths(shop),
            tails=_empty_paths(shop),
            removed=np.zeros(shop.job_count, np.uint32),
            random=random,
        )

    def run(self, iterations: int, progress: float) -> None:
        parameters = self._parameters
        temperature = value_at(parameters.order_temperature, progress) * self._turn_ticks
        ruin = insertion.Ruin(
            temperature=temperature * parameters.quench(progress),
            longest_run=parameters.longest_run,
            most_runs=parameters.most_runs,
            whole_share=parameters.whole_share,
            longest_whole_run=parameters.longest_whole_run,
        )
        insertion.run(self._work, self._state, ruin, iterations)

    @property
    def cost(self) -> int:
        return int(self._state.best.makespan[0])

    def best(self) -> Timetable:
        return self._timetable(self._state.best)

    def _timetable(self, lineup: Lineup) -> Timetable:
        shop = self._shop
        places = np.argsort(lineup.jobs)
        order = np.argsort(places[shop.jobs], kind="stable")
        held = np.zeros(shop.operation_count, np.bool_)
        return time_in_order(shop, self._rules, Arrangement(order, lineup.choices.astype(np.int64), held))
