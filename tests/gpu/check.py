"""The checks and timings of `scripts/check_gpu.py`. They use no pytest, OR-Tools or data files."""

import argparse
import traceback
from functools import partial
from time import perf_counter
from typing import NamedTuple

import numpy as np

import hopsolve
from benchmarks.update_rate import updates_per_second
from hopsolve import kinds, machine
from hopsolve.network.gpu import card as cards
from hopsolve.network.gpu.share import Gpu
from hopsolve_api.objectives import better
from tests.gpu.comparisons import CASES

THREADS = 2
REPEATED_STEPS = 3
SPARSE_DEGREE = 10  # entries per node or row


class Sizes(NamedTuple):
    sparse_nodes: int
    dense_nodes: int
    jobs: int
    machines: int
    locations: int
    cities: int
    rows: int
    budget: dict[str, float]  # of each timed solve


FULL = Sizes(
    sparse_nodes=2000, dense_nodes=2000, jobs=30, machines=20, locations=100, cities=30_000, rows=60_000,
    budget={"time_limit": 5},
)  # fmt: skip
TINY = Sizes(
    sparse_nodes=120, dense_nodes=70, jobs=5, machines=4, locations=14, cities=40, rows=40, budget={"steps": 3}
)


def problems(sizes):
    rng = np.random.default_rng(0)

    def entries(size):
        count = SPARSE_DEGREE * size
        return np.column_stack([rng.integers(size, size=(count, 2)), rng.integers(-9, 10, count)])

    def job():
        return [[int(number), int(rng.integers(1, 99))] for number in rng.permutation(sizes.machines)]

    rows = np.repeat(np.arange(sizes.rows), SPARSE_DEGREE)
    shifts = np.tile(rng.choice(sizes.rows, SPARSE_DEGREE, replace=False), sizes.rows)  # each makes a full matching
    pairs = np.column_stack([rows, (rows + shifts) % sizes.rows, rng.integers(1000, size=len(rows))])
    signs = rng.choice([-1, 1], (sizes.dense_nodes, sizes.dense_nodes))
    return {
        "max-cut, sparse": hopsolve.MaxCut(sizes.sparse_nodes, entries(sizes.sparse_nodes)),
        "max-cut, dense": hopsolve.MaxCut.from_matrix(np.triu(signs, 1)),
        "QUBO": hopsolve.Qubo(sizes.sparse_nodes, entries(sizes.sparse_nodes)),
        "job shop": hopsolve.JobShop([job() for _ in range(sizes.jobs)]),
        "quadratic assignment": hopsolve.QuadraticAssignment(*rng.integers(20, size=(2, *[sizes.locations] * 2))),
        "TSP": hopsolve.Tsp(points=rng.integers(10**6, size=(sizes.cities, 2)), metric="EUC_2D"),
        "linear assignment": hopsolve.LinearAssignment(shape=(sizes.rows, sizes.rows), entries=pairs),
    }


def require(condition, fault):
    """Python's -O would drop an `assert`."""
    if not condition:
        raise AssertionError(fault)


def compare(card, case):
    with card.stream() as stream:
        case(Gpu(card, stream, 1))


def check_repeatable(problem):
    """Threads of a kernel that race would make two solves differ."""
    first, second = (
        hopsolve.solve(problem, device="gpu", steps=REPEATED_STEPS, threads=THREADS, baseline=False, polish=False)
        for _ in range(2)
    )
    require(first.network is not None, "no network ran")
    require(first.network.energy == second.network.energy, "the energies of two equal solves differ")
    require(first.solution == second.solution, "the answers of two equal solves differ")


def solve_on_both(problem, budget):
    results = []
    for device in ("gpu", "cpu"):
        options = {"device": device, "threads": THREADS, **budget}
        rate, alone = updates_per_second(problem, **options)
        require(alone.network is not None and alone.network.device == device, f"no network ran on the {device}")
        polished = hopsolve.solve(problem, baseline=False, **options)
        print(
            f"        {device}: {rate / 1e6:,.1f} million updates a second in {alone.network.replicas:,} replicas, "
            f"network alone {alone.objective}, polished {polished.objective} after {polished.seconds:.2f} s"
        )
        results += [alone, polished]
    for result in results:
        require(result.solution is not None, "a solve found no solution")
        require(problem.check(result.solution) == result.objective, "an objective is not that of its solution")
        for bound in (other.bound for other in results if other.bound is not None):
            require(not better(result.objective, bound, problem.maximizing), "a solution beats a bound")


def passes(title, check):
    """A failure does not stop the checks after it, as time on a GPU may be short."""
    print(title, flush=True)
    began = perf_counter()
    try:
        check()
    except Exception:
        print(f"{traceback.format_exc()}    FAILED", flush=True)
        return False
    print(f"    ok, {perf_counter() - began:.3f} s", flush=True)
    return True


def main():
    parser = argparse.ArgumentParser(description="Check and time the GPU path on generated problems.")
    parser.add_argument("--tiny", action="store_true", help="solve tiny problems, whose timings say nothing")
    sizes = TINY if parser.parse_args().tiny else FULL
    began = perf_counter()
    card = cards.find()
    if not isinstance(card, cards.Card):
        print(f"FAILED: {card}")
        return 1
    print(f"{card.name}, opened in {perf_counter() - began:.1f} s, beside {THREADS} threads of {machine.processor()}")
    checks = {"Load the CPU's kernels": kinds.warm_up}
    for name, case in CASES.items():
        checks[f"Compare {name}"] = partial(compare, card, case)
    for name, problem in problems(sizes).items():
        checks[f"Repeat {name}"] = partial(check_repeatable, problem)
        checks[f"Solve {name}"] = partial(solve_on_both, problem, sizes.budget)
    failed = [title for title, check in checks.items() if not passes(title, check)]
    print(f"{len(checks) - len(failed)} of {len(checks)} checks passed.")
    for title in failed:
        print(f"FAILED: {title}")
    return 1 if failed else 0
