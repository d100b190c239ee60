"""With every rule, a shop's valid states are its schedules, and the lowest of them is the optimum."""

import random
from dataclasses import replace
from itertools import combinations, product

import numpy as np
import pytest
from scipy.optimize import Bounds, LinearConstraint, milp

import hopsolve
from benchmarks import weeks
from hopsolve import InputError, JobShop
from hopsolve.kinds.job_shop.parameters import Parameters
from hopsolve.kinds.job_shop.ruled.energy import whole_energy
from hopsolve.kinds.job_shop.ruled.model import RuledShopModel
from hopsolve.kinds.job_shop.ruled.rules import scored
from hopsolve.kinds.job_shop.ruled.timing import time_in_order
from hopsolve.kinds.job_shop.ruled.translation import RuledTranslation
from hopsolve.network import Schedule, relax
from tests import shop_oracle
from tests.shop_oracle import VIEWS

OPTIMAL = "The lowest valid state is an optimal schedule"
SEEDS = range(60)


def read_plan(meanings):
    rows = meanings[meanings[:, 0] >= 0].tolist()
    return {(int(job), int(step)): (int(machine), start) for job, step, machine, start, _ in rows}


def lowest_valid_state(energy, costs=None):
    """Nothing overlaps in a valid state, so its value is linear."""
    costs = -energy.bias() if costs is None else costs
    constraints = LinearConstraint(*energy.constraints())
    found = milp(costs, constraints=constraints, integrality=1, bounds=Bounds(0, 1), options={"mip_rel_gap": 0})
    return np.rint(found.x)


def assert_is_schedule(shop, problem, energy, state):
    schedule = shop_oracle.View().schedule(shop, read_plan(energy.meanings()[state == 1]))
    assert energy.value(state) == pytest.approx(problem.check(schedule), rel=1e-12, abs=1e-9)
    assert energy.constraints().violations(state).max() < 1e-9
    assert energy.count_constraint_entries() == energy.constraints().A.nnz


def energy_around(problem, schedule, **limits):
    translation = RuledTranslation(problem)
    arrangement = translation.arrangement(problem.as_solution(schedule))
    timetable = time_in_order(translation.shop, translation.rules, arrangement)
    known = scored(translation.shop, translation.rules, timetable)
    return whole_energy(translation, known, replace(Parameters(), **limits))


def ruled_shops(seeds, views):
    for seed in seeds:
        shop, best = shop_oracle.solved(seed)
        view = VIEWS[views[seed % len(views)]]
        problem = JobShop(**view.shop(shop))
        if problem.has_rules:
            yield shop, best, view, problem


def test_the_lowest_valid_state_is_the_optimum():
    refused = 0
    for shop, best, view, problem in ruled_shops(SEEDS, ["whole", "tenths", "thirds", "minutes", "unix"]):
        if best is None:
            with pytest.raises(InputError, match="no solution to encode"):
                hopsolve.encode(problem)
            refused += 1
            continue
        energy = hopsolve.encode(problem)
        assert OPTIMAL in energy.description
        state = lowest_valid_state(energy)
        assert_is_schedule(shop, problem, energy, state)
        assert energy.value(state) == pytest.approx(view.objective(shop, best.objective), rel=1e-12, abs=1e-9), shop
    assert refused > 0


def test_the_optimum_is_there_when_only_a_poor_schedule_is_known():
    beaten = 0
    for shop, best, view, problem in ruled_shops(SEEDS[:30], ["whole"]):
        plan = shop_oracle.random_plan(shop, random.Random(0))
        cost = shop_oracle.score(shop, plan)
        if cost is not None and cost > best.objective:
            energy = energy_around(problem, view.schedule(shop, plan))
            assert energy.value(lowest_valid_state(energy)) == pytest.approx(best.objective), shop
            beaten += 1
    assert beaten > 5


def test_the_valid_states_are_exactly_the_schedules():
    """Only a detour by family 1 makes the way from family 0 to family 2 short, and a break lengthens every setup."""
    shop = {
        "jobs": [[[[0, 2]]], [[[0, 1], [1, 1]]], [[[0, 1]], [[1, 0]]]],
        "families": [[0], [1], [2, 0]],
        "setup_times": [[0, 0, 4], [1, 0, 0], [2, 1, 0]],
        "breaks": [[0, 1, 2], [0, 5, 6]],
        "downtime": [[1, 2, 5]],
        "waits": [[0], [0], [1, 0]],
        "weights": [0, 0, 0],
        "deadlines": [10, 8, 11],
        "minimize": "weighted_completion",
    }
    energy = hopsolve.encode(JobShop(**shop))
    meanings = energy.meanings()
    groups = [np.flatnonzero((meanings[:, :2] == key).all(axis=1)) for key in np.unique(meanings[:, :2], axis=0)]
    all_neurons = np.array(list(product(*groups)))
    are_valid = ~energy.constraints().violations(np.eye(energy.neurons)[all_neurons].sum(axis=1)).any(axis=1)
    whole_meanings = meanings.astype(int)
    are_schedules = [shop_oracle.score(shop, read_plan(whole_meanings[on])) is not None for on in all_neurons]
    assert are_valid.tolist() == are_schedules
    assert 100 < are_valid.sum() < len(are_valid) - 100


@pytest.mark.parametrize(
    ("most_neurons", "seeds", "remark"), [(20_000, 4, "Finer steps"), (60, 24, "stays near"), (1, 24, "stays near")]
)
def test_in_a_smaller_energy_every_valid_state_is_still_a_schedule(most_neurons, seeds, remark):
    """The times have no common unit. Random costs lead to states of all sorts."""
    rng = np.random.default_rng(0)
    remarked = 0
    for shop, best, view, problem in ruled_shops(SEEDS[:seeds], ["irrational"]):
        if best is not None:
            energy = energy_around(problem, view.schedule(shop, best.plan), most_listed_neurons=most_neurons)
            remarked += remark in energy.description and OPTIMAL not in energy.description
            assert_is_schedule(shop, problem, energy, lowest_valid_state(energy, rng.random(energy.neurons)))
    assert remarked > 0


def test_a_week_has_a_limited_energy_with_a_valid_schedule_in_it():
    energy = hopsolve.encode(weeks.week(300, seed=0))
    assert "stays near" in energy.description
    assert "no valid state" not in energy.description
    assert energy.neurons <= Parameters().most_listed_neurons
    assert energy.count_constraint_entries() <= Parameters().most_listed_coefficients


def test_long_setups_narrow_the_windows():
    shop = {"jobs": [[[[0, 1]]]] * 6, "families": [[0], [1]] * 3, "setup_times": [[0, 30], [30, 0]]}
    problem = JobShop(**shop)
    schedule = {"starts": [[0], [33], [1], [34], [2], [35]], "machines": [[0]] * 6}
    energy = energy_around(problem, schedule, most_listed_coefficients=2000)
    assert energy.count_constraint_entries() <= 2000 < hopsolve.encode(problem).count_constraint_entries()
    assert energy.value(lowest_valid_state(energy)) == 36


def test_an_energy_without_a_known_schedule_says_so(monkeypatch):
    monkeypatch.setattr(RuledShopModel, "_prove", lambda *_: None)
    monkeypatch.setattr("hopsolve.kinds.job_shop.ruled.energy_start._MOST_SECONDS", 1e-3)
    for goal in ("makespan", "weighted_completion"):
        energy = hopsolve.encode(JobShop([[[0, 2]], [[0, 3]]], deadlines=[1, 1], minimize=goal))
        assert "no valid state" in energy.description
        assert energy.constraints().violations(np.zeros(energy.neurons)).any()
        assert energy.written_out().left_out == []


def test_an_invalid_state_pays_for_its_overlap():
    problem = JobShop([[[0, 4]], [[0, 2]], [[0, 6]]], due_dates=[5, 4, 9], weights=[1, 2, 3], breaks=[[0, 2, 8]])
    energy = hopsolve.encode(problem)
    meanings = energy.meanings()
    weights = energy.weights()
    for first, second in combinations(range(energy.neurons), 2):
        overlap = max(0, min(meanings[[first, second], 4]) - max(meanings[[first, second], 3]))
        assert weights[first, second] == pytest.approx(-overlap * (meanings[first, 0] != meanings[second, 0]))
    assert meanings[0].tolist() == [0, 0, 0, 0, 10]
    assert energy.bias()[0] == -5
    state = np.random.default_rng(0).random(energy.neurons)
    assert energy.value(state) == pytest.approx(energy.offset - state @ weights @ state / 2 - energy.bias() @ state)


def test_a_network_of_the_callers_finds_a_schedule():
    shop = {"jobs": [[[[0, 2]], [[1, 1]]], [[[0, 1]]]], "due_dates": [4, 1], "breaks": [[0, 2, 3]]}
    problem = JobShop(**shop)
    energy = hopsolve.encode(problem)
    run = relax(energy, schedule=Schedule(100, 1, 0.05), mode="two_state", replicas=4)
    assert_is_schedule(shop, problem, energy, run.state[run.violation.argmin()])
    assert relax(energy).violation < 0.01
