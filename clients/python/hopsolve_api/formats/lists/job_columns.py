"""Gathers what holds for a whole job. It may stand on any of the job's rows, or in the sheet of orders."""

from collections.abc import Sequence

import numpy as np

from hopsolve_api.formats.cells.names import Numbering, folded
from hopsolve_api.formats.errors import quoted
from hopsolve_api.formats.lists import time_columns
from hopsolve_api.formats.numbers import Floats
from hopsolve_api.formats.tables.role_table import RoleTable


class JobColumns:
    def __init__(
        self, operations: RoleTable, orders: RoleTable | None, jobs: Numbering, step_keys: Sequence[float]
    ) -> None:
        self.operations = operations
        self.orders = orders
        self.jobs = jobs
        self._own_rows: list[list[int]] = [[] for _ in jobs.labels]  # in the order of their steps
        for index in sorted(range(len(step_keys)), key=step_keys.__getitem__):
            self._own_rows[jobs.indices[index]].append(index)
        names = operations.filled_down("job")
        self.order_names = [folded(names[rows[0]]) for rows in self._own_rows]  # the lines of an order share one
        self.rows_of_order: dict[str, list[int]] = {}
        for index, name in enumerate([] if orders is None else orders.filled_down("job")):
            self.rows_of_order.setdefault(folded(name), []).append(index)

    def table_with(self, role: str) -> RoleTable | None:
        if role in self.operations.columns:
            return self.operations
        return self.orders if self.orders is not None and role in self.orders.columns else None

    def rows(self, table: RoleTable, job: int) -> Sequence[int]:
        """The indices of a job's rows in the operations, or in the orders."""
        if table is self.operations:
            return self._own_rows[job]
        return self.rows_of_order.get(self.order_names[job], ())

    def numbers(self, role: str, values: Floats, default: float, neutral: float | None = None) -> Floats:
        """Return each job's one value, from those of the rows of `table_with(role)`. Later rows may say `neutral`."""
        table = self.table_with(role)
        assert table is not None
        texts = table.texts(role)
        by_row = values.tolist()
        by_job = np.full(len(self.jobs.labels), default, np.float64)
        for job in range(len(by_job)):
            given = [index for index in self.rows(table, job) if texts[index]]
            for index in given:
                if by_row[index] not in (by_row[given[0]], neutral):
                    first = f"{time_columns.role_in_words(role)} {quoted(texts[given[0]])}"
                    cause = f"row {table.row_number(given[0])} gives this job the {first}"
                    raise table.error(index, role, f"{cause}; a job has only one")
            if given:
                by_job[job] = by_row[given[0]]
        return by_job
