"""Log lines on standard error: a message with `key=value` pairs, or JSON."""

import atexit
import json
import logging
import os
import queue
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime

FORMATS = ("text", "json")

_FORMAT_VARIABLE = "HOPSOLVE_LOG_FORMAT"  # child processes inherit it
_STANDARD = {*vars(logging.makeLogRecord({})), "message", "asctime"}


class _Handler(logging.Handler):
    """A reader that has stalled costs log lines, and does not stall the service."""

    def __init__(self, as_json: bool) -> None:
        super().__init__()
        self._as_json, self._lines = as_json, queue.Queue[bytes](10_000)
        threading.Thread(target=self._write, daemon=True).start()
        atexit.register(self._drain)

    def emit(self, record: logging.LogRecord) -> None:
        fields = {name: value for name, value in vars(record).items() if name not in _STANDARD and value is not None}
        trace = logging.Formatter().formatException(record.exc_info) if record.exc_info else None
        if self._as_json:
            head = {"time": datetime.fromtimestamp(record.created, UTC).isoformat(), "level": record.levelname.lower()}
            line = json.dumps(head | {"message": record.getMessage()} | fields | ({"trace": trace} if trace else {}))
        else:
            pairs = (f" {name}={json.dumps(value)}" for name, value in fields.items())
            line = "".join([record.getMessage(), *pairs, f"\n{trace}" if trace else ""])
        with suppress(queue.Full):
            self._lines.put_nowait(f"{line}\n".encode(errors="backslashreplace"))

    def _write(self) -> None:
        with open(2, "wb", buffering=0, closefd=False) as standard_error:
            while True:
                with suppress(OSError):
                    standard_error.write(self._lines.get())
                self._lines.task_done()

    def _drain(self) -> None:
        patience = time.monotonic() + 1
        while self._lines.unfinished_tasks and time.monotonic() < patience:
            time.sleep(0.005)


def configure(format: str | None = None) -> None:
    """Without a format, use the parent process's."""
    os.environ[_FORMAT_VARIABLE] = format = format or os.getenv(_FORMAT_VARIABLE, "text")
    logging.basicConfig(handlers=[_Handler(format == "json")], force=True)
    logging.getLogger("hopsolve").setLevel(logging.INFO)
