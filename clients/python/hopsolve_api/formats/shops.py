"""Job-shop files: the OR-Library layout, Taillard's own, and flexible `.fjs`."""

import re
from collections.abc import Sequence

import numpy as np

from hopsolve_api.errors import InputError
from hopsolve_api.formats.numbers import Numbers
from hopsolve_api.problems.job_shop import JobShop

TAILLARD_SIGNATURE = re.compile(r"^[ \t]*(nb of jobs|times|machines).*\n\s*\d+[ \t]+\d[\d \t]*$", re.I | re.MULTILINE)
_TAILLARD_HEADING = re.compile(r"\s*(nb of jobs|times\s*$|machines\s*$)", re.IGNORECASE)


def _sizes(numbers: Numbers) -> tuple[int, int]:
    return numbers.count(0, "the number of jobs"), numbers.count(1, "the number of machines")


def _choices(numbers: Numbers, start: int, stop: int, machines: range) -> list[tuple[int, float]]:
    """The `machine duration` pairs between two positions."""
    used = numbers.indices(np.arange(start, stop, 2), "a machine", machines[0], machines[-1]) - machines[0]
    durations = numbers.values[start + 1 : stop : 2]
    if (durations < 0).any():
        raise numbers.error(start, "a duration is negative")
    return list(zip(used.tolist(), durations.tolist(), strict=True))


def read_job_shop(numbers: Numbers, name: str) -> JobShop:
    numbers.require_width(slice(1), 2, "the number of jobs and of machines")
    job_count, machine_count = _sizes(numbers)
    numbers.require_rows(1, job_count, "jobs")
    widths = numbers.widths[1:]
    # Jobs may differ in length, but a short last line after full ones is how a cut-off file looks.
    if job_count > 1 and (widths[:-1] == 2 * machine_count).all() and widths[-1] < widths[0]:
        cause = f"the last job has {widths[-1]} numbers and the others {widths[0]}: the file looks cut off"
        raise numbers.error(len(numbers.values), f"{cause}; if it is not, move that job up or use JSON")
    jobs = []
    for start, width in zip(numbers.starts[1:-1].tolist(), widths.tolist(), strict=True):
        if width % 2:
            raise numbers.error(start, f"expected `machine duration` pairs, found {width} numbers")
        jobs.append(_choices(numbers, start, start + width, range(machine_count)))
    return JobShop(jobs, name=name)


def read_flexible(numbers: Numbers, name: str) -> JobShop:
    if numbers.widths[0] not in (2, 3):
        raise numbers.error(0, "expected the number of jobs and of machines, and perhaps a third number")
    job_count, machine_count = _sizes(numbers)
    position = int(numbers.starts[1])
    line_starts = set(numbers.starts.tolist())
    jobs = []
    for job in range(1, job_count + 1):
        operations = []
        operation_count = numbers.count(position, f"the number of operations of job {job}")
        position += 1
        for _ in range(operation_count):
            stop = position + 1 + 2 * numbers.count(position, f"a number of machines in job {job}")
            if stop > len(numbers.values):
                raise numbers.error(stop, f"the data ends inside job {job}")
            operations.append(_choices(numbers, position + 1, stop, range(1, machine_count + 1)))
            position = stop
        if position not in line_starts:
            raise numbers.error(position, f"the line goes on after the end of job {job}")
        jobs.append(operations)
    if position < len(numbers.values):
        raise numbers.error(position, f"the data goes on after the {job_count} jobs of the header")
    return JobShop(jobs, name=name)


def read_taillard(lines: Sequence[str], name: str) -> list[JobShop]:
    """Each instance has three headed blocks: its sizes, `Times` and `Machines`."""
    headings = [at for at, line in enumerate(lines) if _TAILLARD_HEADING.match(line)]
    blocks = []
    for index, (at, stop) in enumerate(zip(headings, [*headings[1:], len(lines)], strict=False)):
        expected = ("Nb of jobs", "Times", "Machines")[index % 3]
        if not lines[at].strip().lower().startswith(expected.lower()):
            raise InputError(f"line {at + 1}: expected the heading `{expected}`")
        blocks.append(Numbers(lines[at + 1 : stop], at + 2))
    if not blocks or len(blocks) % 3:
        raise InputError(f"line {len(lines)}: the file ends before a `Machines` block")
    shops = []
    for index in range(len(blocks) // 3):
        header, times, machines = blocks[3 * index : 3 * index + 3]
        shape = _sizes(header)
        for block, what in ((times, "Times"), (machines, "Machines")):
            block.require_values(0, shape[0] * shape[1], f"`{what}` of a {shape[0]} by {shape[1]} shop")
        used = machines.indices(np.arange(len(machines.values)), "a machine", 1, shape[1]) - 1
        jobs = np.column_stack([used, times.values]).reshape(*shape, 2).tolist()
        shops.append(JobShop(jobs, name=name if len(blocks) == 3 else f"{name}#{index + 1}"))
    return shops
