"""Limits, a full queue, crashes and stopping, on real servers."""

import json
import os
import signal
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import grpc
import numpy as np
import pytest
from google.rpc import error_details_pb2, status_pb2
from grpc_health.v1 import health_pb2, health_pb2_grpc
from prometheus_client.parser import text_string_to_metric_families

import hopsolve
from hopsolve.service.intake import MOST_SLOW_ARRIVALS
from hopsolve_api import Client, InputError, ServerError, wire
from tests import oracles
from tests.conftest import Server, children, eventually, is_running
from tests.service.test_calls import TINY, raw_solve
from tests.service.test_jobs import ENDLESS, HARD

LIMITS = {"message-mib": 3, "size": 1000, "time-limit": 4000, "memory-mib": 400, "queued-calls": 2, "queued-mib": 3}


def health(address, service=""):
    with grpc.insecure_channel(address) as channel:
        reply = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest(service=service))
    return reply.ServingStatus.Name(reply.status)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    flags = [part for name, value in LIMITS.items() for part in (f"--max-{name}", value)]
    monitors = ("--metrics-address", "127.0.0.1:0", "--health-address", "127.0.0.1:0", "--log-format", "json")
    starting = Server(tmp_path_factory.mktemp("jobs"), "--workers", 1, *flags, *monitors)
    starting.probes = starting.logged_address("Health checks")
    starting.while_warming = health(starting.probes), health(starting.probes, "liveness")
    with starting:
        yield starting


def metric(server, name, **labels):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    text = direct.open(f"http://{server.logged_address('Metrics')}/metrics").read().decode()
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    return sum(one.value for one in samples if one.name == f"hopsolve_{name}" and labels.items() <= one.labels.items())


@pytest.fixture
def occupied(server, client):
    with closing(client.stream(HARD, **ENDLESS | {"threads": 2})) as stream:
        next(stream)
        yield stream
    eventually(lambda: metric(server, "running_solves") == 0)


def test_readiness_waits_for_warm_workers(server):
    assert server.while_warming == ("NOT_SERVING", "SERVING")
    assert health(server.probes) == health(server.address) == "SERVING"


@pytest.mark.parametrize(
    ("problem", "options", "message"),
    [
        (hopsolve.MaxCut(10_000_000, []), {}, "size is 10,000,000, over this server's limit of 1,000"),
        (hopsolve.JobShop([[[0, 1]] * 1001]), {}, "size is 1,001"),
        (TINY, {"time_limit": 4001}, "over this server's limit of 4000 s"),
        (
            oracles.medium("job_shop"),
            {"steps": 1, "threads": 200},
            r"would need about [\d,]+ MiB, over the limit of 400",
        ),
        (TINY, {"device": "gpu"}, "no worker has one"),
    ],
)
def test_input_past_a_limit_is_refused(client, problem, options, message):
    if options.get("device") and client.info().gpus:
        pytest.skip("this machine has a GPU")
    for call in (client.solve, client.submit):
        with pytest.raises(InputError, match=message):
            call(problem, **options)


def test_a_message_past_the_limit_is_refused(client):
    with pytest.raises(ServerError, match=r"RESOURCE_EXHAUSTED.*(larger than max|limit on a message)"):
        client.solve(hopsolve.LinearAssignment(np.zeros((700, 700))))


def test_a_full_queue_refuses_long_calls_with_a_hint_and_short_ones_still_run(server, client, occupied):
    with ThreadPoolExecutor(2) as callers:
        waiting = [callers.submit(client.solve, HARD, time_limit=0.6, baseline=False) for _ in range(2)]
        eventually(lambda: metric(server, "queued_calls") == 2)
        with pytest.raises(ServerError, match="the queue is full, with 2 calls") as refused:
            client.solve(HARD, time_limit=1)
        assert (refused.value.code, refused.value.retry_after) == ("RESOURCE_EXHAUSTED", 60)
        with grpc.insecure_channel(server.address) as channel, pytest.raises(grpc.RpcError) as raw:
            raw_solve(channel, problem={"max_cut": {"node_count": 1}}, options={"time_limit": 9})
        status = status_pb2.Status.FromString(dict(raw.value.trailing_metadata())["grpc-status-details-bin"])
        assert error_details_pb2.RetryInfo.FromString(status.details[0].value).retry_delay.seconds == 60
        assert client.solve(TINY, timeout=60).objective == 3
        assert health(server.address) == "SERVING"
        occupied.close()
        assert all(call.result().run.queue_seconds > 0 for call in waiting)


def test_the_queue_is_bounded_in_bytes(server, client, occupied):
    large = hopsolve.Tsp(matrix=np.ones((450, 450)))
    with ThreadPoolExecutor(1) as caller:
        waiting = caller.submit(client.solve, large, time_limit=0.6, baseline=False)
        eventually(lambda: metric(server, "queued_calls") == 1)
        with pytest.raises(ServerError, match="bytes waiting"):
            client.solve(large, time_limit=0.6)
        assert client.solve(TINY, timeout=60).objective == 3
        occupied.close()
        assert waiting.result().objective == 450
    assert metric(server, "queued_bytes") == 0


def test_a_call_that_cannot_start_before_its_deadline_is_refused_at_once(client, occupied):
    with pytest.raises(ServerError, match="could not start before its deadline"):
        client.solve(HARD, time_limit=5, timeout=1000)


def test_only_a_few_requests_may_be_slow_to_arrive(server, client):
    def held_back():
        release.wait()
        yield wire.write("SolveRequest", problem=TINY)

    release = threading.Event()
    with grpc.insecure_channel(server.address) as channel:
        calls = [
            channel.stream_unary(f"/{wire.SERVICE}/Check").future(held_back()) for _ in range(MOST_SLOW_ARRIVALS + 2)
        ]
        eventually(lambda: sum(call.done() for call in calls) == 2)
        assert client.solve(TINY).objective == 3
        release.set()
        assert sorted(call.code().name for call in calls) == ["OK"] * MOST_SLOW_ARRIVALS + ["RESOURCE_EXHAUSTED"] * 2


def test_metrics_and_the_log_count_calls_and_winners(server, client):
    ties = metric(server, "solves_total", kind="linear_assignment", winner="tie")
    client.solve(TINY, time_limit=5)
    client.result(client.submit(TINY, time_limit=5))
    assert metric(server, "solves_total", kind="linear_assignment", winner="tie") == ties + 2
    assert metric(server, "call_seconds_count", method="Solve") == metric(server, "calls_total", method="Solve") > 0
    assert (metric(server, "ended_jobs_total", state="done"), metric(server, "open_jobs")) == (1, 0)
    eventually(lambda: '"GetJob"' in "".join(server.log))
    assert {"method": "Solve", "code": "OK", "winner": "tie"}.items() <= next(
        entry for entry in map(json.loads, reversed(server.log)) if entry.get("method") == "Solve"
    ).items()


def test_a_call_outlasts_a_crash_of_its_worker(server, client):
    stream = client.stream(HARD, time_limit=3)
    first = next(found for found in stream if found.source == "hopfield")
    behind = client.submit(HARD, **ENDLESS)
    eventually(lambda: metric(server, "queued_calls") == 1)
    for worker in children(server.process.pid):
        os.kill(worker, signal.SIGKILL)
    *_, result = stream
    client.delete(behind)
    assert result.objective <= first.objective
    assert "resumed" in result.comparison.reason
    assert metric(server, "worker_crashes_total") == 1


@pytest.mark.parametrize("ending", ["time_limit", "cancelled"])
def test_a_frozen_worker_delays_neither_the_time_limit_nor_a_cancel(server, client, ending):
    job = client.submit(HARD, time_limit=2 if ending == "time_limit" else 3600, baseline=False)
    next(found for found in client.watch(job) if found.objective)
    for worker in (workers := children(server.process.pid)):
        os.kill(worker, signal.SIGSTOP)
    result = client.cancel(job).result if ending == "cancelled" else client.result(job, timeout=60)
    assert (result.stopped_by, HARD.check(result.solution)) == (ending, result.objective)
    eventually(lambda: not all(map(is_running, workers)))
    for worker in filter(is_running, workers):
        os.kill(worker, signal.SIGCONT)


def test_sigterm_lets_calls_and_short_jobs_finish(tmp_path):
    with Server(tmp_path, "--workers", 1) as server, Client(server.address) as client:
        job = client.submit(HARD, time_limit=2, baseline=False)
        watching = client.watch(job)
        next(found for found in watching if found.state == "running")
        stream = client.stream(HARD, time_limit=0.5, baseline=False)
        next(stream)
        server.process.terminate()
        assert list(stream)[-1].stopped_by == list(watching)[-1].result.stopped_by == "time_limit"
        assert server.process.wait() == 0


def test_no_child_outlives_the_server_not_even_one_that_holds_the_gil(tmp_path):
    problem = hopsolve.Tsp(points=np.random.default_rng(0).random((3000, 2)))
    with Server(tmp_path, "--workers", 1) as server, Client(server.address) as client:
        client.submit(problem, time_limit=3600)
        eventually(lambda: client.jobs().jobs[0].seconds > 1)
        workers = children(server.process.pid)
        family = workers + [child for worker in workers for child in children(worker)]
        server.process.kill()
        assert len(family) == 4
        assert eventually(lambda: not any(map(is_running, family)), 30)
