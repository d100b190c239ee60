"""Remembers which problems each input file held when it was last read. A result of any other is outdated."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import xxhash

from hopsolve.cli.folder import Folder, dates_of, write
from hopsolve.cli.inputs import ReadRequest
from hopsolve.cli.saved import DAMAGE, SavedResult
from hopsolve_api import InputError, Problem


class Fingerprint(NamedTuple):
    """What tells one problem of a file from another."""

    numbers: str
    name: str | None
    labels: str | None  # None where a saved result does not tell


class Reading(NamedTuple):
    """What a file held under one set of flags."""

    request: ReadRequest | None  # with its files' paths from the folder. None if it cannot be repeated
    content_hash: str  # of the file, its matrix and its earlier plan
    problems: set[Fingerprint]


def fingerprint(problem: Problem[Any]) -> Fingerprint:
    numbers = " ".join([problem.digest(), *dates_of(problem)])
    return Fingerprint(numbers, problem.name, _labels_hash(problem.all_labels()))


def remember(folder: Folder, file: Path, request: ReadRequest, problems: Sequence[Problem[Any]]) -> None:
    """`problems` are all that were just read from `file`. Standard input and pipes have no later version."""
    if not problems or not folder.is_lasting(file):
        return
    try:
        file_hash = _hash_of(file)
    except OSError as error:
        raise InputError(error.strerror) from None
    stored_request = _as_stored(folder, request)
    latest = Reading(stored_request, _content_hash(folder, file_hash, stored_request), set(map(fingerprint, problems)))
    saved_at = folder.contents_file(folder.place_of(file))
    with folder.summarising():
        earlier = _load(saved_at)
        readings = [
            _brought_up_to_date(folder, file, file_hash, reading)
            for reading in earlier
            if reading.request is None or reading.request != stored_request
        ]
        readings = [reading for reading in readings if reading.problems and reading != latest]
        readings.append(latest)
        if len(readings) == len(earlier) and all(reading in earlier for reading in readings):
            return
        with suppress(OSError):
            saved_at.unlink()  # if the write fails, the old contents must not pass for the current ones
        _save(saved_at, readings)


def _brought_up_to_date(folder: Folder, file: Path, file_hash: str, reading: Reading) -> Reading:
    """A change may leave the problem of other flags as it was, which only reading it with those flags shows."""
    request = reading.request
    content_hash = _content_hash(folder, file_hash, request)
    if content_hash == reading.content_hash:
        return reading
    if request is None:
        return Reading(None, content_hash, set())
    problems = request.with_other_files(lambda place: str(folder.file_at(place))).inspect(file).problems
    return Reading(request, content_hash, set(map(fingerprint, problems)))


def _as_stored(folder: Folder, request: ReadRequest) -> ReadRequest | None:
    if not all(folder.is_lasting(Path(file)) for file in request.other_files()):
        return None
    return request.with_other_files(lambda file: folder.place_of(Path(file)))


def _content_hash(folder: Folder, file_hash: str, request: ReadRequest | None) -> str:
    places = [] if request is None else request.other_files()
    try:
        return file_hash + "".join(_hash_of(folder.file_at(place)) for place in places)
    except OSError:  # one of them is gone
        return file_hash


def _hash_of(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


class Versions:
    """Judges the results of a folder, which are added from the oldest to the newest."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._results: dict[str, dict[str, Fingerprint]] = {}  # by input file, then by key

    def add(self, key: str, saved: SavedResult) -> None:
        if solved := _saved_fingerprint(saved):
            self._results.setdefault(saved.origin["place"], {})[key] = solved

    def outdated_keys(self) -> set[str]:
        keys = set()
        for place, results in self._results.items():
            current = self._current_problems(place)
            current |= {problem._replace(labels=None) for problem in current}  # for results that do not tell
            keys |= {key for key, solved in results.items() if solved not in current}
        return keys

    def _current_problems(self, place: str) -> set[Fingerprint]:
        if readings := _load(self._folder.contents_file(place)):
            return {problem for reading in readings for problem in reading.problems}
        # Nothing is remembered of the file, so the newest result of each name stands for it.
        newest = {solved.name: solved for solved in self._results[place].values()}
        return set(newest.values())


def _saved_fingerprint(saved: SavedResult) -> Fingerprint | None:
    if "fingerprint" in saved.origin:
        stored = saved.origin["fingerprint"]
        return Fingerprint(*stored) if stored else None
    # The first version of the folder has a result's labels only in its solution.
    run = saved.content["run"]
    solution = saved.content["best"]["solution"]
    return Fingerprint(run["hash"], run["name"], _labels_hash(solution) if solution else None)


def _labels_hash(fields: Mapping[str, object]) -> str:
    labels = {name: value for name, value in fields.items() if name.endswith("labels") and value is not None}
    return xxhash.xxh3_128_hexdigest(json.dumps(labels, default=str, sort_keys=True).encode())


def _save(file: Path, readings: Sequence[Reading]) -> None:
    entries = [
        {
            "request": None if reading.request is None else reading.request._asdict(),
            "file_hash": reading.content_hash,
            "problems": list(reading.problems),
        }
        for reading in readings
    ]
    write(file, json.dumps({"readings": entries}))


def _load(file: Path) -> list[Reading]:
    """A damaged one counts as missing, and the next reading of its input replaces it."""
    try:
        saved = json.loads(file.read_bytes())
        readings = []
        for entry in saved.get("readings", [saved]):  # earlier versions kept one, without its flags
            request = ReadRequest(**entry["request"]) if entry.get("request") else None
            problems = {Fingerprint(*problem) for problem in entry["problems"]}
            readings.append(Reading(request, entry["file_hash"], problems))
        return readings
    except (OSError, *DAMAGE):
        return []
