"""The shortcuts around the protobuf library change nothing that it would read."""

from types import SimpleNamespace

import numpy as np
import pytest
from google.protobuf.message import DecodeError
from hypothesis import given
from hypothesis import strategies as st

from hopsolve_api import wire
from hopsolve_api.v1.service_pb2 import GetJobResponse, SolveRequest
from hopsolve_api.wire import framing, reading
from tests import oracles


@pytest.mark.parametrize("kind", oracles.RANDOM)
def test_a_problem_is_read_the_same_however_it_was_serialised(kind, monkeypatch):
    monkeypatch.setattr(reading, "LARGE_BYTES", 0)
    for seed in range(20):
        problem = oracles.RANDOM[kind](np.random.default_rng(seed))
        ours = wire.write("SolveRequest", problem=problem)
        for data in (ours, SolveRequest.FromString(ours).SerializeToString()):
            assert wire.Reader().read("SolveRequest", data)["problem"].digest() == problem.digest()


@given(st.integers(0, 10**6), st.integers(0, 255), st.integers(0, 3))
def test_taking_out_the_tables_neither_mends_nor_breaks_a_damaged_request(place, byte, cut):
    def parsed(data):
        try:
            return SolveRequest.FromString(data)
        except DecodeError:
            return None

    problem = {"qubo": {"size": 2, "offset": 0.5, "terms": {"data": bytes(24)}, "labels": ["a", "b"]}}
    data = bytearray(SolveRequest(problem=problem, options={"seed": 300}).SerializeToString())
    data[place % len(data)] = byte
    data, tables = bytes(data[: len(data) - cut]), {}
    whole, rest = parsed(data), parsed(framing.without_tables(memoryview(data), SolveRequest.DESCRIPTOR, tables))
    assert (whole is None) == (rest is None)
    if whole and whole.problem.HasField("qubo"):
        assert (rest.problem.qubo.terms.data or bytes(tables.get("terms", b""))) == whole.problem.qubo.terms.data


def test_a_response_holds_each_field_once():
    """Some libraries, such as protobuf.js, replace a message that comes twice instead of merging it."""
    job = SimpleNamespace(id="a", result=b"\x08\x01")
    written = wire.write("GetJobResponse", job=job)
    assert written == GetJobResponse(job={"id": "a", "result": {"status": 1}}).SerializeToString()
