from datetime import datetime

import openpyxl
import pytest

from benchmarks import weeks
from hopsolve_api import InputError, JobShop, Schedule, Tsp, read, read_solution, replan, write_plan
from hopsolve_api.errors import BrokenRule
from hopsolve_api.formats.solutions import plan_summary
from hopsolve_api.plots import shop_marks
from tests.api.plans import dated, resave, rows_of, save_rows

SHOP = dated(
    [[[0, 60], [1, 90]], [[0, 30]]],
    labels=["=A1", "007"],
    breaks=[[1, 120, 600]],
    due_dates=[500, None],
    families=[[0, 0], [1]],
    setup_times=[[0, 15], [15, 0]],
)
PLAN = Schedule([[0, 60], [75]])


def test_the_csv_files_have_pauses_setups_and_lateness(tmp_path):
    plan, machines, _, late = write_plan(tmp_path / "plan.csv", SHOP, PLAN)
    assert plan.read_text().splitlines() == [
        "job,step,machine,start,end,starts at,ends at,setup before (minutes),due at,late by (minutes)",
        "'=A1,1,Saw,0,60,2027-01-04 06:00,2027-01-04 07:00,0,2027-01-04 14:20,",
        "'=A1,2,Mill,60,630,2027-01-04 07:00,2027-01-04 16:30,0,2027-01-04 14:20,130",
        "007,1,Saw,75,105,2027-01-04 07:15,2027-01-04 07:45,15,,0",
    ]
    assert [(row["machine"], row["job"]) for row in rows_of(machines)] == [
        ("Saw", "'=A1"),
        ("Saw", "007"),
        ("Mill", "'=A1"),
    ]
    assert late.read_text().splitlines()[1:] == ["'=A1,2027-01-04 14:20,2027-01-04 16:30,130"]


def test_a_list_of_an_older_plan_does_not_stay_beside_the_new_one(tmp_path):
    write_plan(tmp_path / "plan.csv", SHOP, PLAN)
    write_plan(tmp_path / "plan.csv", SHOP.replace(due_dates=None), PLAN)
    assert sorted(file.name for file in tmp_path.iterdir()) == ["plan.csv", "plan.machines.csv", "plan.orders.csv"]


def test_the_workbook_has_dates_keeps_text_as_text_and_is_read_back(tmp_path):
    (file,) = write_plan(tmp_path / "plan.xlsx", SHOP, PLAN)
    book = openpyxl.load_workbook(file)
    assert book.sheetnames == ["Plan", "By machine", "All orders", "Late orders"]
    plan = book["Plan"]
    assert (plan["A2"].value, plan["A2"].data_type, plan["A4"].value) == ("=A1", "s", "007")
    assert plan["G3"].value == datetime(2027, 1, 4, 16, 30)
    assert [page_break.id for page_break in book["By machine"].row_breaks.brk] == [3]
    assert read_solution(file, SHOP).starts == PLAN.starts


def test_the_summary_names_the_late_orders():
    assert plan_summary.sentences(SHOP, PLAN) == [
        "The work ends at 2027-01-04 16:30.",
        "1 of 2 orders is late, by 2 h 10 min in all:",
        "  =A1: 2 h 10 min late, due at 2027-01-04 14:20",
    ]


def test_all_orders_are_listed_with_the_least_slack_first(tmp_path):
    problem = dated([[[0, 60]]] * 3, due_dates=[None, 200, 170])
    _, _, orders, _ = write_plan(tmp_path / "plan.csv", problem, Schedule([[0], [60], [120]]))
    assert orders.read_text().splitlines() == [
        "job,ends at,due at,slack (minutes)",
        "C,2027-01-04 09:00,2027-01-04 08:50,-10",
        "B,2027-01-04 08:00,2027-01-04 09:20,80",
        "A,2027-01-04 07:00,,",
    ]


def test_what_is_due_at_midnight_is_due_on_the_day_before(tmp_path):
    midnight = 18 * 60
    problem = dated([[[0, midnight + 60]]], due_dates=[midnight])
    plan = Schedule([[0]])
    assert plan_summary.sentences(problem, plan)[-1] == "  A: 1 h late, due at the end of 2027-01-04"
    for file in write_plan(tmp_path / "plan.csv", problem, plan):
        assert rows_of(file)[0]["due at"] == "2027-01-04"
    with pytest.raises(InputError, match="deadline of the end of 2027-01-04"):
        problem.replace(deadlines=[midnight]).check(plan)


def test_a_stop_in_running_work_is_listed_and_drawn_as_downtime(tmp_path):
    shop = dated([[[0, 30], [0, 60]]])
    problem = replan(shop.replace(downtime=[[0, 40, 100]]), (shop, Schedule([[0, 30]])), now=45)
    _, machines, *_ = write_plan(tmp_path / "plan.csv", problem, Schedule([[0, 30]]))
    assert [(row["work (minutes)"], row["change"], row["machine down"]) for row in rows_of(machines)] == [
        ("30", "finished", ""),
        ("60", "begun", "2027-01-04 06:40 to 2027-01-04 07:40"),
    ]
    downtime = shop_marks.closures(problem, 0, 150).downtime
    assert (downtime.starts.tolist(), downtime.ends.tolist()) == ([40], [100])


def test_a_machines_list_leaves_out_planning_columns_and_empty_ones(tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "Operations"
    for row in (["Order", "Machine", "Duration (min)", "Remark"], ["A", "Saw", 30]):
        book.active.append(row)
    orders = book.create_sheet("Orders")
    for row in (["Order", "Due date", "Customer"], ["A", "2027-01-05", "Acme"]):
        orders.append(row)
    book.save(tmp_path / "shop.xlsx")
    problem = read(tmp_path / "shop.xlsx", start="2027-01-04 06:00")
    _, machines, *_ = write_plan(tmp_path / "plan.csv", problem, Schedule([[0]]))
    assert list(rows_of(machines)[0])[-3:] == ["work (minutes)", "due at", "Customer"]


def test_only_a_valid_plan_of_a_shop_is_written(tmp_path):
    with pytest.raises(InputError, match="must end in"):
        write_plan(tmp_path / "plan.pdf", SHOP, PLAN)
    with pytest.raises(InputError, match="only a job shop"):
        write_plan(tmp_path / "plan.csv", Tsp(points=[[0, 0], [1, 1]]), [0, 1])
    with pytest.raises(InputError, match="needs a setup"):
        write_plan(tmp_path / "plan.csv", SHOP, Schedule([[0, 60], [60]]))
    assert not list(tmp_path.iterdir())


def test_a_date_that_was_edited_in_a_spreadsheets_style_is_not_passed_over(tmp_path):
    file, *_ = write_plan(tmp_path / "plan.csv", SHOP, PLAN)
    resave(file, "%m/%d/%Y %H:%M")
    assert read_solution(file, SHOP).starts == PLAN.starts
    rows = rows_of(file)
    rows[0]["starts at"] = "01/04/2027 09:00"
    save_rows(file, rows)
    with pytest.raises(BrokenRule, match="change both"):
        read_solution(file, SHOP)


def in_hours(problem):
    def hours(rows, *columns):
        return [[cell / 60 if at in columns else cell for at, cell in enumerate(row)] for row in rows]

    return dated(
        [[hours(operation, 1) for operation in job] for job in problem.jobs],
        unit_seconds=3600,
        labels=[f"WO {job}" for job in range(len(problem.jobs))],
        machine_labels=None,
        release_times=problem.release_times / 60,
        due_dates=problem.due_dates / 60,
        breaks=hours(problem.breaks, 1, 2),
        downtime=hours(problem.downtime, 1, 2),
        families=problem.families,
        setup_times=problem.setup_times / 60,
        waits=[[wait / 60 for wait in job] for job in problem.waits],
        precedences=problem.precedences,
        pinned=hours(problem.pinned, 3),
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("without", [(), ("start", "end")])
def test_fractional_starts_are_restored_under_every_rule(tmp_path, seed, without):
    week = weeks.week(60, seed)
    in_minutes = weeks.pushed_back(week)
    problem = in_hours(week)
    plan = Schedule([[start / 60 for start in job] for job in in_minutes.starts], in_minutes.machines)
    file, *_ = write_plan(tmp_path / "plan.csv", problem, plan)
    resave(file, "%d.%m.%Y %H:%M", without)
    assert problem.check(read_solution(file, problem)) == pytest.approx(problem.check(plan), rel=1e-12)


def test_a_rounded_start_does_not_carry_the_end_over_the_night(tmp_path):
    problem = JobShop([[[0, 1 / 3]]], breaks=[[0, 1, 10]])
    file, *_ = write_plan(tmp_path / "plan.csv", problem, Schedule([[2 / 3]]))
    resave(file)
    assert problem.check(read_solution(file, problem)) == pytest.approx(1)


def test_a_copy_with_other_fields_keeps_its_clock():
    assert SHOP.replace(now=5).clock == SHOP.clock
    assert SHOP.replace(now=5).now == 5
    assert SHOP.replace().digest() == SHOP.digest()
    with pytest.raises(InputError, match="'then' is not a field"):
        SHOP.replace(then=5)
