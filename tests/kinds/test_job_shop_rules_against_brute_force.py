"""Tiny shops with every rule, on every clock, against a brute force that steps through time."""

import math
from itertools import cycle
from typing import NamedTuple

import pytest

import hopsolve
from hopsolve import JobShop
from tests import shop_oracle


class Case(NamedTuple):
    seed: int
    problem: JobShop
    optimum: float | None
    schedule: dict | None  # an optimal one
    least_makespan: float | None  # if the search must go on to shorten it


def close(value):
    return pytest.approx(value, rel=1e-13, abs=1e-9)


def cases(seeds):
    for seed, view in zip(seeds, cycle(shop_oracle.VIEWS.values())):
        shop, best = shop_oracle.solved(seed)
        problem = JobShop(**view.shop(shop))
        if best is None:
            yield Case(seed, problem, None, None, None)
            continue
        is_on_time = best.objective == 0 and problem.goal == "weighted_tardiness"
        least_makespan = view.moment(best.makespan) if is_on_time else None
        yield Case(seed, problem, view.objective(shop, best.objective), view.schedule(shop, best.plan), least_makespan)


def solve(case, **options):
    """Nothing that the result says contradicts the brute force."""
    result = hopsolve.solve(case.problem, threads=1, baseline=False, seed=case.seed, **options)
    if case.optimum is None:
        assert result.status in ("infeasible", "unknown"), case.seed
        return result
    assert result.status != "infeasible", case.seed
    assert result.bound <= case.optimum or result.bound == close(case.optimum), case.seed
    if result.solution is not None:
        assert case.problem.check(result.solution) == result.objective, case.seed
        assert result.objective >= case.optimum or result.objective == close(case.optimum), case.seed
    if result.status == "optimal":
        assert result.objective == close(case.optimum), case.seed
    return result


def assert_best(case, result):
    assert result.objective == close(case.optimum), case.seed
    if case.least_makespan is not None:
        assert case.problem.timing(result.solution).ends.max() == close(case.least_makespan), case.seed


def test_tiny_shops_are_proven():
    for case in cases(range(120)):
        result = solve(case, steps=1000)
        if case.optimum is None:
            assert result.status == "infeasible", case.seed
            assert "operation" in result.reason, case.seed
        else:
            assert result.status == "optimal", case.seed
            assert_best(case, result)


@pytest.mark.usefixtures("without_enumeration")
@pytest.mark.parametrize(("network", "seeds"), [(True, range(60)), (False, range(60, 120))], ids=["network", "control"])
def test_the_search_reaches_the_optimum(network, seeds):
    for case in cases(seeds):
        if case.optimum is None:
            solve(case, steps=200, network=network)
        elif case.least_makespan is not None:
            assert_best(case, solve(case, steps=10_000, network=network))
        else:
            assert_best(case, solve(case, steps=200_000, network=network, target=case.optimum * (1 + 1e-13) + 1e-12))


@pytest.mark.usefixtures("without_enumeration")
def test_the_network_alone_mostly_finds_a_valid_schedule():
    results = [solve(case, steps=500, polish=False) for case in cases(range(36)) if case.optimum is not None]
    assert sum(result.solution is None for result in results) <= 2


@pytest.mark.usefixtures("without_enumeration")
def test_an_optimal_start_is_kept():
    for case in cases(range(36, 72)):
        if case.optimum is not None:
            assert_best(case, solve(case, steps=20, initial=case.schedule))


def test_a_plan_in_rounded_ticks_still_fits_when_the_horizon_shrinks():
    jobs = [[[0, math.pi * work], [1, math.e * work]] for work in range(1, 5)]
    for last_break in range(20, 60, 5):
        plan = hopsolve.solve(JobShop(jobs, breaks=[[0, last_break, 70]]), steps=100, threads=1, baseline=False)
        previous = [[job, step, step, plan.solution.starts[job][step]] for job in range(4) for step in range(2)]
        later = JobShop(jobs, previous=previous, now=15)
        result = hopsolve.solve(later, steps=100, threads=1, baseline=False)
        assert result.solution is not None, last_break


def test_a_pin_may_miss_the_end_of_a_break_by_rounding():
    start = math.nextafter(2, 0)
    problem = JobShop([[[0, math.pi]]], breaks=[[0, 0, 2]], pinned=[[0, 0, 0, start]])
    result = hopsolve.solve(problem, steps=100, threads=1, baseline=False)
    assert (result.status, result.solution.starts) == ("optimal", [[start]])


@pytest.mark.usefixtures("without_enumeration")
def test_a_few_seconds_from_the_bound_is_no_proof_at_unix_times():
    problem = JobShop(
        [[[0, 3]], [[0, 1]]], release_times=[1_800_000_000] * 2, weights=[0.5, 0.5], minimize="weighted_completion"
    )
    initial = [[1_800_000_000], [1_800_000_003]]
    result = hopsolve.solve(problem, steps=1000, threads=1, baseline=False, initial=initial)
    assert result.objective == 1_800_000_002.5
