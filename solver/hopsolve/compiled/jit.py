"""Compiles kernels with Numba, for the types in their annotations, as their module is imported.

So no solve compiles on its clock, and an argument of the wrong type is an error, not a second compilation.
"""

import hashlib
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast, get_args, get_origin, get_type_hints

import numba
import numpy as np
from numba.core import typeinfer, types
from numba.core.dispatcher import Dispatcher
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from hopsolve.compiled.kernel_cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

F64 = Annotated[NDArray[np.float64], "float64", 1]
F64x2 = Annotated[NDArray[np.float64], "float64", 2]
F64x2View = Annotated[NDArray[np.float64], "float64", 2, "readonly"]
F32 = Annotated[NDArray[np.float32], "float32", 1]
F32x2 = Annotated[NDArray[np.float32], "float32", 2]
I64 = Annotated[NDArray[np.int64], "int64", 1]
I32 = Annotated[NDArray[np.int32], "int32", 1]
I32x2 = Annotated[NDArray[np.int32], "int32", 2]
U32 = Annotated[NDArray[np.uint32], "uint32", 1]
U64 = Annotated[NDArray[np.uint64], "uint64", 1]
I8 = Annotated[NDArray[np.int8], "int8", 1]
I8x2 = Annotated[NDArray[np.int8], "int8", 2]
Flags = Annotated[NDArray[np.bool_], "bool", 1]

# Casts for kernels. An unsigned index is faster, as Numba need not check whether it counts from the end.
i64 = cast(Callable[[Any], int], np.int64)
u64 = cast(Callable[[Any], int], np.uint64)
u32 = cast(Callable[[Any], int], np.uint32)

lowest_bit = cast(Callable[[int], int], trailing_zeros)  # the number of a word's lowest set bit

_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}
_INTRINSICS = [str(Path(__file__).with_name(name)) for name in ("lanes.py", "runs.py")]


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It runs without the GIL, and is cached on disk."""
    return _compile(function)


def loop_kernel(function: Function) -> Function:
    """Like `kernel`, for a hot loop that makes no arrays. It keeps no reference counts, which are slow."""
    return _compile(function, _nrt=False)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call. It makes no arrays."""
    return _for_kernels(function)


def inlined(function: Function) -> Function:
    """Like `helper`, for a small function that is worth copying into each caller."""
    return _for_kernels(function, forceinline=True)


def _for_kernels(function: Function, **options: bool) -> Function:
    dispatcher = numba.njit(function, _nrt=False, no_cpython_wrapper=True, **_OPTIONS, **options)
    find_template = dispatcher.get_call_template

    def without_literals(arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
        """Numba would compile it again for each constant argument, as for a counter that starts at 0."""
        plain_keywords = {name: types.unliteral(keyword) for name, keyword in keywords.items()}
        return find_template(tuple(map(types.unliteral, arguments)), plain_keywords)

    dispatcher.get_call_template = without_literals
    return cast(Function, dispatcher)


def _compile(function: Function, **options: bool) -> Function:
    hints = get_type_hints(function, include_extras=True)
    signature = tuple(_numba_type(hints[name]) for name in inspect.signature(function).parameters)
    parts = [*map(_digest, [__file__, *_INTRINSICS]), *map(_field_names, hints.values()), *_included(function)]
    sources = hashlib.sha256(b"\n".join(parts)).digest()
    dispatcher = numba.njit(function, **_OPTIONS, **options)
    if not numba.config.DISABLE_JIT:
        dispatcher._cache = KernelCache(function, sources)
        with typeinfer.register_dispatcher(dispatcher):  # so that a kernel may call itself
            dispatcher.compile(signature)
        dispatcher.disable_compile()
    return cast(Function, dispatcher)


def _numba_type(hint: Any) -> Any:
    if hint in _SCALARS:
        return _SCALARS[hint]
    if get_origin(hint) is Annotated:
        _, element, dimensions, *readonly = get_args(hint)
        return types.Array(numba.from_dtype(np.dtype(element)), dimensions, "C", readonly=bool(readonly))
    members = [_numba_type(member) for member in get_type_hints(hint, include_extras=True).values()]
    return types.BaseTuple.from_types(members, hint)


def _included(function: Any) -> Iterator[bytes]:
    """Yield a digest of each source file, and the value of each constant, that is compiled into a function."""
    yield _digest(function.__code__.co_filename)
    for used in _globals_used(function):
        if isinstance(used, Dispatcher) and used.py_func is not function:
            yield from _included(used.py_func)
        elif isinstance(used, int | float | str | tuple):
            yield repr(used).encode()
        elif isinstance(used, np.ndarray):
            yield used.tobytes()
        elif isinstance(used, type) and issubclass(used, tuple):
            yield _field_names(used)


def _globals_used(function: Any) -> Iterator[object]:
    """Yield what the function's names stand for in its own module, and in the package's modules that it names."""
    names = function.__code__.co_names
    for name in names:
        used = function.__globals__.get(name)
        if inspect.ismodule(used) and used.__name__.startswith("hopsolve"):
            yield from (vars(used).get(attribute) for attribute in names)
        else:
            yield used


def _field_names(hint: Any) -> bytes:
    """The order of a named tuple's fields, and of theirs. Numba's signature shows only their types."""
    if not hasattr(hint, "_fields"):
        return b""
    return repr(hint._fields).encode() + b"".join(map(_field_names, get_type_hints(hint).values()))


@cache
def _digest(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()
