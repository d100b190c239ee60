"""Reaches the GPU through CuPy, and turns a Python update rule into CUDA C."""

from collections.abc import Callable
from typing import Any

from hopsolve_api.errors import InputError


def require() -> Any:
    """Return the `cupy` module, or raise if there is no GPU to use."""
    try:
        import cupy

        cupy.cuda.runtime.getDeviceCount()
    except ImportError:
        raise InputError("device is gpu, but CuPy is missing; install the cuda12 or cuda13 extra") from None
    except RuntimeError as error:
        raise InputError(f"device is gpu, but there is no usable GPU: {error}") from None
    return cupy


def _operator(template: str) -> Callable[["Expression", Any], "Expression"]:
    return lambda self, other: Expression(template.format(self, Expression.of(other)))


class Expression:
    """A float in CUDA C. Running a rule on these instead of numbers writes the rule's source."""

    def __init__(self, source: str) -> None:
        self.source = source

    @classmethod
    def of(cls, value: "Expression | float") -> "Expression":
        return value if isinstance(value, Expression) else cls(f"{float(value)}f")

    def __str__(self) -> str:
        return self.source

    __add__ = __radd__ = _operator("({} + {})")
    __mul__ = __rmul__ = _operator("({} * {})")
    __sub__ = _operator("({} - {})")
    __rsub__ = _operator("({1} - {0})")
    minimum = _operator("fminf({}, {})")
    maximum = _operator("fmaxf({}, {})")
