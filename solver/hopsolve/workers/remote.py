"""What runs on a Dask worker. The solve itself is in a child process, so a crash or a stuck solve costs only that."""

import asyncio
import pickle
import queue
from collections.abc import Iterator
from time import monotonic
from typing import Any

import distributed

from hopsolve.isolation import Child, Message, Spares
from hopsolve.machine import available_cores
from hopsolve.workers.base import STOP_SECONDS, task_name
from hopsolve_api.version import __version__

STARTED = Message("progress", None)

_POLL_SECONDS = 0.02
_children = Spares()


class WarmChildren(distributed.WorkerPlugin):  # type: ignore[misc]
    name = "hopsolve"
    idempotent = True

    async def setup(self, worker: Any) -> None:
        children = [await asyncio.to_thread(_warm_child) for _ in range(worker.state.nthreads)]
        for child in children:
            _children.put(child)


def _warm_child() -> Child:
    for _ in range(2):  # the spare one may be past use
        child = _children.take()
        child.wait_for(task_name("begin"), 0)
        if (ending := child.wait_for(task_name("warm_up"))).type == "returned":
            return child
        child.kill()
    raise RuntimeError(f"a solver process failed to start: {ending.value}")


def run(version: str, task: str, pickled_arguments: bytes, slots_by_host: dict[str, int]) -> None:
    if version != __version__:
        raise RuntimeError(f"a Dask worker has Hopsolve {__version__}, but its client has {version}")
    worker = distributed.get_worker()
    state = worker.state.tasks[worker.get_current_task()]
    messages = distributed.Queue(state.key, client=distributed.get_client())
    child, ending = _warm_child(), None
    try:
        messages.put(pickle.dumps(STARTED))
        arguments = pickle.loads(pickled_arguments)
        if task == "solve":  # the last argument is its cores
            arguments = (*arguments[:-1], max(1, available_cores() // slots_by_host.get(worker.ip, 1)))
        for message in _replies(child, task, arguments, state):
            ending = message.type
            messages.put(pickle.dumps(message, protocol=5))
    finally:
        messages.close()
        if ending in ("returned", "raised"):
            _children.put(child)
        else:
            child.kill()


def _replies(child: Child, task: str, arguments: tuple[Any, ...], state: Any) -> Iterator[Message]:
    """Dask lets a task run on when its future is released, by choice or because the client died. This one stops."""
    replies, kill_at = queue.SimpleQueue[Message](), None
    child.call(task_name(task), arguments, replies.put)
    while kill_at is None or monotonic() < kill_at:
        if kill_at is None and state.state == "cancelled":
            child.stop()
            kill_at = monotonic() + STOP_SECONDS
        try:
            yield (message := replies.get(timeout=_POLL_SECONDS))
        except queue.Empty:
            continue
        if message.type != "progress":
            return
