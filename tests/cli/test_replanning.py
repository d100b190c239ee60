"""From a planner's table to a plan, and on to the next plans."""

import pytest

from hopsolve_api import Schedule, read, replan
from tests.api.conftest import workbook
from tests.api.plans import dated, rows_of

QUICKLY = ("--steps", 20, "--threads", 1, "--no-baseline")
HEADINGS = ["Order", "Step", "Machine", "Duration (min)", "Release date", "Due date", "Status", "Remaining (min)"]
DATES = ["2027-01-04 06:00", "2027-01-04 08:00"]
PLAN = Schedule([[0, 60], [60, 120]])
NOW = "2027-01-04 07:30"


def save_shop(file, statuses=("", "", "", ""), remaining=None, more=(), **sheets):
    steps = [["A", 10, "Saw", 60], ["A", 20, "Mill", 60], ["B", 10, "Saw", 60], ["B", 20, "Mill", 60]]
    rows = [
        [*step, *DATES, status, remaining if status == "running" else None]
        for step, status in zip(steps, statuses, strict=True)
    ]
    workbook(Operations=[HEADINGS, *rows, *more], **sheets).save(file)
    return file


@pytest.fixture
def planned(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "start.json").write_text('{"starts": [[0, 60], [60, 120]]}')
    save_shop(tmp_path / "week.xlsx")
    assert command("solve", "week.xlsx", "--initial", "start.json", "--plan", "plan.csv", *QUICKLY)[0] == 0
    assert [row["start"] for row in rows_of(tmp_path / "plan.csv")] == ["0", "60", "60", "120"]
    return tmp_path


def test_a_breakdown_is_replanned_checked_and_replanned_again(planned, command):
    stop = [["Machine", "From", "To"], ["Mill", "2027-01-04 07:20", "2027-01-04 08:20"]]
    save_shop(planned / "week.xlsx", Downtime=stop, more=[["C", 10, "Saw", 10, *DATES]])
    replanning = ("--previous", "plan.csv", "--now", NOW)
    status, out, err = command("solve", "week.xlsx", *replanning, "--plan", "new.xlsx", "--out", "out", *QUICKLY)
    assert status == 0, err
    assert "The work on machine 'Mill' pauses from 2027-01-04 07:20 to 2027-01-04 08:20" in err
    assert "3 of 3 orders are late, by 3 h 10 min in all:" in out
    assert "Of 5 operations: 3 begun and left alone, 1 moved, 1 new." in out
    assert "job 'B' step 20: moved, from Mill at 2027-01-04 08:00 to Mill at 2027-01-04 09:00" in out
    (changes,) = planned.glob("out/lists/*.changes.csv")
    assert [(row["change"], row["job"]) for row in rows_of(changes)] == [("new", "C"), ("moved", "B")]

    (saved,) = planned.glob("out/results/*.xlsx")
    saved.unlink()
    assert "solved before" in command("solve", "week.xlsx", *replanning, "--out", "out", *QUICKLY)[1]
    assert command("check", "week.xlsx", saved, *replanning)[0] == 0

    again = ("--previous", "new.xlsx", "--now", "2027-01-04 08:30")
    status, out, _ = command("solve", "week.xlsx", *again, "--out", "out", *QUICKLY)
    assert "Of 5 operations: 4 begun and left alone, 0 moved." in out
    assert len(rows_of(planned / "out/summary.csv")) == 2


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--move-cost", 5], "--move-cost needs an earlier plan"),
        (["--previous", "lost.csv"], "lost.csv: No such file"),
        (["--previous", "week.xlsx"], "expected a table with the columns job and start"),
        (["--plan", "week.xlsx"], "--plan would replace week.xlsx"),
        (["--plan", "plan.pdf"], "must end in .xlsx or .csv"),
    ],
)
def test_flags_that_cannot_be_honoured_are_refused(tmp_path, monkeypatch, command, flags, message):
    monkeypatch.chdir(tmp_path)
    save_shop(tmp_path / "week.xlsx")
    status, _, err = command("solve", "week.xlsx", *flags, *QUICKLY)
    assert status == 2
    assert message in err


@pytest.mark.parametrize(
    ("statuses", "remaining", "now", "begun", "duration"),
    [
        (("done", "running", "", ""), None, NOW, [60, 60], 60),
        (("done", "running", "", ""), 45, NOW, [60, 60], 75),
        (("done", "running", "", ""), 5, "2027-01-04 08:30", [60, 60], 95),  # it overruns, so B waits for the mill
    ],
)
def test_running_work_keeps_its_start(tmp_path, statuses, remaining, now, begun, duration):
    monday = read(save_shop(tmp_path / "week.xlsx"))
    problem = replan(read(save_shop(tmp_path / "week.xlsx", statuses, remaining), now=now), (monday, PLAN))
    assert problem.rules.previous.starts[problem.rules.have_begun].tolist() == begun
    assert problem.operations.durations[0] == duration
    assert problem.pinned is None
    assert not problem.origin.replanning.gone


def test_a_status_that_the_plan_was_made_with_is_no_news(tmp_path):
    stop = [["Machine", "From", "To"], ["Saw", "2027-01-04 09:00", "2027-01-04 10:00"]]
    file = save_shop(tmp_path / "week.xlsx", ("running", "", "", ""), Downtime=stop)
    problem = replan(read(file, now="2027-01-04 08:30"), (read(file), PLAN))
    assert problem.rules.have_begun.all()
    assert (problem.breaks, problem.downtime.tolist()) == (None, [[0, 180, 240]])
    assert problem.check(PLAN) == 60


def test_work_that_began_ahead_of_the_plan_runs_from_now(tmp_path):
    monday = read(save_shop(tmp_path / "week.xlsx"))
    file = save_shop(tmp_path / "week.xlsx", ("", "", "running", ""))
    problem = replan(read(file, now="2027-01-04 06:30"), (monday, PLAN))
    assert problem.pinned.tolist() == [[1, 0, 0, 30]]
    assert problem.origin.replanning.reasons[0] == "machine 'Saw' is running job 'B' step 10"


def test_the_wait_after_a_done_step_is_not_served_twice(tmp_path):
    def shop(status, **arguments):
        rows = [["A", 1, "Oven", 60, 30, status], ["A", 2, "Saw", 60, 0, ""]]
        headings = ["Order", "Step", "Machine", "Duration (min)", "Cooling time (min)", "Status"]
        workbook(Operations=[headings, *rows]).save(tmp_path / "week.xlsx")
        return read(tmp_path / "week.xlsx", start=DATES[0], **arguments)

    problem = replan(shop("done", now="2027-01-04 07:40"), (shop(""), Schedule([[0, 90]])))
    assert problem.check(Schedule([[90]])) == 150


def test_a_workers_reason_gets_the_names_back():
    reason = "job 1 operation 0 is pinned at 5 on machine 2, but job 0 and machines 0, 1 and 2 more have 7"
    assert dated([[[0, 1]], [[2, 1]]]).in_own_words(reason) == (
        "job 'B' step 1 is pinned at 5 on machine 'Paint', but job 'A' and machines 'Saw', 'Mill' and 2 more have 7 "
        "(times count minutes from 2027-01-04 06:00)"
    )
