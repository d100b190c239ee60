"""Instances, gaps, tables, and running peers on every core."""

import csv
import multiprocessing
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import mean
from time import perf_counter
from typing import NamedTuple

import hopsolve
from hopsolve.machine import available_cores
from hopsolve_api import Client

COMMAND = [sys.executable, "-m", "hopsolve"]


class Instance(NamedTuple):
    name: str
    problem: hopsolve.Problem
    best_known: float

    def gap(self, objective):
        """How far it falls short of the best-known value, in percent. A new record is 0: it offsets no miss."""
        return float("nan") if objective is None else max(0.0, self._shortfall(objective))

    def signed_gap(self, objective):
        """Like `gap`, but negative for a new record."""
        return float("nan") if objective is None else self._shortfall(objective)

    def bound_gap(self, bound):
        """How far a bound lies beyond the best-known value, in percent."""
        return float("nan") if bound is None else -self._shortfall(bound)

    def _shortfall(self, value):
        sign = -1 if self.problem.maximizing else 1
        return 100 * sign * (value - self.best_known) / (abs(self.best_known) or 1)


class Data:
    def __init__(self, folder: Path):
        self.folder = folder
        with (folder / "index.csv").open() as index:
            self._rows = list(csv.DictReader(index))

    def kind(self, *kinds, prefix=""):
        return [self._read(row) for row in self._rows if row["kind"] in kinds and row["name"].startswith(prefix)]

    def named(self, *names):
        return [self._read(row) for name in names for row in self._rows if row["name"] == name]

    def folders(self, *kinds):
        return sorted({(self.folder / row["file"]).parent for row in self._rows if row["kind"] in kinds})

    def _read(self, row):
        return Instance(row["name"], hopsolve.read(self.folder / row["file"]), float(row["best_known"]))


def solve(problem, time_limit=None, **options):
    return hopsolve.solve(problem, time_limit=time_limit, **{"baseline": False, "device": "cpu"} | options)


def gap(instance, time_limit, seeds=1, **options):
    return mean(
        instance.gap(solve(instance.problem, time_limit, seed=seed, **options).objective) for seed in range(seeds)
    )


def ortools(problem, time_limit):
    """The baseline on every core: our own side stops after one step."""
    return hopsolve.solve(problem, time_limit=time_limit, steps=1, threads=available_cores()).baseline


def ortools_gap(instance, time_limit):
    return instance.gap(ortools(instance.problem, time_limit).objective)


def timed(function, *arguments, **options):
    began = perf_counter()
    value = function(*arguments, **options)
    return perf_counter() - began, value


def _pool(workers):
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"))


@contextmanager
def every_core():
    """Yield a function that runs a peer once per core, with the seed as its last argument."""
    with _pool(available_cores()) as pool:
        yield lambda peer, *arguments: [
            run.result() for run in [pool.submit(peer, *arguments, seed) for seed in range(available_cores())]
        ]


def _solve_and_weigh(make, time_limit):
    problem = make()
    seconds, result = timed(solve, problem, time_limit)
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return result, seconds - result.run.setup_seconds, int(peak.split()[1]) / 2**20


def weighed_in_a_new_process(make, time_limit):
    """Solve `make()`. Return the result, the seconds, and the peak memory in GiB."""
    with _pool(1) as pool:
        return pool.submit(_solve_and_weigh, make, time_limit).result()


def in_a_new_process(make, time_limit):
    """Likewise, with the objective and the bound in place of the result."""
    result, seconds, memory = weighed_in_a_new_process(make, time_limit)
    return result.objective, result.bound, seconds, memory


class Server:
    """`hopsolve serve` on loopback, ready once it is made."""

    def __init__(self, data_dir, address="127.0.0.1:0"):
        arguments = [*COMMAND, "serve", "--address", address, "--data-dir", data_dir]
        self._process = subprocess.Popen(arguments, stderr=subprocess.PIPE, text=True)
        self.pid, self.log = self._process.pid, []
        self.address = next(line for line in self._process.stderr if line.startswith("Serving on ")).split()[-1]
        threading.Thread(target=self.log.extend, args=[self._process.stderr], daemon=True).start()

    def close(self):
        self._process.kill()
        self._process.wait()


@contextmanager
def served():
    with tempfile.TemporaryDirectory() as folder, closing(Server(folder)) as server, Client(server.address) as client:
        yield client


def header(*titles):
    row(*titles)
    print("|---" * len(titles) + "|")


def row(*cells):
    def text(cell):
        return "none" if cell != cell or cell is None else f"{cell:z,.3f}" if isinstance(cell, float) else str(cell)

    print("| " + " | ".join(map(text, cells)) + " |", flush=True)


def mean_row(title, rows):
    row(title, *(float(mean(column)) for column in zip(*rows, strict=True)))
