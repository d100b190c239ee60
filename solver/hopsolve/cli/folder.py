"""The folder of `--out`: one JSON file per result, which several processes may write at once."""

import fcntl
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import xxhash

from hopsolve_api import InputError, Problem, __version__
from hopsolve_api.options import Options
from hopsolve_api.whole_files import remove, write_whole

LOCK = ".hopsolve-lock"
CONTENTS = ".hopsolve-inputs"  # what each input file held when it was last read, and why it failed
RESULTS = "results"
LISTS = "lists"
SUMMARY = "summary.csv"
REPORT = "report.html"
INTERRUPTED = ".interrupted"
SOLUTION_SUFFIXES = (".tour", ".sln", ".csv")
CHART = ".chart"  # the suffix of a chart's data, as the report is written without the problems
# These lie in `LISTS`, so `RESULTS` has one CSV each.
LIST_SUFFIXES = (".machines.csv", ".orders.csv", ".late.csv", ".changes.csv")
PLAN_SUFFIXES = (".xlsx", *LIST_SUFFIXES)
SUFFIXES = (".json", ".png", CHART, *SOLUTION_SUFFIXES, *PLAN_SUFFIXES)  # of the files of one result

_FAILED = ".failed"
_KEY_LENGTH = 12  # hexadecimal digits
_NAME_LENGTH = 40  # of the problem's name in its key
_SUMMARY_BYTE = 0  # of the lock file. The keys' bytes follow it
_RESULT_STEM = re.compile(rf"[\w-]+-[0-9a-f]{{{_KEY_LENGTH}}}({re.escape(INTERRUPTED)})?")


class Folder:
    """Each key and the summary have a byte of one lock file. A process that dies loses its locks."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.results = path / RESULTS
        self._resolved = os.path.realpath(path)
        self._claimed: set[str] = set()  # a process's own locks do not keep it out
        try:
            if not (path / LOCK).exists():
                self._require_nothing_in_the_way()
            path.mkdir(parents=True, exist_ok=True)
            self._lock = (path / LOCK).open("ab")
            self.results.mkdir(exist_ok=True)
            (path / CONTENTS).mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(f"--out {path}: {error.strerror}") from None

    def _require_nothing_in_the_way(self) -> None:
        for file in (self.results, self.path / SUMMARY, self.path / REPORT):
            if file.is_file():
                raise InputError(f"{file} is not Hopsolve's, and would be replaced; choose another --out")

    def close(self) -> None:
        self._lock.close()

    def key(self, file: Path, problem: Problem[Any], options: Options) -> str:
        """A file name that tells the problem, and differs for another file, content, options or version."""
        initial = None if options.initial is None else problem.bare_solution(options.initial)
        content = (problem.digest(), problem.name, problem.all_labels(), *dates_of(problem))
        identity = (self.place_of(file), content, vars(options) | {"initial": initial}, __version__)
        digest = xxhash.xxh3_64_hexdigest(ascii(identity).encode())[:_KEY_LENGTH]
        safe_name = re.sub(r"[^\w-]+", "-", problem.name or "").strip("-")[:_NAME_LENGTH]
        return f"{safe_name or problem.kind}-{digest}"

    def place_of(self, file: Path) -> str:
        """The same from any working folder, and after the inputs and the results have moved together."""
        return os.path.relpath(file.resolve(), self._resolved) if self.is_lasting(file) else str(file)

    def file_at(self, place: str) -> Path:
        """The inverse of `place_of`, for a lasting file."""
        return Path(self._resolved, place)

    @staticmethod
    def is_lasting(file: Path) -> bool:
        """Whether it can be read again, unlike standard input or a pipe."""
        return str(file) != "-" and file.is_file()

    def claim(self, key: str) -> bool:
        """Return False if someone else is solving it."""
        if key in self._claimed:
            return False
        try:
            self._lock_byte(fcntl.LOCK_EX | fcntl.LOCK_NB, _byte_of(key))
        except (BlockingIOError, PermissionError):
            return False
        self._claimed.add(key)
        return True

    def release(self, key: str) -> None:
        self._lock_byte(fcntl.LOCK_UN, _byte_of(key))
        self._claimed.remove(key)

    @contextmanager
    def summarising(self) -> Iterator[None]:
        """Otherwise a process that listed the results earlier might write its summary later."""
        self._lock_byte(fcntl.LOCK_EX, _SUMMARY_BYTE)
        try:
            yield
        finally:
            self._lock_byte(fcntl.LOCK_UN, _SUMMARY_BYTE)

    def _lock_byte(self, operation: int, byte: int) -> None:
        fcntl.lockf(self._lock, operation, 1, byte)

    def file(self, key: str, suffix: str) -> Path:
        parent = self.path / LISTS if suffix in LIST_SUFFIXES else self.results
        return parent / f"{key}{suffix}"

    def contents_file(self, place: str) -> Path:
        return self.path / CONTENTS / f"{xxhash.xxh3_128_hexdigest(os.fsencode(place))}.json"

    def failure_file(self, place: str) -> Path:
        return self.contents_file(place).with_suffix(_FAILED)

    def failure_files(self) -> list[Path]:
        return list((self.path / CONTENTS).glob(f"*{_FAILED}"))

    def saved_keys(self) -> list[str]:
        """From the oldest result to the newest."""
        times = {}
        for file in self.results.glob("*.json"):
            if _is_result_file(file.name):
                with suppress(OSError):  # an interrupted one that has just been replaced
                    times[file.stem] = file.stat().st_mtime_ns
        return sorted(times, key=times.__getitem__)

    def foreign_json_files(self) -> list[Path]:
        """JSON files among the results that are not named as Hopsolve names them."""
        return sorted(file for file in self.results.glob("*.json") if not _is_result_file(file.name))

    def remove(self, key: str, suffixes: Iterable[str]) -> None:
        for suffix in suffixes:
            remove(self.file(key, suffix))


def dates_of(problem: Problem[Any]) -> list[str]:
    """What turns a problem's times into the dates of its saved files, if it has any."""
    clock = problem.clock
    if clock is None or clock.zero is None:
        return []
    return [clock.zero.isoformat(), clock.unit_name, str(clock.zone)]


def foreign_names(parent: Path, names: list[str]) -> list[str]:
    """Of the `names` in any folder, those that no `--out` has written."""
    if LOCK in names:
        return [name for name in names if name not in (LOCK, CONTENTS, SUMMARY, REPORT)]
    if parent.name in (RESULTS, LISTS) and os.path.exists(parent.parent / LOCK):
        return [name for name in names if not _is_result_file(name)]
    return names


def _is_result_file(name: str) -> bool:
    return any(name.endswith(suffix) and _RESULT_STEM.fullmatch(name.removesuffix(suffix)) for suffix in SUFFIXES)


def encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


def read(file: Path) -> bytes:
    """A file that is missing or cannot be read is as good as empty."""
    try:
        return file.read_bytes()
    except OSError:
        return b""


def write(file: Path, content: str | bytes) -> None:
    write_whole(file, content if isinstance(content, bytes) else encoded(content))


def _byte_of(key: str) -> int:
    return _SUMMARY_BYTE + 1 + int(key[-_KEY_LENGTH:], 16)
