"""A pool of warm worker processes on this machine."""

import asyncio
import contextlib
import logging
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterator, Coroutine
from typing import Any

from hopsolve.isolation import Child, Message

_TASKS = "hopsolve.workers.tasks"
_STOP_SECONDS = 2.0  # a worker that is asked to stop is replaced after this long

log = logging.getLogger("hopsolve")


class WorkerDied(Exception):
    pass


class Worker:
    """A child process, for use from asyncio."""

    def __init__(self) -> None:
        self.child = Child()
        self.busy = False
        self._messages: asyncio.Queue[Message] = asyncio.Queue()

    def start(self, task: str, *arguments: Any) -> None:
        loop = asyncio.get_running_loop()

        def deliver(message: Message) -> None:
            with contextlib.suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(self._messages.put_nowait, message)

        self.busy = True
        self.child.call(f"{_TASKS}:{task}", arguments, deliver)

    async def replies(self) -> AsyncGenerator[Any, None]:
        """Yield the running task's progress, then what it returns."""
        while self.busy:
            message = await self._messages.get()
            self.busy = message.type == "progress"
            if message.type == "raised":
                raise message.value
            if message.type == "died":
                raise WorkerDied(f"the worker crashed: {message.value}")
            yield message.value

    async def finish(self) -> None:
        async for _ in self.replies():
            pass


class LocalPool:
    """One worker per core. Calls start in order of arrival, once the cores that they need are free."""

    def __init__(self, cores: int) -> None:
        self._size = self._free_cores = cores
        self._idle: list[Worker] = []
        self._workers: set[Worker] = set()
        self._waiting: deque[tuple[int, asyncio.Future[Worker]]] = deque()
        self._chores: set[asyncio.Task[None]] = set()

    async def start(self) -> None:
        await self._add_worker()  # alone, so that kernels are compiled only once
        await asyncio.gather(*(self._add_worker() for _ in range(self._size - 1)))

    def close(self) -> None:
        for chore in self._chores:
            chore.cancel()
        for worker in self._workers:
            worker.child.kill()

    @contextlib.asynccontextmanager
    async def worker(self, cores: int) -> AsyncIterator[Worker]:
        """Lend a worker. Leaving the block stops a task that it is still running."""
        cores = min(cores, self._size)
        turn: asyncio.Future[Worker] = asyncio.get_running_loop().create_future()
        self._waiting.append((cores, turn))
        try:
            self._dispatch()
            yield await turn
        finally:
            if turn.done() and not turn.cancelled():
                self._spawn(self._take_back(turn.result(), cores))
            else:
                turn.cancel()
                self._dispatch()

    def _dispatch(self) -> None:
        for worker in [worker for worker in self._idle if not worker.child.alive]:
            self._idle.remove(worker)
            self._spawn(self._replace(worker))
        while self._waiting:
            cores, turn = self._waiting[0]
            if not turn.cancelled():
                if not self._idle or cores > self._free_cores:
                    return
                self._free_cores -= cores
                turn.set_result(self._idle.pop())
            self._waiting.popleft()

    async def _take_back(self, worker: Worker, cores: int) -> None:
        if worker.busy:
            worker.child.stop()
            with contextlib.suppress(Exception):  # nobody is left to hear how it ended
                await asyncio.wait_for(worker.finish(), _STOP_SECONDS)
        self._free_cores += cores
        if worker.busy or not worker.child.alive:
            self._spawn(self._replace(worker))
        else:
            self._idle.append(worker)
        self._dispatch()

    async def _replace(self, worker: Worker) -> None:
        worker.child.kill()
        self._workers.discard(worker)
        while True:
            try:
                return await self._add_worker()
            except Exception:
                log.exception("A worker failed to start")
                await asyncio.sleep(1)

    async def _add_worker(self) -> None:
        worker = Worker()
        self._workers.add(worker)
        worker.start("warm_up")
        try:
            await worker.finish()
        except BaseException:
            worker.child.kill()
            self._workers.discard(worker)
            raise
        self._idle.append(worker)
        self._dispatch()

    def _spawn(self, chore: Coroutine[None, None, None]) -> None:
        task = asyncio.create_task(chore)
        self._chores.add(task)
        task.add_done_callback(self._chores.discard)
