"""A planner's workbook becomes a job shop with all its rules."""

import math
import shlex
from datetime import date, datetime, time

import pytest

from hopsolve_api import InputError, formats
from tests.api.conftest import as_bytes, workbook

START = "2027-01-04 06:00"  # a Monday
HOUR = 60
DAY = 24 * HOUR
OPERATIONS = [
    ["Order", "Step", "Machine", "Duration (min)"],
    ["A", 10, "Saw", 30],
    ["A", 20, "Mill 1", 60],
    ["A", 20, "Mill 2", 70],
    ["B", 10, "Saw", 20],
    ["B", 20, "Mill 1", 40],
]
SAW, MILL_1, MILL_2 = range(3)
SHIFTS = [["Machine", "Days", "Start", "End"], ["All", "Mon-Fri", time(6), time(22)]]
MATRIX = [["From/To", "Steel", "Alu"], ["Steel", 0, 30], ["Alu", 15, 0]]


def with_columns(rows=OPERATIONS, **columns):
    added = [[heading.replace("_", " "), *cells] for heading, cells in columns.items()]
    return [[*row, *(column[at] for column in added)] for at, row in enumerate(rows)]


def of_jobs(first, second):
    return [first, None, None, second, None]


MATERIALS = with_columns(Material=of_jobs("Steel", "alu"))


@pytest.fixture
def shop(saved):
    def read_shop(operations=OPERATIONS, sheets=None, **arguments):
        book = workbook(Operations=operations, **(sheets or {}))
        return formats.read(saved(as_bytes(book), "week.xlsx"), **arguments)

    return read_shop


def spans(rows, machine):
    return [(start, end) for own, start, end in rows.tolist() if own == machine]


def test_a_date_alone_is_due_at_the_end_of_its_day(shop):
    problem = shop(with_columns(Due_date=of_jobs(date(2027, 1, 4), datetime(2027, 1, 5, 8))), start=START)
    assert problem.due_dates.tolist() == [18 * HOUR, DAY + 2 * HOUR]
    assert problem.goal == "weighted_tardiness"


def test_a_midnight_that_is_shown_among_other_times_is_meant(shop):
    downtime = [["Machine", "From", "To"], ["Saw", datetime(2027, 1, 4, 20), datetime(2027, 1, 5)]]
    assert shop(sheets={"Downtime": downtime}, start=START).downtime.tolist() == [[SAW, 14 * HOUR, 18 * HOUR]]


def test_orders_give_their_jobs_dates_weights_and_predecessors(shop):
    orders = [
        ["Order", "Release date", "Due date", "Deadline", "Priority", "Predecessor"],
        ["b", "13/01/2027 06:00", "-", "14/01/2027", "High", "A"],
        ["A", "04/01/2027 06:00", "05/01/2027", None, None, None],
    ]
    problem = shop(sheets={"Orders": orders})
    assert problem.clock.zero == datetime(2027, 1, 4, 6)
    assert problem.release_times.tolist() == [0, 9 * DAY]
    assert problem.due_dates.tolist() == [DAY + 18 * HOUR, math.inf]
    assert problem.deadlines.tolist() == [math.inf, 10 * DAY + 18 * HOUR]
    assert problem.weights.tolist() == [2, 3]
    assert problem.precedences.tolist() == [[0, 1]]


def test_releases_that_only_the_orders_give_are_not_dropped(shop):
    orders = [["Order", "Release"], ["A", 5], ["B", 7]]
    with pytest.raises(InputError, match="has a release too"):
        shop(with_columns(Release=of_jobs(5, None)), {"Orders": orders})
    assert shop(with_columns(Release=of_jobs(None, None)), {"Orders": orders}).release_times.tolist() == [5, 7]


def test_a_table_without_dates_has_plain_numbers(saved):
    text = "job,machine,duration,due,weight,wait,fixed start\nA,Saw,5,20,2,3,4\nA,Mill,6,,,,\nB,Saw,2,9,,,\n"
    problem = formats.read(saved(text, "shop.csv"), now=3, minimize="weighted_completion")
    assert problem.due_dates.tolist() == [20, 9]
    assert problem.weights.tolist() == [2, 1]
    assert problem.waits == ((3, 0), (0,))
    assert problem.pinned.tolist() == [[0, 0, 0, 4]]
    assert (problem.now, problem.goal, problem.clock) == (3, "weighted_completion", None)


def test_waits_add_up_in_the_unit_of_the_durations(shop):
    rows = with_columns(**{"Cooling (h)": [2, None, None, None, None], "Transport (min)": [10, 0, 0, 5, 0]})
    assert shop(rows).waits == ((130, 0), (5, 0))


@pytest.mark.parametrize(
    ("cells", "meaning", "weights"),
    [((1, 3), "high", [3, 1]), ((1, 3), "low", [1, 3]), ((0, 2), "low", [1, 3]), (("P1", None), "high", [2, 1])],
)
def test_numbered_priorities_go_by_the_flag(shop, cells, meaning, weights):
    rows = with_columns(Due=of_jobs(50, 50), Priority=of_jobs(*cells))
    assert shop(rows, priority_1=meaning).weights.tolist() == weights


def test_one_message_asks_every_question_and_its_flags_settle_them(shop):
    rows = with_columns(Qty=of_jobs(2, 3), Due_date=of_jobs(date(2027, 1, 5), None), Priority=of_jobs(1, 2))
    rows = with_columns(rows, Status=[None, None, None, "On hold", "REL"])
    with pytest.raises(InputError) as raised:
        shop(rows, {"Changeovers": MATRIX})
    assert "no column says which of them an operation is" in str(raised.value)
    assert shlex.split(str(raised.value).rpartition(", add ")[2]) == [
        *("--time-per", "lot", "--start", "YYYY-MM-DD HH:MM", "--priority-1", "high"),
        *("--status", "On hold=skip", "--status", "REL=open", "--ignore", "Changeovers"),
    ]
    answers = {"start": START, "priority_1": "high", "status": {"On hold": "skip", "REL": "open"}}
    assert shop(rows, time_per="lot", **answers).operations.durations.tolist() == [30, 60, 70, 40]
    assert shop(rows, time_per="piece", **answers).operations.durations.tolist() == [60, 120, 140, 120]


def test_shifts_become_breaks_and_the_last_never_ends(shop):
    shifts = [
        *SHIFTS,
        ["Saw", "Sat", "6", "12:00"],
        ["Mill 1", "Mo, Tu", "22:00", "06:00"],
        ["Mill 1", "Wed to Fri", "closed", None],
        ["Mill 2", "daily", "0:00", "24:00"],
    ]
    problem = shop(sheets={"Shifts": shifts}, start=START, now="2027-01-12 10:00")
    assert spans(problem.breaks, SAW)[4:6] == [(4 * DAY + 16 * HOUR, 5 * DAY), (5 * DAY + 6 * HOUR, 7 * DAY)]
    assert spans(problem.breaks, MILL_1)[:3] == [(0, 16 * HOUR), (DAY, DAY + 16 * HOUR), (2 * DAY, 7 * DAY + 16 * HOUR)]
    assert spans(problem.breaks, MILL_2) == []
    closing, end = spans(problem.breaks, SAW)[-1]
    assert end == math.inf
    assert problem.now + 6 * DAY < closing < problem.now + 21 * DAY


def test_holidays_hold_for_all_machines_or_some(shop):
    holidays = [["Date", "Until", "Machine", "Name"], [date(2027, 1, 5), None, None, "Fair"]]
    holidays.append([date(2027, 1, 7), date(2027, 1, 8), "Mill 1, Mill 2", "Training"])
    problem = shop(sheets={"Public holidays": holidays}, start="2027-01-04")
    assert spans(problem.breaks, SAW) == [(DAY, 2 * DAY)]
    assert spans(problem.breaks, MILL_2) == [(DAY, 2 * DAY), (3 * DAY, 5 * DAY)]


def test_downtime_may_last_for_good_and_name_an_idle_machine(shop):
    downtime = [["Machine", "From", "To"], ["mill 2", "2027-01-04 08:00", None], ["Mill 3", "2027-01-04 08:00", None]]
    downtime.append(["Saw", "2027-01-03", "2027-01-04"])
    maintenance = [["Machine", "Date", "From", "To"], ["Mill 1", date(2027, 1, 5), time(22), time(2)]]
    notes = []
    problem = shop(sheets={"Downtime": downtime, "Maintenance": maintenance}, start=START, on_note=notes.append)
    expected = [[MILL_2, 2 * HOUR, math.inf], [SAW, 0, 18 * HOUR], [MILL_1, DAY + 16 * HOUR, DAY + 20 * HOUR]]
    assert problem.downtime.tolist() == expected
    assert "Sheet 'Downtime' names the machine 'Mill 3', which no operation uses." in notes


@pytest.mark.parametrize("name", ["Mil 1", "Mill-01", "Mill", "Sew"])
def test_a_misspelt_machine_is_refused(shop, name):
    with pytest.raises(InputError, match=f"row 2, column A .*no operation uses a machine called '{name}'"):
        shop(sheets={"Downtime": [["Machine", "From", "To"], [name, 0, 5]]})


@pytest.mark.parametrize(
    ("operations", "sheets"),
    [
        (MATERIALS, {"Changeovers": MATRIX}),
        (MATERIALS, {"Setup times": [["From", "To", "Time (h)"], ["Steel", "Alu", 0.5], ["Alu", "Steel", "15 min"]]}),
        (MATERIALS, {"Changeovers": [["From", "To", "Minutes"], ["Any", "Any", 15], ["Steel", "*", 30]]}),
        (OPERATIONS, {"Changeovers": MATRIX, "Orders": [["Order", "Alloy"], ["A", "Steel"], ["B", "Alu"]]}),
        (OPERATIONS, {"Changeovers": [["min", "A", "B"], ["A", "-", 30], ["B", 15, "-"]]}),
        (
            with_columns(Part=["P1", "P1", "P1", "P2", "P2"]),
            {"Changeovers": MATRIX, "Parts": [["Part", "Material"], ["P2", "Alu"], ["P1", "Steel"]]},
        ),
    ],
)
def test_changeovers_go_by_the_column_that_they_name(shop, operations, sheets):
    problem = shop(operations, sheets)
    assert problem.families == ((0, 0), (1, 1))
    assert problem.setup_times.tolist() == [[0, 30], [15, 0]]


@pytest.mark.parametrize(
    "sheets",
    [
        {"Changeovers Mill 1": MATRIX},
        {"Changeovers": [["Machine", "From", "Steel", "Alu"], ["Mill 1", "Steel", 0, 30], ["Mill 1", "Alu", 15, 0]]},
        {
            "Changeovers": [
                ["Machine", "From", "To", "Time"],
                ["Mill 1", "Steel", "Alu", 30],
                ["Mill 1", "Alu", "Steel", 15],
            ]
        },
    ],
)
def test_changeovers_may_hold_for_one_machine(shop, sheets):
    none = [[0, 0], [0, 0]]
    assert shop(MATERIALS, sheets).setup_times.tolist() == [none, [[0, 30], [15, 0]], none]


def test_done_work_is_left_out_and_running_work_is_pinned(shop):
    rows = with_columns(Status=["Done", "Open", "In progress", "done", "Finished"], Predecessor=of_jobs("B", None))
    rows = with_columns(rows, Remaining_time=[None, None, 25, None, None])
    problem = shop(rows, start=START, now="2027-01-04 07:00")
    assert (problem.labels, problem.jobs) == (("A",), ((((MILL_2, 25),),),))
    assert problem.pinned.tolist() == [[0, 0, MILL_2, HOUR]]
    assert problem.precedences is None
    assert problem.origin.running == [(0, 70, 25)]
    assert [done[:3] for done in problem.origin.done] == [("A", "10", "Saw"), ("B", "10", "Saw"), ("B", "20", "Mill 1")]


def test_steps_keep_their_numbers_without_a_column_of_them(saved):
    problem = formats.read(saved("job,machine,duration,status\nA,Saw,5,done\nA,Mill,6,\n", "shop.csv"))
    assert problem.step_names() == ["2"]


def test_running_work_waits_out_a_break_and_pauses_for_downtime(shop):
    rows = with_columns(Status=["Running", None, None, None, None])
    downtime = [["Machine", "From", "To"], ["Saw", "2027-01-05 05:00", "2027-01-05 07:00"]]
    downtime.append(["Saw", "2027-01-05 07:10", "2027-01-05 08:00"])
    problem = shop(rows, {"Shifts": SHIFTS, "Downtime": downtime}, start=START, now="2027-01-04 23:00")
    resumed = DAY + HOUR
    assert problem.pinned.tolist() == [[0, 0, SAW, resumed]]
    plan = {"starts": [[resumed, resumed + 80], [resumed + 80, resumed + 100]], "machines": [[0, 2], [0, 1]]}
    assert problem.check(plan) == resumed + 150


def test_times_with_offsets_need_the_zone_of_the_shop(shop):
    rows = with_columns(Release=of_jobs("2027-03-26T05:00:00Z", "2027-03-29T04:00:00Z"))
    with pytest.raises(InputError, match="--timezone"):
        shop(rows, {"Shifts": SHIFTS})
    problem = shop(rows, {"Shifts": SHIFTS}, timezone="Europe/Berlin")
    assert problem.release_times.tolist() == [0, 3 * DAY - HOUR]
    assert spans(problem.breaks, SAW)[0] == (16 * HOUR, 3 * DAY - HOUR)
    assert problem.clock.date_text(3 * DAY - HOUR) == "2027-03-29 06:00"


@pytest.mark.parametrize(
    ("operations", "sheets", "message"),
    [
        (OPERATIONS, {"Shifts": [SHIFTS[0], ["Saw", "Mon-Fri", "6:00", "14:00"]]}, "no shift is given for 'Mill 1'"),
        (OPERATIONS, {"Shifts": [SHIFTS[0], ["All", "1-5", "6:00", "14:00"]]}, "'1-5' names no days"),
        (OPERATIONS, {"Shifts": [SHIFTS[0], ["All", "Mon", "6.50", "14:00"]]}, "row 2: the start of the shift"),
        (OPERATIONS, {"Shifts": with_columns(SHIFTS, Break=[30])}, "a break cannot be part of a shift's row"),
        (OPERATIONS, {"Shift breaks": SHIFTS}, "sheet 'Shift breaks': a calendar is read only"),
        (OPERATIONS, {"Holidays": [["Employee", "From"], ["Ann", START]]}, "would hold for all machines"),
        (with_columns(Due=of_jobs(1, 2), Weight=of_jobs(12.5, 3)), {}, "it may be a mass"),
        (OPERATIONS, {"Downtime": [["Asset", "From", "To"], ["Saw", 0, 5]]}, "--column machine=Asset"),
        (OPERATIONS, {"Downtime": [["Machine", "From", "To"], ["Saw", 0, 5], [None, 7, 9]]}, "the machine above"),
        (OPERATIONS, {"Downtime": [["Machine", "From", "To"], ["Saw", 5, 2]]}, "ends before it starts"),
        (OPERATIONS, {"Downtime": [["Machine", "From", "To", "Repeat"], ["Saw", 0, 5, "daily"]]}, "holds once"),
        (MATERIALS, {"Changeovers Lathe": MATRIX}, "the title may name a machine"),
        (MATERIALS, {"Changeovers": [*MATRIX[:2], ["Alu", None, 0]]}, "but not the way back"),
        (with_columns(Material=of_jobs("Steel", "Aul")), {"Changeovers": MATRIX}, "do not name the family 'Aul'"),
        (with_columns(Priority=of_jobs("High", "Low")), {}, "--minimize weighted_completion"),
        (with_columns(Due=of_jobs(1, 2), Priority=of_jobs("High", "Soon")), {}, "'Soon' is no known priority"),
        (with_columns(Due=[1, 1, 1, 2, 3]), {}, "gives this job the due date '2'"),
        (with_columns(Predecessor=of_jobs("C", None)), {}, "no job is called 'C'"),
        (with_columns(Status=[None, "Running", None, None, None]), {}, "the earlier step in row 2 is not done"),
        (with_columns(Status=of_jobs("Running", "Running")), {}, "one operation at a time"),
        (with_columns(Status=of_jobs("Cancelled", None)), {}, "--status Cancelled=skip"),
        (with_columns(Status=["Done"] * 5), {}, "no operation is left"),
        (with_columns(Start=[START] * 5), {}, "--column fixed-start=Start"),
    ],
)
def test_a_doubt_is_refused_with_its_place_and_its_fix(shop, operations, sheets, message):
    with pytest.raises(InputError, match=message):
        shop(operations, sheets, start=START)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"start": "04/01/2027"}, "year first"),
        ({"start": START, "now": "2027-01-03"}, "before the start"),
        ({"timezone": "Berlin"}, "such as Europe/Berlin"),
        ({"minimize": "cost"}, "expected one of makespan"),
        ({"priority_1": "high"}, "finds no column of priorities"),
        ({"status": {"REL": "later"}}, "expected one of open"),
    ],
)
def test_a_bad_argument_is_refused(shop, arguments, message):
    with pytest.raises(InputError, match=message):
        shop(**arguments)


def test_the_arguments_apply_to_any_shop_and_to_nothing_else(saved):
    problem = formats.read(saved('{"kind": "job_shop", "jobs": [[[0, 5]]]}'), now="7", minimize="weighted-completion")
    assert (problem.now, problem.goal) == (7, "weighted_completion")
    with pytest.raises(InputError, match="--start applies only to a job shop"):
        formats.read(saved("x,y\n0,0\n1,1\n2,0\n"), start=START)


def test_the_empty_sheets_of_the_template_change_nothing(tmp_path):
    inspection = formats.inspect_file(formats.write_template("job_shop", tmp_path / "shop.xlsx"))
    assert not inspection.problems[0].has_rules
    empty = [sheet.title for sheet in inspection.interpretation.sheets if sheet.detail == "it has no rows"]
    assert sorted(empty) == ["Changeovers", "Downtime", "Holidays", "Orders", "Shifts"]
