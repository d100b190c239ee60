"""The places where a batch can solve: this process, a pool of workers, or a server."""

import asyncio
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import aclosing, suppress
from time import monotonic
from typing import Any

import hopsolve_api
from hopsolve.machine import available_cores
from hopsolve.plan import Plan
from hopsolve.solve import run
from hopsolve.workers.interim import Interim
from hopsolve.workers.pool import Cluster, Pool
from hopsolve.workers.solving import Solve
from hopsolve_api import Improvement, Problem, Result, ServerError
from hopsolve_api.options import Options

Listener = Callable[[Improvement[Any]], None] | None


class Solver(ABC):
    def __init__(self, parallel: int | None) -> None:
        self.parallel = parallel or 1
        self._stops: set[Callable[[], object]] = set()  # of the running solves

    async def open(self) -> None:  # noqa: B027 (optional)
        pass

    async def close(self) -> None:  # noqa: B027 (optional)
        pass

    @abstractmethod
    async def solve(self, problem: Problem[Any], options: Options, listener: Listener) -> Result[Any]:
        """`listener` may be called on any thread."""

    def stop(self) -> None:
        """Have the running solves return their best so far."""
        for stop in list(self._stops):
            stop()

    async def _stoppable(self, work: Any, stop: Callable[[], object]) -> Result[Any]:
        self._stops.add(stop)
        try:
            result: Result[Any] = await work
        finally:
            self._stops.remove(stop)
        return result


class Here(Solver):
    async def solve(self, problem: Problem[Any], options: Options, listener: Listener) -> Result[Any]:
        cancel = threading.Event()
        solving = asyncio.to_thread(run, problem, options, Plan.of(problem, options), cancel, listener)
        return await self._stoppable(solving, cancel.set)


class OnPool(Solver):
    """Local solves divide the cores evenly. A cluster gets a solve for each of its workers by default."""

    def __init__(self, parallel: int | None, cluster: Cluster | None) -> None:
        super().__init__(parallel)
        self._pool, self._fills_pool = Pool(self.parallel, cluster, serving=False), parallel is None
        self._cores = None if cluster else max(1, available_cores() // self.parallel)

    async def open(self) -> None:
        await self._pool.start()
        self.parallel = self._pool.admission.workers if self._fills_pool else self.parallel

    async def close(self) -> None:
        await self._pool.close()

    async def solve(self, problem: Problem[Any], options: Options, listener: Listener) -> Result[Any]:
        self._pool.require_device(options.device)
        solve = Solve(self._pool, problem, options, self._cores)
        solve.on_improvement = listener
        return await self._stoppable(solve.run(), solve.cancel)


class OnServer(Solver):
    def __init__(self, parallel: int | None, address: str, insecure: bool) -> None:
        super().__init__(parallel)
        self._client = hopsolve_api.AsyncClient(address, insecure=insecure)

    async def open(self) -> None:
        await self._client.info()  # so that a wrong address or token is reported once

    async def close(self) -> None:
        await self._client.close()

    async def solve(self, problem: Problem[Any], options: Options, listener: Listener) -> Result[Any]:
        interim, began = Interim(problem, options, Plan.of(problem, options)), monotonic()
        following = asyncio.create_task(self._follow(problem, options, interim, listener))
        with suppress(asyncio.CancelledError):
            return await self._stoppable(following, following.cancel)
        return interim.result("cancelled", monotonic() - began)

    async def _follow(
        self, problem: Problem[Any], options: Options, interim: Interim, listener: Listener
    ) -> Result[Any]:
        while True:
            try:
                async with aclosing(self._client.stream(problem, **vars(options))) as events:
                    async for event in events:
                        if isinstance(event, Result):
                            return event
                        if interim.add(event) and listener:
                            listener(event)
                raise ServerError("the server sent no result")
            except ServerError as error:
                if error.retry_after is None:
                    raise
                await asyncio.sleep(error.retry_after)
