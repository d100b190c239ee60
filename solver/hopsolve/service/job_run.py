"""Runs one stored job to its end, saving its best answer on the way."""

import asyncio
import logging
import time
from typing import Any

from hopsolve.service import metrics
from hopsolve.service.errors import as_refusal
from hopsolve.service.intake import Intake, aside
from hopsolve.service.ledger import Ledger, answer_of
from hopsolve.service.store import Answer, Stored
from hopsolve.workers.solving import Solve
from hopsolve_api import wire
from hopsolve_api.jobs import JobState

_SAVE_SECONDS = 0.2  # between two saves of a better answer
_CLOCK_SECONDS = 1.0  # between two saves of the time alone
_RETRY_SECONDS = 2.0

log = logging.getLogger("hopsolve")


class JobRun:
    """Cancelling the task that runs it puts the job back in the queue."""

    def __init__(self, stored: Stored, ledger: Ledger, intake: Intake) -> None:
        self.id, self.size = stored.id, len(stored.request)
        self._ledger, self._intake = ledger, intake
        self.solve: Solve | None = None
        self.started = asyncio.Event()
        self.task = asyncio.create_task(self._run(stored))

    async def _run(self, stored: Stored) -> None:
        saving = asyncio.create_task(self._keep_saving())
        state: JobState
        try:
            self.solve = solve = await aside(self.size, lambda: self._loaded(stored))
            result = await solve.run()
            saving.cancel()
            metrics.count(result)
            answer: Answer | None = await aside(self.size, lambda: answer_of(result))
            state, error, seconds = "cancelled" if result.cancelled else "done", None, result.seconds
        except asyncio.CancelledError:
            saving.cancel()
            await self._save("queued", with_answer=True)
            raise
        except Exception as failure:
            saving.cancel()
            await self._save("running", with_answer=True)
            state, error, answer = "failed", str(as_refusal(failure)), None
            seconds = self.solve.seconds if self.solve else stored.seconds
        await self._end(state, answer, error=error, seconds=seconds)

    def _loaded(self, stored: Stored) -> Solve:
        request = self._intake.read("SubmitJob", stored.request, strict=False)  # it has been accepted
        solve = self._intake.solve(request["problem"], request["options"], awaited=False)
        solve.interim.restore(wire.Reader().result(stored.result), stored.seconds)
        solve.is_job, solve.crashes, solve.on_start = True, stored.crashes, self.started.set
        return solve

    async def _keep_saving(self) -> None:
        await self.started.wait()
        assert self.solve is not None
        saved, saved_at = dict(self.solve.interim.best), 0.0
        while True:
            began, best = time.monotonic(), dict(self.solve.interim.best)
            improved = any(found is not saved.get(source) for source, found in best.items())
            if (improved or began - saved_at >= _CLOCK_SECONDS) and await self._save("running", improved):
                saved, saved_at = best, began
            await asyncio.sleep(max(_SAVE_SECONDS, 10 * (time.monotonic() - began)))

    async def _save(self, state: JobState, with_answer: bool) -> bool:
        if (solve := self.solve) is None or not self.started.is_set():
            return False
        seconds, answer = solve.seconds, None
        try:
            if with_answer:
                result = solve.interim.result(None, seconds)
                answer = await aside(self.size, lambda: answer_of(result))
            await self._ledger.update(self.id, state, answer, seconds=seconds, crashes=solve.crashes)
        except Exception as error:
            log.error("A job's progress was not saved", extra={"job": self.id, "cause": str(error)})
            return False
        return True

    async def _end(self, state: JobState, answer: Answer | None, **columns: Any) -> None:
        """The answer waits in memory for as long as the disk is full."""
        while True:
            try:
                return await self._ledger.update(self.id, state, answer, **columns)
            except Exception as error:
                log.error("A job's end was not saved yet", extra={"job": self.id, "cause": str(error)})
                await asyncio.sleep(_RETRY_SECONDS)
