"""Turns a column of priorities or weights into the weight of each job."""

import re
from collections.abc import Mapping

import numpy as np

from hopsolve_api.formats.cells import headings
from hopsolve_api.formats.cells.names import folded
from hopsolve_api.formats.errors import quoted
from hopsolve_api.formats.lists import time_columns
from hopsolve_api.formats.lists.job_columns import JobColumns
from hopsolve_api.formats.numbers import Floats
from hopsolve_api.formats.reading import Reading
from hopsolve_api.formats.tables.role_table import RoleTable

_NORMAL = 2
_WEIGHT_OF_WORD: dict[str, float] = {
    **dict.fromkeys(("lowest", "verylow"), 0.5),
    **dict.fromkeys(("low", "niedrig", "gering", "basse", "bas", "faible", "baja", "laag"), 1),
    **dict.fromkeys(("normal", "medium", "med", "standard", "mittel", "normale", "moyenne", "media"), _NORMAL),
    **dict.fromkeys(("normaal", "gemiddeld"), _NORMAL),
    **dict.fromkeys(("high", "hoch", "haute", "haut", "elevee", "alta", "hoog"), 3),
    **dict.fromkeys(("urgent", "rush", "hot", "veryhigh", "dringend", "eilig", "sehrhoch", "urgente", "spoed"), 4),
    **dict.fromkeys(("critical", "highest", "asap", "kritisch", "critique", "critica"), 5),
}
_RANK = re.compile(r"(?:p|prio|priority)? ?(?P<number>\d{1,9}(?:[.,]\d{1,2})?)|(?P<letter>[a-e])")
_MOST_SHOWN = 5  # priorities in the note


def _word_weight(text: str) -> float | None:
    """Of `High`, and of `1 - High`."""
    return _WEIGHT_OF_WORD.get("".join(headings.letter_words(text)))


def _rank(text: str) -> float | None:
    """Of `2`, `P2` and `B`."""
    rank = _RANK.fullmatch(folded(text))
    if rank is None:
        return None
    if rank["letter"]:
        return ord(rank["letter"]) - ord("a") + 1
    return float(rank["number"].replace(",", "."))


def differ(table: RoleTable, role: str) -> bool:
    """Whether a column of priorities or weights may tell jobs apart."""
    given = [(job, folded(text)) for job, text in zip(table.filled_down("job"), table.texts(role), strict=True) if text]
    return len({text for _, text in given}) > 1 or {job for job, _ in given} != set(table.filled_down("job"))


def are_ranks(table: RoleTable) -> bool:
    return any(_rank(text) is not None for text in set(table.texts("priority")))


def weights(of_jobs: JobColumns, reading: Reading) -> Floats | None:
    if table := of_jobs.table_with("weight"):
        values = table.numbers("weight", cells=[text or "1" for text in table.texts("weight")])[0]
        time_columns.require_not_negative(table, "weight", values)
        reading.note("A job counts by its weight: the higher that is, the more its delay costs.")
        return of_jobs.numbers("weight", values, default=1)
    table = of_jobs.table_with("priority")
    if table is None or not differ(table, "priority") or reading.shop.minimize == "makespan":
        return None
    texts = table.texts("priority")
    has_ranks = are_ranks(table)
    level_of = _levels(table, has_ranks)
    levels = of_jobs.numbers("priority", np.array([level_of.get(text, np.nan) for text in texts]), default=np.nan)
    is_missing = np.isnan(levels)
    weight_of = level_of
    if has_ranks:
        if reading.shop.priority_1 == "high":
            weight_of = {text: max(level_of.values()) - level + 1 for text, level in level_of.items()}
        lift = max(0, 1 - min(weight_of.values())) + int(is_missing.any())  # no priority is the lowest
        weight_of = {text: weight + lift for text, weight in weight_of.items()}
    _note(weight_of, reading)
    weight_of_level = {level_of[text]: weight for text, weight in weight_of.items()}
    return np.array([weight_of_level.get(level, 1 if has_ranks else _NORMAL) for level in levels.tolist()], np.float64)


def _levels(table: RoleTable, has_ranks: bool) -> dict[str, float]:
    texts = table.texts("priority")
    level_of: dict[str, float] = {}
    for text in filter(None, dict.fromkeys(texts)):
        level = _rank(text) if has_ranks else _word_weight(text)
        if level is None:
            fix = "use numbers throughout, or the words Low, Normal, High, Urgent and Critical"
            raise table.error(texts.index(text), "priority", f"{quoted(text)} is no known priority; {fix}")
        level_of[text] = level
    return level_of


def _note(weight_of: Mapping[str, float], reading: Reading) -> None:
    ranked = sorted(weight_of, key=weight_of.__getitem__, reverse=True)
    shown = ranked if len(ranked) <= _MOST_SHOWN else [ranked[0], ranked[-1]]
    pairs = ", ".join(f"{quoted(text)} {weight_of[text]:g}" for text in shown)
    reading.note(f"A job's delay counts by its priority, with these weights: {pairs}.")
