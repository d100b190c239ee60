"""What a server says of its jobs and of itself."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from hopsolve_api.results import Result

JobState = Literal["queued", "running", "done", "cancelled", "failed"]


@dataclass(frozen=True)
class Job:
    id: str
    request_id: str | None
    name: str | None
    kind: str
    state: JobState
    create_time: datetime
    end_time: datetime | None
    seconds: float  # that it has run
    objective: float | None  # our best so far
    baseline_objective: float | None
    error: str | None
    result: Result[Any] | None = None  # the final one, or the best so far

    @property
    def ended(self) -> bool:
        return self.state not in ("queued", "running")


@dataclass(frozen=True)
class JobPage:
    jobs: list[Job]
    next_page_token: str  # empty on the last page


@dataclass(frozen=True)
class Limits:
    message_bytes: int
    problem_size: int
    time_limit: float
    memory_bytes: int
    queued_calls: int
    queued_bytes: int
    queued_jobs: int
    retention_days: float


@dataclass(frozen=True)
class ServerInfo:
    version: str
    processor: str
    cores: int
    gpus: list[str]
    workers: int
    limits: Limits
