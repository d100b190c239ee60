"""The benchmark's generated weeks are feasible, and so is their re-planning."""

import pytest

from benchmarks.dispatching import pushed_back
from benchmarks.weeks import after_a_stop, week


@pytest.mark.parametrize("seed", range(5))
def test_a_week_can_be_planned_and_pushed_back(seed):
    problem = week(150, seed)
    plan = pushed_back(problem)
    assert problem.digest() == week(150, seed).digest()
    assert sum(map(len, plan.starts)) == 150
    assert problem.check(plan) > 0

    stopped = after_a_stop(problem, plan, seed)
    pushed = pushed_back(stopped)
    assert stopped.check(pushed) >= problem.check(plan)
    assert pushed.machines[: len(plan.machines)] == plan.machines
