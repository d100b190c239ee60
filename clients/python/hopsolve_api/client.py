"""The Python clients of a Hopsolve server. `calls.py` holds what each method does."""

import asyncio
import inspect
import time
from collections.abc import AsyncGenerator, Callable, Coroutine, Generator
from typing import Any, ClassVar, Concatenate, ParamSpec, Self, TypeVar, cast

import grpc

from hopsolve_api import calls
from hopsolve_api.calls import Call
from hopsolve_api.connection import Connection

P = ParamSpec("P")
T = TypeVar("T")


def _method(describe: Callable[..., Call[Any]], perform: Callable[[Any, Call[Any]], Any]) -> Any:
    def method(client: Any, /, *arguments: Any, **options: Any) -> Any:
        return perform(client, describe(*arguments, **options))

    signature = inspect.signature(describe)
    own = inspect.Parameter("self", inspect.Parameter.POSITIONAL_ONLY)
    cast(Any, method).__signature__ = inspect.Signature([own, *signature.parameters.values()])
    method.__name__, method.__doc__ = describe.__name__, describe.__doc__
    return method


def _blocking(describe: Callable[P, Call[T]]) -> Callable[Concatenate["Client", P], T]:
    def perform(client: "Client", call: Call[T]) -> T:
        request = call.request()
        while True:
            try:
                return call.answer(client._send(call, request))
            except grpc.RpcError as error:
                time.sleep(call.pause_or_raise(error, client.address))

    return cast(Callable[Concatenate["Client", P], T], _method(describe, perform))


def _awaitable(describe: Callable[P, Call[T]]) -> Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]]:
    async def perform(client: "AsyncClient", call: Call[T]) -> T:
        request = call.request()
        while True:
            try:
                return call.answer(await client._send(call, request))
            except grpc.RpcError as error:
                await asyncio.sleep(call.pause_or_raise(error, client.address))

    return cast(Callable[Concatenate["AsyncClient", P], Coroutine[Any, Any, T]], _method(describe, perform))


def _iterator(describe: Callable[P, Call[T]]) -> Callable[Concatenate["Client", P], Generator[T, None, None]]:
    def perform(client: "Client", call: Call[T]) -> Generator[T, None, None]:
        responses = client._send(call, call.request())
        try:
            yield from map(call.answer, responses)
        except grpc.RpcError as error:
            call.pause_or_raise(error, client.address)
        finally:
            responses.cancel()

    return cast(Callable[Concatenate["Client", P], Generator[T, None, None]], _method(describe, perform))


def _async_iterator(describe: Callable[P, Call[T]]) -> Callable[Concatenate["AsyncClient", P], AsyncGenerator[T, None]]:
    async def perform(client: "AsyncClient", call: Call[T]) -> AsyncGenerator[T, None]:
        responses = client._send(call, call.request())
        try:
            async for response in responses:
                yield call.answer(response)
        except grpc.RpcError as error:
            call.pause_or_raise(error, client.address)
        finally:
            responses.cancel()

    return cast(Callable[Concatenate["AsyncClient", P], AsyncGenerator[T, None]], _method(describe, perform))


class Client(Connection):
    """A connection to `hopsolve serve`. Threads may share it."""

    _grpc: ClassVar[Any] = grpc

    solve, stream, encode = _blocking(calls.solve), _iterator(calls.stream), _blocking(calls.encode)
    check, info = _blocking(calls.check), _blocking(calls.info)
    submit, job, result = _blocking(calls.submit), _blocking(calls.job), _blocking(calls.result)
    watch, cancel, delete = _iterator(calls.watch), _blocking(calls.cancel), _blocking(calls.delete)
    jobs = _blocking(calls.jobs)

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class AsyncClient(Connection):
    """`Client` for asyncio. Make it inside the event loop that uses it."""

    _grpc: ClassVar[Any] = grpc.aio

    solve, stream, encode = _awaitable(calls.solve), _async_iterator(calls.stream), _awaitable(calls.encode)
    check, info = _awaitable(calls.check), _awaitable(calls.info)
    submit, job, result = _awaitable(calls.submit), _awaitable(calls.job), _awaitable(calls.result)
    watch, cancel, delete = _async_iterator(calls.watch), _awaitable(calls.cancel), _awaitable(calls.delete)
    jobs = _awaitable(calls.jobs)

    async def close(self) -> None:
        await self._channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()
