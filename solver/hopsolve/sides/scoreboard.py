"""Keeps the best that our side has found across its threads, checks it, and tells the caller."""

import threading
from collections.abc import Callable
from dataclasses import replace
from time import perf_counter
from typing import Any, NamedTuple

from hopsolve.kinds.base import Model
from hopsolve.search.candidate import Candidate
from hopsolve.sides.standing import Standing
from hopsolve_api.errors import InputError
from hopsolve_api.objectives import better
from hopsolve_api.problems.base import Problem, Solution
from hopsolve_api.results import Improvement

Listener = Callable[[Improvement[Any]], None]

# Checking and sending improvements may take this long. Beyond that, only the latest best is sent.
_FREE_SENDING_SECONDS = 0.01
_SENDING_SHARE = 1 / 30  # of the time so far


class Checked(NamedTuple):
    objective: float  # on the caller's own numbers
    solution: Solution


class Scoreboard:
    def __init__(self, problem: Problem[Any], model: Model[Any, Any], began: float, listener: Listener | None) -> None:
        self.standing = Standing(problem.maximizing, problem.rounding, tiebreak_bound=model.tiebreak_bound)
        self.history: list[Improvement[Any]] = []
        self.lock = threading.RLock()
        self._problem = problem
        self._model = model
        self._began = began
        self._listener = listener
        self._last_checked: tuple[object, Checked] | None = None  # a candidate's state, and what its check found
        self._last_sent: float | None = None
        self._sending_seconds = 0.0

    def offer(self, candidate: Candidate) -> None:
        with self.lock:
            seconds = perf_counter() - self._began
            former = self.standing.best
            if self.standing.offer(candidate) and (former is None or former.objective != candidate.objective):
                self.history.append(Improvement("hopfield", seconds, candidate.objective))
            if self._listener is None or self.standing.best is None:
                return
            if self._sending_seconds < _FREE_SENDING_SECONDS + _SENDING_SHARE * seconds:
                self.send(self.checked(self.standing.best))
                self._sending_seconds += perf_counter() - self._began - seconds

    def checked(self, candidate: Candidate) -> Checked:
        with self.lock:
            if self._last_checked is not None:
                state, checked = self._last_checked
                if state is candidate.state:
                    return checked
            solution = self._problem.as_solution(self._model.solution(candidate.state))
            try:
                checked = Checked(self._problem.check(solution), solution)
            except InputError as error:
                raise RuntimeError(f"the solver made an invalid solution: {error}") from error
            self._last_checked = (candidate.state, checked)
            return checked

    def broken_rule(self, candidate: Candidate) -> str | None:
        """Return what the problem's own check says against a candidate."""
        try:
            self._problem.check(self._model.solution(candidate.state))
        except InputError as error:
            return str(error)
        return None

    def send(self, checked: Checked) -> None:
        """Tell the listener, if this is better than what it has heard."""
        if self._listener is None:
            return
        if self._last_sent is None or better(checked.objective, self._last_sent, self._problem.maximizing):
            self._last_sent = checked.objective
            self._listener(replace(self.history[-1], objective=checked.objective, solution=checked.solution))
