"""Settles, by the cells, the columns of a table of operations whose headings leave a doubt."""

from collections.abc import Sequence
from dataclasses import replace

from hopsolve_api.formats.cells import headings, vocabulary
from hopsolve_api.formats.cells.names import folded
from hopsolve_api.formats.cells.texts import TOTAL, filled
from hopsolve_api.formats.errors import quoted
from hopsolve_api.formats.lists import steps, time_columns
from hopsolve_api.formats.reading import Reading
from hopsolve_api.formats.tables import interpret, limits, schemas, uses
from hopsolve_api.formats.tables.interpret import Verdict, Verdicts
from hopsolve_api.formats.tables.role_table import RoleTable

_MACHINE_OR_TIME = ("machine", "duration", "per-piece")
_BESIDE_PIECES = replace(
    schemas.OPERATIONS, limits=(limits.FACTOR, *schemas.OPERATIONS.limits), unknown_numbers=limits.FACTOR
)
_SAMPLED_ROWS = 5000


def settle(table: RoleTable, reading: Reading) -> Verdicts:
    _apply_time_per(table, reading)
    table.drop_totals("job", *(role for role in _MACHINE_OR_TIME if role in table.columns))
    _drop_totals_among_machines(table)
    jobs = table.filled_down("job")
    if "step" not in table.columns:
        _find_step_column(table, jobs, reading)
    verdicts = _settle_steps(table, jobs, reading)
    verdicts |= _settle_lines(table, jobs, verdicts, reading)
    verdicts |= _other_orders_of_steps(table, jobs, verdicts, reading)
    verdicts |= _settle_plants(table, reading)
    verdicts |= _settle_units(table, reading)
    verdicts |= _settle_parts_of_time(table, reading)
    return verdicts | settle_quantity(table, table, reading)


def _apply_time_per(table: RoleTable, reading: Reading) -> None:
    if reading.shop.time_per == "piece" and "duration" in table.columns:
        table.columns["per-piece"] = table.columns.pop("duration")
    elif reading.shop.time_per == "lot" and "per-piece" in table.columns:
        heading = quoted(table.heading_text(table.columns["per-piece"]))
        fix = f"leave out --time-per, or add {interpret.column_flag(table, 'duration', table.columns['per-piece'])}"
        raise table.header_error(f"{heading} is a time per piece, but --time-per says lot; {fix}")


def _drop_totals_among_machines(table: RoleTable) -> None:
    machines = table.texts("machine")
    if totals := set(filter(TOTAL.fullmatch, set(machines))):
        table.drop_total_rows({row for row, name in zip(table.rows, machines, strict=True) if name in totals})


def _columns_called(table: RoleTable, words: Sequence[str], reading: Reading) -> list[int]:
    free = interpret.free_columns(table, reading)
    return [column for column, heading in free.items() if headings.parse(heading).key in words]


def _find_step_column(table: RoleTable, jobs: Sequence[str], reading: Reading) -> None:
    for column in _columns_called(table, vocabulary.NUMBERED_STEP, reading):
        if _could_be_steps(jobs, table.column_cells(column)):
            table.columns["step"] = column
            return


def _could_be_steps(jobs: Sequence[str], cells: Sequence[str]) -> bool:
    """Whether a column has whole numbers, of which none repeats within a job that has several rows."""
    return all(map(str.isdecimal, cells)) and len(set(jobs)) < len(jobs) == len(set(zip(jobs, cells, strict=True)))


def _other_orders_of_steps(table: RoleTable, jobs: Sequence[str], judged: Verdicts, reading: Reading) -> Verdicts:
    """Without steps the rows give the order. But they may be sorted by machine, and numbered under any heading."""
    free = interpret.free_columns(table, reading)
    if not free or "step" in table.chosen:
        return {}
    if "step" in table.columns and steps.plain_numbers(table.texts("step")[:_SAMPLED_ROWS]) is not None:
        return {}
    jobs = (job_names(table) if "line" in table.columns else jobs)[:_SAMPLED_ROWS]
    verdicts = {}
    for column, heading in free.items():
        cells = table.column_cells(column)[:_SAMPLED_ROWS]
        if _says_what_it_is(heading) or not _could_be_steps(jobs, cells):
            continue
        flag = interpret.column_flag(table, "step", column)
        is_reordering = _ranks(jobs, list(map(float, cells))) != _ranks(jobs, range(len(jobs)))
        if column in judged and judged[column].use == "refused":
            verdicts[column] = Verdict("refused", f"{judged[column].detail}; if it numbers the steps, add {flag}")
        elif is_reordering or uses.limit_of(schemas.OPERATIONS, heading, cells) is not None:
            verdicts[column] = Verdict("refused", f"its numbers may be limits, or else the steps, for which add {flag}")
    return verdicts


def _says_what_it_is(heading: str) -> bool:
    schema = schemas.OPERATIONS
    if headings.parse(heading).key in (*vocabulary.MACHINE, *vocabulary.DURATION, *vocabulary.PER_PIECE):
        return True
    is_description = headings.mentions(heading, (*schema.descriptions, "drawing", "sku", "ean"))
    return is_description or schema.column_limit(heading) is not None


def _settle_plants(table: RoleTable, reading: Reading) -> Verdicts:
    """The saws of two plants are two machines."""
    verdicts = {}
    for column in _columns_called(table, vocabulary.PLANT, reading):
        if not interpret.is_fixed_by(table.texts("machine"), table.column_cells(column)):
            verdicts[column] = Verdict("refused", "a machine's name is used in two plants; give each its own name")
    return verdicts


def _settle_steps(table: RoleTable, jobs: Sequence[str], reading: Reading) -> Verdicts:
    """Of `Sequence` and `Operation`, the step is the one whose numbers differ within a job."""
    rivals = _columns_called(table, vocabulary.STEP, reading)
    if not rivals or "step" not in table.columns:
        return {}
    candidates = [table.columns["step"], *rivals]
    numbers_of = {}
    if "step" not in table.chosen:
        for column in candidates:
            cells = table.column_cells(column)
            numbers = steps.plain_numbers(cells)
            if numbers is not None and not interpret.is_fixed_by(jobs, cells):
                numbers_of[column] = numbers
    step = next(iter(numbers_of), table.columns["step"])
    table.columns["step"] = step

    verdicts = {column: Verdict("carried", "it does not change the order of the steps") for column in candidates}
    del verdicts[step]
    for column, numbers in numbers_of.items():
        if column != step and _ranks(jobs, numbers) != _ranks(jobs, numbers_of[step]):
            verdicts[column] = interpret.doubt(table, "step", column)
    return verdicts


def _ranks(jobs: Sequence[str], numbers: Sequence[float]) -> list[int]:
    keys = list(zip(jobs, numbers, strict=True))
    rank_of = {key: rank for rank, key in enumerate(sorted(set(keys)))}
    return [rank_of[key] for key in keys]


def _settle_lines(table: RoleTable, jobs: Sequence[str], judged: Verdicts, reading: Reading) -> Verdicts:
    """A line or a part that differs within an order makes a job of its own, if its steps start afresh."""
    if "line" not in table.chosen:
        table.columns.pop("line", None)
    candidates = _columns_called(table, vocabulary.ORDER_LINE, reading)
    if "job" not in table.chosen:
        candidates += _other_jobs(table, reading)
    for column in candidates:
        if "line" not in table.columns and _lines_that_start_afresh(table, jobs, column):
            table.columns["line"] = column
    if "line" in table.columns:
        jobs = job_names(table)

    verdicts = {}
    may_hide_jobs = _has_alternatives(table, jobs)
    for column in interpret.free_columns(table, reading):
        is_candidate = column in candidates and column not in judged
        if _names_operations(table, column):
            verdicts[column] = Verdict("carried", "it names the operation")
        elif is_candidate and interpret.is_fixed_by(jobs, table.column_cells(column)):
            verdicts[column] = Verdict("carried", "description")
        elif is_candidate or (may_hide_jobs and _separates_routings(table, jobs, column)):
            flag = interpret.column_flag(table, "line", column)
            verdicts[column] = Verdict("refused", f"it differs within a job; if each is a job of its own, add {flag}")
    return verdicts


def _other_jobs(table: RoleTable, reading: Reading) -> list[int]:
    """The columns that could name the jobs too: any sort of order does, such as `Sales order`."""
    key_of = {column: headings.parse(text).key for column, text in interpret.free_columns(table, reading).items()}
    return [column for column, key in key_of.items() if key in vocabulary.JOB or key.endswith(("order", "auftrag"))]


def _names_operations(table: RoleTable, column: int) -> bool:
    is_work_order = headings.parse(table.heading_text(column)).key in vocabulary.WORK_ORDER
    return is_work_order and table.heading("job").key in vocabulary.MANUFACTURING_ORDER


def _has_alternatives(table: RoleTable, jobs: Sequence[str]) -> bool:
    if "step" not in table.columns or not table.spare_columns():
        return False
    return len(set(zip(jobs, table.texts("step"), strict=True))) < len(jobs)


def _separates_routings(table: RoleTable, jobs: Sequence[str], column: int) -> bool:
    """Whether rows that pass for alternatives could be the steps of several parts, which this column names."""
    lines = _lines_that_start_afresh(table, jobs, column)
    return any(len(own_steps) > 1 for own_steps in lines)


def _lines_that_start_afresh(table: RoleTable, jobs: Sequence[str], column: int) -> list[set[float]]:
    """The steps of each line, if some order has several lines and all those of an order begin with the same step."""
    lines = table.column_cells(column)
    if "step" not in table.columns or not all(lines) or interpret.is_fixed_by(jobs, lines):
        return []
    numbers = steps.plain_numbers(table.texts("step"))
    if numbers is None:
        return []
    steps_of: dict[tuple[str, str], set[float]] = {}
    for job, line, number in zip(jobs, lines, numbers, strict=True):
        steps_of.setdefault((job, line), set()).add(number)
    first_steps = {(job, min(own_steps)) for (job, _), own_steps in steps_of.items()}
    return list(steps_of.values()) if len(first_steps) == len(set(jobs)) else []


def job_names(table: RoleTable) -> list[str]:
    jobs = table.filled_down("job")
    if "line" not in table.columns:
        return jobs
    return [f"{job} / {line}" for job, line in zip(jobs, table.filled_down("line"), strict=True)]


def _settle_units(table: RoleTable, reading: Reading) -> Verdicts:
    """A column called `Unit` may hold pieces or kilograms, and one of another name may hold minutes and hours."""
    verdicts = {}
    if "unit" in table.columns and "unit" not in table.chosen and not time_columns.has_units(table.texts("unit")):
        units = set(map(folded, filled(table.texts("unit"))))
        column = table.columns.pop("unit")
        if len(units) > 1 and "quantity" not in table.columns and not units <= set(vocabulary.QUANTITY_UNITS):
            verdicts[column] = Verdict("refused", "its units may be those of the times; write them as s, min, h or d")
    if "setup-unit" in table.columns and not time_columns.has_units(table.texts("setup-unit")):
        del table.columns["setup-unit"]
    _pair_units_with_times(table, reading)
    for column in interpret.free_columns(table, reading):
        cells = table.column_cells(column)
        if time_columns.are_units(cells) and ("unit" not in table.columns or cells != table.texts("unit")):
            fix = f"if all times of a row have them, add {interpret.column_flag(table, 'unit', column)}"
            if "setup" in table.columns and "setup-unit" not in table.columns:
                fix += f", or if only the setup, {interpret.column_flag(table, 'setup-unit', column)}"
            verdicts[column] = Verdict("refused", f"it holds units of time; {fix}")
    return verdicts


def _pair_units_with_times(table: RoleTable, reading: Reading) -> None:
    """Where the setup and the duration each have a column of units on their right, those are theirs."""
    if "setup" not in table.columns or not table.chosen.isdisjoint(("unit", "setup-unit")):
        return
    main = table.columns["per-piece" if "per-piece" in table.columns else "duration"]
    beside = {"unit": main + 1, "setup-unit": table.columns["setup"] + 1}
    possible = {*interpret.free_columns(table, reading), *map(table.columns.get, beside)}
    if all(column in possible and time_columns.has_units(table.column_cells(column)) for column in beside.values()):
        table.columns |= beside


def _settle_parts_of_time(table: RoleTable, reading: Reading) -> Verdicts:
    """A total holds the setup and the pieces already. Beside any other duration, a time per piece leaves a doubt."""
    verdicts = {}
    is_total = _is_total(table)
    if is_total and "setup" in table.columns and "setup" not in table.chosen:
        verdicts[table.columns.pop("setup")] = Verdict("carried", "the total holds it")
    if "duration" in table.columns:
        for column in _columns_called(table, vocabulary.PER_PIECE, reading):
            if is_total or "duration" in table.chosen:
                verdicts[column] = Verdict("carried", "the duration holds it")
            else:
                flags = f"{interpret.column_flag(table, 'duration')} or "
                flags += interpret.column_flag(table, "per-piece", column)
                verdicts[column] = Verdict("refused", f"the table also has a duration, so choose {flags}")
    else:
        for column in _columns_called(table, vocabulary.DURATION, reading):
            verdicts[column] = Verdict("carried", "the duration is worked out from the time per piece")
    return verdicts


def _is_total(operations: RoleTable) -> bool:
    return operations.heading("duration").key in vocabulary.TOTAL_TIME


def settle_quantity(table: RoleTable, operations: RoleTable, reading: Reading) -> Verdicts:
    """A quantity counts only beside a time per piece. `table` is that of the operations, or of their orders."""
    if "per-piece" in operations.columns:
        return _factors(table, reading)
    if "quantity" not in table.columns:
        return {}
    is_one = set(table.texts("quantity")) <= {"", "1"}
    column = table.columns.pop("quantity")
    if is_one or _is_total(operations) or reading.shop.time_per == "lot":
        return {column: Verdict("carried", "the duration is that of the whole quantity")}
    heading = quoted(operations.heading_text(operations.columns["duration"]))
    cause = f"{heading} may be for all pieces or for one; add --time-per lot or --time-per piece"
    return {column: Verdict("refused", cause, "--time-per lot")}


def _factors(table: RoleTable, reading: Reading) -> Verdicts:
    """Beside a time per piece, even a number that all rows share may change the times."""
    verdicts = {}
    for column, heading in interpret.free_columns(table, reading).items():
        cells = table.column_cells(column)
        is_rival = headings.parse(heading).key in (*vocabulary.QUANTITY, *vocabulary.DURATION, *vocabulary.PER_PIECE)
        if is_rival or len(set(cells)) > 1 or not uses.has_values(heading, cells):
            continue
        if uses.limit_of(_BESIDE_PIECES, heading, cells) is limits.FACTOR:
            verdicts[column] = Verdict("refused", limits.FACTOR.reason)
    return verdicts
