"""The folder of `--out`: one record per result, which several processes may write at once."""

import fcntl
import json
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import xxhash

from hopsolve_api import InputError, Problem, __version__
from hopsolve_api.options import Options

Record = dict[str, Any]  # a result as `--json` prints it, and under "input" what `Batch` knows of its problem

LOCK, RESULTS, SUMMARY, REPORT = ".hopsolve-lock", "results", "summary.csv", "report.html"
OWN_NAMES = (RESULTS, SUMMARY, REPORT)
INTERRUPTED = ".interrupted"

_KEY_LENGTH = 12


class Folder:
    """Each key and the summary have a byte of one lock file. A process that dies loses its locks."""

    def __init__(self, path: Path) -> None:
        self.path, self._results = path, path / RESULTS
        self._resolved = path.resolve()
        self._claimed: set[str] = set()  # a process's own locks do not keep it out
        try:
            if not (path / LOCK).exists():
                for name in filter(lambda name: (path / name).is_file(), OWN_NAMES):
                    raise InputError(f"{path / name} is not Hopsolve's, and would be replaced; choose another --out")
            path.mkdir(parents=True, exist_ok=True)
            self._lock = (path / LOCK).open("ab")
            self._results.mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(f"--out {path}: {error.strerror}") from None

    def close(self) -> None:
        self._lock.close()

    def key(self, file: Path, problem: Problem[Any], options: Options) -> str:
        """A file name that tells the problem, and differs for another file, content, options or version."""
        initial = None if options.initial is None else problem.bare_solution(options.initial)
        content = (problem.digest(), problem.name, problem.all_labels())
        identity = (self.place_of(file), content, vars(options) | {"initial": initial}, __version__)
        stem = re.sub(r"[^\w-]+", "-", problem.name or "").strip("-")[:40] or problem.kind
        return f"{stem}-{xxhash.xxh3_64_hexdigest(ascii(identity).encode())[:_KEY_LENGTH]}"

    def place_of(self, file: Path) -> str:
        """The same from any working folder, and after the inputs and the results have moved together."""
        return str(file) if str(file) == "-" or not file.is_file() else os.path.relpath(file.resolve(), self._resolved)

    def claim(self, key: str) -> bool:
        """Return False if someone else is solving it."""
        if key in self._claimed:
            return False
        try:
            fcntl.lockf(self._lock, fcntl.LOCK_EX | fcntl.LOCK_NB, 1, _byte(key))
        except (BlockingIOError, PermissionError):
            return False
        self._claimed.add(key)
        return True

    def release(self, key: str) -> None:
        fcntl.lockf(self._lock, fcntl.LOCK_UN, 1, _byte(key))
        self._claimed.remove(key)

    @contextmanager
    def summarising(self) -> Iterator[None]:
        """Otherwise a process that listed the records earlier might write its summary later."""
        fcntl.lockf(self._lock, fcntl.LOCK_EX, 1)
        try:
            yield
        finally:
            fcntl.lockf(self._lock, fcntl.LOCK_UN, 1)

    def file(self, key: str, suffix: str) -> Path:
        return self._results / f"{key}{suffix}"

    def record(self, key: str) -> Record | None:
        """One that a power cut has left incomplete counts as missing."""
        try:
            content = json.loads(self.file(key, ".json").read_bytes())
        except (FileNotFoundError, ValueError):
            return None
        return content if isinstance(content, dict) and "input" in content else None

    def mark_used(self, key: str) -> None:
        with suppress(PermissionError):  # another user's
            os.utime(self.file(key, ".json"))

    def records(self) -> Iterator[tuple[str, Record]]:
        """In the order in which they were last saved or used."""
        times = {}
        for file in self._results.glob("*.json"):
            with suppress(FileNotFoundError):  # an interrupted one that has just been replaced
                times[file.stem] = file.stat().st_mtime_ns
        for key in sorted(times, key=times.__getitem__):
            if record := self.record(key):
                yield key, record

    def remove(self, key: str, suffixes: list[str]) -> None:
        for suffix in suffixes:
            self.file(key, suffix).unlink(missing_ok=True)


def write(file: Path, content: str | bytes) -> None:
    """Readers see the old content or the new, never a part."""
    unfinished = file.with_name(f".{os.urandom(8).hex()}.unfinished")
    try:
        unfinished.write_bytes(content if isinstance(content, bytes) else content.encode(errors="backslashreplace"))
        unfinished.replace(file)
    except OSError as error:
        unfinished.unlink(missing_ok=True)
        raise InputError(f"{file} cannot be written: {error.strerror}") from None


def _byte(key: str) -> int:
    return 1 + int(key[-_KEY_LENGTH:], 16)
