"""The CUDA source of every kernel, and the types of their arguments."""

import re
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from hopsolve.network import rules
from hopsolve.network.gpu.tracing import device_function

OPTIONS = ("--std=c++17",)
WARP = 32

_FILES = ("products", "spins", "dense_spins", "chains", "priced", "sinkhorn")
_RULES: dict[str, tuple[Any, ...]] = {
    "float": (
        rules.spin, rules.chain_sum, rules.chain_output, rules.chain_price,
        rules.matrix_drive, rules.matrix_rate, rules.matrix_neuron, rules.matrix_price,
    ),
    "double": (rules.sigmoid, rules.price_move),
}  # fmt: skip
_TYPES = {
    "float": np.float32, "float2": np.float32, "float4": np.float32, "double": np.float64, "int8": np.int8,
    "int": np.int32, "unsigned": np.uint32, "uint2": np.uint32, "int64": np.int64,
}  # fmt: skip


class Parameter(NamedTuple):
    name: str
    type: Any  # of the number, or of the array's elements
    is_array: bool


@cache
def source() -> str:
    common, *kernels = (files(__package__).joinpath(f"{name}.cu").read_text() for name in ("common", *_FILES))
    traced = "".join(device_function(factory, real) for real, factories in _RULES.items() for factory in factories)
    return "\n".join([common, f"namespace rules {{\n{traced}}}\n", *kernels])


@cache
def kernels() -> dict[str, list[Parameter]]:
    """CUDA checks no argument, so launches are checked against the declarations."""
    declarations = re.findall(r"^KERNEL(?:_OF\(\w+\))? (\w+)\((.*?)\)", source(), re.MULTILINE | re.DOTALL)
    return {name: [_parameter(text) for text in listed.split(",")] for name, listed in declarations}


def _parameter(declaration: str) -> Parameter:
    element, name = (word for word in re.findall(r"\w+", declaration) if word != "const")
    return Parameter(name, _TYPES[element], "*" in declaration)
