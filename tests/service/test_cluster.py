"""A real Dask scheduler and two worker processes on loopback, under TLS."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pytest

import hopsolve
from hopsolve_api import Client, InputError
from tests import oracles
from tests.conftest import COMMAND, EXAMPLES, Server, children, eventually, is_running
from tests.service.test_calls import TINY
from tests.service.test_jobs import ENDLESS, HARD, with_an_answer
from tests.service.test_security import certificates

DASK = [sys.executable, "-m", "dask"]
ON_LOOPBACK = ["--host", "127.0.0.1", "--protocol", "tls", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    files = certificates(folder)
    tls = {"CA_FILE": files.ca}
    for role in ("SCHEDULER", "WORKER", "CLIENT"):
        tls |= {f"{role}__CERT": files.server["cert_file"], f"{role}__KEY": files.server["key_file"]}
    environment = os.environ | {f"DASK_DISTRIBUTED__COMM__TLS__{name}": str(file) for name, file in tls.items()}
    with ExitStack() as processes:

        def start(*arguments):
            process = processes.enter_context(
                subprocess.Popen([*DASK, *arguments, *ON_LOOPBACK], env=environment, cwd=folder)
            )
            processes.callback(process.kill)
            return process

        def add_worker(*flags):
            return start("worker", address, "--nthreads", "1", "--no-nanny", *flags)

        start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        written = eventually(
            lambda: (file := folder / "scheduler.json").exists() and file.read_text().rstrip().endswith("}") and file
        )
        address = json.loads(written.read_text())["address"]
        yield SimpleNamespace(
            address=address, environment=environment, add_worker=add_worker, workers=[add_worker(), add_worker()]
        )


@pytest.fixture(scope="module")
def server(cluster, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("jobs"), "--cluster", cluster.address, env=cluster.environment) as started:
        eventually(lambda: Client(started.address).info().workers == 2)
        yield started


def processor_seconds(worker):
    stats = (Path(f"/proc/{child}/stat").read_text().rpartition(")")[2].split() for child in children(worker.pid))
    return sum(int(stat[11]) for stat in stats) / os.sysconf("SC_CLK_TCK")


@pytest.mark.parametrize("kind", oracles.RANDOM)
def test_the_cluster_gives_what_the_library_gives(client, kind):
    options = {"steps": 30, "threads": 1, "baseline": False}
    assert (
        client.solve(oracles.medium(kind), **options).solution
        == hopsolve.solve(oracles.medium(kind), **options).solution
    )


def test_streaming_and_the_baseline(client):
    *improvements, result = client.stream(HARD, time_limit=1)
    assert {found.source for found in improvements} == {"hopfield", "ortools"}
    assert result.comparison.winner == "hopfield"
    assert client.encode(TINY).neurons == 4


def test_cancelling_frees_the_workers_and_short_calls_run_meanwhile(client):
    jobs = [client.submit(HARD, **ENDLESS) for _ in range(2)]
    for job in jobs:
        with_an_answer(client, job)
    assert client.solve(TINY, timeout=60).objective == 3
    assert [HARD.check(client.cancel(job).result.solution) > 0 for job in jobs] == [True, True]
    jobs = [client.submit(HARD, **ENDLESS) for _ in range(2)]
    assert all(with_an_answer(client, job).state == "running" for job in jobs)
    for job in jobs:
        client.delete(job)


def test_a_batch(cluster):
    arguments = [*COMMAND, "solve", EXAMPLES, "--json", "--time-limit", "0.2", "--cluster", cluster.address]
    run = subprocess.run(arguments, env=cluster.environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert len({json.loads(line)["run"]["name"] for line in run.stdout.splitlines()}) == 6


def test_a_job_resumes_when_its_worker_is_killed(cluster, client):
    before = with_an_answer(client, job := client.submit(HARD, time_limit=6, baseline=False))
    idle = [processor_seconds(worker) for worker in cluster.workers]
    busy = eventually(
        lambda: [one for one, used in zip(cluster.workers, idle, strict=True) if processor_seconds(one) > used + 0.3]
    )[0]
    family = children(busy.pid)
    busy.kill()
    result = client.result(job, timeout=120)
    assert HARD.check(result.solution) == result.objective <= before.objective
    assert "resumed" in result.comparison.reason
    assert not any(map(is_running, family))
    assert eventually(lambda: client.info().workers == 1)


def test_a_gpu_solve_goes_to_a_worker_with_that_resource(cluster, client):
    with pytest.raises(InputError, match="no worker has one"):
        client.solve(TINY, device="gpu")
    worker = cluster.add_worker("--resources", "GPU=1", "--name", "with-gpu")
    assert eventually(lambda: client.info().gpus) == ["the GPU of with-gpu"]
    worker.send_signal(signal.SIGSTOP)  # frozen, it keeps the solve from starting although another worker is free
    job = client.submit(TINY, device="gpu")
    assert client.result(client.submit(HARD, time_limit=1, baseline=False)).status == "feasible"
    assert client.job(job).state == "queued"
    worker.send_signal(signal.SIGCONT)
    ended = client.job(job, wait=True)
    assert ended.result.network.device == "gpu" if ended.state == "done" else "device is gpu, but" in ended.error
