"""A Numba value that holds one float32 per replica, so that one instruction updates many replicas.

It is an LLVM vector, which compiles to whatever vector instructions the processor has. Arithmetic mixes
lanes with plain numbers. Arrays of lanes have the shape `(rows, LANES)`.
"""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_model

from hopsolve.compiled.jit import F32x2

LANES = 16  # one cache line per neuron
Lanes = Any

VECTOR = ir.VectorType(ir.FloatType(), LANES)
INTEGERS = ir.VectorType(ir.IntType(32), LANES)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, VECTOR)


register_model(_LanesType)(_LanesModel)
LANES_TYPE = _LanesType("lanes")


def zeros(rows: int) -> F32x2:
    """An array of lanes whose rows do not straddle cache lines."""
    memory = np.zeros((rows + 1) * LANES, np.float32)
    skip = -memory.ctypes.data % 64 // 4
    return memory[skip : skip + rows * LANES].reshape(rows, LANES)


def as_lanes(context: Any, builder: Any, value: Any, value_type: Any) -> Any:
    if value_type == LANES_TYPE:
        return value
    scalar = context.cast(builder, value, value_type, types.float32)
    first = builder.insert_element(VECTOR(None), scalar, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, INTEGERS(None))


def address(context: Any, builder: Any, signature: Any, arguments: Any, stride: int) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [builder.mul(index, index.type(stride))]), VECTOR.as_pointer())


def _loader(stride: int) -> Callable[[Any, Any], Lanes]:
    def typed(_: Any, array: Any, index: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return builder.load(address(context, builder, signature, arguments, stride), align=4, typ=VECTOR)

        return (LANES_TYPE(array, index), generate) if array.dtype == types.float32 else None

    return intrinsic(typed)  # type: ignore[no-any-return]


def _store(_: Any, array: Any, row: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lanes = as_lanes(context, builder, arguments[2], value)
        builder.store(lanes, address(context, builder, signature, arguments, LANES), align=4)

    return (types.none(array, row, value), generate) if array.dtype == types.float32 else None


def elementwise(build: Callable[..., Any]) -> Callable[..., Lanes]:
    """Make an intrinsic of one, two or three operands from a function that emits its instructions."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        typed = zip(arguments, signature.args, strict=True)
        return build(builder, *(as_lanes(context, builder, *operand) for operand in typed))

    typers = (
        lambda _, a: (LANES_TYPE(a), generate),
        lambda _, a, b: (LANES_TYPE(a, b), generate),
        lambda _, a, b, c: (LANES_TYPE(a, b, c), generate),
    )
    return intrinsic(typers[build.__code__.co_argcount - 2])  # type: ignore[no-any-return]


def _arithmetic(instruction: str, *operators: Callable[[Any, Any], Any]) -> None:
    apply = elementwise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))
    for python_operator in operators:
        overload(python_operator, jit_options={"forceinline": True})(
            lambda a, b: (lambda a, b: apply(a, b)) if LANES_TYPE in (a, b) else None
        )


_arithmetic("fadd", operator.add, operator.iadd)
_arithmetic("fsub", operator.sub, operator.isub)
_arithmetic("fmul", operator.mul, operator.imul)
_arithmetic("fdiv", operator.truediv, operator.itruediv)

load = _loader(LANES)  # load(array, row)
load_at = _loader(1)  # load_at(flat array, position): any LANES consecutive values
store: Callable[[Any, Any, Lanes], None] = intrinsic(_store)  # store(array, row, value)
splat = elementwise(lambda builder, a: a)
minimum = elementwise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
maximum = elementwise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
# if_negative(a, b, c) is b where a < 0, and c elsewhere.
if_negative = elementwise(lambda builder, a, b, c: builder.select(builder.fcmp_ordered("<", a, VECTOR(None)), b, c))


def _floor(builder: Any, value: Any) -> Any:
    function = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(VECTOR, [VECTOR]), f"llvm.floor.v{LANES}f32"
    )
    return builder.call(function, [value])


def _exp2(builder: Any, power: Any) -> Any:
    bits = builder.fmul(builder.fadd(power, VECTOR([127.0] * LANES)), VECTOR([2.0**23] * LANES))
    return builder.bitcast(builder.fptosi(bits, INTEGERS), VECTOR)


def _log2(builder: Any, value: Any) -> Any:
    bits = builder.sitofp(builder.bitcast(value, INTEGERS), VECTOR)
    return builder.fsub(builder.fmul(bits, VECTOR([2.0**-23] * LANES)), VECTOR([127.0] * LANES))


floor = elementwise(_floor)
# Read off a float's bits: exact at powers of two, straight in between, so within 6%. Powers run from -126.
rough_exp2 = elementwise(_exp2)
rough_log2 = elementwise(_log2)
