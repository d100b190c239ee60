"""The network, the decoders and the polish of shops with rules."""

import math
from itertools import product

import numpy as np
import pytest

import hopsolve
from benchmarks import weeks
from hopsolve import InputError, JobShop
from hopsolve.compiled.noise import new_stream
from hopsolve.kinds.job_shop.decode import ANY_CHOICE
from hopsolve.kinds.job_shop.ruled import construct, decode, encode, mending, polish
from hopsolve.kinds.job_shop.ruled.compiled_timing import time_in_order
from hopsolve.kinds.job_shop.ruled.outline import Outline
from hopsolve.kinds.job_shop.ruled.parameters import NetworkParameters, PolishParameters
from hopsolve.kinds.job_shop.ruled.rules import held_in, order_of, scored
from hopsolve.kinds.job_shop.ruled.timing import Arrangement
from hopsolve.kinds.job_shop.ruled.translation import RuledTranslation
from hopsolve.network.driver import Steps
from hopsolve.network.timed_chains import TimedChainNetwork, TimedTuning
from hopsolve.search.budget import Budget


def outlined(problem):
    translation = RuledTranslation(problem)
    return translation, Outline(translation.shop, translation.rules)


def solve(problem, steps, **options):
    return hopsolve.solve(problem, steps=steps, threads=1, baseline=False, **options)


@pytest.mark.parametrize("breaks", [None, [[0, 4, 9], [1, 2, 5], [1, 11, 14]]])
def test_one_step_gives_a_lone_job_its_boltzmann_marginals(breaks):
    horizon = 28
    temperature = 2.0
    problem = JobShop([[[[0, 3], [1, 4]], [0, 2]]], due_dates=[10], waits=[[2, 0]], breaks=breaks)
    weights = {0: 0.0, 1: 0.0}
    starts = np.zeros(2)
    for machine, first, second in product(weights, range(horizon), range(horizon)):
        try:
            lateness = (
                problem.check({"starts": [[first, second]], "machines": [[machine, 0]]}) if second > first else None
            )
        except InputError:
            continue
        if lateness is not None:
            weight = math.exp(-lateness / temperature)
            weights[machine] += weight
            starts[1] += weight * (second - sum(b - a for m, a, b in breaks or [] if m == 0 and b <= second))
    total = sum(weights.values())

    _, outline = outlined(problem)
    windows = encode.Windows(outline.first_starts, np.full(2, horizon))
    parameters = NetworkParameters(cost_scale=1.0, haste=0.0)
    binned = encode.binned(outline, windows, encode.Aims(np.ones(1), outline.rules.dues), 1.0, parameters)
    network = TimedChainNetwork(binned.chains, TimedTuning(1.0, 0.0, 1.0, 0.0, 3.0))
    network.advance(Steps(np.array([temperature]), np.ones(1), 0))
    assert network.state.totals == pytest.approx([weights[0] / total, weights[1] / total, 1], abs=0.02)
    assert network.state.finishes[2] == pytest.approx(starts[1] / total + 2, abs=0.2)
    assert network.state.pressures.sum() == pytest.approx(network.state.totals @ [3, 4, 2], rel=1e-4)


def week_or_replan(seed):
    problem = weeks.week(80, seed)
    if seed % 3 == 1:
        return problem.replace(minimize="makespan")
    if seed % 3 == 2:
        return weeks.after_a_stop(problem, weeks.pushed_back(problem), seed)
    return problem


@pytest.mark.parametrize("seed", range(6))
def test_the_polish_times_its_changes_as_a_fresh_timing_does(seed):
    problem = week_or_replan(seed)
    translation, outline = outlined(problem)
    shop, rules = outline.shop, outline.rules
    rng = np.random.default_rng(seed)
    start = construct.greedy(outline, rng)
    annealing = polish.Annealing(outline, start, PolishParameters(), new_stream(rng), heat=1.0)
    found = list(annealing.improve(Budget(work=0.05)))
    scores = [state.score[:2] for state in (start, *found)]
    assert scores == sorted(set(scores), reverse=True)
    for _, timetable in found:
        arrangement = Arrangement(order_of(shop, rules, timetable), timetable.choices, held_in(rules, timetable))
        assert np.array_equal(time_in_order(shop, rules, arrangement).ends, timetable.ends)
    assert problem.check(translation.schedule(found[-1].timetable)) == translation.objective(found[-1].score.cost)


@pytest.mark.parametrize("seed", range(4))
def test_both_decoders_keep_every_rule_but_the_limits_in_any_order(seed):
    problem = weeks.week(80, seed).replace(pinned=None, deadlines=None)
    translation, outline = outlined(problem)
    keys = np.random.default_rng(seed).uniform(0, 5000, 80)
    preferences = decode.Preferences(keys, np.full(80, ANY_CHOICE), np.zeros(80, bool))
    listed = decode.list_schedule(outline.shop, outline.rules, preferences)
    dispatched = decode.dispatched(outline.shop, outline.rules, preferences, outline.handicaps(5.0), 10.0)
    for score, timetable in (listed, dispatched):
        assert problem.check(translation.schedule(timetable)) == translation.objective(score.cost)


def test_an_operation_does_not_wait_behind_a_gap_that_it_fits():
    problem = JobShop([[[1, 10], [0, 2]], [[0, 3]]], due_dates=[5, 99])
    _, outline = outlined(problem)
    shop, rules = outline.shop, outline.rules
    parked = time_in_order(shop, rules, Arrangement(np.arange(3), np.arange(3), np.zeros(3, bool)))
    assert parked.starts.tolist() == [0, 10, 12]
    assert mending.closed_up(shop, rules, scored(shop, rules, parked)).timetable.starts.tolist() == [0, 10, 0]


@pytest.mark.parametrize("network", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_the_briefest_replan_is_no_worse_than_pushing_back(seed, network):
    planned = weeks.week(200, seed)
    problem = weeks.after_a_stop(planned, weeks.pushed_back(planned), seed)
    result = solve(problem, steps=1, network=network)
    assert result.objective <= problem.check(weeks.pushed_back(problem))
    assert not (problem.timing(result.solution).have_moved() & problem.rules.have_begun).any()


@pytest.mark.parametrize("network", [True, False])
@pytest.mark.parametrize("operations", [100, 2000])
def test_the_briefest_solve_keeps_the_deadlines_of_a_week(operations, network):
    assert solve(weeks.week(operations, 0), steps=1, network=network).status == "feasible"


def random_jobs(seed, jobs, machines):
    rng = np.random.default_rng(seed)
    return [[[int(machine), int(rng.integers(1, 100))] for machine in rng.permutation(machines)] for _ in range(jobs)]


def test_once_nothing_is_late_the_makespan_is_shortened():
    jobs = random_jobs(0, 10, 6)
    shortest = solve(JobShop(jobs), steps=2000).objective
    problem = JobShop(jobs, due_dates=[10_000] * 10)
    result = solve(problem, steps=3000)
    assert (result.status, result.objective) == ("optimal", 0)
    assert problem.timing(result.solution).ends.max() <= 1.02 * shortest


def test_the_network_alone_is_well_ahead_of_dispatching_rules():
    jobs = random_jobs(1, 30, 10)
    problem = JobShop(jobs, due_dates=[2 * sum(duration for _, duration in job) for job in jobs])
    alone = solve(problem, steps=800, polish=False).objective
    assert alone < 0.9 * solve(problem, steps=200, polish=False, network=False).objective


def test_a_work_budget_repeats_the_answer():
    problem = weeks.week(60, 0)
    first, second = (hopsolve.solve(problem, steps=1500, threads=2, baseline=False) for _ in range(2))
    assert first.objective is not None
    assert first.solution == second.solution
