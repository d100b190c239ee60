"""Our side: encode, then relax, decode and polish on every thread until a stop criterion fires."""

import math
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from time import perf_counter
from typing import Any

import numpy as np

from hopsolve.kinds.common.search import Candidate, Infeasible, Model, Search, Thread
from hopsolve.network.budget import Budget
from hopsolve.network.driver import CALL_SECONDS, Annealer
from hopsolve.plan import Plan
from hopsolve.sides.record import Listener, Record, Standing
from hopsolve_api.objectives import better, same, tidy
from hopsolve_api.options import Options
from hopsolve_api.problems.base import Problem
from hopsolve_api.results import Improvement, NetworkReport, Status, StoppedBy


@dataclass(frozen=True)
class Outcome:
    status: Status
    stopped_by: StoppedBy
    seconds: float
    objective: float | None = None
    solution: Any = None
    bound: float | None = None
    reason: str | None = None
    network: NetworkReport | None = None
    history: list[Improvement[Any]] = field(default_factory=list)


@dataclass
class _Race:
    """What the threads share."""

    model: Model[Any, Any]
    options: Options
    record: Record
    cancel: threading.Event
    finish_line: float = math.inf  # a thread halts once it has spent more work than this


class _Runner:
    """One thread's loop.

    Under a work budget a thread ignores the others' solutions, and a goal that one meets stops the others
    only once they have done as much work. The answer then does not depend on timing.
    """

    def __init__(self, race: _Race, thread: Thread, deadline: float, work: float) -> None:
        self.race, self.thread = race, thread
        self.budget: Budget = Budget(
            deadline, work, lambda: self.budget.spent > race.finish_line or race.cancel.is_set()
        )
        shared = race.record.standing
        self.standing = replace(shared) if self.budget.repeatable else shared
        self.finished_at = math.inf
        self.decoded = Standing(shared.maximizing)
        self.trace: list[float] = []
        self.batches = 1
        self.out_of_work = False  # rather than out of time

    def run(self, initial: Candidate | None) -> None:
        try:
            self._rounds(initial)
            self.out_of_work = self.budget.work - self.budget.spent < self.budget.deadline - perf_counter()
        except BaseException:
            self.race.finish_line = -1
            raise

    def _rounds(self, initial: Candidate | None) -> None:
        options, budget = self.race.options, self.budget
        if initial is not None and self._offer(initial):
            return
        search = self.race.model.search(self.thread)
        self.batches = math.ceil((options.anneal.replicas or 1) / self.thread.count / search.replicas)
        own = None
        while True:
            if (known := self.standing.best) is not None and (own is None or self._better(known, own)):
                search.adopt(own := known)
            start = self._relax(search) if options.network else search.construct(budget)
            if self._offer(start):
                return
            for candidate in search.polish(start, budget) if options.polish else ():
                if self._offer(candidate):
                    return
                if own is None or self._better(candidate, own):
                    own = candidate
            if self._offer(start, search.prove(budget)):
                return
            budget.spend(CALL_SECONDS)
            if budget.left <= search.shortest_round:
                return

    def _relax(self, search: Search) -> Candidate:
        best = None
        for batches_left in range(self.batches, 0, -1):
            budget = self.budget if batches_left == 1 else self.budget.part(self.budget.left / batches_left)
            candidate = search.relax(budget)
            if not candidate.guided and self.decoded.offer(candidate._replace(objective=tidy(candidate.objective))):
                self.trace = self.thread.annealer.trace
            if best is None or self._better(candidate, best):
                best = candidate
            if self.budget.over:
                break
        assert best is not None
        return best

    def _better(self, first: Candidate, second: Candidate) -> bool:
        return better(first.objective, second.objective, self.standing.maximizing)

    def _offer(self, candidate: Candidate, bound: float | None = None) -> bool:
        """Record a candidate and a bound. Return whether this thread has met a goal."""
        race, standing = self.race, self.standing
        candidate = candidate._replace(objective=tidy(candidate.objective))
        with race.record.lock:
            race.record.offer(candidate)
            standing.offer(candidate)
            standing.tighten(bound)
            if standing.best is None or not (standing.proven or standing.meets(race.options.target)):
                return False
            # The search's own sums may have drifted, so a goal counts only on the checked objective.
            standing.best = standing.best._replace(objective=race.record.checked(standing.best)[0])
            if not (standing.proven or standing.meets(race.options.target)):
                return False
            self.finished_at = self.budget.spent
            race.finish_line = min(race.finish_line, self.finished_at if self.budget.repeatable else -1)
            return True


def run(
    model_type: type[Model[Any, Any]],
    problem: Problem[Any],
    options: Options,
    plan: Plan,
    cancel: threading.Event,
    listener: Listener | None,
) -> Outcome:
    began = perf_counter()
    try:
        model = model_type(problem, options)
    except Infeasible as proof:
        return Outcome("infeasible", "proof", perf_counter() - began, reason=str(proof))
    race = _Race(model, options, Record(problem, model, began, listener), cancel)
    race.record.standing.tighten(model.bound)
    deadline = math.inf if plan.time_limit is None else began + plan.time_limit - plan.finish_seconds
    work = math.inf if options.steps is None else options.steps * model.step_seconds
    runners = []
    for index in range(plan.threads):
        rng = np.random.default_rng([options.seed, index])
        thread = Thread(index, plan.threads, rng, Annealer(rng, options.anneal), options)
        runners.append(_Runner(race, thread, deadline, work))
    initial = None if options.initial is None else model.candidate(problem.as_solution(options.initial))
    _run_together(runners, initial)
    return _conclude(problem, race, runners, plan, began)


def _run_together(runners: Sequence[_Runner], initial: Candidate | None) -> None:
    if len(runners) == 1:
        return runners[0].run(initial)
    with ThreadPoolExecutor(len(runners) - 1) as pool:
        others = [pool.submit(runner.run, initial) for runner in runners[1:]]
        runners[0].run(initial)
    for other in others:
        other.result()


def _conclude(problem: Problem[Any], race: _Race, runners: Sequence[_Runner], plan: Plan, began: float) -> Outcome:
    first = min(runners, key=lambda runner: runner.finished_at)
    final = replace(first.standing)
    for runner in runners if first.finished_at == math.inf else ():
        final.tighten(runner.standing.bound)
        if runner.standing.best is not None:
            final.offer(runner.standing.best)
    stopped_by: StoppedBy = "deadline" if plan.shortened else "time_limit"
    if first.finished_at < math.inf:
        stopped_by = "proof" if final.proven else "target"
    elif race.cancel.is_set():
        stopped_by = "cancelled"
    elif all(runner.out_of_work for runner in runners):
        stopped_by = "steps"
    network = _network_report(race.model, runners, problem.maximizing)
    if final.best is None:
        reason = "no valid solution was found, and none is proven impossible"
        return Outcome("unknown", stopped_by, perf_counter() - began, None, None, final.bound, reason, network)
    objective, solution = race.record.checked(final.best)
    if race.options.initial is not None and better(
        given := problem.check(race.options.initial), objective, problem.maximizing
    ):
        objective, solution = given, problem.as_solution(race.options.initial)
    race.record.send(objective, solution)
    bound = final.bound
    if final.best.optimal or (bound is not None and same(bound, objective)):
        bound = objective
    elif bound is not None and better(objective, bound, problem.maximizing):
        bound = None  # rounding has spoilt it
    history = [entry for entry in race.record.history[:-1] if better(objective, entry.objective, problem.maximizing)]
    history.append(replace(race.record.history[len(history)], objective=objective))
    status: Status = "optimal" if bound == objective else "feasible"
    return Outcome(status, stopped_by, perf_counter() - began, objective, solution, bound, None, network, history)


def _network_report(model: Model[Any, Any], runners: Sequence[_Runner], maximizing: bool) -> NetworkReport | None:
    annealers = [runner.thread.annealer for runner in runners]
    sizes = [annealer.largest for annealer in annealers if annealer.largest is not None]
    if not sizes:
        return None
    neurons, replicas, device = max(sizes)
    decoded, trace = Standing(maximizing), annealers[0].trace
    for runner in runners:
        if runner.decoded.best is not None and decoded.offer(runner.decoded.best):
            trace = runner.trace
    return NetworkReport(
        objective=None if decoded.best is None else decoded.best.objective,
        neurons=neurons,
        replicas=replicas * runners[0].batches * len(runners),
        steps=int(max(annealer.work for annealer in annealers) / model.step_seconds + 1e-6),
        device=device,
        seconds=max(annealer.seconds for annealer in annealers),
        energy=trace,
    )
