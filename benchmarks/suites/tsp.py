"""The travelling salesman problem."""

from copy import copy
from functools import partial

import numpy as np

from benchmarks import peers
from benchmarks.harness import every_core, gap, header, in_a_new_process, mean_row, ortools_gap, row, solve
from benchmarks.towns import Country
from hopsolve import Tsp


def _sized(data, least, most):
    return [each for each in data.kind("tsp") if least <= each.problem.node_count <= most]


def quality(data):
    header("gap, %", "Hopsolve 2.5 s, 3 seeds", "control 2.5 s, 3 seeds", "fast_tsp 5 s", "OR-Tools 10 s")
    rows = []
    with every_core() as run:
        for each in _sized(data, 1000, 7500):
            peer = each.gap(min(run(peers.fast_tsp, each.problem, 5)))
            rows.append((gap(each, 2.5, 3), gap(each, 2.5, 3, network=False), peer, ortools_gap(each, 10)))
            row(each.name, *rows[-1])
    mean_row("mean", rows)


def small(data):
    header("mean gap, %", "Hopsolve")
    mean_row("up to 500 cities, 0.2 s", [(gap(each, 0.2),) for each in _sized(data, 1, 500)])
    mean_row("asymmetric, 2 s", [(gap(each, 2),) for each in data.kind("atsp")])


def network(data):
    header("mean gap, %; 1 s, or 3 s above 2,000 cities", "network alone", "its bound, below the optimum")
    results = [
        (each, solve(each.problem, 1 + 2 * (each.problem.node_count > 2000), polish=False))
        for each in _sized(data, 1, 5000)
    ]
    mean_row(
        "up to 5,000 cities", [(each.gap(result.objective), each.bound_gap(result.bound)) for each, result in results]
    )


def million():
    return Tsp(points=np.random.default_rng(0).random((1_000_000, 2)))


def scale(data):
    header("instance", "limit, s", "seconds", "GiB", "gap, %")
    for each in data.named("usa13509", "pla85900"):
        limit = 10 if each.problem.node_count < 50_000 else 30
        length, _, seconds, memory = in_a_new_process(partial(copy, each.problem), limit)
        row(each.name, limit, seconds, memory, each.gap(length))
    length, _, seconds, memory = in_a_new_process(million, 120)
    row("a million random points, against 0.7124·√n", 120, seconds, memory, 100 * (length / 712.4 - 1))


CLUSTERED = {
    "12 towns of 10": (Country(12, 10, 1), 10),
    "30 towns of 15": (Country(30, 15, 1), 3),
    "100 addresses of 3, open": (Country(100, 3, 0, closed=False), 3),
    "40 uneven towns, 400 stops, lat_lon": (Country(40, 10, 1, "lat_lon", uneven=True), 3),
    "50 towns of 8 in 5 regions, EUC_2D": (Country(50, 8, 1, "EUC_2D", in_regions=True), 3),
    "30 towns of 15, matrix": (Country(30, 15, 1, "matrix"), 3),
    "30 towns of 15, asymmetric, open": (Country(30, 15, 1, "asymmetric", closed=False), 3),
    "50 towns of 100": (Country(50, 100, 0.01), 1),
    "16 addresses of 3,125": (Country(16, 3125, 0), 1),
    "500 uneven towns, 50,000 stops": (Country(500, 100, 0.1, uneven=True), 1),
}


def clustered(data):
    header("% longer than town by town; default limit, one thread", "seeds", "mean", "worst")
    for title, (country, seeds) in CLUSTERED.items():
        gaps = []
        for seed in range(seeds):
            problem, rival = country.problem_and_rival(seed)
            gaps.append(100 * (solve(problem, threads=1).objective / rival - 1))
        row(title, seeds, float(np.mean(gaps)), max(gaps))


TABLES = [quality, small, network, clustered, scale]
