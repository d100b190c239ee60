"""What a batch needs of the place where it solves, and the simplest such place: this process."""

import asyncio
import threading
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from typing import Any

from hopsolve.plan import Plan
from hopsolve.solve import run
from hopsolve_api import Improvement, Problem, Result
from hopsolve_api.options import Options

Listener = Callable[[Improvement[Any]], None] | None


class Solver(ABC):
    sees_names = False  # a worker gets a problem without its labels and its dates

    def __init__(self, parallel: int | None) -> None:
        self.parallel = 1 if parallel is None else parallel  # how many solves it takes at once
        self._stops: set[Callable[[], object]] = set()  # one for each running solve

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

    async def _stoppable(self, solving: Awaitable[Result[Any]], stop: Callable[[], object]) -> Result[Any]:
        self._stops.add(stop)
        try:
            return await solving
        finally:
            self._stops.remove(stop)


class Here(Solver):
    sees_names = True

    async def solve(self, problem: Problem[Any], options: Options, listener: Listener) -> Result[Any]:
        cancel = threading.Event()
        solving = asyncio.to_thread(run, problem, options, Plan.of(problem, options), cancel, listener)
        return await self._stoppable(solving, cancel.set)
