"""The folder of `--out`."""

import csv
import json
import shutil
import signal
import subprocess

import pytest

from tests.conftest import COMMAND, EXAMPLES


def summary(folder):
    with (folder / "summary.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def write_problem(file, cost, **fields):
    file.parent.mkdir(exist_ok=True)
    file.write_text(json.dumps({"kind": "linear_assignment", "costs": [[cost]], **fields}))
    return file


def test_equal_names_and_several_seeds_coexist_and_a_rerun_skips_what_is_done(command, tmp_path):
    write_problem(tmp_path / "a" / "same.json", 1)
    write_problem(tmp_path / "b" / "same.json", 2)
    arguments = ("solve", tmp_path, "--json", "--out", tmp_path)  # its own results are no input
    first = command(*arguments)
    assert command(*arguments, "--seed", 1)[2].count("solved before") == 0
    again = command(*arguments)
    assert again[:2] == first[:2]
    assert again[2].count("solved before") == 2
    assert [(row["objective"], row["seed"], row["device"], row["network_objective"]) for row in summary(tmp_path)] == [
        (cost, seed, "cpu", cost) for cost in "12" for seed in "01"
    ]
    write_problem(tmp_path / "a" / "same.json", 3)
    assert command(*arguments)[2].count("solved before") == 1
    assert sorted(row["objective"] for row in summary(tmp_path) if row["outdated"]) == ["1", "1"]
    write_problem(tmp_path / "a" / "same.json", 1)
    write_problem(tmp_path / "c" / "same.json", 1)
    assert command(*arguments)[2].count("solved before") == 2
    assert [row["objective"] for row in summary(tmp_path) if row["outdated"]] == ["3"]
    assert [row["objective"] for row in summary(tmp_path) if row["file"].endswith("c/same.json")] == ["1"]


def test_the_summary_is_rebuilt_and_a_damaged_result_is_solved_again(command, tmp_path):
    arguments = ("solve", EXAMPLES / "shifts.json", EXAMPLES / "offices.json", "--no-baseline", "--out", tmp_path)
    command(*arguments)
    rows = summary(tmp_path)
    (tmp_path / "summary.csv").unlink()
    (tmp_path / rows[0]["result_file"]).write_text("")
    assert command(*arguments)[1].count("solved before") == 1
    assert [row["objective"] for row in summary(tmp_path)] == [row["objective"] for row in rows]
    assert [(tmp_path / row["solution_file"]).exists() for row in rows] == [True, True]


def test_pictures_are_added_to_results_that_are_done(command, tmp_path):
    arguments = ("solve", EXAMPLES / "workshop.txt", "--time-limit", 0.2, "--out", tmp_path)
    command(*arguments)
    assert "<img" not in (tmp_path / "report.html").read_text()
    assert "solved before" in command(*arguments, "--plot")[1]
    assert (tmp_path / "report.html").read_text().count("<img") == len(list(tmp_path.glob("results/*.png"))) == 1


def test_names_stay_text_and_inside_the_folder(command, tmp_path):
    names = ["=cmd|'/c calc'!A1", "../../<script>alert(1)</script>", "é" * 300, "\ud800"]
    files = [write_problem(tmp_path / "in" / f"{at}.json", at, name=name) for at, name in enumerate(names)]
    assert command("solve", *files, "--no-baseline", "--out", tmp_path / "out")[0] == 0
    assert [row["name"] for row in summary(tmp_path / "out")][:3] == ["'" + names[0], *names[1:3]]
    assert "<script" not in (tmp_path / "out" / "report.html").read_text()
    assert len(list((tmp_path / "out" / "results").iterdir())) == 8


def test_a_folder_with_someone_elses_summary_is_refused(command, tmp_path):
    (tmp_path / "summary.csv").write_text("mine")
    status, _, err = command("solve", EXAMPLES / "shifts.json", "--out", tmp_path)
    assert (status, "choose another --out" in err, (tmp_path / "summary.csv").read_text()) == (2, True, "mine")


def test_processes_share_a_folder_and_solve_each_problem_once(tmp_path):
    for at in range(200):
        write_problem(tmp_path / "in" / f"{at}.json", at)
    arguments = [*COMMAND, "solve", tmp_path / "in", "--no-baseline", "--out", tmp_path / "out"]
    processes = [subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) for _ in range(3)]
    printed = "".join(process.communicate()[0] for process in processes)
    assert [process.returncode for process in processes] == [0, 0, 0]
    assert printed.count("solved before") == 400
    assert sorted(int(row["objective"]) for row in summary(tmp_path / "out")) == list(range(200))


@pytest.mark.parametrize(
    ("ending", "where"), [(signal.SIGINT, "here"), (signal.SIGTERM, "parallel"), (signal.SIGINT, "server")]
)
def test_an_interrupt_keeps_the_best_so_far_without_counting_it_as_done(server, tmp_path, ending, where):
    flags = {"here": [], "parallel": ["--parallel", "2"], "server": ["--server", server.address]}[where]
    shutil.copy(EXAMPLES / "deliveries.tsp", file := tmp_path / "tour.tsp")
    arguments = [*COMMAND, "solve", file, "--json", "--time-limit", "3600", "--no-baseline", "--out", tmp_path, *flags]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        next(line for line in process.stderr if "Hopsolve" in line)
        process.send_signal(ending)
        result = json.loads(process.stdout.read())
    assert (process.returncode, result["stopped_by"]) == (128 + ending, "cancelled")
    (row,) = summary(tmp_path)
    assert (row["done"], int(row["objective"])) == ("no", result["objective"])
    assert row["solution_file"].endswith(".interrupted.tour")


def test_an_interrupted_result_is_solved_again_and_stays_while_it_is_the_best(command, tmp_path):
    arguments = ("solve", write_problem(tmp_path / "in" / "one.json", 5), "--no-baseline", "--out", tmp_path)
    for interrupted_at, kept in ((5, 1), (4, 2)):
        command(*arguments)
        done = next(tmp_path.glob("results/*.json"))
        record = json.loads(done.read_text())
        record["best"]["objective"], record["input"]["done"] = interrupted_at, False
        done.rename(done.with_suffix(".interrupted.json")).write_text(json.dumps(record))
        assert "solved before" not in command(*arguments)[1]
        assert len(summary(tmp_path)) == kept
