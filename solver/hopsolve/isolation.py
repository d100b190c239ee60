"""Runs a function in a warm child process that can be killed.

Children are fresh interpreters. Forking is unsafe beside threads, gRPC or CUDA, and `multiprocessing`'s
spawn runs the caller's script again.
"""

import contextlib
import os
import pickle
import pkgutil
import queue
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, BinaryIO, Literal, NamedTuple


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
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", "from hopsolve.isolation import serve_parent; serve_parent()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            start_new_session=True,  # Ctrl-C is for the parent to act on
        )
        self._listener: Callable[[Message], None] = lambda _: None
        self._lock = threading.Lock()
        self._death: Message | None = None
        self._outbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=self._read, daemon=True).start()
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

    def stop(self) -> None:
        """Ask the running call to return."""
        self._outbox.put("stop")

    def kill(self) -> None:
        self._process.kill()

    def _write(self) -> None:
        assert self._process.stdin is not None
        with contextlib.suppress(OSError), self._process.stdin as pipe:
            while (request := self._outbox.get()) is not None:
                pickle.dump(request, pipe, protocol=5)
                pipe.flush()
                del request

    def _read(self) -> None:
        assert self._process.stdout is not None
        with self._process.stdout as pipe, contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                message = pickle.load(pipe)
                self._listener(message)
        self.kill()
        self._outbox.put(None)
        with self._lock:
            self._death = Message("died", f"its process ended with status {self._process.wait()}")
            listener = self._listener
        listener(self._death)


def serve_parent() -> None:
    """The main loop of a child."""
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
            request = pickle.load(requests)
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
