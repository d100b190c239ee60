"""Turns what a caller passed into checked numbers and read-only arrays.

`name` is what an error calls the value. With `forbidding`, a cost may say "never", and is then stored as `inf`.
`None` and `inf` say so, and so does the worst number that a type holds: the highest, or the lowest if `maximizing`.
Inside this module, `worst` is `-inf` or `inf` to match, and `None` without `forbidding`.
"""

import math
import reprlib
import sys
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence, Set
from decimal import Decimal
from numbers import Real
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from hopsolve_api.errors import InputError
from hopsolve_api.objectives import EXACT_LIMIT, int_if_whole

Table = NDArray[np.float64]
Indices = NDArray[np.int64]
Labels = tuple[Hashable, ...]

MAX_COUNT = 10_000_000  # of cities, nodes and the like, so that a mistyped count cannot take all the memory
MAX_MAGNITUDE = 1e100  # squares of values, summed, must stay finite
REAL_DTYPE_KINDS = "biuf"  # NumPy's letters for booleans, integers, unsigned integers and floats

_LISTS = (list, tuple, range)  # made once, as every item of a shop is held against it
_NUMPY_TIMES = (np.datetime64, np.timedelta64)
_LARGEST_INTEGER = 2.0**63  # sys.maxsize, once it is a float
_LARGEST_NUMBERS = (_LARGEST_INTEGER, 2.0**64, sys.float_info.max, math.inf)
_32_BIT_TYPES = (np.int32, np.uint32, np.float32)  # the largest number of a narrower type may well be a real cost


def refuse(wrong: NDArray[np.bool_], values: NDArray[Any], name: str, cause: str) -> None:
    """Raise for the first entry of `values` that is marked `wrong`."""
    if not wrong.any():
        return
    index = np.unravel_index(wrong.argmax(), wrong.shape)
    place = name + "".join(f"[{part}]" for part in index)
    shown = "NaN" if np.isnan(values[index]) else int_if_whole(values[index])
    raise InputError(f"{place} is {shown}, {cause}")


def is_list(value: object) -> bool:
    return isinstance(value, _LISTS) or (isinstance(value, np.ndarray) and value.ndim > 0)


def _refuse_numpy_time(value: object, name: str) -> None:
    """NumPy would pass it off as an integer, in a unit that nobody chose."""
    if isinstance(value, _NUMPY_TIMES):
        raise InputError(
            f"{name} is {value}, a NumPy {type(value).__name__}; "
            'expected a plain number, such as (moment - start) / np.timedelta64(1, "m")'
        )


def number(value: Any, name: str) -> float:
    """A finite number. A whole one is returned as an `int`."""
    _refuse_numpy_time(value, name)
    if not isinstance(value, Real | Decimal):
        raise InputError(f"{name} is {reprlib.repr(value)}, which is not a number")
    if isinstance(value, np.floating):
        value = float(value)  # a narrower type cannot hold the limit that it is compared with
    if not isinstance(value, int) and np.isnan(float(value)):
        raise InputError(f"{name} is NaN, which is not a number")
    if not -MAX_MAGNITUDE <= cast(float, value) <= MAX_MAGNITUDE:
        raise InputError(f"{name} is {reprlib.repr(value)}, beyond the limit of ±{MAX_MAGNITUDE:g}")
    if isinstance(value, int | np.integer) and int(float(value)) != int(value):
        raise InputError(f"{name} is {value}, an integer that a 64-bit float cannot hold exactly; round it")
    return int_if_whole(float(value))


def integer(value: Any, name: str, lowest: int = 1, highest: int = MAX_COUNT) -> int:
    _refuse_numpy_time(value, name)
    is_whole = isinstance(value, int | np.integer) or (isinstance(value, float) and value.is_integer())
    if not is_whole or isinstance(value, bool) or not lowest <= value <= highest:
        raise InputError(f"{name} is {reprlib.repr(value)}; expected an integer from {lowest} to {highest}")
    return int(value)


def flag(value: object, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} is {reprlib.repr(value)}; expected true or false")
    return bool(value)


def _worst(forbidding: bool, maximizing: bool) -> float | None:
    if not forbidding:
        return None
    return -math.inf if maximizing else math.inf


def _never(worst: float) -> list[float]:
    return [math.copysign(largest, worst) for largest in _LARGEST_NUMBERS]


def cost(value: Any, name: str, worst: float = math.inf) -> float:
    """A number, or `inf` for one that says "never"."""
    if value is None:
        return math.inf
    if isinstance(value, np.generic):
        _refuse_numpy_time(value, name)
        value = value.item()
    if isinstance(value, int | float) and abs(value) >= EXACT_LIMIT:
        fits_float = isinstance(value, float) or abs(value) <= sys.float_info.max
        if value == math.inf or (fits_float and float(value) in _never(worst)):
            return math.inf
    return number(value, name)


def _cell_by_cell(value: Any, name: str, depth: int, worst: float | None) -> float | list[Any]:
    """The slow conversion, for input that NumPy does not take as plain numbers. It finds the fault."""
    if depth == 0:
        return number(value, name) if worst is None else cost(value, name, worst)
    if not is_list(value):
        raise InputError(f"{name} is {reprlib.repr(value)}; expected a list")
    items = [_cell_by_cell(item, f"{name}[{index}]", depth - 1, worst) for index, item in enumerate(value)]
    lengths = [len(item) for item in items if isinstance(item, list)]
    for index, length in enumerate(lengths):
        if length != lengths[0]:
            raise InputError(f"{name}[{index}] has {length} values, but {name}[0] has {lengths[0]}")
    return items


def _may_hold_inexact_integers(array: NDArray[Any], value: object, worst: float | None) -> bool:
    """Whether `value`, which NumPy made into `array`, may hold integers that a 64-bit float would round."""
    if array.dtype.kind in "iu":
        if array.size == 0 or max(-int(array.min()), int(array.max())) <= EXACT_LIMIT:
            return False
    elif array.dtype.kind != "f" or isinstance(value, np.ndarray):  # in a list, integers may have been among the floats
        return False
    floats = array.astype(np.float64, copy=False)
    large = floats[np.isfinite(floats) & (np.abs(floats) >= EXACT_LIMIT)]
    return len(large) > 0 if worst is None else not np.isin(large, _never(worst)).all()


def _floats(value: Any, name: str, depth: int, worst: float | None) -> Table:
    """Return a new array of `depth` dimensions."""
    if isinstance(value, Iterator | Set):
        value = list(value)
    is_special_array = isinstance(value, np.ndarray) and type(value) is not np.ndarray  # `np.ma` is slow to import
    if is_special_array and np.ma.is_masked(value):  # type: ignore[no-untyped-call, unused-ignore]
        _refuse_numpy_time(np.asarray(value).flat[0], name)
        value = value.tolist()  # masked entries become None; asarray would expose what is under the mask
    try:
        array = np.asarray(value)
    except ValueError:  # rows of different lengths, which the slow conversion names
        array = np.empty((), object)
    if array.shape == (0,):
        return np.zeros((0,) * depth)
    is_numeric = array.dtype.kind in REAL_DTYPE_KINDS
    if is_numeric and array.ndim == depth and not _may_hold_inexact_integers(array, value, worst):
        floats = np.array(array, np.float64, order="C")
        if worst is not None and array.dtype.type in _32_BIT_TYPES:
            _forbid_worst_of_type(floats, array, worst)
        return floats
    if not is_list(value) and array.ndim > 0:  # a data frame or the like, which only NumPy can take apart
        value = array
    return np.array(_cell_by_cell(value, name, depth, worst), np.float64)


def _forbid_worst_of_type(floats: Table, array: NDArray[Any], worst: float) -> None:
    largest = np.finfo(array.dtype).max if array.dtype.kind == "f" else np.iinfo(array.dtype).max
    is_worst = array >= largest if worst > 0 else array <= -largest
    floats[is_worst] = np.inf


def _checked_and_frozen(array: Table, name: str, worst: float | None) -> Table:
    """Refuse NaN and values that are too large, and make the array read-only."""
    # This test needs no memory, and NaN fails it.
    is_ordinary = array.size == 0 or (array.min() > -_LARGEST_INTEGER and array.max() < _LARGEST_INTEGER)
    if not is_ordinary:
        refuse(np.isnan(array), array, name, "which is not a number")
        outside = np.abs(array) >= _LARGEST_INTEGER
        if worst is not None:
            outside &= array != np.inf
        if worst is not None and outside.any():
            array[np.isin(array, _never(worst))] = np.inf
            outside &= array != np.inf
        if outside.any():
            refuse(outside & (np.abs(array) > MAX_MAGNITUDE), array, name, f"beyond the limit of ±{MAX_MAGNITUDE:g}")
    array.flags.writeable = False
    return array


def vector(value: object, name: str, *, forbidding: bool = False, maximizing: bool = False) -> Table:
    worst = _worst(forbidding, maximizing)
    return _checked_and_frozen(_floats(value, name, depth=1, worst=worst), name, worst)


def matrix(
    value: object,
    name: str,
    *,
    square: bool = False,
    forbidding: bool = False,
    maximizing: bool = False,
    diagonal: bool = True,
) -> Table:
    """A table that is not empty. Without `diagonal`, the numbers there are replaced by 0."""
    worst = _worst(forbidding, maximizing)
    array = _floats(value, name, depth=2, worst=worst)
    if array.size == 0:
        raise InputError(f"{name} is empty")
    if square and array.shape[0] != array.shape[1]:
        raise InputError(f"{name} has {array.shape[0]} rows and {array.shape[1]} columns; it must be square")
    if not diagonal:
        np.fill_diagonal(array, 0)
    return _checked_and_frozen(array, name, worst)


def _not_indices(values: Table, count: int) -> NDArray[np.bool_]:
    outside: NDArray[np.bool_] = (values < 0) | (values >= count) | (values != np.rint(values))
    return outside


def indexed_rows(value: object, name: str, shape: Sequence[int], width: int, worst: float | None) -> Table:
    """Rows of `width` numbers, which begin with an index for each axis of `shape`."""
    array = _floats(value, name, depth=2, worst=worst)
    if len(array) > 0 and array.shape[1] != width:
        raise InputError(f"{name}[0] has {array.shape[1]} values; expected {width}")
    array = _checked_and_frozen(array.reshape(-1, width), name, worst)
    for column, count in enumerate(shape):
        wrong = np.zeros(array.shape, np.bool_)
        wrong[:, column] = _not_indices(array[:, column], count)
        refuse(wrong, array, name, f"but must be an index from 0 to {count - 1}")
    return array


def entries(
    value: object, name: str, shape: Sequence[int], *, forbidding: bool = False, maximizing: bool = False
) -> Table:
    """Rows of `[row, column, value]` inside `shape`."""
    return indexed_rows(value, name, shape, width=3, worst=_worst(forbidding, maximizing))


def pairs(value: object, name: str, shape: Sequence[int]) -> Indices:
    """Rows of `[row, column]` inside `shape`."""
    if value is None:
        value = ()
    array = indexed_rows(value, name, shape, width=2, worst=None).astype(np.int64)
    array.flags.writeable = False
    return array


def indices(value: object, name: str, length: int, count: int) -> Indices:
    """Exactly `length` integers below `count`."""
    array = vector(value, name)
    if len(array) != length:
        raise InputError(f"{name} has {len(array)} values; expected {length}")
    refuse(_not_indices(array, count), array, name, f"but must be an integer from 0 to {count - 1}")
    return array.astype(np.int64)


def repeat(values: Indices) -> tuple[int, int] | None:
    """Two positions that hold the same value, if there are any."""
    order = np.argsort(values, kind="stable")
    repeats = np.flatnonzero(np.diff(values[order]) == 0)
    if len(repeats) == 0:
        return None
    return int(order[repeats[0]]), int(order[repeats[0] + 1])


def require_distinct(values: Indices, name: str, what: str, labels: Labels | None = None) -> None:
    if repeated := repeat(values):
        first, second = repeated
        which = "" if labels is None else f", {labels[values[first]]!r}"
        raise InputError(f"{name}[{first}] and {name}[{second}] have the same {what}{which}")


def labels(value: Any, name: str, count: int) -> Labels | None:
    """None, or exactly `count` distinct names."""
    if value is None:
        return None
    not_a_list = InputError(f"{name} must be a list of names, such as strings or numbers")
    if isinstance(value, str | bytes | set | frozenset):  # text would fall into letters, and a set has no order
        raise not_a_list
    try:
        names = tuple(value.tolist() if isinstance(value, np.ndarray) else value)
        counts = Counter(names)
    except TypeError:
        raise not_a_list from None
    are_texts = set(map(type, names)) == {str}  # the quick answer for most
    if not are_texts and any(isinstance(label, float) and not math.isfinite(label) for label in names):
        raise InputError(f"{name} holds NaN or infinity, which is no name")
    if len(names) != count:
        raise InputError(f"{name} has {len(names)} names; expected {count}")
    if len(counts) < count:
        [(repeated, _)] = counts.most_common(1)
        raise InputError(f"{name} holds {repeated!r} more than once")
    return names
