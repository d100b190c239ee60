"""Tables with a row for each operation of a job shop."""

import re
from collections import Counter
from collections.abc import Sequence
from difflib import get_close_matches
from itertools import pairwise

import numpy as np

from hopsolve_api.formats.reading import Reading
from hopsolve_api.formats.tables import headings, spelling, times
from hopsolve_api.formats.tables.records import Records, numbered
from hopsolve_api.formats.tables.sheet import Sheet, folded, shown
from hopsolve_api.problems import JobShop
from hopsolve_api.problems.base import counted
from hopsolve_api.problems.fields import Table

_REQUIRED = {"job": headings.JOB, "machine": headings.MACHINE, "duration": headings.DURATION}
_OPTIONAL = {"step": headings.STEP, "release": headings.RELEASE}
_COUNTED = re.compile(r"(\D*)(\d{1,15})")
_OUTLINE = re.compile(r"(\d{1,15})(?:[.,](\d{1,15}))?")
_NO_MACHINE = re.compile(r"[-–—?]+|#?n[/.]?a\.?|none|null|tb[acd]", re.I)
_SEVERAL = re.compile(r"[,;/|+&]| or | and ", re.I)
_MOST_COMPARED = 200


def read(sheet: Sheet, reading: Reading) -> JobShop | None:
    table = Records.find(sheet, _REQUIRED, _OPTIONAL, reading.note)
    if table is None:
        return None
    reading.settle("a table of operations", ("jobshop",), "jobshop")
    table.drop_totals(*_REQUIRED)
    table.note_unused()
    jobs, labels = numbered(table.filled_down("job"), reading.note)
    machines, machine_labels = numbered(table.filled("machine"), reading.note)
    _check_machines(table, machines, machine_labels)
    timed = [role for role in ("duration", "release") if role in table.columns]
    values = times.read(table, *timed)
    for row, at in np.argwhere(values < 0)[:1].tolist():
        raise table.error(at, timed[row], f"a {timed[row]} cannot be negative")
    steps, durations = step_keys(table, jobs), values[0].tolist()
    shop: list[dict[float, dict[int, float]]] = [{} for _ in labels]
    alternative = None
    for at, (job, step, machine) in enumerate(zip(jobs, steps, machines, strict=True)):
        choices = shop[job].setdefault(step, {})
        if choices and table.heading("step").key == "order":
            cause = "the value repeats within a job; call the column `step` if such rows are alternatives, or delete it"
            raise table.error(at, "step", cause)
        if machine in choices:
            cause = f"this step of job {shown(labels[job])} lists {shown(machine_labels[machine])} twice"
            raise table.error(at, "machine", f"{cause}; rows with the same step are alternatives")
        if choices and alternative is None:
            alternative = at
        choices[machine] = durations[at]
    if alternative is not None:
        first = list(zip(jobs, steps, strict=True)).index((jobs[alternative], steps[alternative]))
        rows = f"Rows {table.row_number(first)} and {table.row_number(alternative)}"
        flexible = counted(sum(len(choices) > 1 for job in shop for choices in job.values()), "such step")
        reading.note(f"{rows} have the same job and step, so they are alternatives; the table has {flexible}.")
    return JobShop(
        [[list(job[step].items()) for step in sorted(job)] for job in shop],
        release_times=_releases(table, jobs, steps, values[1]) if "release" in timed else None,
        labels=labels,
        machine_labels=machine_labels,
        name=reading.name,
    )


def _check_machines(table: Records, machines: list[int], labels: list[str]) -> None:
    """Any text makes a machine, so look for what was not meant as one."""
    for machine, name in enumerate(labels):
        if _NO_MACHINE.fullmatch(name):
            fix = "name one, or give a step that needs none a machine of its own, such as `Drying 1`"
            raise table.error(machines.index(machine), "machine", f"{shown(name)} is no machine; {fix}")
    uses = Counter(machines)
    for machine, name in enumerate(labels[:_MOST_COMPARED]):
        doubt = None
        if _SEVERAL.search(name):
            doubt = "for a choice, give each machine a row with the same step"
        elif uses[machine] <= 2:
            others = (other for at, other in enumerate(labels[:_MOST_COMPARED]) if uses[at] >= uses[machine])
            # `Mill A` and `Mill B` are meant to differ.
            stems = {_stem(other): other for other in others if _stem(other) != _stem(name)}
            for close in get_close_matches(_stem(name), stems, 1, 0.75):
                doubt = f"correct it if it means {shown(stems[close])}"
        if doubt:
            row = table.row_number(machines.index(machine))
            table.note(f"{shown(name)} in row {row} is read as one machine of its own; {doubt}.")


def _stem(name: str) -> str:
    return re.sub(r"\d+|\b\w$", "", folded(name[:60])).strip()


def _require_one_order(table: Records, jobs: Sequence[int], texts: Sequence[str], keys: Sequence[float]) -> None:
    """As a decimal, 1.10 is 1.1; in an outline, it follows 1.9."""
    if all(map(str.isdecimal, texts)):
        return
    steps = sorted(
        (jobs[at], keys[at], (int(parts[1]), int(parts[2] or 0)), at)
        for at, text in enumerate(texts)
        if (parts := _OUTLINE.fullmatch(text))
    )
    for (job, key, outline, at), (next_job, next_key, next_outline, next_at) in pairwise(steps):
        if job == next_job and (outline > next_outline or (key == next_key and outline != next_outline)):
            both = f"{shown(texts[next_at])} and {shown(texts[at])} in row {table.row_number(at)}"
            cause = f"the order of {both} depends on whether they are decimals"
            raise table.error(next_at, "step", f"{cause}; give the steps whole numbers")


def step_keys(table: Records, jobs: Sequence[int]) -> Sequence[float]:
    """What orders the rows of a job: the step's number, as in 20 or OP20, or else the order of the rows."""
    if "step" not in table.columns or not any(table.texts("step")):
        return range(len(jobs))
    texts = table.filled("step")
    if all(map(spelling.is_number, set(texts))):
        keys: list[float] = table.numbers("step", doubt="decimal")[0].tolist()
        _require_one_order(table, jobs, texts, keys)
        return keys
    split = [parts for text in texts if (parts := _COUNTED.fullmatch(folded(text)))]
    if len(split) == len(texts) and len({parts[1] for parts in split}) == 1:
        return [int(parts[2]) for parts in split]
    table.note("The steps are not numbered, so they run in the order of their rows.")
    first_at: dict[tuple[int, str], int] = {}
    latest: dict[int, int] = {}
    keys = []
    for at, (job, text) in enumerate(zip(jobs, texts, strict=True)):
        key = first_at.setdefault((job, folded(text)), at)
        if key < latest.get(job, 0):
            cause = f"{shown(text)} could be a later step or an alternative to row {table.row_number(key)}"
            raise table.error(at, "step", f"{cause}; number the steps")
        latest[job] = key
        keys.append(key)
    return keys


def _releases(table: Records, jobs: Sequence[int], steps: Sequence[float], values: Table) -> list[float]:
    """A job has one release, given on any or all of its rows. Its later steps may say 0."""
    texts = table.texts("release")
    given: dict[int, int] = {}
    for at in sorted(range(len(jobs)), key=steps.__getitem__):
        if texts[at]:
            first = given.setdefault(jobs[at], at)
            if values[at] not in (0, values[first]):
                cause = f"row {table.row_number(first)} gives this job the release {shown(texts[first])}"
                raise table.error(at, "release", f"{cause}; a job has only one")
    return [values[given[job]] if job in given else 0 for job in range(max(jobs) + 1)]
