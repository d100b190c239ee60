"""A batch's results as one HTML page that needs no other file."""

import base64
import struct
from collections.abc import Callable, Sequence
from functools import cache
from html import escape
from importlib.resources import files
from typing import NamedTuple
from urllib.parse import quote

from hopsolve_api.origin import Interpretation, SheetUse
from hopsolve_api.plots.chart import markup
from hopsolve_api.plots.words import SIDE_COLOURS, SIDE_NAMES, number, printable, shortened

Cell = str | float | None

_LONGEST_NAME = 100
_LONGEST_UNWRAPPED_CELL = 50
_MOST_ANSWER_COLUMNS = 40
_CHART_ROOM = 20_000_000  # characters for all charts of a page, so that it can still be mailed
_PNG_SIZE_OFFSET = 16  # where a PNG holds its width and height
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_OUTCOMES = {
    **{side: f"{name} wins" for side, name in SIDE_NAMES.items()},
    "walkover": "OR-Tools had nothing or only its start",
    "tie": "a tie",
}


class Answer(NamedTuple):
    file: str  # its path from the page's folder
    table: Sequence[Sequence[str]]  # the header and first rows, if the file is a table
    is_cut: bool = False  # whether the file has more rows
    is_outdated: bool = False


class Row(NamedTuple):
    cells: Sequence[Cell]  # the first is the problem's name
    winner: str | None  # "hopfield", "ortools", "walkover" or "tie"
    picture: bytes | None  # a PNG
    interpretation: Interpretation | None = None  # of its file
    answer: Answer | None = None
    read_chart: Callable[[], str] | None = None  # its chart's data are large, so only those that fit are kept


class FailedFile(NamedTuple):
    name: str
    messages: Sequence[str]
    interpretation: Interpretation  # as far as it got


def page(totals: str, headings: Sequence[str], rows: Sequence[Row], failed: Sequence[FailedFile] = ()) -> str:
    """Return the page. Under a heading that ends in "%", 3.25 means 3.25%."""
    header = []
    writers = []
    for column, heading in enumerate(headings):
        is_text = any(isinstance(row.cells[column], str) for row in rows)
        tag = "<th scope=col class=text>" if is_text else "<th scope=col>"
        header.append(tag + _text(heading))
        writers.append(_cell_writer(heading, is_text))

    lines = []
    figures = []
    readings = []
    charts = _charts(rows)
    for row_number, row in enumerate(rows, 1):
        name = escape(shortened(printable(row.cells[0] or f"problem {row_number}"), _LONGEST_NAME))
        if row.interpretation is not None:
            readings.append(_reading(name, row.interpretation))
        if row.answer is not None or row.picture is not None or row_number in charts:
            figures.append(_figure(row_number, name, row, charts.get(row_number, "")))
            name = f'<a href="#result-{row_number}">{name}</a>'
        cells = [write(cell) for write, cell in zip(writers[1:], row.cells[1:], strict=True)]
        outcome = f' class={row.winner} title="{_OUTCOMES[row.winner]}"' if row.winner in _OUTCOMES else ""
        lines.append(f"<tr id=row-{row_number}><th scope=row{outcome}>{name}{''.join(cells)}\n")

    winners = {row.winner for row in rows}
    key = " ".join(f"<span class={winner}>{words}</span>" for winner, words in _OUTCOMES.items() if winner in winners)
    table = f"""<p class=key>{key}</p>
<div class=table tabindex=0><table>
<thead><tr>{"".join(header)}
<tbody>
{"".join(lines)}</table></div>
"""
    sections = [
        _section("Files that failed", list(map(_failure, failed))),
        table if rows else "",
        _section("How the files were read", readings),
    ]
    colours = "".join(f"--{side}: {colour};" for side, colour in SIDE_COLOURS.items())
    policy = f"{_POLICY}; {markup.script_policy()}" if charts else _POLICY
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<link rel="icon" href="data:,">
<title>Hopsolve report</title>
<style>:root {{{colours}}}
{files(__package__).joinpath("report.css").read_text("utf-8")}{markup.style() if charts else ""}</style>
<h1>Hopsolve report</h1>
<p>{_text(totals)}</p>
{"".join(sections)}{"".join(figures)}{markup.shared() if charts else ""}</html>
"""


def _charts(rows: Sequence[Row]) -> dict[int, str]:
    """Return the HTML of each chart, by its row's number. Outdated answers are the last to get room."""

    def is_outdated(numbered: tuple[int, Row]) -> bool:
        _, row = numbered
        return row.answer is not None and row.answer.is_outdated

    charts = {}
    room = _CHART_ROOM
    for row_number, row in sorted(enumerate(rows, 1), key=is_outdated):
        data = "" if row.read_chart is None else row.read_chart()
        if not markup.is_usable(data):
            continue
        if len(data) > room:
            charts[row_number] = "<p>This page has no room for its Gantt chart. Solve it into a folder of its own.</p>"
            continue
        charts[row_number] = markup.element(data)
        room -= len(data)
    return charts


def _section(heading: str, parts: Sequence[str]) -> str:
    return f"<section><h2>{heading}</h2>\n{''.join(parts)}</section>\n" if parts else ""


def _failure(file: FailedFile) -> str:
    messages = ""
    for message in file.messages:
        lines = "<br>".join(map(_text, message.split("\n")))
        messages += f"<p class=failed>{lines}</p>\n"
    if not file.interpretation.sheets:
        return messages
    return messages + _reading(_text(file.name), file.interpretation)


def _reading(name: str, interpretation: Interpretation) -> str:
    """`name` is HTML already."""
    title = f"<b>{name}</b>: {_text(interpretation.layout)}" if interpretation.layout else f"<b>{name}</b>"
    items = [*map(_sheet, interpretation.sheets), *(f"<li>{_text(note)}" for note in interpretation.notes)]
    if not items:
        return f"<p>{title}</p>\n"
    return f"<details><summary>{title}</summary><ul>{''.join(items)}</ul></details>\n"


def _sheet(sheet: SheetUse) -> str:
    columns = []
    for column in sheet.columns:
        words = f"Column {column.column}"
        if column.heading:
            words += f" ({column.heading})"
        words += f" is {column.use}"
        if column.detail:
            words += f": {column.detail}"
        columns.append(f"<li>{_text(words)}")
    listing = f"<ul>{''.join(columns)}</ul>" if columns else ""
    return f"<li>{_text(sheet.describe())}{listing}"


def _text(value: object) -> str:
    return escape(printable(value))


def _cell_writer(heading: str, is_text: bool) -> Callable[[Cell], str]:
    tag = "<td class=text>" if is_text else "<td>"
    write_figure: Callable[[float], str] = number
    if heading.endswith("%"):
        write_figure = _percentage
    elif heading.lower().endswith("seconds"):
        write_figure = _seconds

    def write(cell: Cell) -> str:
        if cell is None:
            return f"{tag}–"
        if not isinstance(cell, str):
            return tag + write_figure(cell)
        if len(cell) > _LONGEST_UNWRAPPED_CELL:
            return f"<td class=prose>{_text(cell)}"
        return tag + _text(cell)

    return cache(write) if is_text else write  # statuses and kinds repeat on every row


def _seconds(value: float) -> str:
    return f"{value:,.3f}"


def _percentage(value: float) -> str:
    """A small lead must not read as a tie."""
    return f"{value:.1g}%" if 0 < abs(value) < 0.01 else f"{value:z,.2f}%"


def _figure(row_number: int, name: str, row: Row, chart: str) -> str:
    caption = f'<figcaption><b>{name}</b> <a href="#row-{row_number}">back to the table</a></figcaption>'
    is_outdated = row.answer is not None and row.answer.is_outdated
    warning = "<p class=failed>Outdated: the input has changed since.</p>" if is_outdated else ""
    answer = "" if row.answer is None else _answer(row.answer)
    picture = "" if row.picture is None else _picture(name, row.picture)
    return f"<figure id=result-{row_number}>{caption}{warning}{chart}{answer}{picture}</figure>\n"


def _answer(answer: Answer) -> str:
    link = f'<a href="{quote(answer.file, errors="replace")}">{_text(answer.file)}</a>'
    if len(answer.table) <= 1:
        return f"<p>The answer is in {link}.</p>"
    header, *rows = (
        [escape(shortened(printable(cell), _LONGEST_NAME)) for cell in row[:_MOST_ANSWER_COLUMNS]]
        for row in answer.table
    )
    is_cut = answer.is_cut or len(answer.table[0]) > len(header)
    extent = "This is only its beginning." if is_cut else "This is all of it."
    head = "".join(f"<th scope=col>{heading}" for heading in header)
    body = "".join(f"<tr><td>{'<td>'.join(row)}\n" for row in rows)
    return (
        f"<p>The answer is in {link}. {extent}</p>"
        f'<div class="table answer" tabindex=0><table><thead><tr>{head}<tbody>{body}</table></div>'
    )


def _picture(name: str, png: bytes) -> str:
    # With its size given, a link lands on a picture before those above it are decoded.
    width, height = struct.unpack_from(">II", png, _PNG_SIZE_OFFSET)
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    return f'<img alt="The answers to {name}" width={width} height={height} loading=lazy src="{source}">'
