"""What a solve returns. Attributes, JSON keys and proto fields have the same names; unknown is `None`."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass
from datetime import datetime
from os import PathLike
from typing import TYPE_CHECKING, Any, Generic, Literal, Self

from hopsolve_api.errors import InputError
from hopsolve_api.problems.base import Problem, S, Solution

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Status = Literal["optimal", "feasible", "infeasible", "unknown"]
StoppedBy = Literal["proof", "time_limit", "deadline", "steps", "target", "cancelled"]
Side = Literal["hopfield", "ortools"]
Winner = Literal["hopfield", "ortools", "tie"]
BaselineOutcome = Literal["answered", "start_only", "no_solution"]


@dataclass(frozen=True)
class NetworkReport:
    """What the network did, before any polish."""

    objective: float | None  # of the best decoded state
    neurons: int
    replicas: int  # per anneal, over all threads
    steps: int  # of the thread that took the most
    device: str
    seconds: float
    energy: list[float]  # along the anneal that gave `objective`


@dataclass(frozen=True)
class Baseline(Generic[S]):
    """What OR-Tools made of the same problem."""

    solver: str
    version: str
    settings: str | None
    threads: int
    status: Status
    stopped_by: StoppedBy | None
    objective: float | None
    solution: S | None
    bound: float | None
    seconds: float | None
    message: str | None
    outcome: BaselineOutcome | None = None  # whether its search gave the answer, or proved it


@dataclass(frozen=True)
class Comparison:
    """Our side against the baseline."""

    winner: Winner | None
    advantage: float | None  # our lead, over the larger absolute objective
    reason: str | None  # why there is no winner or no advantage


@dataclass(frozen=True)
class Best(Generic[S]):
    """The better side's answer, with either side's proof."""

    source: Side | None
    status: Status
    objective: float | None
    solution: S | None


@dataclass(frozen=True)
class Improvement(Generic[S]):
    """One side's new best. A streamed one carries its checked solution; one in `history` does not."""

    source: Side
    seconds: float
    objective: float
    solution: S | None = None


@dataclass(frozen=True)
class Run:
    """What was run, and how."""

    name: str | None
    kind: str
    hash: str  # the problem's `digest()`
    version: str
    processor: str
    seed: int
    threads: int
    time_limit: float | None
    steps: int | None
    queue_seconds: float  # the wait for a free worker
    setup_seconds: float  # one-off start-up, outside the time limit


@dataclass(frozen=True)
class Result(Generic[S]):
    """The outcome of a solve. Its first fields are our own side's; `best` is the answer to use."""

    status: Status
    reason: str | None  # why it is infeasible or unknown
    stopped_by: StoppedBy | None  # None in a job that is running or has failed
    objective: float | None
    solution: S | None
    bound: float | None
    seconds: float
    network: NetworkReport | None
    baseline: Baseline[S] | None
    comparison: Comparison
    best: Best[S]
    history: list[Improvement[S]]
    run: Run

    @classmethod
    def from_dict(cls, content: Mapping[str, Any], problem: Problem[S]) -> Self:
        """The inverse of `to_dict`, also after JSON. The solutions get the problem's labels, and are not checked."""

        def with_solution(part: Mapping[str, Any]) -> dict[str, Any]:
            solution = part.get("solution")
            return {**part, "solution": None if solution is None else problem.as_solution(solution)}

        parts = with_solution(content)
        if content["network"] is not None:
            parts["network"] = NetworkReport(**content["network"])
        if content["baseline"] is not None:
            parts["baseline"] = Baseline(**with_solution(content["baseline"]))
        parts["comparison"] = Comparison(**content["comparison"])
        parts["best"] = Best(**with_solution(content["best"]))
        parts["history"] = [Improvement(**with_solution(entry)) for entry in content["history"]]
        parts["run"] = Run(**content["run"])
        return cls(**parts).about(problem)

    @property
    def cancelled(self) -> bool:
        """Whether either side was cut short by its caller."""
        if self.baseline is not None and self.baseline.stopped_by == "cancelled":
            return True
        return self.stopped_by == "cancelled"

    def about(self, problem: Problem[S]) -> Self:
        """Remember the problem, for `plot`. It is no field, so it is not compared, copied or sent."""
        self.__dict__["_problem"] = problem
        return self

    @property
    def problem(self) -> Problem[S] | None:
        """The problem that was solved. A job's result does not have it, nor a copy of a result."""
        problem: Problem[S] | None = self.__dict__.get("_problem")
        return problem

    def plot(self, path: str | PathLike[str] | None = None, problem: Problem[S] | None = None) -> "Figure":
        """Return a Matplotlib figure of both answers and their progress, and save it if `path` is given.

        The result of a job needs to be given its `problem`. The client package alone needs its `plots` extra.
        """
        from hopsolve_api import plots  # which imports this module

        if problem is None:
            problem = self.problem
        if problem is None or problem.digest() != self.run.hash:
            raise InputError("plot needs the problem that this is the result of: plot(problem=...)")
        figure = plots.figure(problem, self)
        if path is not None:
            figure.savefig(path)
        return figure

    def __getstate__(self) -> dict[str, object]:
        """The fields alone, without the problem that `about` remembers."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def to_dict(self) -> dict[str, Any]:
        content: dict[str, Any] = _plain(self)
        return content

    def to_json(self) -> str:
        return to_json(self)


def to_json(value: object) -> str:
    """Return a result or a job as one line of JSON. Times, and labels that JSON cannot hold, are written as text."""
    return json.dumps(_plain(value), default=str, allow_nan=False)


def _plain(value: object) -> Any:
    """Turn records into dictionaries. Unlike `dataclasses.asdict`, it does not copy a solution's long lists."""
    if isinstance(value, Solution):
        return {name: member for name, member in vars(value).items() if member is not None}
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, datetime):
        return value.isoformat()
    if isinstance(value, list):
        return [_plain(item) for item in value]
    return value


@dataclass(frozen=True)
class Verdict:
    """What a check makes of a solution."""

    valid: bool
    objective: float | None
    reason: str | None  # the rule that it breaks

    @classmethod
    def of(cls, problem: Problem[Any], solution: Any) -> Self:
        try:
            return cls(valid=True, objective=problem.check(solution), reason=None)
        except InputError as broken:
            return cls(valid=False, objective=None, reason=str(broken))
