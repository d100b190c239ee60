"""The calls of `hopsolve.v1.SolverService`."""

import asyncio
import contextlib
import logging
from collections.abc import AsyncGenerator, AsyncIterator, Callable
from dataclasses import replace
from time import perf_counter
from typing import Any, TypeVar

import grpc

from hopsolve.plan import Plan
from hopsolve.workers.local import LocalPool, WorkerDied
from hopsolve_api import wire
from hopsolve_api.errors import InputError
from hopsolve_api.results import Result

T = TypeVar("T")

log = logging.getLogger("hopsolve")


class Servicer:
    def __init__(self, pool: LocalPool) -> None:
        self._pool = pool

    async def Solve(self, request: Any, context: Any) -> Any:
        async with _statuses(context), contextlib.aclosing(self._solve(request, context, False)) as events:
            return wire.solve_response([event async for event in events][-1])

    async def StreamSolve(self, request: Any, context: Any) -> None:
        async with _statuses(context), contextlib.aclosing(self._solve(request, context, True)) as events:
            async for event in events:
                await context.write(wire.solve_response(event, stream=True))

    async def Encode(self, request: Any, context: Any) -> Any:
        async with _statuses(context):
            problem = await _decoded(wire.read_problem, request)
            async with self._pool.worker(1) as worker:
                worker.start("written_energy", problem)
                return wire.encode_response([reply async for reply in worker.replies()][-1])

    async def _solve(self, request: Any, context: Any, stream: bool) -> AsyncGenerator[Any, None]:
        problem, options = await _decoded(wire.read_solve_request, request)
        queued = perf_counter()
        async with self._pool.worker(Plan.of(problem, options).cores) as worker:
            waited = perf_counter() - queued
            worker.start("solve", problem, options, Plan.of(problem, options, context.time_remaining()), stream)
            async for event in worker.replies():
                is_result = isinstance(event, Result)
                yield replace(event, run=replace(event.run, queue_seconds=waited)) if is_result else event


async def _decoded(read: Callable[[Any], T], request: Any) -> T:
    """Validating a large problem takes long enough to hold up other calls."""
    return await asyncio.to_thread(read, request)


@contextlib.asynccontextmanager
async def _statuses(context: Any) -> AsyncIterator[None]:
    try:
        yield
    except InputError as error:
        await context.abort(grpc.StatusCode.INVALID_ARGUMENT, str(error)[:1000])
    except MemoryError:
        await context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "the server ran out of memory")
    except WorkerDied as error:
        log.error("%s", error)
        await context.abort(grpc.StatusCode.INTERNAL, str(error))
    except Exception:
        log.exception("A call failed")
        await context.abort(grpc.StatusCode.INTERNAL, "the call failed; the server's log has the cause")
