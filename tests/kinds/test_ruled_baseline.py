"""The baseline of shops with rules, against brute force and on generated weeks."""

import math

import numpy as np
import pytest
from ortools.sat.python import cp_model

from benchmarks import weeks
from hopsolve import JobShop
from hopsolve.baseline import cp_sat
from hopsolve.baseline.run import ROUNDED, Offer
from hopsolve.kinds.job_shop.ruled import baseline
from hopsolve.kinds.job_shop.ruled.baseline_model import ShopModel, whole_of
from hopsolve.kinds.job_shop.ruled.baseline_parts import Chooser
from hopsolve.kinds.job_shop.ruled.baseline_plan import Aim, TimedPlan
from tests import shop_oracle
from tests.kinds.test_baselines import AMPLE_SECONDS, new_run, solved

AS_HINTED = {"fix_variables_to_their_hinted_value": "true", "num_workers": 1, "cp_model_presolve": "false"}


def assert_matches_brute_force(seed, view):
    shop, best = shop_oracle.solved(seed)
    problem = JobShop(**view.shop(shop))
    claim, offers = solved(problem)
    is_rounded = claim.message == ROUNDED
    assert not is_rounded or view.factor == math.pi, seed
    if best is None:
        assert not offers, seed
        assert claim.infeasible or is_rounded, seed
        return
    found = offers[-1].improvement
    assert found.objective == pytest.approx(view.objective(shop, best.objective), rel=1e-12, abs=1e-9), seed
    assert claim.optimal or is_rounded, seed
    if problem.goal == "weighted_tardiness" and best.objective == 0:
        assert problem.timing(found.solution).ends.max() == pytest.approx(view.moment(best.makespan), rel=1e-12), seed


def test_tiny_shops_are_solved_and_proven():
    for seed in range(30):
        assert_matches_brute_force(seed, shop_oracle.VIEWS["whole"])


@pytest.mark.parametrize("view", ["tenths", "minutes", "irrational", "unix"])
def test_other_clocks_give_the_same_answers(view):
    for seed in range(5):
        assert_matches_brute_force(seed, shop_oracle.VIEWS[view])


def started(problem):
    """Return the first start, with no search."""
    run, _ = new_run(problem)
    run.link.stop.set()
    return baseline.start(problem, run)


def replanned_week(operations, seed):
    week = weeks.week(operations, seed)
    return weeks.after_a_stop(week, weeks.pushed_back(week), seed)


@pytest.mark.parametrize("make", [weeks.week, replanned_week])
def test_every_model_holds_the_plan_that_it_was_written_around(make):
    problem = make(40, 1)
    run, _ = new_run(problem)
    plan = baseline.start(problem, run).best
    ways = [Chooser.window, Chooser.window_with_sequel, Chooser.machines, Chooser.jobs]
    parts = [whole_of(plan), *(choose(Chooser(plan, Aim.COST, run.rng), 12) for choose in ways)]
    for part in parts:
        model = ShopModel(plan, part, Aim.COST)
        model.hinted.add_hints()
        status, solver = cp_sat.solve(model.hinted.model, run, AS_HINTED, AMPLE_SECONDS)
        assert status == cp_model.OPTIMAL
        assert TimedPlan(plan.listed, model.arrangement(cp_sat.values_of(solver))).score == plan.score


def test_a_replan_starts_no_worse_than_pushing_everything_back():
    for seed in range(3):
        problem = replanned_week(200, seed)
        assert problem.check(started(problem).solution()) <= problem.check(weeks.pushed_back(problem))


@pytest.mark.parametrize("threads", [1, 2])
def test_sub_models_improve_a_week(threads):
    problem = weeks.week(50, 0)
    run, _ = new_run(problem)
    baseline.start(problem, run)
    _, offers = solved(problem, threads=threads, target=run.best - 1)
    assert offers[-1].improvement.objective < run.best
    assert not offers[-1].is_start


def test_a_start_that_breaks_a_limit_is_mended_and_never_offered():
    """The machine must stand idle for each urgent job, which dispatching never does."""
    pairs = 60
    releases = np.repeat(10 * np.arange(pairs), 2) + np.tile([0, 1], pairs)
    deadlines = [release + 1 if job % 2 else None for job, release in enumerate(releases.tolist())]
    problem = JobShop([[[0, 5]], [[0, 1]]] * pairs, release_times=releases, deadlines=deadlines)
    assert not started(problem).is_valid
    _, offers = solved(problem, target=1e6)
    assert not offers[0].is_start


def test_a_cancelled_run_with_no_valid_plan_claims_nothing():
    problem = JobShop([[[0, 5]], [[0, 1]]], release_times=[0, 1], deadlines=[None, 2])
    run, messages = new_run(problem)
    run.link.stop.set()
    assert not baseline.solve(problem, run).infeasible
    assert not any(isinstance(message, Offer) for message in messages)


def test_a_detour_by_a_third_family_saves_a_setup():
    setups = [[0, 0, 9], [9, 0, 0], [9, 9, 0]]
    claim, _ = solved(JobShop([[[0, 1]]] * 3, families=[[2], [1], [0]], setup_times=setups))
    assert claim.optimal
    assert claim.bound == 3
