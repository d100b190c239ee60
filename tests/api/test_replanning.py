from datetime import timedelta

import numpy as np
import pytest

from benchmarks import weeks
from hopsolve_api import InputError, JobShop, Schedule, Tsp, replan, write_plan
from tests.api.plans import MONDAY, dated, resave, rows_of, save_rows
from tests.api.test_written_plans import in_hours

JOBS = [[[0, 60], [1, 60]], [[0, 60], [[1, 60], [2, 90]]]]
SHOP = dated(JOBS)
PLAN = Schedule([[0, 60], [60, 120]], [[0, 1], [0, 1]])
AS_PLANNED = [[0, 0, 0, 0], [0, 1, 1, 60], [1, 0, 0, 60], [1, 1, 1, 120]]


def reasons(problem):
    return problem.origin.replanning.reasons


def finished(problem):
    """A valid plan, which shows that the past breaks no rule."""
    begun = [] if problem.previous is None else [row for row in problem.previous.tolist() if row[3] < problem.now]
    plan = weeks.pushed_back(problem.replace(previous=begun))
    problem.check(plan)
    return plan


@pytest.mark.parametrize("name", ["plan.csv", "plan.xlsx", "plan.machines.csv"])
def test_a_written_plan_becomes_the_previous_one(tmp_path, name):
    write_plan(tmp_path / "plan.csv", SHOP, PLAN)
    write_plan(tmp_path / "plan.xlsx", SHOP, PLAN)
    problem = replan(SHOP, tmp_path / name, "2027-01-04 07:30", move_cost=3)
    assert (problem.previous.tolist(), problem.now, problem.move_cost) == (AS_PLANNED, 90, 3)


def test_without_now_nothing_has_begun():
    problem = replan(SHOP, (SHOP, PLAN))
    assert (problem.previous.tolist(), problem.now) == (AS_PLANNED, None)


def test_a_shop_without_dates_or_names_takes_a_schedule_alone():
    assert replan(JobShop(JOBS), PLAN, 90).previous.tolist() == AS_PLANNED
    with pytest.raises(InputError, match="when its time 0 was"):
        replan(SHOP, PLAN, 90)


def test_names_and_dates_count_and_not_positions(tmp_path):
    today = dated(
        [[[2, 5]], [[2, 60], [[0, 60], [1, 90]]]],
        zero=MONDAY - timedelta(hours=1),
        labels=["new", "b"],
        machine_labels=["Mill", "Paint", "Saw"],
    )
    problem = replan(today, (SHOP, PLAN), "2027-01-04 07:30")
    assert problem.previous.tolist() == [[1, 0, 2, 120], [1, 1, 0, 180]]
    plan = Schedule([[180], [120, 190]], [[2], [2, 1]])
    changes = write_plan(tmp_path / "plan.csv", problem, plan)[-1]
    assert changes.read_text().splitlines()[1:] == [
        "new,new,1,,,Saw,2027-01-04 08:00,,",
        "moved,b,2,Mill,2027-01-04 08:00,Paint,2027-01-04 08:10,10,",
        "gone,A,1,Saw,2027-01-04 06:00,,,,",
        "gone,A,2,Mill,2027-01-04 07:00,,,,",
    ]


def test_work_from_before_the_shops_start_keeps_its_dates_and_its_pauses():
    monday = dated([[[0, 60], [1, 100]]], breaks=[[1, 100, 1440]])
    tuesday = dated([[[0, 60], [1, 100]]], zero=MONDAY + timedelta(days=1), due_dates=[30])
    problem = replan(tuesday, (monday, Schedule([[0, 60]])), "2027-01-05 06:10")
    assert problem.clock.zero == MONDAY
    assert problem.timing(finished(problem)).ends.tolist() == [60, 1500]
    assert problem.due_dates.tolist() == [1470]


def test_another_unit_of_time_goes_by_the_dates():
    hours = dated([[[0, 1], [1, 1]], [[0, 1], [1, 1]]], unit_seconds=3600)
    assert replan(hours, (SHOP, PLAN), 1.5).previous[:, 3].tolist() == [0, 1, 1, 2]


def test_running_work_pauses_for_a_breakdown():
    problem = replan(SHOP.replace(downtime=[[1, 80, 200], [2, 0, 10]]), (SHOP, PLAN), 90)
    assert (problem.breaks.tolist(), problem.downtime.tolist()) == ([[1, 80, 200]], [[2, 0, 10]])
    assert problem.timing(finished(problem)).ends[1] == 240
    assert not reasons(problem)


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"downtime": [[1, 80, None]]}, {1: "machine 'Mill' stops for good before it is finished"}),
        ({"downtime": [[1, 50, 70]]}, {1: "machine 'Mill' was down at its start"}),
        ({"breaks": [[1, 50, 70]]}, {1: "machine 'Mill' was not working at its start"}),
        ({"release_times": [0, 70]}, {2: "its job is not released until 2027-01-04 07:10"}),
        ({"waits": [[5, 0], [0, 0]]}, {1: "job 'A' step 1 holds it up until 2027-01-04 07:05"}),
        ({"precedences": [[0, 1]]}, {2: "job 'A' step 2 holds it up until 2027-01-04 08:00"}),
        ({"pinned": [[1, 0, 0, 300]]}, {2: "it is pinned there"}),
        (
            {"families": [[0, 0], [1, 1]], "setup_times": [[0, 5], [5, 0]]},
            {2: "machine 'Saw' is busy with the setup after job 'A' step 1 until 2027-01-04 07:05"},
        ),
        (
            {"jobs": [[[0, 70], [1, 60]], JOBS[1]]},
            {
                1: "job 'A' step 1 holds it up until 2027-01-04 07:10",
                2: "machine 'Saw' is busy with job 'A' step 1 until 2027-01-04 07:10",
            },
        ),
        ({"jobs": [JOBS[0], [[2, 5], *JOBS[1]]]}, {3: "job 'B' step 1 has to come first"}),
    ],
)
def test_what_cannot_have_begun_is_planned_again_with_its_reason(changes, expected):
    problem = replan(SHOP.replace(**changes), (SHOP, PLAN), 90)
    assert reasons(problem) == expected
    assert problem.rules.have_begun.sum() == 3 - len(expected)


def test_finished_work_stays_on_a_machine_that_is_gone(tmp_path):
    today = SHOP.replace(machine_labels=["Laser", "Mill", "Paint"])
    problem = replan(today, (SHOP, PLAN), 90)
    assert reasons(problem) == {2: "machine 'Saw' is gone"}
    file, *_ = write_plan(tmp_path / "plan.csv", problem, finished(problem))
    assert [row["machine"] for row in rows_of(file)] == ["Saw", "Mill", "Laser", "Mill"]
    assert not reasons(replan(today, file, 100))


def test_a_deadline_that_the_past_has_broken_becomes_a_due_date():
    problem = replan(SHOP.replace(deadlines=[120, 80], downtime=[[1, 80, 100]]), (SHOP, PLAN), 90)
    assert problem.due_dates.tolist() == [120, 80]
    assert problem.goal == "makespan"
    finished(problem)
    assert replan(SHOP.replace(deadlines=[120, 500]), (SHOP, PLAN), 130).deadlines.tolist() == [120, 500]


@pytest.mark.parametrize(
    ("today", "message"),
    [
        (SHOP.replace(labels=["X", "Y"]), "none of its jobs: 'A', 'B'"),
        (SHOP.replace(machine_labels=["X", "Y", "Z"]), "none of its machines"),
        (Tsp(points=[[0, 0], [1, 1]]), "only a job shop"),
    ],
)
def test_a_plan_of_something_else_is_refused(today, message):
    with pytest.raises(InputError, match=message):
        replan(today, (SHOP, PLAN), 90)


def test_a_plan_that_contradicts_itself_is_refused(tmp_path):
    file, *_ = write_plan(tmp_path / "plan.csv", SHOP, PLAN)
    rows = rows_of(file)
    save_rows(file, [*rows, rows[0]])
    with pytest.raises(InputError, match="lists step '1' of job 'A' twice"):
        replan(SHOP, file, 90)
    save_rows(file, [*rows[:3], rows[3] | {"start": 130}])
    with pytest.raises(InputError, match=r"row 5.*change both"):
        replan(SHOP, file, 90)


@pytest.mark.parametrize("date_format", ["%d/%m/%Y %H:%M", "%m/%d/%y %I:%M %p"])
def test_a_spreadsheets_rounding_moves_nothing(tmp_path, date_format):
    week = weeks.week(60, 0)
    in_minutes = weeks.pushed_back(week)
    shop = in_hours(week)
    plan = Schedule([[start / 60 for start in job] for job in in_minutes.starts], in_minutes.machines)
    file, *_ = write_plan(tmp_path / "plan.csv", shop, plan)
    resave(file, date_format)
    problem = replan(shop, file, "2027-01-06 10:00")
    assert not reasons(problem)
    assert problem.check(plan) == pytest.approx(shop.check(plan))


def disturbed(shop, now, rng):
    """With downtime around now, entered afterwards, and some operations that take longer."""
    stops = [[rng.integers(shop.machine_count), start, start + 200] for start in now + rng.integers(-600, 60, 2)]
    jobs = [
        [[[machine, duration + 40 * (rng.random() < 0.05)] for machine, duration in operation] for operation in job]
        for job in shop.jobs
    ]
    return shop.replace(jobs=jobs, downtime=[*shop.downtime.tolist(), *stops])


@pytest.mark.parametrize("seed", range(6))
def test_a_week_is_replanned_again_and_again(tmp_path, seed):
    rng = np.random.default_rng(seed)
    shop = weeks.week(60, seed).replace(pinned=None, deadlines=None)
    problem = shop
    plan = weeks.pushed_back(shop)
    for now in (700, 1700, 3200):
        file, *_ = write_plan(tmp_path / "plan.csv", problem, plan)
        before = problem.timing(plan)
        shop = disturbed(shop, now, rng)
        problem = replan(shop, file, now)
        plan = finished(problem)
        after = problem.timing(plan)
        is_touched = (before.starts < now) & ((after.starts != before.starts) | (after.machines != before.machines))
        assert set(np.flatnonzero(is_touched).tolist()) == reasons(problem).keys()
