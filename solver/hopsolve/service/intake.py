"""Reads requests within the server's limits, without holding up other calls."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from hopsolve import kinds
from hopsolve.service import metrics
from hopsolve.workers.admission import Busy
from hopsolve.workers.pool import Pool
from hopsolve.workers.solving import Solve
from hopsolve_api import wire
from hopsolve_api.errors import InputError
from hopsolve_api.jobs import Limits
from hopsolve_api.options import Options
from hopsolve_api.problems.base import Problem

T = TypeVar("T")

MOST_SLOW_ARRIVALS = 8
QUICK_BYTES = 1 << 14  # up to here, a thread would cost more than the work
_FREE_TRANSFER_SECONDS = 0.02
_LABEL_SECONDS = 2e-6


async def aside(size: float, work: Callable[[], T]) -> T:
    """Do work on `size` bytes in another thread, unless it is quick."""
    return work() if size <= QUICK_BYTES else await asyncio.to_thread(work)


class Intake:
    def __init__(self, pool: Pool, limits: Limits) -> None:
        self._pool, self._limits, self._held = pool, limits, 0
        self._slow_arrivals: set[asyncio.Timeout] = set()
        metrics.queued_bytes.set_function(lambda: self._held)

    async def arrival(self, reading: Awaitable[T]) -> T:
        """A request's size is known only once it is here. Those that take long are large, and only a few may."""
        loop = asyncio.get_running_loop()

        def is_slow() -> None:
            if len(self._slow_arrivals) < MOST_SLOW_ARRIVALS:
                self._slow_arrivals.add(timer)
            else:
                timer.reschedule(loop.time() + 0.2)  # it may only be the event loop that was held up

        timer, watch = asyncio.timeout(None), loop.call_later(0.3, is_slow)
        try:
            async with timer:
                return await reading
        except TimeoutError:
            raise Busy("too many large requests are arriving at once", 1) from None
        finally:
            watch.cancel()
            self._slow_arrivals.discard(timer)

    @contextmanager
    def holding(self, size: int) -> Iterator[None]:
        """Count a request against the queue's bytes. Large ones leave a quarter of them to the small."""
        limit = self._limits.queued_bytes
        if self._held and self._held + size > (limit if size <= limit / 64 else 0.75 * limit):
            raise Busy(f"the queue is full, with {self._held:,} bytes waiting", self._pool.admission.next_ending())
        self._held += size
        try:
            yield
        finally:
            self._held -= size

    def read(self, method: str, request: bytes, *, strict: bool = True) -> dict[str, Any]:
        """With `strict`, a field that this version does not know is refused."""
        return wire.Reader(largest=self._limits.problem_size).read(f"{method}Request", request, strict=strict)

    def solve(self, problem: Problem[Any], options: Options, *, awaited: bool) -> Solve:
        """For a caller that is waiting, sending the problem and its result comes out of the time limit."""
        solve, longest = Solve(self._pool, problem, options), self._limits.time_limit
        shortest, limit = solve.plan.shortest, solve.plan.seconds
        if (asked := max(options.time_limit or 0, shortest)) > longest:
            raise InputError(f"the solve takes a time limit of {asked:g} s, over this server's limit of {longest:g} s")
        transfer = _transfer_seconds(problem) if awaited else 0
        needed = float(f"{1.05 * (shortest + transfer):.2g}")
        if options.time_limit and transfer and limit < needed:
            raise InputError(f"time_limit is {limit:g} s; a problem of this size needs {needed} s over gRPC")
        if solve.plan.time_limit and (left := min(limit - transfer, longest)) < limit:
            solve = Solve(self._pool, problem, replace(options, time_limit=max(left, shortest)))
        solve.longest = longest
        return solve


def _transfer_seconds(problem: Problem[Any]) -> float:
    labels = sum(len(labels or ()) for labels in problem.all_labels().values())
    return max(0.0, kinds.effort(problem).transfer + _LABEL_SECONDS * labels - _FREE_TRANSFER_SECONDS)
