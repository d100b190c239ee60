"""Reads a file, and keeps what was understood of it even if it is refused."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Unpack

from hopsolve_api.errors import InputError
from hopsolve_api.formats.reading import FORMATS, ReadArguments, Reading
from hopsolve_api.formats.source import FilePath, in_file, opened
from hopsolve_api.origin import Interpretation, Origin
from hopsolve_api.problems.base import Problem

_MOST_NAMED = 20  # carried columns, in a note


@dataclass
class Inspection:
    interpretation: Interpretation = field(default_factory=Interpretation)
    problems: list[Problem[Any]] = field(default_factory=list)
    errors: list[InputError] = field(default_factory=list)  # of the file, or of single problems in it
    is_unreadable: bool = False  # whether the error is that of the whole file


def inspect_file(path: FilePath, format: str | None = None, **arguments: Unpack[ReadArguments]) -> Inspection:
    """Like `read_all`, but a fault of the file is returned, with all that was understood before it."""
    from hopsolve_api.formats import recognise, shop_arguments  # most programs read no file

    _require_valid(format, arguments)
    shop_options = shop_arguments.checked(arguments)
    inspection = Inspection()
    interpretation = inspection.interpretation
    notes: list[str] = []
    try:
        with opened(path) as source:
            reading = Reading(
                name=source.name,
                format=format,
                interpretation=interpretation,
                note=notes.append,
                found=set(),
                fail=lambda error: inspection.errors.append(in_file(path, error)),
                columns=arguments.get("columns") or {},
                ignore=arguments.get("ignore") or (),
                keep=arguments.get("keep") or (),
                matrix=arguments.get("matrix"),
                start_at=arguments.get("start_at"),
                shop=shop_options,
            )
            problems = recognise.read_problems(source, reading)
            inspection.problems = [shop_arguments.applied(problem, reading) for problem in problems]
    except InputError as error:
        inspection.errors = [error]
        inspection.is_unreadable = True
    if carried := _carried_note(interpretation):
        notes.append(carried)
    interpretation.notes = list(dict.fromkeys(notes))
    for problem in inspection.problems:
        origin = problem.origin
        problem.set_origin(Origin(interpretation) if origin is None else replace(origin, interpretation=interpretation))
    return inspection


def _require_valid(format: str | None, arguments: ReadArguments) -> None:
    if format is not None and format not in FORMATS:
        raise InputError(f"format is {format!r}; expected one of {', '.join(FORMATS)}")
    known = ReadArguments.__annotations__
    for name in arguments:
        if name not in known:
            raise InputError(f"unknown argument {name!r}; expected one of {', '.join(known)}")
    columns = arguments.get("columns")
    if columns is not None and not (isinstance(columns, Mapping) and _is_all_text([*columns, *columns.values()])):
        raise InputError(f"columns is {columns!r}; expected roles and their headings, as in {{'duration': 'Run time'}}")
    ignore = arguments.get("ignore")
    if ignore is not None and not _is_all_text(ignore):
        raise InputError(f"ignore is {ignore!r}; expected a list of headings or sheets' titles")
    keep = arguments.get("keep")
    if keep is not None and not _is_all_text(keep):
        raise InputError(f"keep is {keep!r}; expected a list of names or numbers, as text")
    start_at = arguments.get("start_at")
    if not isinstance(start_at, str | None):
        raise InputError(f"start_at is {start_at!r}; expected a stop's name, as text")


def _is_all_text(items: object) -> bool:
    return isinstance(items, list | tuple | set) and all(isinstance(item, str) for item in items)


def _carried_note(interpretation: Interpretation) -> str | None:
    """What describes the answer, and has no effect on it."""
    names = []
    for sheet in interpretation.sheets:
        if sheet.use == "used":
            carried = [column for column in sheet.columns if column.use == "carried"]
            names += [repr(column.heading) if column.heading else f"column {column.column}" for column in carried]
    if not names:
        return None
    names = list(dict.fromkeys(names))
    listed = ", ".join(names[:_MOST_NAMED])
    if len(names) > _MOST_NAMED:
        listed += f" and {len(names) - _MOST_NAMED:,} more"
    return f"Carried as description, with no effect on the answer: {listed}."
