"""The baseline's side, seen from the parent: a warm child process, its deadline, and its checked answer."""

import threading
from dataclasses import replace
from functools import cache
from time import perf_counter
from typing import Any, NamedTuple, Self

from hopsolve import kinds
from hopsolve.baseline.run import Claim, Offer, Request, Skipped
from hopsolve.isolation import Died, Ending, IdleChildren, Message, Progress, Raised, Returned, Task
from hopsolve.plan import Plan
from hopsolve.sides import ortools_child
from hopsolve.sides.scoreboard import Listener
from hopsolve_api.errors import InputError
from hopsolve_api.objectives import better, int_if_whole, same
from hopsolve_api.options import Options
from hopsolve_api.problems.base import Problem, Solution
from hopsolve_api.results import Baseline, BaselineOutcome, Improvement, Status, StoppedBy

_PREPARE_SECONDS = 120  # ample for importing OR-Tools and compiling the baseline's kernels
_POLL_SECONDS = 0.01  # between two looks at the caller's cancel flag
_CANCEL_GRACE_SECONDS = 0.05  # for a cancelled child to return by itself, and so stay warm

# OR-Tools looks at its clock only now and then, so a child is killed only once it is this far past its limit.
_OVERRUN_SHARE = 0.03
_OVERRUN_SECONDS = 0.05

_children = IdleChildren()


def warm_up(kind_names: list[str]) -> None:
    """Have a child ready for these kinds."""
    child = _children.take()
    for kind in kind_names:
        child.wait_for(Task(ortools_child.prepare, kind))
    _children.put(child)


@cache
def version() -> str:
    from importlib import metadata  # slow to import, and not needed without a baseline

    try:
        return metadata.version("ortools")
    except metadata.PackageNotFoundError:
        return "not installed"


class _Report(NamedTuple):
    """How the child's run went, before its solution is checked."""

    claim: Claim
    seconds: float | None
    stopped_by: StoppedBy | None  # `None` after a crash or a skip


class BaselineSide:
    """Call `wait_until_warm`, `start` and `result` inside a `with` block, which kills a child that is still at work."""

    def __init__(self, problem: Problem[Any], options: Options, plan: Plan, listener: Listener | None) -> None:
        self._problem = problem
        self._plan = plan
        self._listener = listener
        self._request = Request(plan.baseline_time_limit, plan.threads, options.seed, options.target)

        # What the child has said. It arrives on another thread, under the lock, until this side is closed.
        self._lock = threading.Lock()
        self._closed = False
        self._ending: Ending | None = None  # of its latest task
        self._ended = threading.Event()
        self._settings: str | None = None
        self._best: Improvement[Any] | None = None
        self._best_is_start = False
        self._listener_error: Exception | None = None
        self.history: list[Improvement[Any]] = []

        self._watcher: threading.Thread | None = None
        self._watched_seconds: float | None = None
        self._cancelled = False

        self._child = _children.take()
        self._child.start(Task(ortools_child.prepare, problem.kind), self._receive)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if isinstance(self._ending, Returned) and self._child.alive:
            _children.put(self._child)
        else:
            self._child.kill()

    def wait_until_warm(self, cancel: threading.Event) -> None:
        version()  # its first look-up is slow, so it is done before any clock starts
        deadline = perf_counter() + _PREPARE_SECONDS
        while not self._ended.wait(_POLL_SECONDS):
            if cancel.is_set() or perf_counter() > deadline:
                return

    def start(self, cancel: threading.Event) -> None:
        is_warm = isinstance(self._ending, Returned)
        if not is_warm:
            self._cancelled = cancel.is_set()
            self._close()
            return
        self._ending = None
        self._ended.clear()
        self._child.start(Task(ortools_child.solve, self._problem.unlabelled(), self._request), self._receive)
        self._watcher = threading.Thread(target=self._watch, args=(cancel,), daemon=True)
        self._watcher.start()

    def result(self) -> Baseline[Any]:
        """Wait for the end. `stopped_by` is `None` after a crash or a skip."""
        if self._watcher is not None:
            self._watcher.join()
        if self._listener_error is not None:
            raise self._listener_error
        report = self._report()
        if self._best is None:
            return self._baseline(report, objective=None, solution=None)
        try:
            objective = self._problem.check(self._best.solution)
        except InputError as error:
            invalid = _Report(Claim(message=f"its solution was invalid: {error}"), report.seconds, stopped_by=None)
            return self._baseline(invalid, objective=None, solution=None)
        return self._baseline(report, objective, self._best.solution)

    def _watch(self, cancel: threading.Event) -> None:
        """Pass a cancel on to the child, and kill one that does not end in time."""
        began = perf_counter()
        deadline = began + (1 + _OVERRUN_SHARE) * self._request.seconds + _OVERRUN_SECONDS
        while perf_counter() < deadline:
            if self._ended.wait(min(_POLL_SECONDS, deadline - perf_counter())):
                break
            if cancel.is_set() and not self._cancelled and perf_counter() < deadline:
                self._cancelled = True
                self._child.stop()
                deadline = min(deadline, perf_counter() + _CANCEL_GRACE_SECONDS)
        self._watched_seconds = perf_counter() - began
        self._close()

    def _close(self) -> None:
        with self._lock:
            self._closed = True
            if self._ending is None:
                self._child.kill()

    def _receive(self, message: Message) -> None:
        with self._lock:
            if self._closed:
                return
            if not isinstance(message, Progress):
                self._ending = message
                self._ended.set()
            elif isinstance(message.value, Offer):
                self._accept(message.value)
            else:
                self._settings = message.value

    def _accept(self, offer: Offer) -> None:
        found = offer.improvement
        solution = self._problem.as_solution(found.solution)
        self._best_is_start = offer.is_start
        if self._best is not None and found.objective == self._best.objective:  # it won a tie, and is no news
            self._best = replace(self._best, solution=solution)
            return
        self._best = replace(found, solution=solution)
        self.history.append(replace(found, solution=None))
        if self._listener is None or self._listener_error is not None:
            return
        try:
            self._listener(self._best)
        except Exception as error:  # `result` raises it on the caller's thread
            self._listener_error = error

    def _report(self) -> _Report:
        match self._ending:
            case Returned(ortools_child.Finished(claim, seconds)):
                return _Report(claim, seconds, self._limit_in_effect())
            case Raised(Skipped() as reason):
                return _Report(Claim(message=f"skipped: {reason}"), seconds=None, stopped_by=None)
            case Raised(cause) | Died(cause):
                return _Report(Claim(message=f"it crashed: {cause}"), self._watched_seconds, stopped_by=None)
        if self._cancelled:
            return _Report(Claim(), self._watched_seconds, "cancelled")
        if self._watcher is None:
            return _Report(Claim(message="it did not start"), seconds=None, stopped_by=None)
        overran = Claim(message="it overran its time limit and was stopped")
        return _Report(overran, self._watched_seconds, self._limit_in_effect())

    def _limit_in_effect(self) -> StoppedBy:
        if self._cancelled:
            return "cancelled"
        if self._plan.baseline_shortened:
            return "deadline"
        return "time_limit"

    def _baseline(self, report: _Report, objective: float | None, solution: Solution | None) -> Baseline[Any]:
        """`objective` is that of the checked `solution`."""
        claim = report.claim
        status = _status(claim, objective)
        bound = None
        if status == "optimal":
            bound = objective
        elif claim.bound is not None:
            bound = int_if_whole(claim.bound)

        stopped_by = report.stopped_by
        if status in ("optimal", "infeasible") or claim.exhausted:
            stopped_by = "proof"
        elif stopped_by is not None and self._meets_target(objective):
            stopped_by = "target"

        outcome: BaselineOutcome = "answered"
        if status == "unknown":
            outcome = "no_solution"
        elif self._best_is_start and stopped_by != "proof":
            outcome = "start_only"

        solver = kinds.KINDS[self._problem.kind].baseline_solver
        return Baseline(
            solver=solver,
            version=version(),
            settings=self._settings,
            threads=self._plan.threads if solver == "cp_sat" else 1,  # the other solvers use only one
            status=status,
            stopped_by=stopped_by,
            objective=objective,
            solution=solution,
            bound=bound,
            seconds=report.seconds,
            message=claim.message,
            outcome=outcome,
        )

    def _meets_target(self, objective: float | None) -> bool:
        target = self._request.target
        if objective is None or target is None:
            return False
        return not better(target, objective, self._problem.maximizing)


def _status(claim: Claim, objective: float | None) -> Status:
    if objective is not None:
        meets_bound = claim.bound is not None and same(int_if_whole(claim.bound), objective)
        if claim.optimal or meets_bound:
            return "optimal"
    if claim.infeasible:
        return "infeasible"
    return "unknown" if objective is None else "feasible"
