"""Our use of Numba: plain functions for the rules, and cached entry points around them."""

import ctypes
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils, types
from numba.extending import register_jitable

from .cache import KernelCache

F = TypeVar("F", bound=Callable[..., Any])

# Compiled code never allocates, so it does without reference counts.
_FLAGS: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}


def intrinsic(definition: Callable[..., Any]) -> Any:
    """A function that is written as LLVM instructions."""
    return numba.extending.intrinsic(definition)


def compiled(function: F, **options: Any) -> F:
    """Mark a function that kernels, and other such functions, may call."""
    function.jit_options = _FLAGS | options  # type: ignore[attr-defined]
    return cast(F, register_jitable(**_FLAGS | options)(function))


def inlined(function: F) -> F:
    """As `compiled`, for a function in a hot loop that the compiler would rather call."""
    return compiled(function, forceinline=True)


def outlined(function: F) -> F:
    """As `compiled`, for a large function that an `inlined` one calls. Numba would inline it and
    all that it calls, and LLVM would then be deaf to Ctrl-C for seconds on end."""
    return compiled(function, forceinline=False)


def kernel(function: F) -> F:
    """Make an entry point for Python: compiled at first use, cached on disk, free of the GIL."""
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        raise OSError("the games run only as compiled code: unset NUMBA_DISABLE_JIT")
    function.jit_options = _FLAGS  # type: ignore[attr-defined]
    dispatcher = numba.njit(nogil=True, **_FLAGS)(function)
    dispatcher._cache = KernelCache(function)
    return cast(F, dispatcher)


@intrinsic
def zero_bytes(typing: Any, record: Any, start: Any, stop: Any) -> Any:
    """Set a `record`'s bytes from `start` to `stop` to 0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, first, end = arguments
        data = builder.gep(builder.bitcast(address, cgutils.voidptr_t), [first])
        cgutils.memset(builder, data, builder.sub(end, first), 0)

    return types.void(record, types.intp, types.intp), generate


def _array_at(context: Any, builder: Any, kind: Any, data: Any, length: int) -> Any:
    array = context.make_array(kind)(context, builder)
    item = context.get_constant(types.intp, kind.dtype.bitwidth // 8)
    shape = [context.get_constant(types.intp, length)]
    context.populate_array(
        array, data=data, shape=shape, strides=[item], itemsize=item, meminfo=None
    )
    return array._getvalue()


def stack_array(length: int, dtype: type = np.int64) -> Callable[[], np.ndarray]:
    """A function that gives compiled code an unset array, which lasts until its caller returns."""
    kind = types.Array(numba.from_dtype(np.dtype(dtype)), 1, "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = cgutils.alloca_once(builder, ir.ArrayType(context.get_data_type(kind.dtype), length))
        first = cgutils.gep_inbounds(builder, data, 0, 0)
        return _array_at(context, builder, kind, first, length)

    return intrinsic(lambda typing: (kind(), generate))


def linked_array(name: str, array: np.ndarray) -> Callable[[], np.ndarray]:
    """A function that gives compiled code the contents of `array`, for the life of the process.

    Numba will not cache code that uses a large global array, but it does cache a reference to
    a symbol, which each process then points at its own copy. Loaded code keeps that address, so
    after a reload of the caller's module the same memory is filled again.
    """
    kind, length = types.Array(numba.from_dtype(array.dtype), 1, "C"), len(array)
    name = f"{name}_{array.dtype}_{length}"
    if address := binding.address_of_symbol(name):
        ctypes.memmove(address, array.ctypes.data, array.nbytes)
    else:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(array))
        binding.add_symbol(name, array.ctypes.data)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        item = context.get_data_type(kind.dtype)
        data = builder.module.globals.get(name) or ir.GlobalVariable(builder.module, item, name)
        return _array_at(context, builder, kind, data, length)

    return intrinsic(lambda typing: (kind(), generate))
