"""Reads anyone's solution, recognising its layout by content."""

import re
from typing import Any

from hopsolve_api.errors import InputError
from hopsolve_api.formats import evidence, json_files
from hopsolve_api.formats.benchmarks import tsplib
from hopsolve_api.formats.numbers import Numbers
from hopsolve_api.formats.reading import Note
from hopsolve_api.formats.solutions import number_lists, tabular
from hopsolve_api.formats.source import Source
from hopsolve_api.kinds import KINDS
from hopsolve_api.problems.base import Problem

_OWN_HEADER = re.compile(r'"?(order|job|row|facility|node|variable)"?[,;\t]')  # how the tables that we write begin
_ONLY_NUMBERS = re.compile(r"[-+.,e\d\s]+")


def read(source: Source, problem: Problem[Any] | None, note: Note) -> object:
    if not source.is_workbook:
        solution = _read_unless_table(source, problem)
        if solution is not None:
            return solution
    if problem is None:
        raise InputError("this is no TSPLIB tour, QAPLIB solution or JSON; a table is read only with its problem")
    return tabular.read(source, problem, note)


def _read_unless_table(source: Source, problem: Problem[Any] | None) -> object | None:
    if not source.head:
        raise InputError("the file holds no solution")
    # The names in a table may look like keywords, but they never come first.
    if source.suffix != ".csv" and not _OWN_HEADER.match(source.head):
        if evidence.is_json(source):
            return read_json(source.text)
        if evidence.is_tsplib(source):
            return tsplib.read_tour(source.lines())
    if not _ONLY_NUMBERS.fullmatch(source.head):
        return None

    numbers = Numbers([line.replace(",", " ") for line in source.lines()])
    if problem is None:
        return number_lists.read_qaplib(numbers, None)
    read_numbers = KINDS[problem.kind].load_solution_file().read_numbers
    return None if read_numbers is None else read_numbers(numbers, problem)


def read_json(text: str) -> object:
    """A solution, or a result or a job with one inside."""
    documents = list(json_files.documents(text))
    if len(documents) != 1:
        raise InputError(f"expected one solution, found {len(documents)}")
    content = documents[0]
    if isinstance(content, dict) and "state" in content:
        content = content.get("result")
    if isinstance(content, dict) and isinstance(content.get("best"), dict):
        content = content["best"].get("solution")
    if content is None:
        raise InputError("the file holds no solution")
    return content
