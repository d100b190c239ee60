"""How far apart two timetables are, and what lies between them."""

import numpy as np
from numpy.typing import NDArray

from hopsolve.compiled.jit import F64, I64, I32x2
from hopsolve.kinds.job_shop.shop import Shop, Timetable


def of(shop: Shop, timetable: Timetable) -> I32x2:
    """Return a timetable's genes: each operation's machine, and its place in that machine's sequence."""
    machines = shop.machines[timetable.choices]
    order = np.lexsort((timetable.starts, machines))
    places = np.empty(len(order), np.int32)
    places[order] = np.arange(len(order)) - np.searchsorted(machines[order], machines[order])
    return np.array([machines, places], np.int32)


def distances(others: NDArray[np.int32], genes: I32x2, machine_distance: int) -> I64:
    machines, places = genes
    is_on_same_machine = others[:, 0] == machines
    sums: I64 = np.where(is_on_same_machine, np.abs(others[:, 1] - places), machine_distance).sum(axis=1)
    return sums


def blended(shop: Shop, first: Timetable, second: Timetable, rng: np.random.Generator) -> tuple[F64, I64]:
    """Return starts and choices on a path between two timetables: each job's are a random blend of theirs."""
    shares = rng.random(shop.job_count)[shop.jobs]
    starts = first.starts * shares + second.starts * (1 - shares)
    return starts, np.where(rng.random(len(starts)) < shares, first.choices, second.choices)
