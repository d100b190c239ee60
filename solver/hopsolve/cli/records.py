"""Saves a result in a folder, with its solution file and picture, and loads it again."""

import json
from datetime import datetime
from io import BytesIO
from typing import Any

from hopsolve.cli.folder import INTERRUPTED, Folder, Record, write
from hopsolve.cli.inputs import Input
from hopsolve_api import Problem, Result, results
from hopsolve_api.formats import solution_file
from hopsolve_api.objectives import better


def record_of(source: Input, result: Result[Any], options: str, best_known: float | None) -> Record:
    problem, done = source.problem, not result.cancelled
    finished = datetime.now().astimezone().isoformat(timespec="seconds")
    known = {
        "finished": finished,
        "file": str(source.file),
        "description": problem.describe(),
        "maximizing": problem.maximizing,
    }
    return result.to_dict() | {
        "input": known | {"options": options, "best_known": best_known, "done": done, "solution_file": None}
    }


def save(folder: Folder, key: str, source: Input, result: Result[Any], record: Record) -> str | None:
    """Return the key that it was saved under. An interrupted result stays only while it is the best."""
    problem, record["input"]["place"] = source.problem, folder.place_of(source.file)
    earlier = folder.record(key + INTERRUPTED)
    known, objective = earlier and earlier["best"]["objective"], result.best.objective
    keeps_earlier = isinstance(known, int | float) and (
        objective is None or better(known, objective, problem.maximizing)
    )
    if not record["input"]["done"] and keeps_earlier:
        return None
    saved_as = key if record["input"]["done"] else key + INTERRUPTED
    if result.best.solution is not None:
        suffix, text = solution_file(problem, result.best.solution)
        write(file := folder.file(saved_as, suffix), text)
        record["input"]["solution_file"] = file.name
    write(folder.file(saved_as, ".json"), json.dumps(record, default=str, allow_nan=False) + "\n")  # last: it says done
    if earlier and not keeps_earlier:
        stale = [".json", ".png", ".tour", ".sln", ".csv"] if saved_as == key else [".png"]
        folder.remove(key + INTERRUPTED, stale)
    return saved_as


def draw(folder: Folder, key: str, problem: Problem[Any], result: Result[Any]) -> None:
    if not (file := folder.file(key, ".png")).exists():
        result.plot(problem=problem).savefig(picture := BytesIO(), format="png")
        write(file, picture.getvalue())


def result_of(record: Record, problem: Problem[Any]) -> Result[Any]:
    def side(made: Any, content: Record | None) -> Any:
        if content and content.get("solution"):
            content = content | {"solution": problem.as_solution(content["solution"])}
        return content and made(**content)

    parts = {
        "network": results.NetworkReport, "baseline": results.Baseline, "comparison": results.Comparison,
        "best": results.Best, "run": results.Run,
    }  # fmt: skip
    content = {
        name: side(parts[name], value) if name in parts else value for name, value in record.items() if name != "input"
    }
    result: Result[Any] = side(
        Result, content | {"history": [results.Improvement(**entry) for entry in record["history"]]}
    )
    return result
