"""Simulated annealing for any mix of rules. It moves operations that a late, moved or last one waits for.

The shifts along a machine extend the neighbourhood of van Laarhoven, Aarts and Lenstra (1992). Every change is timed
exactly. Limits are held by a penalty that rises while they are passed.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from hopsolve.compiled.jit import U32, U64, i64, inlined, loop_kernel, u64
from hopsolve.compiled.noise import below, uniform
from hopsolve.kinds.job_shop.ruled import graph as graphs
from hopsolve.kinds.job_shop.ruled import moves, paths
from hopsolve.kinds.job_shop.ruled.calendars import Calendars
from hopsolve.kinds.job_shop.ruled.outline import Outline
from hopsolve.kinds.job_shop.ruled.parameters import PolishParameters
from hopsolve.kinds.job_shop.ruled.records import BEST, CURRENT, Graph, graph_of
from hopsolve.kinds.job_shop.ruled.rules import ScoredTimetable, scored
from hopsolve.kinds.job_shop.shop import Timetable
from hopsolve.search.budget import CHUNK_SECONDS, Budget

# The nominal cost of timing one operation, which is the unit of work.
_TIMING_SECONDS = 1.7e-8
_CALENDAR_SECONDS = 1.6e-8
_FEWEST_TEMPERATURES = 12  # so that even the shortest anneal cools by degrees
_OPERATIONS_PER_COPY_WORK = 8  # copying so many costs one timing
_OPERATIONS_PER_SORT_WORK = 2  # likewise sorting
_WORK_PER_TRY = 4
_OPERATIONS_PER_STRAY = 24  # with more strays, the order is sorted again
_TRIES_PER_PATH = 0.5  # per operation on it

_PENALTY_FACTOR = 1.25
_MOST_PENALTY = 1e6  # in first penalties


class _Chooser(NamedTuple):
    """What the choice of a move rests on. For the shares, see `PolishParameters`."""

    random: U64
    suspects: U32  # the operations that can cost something
    movable: U32  # the operations that are not pinned
    path: U32  # of operations that the same one waits for
    mean_duration: float
    job_share: float
    machine_share: float
    restore_share: float
    stray_share: float
    farther: float


@inlined
def _keep_if_best(graph: Graph, best: Timetable) -> None:
    current = graph.totals[CURRENT]
    former = graph.totals[BEST]
    if (current.violation, graphs.penalised(graph, current, 0.0)) >= (
        former.violation,
        graphs.penalised(graph, former, 0.0),
    ):
        return
    graph.totals[BEST] = current
    for operation in range(u64(len(graph.order))):
        node = graph.nodes[operation]
        best.starts[operation] = node.start
        best.ends[operation] = node.end
        best.choices[operation] = node.choice
    graph.tally[0].work += len(graph.order) // _OPERATIONS_PER_COPY_WORK


@inlined
def _propose(graph: Graph, calendars: Calendars, chooser: _Chooser, operation: int) -> None:
    """Make a random change to an operation, or to the one before it on its machine, that may let it end sooner."""
    random = chooser.random
    blocker = i64(graph.nodes[u64(operation)].machine_before)
    moves_blocker = blocker != len(graph.order) and below(random, 2) == 0
    moved = blocker if moves_blocker else operation
    node = graph.nodes[u64(moved)]
    if node.is_pinned:
        return
    if uniform(random) < chooser.job_share:
        if below(random, 2) == 0:
            first = 0 if node.job == 0 else graph.job_lasts[node.job - 1] + 1
            moved = first + below(random, moved - first + 1)
        moves.move_job(graph, calendars, moved, chooser.mean_duration, random)
    elif node.previous_choice >= 0 and uniform(random) < chooser.restore_share:
        moves.restore_or_release(graph, moved)
    elif node.end_choice - node.first_choice > 1 and uniform(random) < chooser.machine_share:
        moves.change_machine(graph, moved, random)
    elif moves_blocker:
        moves.shift_later(graph, moved, chooser.farther, random)
    else:
        moves.shift_earlier(graph, moved, chooser.farther, random)


@loop_kernel
def _anneal(
    graph: Graph,
    calendars: Calendars,
    chooser: _Chooser,
    best: Timetable,
    temperature: float,
    penalty: float,
    work: int,
) -> bool:
    """Try changes until so much work is done. Take one with the probability `exp(-rise / temperature)`.

    Return whether the graph met all limits at any time.
    """
    random = chooser.random
    tally = graph.tally[0]
    totals = graph.totals[CURRENT]
    graphs.add_up(graph)
    was_valid = bool(totals.violation == 0)
    tally.work = 0
    path_length = 0
    tries_left = 0
    while tally.work < work:
        tally.work += _WORK_PER_TRY
        if tries_left <= 0:
            path_length = paths.trace(graph, paths.find_culprit(graph, chooser.suspects, random), chooser.path)
            tries_left = 1 + i64(_TRIES_PER_PATH * path_length)
        tries_left -= 1
        if path_length == 0 or uniform(random) < chooser.stray_share:
            operation = chooser.movable[u64(below(random, len(chooser.movable)))]
        else:
            operation = chooser.path[u64(below(random, path_length))]
        graphs.begin(graph)
        _propose(graph, calendars, chooser, i64(operation))
        if tally.old_links == 0:
            continue
        ceiling = graphs.penalised(graph, totals, penalty) - temperature * math.log(1.0 - uniform(random))
        if not graphs.settle(graph, calendars, ceiling, penalty):
            graphs.take_back(graph)
            continue
        was_valid |= totals.violation == 0
        _keep_if_best(graph, best)
        if tally.strays * _OPERATIONS_PER_STRAY > len(graph.order):
            graphs.sort(graph)
            tally.work += len(graph.order) // _OPERATIONS_PER_SORT_WORK
    return was_valid


class Annealing:
    """One anneal from a timetable."""

    def __init__(
        self, outline: Outline, start: ScoredTimetable, parameters: PolishParameters, random: U64, heat: float
    ) -> None:
        """`heat` scales the temperatures."""
        rules = outline.rules
        self._outline = outline
        self._parameters = parameters
        self._heat = heat
        self._timing_seconds = _TIMING_SECONDS + _CALENDAR_SECONDS * rules.has_calendars
        self._graph = graph_of(outline.shop, rules, outline.blank_graph, start.timetable)
        self._chooser = _Chooser(
            random=random,
            suspects=np.flatnonzero(self._graph.nodes["is_special"]).astype(np.uint32),
            movable=np.flatnonzero(~rules.is_pinned).astype(np.uint32),
            path=np.zeros(parameters.longest_path, np.uint32),
            mean_duration=outline.mean_duration,
            job_share=parameters.job_share,
            machine_share=parameters.machine_share,
            restore_share=parameters.restore_share,
            stray_share=parameters.stray_share,
            farther=parameters.farther,
        )
        violation, cost, makespan = start.score
        self._graph.totals[BEST] = (cost - rules.makespan_weight * makespan, violation, makespan)
        self._best = start.timetable.copy()
        self._least_penalty = parameters.first_penalty * outline.mean_weight
        self._penalty = self._least_penalty

    def improve(self, budget: Budget) -> Iterator[ScoredTimetable]:
        """Cool so that the anneal ends with the budget. Yield each new best timetable."""
        seconds = budget.left
        chunk_seconds = min(CHUNK_SECONDS, seconds / _FEWEST_TEMPERATURES)
        rank = self._rank()
        while len(self._chooser.movable) > 0 and not budget.over:
            self._run(1 + int(chunk_seconds / self._timing_seconds), progress=1 - budget.left / seconds)
            budget.spend(chunk_seconds)
            if self._rank() < rank:
                rank = self._rank()
                yield scored(self._outline.shop, self._outline.rules, self._best.copy())

    def _run(self, work: int, progress: float) -> None:
        outline = self._outline
        parameters = self._parameters
        hot = self._heat * parameters.start_temperature
        cold = min(self._heat, 1) * parameters.end_temperature
        temperature = hot * (cold / hot) ** progress * outline.mean_duration * outline.mean_weight
        if _anneal(self._graph, outline.rules.calendars, self._chooser, self._best, temperature, self._penalty, work):
            self._penalty = max(self._penalty / _PENALTY_FACTOR, self._least_penalty)
        else:
            self._penalty = min(self._penalty * _PENALTY_FACTOR, _MOST_PENALTY * self._least_penalty)

    def _rank(self) -> tuple[float, float]:
        """The violation and the cost of the best timetable."""
        cost, violation, makespan = self._graph.totals[BEST].item()
        return violation, cost + self._graph.makespan_weight * makespan
