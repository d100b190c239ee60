"""What every call goes through: authentication, the queue's bytes, its status, its metrics and its log line."""

import asyncio
import logging
import math
import time
from functools import partial
from typing import Any

import grpc

from hopsolve.service import metrics
from hopsolve.service.errors import Refusal, as_refusal
from hopsolve.service.intake import Intake, aside
from hopsolve.service.security import Gate
from hopsolve.service.servicer import Call, Fields, Servicer
from hopsolve_api import wire

_LONGEST_MESSAGE = 500  # characters; a status travels in a header of at most 8 KiB

log = logging.getLogger("hopsolve")


class Handlers:
    def __init__(self, servicer: Servicer, gate: Gate, intake: Intake) -> None:
        self._servicer, self._gate, self._intake = servicer, gate, intake

    def add_to(self, server: grpc.aio.Server) -> None:
        """To gRPC each takes a stream, which looks the same on the wire. A stranger's request then stays unread."""
        makers: dict[bool, Any] = {
            False: grpc.stream_unary_rpc_method_handler,
            True: grpc.stream_stream_rpc_method_handler,
        }
        handlers = {name: makers[streams](partial(self._handle, name)) for name, streams in wire.STREAMING.items()}
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(wire.SERVICE, handlers)])

    async def _handle(self, method: str, _: object, context: Any) -> bytes | None:
        began, code, notes = time.perf_counter(), "OK", Fields()
        try:
            return await self._answer(method, context, notes)
        except asyncio.CancelledError:
            code = "CANCELLED"
            raise
        except Exception as error:
            refusal = as_refusal(error)
            code = refusal.code
        finally:
            seconds = time.perf_counter() - began
            metrics.calls.labels(method, code).inc()
            metrics.call_seconds.labels(method).observe(seconds)
            log.info("Call", extra={"method": method, "code": code, "seconds": round(seconds, 4), **notes})
        await _abort(context, refusal)
        return None

    async def _answer(self, method: str, context: Any, notes: Fields) -> bytes | None:
        owner, remaining = self._gate.owner(context), context.time_remaining()
        notes["caller"] = owner or None
        deadline = math.inf if remaining is None else time.time() + remaining

        async def written(content: Fields) -> bytes:
            return await aside(call.size, partial(wire.write, f"{method}Response", **content))

        async def send(content: Fields) -> None:
            await context.write(await written(content))

        call = Call(method, owner, await self._intake.arrival(_request(context)), deadline, send, notes=notes)
        with call.queued:
            call.queued.enter_context(self._intake.holding(call.size))
            content = await getattr(self._servicer, method)(call)
        if wire.STREAMING[method]:
            await send(content)
            return None
        return await written(content)


async def _request(context: Any) -> bytes:
    request = await context.read()
    if not isinstance(request, bytes):
        raise Refusal("RESOURCE_EXHAUSTED", "no request arrived; it may be over the limit on a message's size")
    return request


async def _abort(context: Any, refusal: Refusal) -> None:
    message, trailers = str(refusal)[:_LONGEST_MESSAGE], []
    if refusal.retry_after is not None:
        trailers = wire.retry_trailers(grpc.StatusCode[refusal.code].value[0], message, refusal.retry_after)
    await context.abort(grpc.StatusCode[refusal.code], message, tuple(trailers))
