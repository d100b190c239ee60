"""Tells apart the benchmark layouts that hold nothing but numbers."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from hopsolve_api.errors import InputError
from hopsolve_api.formats import assignments, graphs, shops
from hopsolve_api.formats.numbers import Numbers
from hopsolve_api.formats.reading import ASSIGNMENTS, Reading
from hopsolve_api.formats.source import Source
from hopsolve_api.problems.base import Problem

_READERS: dict[str, Callable[[Numbers, str], Problem[Any]]] = {
    "maxcut": graphs.read_max_cut,
    "qubo": graphs.read_qubo,
    "jobshop": shops.read_job_shop,
    "fjs": shops.read_flexible,
    "lap": assignments.read_dense,
    "lap-sparse": assignments.read_sparse,
    "qap": assignments.read_quadratic,
}
_MAXIMIZING_READERS: dict[str, Callable[[Numbers, str], Problem[Any]]] = {
    "lap": partial(assignments.read_dense, maximize=True),
    "lap-sparse": partial(assignments.read_sparse, maximize=True),
}


def read(source: Source, reading: Reading) -> Problem[Any]:
    numbers = Numbers(source.lines())
    if not len(numbers.values):
        raise InputError("the file holds no data")
    if reading.format in ASSIGNMENTS:
        formats = [format for format in assignments.likely_formats(numbers) if format != "qap"]
    else:
        formats = [reading.format] if reading.format else _likely_formats(numbers, source.suffix)
    return _only_reading(numbers, formats, reading)


def _likely_formats(numbers: Numbers, suffix: str) -> list[str]:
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
    return ["fjs"]


def _only_reading(numbers: Numbers, formats: Sequence[str], reading: Reading) -> Problem[Any]:
    readers = _MAXIMIZING_READERS if reading.format == "max-assignment" else _READERS
    readings, errors = {}, []
    for format in formats:
        try:
            readings[format] = readers[format](numbers, reading.name)
        except InputError as error:
            errors.append(f"{error} (read as format {format})")
    if not readings:
        is_table = len(numbers.widths) > 1 and (numbers.widths == numbers.widths[0]).all()
        hint = "; a table without a header needs --format tsp or --format assignment"
        raise InputError(errors[0] + (hint if is_table and reading.format is None else ""))
    if len(readings) > 1:
        raise InputError(f"the content fits the formats {' and '.join(readings)}; choose one with --format")
    return next(iter(readings.values()))
