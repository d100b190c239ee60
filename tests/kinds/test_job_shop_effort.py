"""What is planned for a shop with rules, and where its network runs."""

import numpy as np
import pytest

import hopsolve
from hopsolve import JobShop, kinds
from hopsolve.kinds.job_shop.ruled.parameters import NetworkParameters
from hopsolve.plan import Plan
from hopsolve_api.options import Options


def jobs(count):
    rng = np.random.default_rng(0)
    return np.stack([np.argsort(rng.random((count, 10))), rng.integers(1, 99, (count, 10))], axis=2)


def test_only_a_shop_without_rules_asks_for_a_gpu():
    assert Plan.of(JobShop(jobs(40)), Options()).wants_gpu
    assert not Plan.of(JobShop(jobs(40), due_dates=[0] * 40), Options()).wants_gpu


def test_a_solve_that_insists_on_a_gpu_says_where_its_network_ran(card):
    problem = JobShop(jobs(6), due_dates=[0] * 6)
    result = hopsolve.solve(problem, device="gpu", steps=20, threads=1, baseline=False)
    assert result.network.device == "cpu"
    assert problem.check(result.solution) == result.objective


def test_the_memory_covers_the_largest_network():
    largest = 8 * NetworkParameters().most_neurons
    assert largest < kinds.effort(JobShop(jobs(500), due_dates=[0] * 500)).thread_memory < 1.1 * largest


@pytest.mark.parametrize(
    "rules",
    [
        {"breaks": [[0, 10 * day, 10 * day + 3] for day in range(20_000)]},
        {"families": np.arange(20).reshape(2, 10), "setup_times": np.ones((400, 400))},
    ],
    ids=["calendar", "setups"],
)
def test_long_tables_count_although_the_shop_is_small(rules):
    small = kinds.effort(JobShop(jobs(2), due_dates=[0, 0]))
    large = kinds.effort(JobShop(jobs(2), **rules))
    assert large.minimum > 2 * small.minimum
    assert large.memory > 10 * small.memory
