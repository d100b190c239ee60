"""The flags for reading, `inspect`, and what a results folder keeps of how its files were read."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

STOPS = "Stop,Address,x,y\nMill,1 High St,0,0\nQuay,2 Low St,3,0\nYard,<b>3</b>,3,4\n"
MATRIX = "From/To,Mill,Quay,Yard\nMill,0,1,9\nQuay,9,0,1\nYard,{last},9,0\n"
SHOP = "Job,Step,Machine,Span,Crew size\nGear,10,Saw,5,7\nGear,20,Mill,6,7\nHub,10,Mill,2,9\n"
SHOP_FLAGS = ("--column", "duration=Span", "--ignore", "Crew size")
QUICKLY = ("--no-baseline", "--steps", 50)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    Path("in/stops.csv").write_text(STOPS)
    Path("shop.csv").write_text(SHOP)


@pytest.fixture
def solve(command):
    return lambda *arguments: command("solve", *arguments, *QUICKLY, "--out", "out")


def summary(*columns):
    with open("out/summary.csv", encoding="utf-8-sig") as stream:
        return sorted(tuple(row[column] for column in columns) for row in csv.DictReader(stream))


def only_file(suffix):
    (file,) = Path("out/results").glob(f"*{suffix}")
    return file


def test_flags_settle_a_file_for_solve_check_and_initial(command, solve):
    status, out, _ = solve("shop.csv", *SHOP_FLAGS)
    assert (status, "Gear: step 10 on Saw at 0, step 20 on Mill at 5" in out) == (0, True)
    answer = only_file(".csv")
    assert "Valid. The objective is 11." in command("check", "shop.csv", answer, *SHOP_FLAGS)[1]
    assert command("solve", "shop.csv", "--initial", answer, *SHOP_FLAGS, *QUICKLY)[0] == 0


@pytest.mark.parametrize("columns", [["duration"], ["=Span"], ["duration=Span", "duration=Step"]])
def test_a_bad_column_flag_is_named(command, columns):
    status, _, err = command("inspect", "shop.csv", *(f"--column={column}" for column in columns))
    assert (status, err.startswith("error: --column")) == (2, True)


def test_another_start_has_its_own_result(solve):
    Path("shop.csv").write_text("Job,Machine,Duration (min),Status\nGear,Saw,5,REL\n")
    for day in ("2027-01-04", "2027-01-05"):
        assert f"Saw at {day} 06:00" in solve("shop.csv", "--start", f"{day} 06:00", "--status", "REL=open")[1]
    assert summary("objective", "outdated") == [("5", ""), ("5", "")]


def test_the_terminal_lists_what_is_unassigned(solve):
    Path("crew.csv").write_text("Cost,Boiler,Pump,Valve\nAnn,5,6,7\nBob,9,4,8\n")
    assert "Unassigned columns: Valve" in solve("crew.csv")[1]


def test_inspect_shows_uses_and_refusals(command):
    status, out, _ = command("inspect", "in/stops.csv", "shop.csv", "--json")
    stops, shop = map(json.loads, out.splitlines())
    assert status == 2
    uses = {column["heading"]: column["use"] for column in stops["sheets"][0]["columns"]}
    assert uses == {"Stop": "used", "Address": "carried", "x": "used", "y": "used"}
    assert ([problem["kind"] for problem in stops["problems"]], stops["errors"]) == (["tsp"], [])
    assert (shop["problems"], len(shop["errors"])) == ([], 1)

    status, out, _ = command("inspect", "shop.csv", *SHOP_FLAGS)
    assert (status, "job shop, 2 jobs" in out) == (0, True)
    assert ["E", "Crew", "size", "ignored"] in [line.split()[:4] for line in out.splitlines()]


def test_template_and_inspect_load_no_numba():
    for arguments in (["template", "tsp"], ["inspect", "tsp.xlsx"]):
        script = "import sys\nfrom hopsolve.cli.main import app\nstatus = app(standalone_mode=False)\n"
        script += "assert not status and 'numba' not in sys.modules"
        subprocess.run([sys.executable, "-c", script, *arguments], check=True, capture_output=True)


def test_the_interpretation_is_told_saved_and_shown(solve):
    Path("in/stops.csv").write_text(STOPS.replace("Address", "<i>Address"))
    assert "no effect on the answer: '<i>Address'" in solve("in")[2]
    sheets = json.loads(only_file(".json").read_text())["input"]["interpretation"]["sheets"]
    assert sheets[0]["columns"][1]["use"] == "carried"
    assert "Column B (&lt;i&gt;Address) is carried" in Path("out/report.html").read_text()


def test_the_flags_for_a_doubtful_number_work_as_they_are_shown(solve):
    Path("in/costs.csv").write_text("Cost,P,Q\nAnn,50,-1\nBob,70,30\n")
    assert "--keep=-1 if it is real, or --ignore=-1 if" in solve("in/costs.csv")[2]
    assert " 69" in solve("in/costs.csv", "--keep=-1")[1]
    assert " 80" in solve("in/costs.csv", "--ignore=-1")[1]


def test_a_change_to_a_carried_column_rewrites_the_answer_and_outdates_nothing(solve):
    solve("in", "--start-at", "Quay")
    solve("in", "--start-at", "Yard")
    Path("in/stops.csv").write_text(STOPS.replace("High St", "New Rd"))
    assert "(solved before)" in solve("in", "--start-at", "Quay")[1]
    assert summary("outdated") == [("",), ("",)]
    assert sorted("New Rd" in file.read_text() for file in Path("out/results").glob("*.csv")) == [False, True]

    Path("in/stops.csv").write_text(STOPS.replace("3,4", "3,5"))
    solve("in", "--start-at", "Quay")
    assert summary("outdated") == [("",), ("yes",), ("yes",)]


def test_a_matrix_is_no_problem_of_its_own_and_its_change_outdates_only_its_results(solve):
    solve("in")
    for last in (1, 2):
        Path("in/roads.csv").write_text(MATRIX.format(last=last))
        assert solve("in", "--matrix", "in/roads.csv")[0] == 0
    assert summary("objective", "outdated") == [("12", ""), ("3", "yes"), ("4", "")]


def test_a_failed_file_is_listed_until_it_is_read(solve):
    assert solve("shop.csv", "--column", "duration=Span")[0] == 2
    ((status, error),) = summary("status", "error")
    assert (status, "Crew size" in error) == ("failed", True)
    assert "No results. 1 file failed." in Path("out/report.html").read_text()

    solve("in", "mistyped.csv")
    assert summary("name", "done") == [("mistyped.csv", "no"), ("shop.csv", "no"), ("stops.csv", "yes")]

    solve("shop.csv", *SHOP_FLAGS)
    assert summary("name", "error") == [("shop.csv", ""), ("stops.csv", "")]
    assert "failed</h2>" not in Path("out/report.html").read_text()


def test_a_problem_that_cannot_be_solved_is_listed_too(solve):
    Path("start.csv").write_text("stop\nMill\nNowhere\n")
    solve("in", "--initial", "start.csv")
    ((error,),) = summary("error")
    assert "'Nowhere' does not name one stop" in error


def test_a_refusal_lists_each_cause_on_a_line(solve):
    Path("shop.csv").write_text("Job,Machine,Duration,Tool,Status\nGear,Saw,5,7,Held\nHub,Saw,2,9,Open\n")
    lines = solve("shop.csv")[2].splitlines()
    assert [line.split(":")[0] for line in lines[1:3]] == ["    column D ('Tool')", "    column E ('Status')"]
