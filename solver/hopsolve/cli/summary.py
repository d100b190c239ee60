"""Writes a folder's `summary.csv` and `report.html` from the results in it."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import fields
from functools import partial
from pathlib import PurePath
from typing import NamedTuple

from hopsolve.cli import failures, interpretations, outdated, saving
from hopsolve.cli.failures import Failure
from hopsolve.cli.folder import REPORT, RESULTS, SUMMARY, Folder, write
from hopsolve.cli.rows import SummaryRow
from hopsolve.cli.saved import DAMAGE
from hopsolve_api.formats import csv_text
from hopsolve_api.origin import Interpretation
from hopsolve_api.plots.words import SIDE_NAMES
from hopsolve_api.problems.base import counted
from hopsolve_api.whole_files import remove

_REPORT_HEADINGS = {  # of the fields of a row that `report.html` shows
    "name": "problem",
    "outdated": "outdated",
    "kind": "kind",
    "seed": "seed",
    "status": "status",
    "best_objective": "objective",
    "best_bound": "bound",
    "objective": "Hopsolve",
    "gap_percent": "gap %",
    "network_objective": "network alone",
    "baseline_objective": "OR-Tools",
    "baseline_outcome": "its outcome",
    "baseline_gap_percent": "its gap %",
    "advantage_percent": "lead %",
    "seconds": "seconds",
    "baseline_seconds": "its seconds",
    "stopped_by": "stopped by",
    "device": "device",
    "file": "file",
}
_MOST_ANSWER_ROWS = 100
_MOST_ROWS_OF_ALL_ANSWERS = 3_000  # so that the page of a large batch still opens quickly


class _Entry(NamedTuple):
    row: SummaryRow
    interpretation: Interpretation | None  # the first version of the folder has none


def rebuild(folder: Folder, best_known: Mapping[str, float]) -> list[str]:
    """Return a note on each file that was left out."""
    notes = [f"{file} is not Hopsolve's, and is not in the summary." for file in folder.foreign_json_files()]
    with folder.summarising():
        entries = _entries(folder, best_known, notes)
        failed = failures.listed(folder)
        if entries or failed:
            write(folder.path / SUMMARY, _csv([entry.row for entry in entries.values()], failed))
            write(folder.path / REPORT, _page(folder, entries, failed))
        else:
            remove(folder.path / SUMMARY)
            remove(folder.path / REPORT)
    return notes


def _entries(folder: Folder, best_known: Mapping[str, float], notes: list[str]) -> dict[str, _Entry]:
    """Return each saved result by its key, in the summary's order. What is left out is added to `notes`."""
    entries = {}
    versions = outdated.Versions(folder)
    for key in folder.saved_keys():
        file = folder.file(key, ".json")
        try:
            saved = saving.load(folder, key)
            row = SummaryRow.of(saved, best_known)
            understood = saved.origin.get("interpretation")
            interpretation = interpretations.from_dict(understood) if understood else None
            versions.add(key, saved)
        except DAMAGE:
            if file.exists():  # or it is an interrupted one that has just been replaced
                notes.append(f"{file} is damaged, and is not in the summary. Solving its problem again replaces it.")
            continue
        if row.solution_file and not saving.has_solution_file(folder, saved):
            notes.append(f"{folder.path / row.solution_file} is missing or changed, and is not in the summary.")
            row.solution_file = None
        row.result_file = f"{RESULTS}/{file.name}"
        entries[key] = _Entry(row, interpretation)
    for key in versions.outdated_keys():
        entries[key].row.outdated = "yes"

    def order(key: str) -> tuple[str, str, int]:
        row = entries[key].row
        return row.file, row.name or "", row.seed

    return {key: entries[key] for key in sorted(entries, key=order)}


def _csv(rows: Collection[SummaryRow], failed: Sequence[Failure]) -> str:
    columns = [*(column.name for column in fields(SummaryRow)), "error"]
    records = list(map(vars, rows))
    for failure in failed:
        about_file = {"name": PurePath(failure.file).name, "file": failure.file, "done": "no", "status": "failed"}
        records += [about_file | {"error": message} for message in failure.messages]
    cells = [[record.get(column) for column in columns] for record in records]
    return csv_text([columns, *cells])


def _page(folder: Folder, entries: Mapping[str, _Entry], failed: Sequence[Failure]) -> str:
    from hopsolve_api.plots import report  # here, as only a run with --out needs it

    rows = [entry.row for entry in entries.values()]

    def is_shown(column: str) -> bool:
        return column == "name" or any(getattr(row, column) is not None for row in rows)

    columns = list(filter(is_shown, _REPORT_HEADINGS))
    headings = [_REPORT_HEADINGS[column] for column in columns]
    shown_rows = min(_MOST_ANSWER_ROWS, _MOST_ROWS_OF_ALL_ANSWERS // max(len(rows), 1))
    lines = []
    for key, (row, interpretation) in entries.items():
        cells = [getattr(row, column) for column in columns]
        answer = None
        if row.solution_file:
            table = saving.first_rows(folder, key, 1 + shown_rows + 1)  # the header, and one to tell if there are more
            is_cut = len(table) > 1 + shown_rows
            answer = report.Answer(row.solution_file, table[: 1 + shown_rows], is_cut, bool(row.outdated))
        read_chart = partial(saving.chart, folder, key)
        lines.append(report.Row(cells, row.standing, saving.picture(folder, key), interpretation, answer, read_chart))
    totals = _totals_in_words(rows) if rows else "No results."
    if failed:
        totals += f" {counted(len(failed), 'file')} failed."
    failed_files = [report.FailedFile(failure.file, failure.messages, failure.interpretation) for failure in failed]
    return report.page(totals, headings, lines, failed_files)


def _totals_in_words(rows: Collection[SummaryRow]) -> str:
    current = [row for row in rows if not row.outdated]
    standings = Counter(row.standing for row in current)
    interrupted = sum(row.done == "no" for row in current)
    alone = sum(row.done == "yes" and row.standing is None and row.baseline_seconds is None for row in current)
    counts = {
        **{f"won by {name}": standings[side] for side, name in SIDE_NAMES.items()},
        "won against nothing or only OR-Tools' start": standings["walkover"],
        "tied": standings["tie"],
        "with no winner": standings[None] - interrupted - alone,
        "without OR-Tools": alone,
        "interrupted": interrupted,
        "outdated": len(rows) - len(current),
    }
    parts = ", ".join(f"{count:,} {words}" for words, count in counts.items() if count > 0)
    noun = "result" if len(rows) == 1 else "results"
    return f"{len(rows):,} {noun}: {parts}."
