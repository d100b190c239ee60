"""Job shops."""

import numpy as np

from benchmarks.harness import gap, header, in_a_new_process, mean_row, ortools_gap, row
from hopsolve import JobShop


def _sets(data):
    yield "Taillard", data.kind("jobshop", prefix="ta")
    yield "dmu", data.kind("jobshop", prefix="dmu")
    yield "flexible", data.kind("flexible")


def quality(data):
    header("mean gap, %", "Hopsolve 10 s", "Hopsolve 1 s", "CP-SAT 10 s")
    for name, instances in _sets(data):
        mean_row(name, [(gap(each, 10), gap(each, 1), ortools_gap(each, 10)) for each in instances])


def longer_cp_sat(data):
    header("mean gap, %", "Hopsolve 1 s", "CP-SAT 25 s")
    for name, instances in list(_sets(data))[:2]:
        mean_row(f"{name}, every third", [(gap(each, 1), ortools_gap(each, 25)) for each in instances[::3]])


def network(data):
    header("mean gap, %", "network alone, 2 s")
    mean_row("Taillard", [(gap(each, 2, polish=False),) for each in data.kind("jobshop", prefix="ta")])
    print()
    header("mean gap over 3 seeds, %", "full solver", "control")
    large = [each for each in data.kind("jobshop") if sum(map(len, each.problem.jobs)) >= 400]
    mean_row(
        f"{len(large)} shops of 400 operations and more, 1 s",
        [(gap(each, 1, 3), gap(each, 1, 3, network=False)) for each in large],
    )


def _shop(jobs, machines, durations):
    rng = np.random.default_rng(0)
    return JobShop(
        [np.column_stack([rng.permutation(machines), durations(rng, machines)]).tolist() for _ in range(jobs)]
    )


def huge_shop():
    return _shop(1000, 50, lambda rng, count: rng.integers(1, 100, count))


def uneven_shop():
    return _shop(30, 20, lambda rng, count: (10 ** rng.uniform(0, 6, count)).astype(int))


def scale(_):
    header("10 s limit", "seconds", "GiB", "above its bound, %")
    for name, make in (
        ("1,000 jobs, 50 machines", huge_shop),
        ("30 jobs, 20 machines, durations 1 to 10⁶", uneven_shop),
    ):
        makespan, bound, seconds, memory = in_a_new_process(make, 10)
        row(name, seconds, memory, 100 * (makespan / bound - 1))


TABLES = [quality, longer_cp_sat, network, scale]
