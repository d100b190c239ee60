"""The wording and colours that pictures and pages share."""

from typing import Any

from hopsolve_api.results import Baseline, Comparison

SIDE_NAMES = {"hopfield": "Hopsolve", "ortools": "OR-Tools"}
SIDE_COLOURS = {"hopfield": "#0072B2", "ortools": "#D55E00"}  # Okabe and Ito's, for colour-blind readers


def printable(value: object) -> str:
    """Names come from files, so control characters are spelled out."""
    text = str(value)
    return text if text.isprintable() else "".join(c if c.isprintable() else spelled_out(c) for c in text)


def spelled_out(character: str) -> str:
    return ascii(character)[1:-1]


def shortened(text: str, length: int) -> str:
    """Cut the middle, as names often differ only at their ends."""
    tail = length // 3
    return text if len(text) <= length else f"{text[: length - tail - 1]}…{text[-tail:]}"


def number(value: float) -> str:
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:,.2f}".removesuffix(".00") if 1e4 <= abs(value) < 1e16 else f"{value:,.6g}"


def verdict(comparison: Comparison, baseline: Baseline[Any]) -> str:
    if comparison.winner is not None and baseline.outcome == "start_only":
        return f"{_winner(comparison)} OR-Tools did not improve on its start."
    return _winner(comparison)


def _winner(comparison: Comparison) -> str:
    if comparison.winner == "tie":
        return "A tie."
    if comparison.winner is None:
        return f"No winner: {comparison.reason}."
    if comparison.advantage is None:
        return f"{SIDE_NAMES[comparison.winner]} wins: {comparison.reason}."
    return f"{SIDE_NAMES[comparison.winner]} wins by {100 * abs(comparison.advantage):.3g}%."
