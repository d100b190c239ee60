"""Settles the columns of a job shop's operations and of its orders. `shop_builder` then makes the problem."""

from hopsolve_api.formats.cells import dates, shop_vocabulary, vocabulary
from hopsolve_api.formats.cells.names import folded
from hopsolve_api.formats.errors import quoted
from hopsolve_api.formats.lists import families, operation_columns
from hopsolve_api.formats.lists.time_columns import role_in_words
from hopsolve_api.formats.reading import Reading
from hopsolve_api.formats.tables import interpret, schemas, uses
from hopsolve_api.formats.tables.interpret import Parts, Verdict, Verdicts
from hopsolve_api.formats.tables.role_table import RoleTable
from hopsolve_api.problems.base import counted

_HIGHEST_SURE_WEIGHT = 10  # larger numbers and fractions may be kilograms
_ROLES_OF_JOBS = ("release", "due", "deadline", "priority", "weight", "predecessor")
_OPTIONAL_ROLES = (*_ROLES_OF_JOBS, "status", "remaining", "fixed-start", "wait", "cooling", "transport")


def settle(table: RoleTable, parts: Parts, reading: Reading) -> Verdicts:
    reading.settle("a table of operations", ("jobshop",), "jobshop")
    verdicts = operation_columns.settle(table, reading)
    verdicts |= _settle_rules(table)
    families.settle(parts, verdicts, reading)
    return verdicts


def _settle_rules(table: RoleTable) -> Verdicts:
    """Take its role from a column that is empty, or whose heading means something else."""
    verdicts = {}
    table.dashes_are_empty.update(_OPTIONAL_ROLES)
    for role in ("due", "deadline"):
        if role in table.columns:
            table.empty_texts[role] = set(filter(dates.is_never, set(table.texts(role))))
    for role in _OPTIONAL_ROLES:
        if role in table.columns and not any(table.texts(role)):
            verdicts[table.columns.pop(role)] = Verdict("carried", "it is empty")
    if "weight" in table.columns and "weight" not in table.chosen:
        if table.heading("weight").unit in shop_vocabulary.MASS_UNITS:
            verdicts[table.columns.pop("weight")] = Verdict("carried", "description")
        elif table.heading("weight").key == "weight" and not _are_small_counts(table.texts("weight")):
            flag = interpret.column_flag(table, "weight")
            cause = f"it may be a mass; if it says how much the job's delay counts, add {flag}"
            verdicts[table.columns.pop("weight")] = Verdict("refused", cause)
    if "remaining" in table.columns and "remaining" not in table.chosen:
        heading = table.heading("remaining")
        if heading.key not in shop_vocabulary.REMAINING_TIME and heading.unit not in vocabulary.SECONDS_IN:
            flag = interpret.column_flag(table, "remaining")
            verdicts[table.columns.pop("remaining")] = Verdict("refused", f"it may hold pieces; if times, add {flag}")
    return verdicts


def _are_small_counts(texts: list[str]) -> bool:
    return {"", *map(str, range(_HIGHEST_SURE_WEIGHT + 1))}.issuperset(text.removesuffix(".0") for text in texts)


def settle_orders(orders: RoleTable, parts: Parts, reading: Reading) -> Verdicts:
    operations = parts.tables[schemas.OPERATIONS.name]
    orders.drop_totals("job")
    planned = set(map(folded, operations.texts("job")))
    if unplanned := [job for job in orders.texts("job") if job and folded(job) not in planned]:
        count = counted(len(unplanned), "order")
        reading.note(f"Sheet {orders.sheet.title!r} has {count} with no operations, such as {quoted(unplanned[0])}.")
    if orders.heading("job").key in vocabulary.PART:
        _require_one_order_each(orders)
    listed = set(map(folded, orders.texts("job")))
    if unlisted := [job for job in dict.fromkeys(operations.texts("job")) if job and folded(job) not in listed]:
        _refuse_lost_zeros(orders, unplanned, unlisted)
        count = counted(len(unlisted), "job")
        reading.note(f"Sheet {orders.sheet.title!r} lacks {count}, such as {quoted(unlisted[0])}; all are planned.")
    verdicts = operation_columns.settle_quantity(orders, operations, reading)
    verdicts |= _settle_rules(orders)
    for role in (*_ROLES_OF_JOBS, "quantity"):
        if role in orders.columns and role in operations.columns:
            reason = f"sheet {operations.sheet.title!r} has a {role_in_words(role)} too; delete or rename one of them"
            is_repeated = {given for given in _given(orders, role) if given[0] in planned} <= _given(operations, role)
            verdict = Verdict("carried", "the operations repeat it") if is_repeated else Verdict("refused", reason)
            verdicts[orders.columns.pop(role)] = verdict
    return verdicts


def _refuse_lost_zeros(orders: RoleTable, unplanned: list[str], unlisted: list[str]) -> None:
    job_without_zeros = {folded(job).lstrip("0"): job for job in unlisted}
    for order in unplanned:
        if job := job_without_zeros.get(folded(order).lstrip("0")):
            cause = f"the operations have no order {quoted(order)}, but have {quoted(job)}"
            fix = "write it alike in both sheets, in cells that are formatted as text"
            raise orders.error(orders.texts("job").index(order), "job", f"{cause}; {fix}")


def _require_one_order_each(orders: RoleTable) -> None:
    seen = set()
    for index, part in enumerate(orders.texts("job")):
        if part and folded(part) in seen:
            fix = f"give each order its own operations, or add {uses.ignore_flag(orders.sheet.title or '')}"
            raise orders.error(index, "job", f"{quoted(part)} is ordered twice, but would be made once; {fix}")
        seen.add(folded(part))


def _given(table: RoleTable, role: str) -> set[tuple[str, str]]:
    cells = zip(table.filled_down("job"), table.texts(role), strict=True)
    return {(folded(job), text) for job, text in cells if text}
