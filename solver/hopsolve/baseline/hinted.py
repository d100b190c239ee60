"""A CP-SAT model that is written together with a solution of it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from ortools.sat.python import cp_model

from hopsolve.baseline import cp_sat
from hopsolve.baseline.integers import as_integers
from hopsolve_api.objectives import EXACT_LIMIT

_LARGEST_SUM = 2**61  # CP-SAT refuses a model whose variables' ranges, or whose costs, could overflow when added up

Conditions = Sequence[cp_model.IntVar]  # literals that must all hold


class Quantity(NamedTuple):
    """An expression with its range, and with its value in the hint."""

    value: cp_model.LinearExpr
    least: int
    most: int
    hint: int

    def plus(self, constant: int) -> "Quantity":
        if constant == 0:
            return self
        return Quantity(self.value + constant, self.least + constant, self.most + constant, self.hint + constant)


class Scaling(NamedTuple):
    """How the costs became the objective."""

    scale: float
    exact: bool


class HintedModel:
    def __init__(self) -> None:
        self.model = cp_model.CpModel()
        self._hints: list[int] = []
        self._ranges = 0  # added up
        self._charged: list[Quantity] = []
        self._prices: list[float] = []

    @property
    def could_overflow(self) -> bool:
        return self._ranges > _LARGEST_SUM

    def variable(self, least: int, most: int, hint: int) -> cp_model.IntVar:
        self._hints.append(hint)
        self._ranges += abs(least) + abs(most)
        return self.model.new_int_var(least, most, "")

    def literal(self, hint: bool) -> cp_model.IntVar:
        self._hints.append(int(hint))
        return self.model.new_bool_var("")

    def quantity(self, least: int, most: int, hint: int) -> Quantity:
        return Quantity(self.variable(least, most, hint), least, most, hint)

    def require(self, rule: cp_model.BoundedLinearExpression, conditions: Conditions = ()) -> None:
        constraint = self.model.add(rule)
        if conditions:
            constraint.only_enforce_if(conditions)

    def greatest(self, quantities: Sequence[Quantity], floor: int) -> Quantity:
        """Return a variable that is no less than the floor or any of the quantities."""
        least = max([floor, *(quantity.least for quantity in quantities)])
        most = max([floor, *(quantity.most for quantity in quantities)])
        hint = max([floor, *(quantity.hint for quantity in quantities)])
        greatest = self.quantity(least, most, hint)
        for quantity in quantities:
            if quantity.most > least:
                self.require(greatest.value >= quantity.value)
        return greatest

    def charge(self, price: float, quantity: Quantity) -> None:
        """Add a cost to the objective."""
        if price > 0:
            self._prices.append(price)
            self._charged.append(quantity)

    def charge_excess(self, price: float, quantity: Quantity, limit: int) -> None:
        if price > 0 and quantity.most > limit:
            self.charge(price, self.greatest([quantity.plus(-limit)], floor=0))

    def minimize_charges(self) -> Scaling:
        if not self._prices:
            return Scaling(1.0, exact=True)
        prices = np.array(self._prices)
        sizes = np.array([max(abs(quantity.least), abs(quantity.most), 1) for quantity in self._charged], np.float64)
        total = float(prices / prices.max() @ sizes)  # of the costs, if the highest price were 1
        scaled = as_integers(prices, EXACT_LIMIT / total)
        if not scaled.exact:  # no bound will be reported, so the objective need not fit a double
            scaled = as_integers(prices, min(_LARGEST_SUM / total, EXACT_LIMIT))._replace(exact=False)
        values = [quantity.value for quantity in self._charged]
        self.model.minimize(cp_model.LinearExpr.weighted_sum(values, scaled.integers.tolist()))
        return Scaling(scaled.scale, scaled.exact)

    def add_hints(self) -> None:
        cp_sat.hint_all(self.model, np.array(self._hints, np.int64))
