"""One result in words: in full, or as one line of a batch."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from hopsolve.cli import tables
from hopsolve.cli.tables import Cell, Column, decimals, figure, numeric
from hopsolve_api import Problem, Result, Solution
from hopsolve_api.kinds import KINDS
from hopsolve_api.plots.words import verdict
from hopsolve_api.results import Baseline

# An answer is shown where it fits on a screen. Bare indices are for programs, so they get one line.
_MOST_ANSWER_LINES = 40
_LONGEST_NAMED_ANSWER = 1500  # characters
_LONGEST_BARE_ANSWER = 100
_SAMPLE_LENGTH = 60  # of an answer that is too long


class Gaps(NamedTuple):
    """How far each side is from the best-known value, in percent."""

    ours: float | None
    baseline: float | None


def details(result: Result[Any], gaps: Gaps | None = None, problem: Problem[Any] | None = None) -> list[str]:
    """Return both sides in full, and the answer. A job's result comes without its `problem`."""
    lines = [*_table(result, gaps), *_notes(result)]
    if result.best.solution is not None:
        lines += _answer(result.best.solution, problem)
        if problem is not None:
            lines += KINDS[problem.kind].load_solution_file().summary(problem, result.best.solution)
    return lines


def one_line(result: Result[Any], gaps: Gaps | None) -> str:
    gaps = gaps or Gaps(None, None)
    sides = _side_in_brief("Hopsolve", result, gaps.ours)
    if result.baseline:
        sides += ", " + _side_in_brief("OR-Tools", result.baseline, gaps.baseline)
    return " ".join([f"  {sides}.", *_notes(result)])


def remarks(solution: Solution, problem: Problem[Any]) -> Sequence[str]:
    """What the objective of a table's solution leaves unsaid, such as when the work ends."""
    layout = KINDS[problem.kind].load_solution_file()
    if layout.in_words is None or problem.user_rows is None:
        return layout.summary(problem, solution)
    return [*layout.in_words(problem, solution).remarks, *layout.summary(problem, solution)]


def _table(result: Result[Any], gaps: Gaps | None) -> list[str]:
    columns = [Column(""), *numeric("objective")]
    if gaps is not None:
        columns += numeric("gap %")
    columns += [*numeric("bound"), Column("status"), *numeric("seconds"), Column("stopped by")]

    our_gap, baseline_gap = gaps or Gaps(None, None)
    rows = [_side_cells("Hopsolve", result, our_gap)]
    if network := result.network:
        rows.append({"": "  network alone", "objective": network.objective, "seconds": decimals(network.seconds)})
    if result.baseline:
        rows.append(_side_cells("OR-Tools", result.baseline, baseline_gap))
    return tables.lines(columns, [[row.get(column.heading, "") for column in columns] for row in rows])


def _side_cells(title: str, side: Result[Any] | Baseline[Any], gap: float | None) -> dict[str, Cell]:
    """By their columns' headings."""
    return {
        "": title,
        "objective": side.objective,
        "gap %": "" if gap is None else decimals(gap),
        "bound": side.bound,
        "status": side.status,
        "seconds": decimals(side.seconds),
        "stopped by": side.stopped_by,
    }


def _side_in_brief(title: str, side: Result[Any] | Baseline[Any], gap: float | None) -> str:
    remarks: list[str] = []
    if side.status != "feasible":
        remarks.append(side.status)
    if gap is not None:
        remarks.append(f"gap {decimals(gap)}%")
    words = f"{title} {figure(side.objective)}"
    return f"{words} ({', '.join(remarks)})" if remarks else words


def _notes(result: Result[Any]) -> list[str]:
    baseline = result.baseline
    notes = []
    if baseline:
        notes.append(verdict(result))
    if result.reason:
        notes.append(f"{result.status.capitalize()}: {result.reason}.")
    if baseline and baseline.message and baseline.stopped_by:  # the verdict tells of one that crashed
        notes.append(f"OR-Tools: {baseline.message}.")
    return notes


def _answer(solution: Solution, problem: Problem[Any] | None) -> list[str]:
    """In the user's own names."""
    is_named = bool(getattr(solution, "labels", None))
    if problem is not None and (is_named or problem.user_rows):
        in_words = KINDS[problem.kind].load_solution_file().in_words
        if in_words is not None:
            wording = in_words(problem, solution)
            return [*_listing(wording.entries, is_named), *wording.remarks]
    answer = solution.by_label()
    if isinstance(answer, Mapping):
        return _listing([f"{name}: {_entry(value)}" for name, value in answer.items()], is_named)
    return _in_one_line(" > ".join(map(str, answer)), is_named)


def _listing(entries: Sequence[str], is_named: bool) -> list[str]:
    if is_named and len(entries) <= _MOST_ANSWER_LINES:
        return ["Best:", *(f"  {entry}" for entry in entries)]
    return _in_one_line("; ".join(entries), is_named)


def _in_one_line(text: str, is_named: bool) -> list[str]:
    if len(text) > (_LONGEST_NAMED_ANSWER if is_named else _LONGEST_BARE_ANSWER):
        whole_words, _, _ = text[:_SAMPLE_LENGTH].rpartition(" ")
        text = f"{whole_words.rstrip(' >')} ... (--json or --out has it all)"
    return [f"Best: {text}"]


def _entry(value: object) -> str:
    """A list holds a job's operations."""
    if isinstance(value, list):
        return ", ".join(f"{machine} at {start}" for machine, start in value)
    return str(value)
