"""A request's unknown field is refused. A response's is not."""

import re

import grpc
import numpy as np
import pytest

from hopsolve_api import InputError, wire
from hopsolve_api.v1 import service_pb2
from hopsolve_api.wire import reading
from tests import oracles

FIELD_99 = b"\x98\x06\x01"


def messages(message, path):
    yield path, message
    for field, value in message.ListFields():
        if field.message_type and field.is_repeated:
            yield from messages(value[-1], f"{path}.{field.name}[{len(value) - 1}]")
        elif field.message_type:
            yield from messages(value, f"{path}.{field.name}")


@pytest.mark.parametrize("large_bytes", [0, reading.LARGE_BYTES])
@pytest.mark.parametrize("kind", oracles.RANDOM)
def test_it_is_named_at_any_depth(kind, large_bytes, monkeypatch):
    monkeypatch.setattr(reading, "LARGE_BYTES", large_bytes)
    for seed in range(5):
        problem = oracles.RANDOM[kind](np.random.default_rng(seed))
        request = service_pb2.SolveRequest.FromString(wire.write("SolveRequest", problem=problem))
        request.options.anneal.steps = 5
        wire.Reader().read("SolveRequest", request.SerializeToString(), strict=True)
        for path, message in messages(request, "SolveRequest"):
            message.MergeFromString(FIELD_99)
            with pytest.raises(InputError, match=re.escape(f"{path} has field number 99,")):
                wire.Reader().read("SolveRequest", request.SerializeToString(), strict=True)
            request.DiscardUnknownFields()


def test_a_known_number_with_another_type_is_refused():
    with pytest.raises(InputError, match=r"GetJobRequest has field number 1 \(id\) with the wrong type"):
        wire.Reader().read("GetJobRequest", b"\x08\x01", strict=True)


def test_a_response_may_have_one():
    assert wire.Reader().read("CheckResponse", b"\x08\x01" + FIELD_99)["valid"]


@pytest.mark.parametrize("method", wire.STREAMING)
def test_every_call_refuses_it(server, method):
    with grpc.insecure_channel(server.address) as channel, pytest.raises(grpc.RpcError) as refused:
        list(channel.unary_stream(f"/{wire.SERVICE}/{method}")(FIELD_99))
    assert refused.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert f"{method}Request has field number 99" in refused.value.details()
