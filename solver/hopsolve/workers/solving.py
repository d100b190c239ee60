"""One solve on a pool: it waits its turn, outlasts crashes of its worker, and ends on time whatever the worker does."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import replace
from typing import Any

from hopsolve import kinds
from hopsolve.machine import available_cores
from hopsolve.plan import Plan, within_cores
from hopsolve.workers.admission import Ticket
from hopsolve.workers.base import Unreachable, Worker, WorkerDied
from hopsolve.workers.interim import Interim
from hopsolve.workers.pool import Pool
from hopsolve_api.options import Anneal, Options
from hopsolve_api.problems.base import Problem
from hopsolve_api.results import Improvement, Result, StoppedBy

MOST_CRASHES = 3
_CANCEL_SECONDS = 0.11  # for the worker's own result; after that, the improvements that it has sent must do
_SENDING_SECONDS = 0.025
_WARM_SETUP_SECONDS, _COLD_SETUP_SECONDS = 10, 300

log = logging.getLogger("hopsolve")


class Solve:
    """Making one refuses bad input. Set the attributes that you need, then call `run`."""

    def __init__(self, pool: Pool, problem: Problem[Any], options: Options, cores: int | None = None) -> None:
        """It takes up to `cores`, or the whole machine."""
        options = options if pool.remote else within_cores(options, cores or available_cores())
        self._pool, self.problem, self.options, self._effort = pool, problem, options, kinds.effort(problem)
        self.plan = Plan.of(problem, options, cores=cores, memory=pool.memory)
        self.interim = Interim(problem, options, self.plan)
        self.deadline = math.inf  # on the wall clock
        self.longest = math.inf  # the seconds that a solve under `steps` alone may run
        self.is_job = False
        self.crashes, self.has_started = 0, False
        self.on_start: Callable[[], None] = lambda: None
        self.on_improvement: Callable[[Improvement[Any]], None] | None = None
        self._worker: Worker | None = None
        self._started: float | None = None  # of the running attempt
        self._queued = self._queue_seconds = 0.0
        self._cancelled = False
        self._timer: asyncio.Timeout | None = None
        self._timer_means: StoppedBy | None = None

    @property
    def seconds(self) -> float:
        return self.interim.earlier_seconds + (0 if self._started is None else time.monotonic() - self._started)

    @property
    def seconds_left(self) -> float:
        """Under `steps` an interrupted solve starts again, as it must give the same answer."""
        return self.plan.seconds - self.seconds + (self.interim.earlier_seconds if self.options.steps else 0)

    def cancel(self) -> None:
        """Have `run` return the best so far."""
        self._cancelled = True
        if self._worker:
            self._worker.stop()
        self._give_up_in(_CANCEL_SECONDS - 3 * self._effort.finish if self._worker else 0, "cancelled")

    async def run(self) -> Result[Any]:
        """Raises `Busy` if it gets no turn, and `WorkerDied` after too many crashes."""
        ticket, self._queued = self._ticket(), time.monotonic()
        patience = self.deadline - time.time() - self.plan.shortest - 2 * _SENDING_SECONDS
        async with AsyncExitStack() as turn:  # it is kept across crashes
            result = await self._unless_given_up(
                lambda: turn.enter_async_context(self._pool.admission.turn(ticket, patience))
            )
            while result is None:
                try:
                    result = await self._unless_given_up(lambda: self._on_a_worker(ticket))
                except WorkerDied as error:
                    self._count(error)
                    await asyncio.sleep(0.1)  # whatever killed it may have killed the idle ones
        return replace(result, run=replace(result.run, queue_seconds=self._queue_seconds))

    def _count(self, error: WorkerDied) -> None:
        if isinstance(error, Unreachable):
            return
        self.crashes += 1
        self._pool.on_crash()
        log.warning("A worker crashed", extra={"cause": str(error), "crashes": self.crashes})
        self.interim.interrupt(self.seconds)
        self._started, self._queued = None, time.monotonic()
        if self.crashes >= MOST_CRASHES and not self._cancelled:
            raise WorkerDied(f"{error}; the solve was tried {self.crashes} times") from None

    async def _unless_given_up(self, work: Callable[[], Awaitable[Result[Any] | None]]) -> Result[Any] | None:
        """Return what the work returns or, once the timer is up, the best so far."""
        if self._cancelled:
            return self.interim.result("cancelled", self.seconds)
        try:
            async with asyncio.timeout(None) as self._timer:
                return await work()
        except TimeoutError:
            if self._timer_means is None:
                raise WorkerDied("the worker stopped answering") from None
            return self.interim.result(self._timer_means, self.seconds)
        finally:
            self._timer = self._worker = None

    def _give_up_in(self, seconds: float, meaning: StoppedBy | None) -> None:
        timer, when = self._timer, asyncio.get_running_loop().time() + seconds
        if timer and not timer.expired() and when < (timer.when() or math.inf):
            timer.reschedule(when)
            self._timer_means = meaning

    async def _on_a_worker(self, ticket: Ticket) -> Result[Any]:
        pool, plan, options = self._pool, self.plan, self._remaining_options()
        self._give_up_in(self.deadline - time.time() - _SENDING_SECONDS, "deadline")
        gpu = plan.wants_gpu and (bool(pool.gpus) or options.device == "gpu")
        workers = pool.workers_for(ticket)
        async with workers.lend(baseline=options.baseline, gpu=gpu, cpu_will_do=options.device != "gpu") as worker:
            remote = pool.remote and not ticket.in_extra_slot
            if options.device == "auto" and (worker.shares_gpu or (remote and not gpu)):
                options = replace(options, device="cpu")
            if options.steps and not remote:  # whatever cores it was granted
                options = replace(options, threads=plan.threads)
            deadline = min(self.deadline, time.time() + self.longest if plan.time_limit is None else math.inf)
            stream = bool(self.on_improvement) or not ticket.short
            cores = None if remote else plan.available if options.steps else ticket.cores
            await worker.start("solve", self.problem.unlabelled(), options, deadline, stream, cores)
            self._worker, self._started, self.has_started = worker, time.monotonic(), True
            self._queue_seconds += self._started - self._queued
            self.on_start()
            setup = _WARM_SETUP_SECONDS if pool.serving else _COLD_SETUP_SECONDS
            self._give_up_in(min(2 * plan.seconds, deadline - time.time()) + setup, None)
            async for reply in worker.replies():
                if isinstance(reply, Result):
                    return self.interim.completed(_labelled(reply, self.problem))
                self._improved(reply)
        raise WorkerDied("the worker sent no result")

    def _remaining_options(self) -> Options:
        options, ours = self.options, self.interim.best.get("hopfield")
        initial = options.initial if ours is None or options.steps else ours.solution
        if initial is not None:
            options = replace(options, initial=self.problem.bare_solution(initial))
        if self.interim.earlier_seconds and options.steps is None:
            options = replace(options, time_limit=max(self.seconds_left, 2 * self.plan.shortest))
        return options

    def _ticket(self) -> Ticket:
        plan, options = self.plan, self.options
        most = 1 if self._pool.remote else plan.cores
        fewest = most if options.threads or options.steps or not self._pool.serving else min(most, 1 + options.baseline)
        expected = min(self.seconds_left, self.deadline - time.time(), self.longest)
        if self._effort.exact and options.polish and options.anneal == Anneal():
            expected = min(expected, (20 if options.baseline else 4) * plan.shortest)
        return Ticket(fewest, most, plan.memory, max(expected, 0), refusable=not self.is_job)

    def _improved(self, found: Improvement[Any]) -> None:
        if found.source == "hopfield":  # its clock has started, and there is an answer to fall back on
            left = self.seconds_left + 0.05 * self.plan.seconds
            left += time.monotonic() - (self._started or 0) - found.seconds  # the worker's setup does not count
            self._give_up_in(max(left, self.plan.shortest) + 0.25, "time_limit")
        new = self.interim.add(replace(found, solution=self.problem.as_solution(found.solution)))
        if new and self.on_improvement:
            self.on_improvement(new)


def _labelled(result: Result[Any], problem: Problem[Any]) -> Result[Any]:
    """Labels stay behind, as they may be many, or objects that no other process can load."""
    if not any(problem.all_labels().values()):
        return result
    sides = [side for side in (result, result.baseline) if side and side.solution]
    labelled = {id(side.solution): problem.as_solution(side.solution) for side in sides}

    def relabelled(side: Any) -> Any:
        return side and replace(side, solution=labelled.get(id(side.solution)))

    named: Result[Any] = replace(relabelled(result), baseline=relabelled(result.baseline), best=relabelled(result.best))
    return named
