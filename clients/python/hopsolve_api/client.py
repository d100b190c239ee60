"""The Python client of a Hopsolve server."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Any, Self, Unpack

import grpc

from hopsolve_api import wire
from hopsolve_api.errors import InputError, ServerError
from hopsolve_api.options import OptionArguments, Options
from hopsolve_api.problems.base import Problem, S
from hopsolve_api.results import Encoding, Improvement, Result
from hopsolve_api.v1.service_pb2_grpc import SolverServiceStub

DEFAULT_ADDRESS = "127.0.0.1:50051"


class Client:
    """A connection to `hopsolve serve`. Threads may share it.

    Calls take the options of `hopsolve.solve`. A `timeout`, in seconds, is the call's gRPC deadline:
    the server shortens the solve to meet it.
    """

    def __init__(self, address: str = DEFAULT_ADDRESS) -> None:
        self._address = address
        self._channel = grpc.insecure_channel(address, options=wire.CHANNEL_OPTIONS)
        self._stub = SolverServiceStub(self._channel)

    def solve(
        self, problem: Problem[S], *, timeout: float | None = None, **options: Unpack[OptionArguments]
    ) -> Result[S]:
        request = wire.solve_request(problem, Options.of(options))
        with self._errors():
            result: Result[S] = wire.read_solve_response(self._stub.Solve(request, timeout=timeout), problem)
        return result

    def stream(
        self, problem: Problem[S], *, timeout: float | None = None, **options: Unpack[OptionArguments]
    ) -> Generator[Improvement[S] | Result[S], None, None]:
        """Yield each side's improvements, then the result. Leaving the loop early stops the solve."""
        request = wire.solve_request(problem, Options.of(options), stream=True)
        with self._errors():
            call = self._stub.StreamSolve(request, timeout=timeout)
            try:
                for response in call:
                    yield wire.read_solve_response(response, problem)
            finally:
                call.cancel()

    def encode(self, problem: Problem[Any], *, timeout: float | None = None) -> Encoding:
        """Return the Hopfield energy that stands for the problem."""
        with self._errors():
            return wire.read_encode_response(self._stub.Encode(wire.encode_request(problem), timeout=timeout))

    def close(self) -> None:
        self._channel.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except grpc.RpcError as error:
            code, details = error.code(), error.details()
            if code == grpc.StatusCode.INVALID_ARGUMENT:
                raise InputError(details) from None
            raise ServerError(f"{self._address}: {code.name}: {details}", code.name) from None
