"""Lanes as a run of consecutive values of one flat array, for kernels that vectorise along it."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic

from hopsolve.compiled.lanes import INTEGERS, LANES, LANES_TYPE, VECTOR, Lanes, address, as_lanes, elementwise


def _store_at(_: Any, array: Any, position: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        lanes = as_lanes(context, builder, arguments[2], value)
        builder.store(lanes, address(context, builder, signature, arguments, 1), align=4)

    return (types.none(array, position, value), generate) if array.dtype == types.float32 else None


def _gather(_: Any, array: Any, shift: Any, indices: Any, position: Any, last: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def as_integers(at: int) -> Any:
            scalar = context.cast(builder, arguments[at], signature.args[at], types.int32)
            first = builder.insert_element(INTEGERS(None), scalar, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, INTEGERS(None))

        source = context.make_array(array)(context, builder, arguments[0]).data
        listed = context.make_array(indices)(context, builder, arguments[2]).data
        start = builder.gep(listed, [context.cast(builder, arguments[3], position, types.intp)])
        wanted = builder.load(builder.bitcast(start, INTEGERS.as_pointer()), align=4, typ=INTEGERS)
        wanted = builder.add(wanted, as_integers(1))
        wanted = builder.select(builder.icmp_signed("<", wanted, INTEGERS(None)), INTEGERS(None), wanted)
        wanted = builder.select(builder.icmp_signed(">", wanted, as_integers(4)), as_integers(4), wanted)
        gathered = VECTOR(None)
        for lane in map(ir.IntType(32), range(LANES)):
            value = builder.load(builder.gep(source, [builder.extract_element(wanted, lane)]))
            gathered = builder.insert_element(gathered, value, lane)
        return gathered

    is_typed = array.dtype == types.float32 and indices.dtype == types.int32
    return (LANES_TYPE(array, shift, indices, position, last), generate) if is_typed else None


def _shuffle(sources: list[int]) -> Callable[[Lanes, Lanes], Lanes]:
    """Lane `i` of the result is lane `sources[i]` of the two operands, laid end to end."""
    return elementwise(lambda builder, a, b: builder.shuffle_vector(a, b, INTEGERS(sources)))


def shift_up(distance: int) -> Callable[[Lanes, Lanes], Lanes]:
    """Make a function that moves values to higher lanes, and fills the lowest from its second operand."""
    return _shuffle([lane - distance if lane >= distance else LANES + lane for lane in range(LANES)])


def shift_down(distance: int) -> Callable[[Lanes, Lanes], Lanes]:
    """Like `shift_up`, the other way."""
    return _shuffle([lane + distance if lane + distance < LANES else LANES + lane for lane in range(LANES)])


def _spreading(lane: int) -> Callable[[Lanes], Lanes]:
    return elementwise(lambda builder, a: builder.shuffle_vector(a, a, INTEGERS([lane] * LANES)))


def _reduction(combine: Callable[[Any, Any, Any], Any]) -> Callable[[Lanes], float]:
    def typed(_: Any, value: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            lanes = arguments[0]
            distance = LANES // 2
            while distance > 0:
                partners = INTEGERS([lane ^ distance for lane in range(LANES)])
                lanes = combine(builder, lanes, builder.shuffle_vector(lanes, lanes, partners))
                distance //= 2
            return builder.extract_element(lanes, cgutils.int32_t(0))

        return types.float32(value), generate

    return intrinsic(typed)  # type: ignore[no-any-return]


store_at: Callable[[Any, Any, Lanes], None] = intrinsic(_store_at)  # store_at(flat array, position, value)
# gather(array, shift, indices, position, last): lane i is array[clip(shift + indices[position + i], 0, last)].
gather: Callable[[Any, Any, Any, Any, Any], Lanes] = intrinsic(_gather)
lowest_lane = _spreading(0)  # its value, in every lane
highest_lane = _spreading(LANES - 1)
total = _reduction(lambda builder, a, b: builder.fadd(a, b))
greatest = _reduction(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
