"""Writes an update rule as a CUDA C function, by running it on symbols."""

import inspect
from collections.abc import Callable
from typing import Any

from hopsolve.network.rules import Operation


class _Symbol:
    def __init__(self, source: str) -> None:
        self.source = source


def _source(value: _Symbol | float) -> str:
    return value.source if isinstance(value, _Symbol) else f"real({float(value)})"


def _operation(template: str) -> Callable[..., _Symbol]:
    return lambda *operands: _Symbol(template.format(*map(_source, operands)))


for _name, _sign in {"add": "+", "sub": "-", "mul": "*", "truediv": "/"}.items():
    setattr(_Symbol, f"__{_name}__", _operation(f"({{0}} {_sign} {{1}})"))
    setattr(_Symbol, f"__r{_name}__", _operation(f"({{1}} {_sign} {{0}})"))

_OPERATIONS = {
    "minimum": _operation("fmin({}, {})"),
    "maximum": _operation("fmax({}, {})"),
    "clip": _operation("fmin(fmax({}, {}), {})"),
    "if_negative": _operation("({} < 0 ? {} : {})"),
    **{name: _operation(name + "({})") for name in ("floor", "exp", "exp2", "log")},
}


def device_function(factory: Callable[..., Operation], real: str) -> str:
    """The function has the factory's name, and computes in the C type `real`. Several results come as a struct."""
    rule = factory(*(_OPERATIONS[name] for name in inspect.signature(factory).parameters))
    names = list(inspect.signature(rule).parameters)
    value: Any = rule(*map(_Symbol, names))
    returned, result = real, ""
    if isinstance(value, tuple):
        returned, result = f"Results{len(value)}<{real}>", "{" + ", ".join(map(_source, value)) + "}"
    parameters = ", ".join(f"{real} {name}" for name in names)
    return (
        f"__device__ {returned} {factory.__name__}({parameters}) {{\n"
        f"    using real [[maybe_unused]] = {real};\n    return {result or _source(value)};\n}}\n"
    )
