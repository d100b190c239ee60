"""The store as the event loop uses it: on a thread of its own, and with word of each change to a job."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any, ParamSpec, TypeVar
from weakref import WeakValueDictionary

from hopsolve.service import metrics
from hopsolve.service.store import Answer, Store
from hopsolve_api import wire
from hopsolve_api.jobs import JobState
from hopsolve_api.results import Result

P = ParamSpec("P")
T = TypeVar("T")


def answer_of(result: Result[Any]) -> Answer:
    objectives = (result.objective, result.baseline.objective if result.baseline else None)
    return Answer(wire.write_result(result), *(None if value is None else float(value) for value in objectives))


class Ledger:
    def __init__(self, store: Store) -> None:
        self.store, self._thread = store, ThreadPoolExecutor(1)
        self._changes: WeakValueDictionary[str, asyncio.Event] = WeakValueDictionary()
        metrics.open_jobs.set(store.open_count())

    async def do(self, work: Callable[P, T], *arguments: P.args, **options: P.kwargs) -> T:
        """Work is done in the order that it is asked for."""
        return await asyncio.get_running_loop().run_in_executor(self._thread, partial(work, *arguments, **options))

    async def update(self, job_id: str, state: JobState, answer: Answer | None = None, **columns: Any) -> None:
        changed = await self.do(self.store.update, job_id, state, answer, **columns)
        self.announce(job_id)
        if changed and state not in ("queued", "running"):
            metrics.open_jobs.dec()
            metrics.ended_jobs.labels(state).inc()
            fields = {"job": job_id, "state": state, "error": columns.get("error")}
            logging.getLogger("hopsolve").info("Job ended", extra=fields)

    def next_change(self, job_id: str) -> asyncio.Event:
        return self._changes.setdefault(job_id, asyncio.Event())

    def announce(self, job_id: str) -> None:
        if event := self._changes.pop(job_id, None):
            event.set()

    def announce_all(self) -> None:
        for job_id in list(self._changes):
            self.announce(job_id)

    async def close(self) -> None:
        await self.do(self.store.close)
        self._thread.shutdown()
