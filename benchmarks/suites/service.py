"""The server under small calls, deadlines, the largest problems, cancels and kills."""

import asyncio
import os
import random
import re
import signal
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from statistics import median

import numpy as np

import hopsolve
from benchmarks.harness import Server, header, row, served, solve, timed
from hopsolve_api import AsyncClient, Client, InputError, ServerError


def _assignment(rows, columns=None, seed=0):
    return hopsolve.LinearAssignment(np.random.default_rng(seed).random((rows, columns or rows)))


def _route(stops, seed=0):
    return hopsolve.Tsp(points=np.random.default_rng(seed).random((stops, 2)))


def _graph(kind, nodes, edges):
    rng = np.random.default_rng(0)
    return kind(nodes, np.column_stack([rng.integers(nodes, size=(edges, 2)), rng.integers(-9, 10, edges)]))


def _shop(jobs, machines):
    rng = np.random.default_rng(0)
    return hopsolve.JobShop(
        np.stack(
            [rng.permuted(np.tile(np.arange(machines), (jobs, 1)), axis=1), rng.integers(1, 100, (jobs, machines))], 2
        ).tolist()
    )


def _sparse_assignment(rows):
    rng = np.random.default_rng(0)
    columns = (np.arange(rows)[:, None] + np.append(0, 1 + rng.permutation(rows - 1)[:9])) % rows
    entries = np.column_stack([np.repeat(np.arange(rows), 10), columns.ravel(), rng.random(10 * rows)])
    return hopsolve.LinearAssignment(shape=(rows, rows), entries=entries)


def _placement(size):
    return hopsolve.QuadraticAssignment(*np.random.default_rng(0).integers(0, 100, (2, size, size)))


PROBLEMS = {
    "TSP, 200 points": lambda: _route(200),
    "TSP, 5,000 points": lambda: _route(5000),
    "TSP, a 5,000 × 5,000 matrix": lambda: hopsolve.Tsp(matrix=_assignment(5000).costs),
    "TSP, a million points": lambda: _route(10**6),
    "max-cut, 2,000 nodes": lambda: _graph(hopsolve.MaxCut, 2000, 20_000),
    "max-cut, a million nodes": lambda: _graph(hopsolve.MaxCut, 10**6, 5 * 10**6),
    "QUBO, 100,000 variables": lambda: _graph(hopsolve.Qubo, 10**5, 10**6),
    "job shop, 30 × 20": lambda: _shop(30, 20),
    "job shop, 1,000 × 50": lambda: _shop(1000, 50),
    "assignment, 5,000 × 5,000": lambda: _assignment(5000),
    "assignment, 100,000 sparse rows": lambda: _sparse_assignment(10**5),
    "quadratic assignment, 100": lambda: _placement(100),
    "quadratic assignment, 1,000": lambda: _placement(1000),
}


def overhead(_):
    header("linear assignment, median ms", "library", "gRPC", "added", "target")
    with served() as client:
        for size, repeats, target in ((10, 500, 3), (300, 50, ""), (2000, 9, 150), (5000, 3, "")):
            problem, ways = _assignment(size), (solve, lambda problem: client.solve(problem, baseline=False))
            here, there = (1e3 * median(timed(way, problem)[0] for _ in range(repeats)) for way in ways)
            row(f"n = {size}", here, there, there - here, target)


def traffic(_):
    def small_calls(client, until):
        problem, count = _assignment(10), 0
        while time.perf_counter() < until:
            count += client.solve(problem, baseline=False).status == "optimal"
        return count

    async def dispatch(address, calls):
        problems = [_route(60, seed) if seed % 2 else _assignment(300, 400, seed) for seed in range(20)]
        arrivals = np.sort(np.random.default_rng(0).uniform(0, calls / 20, calls))

        async def call(client, at):
            await asyncio.sleep(arrivals[at])
            began = time.perf_counter()
            with suppress(ServerError):
                await client.solve(problems[at % 20], baseline=False, timeout=0.3)
                return time.perf_counter() - began

        async with AsyncClient(address) as client:
            return await asyncio.gather(*(call(client, at) for at in range(calls)))

    header("no baseline", "measured", "target")
    with served() as client, ThreadPoolExecutor(16) as callers:
        until = time.perf_counter() + 10
        row(
            "10 × 10 assignments a second, 16 callers",
            sum(callers.map(small_calls, [client] * 16, [until] * 16)) // 10,
            400,
        )
        seconds = asyncio.run(dispatch(client.address, 600))
        row("deadlines of 300 ms missed, of 600 at 20 a second", seconds.count(None), 0)
        row("the slowest of those, ms", round(1e3 * max(filter(None, seconds))), 300)


def _shortest_limit(client, problem):
    limit = 1e-6
    while True:
        try:
            client.solve(problem, time_limit=limit, target=-1e99 if problem.maximizing else 1e99, baseline=False)
            return limit
        except InputError as error:
            limit = float(re.search(r"needs ([\d.]+) s", str(error))[1])


def time_limits(_):
    """With the baseline, timed in the client. Jobs are cancelled before their first answer, and after it."""
    header(
        "seconds", "shortest limit", "took", "3 × that", "took", "within 5% + 0.1 s", "cancel, early", "cancel, late"
    )
    with served() as client:
        for name, make in PROBLEMS.items():
            problem = make()
            shortest, cells, held = _shortest_limit(client, problem), [], True
            for limit in (shortest, 3 * shortest):
                time.sleep(2)  # a baseline that was killed is being replaced
                seconds = timed(client.solve, problem, time_limit=limit)[0]
                cells, held = [*cells, limit, seconds], held and seconds <= 1.05 * limit + 0.1
            for delay in (shortest / 5, 1.5 * shortest):
                time.sleep(3)
                job = client.submit(problem, time_limit=3600)
                next(found for found in client.watch(job) if found.state != "queued")
                time.sleep(delay)
                sent = time.time()
                cells.append(max(0.0, client.cancel(job).end_time.timestamp() - sent))
            row(name, *cells[:4], "yes" if held else "**no**", *cells[4:])


def _resident_mib(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def _children(pid):
    return [
        int(child) for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()
    ]


def kills(_):
    """Jobs are submitted and solved while the server or a worker is killed every few seconds."""
    rng, stop, counts, servers = random.Random(0), threading.Event(), Counter(), []

    def kill_at_random(folder):
        while not stop.wait(rng.uniform(0.5, 4)):
            victim = rng.choice(["server", "worker", "worker"])
            with suppress(OSError, IndexError):
                os.kill(
                    servers[-1].pid if victim == "server" else rng.choice(_children(servers[-1].pid)), signal.SIGKILL
                )
                counts[victim] += 1
            if victim == "server":
                servers[-1].close()
                servers.append(Server(folder, servers[0].address))

    def until_answered(call, *arguments, **options):
        while True:
            with suppress(ServerError):
                return call(*arguments, **options)
            time.sleep(0.1)

    def submit(at):
        time.sleep(0.04)
        options = {"time_limit": 0.8 if at % 50 == 0 else 0.03, "baseline": False}
        return until_answered(client.submit, _route(60, at), request_id=str(at), **options)

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as killer:
        servers.append(Server(folder))
        client, killing = Client(servers[0].address), killer.submit(kill_at_random, folder)
        try:
            jobs = [submit(at) for at in range(1000)]
            first_seen = [until_answered(client.job, job, wait=True) for job in jobs]
            stop.set()
            killing.result()
            stored = client.jobs(page_size=1000)
            changed = sum(client.job(job.id) != job for job in first_seen)
            valid = sum(
                job.state == "done" and _route(60, at).check(job.result.solution) == job.objective
                for at, job in enumerate(first_seen)
            )
            memory = []
            for _ in range(4):
                client.result([client.submit(_route(60, at), steps=5, baseline=False) for at in range(1000)][-1])
                memory.append(round(sum(map(_resident_mib, [servers[-1].pid, *_children(servers[-1].pid)]))))
        finally:
            stop.set()
            killing.result()
            servers[-1].close()
    ends = Counter(
        job for server in servers for line in server.log for job in re.findall(r'Job ended job="(\w+)"', line)
    )
    header("1,000 jobs", "measured")
    row("kills of the server, and of a worker", f"{counts['server']}, {counts['worker']}")
    row("jobs stored", len(stored.jobs) + bool(stored.next_page_token))
    row("done, with a valid answer", valid)
    row("ended twice, or changed after their end", changed + sum(count > 1 for count in ends.values()))
    row("MiB of the server and its workers, after each 1,000 more", ", ".join(map(str, memory)))


TABLES = [overhead, traffic, time_limits, kills]
