"""Runs a function in a warm child process that can be killed.

Children are fresh interpreters. Forking is unsafe beside threads, gRPC or CUDA, and `multiprocessing`'s
spawn runs the caller's script again.
"""

import contextlib
import ctypes
import fcntl
import os
import pickle
import pkgutil
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, BinaryIO, Literal, NamedTuple, cast

import numpy as np

_PR_SET_PDEATHSIG = 1  # from <linux/prctl.h>

# A fork while a child starts would keep the child's ends of its pipes open, and so hide its start and its death.
_starting = threading.Lock()
os.register_at_fork(before=_starting.acquire, after_in_parent=_starting.release, after_in_child=_starting.release)


class Message(NamedTuple):
    """From a child. A call ends with exactly one message that is not "progress"."""

    type: Literal["progress", "returned", "raised", "died"]
    value: Any


@dataclass(frozen=True)
class Link:
    """The first argument of a function that runs in a child."""

    send: Callable[[Any], None]  # arrives as a "progress" message
    stop: threading.Event  # set when the parent asks the function to return early


class Child:
    """A process that runs one call at a time, and ends when its parent does."""

    def __init__(self) -> None:
        self._listener: Callable[[Message], None] = lambda _: None
        self._lock = threading.Lock()
        self._death: Message | None = None
        self._outbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        started: Future[None] = Future()
        threading.Thread(target=self._start_and_read, args=(started,), daemon=True).start()
        started.result()
        threading.Thread(target=self._write, daemon=True).start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def call(self, function: str, arguments: tuple[Any, ...], listener: Callable[[Message], None]) -> None:
        """Start `function`, named as "module:name". `listener` gets its messages on another thread."""
        with self._lock:
            self._listener, death = listener, self._death
        if death is not None:
            listener(death)
        self._outbox.put((function, arguments))

    def wait_for(self, function: str, *arguments: Any) -> Message:
        """Call a function that sends no progress, and return how it ended."""
        replies = queue.SimpleQueue[Message]()
        self.call(function, arguments, replies.put)
        return replies.get()

    def stop(self) -> None:
        """Ask the running call to return."""
        self._outbox.put("stop")

    def kill(self) -> None:
        self._process.kill()

    def _start_and_read(self, started: Future[None]) -> None:
        """Linux kills the child when the thread that started it ends, and this thread outlasts it."""
        try:
            self._process = _start_process()
        except Exception as error:
            started.set_exception(error)
        else:
            started.set_result(None)
            self._read()

    def _write(self) -> None:
        assert self._process.stdin is not None
        try:
            with contextlib.suppress(OSError), self._process.stdin as pipe:
                while (request := self._outbox.get()) is not None:
                    _dump(request, pipe)
                    del request
        finally:
            self.kill()

    def _read(self) -> None:
        assert self._process.stdout is not None
        with (
            self._process.stdout as pipe,
            contextlib.suppress(Exception),
        ):  # whatever it is, the child is of no more use
            while True:
                message = pickle.load(pipe)
                self._listener(message)
                del message
        self.kill()
        self._outbox.put(None)
        with self._lock:
            self._death = Message("died", f"its process ended with status {self._process.wait()}")
            listener = self._listener
        listener(self._death)


def _start_process() -> subprocess.Popen[bytes]:
    with _starting:
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from hopsolve.isolation import serve_parent; serve_parent({os.getpid()})"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,  # Ctrl-C is for the parent to act on
        )
    with contextlib.suppress(OSError):  # wider pipes carry a large problem sooner, but a user may have only so many
        fcntl.fcntl(cast(BinaryIO, process.stdin), fcntl.F_SETPIPE_SZ, 1 << 20)
    return process


def _dump(request: Any, pipe: IO[bytes]) -> None:
    buffers: list[pickle.PickleBuffer] = []
    data = pickle.dumps(request, protocol=5, buffer_callback=buffers.append)
    pickle.dump((data, [buffer.raw().nbytes for buffer in buffers]), pipe)
    pipe.writelines(buffer.raw() for buffer in buffers)
    pipe.flush()


def _load(pipe: Any) -> Any:
    """Arrays are read into NumPy's own memory, whose huge pages fill several times faster."""
    data, sizes = pickle.load(pipe)
    buffers = [np.empty(size, np.uint8) for size in sizes]
    if any(pipe.readinto(buffer) < len(buffer) for buffer in buffers):
        raise EOFError
    return pickle.loads(data, buffers=buffers)


class Spares:
    """Idle children, which threads may share."""

    def __init__(self) -> None:
        self.idle: list[Child] = []
        os.register_at_fork(after_in_child=self.idle.clear)

    def take(self) -> Child:
        with contextlib.suppress(IndexError):
            while not (child := self.idle.pop()).alive:
                pass
            return child
        return Child()

    def put(self, child: Child) -> None:
        self.idle.append(child)


def prefer_for_oom_kill(weight: int) -> None:
    """When memory runs out, Linux should take this process rather than its parent. `weight` is up to 1,000."""
    with contextlib.suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text(str(weight))


def _end_with(parent: int) -> None:
    """The kernel sends the signal, so it works while native code holds the GIL, and whatever the parent has forked."""
    if ctypes.CDLL(None, use_errno=True).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL)) != 0:
        raise OSError(ctypes.get_errno(), "the child cannot be tied to its parent")
    if os.getppid() != parent:  # it ended while this process was starting
        os._exit(0)


def serve_parent(parent: int) -> None:
    """The main loop of a child. `parent` is a process id."""
    _end_with(parent)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a library prints must not reach the pipe
    lock = threading.Lock()

    def reply(message: Message) -> None:
        data = pickle.dumps(message, protocol=5)
        with lock:
            try:
                replies.write(data)
                replies.flush()
            except OSError:
                os._exit(0)

    calls: queue.SimpleQueue[tuple[str, tuple[Any, ...], threading.Event]] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=(sys.stdin.buffer, calls), daemon=True).start()
    while True:
        function, arguments, stop = calls.get()
        link = Link(lambda value: reply(Message("progress", value)), stop)
        try:
            reply(Message("returned", pkgutil.resolve_name(function)(link, *arguments)))
        except Exception as error:
            error.add_note(f"In the child process:\n{traceback.format_exc()}")
            reply(Message("raised", error))
        del arguments


def _receive(requests: BinaryIO, calls: "queue.SimpleQueue[Any]") -> None:
    stop = threading.Event()
    try:
        while True:
            request = _load(requests)
            if request == "stop":
                stop.set()
            else:
                stop = threading.Event()
                calls.put((*request, stop))
            del request
    except (EOFError, pickle.UnpicklingError):
        pass
    except Exception:
        traceback.print_exc()
    os._exit(0)
