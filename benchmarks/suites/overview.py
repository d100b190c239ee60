"""Through the server with default settings, and the cost of each way in."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from statistics import median

import numpy as np

import hopsolve
from benchmarks.harness import COMMAND, header, row, served, timed

EXAMPLES = Path(__file__).parents[2] / "examples" / "problems"


def files(data):
    """Every file reads, and every optimal tour scores its listed value."""
    folders = data.folders("tsp", "atsp", "maxcut", "qubo", "jobshop", "flexible", "qap", "lap")
    paths = [path for folder in folders for path in folder.iterdir() if path.suffix != ".tour"]
    tours = {path.name.partition(".")[0]: hopsolve.read_solution(path) for path in data.folder.glob("*/*.opt.tour")}
    right = sum(problem.check(tours[name]) == best for name, problem, best in data.named(*tours))
    header("files", "problems read", "optimal tours", "that score the listed value")
    row(len(paths), sum(len(hopsolve.read_all(path)) for path in paths), len(tours), right)


def against_ortools(data):
    header("10 s", "Hopsolve", "network alone", "OR-Tools", "best known", "winner", "OR-Tools' outcome")
    with served() as client:
        for name, problem, best_known in data.named("G22", "bqp500-1", "pr1002", "ta41", "sko100a", "assign500"):
            result = client.solve(problem, time_limit=10)
            objectives = (result.objective, result.network.objective, result.baseline.objective, int(best_known))
            row(name, *objectives, result.comparison.winner, result.baseline.outcome)


def start_up(_):
    def command(file, **environment):
        arguments = [*COMMAND, "solve", file, "--no-baseline"]
        return timed(subprocess.run, arguments, env=os.environ | environment, capture_output=True, check=True)[0]

    header("whole command, no baseline", "seconds")
    with tempfile.TemporaryDirectory() as folder:
        row("first use, which compiles", command(EXAMPLES / "shifts.json", NUMBA_CACHE_DIR=folder))
        tiny = {
            "tsp": hopsolve.Tsp(points=np.random.default_rng(0).random((10, 2))),
            "max_cut": hopsolve.MaxCut(3, [[0, 1, 1], [1, 2, 1], [0, 2, 1]]),
            "job_shop": hopsolve.JobShop([[[0, 3], [1, 2]], [[1, 2], [0, 2]]]),
            "linear_assignment": hopsolve.read(EXAMPLES / "shifts.json"),
            "quadratic_assignment": hopsolve.read(EXAMPLES / "offices.json"),
        }
        for kind, problem in tiny.items():
            (file := Path(folder, "tiny.json")).write_text(json.dumps(problem.to_dict()))
            row(f"a tiny {kind}", median(command(file) for _ in range(3)))


def batch(_):
    """The whole command on 1,000 files, less the time of its solves."""
    header("1,000 tiny files, no baseline", "ms each, beyond its solve", "target")
    with tempfile.TemporaryDirectory() as folder, served() as client:
        (inputs := Path(folder, "in")).mkdir()
        for at, costs in enumerate(np.random.default_rng(0).integers(100, size=(1000, 5, 5)).tolist()):
            if at % 2:
                (inputs / f"{at}.json").write_text(json.dumps({"kind": "linear_assignment", "costs": costs}))
            else:
                (inputs / f"{at}.csv").write_text(
                    "name,x,y\n" + "".join(f"s{i},{x},{y}\n" for i, (x, y, *_) in enumerate(costs))
                )
        out = ["--out", Path(folder, "out")]
        ways = {
            "printed": [],
            "with `--out`": out,
            "again, with all done": out,
            "with `--server`": ["--server", client.address],
        }
        for title, flags in ways.items():
            arguments = [*COMMAND, "solve", inputs, "--no-baseline", "--json", *flags]
            seconds, run = timed(subprocess.run, arguments, capture_output=True, check=True)
            solving = 0 if "again" in title else sum(json.loads(line)["seconds"] for line in run.stdout.splitlines())
            row(title, seconds - solving, 10)


TABLES = [files, against_ortools, start_up, batch]
