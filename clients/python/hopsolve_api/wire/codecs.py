"""What is particular to each kind on the wire. Any field that is not named here goes by its name and its type."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from hopsolve_api.objectives import int_if_whole
from hopsolve_api.problems.fields import Table
from hopsolve_api.problems.shop_records import ShopJob
from hopsolve_api.v1.problem_pb2 import JobShop, Matrix, Pair, Row
from hopsolve_api.wire import tables

if TYPE_CHECKING:
    from google.protobuf.internal.containers import RepeatedCompositeFieldContainer as Messages


@dataclass(frozen=True)
class ListCodec:
    """Converts a whole list of messages in one plain loop, as such a list may hold a million of them."""

    read: Callable[[Any], object]  # takes the repeated field
    write: Callable[[Any, Any], None]  # takes the empty repeated field, and the Python value


@dataclass(frozen=True)
class Codec:
    """One kind's exceptions, for its problem and its solution."""

    lists: Mapping[str, ListCodec] = field(default_factory=dict)  # by the full name of the listed message
    empty_if_absent: tuple[str, ...] = ()  # fields that the problem type requires, and a sender may leave out


def as_index(value: float) -> int:
    """A caller's solution may hold 2.0 or a NumPy integer, neither of which is sure to suit protobuf."""
    if int(value) != value:
        raise ValueError(f"{value!r} is not a whole number")
    return int(value)


def _read_pairs(pairs: Iterable[Pair]) -> list[list[int]]:
    return [[pair.first, pair.second] for pair in pairs]


def _write_pairs(messages: "Messages[Pair]", pairs: Iterable[Sequence[float]]) -> None:
    add_pair = messages.add
    for first, second in pairs:
        add_pair(first=as_index(first), second=as_index(second))


def _read_rows(rows: Iterable[Row]) -> list[list[float]]:
    return [[int_if_whole(value) for value in row.values] for row in rows]


def _write_rows(messages: "Messages[Row]", rows: Iterable[Sequence[float]]) -> None:
    for row in rows:
        messages.add().values.extend(row)


def _read_jobs(jobs: Iterable[JobShop.Job]) -> list[list[list[tuple[int, float]]]]:
    return [
        [[(choice.machine, choice.duration) for choice in operation.choices] for operation in job.operations]
        for job in jobs
    ]


def _write_jobs(messages: "Messages[JobShop.Job]", jobs: Iterable[ShopJob]) -> None:
    for job in jobs:
        add_operation = messages.add().operations.add
        for operation in job:
            add_choice = add_operation().choices.add
            for machine, duration in operation:
                add_choice(machine=machine, duration=duration)


def _read_closures(closures: Iterable[JobShop.Closure]) -> list[tuple[int, float, float]]:
    return [
        (closure.machine, closure.start, closure.end if closure.HasField("end") else math.inf) for closure in closures
    ]


def _write_closures(messages: "Messages[JobShop.Closure]", closures: Table) -> None:
    for machine, start, end in closures.tolist():
        messages.add(machine=int(machine), start=start, end=None if end == math.inf else end)


def _read_placements(placements: Iterable[JobShop.Placement]) -> list[tuple[int, int, int, float]]:
    return [(placement.job, placement.step, placement.machine, placement.start) for placement in placements]


def _write_placements(messages: "Messages[JobShop.Placement]", placements: Table) -> None:
    for job, step, machine, start in placements.tolist():
        messages.add(job=int(job), step=int(step), machine=int(machine), start=start)


def _read_setup_times(messages: Iterable[Matrix]) -> Table | list[Table]:
    """A single matrix holds for all machines."""
    matrices = [tables.read_matrix(matrix, matrix.data, f"setup_times[{at}]") for at, matrix in enumerate(messages)]
    return matrices[0] if len(matrices) == 1 else matrices


def _write_setup_times(messages: "Messages[Matrix]", times: Table) -> None:
    families = times.shape[-1]
    for matrix in times.reshape(-1, families, families):
        messages.add(rows=families, columns=families, data=bytes(tables.data_of(matrix)))


SHARED_LISTS = {
    Pair.DESCRIPTOR.full_name: ListCodec(_read_pairs, _write_pairs),
    Row.DESCRIPTOR.full_name: ListCodec(_read_rows, _write_rows),
}

TSP = Codec()
MAX_CUT = Codec(empty_if_absent=("edges",))
QUBO = Codec(empty_if_absent=("terms",))
JOB_SHOP = Codec(
    lists={
        JobShop.Job.DESCRIPTOR.full_name: ListCodec(_read_jobs, _write_jobs),
        JobShop.Closure.DESCRIPTOR.full_name: ListCodec(_read_closures, _write_closures),
        JobShop.Placement.DESCRIPTOR.full_name: ListCodec(_read_placements, _write_placements),
        Matrix.DESCRIPTOR.full_name: ListCodec(_read_setup_times, _write_setup_times),
    }
)
LINEAR_ASSIGNMENT = Codec()
QUADRATIC_ASSIGNMENT = Codec()
