"""The bound, the contradictions and the exact search of shops with rules."""

import math

import pytest

from hopsolve import JobShop
from hopsolve.kinds.base import Infeasible
from hopsolve.kinds.job_shop.ruled import bound, exact, spans
from hopsolve.kinds.job_shop.ruled.calendars import NEVER
from hopsolve.kinds.job_shop.ruled.contradictions import require_no_contradiction
from hopsolve.kinds.job_shop.ruled.rules import Score
from hopsolve.kinds.job_shop.ruled.translation import RuledTranslation


def test_spans_pass_through_calendars_waits_and_precedences():
    problem = JobShop(
        [[[0, 3], [1, 2]], [[[0, 4], [1, 9]]], [[1, 1]]],
        waits=[[1, 0], [0], [0]],
        breaks=[[0, 2, 5], [0, 27, 29]],
        downtime=[[1, 8, 10], [1, 22, 24]],
        precedences=[[0, 1]],
        deadlines=[None, 30, None],
    )
    translation = RuledTranslation(problem)
    times = spans.earliest_times(translation.shop, translation.rules)
    assert times.starts.tolist() == [0, 10, 12, 0]
    assert times.ends.tolist() == [6, 12, 16, 1]
    assert spans.latest_ends(translation.shop, translation.rules).tolist() == [19, 24, 30, NEVER]


ONE_MACHINE = [[[0, 4]], [[0, 4]], [[0, 4]]]
WORK_CENTRE = [[[[0, 4], [1, 4]]]] * 4
CHANGEOVERS = {"families": [[0], [1], [1]], "setup_times": [[0, 3], [5, 0]]}

BOUNDS = {
    "breaks": (JobShop(ONE_MACHINE, breaks=[[0, 5, 15]]), 22),
    "a tail that pauses": (JobShop([[[0, 4], [1, 2]], [[0, 4], [2, 2]]], breaks=[[1, 9, 19], [2, 9, 19]]), 20),
    "setups": (JobShop(ONE_MACHINE, **CHANGEOVERS), 15),
    "a work centre": (JobShop(WORK_CENTRE, downtime=[[1, 4, None]]), 12),
    "tardiness": (JobShop(ONE_MACHINE, due_dates=[4, 5, 20], weights=[2, 2, 1]), 6),
    "completion": (JobShop([[[0, 1]], [[0, 9]], [[0, 2]]], weights=[1, 10, 3], minimize="weighted_completion"), 128),
    "forced moves": (
        JobShop(ONE_MACHINE, previous=[[0, 0, 0, 0], [1, 0, 0, 4]], downtime=[[0, 0, 1]], move_cost=7),
        20,
    ),
}


@pytest.mark.parametrize(("problem", "optimum"), BOUNDS.values(), ids=BOUNDS)
def test_the_bound_sees(problem, optimum):
    translation = RuledTranslation(problem)
    assert bound.lower_bound(translation.shop, translation.rules) == optimum


CONTRADICTIONS = [
    (
        JobShop(ONE_MACHINE, pinned=[[1, 0, 0, 6]], breaks=[[0, 5, 8]]),
        "job 1 operation 0 is pinned at 6 on machine 0, in that machine's break from 5 to 8",
    ),
    (
        JobShop(ONE_MACHINE, previous=[[1, 0, 0, 0]], now=2, downtime=[[0, 2, 3]]),
        "job 1 operation 0 began at 0 on machine 0, and overlaps that machine's downtime from 2 to 3; "
        "given as a break, the stop would let it pause",
    ),
    (
        JobShop(ONE_MACHINE, pinned=[[1, 0, 0, 1]], now=2),
        "job 1 operation 0 is pinned at 1 on machine 0, but nothing new starts before now, which is 2",
    ),
    (
        JobShop(ONE_MACHINE, pinned=[[1, 0, 0, 1]], release_times=[0, 3, 0], labels=[*"ABC"], machine_labels=["Saw"]),
        "job 'B' step 1 is pinned at 1 on machine 'Saw', but job 'B' is released at 3",
    ),
    (
        JobShop(ONE_MACHINE, pinned=[[0, 0, 0, 1], [2, 0, 0, 4]]),
        "job 0 operation 0 is pinned at 1 on machine 0 and runs until 5, "
        "but job 2 operation 0 is pinned at 4 on machine 0",
    ),
    (
        JobShop(ONE_MACHINE, pinned=[[0, 0, 0, 0], [1, 0, 0, 6]], **CHANGEOVERS),
        "job 0 operation 0 is pinned at 0 on machine 0 and job 1 operation 0 is pinned at 6 on machine 0, "
        "which leaves 2 of working time for a setup of 3",
    ),
    (
        JobShop([[[0, 4], [1, 3], [2, 1]]], pinned=[[0, 0, 0, 1], [0, 2, 2, 9]], waits=[[2, 0, 0]]),
        "job 0 operation 2 is pinned at 9 on machine 2, but the work before it cannot let it start until 10, "
        "as job 0 operation 0 is pinned at 1 on machine 0",
    ),
    (
        JobShop(ONE_MACHINE, deadlines=[None, 8, None], precedences=[[0, 1]], release_times=[1, 0, 0]),
        "job 1 operation 0 cannot keep to its deadline of 8: even with the shop to itself it ends at 9, "
        "as job 0 is released at 1",
    ),
    (
        JobShop([[[0, 4], [1, 3]]], downtime=[[1, 6, None]]),
        "job 0 operation 1 cannot keep to the closing of machine 1 at 6: "
        "even with the shop to itself it cannot start before 4",
    ),
    (
        JobShop(WORK_CENTRE, deadlines=[6, 6, None, 6], breaks=[[1, 1, 2]]),
        "to keep all deadlines, pins and closings, job 0 operation 0, job 1 operation 0 and job 3 operation 0 "
        "must run between 0 and 6: that is 12 of work, and machines 0 and 1 have 11 of working time for it",
    ),
]


@pytest.mark.parametrize(("problem", "reason"), CONTRADICTIONS)
def test_a_contradiction_is_named(problem, reason):
    with pytest.raises(Infeasible) as proof:
        require_no_contradiction(RuledTranslation(problem))
    assert str(proof.value) == reason


def test_pins_may_leave_their_setup_to_an_operation_between_them():
    problem = JobShop(
        [[[0, 4]], [[0, 1]], [[0, 4]]],
        families=[[0], [1], [2]],
        setup_times=[[0, 0, 9], [0, 0, 0], [0, 0, 0]],
        pinned=[[0, 0, 0, 0], [2, 0, 0, 5]],
    )
    translation = RuledTranslation(problem)
    require_no_contradiction(translation)
    assert exact.best_timetable(translation, Score(0.0, 0.0, 0), 0.01).starts.tolist() == [0, 4, 5]


def test_rounded_ticks_deny_no_deadline_that_is_just_met():
    nights = [[0, (day + 0.3) * math.e, (day + 1) * math.e] for day in range(300)]
    problem = JobShop([[[0, 90 * math.e]]], breaks=nights, deadlines=[299.3 * math.e])
    translation = RuledTranslation(problem)
    assert not translation.exact
    require_no_contradiction(translation)
    assert problem.check([[0]]) == pytest.approx(299.3 * math.e)


def test_the_exact_search_names_only_the_limits_that_conflict():
    problem = JobShop([*ONE_MACHINE, [[0, 1]]], deadlines=[11, None, 30, 40], pinned=[[1, 0, 0, 3]], breaks=[[0, 8, 9]])
    with pytest.raises(Infeasible) as proof:
        exact.best_timetable(RuledTranslation(problem), Score(0.0, 0.0, 0), 0.01)
    assert str(proof.value) == (
        "no order of the operations meets all of this: job 0 operation 0 must keep to its deadline of 11; "
        "job 1 operation 0 is pinned at 3 on machine 0"
    )
