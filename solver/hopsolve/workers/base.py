"""What local and remote workers have in common."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable
from contextlib import AbstractAsyncContextManager
from typing import Any

from hopsolve.isolation import Message

STOP_SECONDS = 1.0  # a worker that is asked to stop is replaced after this long


class WorkerDied(Exception):
    pass


class Unreachable(WorkerDied):
    """The task never started, so it is not to blame."""


def task_name(task: str) -> str:
    return f"hopsolve.workers.tasks:{task}"


class Worker(ABC):
    """Runs one function of `tasks` at a time."""

    def __init__(self) -> None:
        self.busy = False
        self.shares_gpu = False  # with another running task
        self._messages: asyncio.Queue[Message] = asyncio.Queue()

    @abstractmethod
    async def start(self, task: str, *arguments: Any) -> None:
        """Return once it runs."""

    @abstractmethod
    def stop(self) -> None:
        """Ask the task to return early."""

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

    async def finish(self) -> Any:
        last = None
        async for reply in self.replies():
            last = reply
        return last

    async def call(self, task: str, *arguments: Any) -> Any:
        await self.start(task, *arguments)
        return await self.finish()


class Workers(ABC):
    @property
    @abstractmethod
    def gpus(self) -> list[str]:
        """The names of those that solves can use."""

    @abstractmethod
    async def start(self, resized: Callable[[int], None]) -> None:
        """Return once the workers are warm. `resized` is told when their number changes."""

    @abstractmethod
    def lend(
        self, *, baseline: bool = False, gpu: bool = False, cpu_will_do: bool = True
    ) -> AbstractAsyncContextManager[Worker]:
        """Lend a worker for a task that uses these. Leaving the block stops a task that still runs."""

    @abstractmethod
    async def close(self) -> None: ...
