import json
import signal
import subprocess
import sys

import pytest

from hopsolve.cli.main import main
from tests.conftest import COMMAND, EXAMPLES, ROOT


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["hopsolve", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code, *capsys.readouterr()

    return run


def test_the_table_compares_the_sides(command):
    status, out, _ = command("solve", EXAMPLES / "shifts.json", "--time-limit", 5)
    assert status == 0
    assert "linear assignment, 3 rows, 4 columns" in out
    assert [line.split()[:2] for line in out.splitlines() if "optimal" in line] == [
        ["Hopsolve", "15"],
        ["OR-Tools", "15"],
    ]
    assert "A tie." in out
    assert "'early': 'van" in out


def test_a_folder_gives_the_same_json_locally_and_through_a_server(command, server):
    def answers(*where):
        status, out, _ = command("solve", EXAMPLES, "--json", "--steps", 100, "--no-baseline", *where)
        assert status == 0
        return [(line["run"]["name"], line["solution"]) for line in map(json.loads, out.splitlines())]

    local = answers()
    assert len(local) == 6
    assert answers("--server", server.address) == local


def test_a_bad_file_gets_one_line_and_does_not_stop_the_rest(command, tmp_path):
    (tmp_path / "cut.txt").write_text("3 2\n1 2 1\n2 7 1\n")
    status, out, err = command("solve", tmp_path / "cut.txt", EXAMPLES / "shifts.json", "--json", "--no-baseline")
    assert status == 2
    assert len(out.splitlines()) == len(err.splitlines()) == 1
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


def test_ctrl_c_keeps_the_best_so_far():
    files = [EXAMPLES / "shifts.json", EXAMPLES / "deliveries.tsp"]
    arguments = [*COMMAND, "solve", *files, "--json", "--time-limit", "3600", "--no-baseline"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as process:
        process.stdout.readline()
        with pytest.raises(subprocess.TimeoutExpired):
            process.wait(2)
        process.send_signal(signal.SIGINT)
        assert json.loads(process.stdout.read())["stopped_by"] == "cancelled"
    assert process.returncode == 130


@pytest.mark.parametrize("script", sorted((ROOT / "examples").rglob("*.py")), ids=lambda path: path.stem)
def test_examples_pass_their_own_checks(script):
    run = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert run.stdout
