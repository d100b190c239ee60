"""The Python clients of a Hopsolve server. `calls.py` holds what each method sends, and what it makes of the answer."""

import asyncio
import time
from collections.abc import AsyncGenerator, Generator, Mapping, Sequence
from typing import Any, Self, TypeVar, Unpack

import grpc

from hopsolve_api import calls
from hopsolve_api.attempts import Attempts, callers_error
from hopsolve_api.calls import Call, JobId
from hopsolve_api.connection import CHANNEL_OPTIONS, Connection
from hopsolve_api.encoding import Encoding
from hopsolve_api.jobs import Job, JobPage, JobState, ServerInfo
from hopsolve_api.options import OptionArguments
from hopsolve_api.problems.base import Problem, S
from hopsolve_api.results import Improvement, Result, Verdict

T = TypeVar("T")

DEFAULT_PAGE_SIZE = 100


class Client(Connection[grpc.Channel]):
    """A connection to `hopsolve serve`. Threads may share it.

    A `timeout`, in seconds, is a call's gRPC deadline. Bad input raises `InputError`, and any other failure
    `ServerError`.
    """

    def solve(
        self, problem: Problem[S], *, timeout: float | None = None, **options: Unpack[OptionArguments]
    ) -> Result[S]:
        """Take the options of `hopsolve.solve`. The server shortens the solve to meet a `timeout`."""
        return self._wait(calls.solve(problem, options), timeout)

    def stream(
        self, problem: Problem[S], *, timeout: float | None = None, **options: Unpack[OptionArguments]
    ) -> Generator[Improvement[S] | Result[S], None, None]:
        """Yield each side's improvements, then the result. Closing the generator stops the solve."""
        return self._follow(calls.stream(problem, options), timeout)

    def encode(self, problem: Problem[Any], *, timeout: float | None = None) -> Encoding:
        """Return the Hopfield energy that stands for the problem."""
        return self._wait(calls.encode(problem), timeout)

    def check(
        self, problem: Problem[S], solution: S | Mapping[str, Any] | Sequence[Any], *, timeout: float | None = None
    ) -> Verdict:
        """Have the server score a solution, or name the rule that it breaks."""
        return self._wait(calls.check(problem, solution), timeout)

    def info(self, *, timeout: float | None = None) -> ServerInfo:
        """Return the server's version, devices and limits."""
        return self._wait(calls.info(), timeout)

    def submit(
        self,
        problem: Problem[Any],
        *,
        request_id: str | None = None,
        timeout: float | None = None,
        **options: Unpack[OptionArguments],
    ) -> JobId:
        """Store a job on the server, and return its id. Sending the same `request_id` again returns the same job."""
        return self._wait(calls.submit(problem, options, request_id), timeout)

    def job(self, job: str, *, wait: bool = False, timeout: float | None = None) -> Job:
        """Return a job with its best answer so far, or with `wait` once it has ended, across restarts of the server."""
        return self._wait(calls.job(job, wait), timeout)

    def result(self, job_id: str, /, *, timeout: float | None = None) -> Result[Any]:
        """Wait for a job's result, across restarts of the server. A failed job raises; `job` has its best answer."""
        return self._wait(calls.result(job_id), timeout)

    def watch(self, job: str, *, timeout: float | None = None) -> Generator[Job, None, None]:
        """Yield the job now and as it changes. The last has ended, and holds the result."""
        return self._follow(calls.watch(job), timeout)

    def cancel(self, job: str, *, timeout: float | None = None) -> Job:
        """End a job, and return it with its best answer so far."""
        return self._wait(calls.cancel(job), timeout)

    def delete(self, job: str, *, timeout: float | None = None) -> None:
        """Remove a job and its answer, cancelling it if it has not ended."""
        self._wait(calls.delete(job), timeout)

    def jobs(
        self,
        state: JobState | None = None,
        *,
        page_size: int = DEFAULT_PAGE_SIZE,
        page_token: str = "",
        timeout: float | None = None,
    ) -> JobPage:
        """Return one page of the caller's jobs, the newest first."""
        return self._wait(calls.jobs(state, page_size, page_token), timeout)

    def close(self) -> None:
        """End the connection, and any call in progress."""
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open_channel(self, target: str, credentials: grpc.ChannelCredentials | None) -> grpc.Channel:
        if credentials is None:
            return grpc.insecure_channel(target, CHANNEL_OPTIONS)
        return grpc.secure_channel(target, credentials, CHANNEL_OPTIONS)

    def _wait(self, call: Call[T], timeout: float | None) -> T:
        attempts = Attempts(self.address, timeout, call.outlasts_restart)
        if call.precondition is not None:
            self._wait(call.precondition, timeout)
        request = call.request()
        while True:
            try:
                return call.answer(self._send(call.method, request, attempts.begin()))
            except grpc.RpcError as error:
                time.sleep(attempts.pause_or_raise(error))

    def _follow(self, call: Call[T], timeout: float | None) -> Generator[T, None, None]:
        attempts = Attempts(self.address, timeout, outlasts_restart=False)
        if call.precondition is not None:
            self._wait(call.precondition, timeout)
        responses = self._send(call.method, call.request(), attempts.begin())
        try:
            for response in responses:
                yield call.answer(response)
        except grpc.RpcError as error:
            raise callers_error(error, self.address) from None
        finally:
            responses.cancel()


class AsyncClient(Connection[grpc.aio.Channel]):
    """`Client` for asyncio. Make it inside the event loop that uses it."""

    async def solve(
        self, problem: Problem[S], *, timeout: float | None = None, **options: Unpack[OptionArguments]
    ) -> Result[S]:
        """Take the options of `hopsolve.solve`. The server shortens the solve to meet a `timeout`."""
        return await self._wait(calls.solve(problem, options), timeout)

    def stream(
        self, problem: Problem[S], *, timeout: float | None = None, **options: Unpack[OptionArguments]
    ) -> AsyncGenerator[Improvement[S] | Result[S], None]:
        """Yield each side's improvements, then the result. Closing the generator stops the solve."""
        return self._follow(calls.stream(problem, options), timeout)

    async def encode(self, problem: Problem[Any], *, timeout: float | None = None) -> Encoding:
        """Return the Hopfield energy that stands for the problem."""
        return await self._wait(calls.encode(problem), timeout)

    async def check(
        self, problem: Problem[S], solution: S | Mapping[str, Any] | Sequence[Any], *, timeout: float | None = None
    ) -> Verdict:
        """Have the server score a solution, or name the rule that it breaks."""
        return await self._wait(calls.check(problem, solution), timeout)

    async def info(self, *, timeout: float | None = None) -> ServerInfo:
        """Return the server's version, devices and limits."""
        return await self._wait(calls.info(), timeout)

    async def submit(
        self,
        problem: Problem[Any],
        *,
        request_id: str | None = None,
        timeout: float | None = None,
        **options: Unpack[OptionArguments],
    ) -> JobId:
        """Store a job on the server, and return its id. Sending the same `request_id` again returns the same job."""
        return await self._wait(calls.submit(problem, options, request_id), timeout)

    async def job(self, job: str, *, wait: bool = False, timeout: float | None = None) -> Job:
        """Return a job with its best answer so far, or with `wait` once it has ended, across restarts of the server."""
        return await self._wait(calls.job(job, wait), timeout)

    async def result(self, job_id: str, /, *, timeout: float | None = None) -> Result[Any]:
        """Wait for a job's result, across restarts of the server. A failed job raises; `job` has its best answer."""
        return await self._wait(calls.result(job_id), timeout)

    def watch(self, job: str, *, timeout: float | None = None) -> AsyncGenerator[Job, None]:
        """Yield the job now and as it changes. The last has ended, and holds the result."""
        return self._follow(calls.watch(job), timeout)

    async def cancel(self, job: str, *, timeout: float | None = None) -> Job:
        """End a job, and return it with its best answer so far."""
        return await self._wait(calls.cancel(job), timeout)

    async def delete(self, job: str, *, timeout: float | None = None) -> None:
        """Remove a job and its answer, cancelling it if it has not ended."""
        await self._wait(calls.delete(job), timeout)

    async def jobs(
        self,
        state: JobState | None = None,
        *,
        page_size: int = DEFAULT_PAGE_SIZE,
        page_token: str = "",
        timeout: float | None = None,
    ) -> JobPage:
        """Return one page of the caller's jobs, the newest first."""
        return await self._wait(calls.jobs(state, page_size, page_token), timeout)

    async def close(self) -> None:
        """End the connection, and any call in progress."""
        await self._channel.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    def _open_channel(self, target: str, credentials: grpc.ChannelCredentials | None) -> grpc.aio.Channel:
        if credentials is None:
            return grpc.aio.insecure_channel(target, CHANNEL_OPTIONS)
        return grpc.aio.secure_channel(target, credentials, CHANNEL_OPTIONS)

    async def _wait(self, call: Call[T], timeout: float | None) -> T:
        attempts = Attempts(self.address, timeout, call.outlasts_restart)
        if call.precondition is not None:
            await self._wait(call.precondition, timeout)
        request = call.request()
        while True:
            try:
                return call.answer(await self._send(call.method, request, attempts.begin()))
            except grpc.RpcError as error:
                await asyncio.sleep(attempts.pause_or_raise(error))

    async def _follow(self, call: Call[T], timeout: float | None) -> AsyncGenerator[T, None]:
        attempts = Attempts(self.address, timeout, outlasts_restart=False)
        if call.precondition is not None:
            await self._wait(call.precondition, timeout)
        responses = self._send(call.method, call.request(), attempts.begin())
        try:
            async for response in responses:
                yield call.answer(response)
        except grpc.RpcError as error:
            raise callers_error(error, self.address) from None
        finally:
            responses.cancel()
