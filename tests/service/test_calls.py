"""A real server on loopback."""

import asyncio
import subprocess
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import ProtoReflectionDescriptorDatabase

import hopsolve
from hopsolve_api import AsyncClient, Client, InputError, Result
from hopsolve_api.results import Verdict
from hopsolve_api.v1 import service_pb2, service_pb2_grpc
from tests import oracles
from tests.conftest import COMMAND

TINY = hopsolve.LinearAssignment([[1, 5], [4, 2]])


@pytest.fixture
def channel(server):
    with grpc.insecure_channel(server.address) as opened:
        yield opened


def raw_solve(channel, **request):
    return service_pb2_grpc.SolverServiceStub(channel).Solve(service_pb2.SolveRequest(**request)).result


@pytest.mark.parametrize("kind", oracles.RANDOM)
def test_the_server_gives_what_the_library_gives(client, kind):
    for seed in range(15):
        problem = oracles.RANDOM[kind](np.random.default_rng(seed))
        local = hopsolve.solve(problem, steps=50, baseline=False)
        options = {"steps": 50, "baseline": False, "initial": local.solution if seed % 2 else None}
        here, there = hopsolve.solve(problem, **options), client.solve(problem, **options)
        for name in ("status", "reason", "stopped_by", "objective", "solution", "bound", "comparison", "best"):
            assert repr(getattr(there, name)) == repr(getattr(here, name))
        assert there.run.hash == here.run.hash


def test_labels_of_any_type_come_back(client):
    result = client.solve(hopsolve.MaxCut(2, [[0, 1, 1]], labels=[("a", 1), 2.5]), time_limit=5)
    assert result.solution.by_label() == {("a", 1): 0, 2.5: 1}
    assert result.baseline.objective == 1


def test_labels_with_the_same_text_stay_distinct(client):
    assert client.solve(hopsolve.MaxCut(2, [[0, 1, 1]], labels=[1, "1"])).solution.by_label() == {1: 0, "1": 1}


def test_a_stream_sends_checked_improvements_then_the_result(client):
    problem = oracles.medium("tsp")
    *improvements, result = client.stream(problem, time_limit=1)
    assert isinstance(result, Result)
    assert all(problem.check(entry.solution) == entry.objective for entry in improvements)
    for source, side in (("hopfield", result), ("ortools", result.baseline)):
        objectives = [entry.objective for entry in improvements if entry.source == source]
        assert objectives == sorted(objectives, reverse=True)
        assert objectives[-1] == pytest.approx(side.objective)


def test_a_request_with_only_a_problem_gets_the_defaults(channel):
    result = raw_solve(channel, problem={"tsp": {"matrix": {"rows": 2, "columns": 2, "values": [0, 3, 5, 0]}}})
    assert (result.objective, list(result.solution.tour)) == (8, [0, 1])
    assert result.HasField("baseline")
    assert raw_solve(channel, problem={"max_cut": {"node_count": 1}}).HasField("objective")


@pytest.mark.parametrize(
    ("problem", "message"),
    [
        ({}, "problem is missing"),
        ({"tsp": {}}, "exactly one of"),
        ({"max_cut": {}}, "node_count is 0"),
        ({"job_shop": {}}, "jobs is missing"),
        ({"job_shop": {"jobs": [{"operations": [{}]}]}}, "jobs[0][0] is empty"),
        ({"tsp": {"matrix": {"rows": 10**6, "columns": 10**6, "values": [1]}}}, "holds 1 values"),
        ({"tsp": {"matrix": {"rows": 1, "columns": 1, "data": b"abc"}}}, "matrix is 1 by 1"),
        ({"tsp": {"points": {"rows": 1, "columns": 2, "values": [1, float("nan")]}}}, "points[0][1] is NaN"),
        ({"max_cut": {"node_count": 2, "edges": {"rows": [0], "columns": [2], "values": [1]}}}, "edges[0][1] is 2"),
        ({"qubo": {"size": 2, "terms": {"rows": [0], "columns": [1]}}}, "different lengths"),
    ],
)
def test_bad_input_is_an_invalid_argument_and_the_server_goes_on(channel, client, problem, message):
    with pytest.raises(grpc.RpcError) as caught:
        raw_solve(channel, problem=problem)
    assert caught.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    assert message in caught.value.details()
    assert client.solve(TINY, baseline=False).objective == 3


def test_the_client_raises_input_errors(client):
    with pytest.raises(InputError, match="needs"):
        client.solve(TINY, time_limit=1e-9)
    with pytest.raises(InputError, match="same row"):
        client.solve(TINY, initial=[[0, 0], [0, 1]])


def test_a_message_over_the_grpc_default_goes_through(client):
    assert client.solve(hopsolve.LinearAssignment(1 - np.eye(800)), baseline=False).objective == 0


def test_encode(client):
    problem = oracles.random_qubo(np.random.default_rng(2))
    here, there = hopsolve.encode(problem), client.encode(problem)
    assert (there.family, there.neurons) == ("spins", problem.size)
    np.testing.assert_array_equal(there.weights, here.weights())
    np.testing.assert_array_equal(there.bias, here.bias())
    assert client.encode(hopsolve.MaxCut(3000, [])).weights is None


def test_health_and_reflection(channel):
    reply = health_pb2_grpc.HealthStub(channel).Check(
        health_pb2.HealthCheckRequest(service="hopsolve.v1.SolverService")
    )
    assert reply.status == reply.SERVING
    database = ProtoReflectionDescriptorDatabase(channel)
    assert "hopsolve.v1.SolverService" in database.get_services()
    assert database.FindFileContainingSymbol("hopsolve.v1.Tsp").name == "hopsolve/v1/problem.proto"


def test_a_dropped_call_stops_its_solve(client):
    """The dropped solve holds every core for an hour, so the next call ends only if it was stopped."""
    stream = client.stream(oracles.medium("tsp"), time_limit=3600, threads=256, baseline=False)
    next(stream)
    stream.close()
    assert client.solve(TINY, timeout=60).objective == 3


def test_a_deadline_shortens_the_solve(client):
    assert client.solve(oracles.medium("tsp"), time_limit=3600, baseline=False, timeout=3).stopped_by == "deadline"


def test_many_callers_each_get_their_own_answer(client):
    problems = [hopsolve.LinearAssignment([[cost]]) for cost in range(40)]
    with ThreadPoolExecutor(8) as callers:
        results = callers.map(lambda problem: client.solve(problem, baseline=False), problems)
    assert [result.objective for result in results] == list(range(40))


@pytest.mark.parametrize(("address", "message"), [(None, "cannot listen"), ("nonsense", "HOST:PORT")])
def test_a_bad_or_busy_address_is_refused(server, address, message):
    run = subprocess.run([*COMMAND, "serve", "--address", address or server.address], capture_output=True, text=True)
    assert run.returncode == 2
    assert message in run.stderr


def test_check_scores_a_solution_or_names_its_fault(client):
    assert client.check(TINY, [[0, 1], [1, 0]]) == Verdict(True, 9, None)
    assert "same row" in client.check(TINY, [[0, 0], [0, 1]]).reason
    for malformed in ([[0, -1], [1, 0]], [[0, 0.5], [1, 1]], [[0], [1]], [["a", 1]]):
        with pytest.raises(InputError, match="lists of indices"):
            client.check(TINY, malformed)


def test_a_solution_may_be_given_in_labels(client):
    problem = hopsolve.LinearAssignment(TINY.costs, labels=["a", "b"], column_labels=["x", "y"])
    assert client.check(problem, {"a": "y", "b": "x"}).objective == 9
    assert client.solve(problem, initial={"a": "y", "b": "x"}).solution.by_label() == {"a": "x", "b": "y"}


def test_a_solution_of_another_kind_is_refused(channel):
    with pytest.raises(grpc.RpcError, match="has `tour`, not `bits`"):
        raw_solve(
            channel,
            problem={"tsp": {"points": {"rows": 1, "columns": 2, "values": [0, 0]}}},
            options={"initial": {"bits": [1]}},
        )


def test_bytes_that_are_no_request_are_refused(channel):
    with pytest.raises(grpc.RpcError, match="no valid SolveRequest"):
        channel.unary_unary("/hopsolve.v1.SolverService/Solve")(b"\xff\xff")


def test_the_server_tells_its_version_and_limits(client):
    info = client.info()
    assert (info.version, info.workers) == (hopsolve.__version__, min(16, info.cores))
    assert info.limits.message_bytes > 8 * 5000**2


def test_more_threads_than_cores_are_cut_down_unless_the_answer_must_repeat(client):
    cores, problem = client.info().cores, oracles.medium("max_cut")
    assert client.solve(problem, threads=cores + 1, time_limit=0.05, baseline=False).run.threads == cores
    assert client.solve(problem, threads=cores + 1, steps=10, baseline=False).run.threads == cores + 1


def test_the_asyncio_client_has_every_call(server):
    async def use():
        async with AsyncClient(server.address) as client:
            results = await asyncio.gather(*(client.solve(TINY, baseline=False) for _ in range(3)))
            events = [event async for event in client.stream(TINY, baseline=False)]
            job = await client.submit(TINY, baseline=False)
            assert [found async for found in client.watch(job)][-1].state == "done"
            with pytest.raises(InputError, match="needs"):
                await client.solve(TINY, time_limit=1e-9)
            return [found.objective for found in (*results, events[-1], await client.result(job))]

    assert asyncio.run(use()) == [3] * 5
    assert {name for name in vars(Client) if name[0] != "_"} == {name for name in vars(AsyncClient) if name[0] != "_"}


def test_a_result_from_the_server_can_be_drawn(client, tmp_path):
    client.solve(TINY).plot(tmp_path / "result.png")
    assert (tmp_path / "result.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(InputError, match="needs the problem"):
        client.result(client.submit(TINY)).plot()
