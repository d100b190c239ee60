"""Turns what went wrong into a gRPC status."""

import logging

from hopsolve.workers.admission import Busy
from hopsolve.workers.base import WorkerDied
from hopsolve_api.errors import InputError


class Refusal(Exception):
    """`code` is the name of a gRPC status."""

    def __init__(self, code: str, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.code, self.retry_after = code, retry_after


def as_refusal(error: Exception) -> Refusal:
    match error:
        case Refusal():
            return error
        case InputError():
            return Refusal("INVALID_ARGUMENT", str(error))
        case Busy():
            return Refusal("RESOURCE_EXHAUSTED", f"{error}; try again in {error.retry_after:.2g} s", error.retry_after)
        case MemoryError():
            return Refusal("RESOURCE_EXHAUSTED", "the server ran out of memory")
        case WorkerDied():
            return Refusal("INTERNAL", str(error))
    logging.getLogger("hopsolve").error("An unexpected error", exc_info=error)
    return Refusal("INTERNAL", "an unexpected error; the server's log has the cause")
