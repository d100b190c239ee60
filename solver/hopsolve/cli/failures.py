"""Remembers in a results folder which files failed, until a later run reads them."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from hopsolve.cli import interpretations
from hopsolve.cli.folder import Folder, read, write
from hopsolve.cli.saved import DAMAGE
from hopsolve_api.origin import Interpretation
from hopsolve_api.whole_files import remove


class Failure(NamedTuple):
    file: str  # as it was typed
    place: str | None  # its path from the folder, or None if it cannot be read again
    messages: list[str]
    interpretation: Interpretation


def record(folder: Folder, file: Path, errors: Sequence[Exception], interpretation: Interpretation) -> None:
    """`errors` are those of reading the file just now. They replace any earlier ones."""
    place = folder.place_of(file)
    if not errors:
        remove(folder.failure_file(place))
        return
    lasting_place = place if folder.is_lasting(file) else None
    _save(folder.failure_file(place), Failure(str(file), lasting_place, list(map(str, errors)), interpretation))


def add(folder: Folder, file: Path, message: str) -> None:
    """For a problem that was read, and then could not be solved."""
    place = folder.place_of(file)
    lasting_place = place if folder.is_lasting(file) else None
    failure = _load(folder.failure_file(place)) or Failure(str(file), lasting_place, [], Interpretation())
    if message not in failure.messages:
        failure.messages.append(message)
    _save(folder.failure_file(place), failure)


def forget_lost_files(folder: Folder) -> None:
    """No run will read again what was deleted, mistyped or piped in."""
    for saved_at in folder.failure_files():
        failure = _load(saved_at)
        if failure is None or failure.place is None or not os.path.exists(folder.file_at(failure.place)):
            remove(saved_at)


def listed(folder: Folder) -> list[Failure]:
    found = [failure for failure in map(_load, folder.failure_files()) if failure]
    return sorted(found, key=lambda failure: failure.file)


def _save(saved_at: Path, failure: Failure) -> None:
    content = failure._asdict() | {"interpretation": interpretations.to_dict(failure.interpretation)}
    write(saved_at, json.dumps(content))


def _load(saved_at: Path) -> Failure | None:
    """A damaged one counts as missing."""
    try:
        content = json.loads(read(saved_at))
        place = None if content["place"] is None else str(content["place"])
        messages = list(map(str, content["messages"]))
        return Failure(str(content["file"]), place, messages, interpretations.from_dict(content["interpretation"]))
    except DAMAGE:
        return None
