import json
import os
import pty
import re
import signal
import subprocess

import pytest

from tests.conftest import COMMAND, EXAMPLES, ROOT

TABLES = ROOT / "examples" / "tables"


def test_the_table_compares_the_sides(command):
    status, out, _ = command("solve", EXAMPLES / "shifts.json", "--time-limit", 5)
    assert status == 0
    assert "linear assignment, 3 rows, 4 columns" in out
    assert [line.split()[:2] for line in out.splitlines() if "optimal" in line] == [
        ["Hopsolve", "15"],
        ["OR-Tools", "15"],
    ]
    assert "A tie." in out
    assert "early: van" in out


def test_a_folder_gives_the_same_json_locally_and_through_a_server(command, server):
    def answers(*where):
        status, out, _ = command("solve", EXAMPLES, "--json", "--steps", 100, "--threads", 1, "--no-baseline", *where)
        assert status == 0
        return [(line["run"]["name"], line["solution"]) for line in map(json.loads, out.splitlines())]

    local = answers()
    assert len(local) == 6
    assert answers("--server", server.address) == local
    assert sorted(answers("--parallel", 3), key=str) == sorted(local, key=str)


def test_a_bad_file_gets_one_line_and_does_not_stop_the_rest(command, tmp_path):
    (tmp_path / "cut.txt").write_text("3 2\n1 2 1\n2 7 1\n")
    status, out, err = command("solve", tmp_path / "cut.txt", EXAMPLES / "shifts.json", "--json", "--no-baseline")
    assert status == 2
    assert len(out.splitlines()) == err.count("error: ") == 1
    assert "shifts.json: linear assignment, 3 rows, 4 columns" in err
    assert "cut.txt: line 3: an index is 7" in err


def test_no_solution_is_status_1(command, tmp_path):
    (tmp_path / "none.json").write_text('{"kind": "linear_assignment", "costs": [[1, null], [2, null]]}')
    status, out, _ = command("solve", tmp_path / "none.json", "--no-baseline")
    assert status == 1
    assert "rows 0, 1 compete for only column 0" in out


def test_a_result_serves_as_the_initial_solution(command, tmp_path):
    arguments = ("solve", EXAMPLES / "workshop.txt", "--json", "--no-baseline")
    (tmp_path / "first.json").write_text(first := command(*arguments, "--steps", 500)[1])
    second = command(*arguments, "--steps", 1, "--initial", tmp_path / "first.json", "--anneal", "steps=5,shape=linear")
    assert json.loads(second[1])["objective"] <= json.loads(first)["objective"]


@pytest.mark.parametrize("flags", [("--anneal", "hot"), ("--threads", 0), ("--format", "xml"), ("--initial", "absent")])
def test_bad_flags_are_status_2(command, flags):
    status, _, err = command("solve", EXAMPLES / "shifts.json", *flags)
    assert (status, len(err.splitlines())) == (2, 1)


def test_names_stay_text(command, tmp_path):
    problem = {"kind": "max_cut", "node_count": 1, "edges": [], "name": "[bold]x\x1b[2J"}
    (tmp_path / "named.json").write_text(json.dumps(problem))
    assert "[bold]x\\x1b[2J" in command("solve", tmp_path / "named.json", "--no-baseline")[1]


def test_it_says_what_it_read_and_left_and_answers_in_the_users_names(command):
    status, out, err = command("solve", TABLES / "deliveries.csv", "--no-baseline")
    assert status == 0
    assert "deliveries.csv: TSP, 12 cities" in out
    assert "Depot Altona > " in out
    assert "'Parcels'" in err


def test_a_batch_ends_with_wins_ties_and_gaps(command, tmp_path):
    (tmp_path / "known.csv").write_text("name;best known\nshifts;12,5\nprojects.json;-8\n")
    files = [EXAMPLES / name for name in ("shifts.json", "projects.json", "offices.json")]
    status, out, err = command("solve", *files, "--time-limit", 5, "--best-known", tmp_path / "known.csv")
    assert status == 0
    assert "Hopsolve 15 (optimal, gap 20.000%)" in out
    assert out.splitlines()[-1].split() == ["all", "3", "3", "0", "0", "3", "0", "0", "10.000", "10.000"]
    assert "listed for 1 of 3" in err


def test_a_file_of_several_problems_and_an_empty_folder(command, tmp_path):
    several = [{"kind": "linear_assignment", "costs": [[cost]]} for cost in range(3)]
    (tmp_path / "three.json").write_text(json.dumps(several))
    (tmp_path / "empty").mkdir()
    status, out, err = command("solve", tmp_path / "three.json", tmp_path / "empty", "--json", "--no-baseline")
    assert [json.loads(line)["objective"] for line in out.splitlines()] == [0, 1, 2]
    assert json.loads(command("solve", tmp_path / "three.json", "--name", 2, "--json")[1])["objective"] == 1
    assert (status, "empty: the folder holds no problem file" in err) == (2, True)


def test_a_terminal_shows_both_sides_progress():
    reader, terminal = pty.openpty()
    arguments = [*COMMAND, "solve", EXAMPLES / "deliveries.tsp", "--time-limit", "3600"]
    with subprocess.Popen(arguments, stdout=terminal, stderr=terminal, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(terminal)
        shown = b""
        while not re.search(rb"deliveries.tsp: [\d.]+ s, Hopsolve [\d,]+, OR-Tools \d", shown):
            shown += os.read(reader, 1000)
        process.send_signal(signal.SIGINT)
    assert b"the solve was cancelled" in os.read(reader, 10_000)
    os.close(reader)


@pytest.mark.parametrize("file", sorted([*EXAMPLES.iterdir(), *TABLES.iterdir()]), ids=lambda file: file.name)
def test_check_agrees_with_every_saved_solution(command, tmp_path, file):
    _, out, _ = command("solve", file, "--json", "--no-baseline", "--steps", 20, "--out", tmp_path)
    for saved in (tmp_path / "results").iterdir():
        if saved.suffix == ".chart":
            continue
        status, verdict, _ = command("check", file, saved, "--json")
        assert (status, json.loads(verdict)["objective"]) == (0, pytest.approx(json.loads(out)["objective"]))


def test_check_names_the_broken_rule(command, tmp_path):
    (tmp_path / "twice.json").write_text('{"pairs": [[0, 0], [1, 0], [2, 1]]}')
    status, out, _ = command("check", EXAMPLES / "shifts.json", tmp_path / "twice.json")
    assert (status, "have the same column" in out) == (1, True)
    (tmp_path / "short.txt").write_text("Leeds\nYork\n")
    assert command("check", TABLES / "distances.csv", tmp_path / "short.txt")[0] == 1
    assert command("check", EXAMPLES / "shifts.json", tmp_path / "absent.json")[0] == 2
