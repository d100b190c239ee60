"""Takes the names of a data frame's rows and columns into account, without importing pandas."""

import re
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from hopsolve_api.errors import InputError

_AXES = (re.compile(r"(?<![a-z])(lat|breite)"), re.compile(r"(?<![a-z])(lon|lng|l[aä]nge)"))


def _is_frame(value: object) -> bool:
    return hasattr(value, "index") and hasattr(value, "columns")


def labels(given: Any, value: Any, axis: str = "index") -> Any:
    """The given labels, or else the frame's. Those that repeat, or only count from 0, name nothing."""
    if given is not None or not _is_frame(value):
        return given
    names = list(getattr(value, axis))
    return names if len(set(names)) == len(names) and names != list(range(len(names))) else None


def square(value: Any, given: Any, name: str) -> tuple[Any, Any]:
    """A square table with its columns in the order of its rows, and its labels."""
    if not _is_frame(value) or len(value.index) != len(value.columns):
        return value, given
    rows = list(value.index)
    return aligned(value, rows, rows, name), labels(labels(given, value), value, "columns")


def aligned(value: Any, rows: Sequence[Hashable] | None, columns: Sequence[Hashable] | None, name: str) -> Any:
    """A frame's cells in the order of these names, on each axis that uses them."""
    if not _is_frame(value):
        return value
    down, across = (
        _order(value.index, rows, f"{name} has no row"),
        _order(value.columns, columns, f"{name} has no column"),
    )
    return np.asarray(value)[down][:, across]


def _order(found: Any, wanted: Sequence[Hashable] | None, lacks: str) -> list[int] | slice:
    # As text, since a frame read from CSV has numbers down the side and their spellings across the top.
    place = {str(name): at for at, name in enumerate(found)}
    names = list(map(str, wanted or ()))
    if not len(place) == len(found) == len(names) == len(set(names)) or place.keys().isdisjoint(names):
        return slice(None)
    if missing := [name for name in names if name not in place]:
        if list(map(str, range(len(names)))) in (names, list(place)):  # one side only counts
            return slice(None)
        raise InputError(f"{lacks} called {missing[0]!r}; correct the name, or pass an array to go by position")
    return [place[name] for name in names]


def latitude_first(value: Any) -> Any:
    if not _is_frame(value) or len(value.columns) != 2:
        return value
    first, second = ([bool(axis.search(str(name).lower())) for axis in _AXES] for name in value.columns)
    is_swapped = first == [False, True] or second == [True, False]
    return np.asarray(value)[:, ::-1] if is_swapped else value
