"""Solves the problems named on the command line, some at a time, and saves each as it ends."""

import asyncio
import signal
from collections import deque
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import Any, TypeVar, TypeVarTuple

from hopsolve import kinds
from hopsolve.cli import failures, inputs, outdated, plans, saving, summary, terminal
from hopsolve.cli.flags import OptionFlags
from hopsolve.cli.folder import REPORT, SUMMARY, Folder
from hopsolve.cli.inputs import Input, ReadRequest
from hopsolve.cli.progress import Progress
from hopsolve.cli.saved import SavedResult
from hopsolve.cli.solvers import Solver
from hopsolve.cli.tally import Tally, cause_of
from hopsolve_api import InputError, Problem, Result
from hopsolve_api.options import Options

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_WATCHED_FROM_SECONDS = 0.25  # a shorter solve is not worth the cost of reporting its progress
_SUMMARY_SECONDS = 10  # the least time between two summaries while the batch runs
_SUMMARY_SHARE = 0.02  # of the time, at most, as a summary of many results is slow
_CLAIM_SECONDS = 0.2  # between two tries at a problem that another process is solving


class Batch:
    """A bad file does not stop the rest. The first Ctrl-C or SIGTERM keeps the best so far, and the second quits."""

    def __init__(
        self,
        files: Sequence[Path],
        request: ReadRequest,
        name: str | None,
        options: OptionFlags,
        folder: Folder | None,
        best_known: Mapping[str, float],
        json: bool,
        plot: bool,
        plan_file: Path | None,
    ) -> None:
        self._request = request
        self._name = name
        self._options = options
        self._folder = folder
        self._best_known = best_known
        self._plot = plot
        self._plan_file = plan_file

        self._file_count = len(files)
        self._unread_files = deque(files)
        self._waiting: deque[Input] = deque()  # read, and not yet begun
        self._claimed_by_others: deque[Input] = deque()
        self._reading = asyncio.Lock()

        self._progress = Progress(len(files))
        self._tally = Tally(best_known, json, is_single=len(files) == 1)
        self._disk_thread = ThreadPoolExecutor(1)
        self._all_written = True
        self._next_summary = monotonic() + _SUMMARY_SECONDS

    async def run(self, solver: Solver) -> int:
        """Return the exit status."""
        showing = asyncio.create_task(self._progress.show())
        try:
            await solver.open()
            if self._folder:
                with suppress(InputError):  # the first write reports it
                    failures.forget_lost_files(self._folder)
            for number in _STOP_SIGNALS:
                asyncio.get_running_loop().add_signal_handler(number, self._interrupt, number, solver)
            await asyncio.gather(*(self._work(solver) for _ in range(solver.parallel)))
        finally:
            solver.stop()
            showing.cancel()
            await solver.close()
        try:
            self._tally.show_totals()
            if self._is_interrupted:
                self._note_interruption()
        finally:  # even if the totals cannot be printed
            if self._folder:
                self._summarise(self._folder)
        return self._tally.exit_status

    @property
    def _is_interrupted(self) -> bool:
        return self._tally.signal is not None

    def _interrupt(self, number: int, solver: Solver) -> None:
        self._tally.signal = number
        for either in _STOP_SIGNALS:
            signal.signal(either, signal.SIG_DFL)
        solver.stop()

    async def _on_disk(self, work: Callable[[*Arguments], T], *arguments: *Arguments) -> T:
        """Reading, writing and drawing must not hold up the running solves."""
        return await asyncio.get_running_loop().run_in_executor(self._disk_thread, work, *arguments)

    async def _work(self, solver: Solver) -> None:
        """Take problems one after another, until none is left."""
        while True:
            source = await self._next()
            if source is None or self._is_interrupted:
                return
            try:
                await self._handle(source, solver)
            except BrokenPipeError:
                raise
            except Exception as error:
                self._tally.fail(error, source)

    @asynccontextmanager
    async def _recording_failure(self, source: Input) -> AsyncIterator[None]:
        """The report also lists a problem that was read, and then got no result."""
        try:
            yield
        except Exception as error:
            if self._folder:
                with suppress(InputError):  # the summary reports a folder that cannot be written
                    await self._on_disk(failures.add, self._folder, source.file, f"{source}: {cause_of(error)}")
            raise

    async def _next(self) -> Input | None:
        """What another process is solving comes last, by when it may be done."""
        async with self._reading:
            while not self._waiting and self._unread_files and not self._is_interrupted:
                self._progress.files_begun += 1
                self._waiting += await self._on_disk(self._read_file, self._unread_files.popleft())
                if len(self._waiting) != 1:
                    self._tally.is_single = False
            if self._waiting:
                return self._waiting.popleft()
            if self._claimed_by_others:
                await asyncio.sleep(_CLAIM_SECONDS / len(self._claimed_by_others))
                return self._claimed_by_others.popleft()
            return None

    def _read_file(self, file: Path) -> list[Input]:
        inspection = self._request.inspect(file)
        inputs.tell(file, inspection, self._tally.fail)
        if self._folder:
            try:
                outdated.remember(self._folder, file, self._request, inspection.problems)
                failures.record(self._folder, file, inspection.errors, inspection.interpretation)
            except InputError as error:
                self._tally.fail(error, file)
                self._all_written = False
        sources = inputs.chosen(file, inspection.problems, self._name, self._tally.fail)
        if self._plan_file and len(sources) > 1:
            choice = inputs.listed(inspection.problems)
            self._tally.fail(InputError(f"{file} holds {choice}, and --plan takes one; choose it with --name"))
            return []
        return sources

    async def _handle(self, source: Input, solver: Solver) -> None:
        if self._plan_file:
            plans.require_writable(self._plan_file, source.problem)
        async with self._recording_failure(source):
            options = Options.of(self._options.arguments(source.problem))
        if self._folder is None:
            result, saved = await self._solve(source, options, solver)
            await self._hand_over(source, result, saved, is_new=True)
            return
        key = self._folder.key(source.file, source.problem, options)
        if not self._folder.claim(key):
            self._claimed_by_others.append(source)
            return
        try:
            await self._solve_unless_stored(self._folder, key, source, options, solver)
        finally:
            self._folder.release(key)

    async def _solve_unless_stored(
        self, folder: Folder, key: str, source: Input, options: Options, solver: Solver
    ) -> None:
        stored = await self._on_disk(saving.solved_before, folder, key, source.problem)
        is_new = stored is None
        result, saved = stored or await self._solve(source, options, solver)
        try:
            await self._on_disk(self._save, folder, key, source, result, saved, is_new)
        finally:  # a full disk must not cost the answer
            await self._hand_over(source, result, saved, is_new)

    async def _hand_over(self, source: Input, result: Result[Any], saved: SavedResult, is_new: bool) -> None:
        self._tally.show(source, result, saved, is_new)
        if self._plan_file:
            await self._on_disk(plans.write, self._plan_file, source.problem, result)

    async def _solve(self, source: Input, options: Options, solver: Solver) -> tuple[Result[Any], SavedResult]:
        problem = source.problem
        with self._progress.watching(problem) as running:
            listener = running.improved if _is_worth_watching(problem, options) else None
            async with self._recording_failure(source):
                result = await solver.solve(problem, options, listener)
        if result.reason and not solver.sees_names:
            result = replace(result, reason=problem.in_own_words(result.reason)).about(problem)
        known = inputs.best_known(self._best_known, str(source.file), problem.name)
        return result, SavedResult.of(source, result, self._options.as_text(), known)

    def _save(
        self, folder: Folder, key: str, source: Input, result: Result[Any], saved: SavedResult, is_new: bool
    ) -> None:
        try:
            if is_new:
                saved_as = saving.save(folder, key, source, result, saved)
            else:
                saved_as = key
                saving.repair(folder, key, source, result, saved)
            if self._plot and saved_as:
                saving.draw(folder, saved_as, source.problem, result)
        except Exception:
            self._all_written = False
            raise
        if saved_as is None:
            terminal.note(f"{source}: this result is not saved, as an earlier interrupted run has a better one.")
        self._summarise_if_due(folder)

    def _summarise_if_due(self, folder: Folder) -> None:
        began = monotonic()
        if began <= self._next_summary:
            return
        with suppress(InputError):  # the last one reports it
            summary.rebuild(folder, self._best_known)
        ended = monotonic()
        self._next_summary = ended + max(_SUMMARY_SECONDS, (ended - began) / _SUMMARY_SHARE)

    def _note_interruption(self) -> None:
        words = "Interrupted."
        if self._unread_files:
            words = f"Interrupted, and {len(self._unread_files):,} of {self._file_count:,} files were not begun."
        if self._folder:
            words += " The same command goes on from here."
        terminal.note(words)

    def _summarise(self, folder: Folder) -> None:
        if not self._all_written:
            terminal.error(
                f"{folder.path} is incomplete; once it can be written, the same command adds what is missing"
            )
        for note in summary.rebuild(folder, self._best_known):
            terminal.note(note)
        if self._tally.rows and self._all_written:
            files = [SUMMARY, REPORT]
            solution_file = self._tally.rows[0].solution_file
            if self._tally.is_single and solution_file:
                files[:0] = [solution_file, *plans.saved_beside(folder, solution_file)]
            terminal.note(f"Saved in {folder.path}: {', '.join(files)}")
        elif self._all_written and folder.failure_files():
            terminal.note(f"{folder.path / REPORT} lists the files that failed.")


def _is_worth_watching(problem: Problem[Any], options: Options) -> bool:
    if options.steps is not None:
        return True
    seconds = kinds.effort(problem).default if options.time_limit is None else options.time_limit
    return seconds >= _WATCHED_FROM_SECONDS
