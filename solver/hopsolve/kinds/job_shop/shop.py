"""A job shop in whole ticks of time, as the search and the baseline see it."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

# As in `compiled.jit`, which loads Numba. The baseline's process does without that.
F64 = Annotated[NDArray[np.float64], "float64", 1]
I64 = Annotated[NDArray[np.int64], "int64", 1]
U32 = Annotated[NDArray[np.uint32], "uint32", 1]


class Shop(NamedTuple):
    """Operations are numbered job by job, and machines without gaps. Only with `Rules` may a duration be 0."""

    job_starts: I64  # job j owns operations job_starts[j] to job_starts[j + 1]
    choice_starts: I64  # likewise the choices of an operation
    jobs: I64  # per operation
    machines: I64  # per choice
    durations: I64  # per choice
    releases: I64  # per job
    machine_count: int
    # Per operation, its neighbours in its job. With n operations, n stands for none, and n + 1 + j for the release
    # of job j. An array with room for these stand-ins can be read without a branch.
    job_before: U32
    job_after: U32

    @property
    def operation_count(self) -> int:
        return len(self.jobs)

    @property
    def choice_count(self) -> int:
        return len(self.machines)

    @property
    def job_count(self) -> int:
        return len(self.releases)

    def choices_of(self, operation: int) -> range:
        return range(self.choice_starts[operation], self.choice_starts[operation + 1])

    def per_choice(self, values: I64) -> I64:
        """Repeat each operation's value for each of its choices."""
        return np.repeat(values, np.diff(self.choice_starts))

    def shortest_durations(self) -> I64:
        return np.minimum.reduceat(self.durations, self.choice_starts[:-1])

    def heads(self) -> I64:
        """Return the moment at which each operation could start if its job had the shop to itself."""
        return self.releases[self.jobs] + self.sum_before(self.shortest_durations())

    def tails(self) -> I64:
        """Return the least time that each operation's job needs after it."""
        return self.sum_after(self.shortest_durations())

    def sum_before(self, values: I64) -> I64:
        """For each operation, add up the values of the earlier ones of its job."""
        running = np.cumsum(values) - values
        return running - running[self.job_starts[self.jobs]]

    def sum_after(self, values: I64) -> I64:
        """For each operation, add up the values of the later ones of its job."""
        running = np.cumsum(values)
        return running[self.job_starts[self.jobs + 1] - 1] - running


class Sequencing(NamedTuple):
    """A schedule without its times: each operation starts as soon as those before it allow."""

    order: I64  # of operations, each after the earlier ones of its job
    choices: I64  # per operation


class Timetable(NamedTuple):
    """A schedule of a `Shop`. The arrays are per operation."""

    starts: I64
    ends: I64
    choices: I64

    @property
    def makespan(self) -> int:
        return int(self.ends.max(initial=0))

    def copy(self) -> "Timetable":
        return Timetable(self.starts.copy(), self.ends.copy(), self.choices.copy())


def starts_of_runs(lengths: I64) -> I64:
    return np.append(0, np.cumsum(lengths))


def job_neighbours(job_starts: I64) -> tuple[U32, U32]:
    """Return `Shop.job_before` and `Shop.job_after`."""
    count = job_starts[-1]
    before = np.arange(count) - 1
    before[job_starts[:-1]] = count + 1 + np.arange(len(job_starts) - 1)
    after = np.arange(count) + 1
    after[job_starts[1:] - 1] = count
    return before.astype(np.uint32), after.astype(np.uint32)
