"""Shows on standard error what is being solved, and each side's best so far."""

import asyncio
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

from hopsolve.cli import terminal
from hopsolve.cli.tables import figure
from hopsolve_api import Improvement, Problem
from hopsolve_api.plots.words import SIDE_NAMES, printable, shortened

_FRAME_SECONDS = 0.25
_MOST_LINES = 12
_NAME_LENGTH = 30
# Without a terminal, the wait for a solve's next line doubles each time, so that a log stays short.
_FIRST_LINE_SECONDS = 2.0
_LONGEST_SILENCE_SECONDS = 60


class RunningSolve:
    def __init__(self, problem: Problem[Any]) -> None:
        self.next_line_at = _FIRST_LINE_SECONDS
        self._name = shortened(printable(problem.name), _NAME_LENGTH)
        self._description = problem.describe()
        self._began = monotonic()
        self._best: dict[str, float] = {}  # by side

    @property
    def seconds(self) -> float:
        return monotonic() - self._began

    def improved(self, found: Improvement[Any]) -> None:
        self._best[found.source] = found.objective

    def __str__(self) -> str:
        sides = [f"{name} {figure(self._best[side])}" for side, name in SIDE_NAMES.items() if side in self._best]
        answers = f"{', '.join(sides)} so far" if sides else "no answer yet"
        return f"{self._name}: {self.seconds:.1f} s, {answers} ({self._description})"


class Progress:
    def __init__(self, file_count: int) -> None:
        self.files_begun = 0
        self._file_count = file_count
        self._running: list[RunningSolve] = []

    @contextmanager
    def watching(self, problem: Problem[Any]) -> Iterator[RunningSolve]:
        solve = RunningSolve(problem)
        self._running.append(solve)
        try:
            yield solve
        finally:
            self._running.remove(solve)

    async def show(self) -> None:
        """Run until cancelled. A terminal gets lines that are redrawn, and a log gets a few that stay."""
        try:
            while True:
                await asyncio.sleep(_FRAME_SECONDS)
                if sys.stderr.isatty():
                    self._redraw()
                else:
                    self._log_lines_due()
        finally:
            terminal.clear_status()

    def _redraw(self) -> None:
        lines = [str(solve) for solve in self._running[:_MOST_LINES]]
        if self._file_count > 1:
            lines.append(f"file {self.files_begun:,} of {self._file_count:,}")
        terminal.show_status(lines)

    def _log_lines_due(self) -> None:
        for solve in self._running:
            if solve.seconds >= solve.next_line_at:
                solve.next_line_at += min(solve.next_line_at, _LONGEST_SILENCE_SECONDS)
                terminal.note(solve)
