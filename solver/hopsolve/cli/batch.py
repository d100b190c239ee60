"""Solves the problems named on the command line, some at a time, and reports each as it ends."""

import asyncio
import signal
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from time import monotonic
from typing import Any, TypeVar

from hopsolve import kinds
from hopsolve.cli import folder, inputs, outdated, records, report, summary
from hopsolve.cli.flags import SolveFlags
from hopsolve.cli.folder import Folder, Record
from hopsolve.cli.inputs import Input
from hopsolve.cli.progress import Progress
from hopsolve.cli.solvers import Solver
from hopsolve.cli.statuses import BAD_INPUT, CUT_SHORT, NO_SOLUTION, SOLVED
from hopsolve_api import InputError, Result
from hopsolve_api.options import Options

T = TypeVar("T")

_WATCHED_FROM = 0.25  # seconds; a shorter solve is not worth the cost of reporting its progress
_SUMMARY_SECONDS = 10
_CLAIM_SECONDS = 0.2


@dataclass
class Batch:
    """A bad file does not stop the rest. The first Ctrl-C or SIGTERM keeps the best so far, and the second quits."""

    files: Sequence[Path]
    format: str | None
    name: str | None
    flags: SolveFlags
    out: Folder | None
    best_known: Mapping[str, float]
    json: bool
    plot: bool
    _rows: list[summary.Row] = field(default_factory=list)
    _status: int = SOLVED
    _signal: int = 0
    _all_written: bool = True

    def __post_init__(self) -> None:
        self._unread, self._read, self._deferred = deque(self.files), deque[Input](), deque[Input]()
        self._progress, self._single = Progress(len(self.files)), len(self.files) == 1
        self._disk, self._reading = ThreadPoolExecutor(1), asyncio.Lock()
        self._next_summary = monotonic() + _SUMMARY_SECONDS

    async def run(self, solver: Solver) -> int:
        """Return the exit status."""
        showing = asyncio.create_task(self._progress.show())
        try:
            await solver.open()
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, self._interrupt, number, solver)
            await asyncio.gather(*(self._work(solver) for _ in range(solver.parallel)))
        finally:
            solver.stop()
            showing.cancel()
            await solver.close()
        try:
            self._conclude()
        finally:  # even if the totals cannot be printed
            if self.out:
                self._summarise(self.out)
        return 128 + self._signal if self._signal else self._status

    def _interrupt(self, number: int, solver: Solver) -> None:
        self._signal = number
        for either in (signal.SIGINT, signal.SIGTERM):
            signal.signal(either, signal.SIG_DFL)
        solver.stop()

    async def _on_disk(self, work: Callable[..., T], *arguments: Any) -> T:
        """Reading, writing and drawing must not hold up the running solves."""
        return await asyncio.get_running_loop().run_in_executor(self._disk, work, *arguments)

    async def _work(self, solver: Solver) -> None:
        while (source := await self._next()) and not self._signal:
            try:
                await self._settle(source, solver)
            except BrokenPipeError:
                raise
            except Exception as error:
                self._fail(f"{source}: ", error)

    async def _next(self) -> Input | None:
        """What another process is solving comes last, by when it may be done."""
        async with self._reading:
            while not self._read and self._unread and not self._signal:
                self._progress.files_begun += 1
                file = self._unread.popleft()
                self._read += await self._on_disk(self._read_file, file)
                self._single = self._single and len(self._read) == 1
            if not self._read and self._deferred:
                await asyncio.sleep(_CLAIM_SECONDS / len(self._deferred))
                return self._deferred.popleft()
            return self._read.popleft() if self._read else None

    def _read_file(self, file: Path) -> list[Input]:
        fail = partial(self._fail, "")
        problems = inputs.problems_in(file, self.format, fail)
        if self.out:
            try:
                outdated.remember(self.out, file, problems)
            except InputError as error:
                self._fail(f"{file}: ", error)
                self._all_written = False
        return inputs.chosen(file, problems, self.name, fail)

    def _fail(self, place: str, error: Exception) -> None:
        report.error(f"{place}{str(error) or type(error).__name__}")
        self._status = max(self._status, BAD_INPUT if isinstance(error, InputError) else NO_SOLUTION)

    async def _settle(self, source: Input, solver: Solver) -> None:
        problem, out = source.problem, self.out
        options = Options.of(self.flags.options(problem))
        if out is None:
            return self._show(source, *await self._solve(source, options, solver), fresh=True)
        if not out.claim(key := out.key(source.file, problem, options)):
            return self._deferred.append(source)
        try:
            stored = await self._on_disk(records.solved_before, out, key, problem)
            result, record = stored or await self._solve(source, options, solver)
            try:
                await self._on_disk(self._keep, out, key, source, result, record, not stored)
            finally:  # a full disk must not cost the answer
                self._show(source, result, record, fresh=not stored)
        finally:
            out.release(key)

    async def _solve(self, source: Input, options: Options, solver: Solver) -> tuple[Result[Any], Record]:
        problem = source.problem
        with self._progress.watching(problem) as watched:
            is_long = options.steps or (options.time_limit or kinds.effort(problem).default) >= _WATCHED_FROM
            result = await solver.solve(problem, options, watched.improved if is_long else None)
        known = inputs.best_known(self.best_known, str(source.file), problem.name)
        return result, records.record_of(source, result, self.flags.as_text(), known)

    def _keep(self, out: Folder, key: str, source: Input, result: Result[Any], record: Record, fresh: bool) -> None:
        saved_as: str | None = key
        try:
            if fresh:
                saved_as = records.save(out, key, source, result, record)
            else:
                records.repair(out, key, source, result, record)
            if self.plot and saved_as:
                records.draw(out, saved_as, source.problem, result)
        except Exception:
            self._all_written = False
            raise
        if saved_as is None:
            report.note(f"{source}: this result is not saved, as an earlier interrupted run has a better one.")
        if (began := monotonic()) > self._next_summary:
            with suppress(InputError):  # the last one reports it
                summary.rebuild(out, self.best_known)
            self._next_summary = monotonic() + max(_SUMMARY_SECONDS, 50 * (monotonic() - began))

    def _show(self, source: Input, result: Result[Any], record: Record, fresh: bool) -> None:
        self._rows.append(row := summary.row_of(record, self.best_known))
        name, remark = source.problem.name if self._single else source, "" if fresh else " (solved before)"
        title = f"{name}: {source.problem.describe()}{remark}"
        if self.json:
            report.note(title)
            report.out(result.to_json())
        else:
            report.out(title, *(report.details(result, row) if self._single else [report.one_line(result, row)]))
        if result.best.solution is None:
            self._status = max(self._status, NO_SOLUTION)
        if records.is_cut_short(result) and not self._signal:
            cause = "the server is stopping" if result.cancelled else "it reached the server's --max-time-limit"
            report.error(f"{source}: the solve was cut short, as {cause}; its best so far does not count as done")
            self._status = max(self._status, CUT_SHORT)

    def _conclude(self) -> None:
        if len(self._rows) > 1:
            (report.note if self.json else report.out)("", *report.table(summary.totals(self._rows)))
        if self.best_known and (missing := sum(row["best_known"] is None for row in self._rows)):
            report.note(f"No best-known value was listed for {missing:,} of {len(self._rows):,}.")
        if self._signal:
            unread = f", and {len(self._unread):,} of {len(self.files):,} files were not begun" * bool(self._unread)
            report.note(f"Interrupted{unread}." + " The same command goes on from here." * bool(self.out))

    def _summarise(self, out: Folder) -> None:
        if not self._all_written:
            report.error(f"{out.path} is incomplete; once it can be written, the same command adds what is missing")
        for note in summary.rebuild(out, self.best_known):
            report.note(note)
        if self._rows and self._all_written:
            own = [self._rows[0]["solution_file"]] if self._single and self._rows[0]["solution_file"] else []
            report.note(f"Saved in {out.path}: {', '.join([*own, folder.SUMMARY, folder.REPORT])}")
