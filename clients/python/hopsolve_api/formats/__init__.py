"""Reads problem files, recognising their layout by content."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from io import StringIO
from os import PathLike
from pathlib import Path
from typing import Any

from hopsolve_api.errors import InputError
from hopsolve_api.formats import assignments, graphs, json_files, shops, tsplib
from hopsolve_api.formats.numbers import Numbers
from hopsolve_api.problems.base import Problem

_WORDED: dict[str, Callable[[Sequence[str], str], Sequence[Problem[Any]]]] = {
    "json": json_files.read_problems,
    "tsplib": tsplib.read_problem,
    "taillard": shops.read_taillard,
}
_NUMERIC: dict[str, Callable[[Numbers, str], Problem[Any]]] = {
    "maxcut": graphs.read_max_cut,
    "qubo": graphs.read_qubo,
    "jobshop": shops.read_job_shop,
    "fjs": shops.read_flexible,
    "lap": assignments.read_dense,
    "lap-sparse": assignments.read_sparse,
    "qap": assignments.read_quadratic,
}
FORMATS = (*_WORDED, *_NUMERIC)
MAX_FILE_BYTES = 1 << 30
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # the first that decodes the whole file wins


def read(path: str | PathLike[str], format: str | None = None) -> Problem[Any]:
    """Read the one problem in a file. `format` is needed only where the content could mean two things."""
    problems = read_all(path, format)
    if len(problems) > 1:
        raise InputError(f"{path}: the file holds {len(problems)} problems; use read_all")
    return problems[0]


def read_all(path: str | PathLike[str], format: str | None = None) -> list[Problem[Any]]:
    """Read every problem in a file."""
    if format is not None and format not in FORMATS:
        raise InputError(f"format is {format!r}; expected one of {', '.join(FORMATS)}")
    file = Path(path)
    with _lines_of(file) as lines:
        format = format or _worded_format(lines)
        lines = lines if format == "json" else [line.partition("#")[0] for line in lines]
        if format in _WORDED:
            return list(_WORDED[format](lines, file.name))
        numbers = Numbers(lines)
        if not len(numbers.values):
            raise InputError("the file holds no data")
        candidates = [format] if format else _numeric_formats(numbers, file.suffix.lower())
        return [_only_reading(numbers, candidates, file.name)]


def read_solution(path: str | PathLike[str]) -> Any:
    """Read a TSPLIB tour, or JSON that holds a solution or a whole result, for `initial` or `check`."""
    with _lines_of(Path(path)) as lines:
        if _worded_format(lines) == "tsplib":
            return tsplib.read_tour([line.partition("#")[0] for line in lines])
        documents = list(json_files.documents("\n".join(lines)))
        if len(documents) != 1:
            raise InputError(f"expected one solution, found {len(documents)}")
        content = documents[0]
        if isinstance(content, dict) and isinstance(content.get("best"), dict):
            content = content["best"].get("solution")
        if content is None:
            raise InputError("the file holds no solution")
        return content


@contextmanager
def _lines_of(file: Path) -> Iterator[list[str]]:
    """Yield the lines of a file, and put its name before any error raised meanwhile."""
    from charset_normalizer import from_bytes  # slow to import, and most programs read no file

    try:
        if file.stat().st_size > MAX_FILE_BYTES:
            raise InputError("the file is larger than the limit of 1 GiB")
        # Judging how natural the text looks misreads short names, so it gets one character to judge by.
        decoded = from_bytes(file.read_bytes(), steps=1, chunk_size=1, threshold=10, cp_isolation=_ENCODINGS).best()
        if decoded is None:
            raise InputError("this is not a text file in UTF-8, UTF-16 or Windows-1252")
        yield StringIO(str(decoded), newline=None).read().split("\n")  # splitlines would also break inside names
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{file}: {error}") from None


def _worded_format(lines: Sequence[str]) -> str | None:
    head = "\n".join(line[:200].partition("#")[0] for line in lines[:1000])
    if head.lstrip().startswith(("{", "[")):
        return "json"
    if tsplib.SIGNATURE.search(head):
        return "tsplib"
    return "taillard" if shops.TAILLARD_HEADING.search(head) else None


def _numeric_formats(numbers: Numbers, suffix: str) -> list[str]:
    """The layouts that the numbers could have, the likeliest first. A telling suffix is believed."""
    header, body = numbers.widths[0], numbers.widths[1:]
    if suffix in (".fjs", ".sparse"):
        return ["fjs" if suffix == ".fjs" else "qubo"]
    if header == 1:
        formats = assignments.likely_formats(numbers)
        # Half of a QAPLIB file has the layout of a linear assignment.
        return [format for format in formats if format != "lap" or suffix != ".dat"]
    if header == 2:
        if 2 * (body == 3).sum() >= len(body):
            return graphs.likely_formats(numbers)
        return ["jobshop", "fjs"] if 4 * (body % 2).sum() <= len(body) + 3 else ["fjs", "jobshop"]
    if header == 3:
        return ["fjs"]
    raise numbers.error(0, f"the layout is not recognised; the formats are {', '.join(FORMATS)}")


def _only_reading(numbers: Numbers, formats: Sequence[str], name: str) -> Problem[Any]:
    readings, errors = {}, []
    for format in formats:
        try:
            readings[format] = _NUMERIC[format](numbers, name)
        except InputError as error:
            errors.append(f"{error} (read as format {format})")
    if not readings:
        raise InputError(errors[0])
    if len(readings) > 1:
        raise InputError(f"the content fits the formats {' and '.join(readings)}; choose one with --format")
    return next(iter(readings.values()))
