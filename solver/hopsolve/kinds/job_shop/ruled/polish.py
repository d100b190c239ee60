"""Simulated annealing for any mix of rules. It moves operations that a late, moved or last one waits for.

The shifts along a machine extend the neighbourhood of van Laarhoven, Aarts and Lenstra (1992). Every change is timed
exactly. Limits are held by a penalty that rises while they are passed.
"""

import math
from typing import NamedTuple

import numpy as np

from hopsolve.compiled.jit import F64, U64, helper, i64, inlined, loop_kernel, u64
from hopsolve.compiled.noise import below, uniform
from hopsolve.kinds.job_shop.ruled import graph as graphs
from hopsolve.kinds.job_shop.ruled import moves
from hopsolve.kinds.job_shop.ruled.graph import COST, MAKESPAN, STRAYS, TIMED, VIOLATION, Graph
from hopsolve.kinds.job_shop.ruled.moves import Chooser
from hopsolve.kinds.job_shop.ruled.outline import Outline
from hopsolve.kinds.job_shop.ruled.parameters import PolishParameters
from hopsolve.kinds.job_shop.ruled.rules import Rules, ScoredTimetable, scored
from hopsolve.kinds.job_shop.shop import Shop, Timetable

TIMING_SECONDS = 1.2e-8  # nominal, of timing one operation, which is the unit of work
_WORK_PER_TRY = 8
_OPERATIONS_PER_STRAY = 24  # with more strays, the order is sorted again
_TRIES_PER_PATH = 0.5  # per operation on it

_PENALTY_FACTOR = 1.25
_MOST_PENALTY = 1e6  # in first penalties


class _Best(NamedTuple):
    timetable: Timetable
    totals: F64  # as a graph's


class _Setting(NamedTuple):
    temperature: float
    penalty: float
    job_share: float
    stray_share: float


@inlined
def _is_better(rules: Rules, totals: F64, best: F64) -> bool:
    if totals[VIOLATION] != best[VIOLATION]:
        return bool(totals[VIOLATION] < best[VIOLATION])
    return graphs.penalised(rules, totals, 0.0) < graphs.penalised(rules, best, 0.0)


@helper
def _keep(graph: Graph, best: _Best) -> None:
    for operation in range(u64(len(graph.order))):
        best.timetable.starts[operation] = graph.starts[operation]
    for operation in range(u64(len(graph.order))):
        best.timetable.ends[operation] = graph.ends[operation]
    for operation in range(u64(len(graph.order))):
        best.timetable.choices[operation] = graph.choices[operation]
    for at in range(len(best.totals)):
        best.totals[at] = graph.totals[at]


@inlined
def _propose(shop: Shop, rules: Rules, graph: Graph, chooser: Chooser, setting: _Setting, operation: int) -> bool:
    """Make a random change that may let this operation end sooner, or return to its place."""
    random = chooser.random
    before = i64(graph.machine_before[operation])
    is_queued = before != len(graph.order)
    if uniform(random) < setting.job_share:
        if is_queued and below(random, 2) == 0:
            operation = before
        first = shop.job_starts[shop.jobs[operation]]
        if below(random, 2) == 0:
            operation = first + below(random, operation - first + 1)
        return not rules.is_pinned[operation] and moves.move_job(shop, rules, graph, chooser, operation)
    if rules.move_cost > 0 and below(random, 4) == 0:
        if graph.held[operation] and graph.starts[operation] == rules.previous_starts[operation]:
            return moves.release(shop, rules, graph, operation)
        return moves.restore(shop, rules, graph, operation)
    moves_blocker = is_queued and below(random, 2) == 0
    moved = before if moves_blocker else operation
    has_choice = shop.choice_starts[moved + 1] - shop.choice_starts[moved] > 1
    if has_choice and uniform(random) < chooser.machine_share:
        return moves.change_machine(shop, rules, graph, chooser, moved)
    if moves_blocker:
        return moves.shift_later(shop, rules, graph, chooser, moved)
    return moves.shift_earlier(shop, rules, graph, chooser, moved)


@loop_kernel
def _anneal(
    shop: Shop, rules: Rules, graph: Graph, chooser: Chooser, best: _Best, setting: _Setting, work: int
) -> bool:
    """Try changes until so much work is done. Take one with the probability `exp(-rise / temperature)`.

    Return whether the graph met all limits at any time.
    """
    random = chooser.random
    graphs.add_up(shop, rules, graph)
    was_valid = bool(graph.totals[VIOLATION] == 0)
    stop = graph.counters[TIMED] + work
    path_length = 0
    tries_left = 0
    while graph.counters[TIMED] < stop:
        graph.counters[TIMED] += _WORK_PER_TRY
        if tries_left <= 0:
            path_length = moves.trace_path(shop, rules, graph, chooser, moves.find_culprit(rules, graph, chooser))
            tries_left = 1 + i64(_TRIES_PER_PATH * path_length)
        tries_left -= 1
        if path_length == 0 or uniform(random) < setting.stray_share:
            operation = chooser.movable[below(random, len(chooser.movable))]
        else:
            operation = i64(chooser.path[below(random, path_length)])
        graphs.begin(graph)
        if not _propose(shop, rules, graph, chooser, setting, operation):
            continue
        allowed_rise = -setting.temperature * math.log(1.0 - uniform(random))
        ceiling = graphs.penalised(rules, graph.totals, setting.penalty) + allowed_rise
        if not graphs.settle(shop, rules, graph, ceiling, setting.penalty):
            graphs.take_back(shop, rules, graph)
            continue
        was_valid |= graph.totals[VIOLATION] == 0
        if _is_better(rules, graph.totals, best.totals):
            _keep(graph, best)
        if graph.counters[STRAYS] * _OPERATIONS_PER_STRAY > len(graph.order):
            graphs.sort(graph)
            graph.counters[TIMED] += len(graph.order) // 2
    return was_valid


class Annealing:
    """One anneal from a timetable. The caller moves its progress from 0 to 1."""

    def __init__(
        self, outline: Outline, start: ScoredTimetable, parameters: PolishParameters, random: U64, heat: float = 1.0
    ) -> None:
        """`heat` scales the start temperature."""
        shop = outline.shop
        rules = outline.rules
        self._outline = outline
        self._parameters = parameters
        self._heat = heat
        self._graph = graphs.from_timetable(shop, rules, outline.is_special, start)
        self._chooser = Chooser(
            random=random,
            suspects=outline.suspects,
            movable=np.flatnonzero(~rules.is_pinned),
            path=np.zeros(shop.operation_count, np.uint32),
            farther=parameters.farther,
            machine_share=parameters.machine_share,
            mean_duration=outline.mean_duration,
        )
        totals = np.empty(3)
        totals[COST] = start.score.cost - rules.makespan_weight * start.score.makespan
        totals[VIOLATION] = start.score.violation
        totals[MAKESPAN] = start.score.makespan
        self._best = _Best(start.timetable.copy(), totals)
        self._least_penalty = parameters.first_penalty * outline.mean_weight
        self._penalty = self._least_penalty

    def run(self, work: int, progress: float) -> None:
        outline = self._outline
        parameters = self._parameters
        if len(self._chooser.movable) == 0:
            return
        hot = max(self._heat * parameters.start_temperature, parameters.end_temperature)
        temperature = hot * (parameters.end_temperature / hot) ** progress * outline.mean_duration * outline.mean_weight
        setting = _Setting(temperature, self._penalty, parameters.job_share, parameters.stray_share)
        if _anneal(outline.shop, outline.rules, self._graph, self._chooser, self._best, setting, work):
            self._penalty = max(self._penalty / _PENALTY_FACTOR, self._least_penalty)
        else:
            self._penalty = min(self._penalty * _PENALTY_FACTOR, _MOST_PENALTY * self._least_penalty)

    @property
    def rank(self) -> tuple[float, float]:
        """The violation and the cost of the best timetable."""
        totals = self._best.totals
        return float(totals[VIOLATION]), float(totals[COST] + self._outline.rules.makespan_weight * totals[MAKESPAN])

    def best(self) -> ScoredTimetable:
        return scored(self._outline.shop, self._outline.rules, self._best.timetable.copy())
