"""What the command line prints."""

import sys
from typing import Any

from hopsolve_api import Problem, Result

_SIDES = {"hopfield": "Hopsolve", "ortools": "OR-Tools"}
_SHOWN_CHARACTERS = 200


def _printable(text: object) -> str:
    """Names come from files, and must not move the cursor or start a line."""
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in str(text))


def note(text: object) -> None:
    print(_printable(text), file=sys.stderr)


def error(cause: object) -> None:
    note(f"error: {cause}")


def print_json(_: Problem[Any], result: Result[Any]) -> None:
    print(result.to_json(), flush=True)


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else f"{value:,.10g}"


def _side(title: str, side: Any) -> tuple[str, ...]:
    seconds = "-" if side.seconds is None else f"{side.seconds:.3f}"
    return title, _number(side.objective), _number(side.bound), side.status, seconds, side.stopped_by or "-"


def _verdict(result: Result[Any]) -> str | None:
    comparison = result.comparison
    if comparison.winner == "tie":
        return "A tie."
    if comparison.winner is None:
        return None if result.baseline is None else f"No winner: {comparison.reason}."
    if comparison.advantage is None:
        return f"{_SIDES[comparison.winner]} wins: {comparison.reason}."
    return f"{_SIDES[comparison.winner]} wins by {100 * abs(comparison.advantage):.3g}%."


def _notes(result: Result[Any]) -> list[str | None]:
    notes = [_verdict(result)]
    if result.reason:
        notes.append(f"{result.status.capitalize()}: {result.reason}.")
    if result.baseline and result.baseline.message and result.baseline.stopped_by:
        notes.append(f"OR-Tools: {result.baseline.message}.")
    if result.best.solution is not None:
        answer = str(result.best.solution.by_label())
        if len(answer) > _SHOWN_CHARACTERS:
            answer = f"{answer[:60].rpartition(', ')[0]}, ... (--json prints it all)"
        notes.append(f"Best: {answer}")
    return notes


def print_table(problem: Problem[Any], result: Result[Any]) -> None:
    from rich.console import Console
    from rich.table import Table

    table = Table(box=None, pad_edge=False)
    for heading in ("", "objective", "bound", "status", "seconds", "stopped by"):
        numeric = heading in ("objective", "bound", "seconds")
        table.add_column(heading, justify="right" if numeric else "left", overflow="fold")
    table.add_row(*_side("Hopsolve", result))
    if result.network:
        table.add_row("  network alone", _number(result.network.objective), "", "", f"{result.network.seconds:.3f}")
    if result.baseline:
        table.add_row(*_side("OR-Tools", result.baseline))
    console = Console(markup=False, highlight=False, emoji=False, width=None if sys.stdout.isatty() else 200)
    console.print(_printable(f"{problem.name}: {problem.describe()}"), style="bold", soft_wrap=True)
    console.print(table)
    for line in filter(None, _notes(result)):
        console.print(_printable(line), soft_wrap=True)
    console.print()
