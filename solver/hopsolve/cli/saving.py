"""Saves a result in a folder, with its solution file and picture, and loads it again."""

import csv
from copy import copy
from io import BytesIO
from itertools import islice
from typing import Any

import xxhash

from hopsolve.cli import interpretations, outdated, plans, terminal
from hopsolve.cli.folder import CHART, INTERRUPTED, SOLUTION_SUFFIXES, SUFFIXES, Folder, encoded, read, write
from hopsolve.cli.inputs import Input
from hopsolve.cli.saved import DAMAGE, SavedResult, is_cut_short
from hopsolve_api import Problem, Result
from hopsolve_api.formats import solution_file
from hopsolve_api.kinds import KINDS
from hopsolve_api.objectives import better, same

_PNG_END = b"IEND\xaeB`\x82"


def load(folder: Folder, key: str) -> SavedResult:
    """Raises one of `DAMAGE` if it is missing or damaged."""
    return SavedResult.from_json(read(folder.file(key, ".json")))


def solved_before(folder: Folder, key: str, problem: Problem[Any]) -> tuple[Result[Any], SavedResult] | None:
    """Return the stored result, if it is whole and its answer passes the check."""
    file = folder.file(key, ".json")
    if not file.exists():
        return None
    try:
        saved = load(folder, key)
        result = Result.from_dict(saved.content, problem)
        _check_answers(result, problem)
    except DAMAGE:
        terminal.note(f"{file} is damaged, so its problem is solved again.")
        return None
    if is_cut_short(result):
        return None
    return result, saved


def save(folder: Folder, key: str, source: Input, result: Result[Any], saved: SavedResult) -> str | None:
    """Return the key that it was saved under. An interrupted result stays only while it is the best."""
    done = saved.origin["done"]
    keeps_earlier = _interrupted_run_was_better(folder, key, source.problem, result)
    if keeps_earlier and not done:
        return None
    saved_as = key if done else key + INTERRUPTED
    folder.remove(saved_as, [".png", CHART])  # they would show the result that this one replaces
    _write(folder, saved_as, source, result, saved)
    _write_chart(folder, saved_as, source.problem, result)
    if done and not keeps_earlier:
        folder.remove(key + INTERRUPTED, SUFFIXES)
    return saved_as


def repair(folder: Folder, key: str, source: Input, result: Result[Any], saved: SavedResult) -> None:
    """Bring a stored result's files up to date. They may be damaged, or the input's carried columns have changed."""
    note = _why_to_rewrite(folder, key, source, result, saved)
    interpretation = _interpretation(source)
    if note or saved.origin.get("interpretation", interpretation) != interpretation:
        _write(folder, key, source, result, saved)
    else:
        plans.save_lists(folder, key, source.problem, result, is_changed=False)
    if note:
        terminal.note(note)
    _write_chart(folder, key, source.problem, result)
    if folder.file(key, ".png").exists():
        draw(folder, key, source.problem, result)


def _why_to_rewrite(folder: Folder, key: str, source: Input, result: Result[Any], saved: SavedResult) -> str | None:
    """Return `None` if the solution file is as it should be."""
    if result.best.solution is None:
        return None
    suffix, text = solution_file(source.problem, result.best.solution)
    file = folder.file(key, suffix)
    is_intact = has_solution_file(folder, saved)
    if is_intact and read(file) == encoded(text):
        return None
    if is_intact and "solution_hash" in saved.origin:
        return f"{file} has been written again, with the columns that {source.file} now has."
    # The first version of the folder has only our own columns, as does a copy of a problem.
    if is_intact and read(file) == encoded(solution_file(copy(source.problem), result.best.solution)[1]):
        return None
    return f"{file} was missing or changed, and has been written again."


def _interpretation(source: Input) -> dict[str, Any] | None:
    origin = source.problem.origin
    return None if origin is None else interpretations.to_dict(origin.interpretation)


def has_solution_file(folder: Folder, saved: SavedResult) -> bool:
    """Whether the file that it names is as it was saved. The first version of the folder has no hash of it."""
    name = saved.origin["solution_file"]
    if not name:
        return False
    content = read(folder.results / name)
    if not content:
        return False
    saved_hash = saved.origin.get("solution_hash")
    return saved_hash is None or saved_hash == xxhash.xxh3_64_hexdigest(content)


def first_rows(folder: Folder, key: str, count: int) -> list[list[str]]:
    """Of the solution's CSV file, with its header. A solution in another form has none."""
    file = folder.file(key, ".csv")
    try:
        with file.open(encoding="utf-8-sig", errors="replace", newline="") as stream:
            return list(islice(csv.reader(stream), count))
    except (OSError, csv.Error):
        return []


def picture(folder: Folder, key: str) -> bytes | None:
    """Return `None` for one that is missing or cut off."""
    content = read(folder.file(key, ".png"))
    return content if content.endswith(_PNG_END) else None


def chart(folder: Folder, key: str) -> str:
    """Return an empty text for one that is missing."""
    return read(folder.file(key, CHART)).decode(errors="replace")


def _write_chart(folder: Folder, key: str, problem: Problem[Any], result: Result[Any]) -> None:
    describe = KINDS[problem.kind].load_chart()
    if describe is None or result.best.solution is None:
        return
    data = describe(problem, result.best.solution)
    if data is not None and data != chart(folder, key):
        write(folder.file(key, CHART), data)


def draw(folder: Folder, key: str, problem: Problem[Any], result: Result[Any]) -> None:
    if picture(folder, key) is None:
        drawn = BytesIO()
        result.plot(problem=problem).savefig(drawn, format="png")
        write(folder.file(key, ".png"), drawn.getvalue())


def _interrupted_run_was_better(folder: Folder, key: str, problem: Problem[Any], result: Result[Any]) -> bool:
    try:
        earlier = load(folder, key + INTERRUPTED).content["best"]["objective"]
    except DAMAGE:
        return False
    if earlier is None:
        return False
    return result.best.objective is None or better(earlier, result.best.objective, problem.maximizing)


def _write(folder: Folder, key: str, source: Input, result: Result[Any], saved: SavedResult) -> None:
    origin = saved.origin
    origin["place"] = folder.place_of(source.file)
    origin["fingerprint"] = outdated.fingerprint(source.problem) if folder.is_lasting(source.file) else None
    origin["interpretation"] = _interpretation(source)
    if result.best.solution is not None:
        suffix, text = solution_file(source.problem, result.best.solution)
        file = folder.file(key, suffix)
        write(file, text)
        if origin["solution_file"] not in (None, file.name):  # a `.tour` becomes a `.csv` when columns are carried
            folder.remove(key, set(SOLUTION_SUFFIXES) - {suffix})
        origin["solution_file"] = file.name
        origin["solution_hash"] = xxhash.xxh3_64_hexdigest(encoded(text))
    plans.save_lists(folder, key, source.problem, result, is_changed=True)
    write(folder.file(key, ".json"), saved.to_json())  # last, as it says that the problem is done


def _check_answers(result: Result[Any], problem: Problem[Any]) -> None:
    """Raises one of `DAMAGE` unless each side's solution is valid, and scores the objective beside it."""
    for side in (result, result.best, result.baseline):
        if side is None or (side.solution is None and side.objective is None):
            continue
        if side.objective is None or not same(problem.check(side.solution), side.objective):
            raise ValueError("a solution does not score its objective")
