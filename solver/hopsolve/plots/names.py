"""Writes users' names as plain text, whatever they hold, and only where they have room."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backend_bases import RendererBase
from matplotlib.ft2font import FT2Font
from matplotlib.text import Annotation, Text
from matplotlib.transforms import Bbox

from hopsolve.plots.style import INK, SMALL
from hopsolve.plots.words import printable, shortened, spelled_out
from hopsolve_api.problems.base import label
from hopsolve_api.problems.fields import Labels, Table

FONT = "DejaVu Sans"  # comes with Matplotlib
NAME_LENGTH = 18
MOST_NAMED_POINTS = 40
_DIRECTIONS = ((0, 1), (1, 0), (0, -1), (-1, 0), (1, 1), (1, -1), (-1, 1), (-1, -1))


@lru_cache(maxsize=4096)
def _family_with(character: str) -> str | None:
    """Return an installed font that has the glyph. Last Resort has only a box for each."""
    for font in sorted(font_manager.fontManager.ttflist, key=lambda font: (font.name != FONT, font.name)):
        if font.style == "normal" and font.weight == 400 and not font.name.startswith("Last Resort"):
            try:
                if FT2Font(font.fname).get_char_index(ord(character)):
                    return font.name
            except (OSError, RuntimeError):  # removed since Matplotlib listed it
                continue
    return None


def plain(value: object, length: int = NAME_LENGTH) -> dict[str, Any]:
    """Return the `Text` properties that show a value literally. A glyph that no font has is spelled out."""
    text = shortened(printable(value), length)
    families = {character: _family_with(character) for character in text if not character.isascii()}
    text = "".join(c if families.get(c, FONT) else spelled_out(c) for c in text)
    fallbacks = sorted(set(filter(None, families.values())) - {FONT})
    return {"text": shortened(text, length), "fontfamily": [FONT, *fallbacks], "parse_math": False, "usetex": False}


def name_ticks(axis: Axis, labels: Labels | None, indices: Sequence[int], most: int) -> None:
    """Name the rows or columns drawn at 0, 1, ... Of more than `most`, a few get their index."""
    few = len(indices) <= most
    step = 1 if few else 10 ** len(str(len(indices) // 12))
    places = range(0, len(indices), step // 2 if len(indices) < 4 * step and not few else step)
    names = [plain(label(labels, indices[at]) if few and labels else f"{indices[at]:,}") for at in places]
    axis.set_ticks(places, [name["text"] for name in names])
    slanted = axis.axis_name == "x" and few and len(names) * max(len(name["text"]) for name in names) > 56
    for tick, name in zip(axis.get_majorticklabels(), names, strict=True):
        tick.set(**name)
        if slanted:
            tick.set(rotation=60, ha="right", va="center", rotation_mode="anchor")


def name_points(
    axes: Axes, positions: Table, names: Iterable[object], clearance: float, length: int = NAME_LENGTH
) -> None:
    """Name the positions, `clearance` points away from each."""
    look = {"color": INK, "fontsize": SMALL, "bbox": {"facecolor": "white", "alpha": 0.75, "pad": 0.5, "linewidth": 0}}
    notes = [
        axes.annotate(xy=tuple(at), xytext=(0, 0), textcoords="offset points", zorder=6, **look, **plain(name, length))
        for at, name in zip(positions, names, strict=True)
    ]
    for note in notes:
        note.set(in_layout=False, ha="center", va="center")
    axes.add_artist(_Arranger(axes, notes, clearance))


class _Arranger(Artist):
    """Moves each name to a free side of its point, or hides it. Sizes are known only while drawing."""

    def __init__(self, axes: Axes, notes: list[Annotation], clearance: float) -> None:
        super().__init__()
        self._panel, self._notes, self._clearance = axes, notes, clearance
        self.set(in_layout=False, zorder=0)

    def draw(self, renderer: RendererBase) -> None:
        point = self._panel.figure.dpi / 72
        gap, view = self._clearance * point, self._panel.bbox
        anchors = [self._panel.transData.transform(note.xy) for note in self._notes]
        taken = [Bbox([anchor, anchor]).padded(0.6 * gap) for anchor in anchors]
        for note, anchor in zip(self._notes, anchors, strict=True):
            note.set_visible(True)
            half = note.get_window_extent(renderer).size / 2
            for direction in _DIRECTIONS:
                offset = direction * (half + (0.7 * gap if all(direction) else gap))
                box = Bbox([anchor + offset - half, anchor + offset + half])
                if view.contains(*box.min) and view.contains(*box.max) and not box.count_overlaps(taken):
                    note.xyann = tuple(offset / point)
                    taken.append(box.padded(point))
                    break
            else:
                note.set_visible(False)


class BoxedName(Text):
    """A name in the middle of a box of the data, drawn only if it fits."""

    def __init__(self, box: Bbox, name: object, colour: str) -> None:
        x, y = box.get_points().mean(axis=0)
        super().__init__(x, y, color=colour, fontsize=SMALL - 1, ha="center", va="center_baseline", **plain(name))
        self._box = box
        self.set(in_layout=False, zorder=5)

    def draw(self, renderer: RendererBase) -> None:
        room = abs(self._box.transformed(self.get_transform()).size)
        if (self.get_window_extent(renderer).size + (2, -2) <= room).all():
            super().draw(renderer)
