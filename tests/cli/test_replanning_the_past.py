"""What a re-plan makes of the time before now: its calendar, its changeovers, and work that did not begin."""

import pytest

from hopsolve_api import InputError, JobShop, Schedule, ShopCalendar, read, replan, write_plan
from tests.api.conftest import workbook
from tests.api.plans import dated, rows_of

START = "2027-01-04 06:00"
SHIFTS = [["Machine", "Days", "Start", "End"], ["All", "Mon-Fri", "06:00", "14:00"]]
HEADINGS = ["Order", "Step", "Machine", "Duration (min)", "Status", "Remaining (min)", "Material"]
CHANGEOVERS = [["From", "To", "Time (min)"], ["Gloss", "Board", 90], ["Board", "Gloss", 90]]


@pytest.fixture
def table(tmp_path):
    def save(rows, headings=HEADINGS, **sheets):
        workbook(Operations=[headings, *rows], **sheets).save(tmp_path / "week.xlsx")
        return tmp_path / "week.xlsx"

    return save


def end_of_begun(problem):
    plan = Schedule([[problem.previous[0, 3]]])
    problem.check(plan)
    return problem.clock.date_text(problem.timing(plan).ends[0])


@pytest.mark.parametrize(
    ("minutes", "sheets", "end"),
    [
        (600, {}, "2027-01-05 08:00"),
        (1200, {}, "2027-01-06 10:00"),
        (
            600,
            {"Downtime": [["Machine", "From", "To"], ["Saw", "2027-01-04 09:00", "2027-01-04 14:00"]]},
            "2027-01-05 13:00",
        ),
        (
            600,
            {"Downtime": [["Machine", "From", "To"], ["Saw", "2027-01-04 13:00", "2027-01-05 08:00"]]},
            "2027-01-05 11:00",
        ),
    ],
)
def test_the_file_counts_back_to_the_earlier_plan(table, minutes, sheets, end):
    monday = read(table([["A", 10, "Saw", 600]], Shifts=SHIFTS), start=START)
    today = read(table([["A", 10, "Saw", minutes]], Shifts=SHIFTS, **sheets), now="2027-01-05 07:00")
    assert end_of_begun(replan(today, (monday, Schedule([[0]])))) == end


def test_the_command_takes_the_start_from_the_earlier_plan(table, tmp_path, command):
    file = table([["A", 10, "Saw", 600, START]], [*HEADINGS[:4], "Fixed start"], Shifts=SHIFTS)
    plan, *_ = write_plan(tmp_path / "plan.csv", read(file, start=START), Schedule([[0]]))
    assert command("check", file, plan, "--previous", plan)[0] == 0
    assert command("check", file, plan, "--previous", plan, "--now", "2027-01-05 07:00")[0] == 0


def test_shifts_are_listed_as_far_as_now():
    calendar = ShopCalendar(START, unit="h")
    calendar.add_shift("Mon-Fri", "06:00", "14:00")
    monday = calendar.apply(JobShop([[[0, 3]]]))
    today = calendar.apply(JobShop([[[0, 3]], [[0, 3]]]))
    ten_weeks = 10 * 7 * 24
    assert replan(today, (monday, Schedule([[0]])), ten_weeks).check(Schedule([[0], [ten_weeks]])) == ten_weeks + 3


@pytest.mark.parametrize("is_last_step", [False, True])
def test_the_changeover_after_done_work_counts(table, tmp_path, is_last_step):
    def shop(status, **arguments):
        packing = [] if is_last_step else [["A", 20, "Pack", 30, None, None, "Gloss"]]
        rows = [["B", 10, "Press", 60, None, None, "Board"], ["A", 10, "Press", 60, status, None, "Gloss"], *packing]
        return read(table(rows, Changeovers=CHANGEOVERS), **arguments)

    steps_of_a = [0] if is_last_step else [0, 60]
    earlier = (shop(None, start=START), Schedule([[150], steps_of_a]))
    for _ in range(2):
        problem = replan(shop("Done", now="2027-01-04 07:00"), earlier)
        with pytest.raises(InputError, match="needs a setup of 90"):
            problem.check(Schedule([[60], steps_of_a]))
        earlier, *_ = write_plan(tmp_path / "plan.csv", problem, Schedule([[150], steps_of_a]))
        assert next(row["Status"] for row in rows_of(earlier) if row["job"] == "A") == "Done"


def test_done_work_is_never_planned_again(table):
    def shop(status, **sheets):
        rows = [["A", 10, "Press", 60, status, None, "Gloss"], ["B", 10, "Press", 60, None, None, "Board"]]
        return read(table(rows, Changeovers=CHANGEOVERS, **sheets), start=START)

    notes = []
    today = shop("Done", Downtime=[["Machine", "From", "To"], ["Press", START, "2027-01-04 06:10"]])
    assert replan(today, (shop(None), Schedule([[0], [150]])), 70, on_note=notes.append).labels == ("B",)
    assert "No changeover is planned after job 'A' step 10" in notes[-1]


def test_only_the_earlier_plans_own_changeover_lies_before_now():
    shop = dated([[[0, 60]], [[0, 60]]], families=[[0], [1]], setup_times=[[0, 90], [90, 0]])
    plan = Schedule([[0], [330]])
    problem = replan(shop, (shop, plan), 300)
    assert problem.check(plan) == 390
    with pytest.raises(InputError, match="needs a setup of 90"):
        problem.check(Schedule([[0], [329]]))
    assert replan(shop, (shop, plan), 200).breaks.tolist() == [[0, 60, 200]]


@pytest.mark.parametrize(
    ("then", "today", "has_begun"),
    [
        (["Open"], ["Open"], True),
        (["Open", 60], ["Open", 60], True),
        (["Open"], ["Not begun"], False),
        (["Not started"], ["Not started"], False),
        (["Open"], ["Open", 50], False),
        ([None], ["Open"], False),
    ],
)
def test_the_table_can_say_that_work_has_not_begun(table, then, today, has_begun):
    monday = read(table([["A", 10, "Saw", 60, *then]]), start=START)
    shop = read(table([["A", 10, "Saw", 60, *today]]), start=START)
    notes = []
    assert replan(shop, (monday, Schedule([[0]])), 100, on_note=notes.append).rules.have_begun[0] == has_begun
    assert ("still marked as open" in notes[-1]) == has_begun


def test_names_that_were_written_with_their_index_are_matched_by_name():
    monday = dated([[[0, 10]]] * 3, labels=["0815", "815", "WO"])
    earlier = (monday, Schedule([[0], [10], [20]]))
    today = dated([[[0, 10]]] * 4, labels=["new", "815", "WO", "0815"])
    assert replan(today, earlier).previous[:, [0, 3]].tolist() == [[1, 10], [2, 20], [3, 0]]
    assert replan(dated([[[0, 10]]], labels=["815"]), earlier).previous[:, 3].tolist() == [10]


@pytest.mark.parametrize(("durations", "left", "start"), [((1, 4), 4, 2), ((1, 4), 1, 0), ((1, 1), 1, 2)])
def test_a_step_without_a_name_goes_by_its_duration_or_is_the_last(durations, left, start):
    monday = dated([[[0, durations[0]], [1, 1], [0, durations[1]]]])
    assert replan(dated([[[0, left]]]), (monday, Schedule([[0, 1, 2]]))).previous[:, 3].tolist() == [start]
