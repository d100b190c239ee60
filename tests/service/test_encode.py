"""`Encode` sends the whole energy, or says what it left out."""

import grpc
import numpy as np
import pytest

import hopsolve
from hopsolve_api import InputError, wire
from hopsolve_api.encoding import Encoding
from hopsolve_api.v1.service_pb2 import EncodeResponse
from tests import oracles


def solvable(kind, count):
    problems = (oracles.RANDOM[kind](np.random.default_rng(seed)) for seed in range(count))
    return [problem for problem in problems if oracles.optimum(problem) is not None]


@pytest.mark.parametrize("kind", oracles.RANDOM)
def test_the_reply_is_the_local_energy(client, kind):
    for problem in solvable(kind, 5):
        local = hopsolve.encode(problem)
        sent = client.encode(problem)
        assert sent.left_out == []
        assert sent.description == local.description != ""
        assert sent.output_range == local.output_range
        np.testing.assert_array_equal(sent.meanings, local.meanings())
        np.testing.assert_array_equal(sent.bias, local.bias())
        matrix, lower, upper = sent.constraints()
        np.testing.assert_array_equal(matrix.toarray(), local.constraints().A.toarray())
        np.testing.assert_array_equal(lower, local.constraints().lower)
        np.testing.assert_array_equal(upper, local.constraints().upper)
        assert local.count_constraint_entries() >= matrix.nnz


def test_a_shop_with_rules_is_sent_whole(client):
    problem = hopsolve.JobShop([[[0, 4]], [[0, 2]]], due_dates=[-1, 4], breaks=[[0, 2, 5]])
    local = hopsolve.encode(problem)
    sent = client.encode(problem)
    assert sent.left_out == []
    assert sent.offset == local.offset == 1
    np.testing.assert_array_equal(sent.bias, local.bias())
    np.testing.assert_array_equal(sent.constraints()[0].toarray(), local.constraints().A.toarray())


def test_a_client_with_the_default_limit_still_gets_a_large_energy(server, client):
    problem = hopsolve.LinearAssignment(np.random.default_rng(0).random((350, 350)))
    with grpc.insecure_channel(server.address) as channel:
        reply = channel.unary_unary(f"/{wire.SERVICE}/Encode")(wire.write("EncodeRequest", problem=problem))
    assert EncodeResponse.FromString(reply).left_out == ["weights", "constraints"]
    assert client.encode(problem).left_out == ["weights"]


def test_parts_are_left_out_to_keep_within_the_limit():
    energy = hopsolve.encode(hopsolve.LinearAssignment(np.random.default_rng(0).random((50, 50))))
    seen = set()
    for limit in range(25_000, 200_000, 997):
        reply = wire.write("EncodeResponse", **vars(energy.written_out(limit)))
        assert len(reply) <= limit
        sent = Encoding.from_response(wire.Reader().read("EncodeResponse", reply))
        seen.add(tuple(sent.left_out))
        assert (sent.meanings is None) == ("meanings" in sent.left_out)
        if "constraints" in sent.left_out:
            with pytest.raises(InputError, match="too large to send"):
                sent.constraints()
    assert seen == {("weights", "meanings", "constraints"), ("weights", "constraints"), ("weights",)}


@pytest.mark.parametrize("kind", oracles.RANDOM)
def test_what_is_left_out_is_not_built(kind, monkeypatch):
    energy = hopsolve.encode(oracles.medium(kind))
    monkeypatch.setattr("hopsolve.network.quadratic_energy.MAX_WRITTEN_NEURONS", 0)
    if energy.count_constraint_entries() > 0:
        monkeypatch.setattr(energy, "constraints", pytest.fail)
    monkeypatch.setattr(energy, "meanings", pytest.fail)
    assert "meanings" in energy.written_out(max_bytes=0).left_out
