"""A job shop's check, against one that steps through time."""

import random

import pytest

from hopsolve_api import InputError, JobShop
from tests import shop_oracle


def nudged(shop, plan, rng):
    job, step = rng.choice(list(plan))
    machine, _ = rng.choice(shop["jobs"][job][step])
    return plan | {(job, step): (machine, plan[job, step][1] + rng.randint(-2, 2))}


def checked(problem, schedule):
    try:
        return problem.check(schedule)
    except InputError:
        return None


@pytest.mark.parametrize("view", shop_oracle.VIEWS.values(), ids=shop_oracle.VIEWS)
def test_the_check_agrees_on_valid_and_invalid_schedules(view):
    verdicts = set()
    first_seed = 40 * list(shop_oracle.VIEWS.values()).index(view)
    for seed in range(first_seed, first_seed + 40):
        rng = random.Random(seed)
        shop = shop_oracle.random_shop(seed)
        problem = JobShop(**view.shop(shop))
        first = shop_oracle.random_plan(shop, rng)
        for plan in [first, *(nudged(shop, first, rng) for _ in range(4))]:
            objective = shop_oracle.score(shop, plan)
            expected = None if objective is None else pytest.approx(view.objective(shop, objective), rel=1e-12)
            assert checked(problem, view.schedule(shop, plan)) == expected, (seed, plan)
            verdicts.add(objective is None)
    assert verdicts == {True, False}
