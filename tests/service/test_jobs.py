"""Jobs, through a real server."""

import json
import os
import resource
import signal
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor

import grpc
import numpy as np
import pytest

import hopsolve
from hopsolve.service.store import Store
from hopsolve.workers.solving import MOST_CRASHES
from hopsolve_api import Client, InputError, ServerError
from hopsolve_api.v1 import service_pb2, service_pb2_grpc
from tests import oracles
from tests.conftest import COMMAND, EXAMPLES, Server, children, eventually
from tests.service.test_calls import TINY

HARD = oracles.medium("tsp")
ENDLESS = {"time_limit": 3600, "threads": 256, "baseline": False}  # on every core


def with_an_answer(client, job):
    return next(found for found in client.watch(job) if found.objective is not None)


@pytest.mark.parametrize("kind", oracles.RANDOM)
def test_a_job_gives_what_a_call_gives(client, kind):
    problem, options = oracles.medium(kind), {"steps": 30, "baseline": False}
    stored, direct = client.result(client.submit(problem, **options)), client.solve(problem, **options)
    assert (stored.objective, stored.solution, stored.bound) == (direct.objective, direct.solution, direct.bound)


def test_labels_come_back_as_they_were_or_to_others_as_text(client):
    job = client.submit(hopsolve.MaxCut(2, [[0, 1, 1]], labels=[7, (1, 2)]))
    assert client.result(job).solution.by_label() == {7: 0, (1, 2): 1}
    assert client.result(str(job)).solution.by_label() == {"7": 0, "(1, 2)": 1}


def test_a_request_id_makes_one_job_however_it_is_sent(server, client):
    with ThreadPoolExecutor(4) as callers:
        (job,) = set(callers.map(lambda _: client.submit(TINY, request_id="once"), range(8)))
    with grpc.insecure_channel(server.address) as channel:
        costs = {"rows": 2, "columns": 2, "values": [1, 5, 4, 2]}
        request = service_pb2.SubmitJobRequest(problem={"linear_assignment": {"costs": costs}}, request_id="once")
        assert service_pb2_grpc.SolverServiceStub(channel).SubmitJob(request).job.id == job
    others = [
        (hopsolve.LinearAssignment([[1]]), {}),
        (TINY, {"seed": 1}),
        (hopsolve.LinearAssignment(TINY.costs, labels=["a", "b"]), {}),
    ]
    for problem, options in others:
        with pytest.raises(InputError, match=f"used for job {job}"):
            client.submit(problem, request_id="once", **options)


def test_bad_input_is_refused_at_submit(client):
    with pytest.raises(InputError, match="needs"):
        client.submit(TINY, time_limit=1e-9)
    with pytest.raises(InputError, match="request_id has 201 characters"):
        client.submit(TINY, request_id="x" * 201)


def test_cancelling_keeps_the_best_so_far_whatever_the_state(client):
    running, *queued = (
        client.submit(HARD, initial=list(range(300)), **ENDLESS) for _ in range(client.info().workers + 2)
    )
    eventually(lambda: client.job(running).objective < HARD.check(list(range(300))))
    so_far = client.job(running).result
    assert (so_far.stopped_by, HARD.check(so_far.solution)) == (None, so_far.objective)
    for job in reversed(queued):  # the last is only on disk, and the first waits for a worker
        assert client.job(job).state == "queued"
        ended = client.cancel(job)
        assert (ended.state, ended.result.stopped_by, ended.result.solution.tour) == (
            "cancelled",
            "cancelled",
            list(range(300)),
        )
    ended = client.cancel(running)
    assert (ended.state, ended.result.comparison.winner) == ("cancelled", None)
    assert HARD.check(ended.result.solution) == ended.objective <= so_far.objective
    assert client.cancel(running) == ended == client.job(running)
    for _ in range(10):  # while it starts
        assert client.cancel(client.submit(HARD, **ENDLESS)).state == "cancelled"
    assert client.solve(HARD, time_limit=0.6, timeout=60).stopped_by == "time_limit"


def test_a_job_that_has_ended_cannot_be_cancelled(client):
    result = client.result(job := client.submit(TINY))
    assert (client.cancel(job).state, client.result(job)) == ("done", result)


def test_deleting_stops_a_job_and_frees_its_request_id(client):
    with_an_answer(client, job := client.submit(HARD, request_id="again", **ENDLESS))
    client.delete(job)
    for call in (client.job, client.cancel, client.delete, client.result, lambda job: list(client.watch(job))):
        with pytest.raises(ServerError, match="NOT_FOUND"):
            call(job)
    assert client.result(client.submit(TINY, request_id="again"), timeout=60).objective == 3


def test_pages_hold_each_job_once_while_more_arrive(client):
    submitted = [client.submit(TINY, baseline=False) for _ in range(7)]
    page, listed = client.jobs(page_size=3), []
    while listed.extend(job.id for job in page.jobs) or page.next_page_token:
        client.result(client.submit(TINY, baseline=False))
        page = client.jobs(page_size=3, page_token=page.next_page_token)
    assert listed[:7] == submitted[::-1]
    assert len(set(listed)) == len(listed)
    assert {job.state for job in client.jobs("done").jobs} == {"done"}
    with pytest.raises(InputError, match="page_token"):
        client.jobs(page_token="' OR 1")


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM], ids=lambda ending: ending.name)
def test_jobs_outlive_the_server_and_resume_from_their_best(tmp_path, ending):
    with Server(tmp_path, "--workers", 1) as first, Client(first.address) as client:
        done = client.result(finished := client.submit(TINY))
        running, queued = client.submit(HARD, time_limit=600), client.submit(TINY)
        before = next(found for found in client.watch(running) if found.seconds > 1 and found.baseline_objective)
        first.process.send_signal(ending)
        assert first.process.wait() == (0 if ending == signal.SIGTERM else -9)
        with sqlite3.connect(tmp_path / "jobs.sqlite3") as database:  # as if it had run for nearly all its time
            database.execute("UPDATE jobs SET seconds = 599.5 WHERE id = ?", [running])
            for number, request in database.execute("SELECT number, message FROM requests").fetchall():
                with_unknown_field = request + b"\x98\x06\x01"  # which an earlier version accepted
                database.execute("UPDATE requests SET message = ? WHERE number = ?", [with_unknown_field, number])
        with Server(tmp_path, "--workers", 1, address=first.address):
            result = client.result(running, timeout=100)
            assert client.result(queued).comparison.winner == "tie"
            assert client.result(finished) == done
    assert HARD.check(result.solution) == result.objective <= before.objective
    assert result.baseline.objective <= before.baseline_objective
    assert (result.comparison.winner, result.run.time_limit) == (None, 600)
    assert "resumed" in result.comparison.reason
    assert result.seconds > 599.5


def test_a_job_that_keeps_crashing_its_worker_fails_with_its_best_answer(tmp_path):
    with Server(tmp_path, "--workers", 1) as server, Client(server.address) as client:
        before = with_an_answer(client, job := client.submit(HARD, **ENDLESS))
        for crashes in range(1, MOST_CRASHES + 1):
            seconds = client.job(job).seconds
            next(found for found in client.watch(job) if found.seconds > seconds + 1)
            for worker in children(server.process.pid):
                os.kill(worker, signal.SIGKILL)
            eventually(lambda crashes=crashes: f"crashes={crashes}" in "".join(server.log))
        with pytest.raises(ServerError, match="failed: the worker crashed"):
            client.result(job)
        failed = client.job(job)
        assert failed.state == "failed"
        assert HARD.check(failed.result.solution) == failed.objective <= before.objective
        assert client.solve(TINY, timeout=120).objective == 3


def test_a_full_disk_refuses_the_submit_and_damages_nothing(tmp_path):
    large = hopsolve.LinearAssignment(np.random.default_rng(0).random((500, 500)))
    with Server(tmp_path, "--workers", 1, "--max-queued-jobs", 1) as server, Client(server.address) as client:
        with_an_answer(client, earlier := client.submit(HARD, **ENDLESS))
        with pytest.raises(ServerError, match="limit of 1 unfinished jobs"):
            client.submit(TINY)
        kept = client.cancel(earlier)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (1 << 20, resource.RLIM_INFINITY))
        with pytest.raises(ServerError, match="cannot write to its disk") as refused:
            client.submit(large, request_id="large")
        assert (refused.value.code, refused.value.retry_after) == ("RESOURCE_EXHAUSTED", 60)
        assert [job.id for job in client.jobs().jobs] == [earlier]
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        assert client.result(client.submit(large, request_id="large", baseline=False)).status == "optimal"
        assert client.job(earlier) == kept
    with sqlite3.connect(tmp_path / "jobs.sqlite3") as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert database.execute("SELECT count(*) FROM requests").fetchone() == (0,)


def test_ended_jobs_are_forgotten_after_the_retention(tmp_path):
    with Server(tmp_path, "--workers", 1, "--retention-days", 1e-6) as server, Client(server.address) as client:
        client.submit(TINY)
        running = client.submit(HARD, **ENDLESS)
        assert eventually(lambda: [job.id for job in client.jobs().jobs] == [running])


def test_a_second_server_and_a_newer_or_damaged_store_are_refused(tmp_path):
    store = Store(tmp_path)
    with pytest.raises(InputError, match="another server is using"):
        Store(tmp_path)
    store.close()
    with sqlite3.connect(tmp_path / "jobs.sqlite3") as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="a newer Hopsolve wrote them"):
        Store(tmp_path)
    (tmp_path / "other").mkdir()
    (tmp_path / "other" / "jobs.sqlite3").write_text("someone's notes" * 100)
    with pytest.raises(InputError, match="cannot be opened"):
        Store(tmp_path / "other")
    assert (tmp_path / "other" / "jobs.sqlite3").read_text() == "someone's notes" * 100


def test_the_jobs_command(server, tmp_path):
    def jobs(*arguments, status=0):
        run = subprocess.run(
            [*COMMAND, "jobs", *map(str, arguments), "--server", server.address], capture_output=True, text=True
        )
        assert run.returncode == status, run.stderr
        return run.stdout

    submit = ("submit", EXAMPLES / "shifts.json", "--request-id", "command", "--seed", 3)
    job = jobs(*submit).strip()
    assert jobs(*submit).strip() == job
    assert "A tie." in jobs("watch", job)
    assert job in jobs("list", "--state", "done", "--limit", 1)
    (saved := tmp_path / "job.json").write_text(jobs("get", job, "--json"))
    assert json.loads(saved.read_text())["result"]["run"]["seed"] == 3
    assert hopsolve.read(EXAMPLES / "shifts.json").check(hopsolve.read_solution(saved)) == 15
    assert " done " in jobs("cancel", job)
    jobs("delete", "unknown", job, status=1)
    jobs("get", job, status=1)
