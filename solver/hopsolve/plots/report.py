"""A batch's results as one HTML page that needs no other file."""

import base64
import struct
from collections.abc import Callable, Sequence
from functools import cache
from html import escape
from importlib.resources import files
from typing import NamedTuple

from hopsolve.plots.words import SIDE_COLOURS, SIDE_NAMES, number, printable, shortened

_LONGEST_CELL = 300
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_OUTCOMES = {side: f"{name} wins" for side, name in SIDE_NAMES.items()} | {"tie": "a tie"}


class Row(NamedTuple):
    cells: Sequence[str | float | None]  # the first is the problem's name
    winner: str | None  # "hopfield", "ortools" or "tie"
    picture: bytes | None  # a PNG


def page(totals: str, headings: Sequence[str], rows: Sequence[Row]) -> str:
    """Return the page. Under a heading that ends in "%", 3.25 means 3.25%."""
    text = cache(_text)  # statuses and kinds repeat on every row
    formats = [_format(heading) for heading in headings]
    lines, pictures = [], []
    for at, row in enumerate(rows, 1):
        name = _text(row.cells[0] or f"problem {at}")
        if row.picture is not None:
            pictures.append(_picture(at, name, row.picture))
            name = f'<a href="#picture-{at}">{name}</a>'
        cells = [
            "<td>–"
            if cell is None
            else f"<td class=text>{text(cell)}"
            if isinstance(cell, str)
            else f"<td>{write(cell)}"
            for cell, write in zip(row.cells[1:], formats[1:], strict=True)
        ]
        outcome = f' class={row.winner} title="{_OUTCOMES[row.winner]}"' if row.winner in _OUTCOMES else ""
        lines.append(f"<tr id=row-{at}><th scope=row{outcome}>{name}{''.join(cells)}\n")
    header = "".join(
        f"<th scope=col{' class=text' if any(isinstance(row.cells[at], str) for row in rows) else ''}>{_text(heading)}"
        for at, heading in enumerate(headings)
    )
    winners = {row.winner for row in rows}
    key = " ".join(f"<span class={winner}>{words}</span>" for winner, words in _OUTCOMES.items() if winner in winners)
    colours = "".join(f"--{side}: {colour};" for side, colour in SIDE_COLOURS.items())
    return f"""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{_POLICY}">
<link rel="icon" href="data:,">
<title>Hopsolve report</title>
<style>:root {{{colours}}}
{files(__package__).joinpath("report.css").read_text("utf-8")}</style>
<h1>Hopsolve report</h1>
<p>{escape(printable(totals))}</p>
<p class=key>{key}</p>
<div class=table tabindex=0><table>
<thead><tr>{header}
<tbody>
{"".join(lines)}</table></div>
{"".join(pictures)}</html>
"""


def _text(value: object) -> str:
    return escape(shortened(printable(value), _LONGEST_CELL))


def _format(heading: str) -> Callable[[float], str]:
    if heading.endswith("%"):
        return _percentage
    return "{:,.3f}".format if heading.lower().endswith("seconds") else number


def _percentage(value: float) -> str:
    """A small lead must not read as a tie."""
    return f"{value:.1g}%" if 0 < abs(value) < 0.01 else f"{value:z,.2f}%"


def _picture(at: int, name: str, png: bytes) -> str:
    # With its size given, a link lands on a picture before those above it are decoded.
    width, height = struct.unpack_from(">II", png, 16)
    source = f"data:image/png;base64,{base64.b64encode(png).decode()}"
    return (
        f'<figure id=picture-{at}><figcaption><b>{name}</b> <a href="#row-{at}">back to the table</a></figcaption>'
        f'<img alt="The answers to {name}" width={width} height={height} loading=lazy src="{source}"></figure>\n'
    )
