"""Asking for memory before it is needed.

A batch outgrows the processor's cache, and a game that waits for its own row spends longer on
that than on its rules. So each game sends for the next one's.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types

from .jit import inlined, intrinsic

_CACHE_LINE = 64


@intrinsic
def _prefetch_line(typing: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        pointer, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        to_write, to_keep, is_data = flag(1), flag(3), flag(1)
        builder.call(hint, [builder.inttoptr(given[0], pointer), to_write, to_keep, is_data])

    return types.void(types.int64), generate


@inlined
def prefetch(array: np.ndarray, row: int, start: int, stop: int) -> None:
    """Send for these bytes of `array[row]`. It is only a hint, so they need not exist."""
    address = np.int64(array.ctypes.data) + row * array.strides[0]
    for offset in range(start, stop, _CACHE_LINE):
        _prefetch_line(address + offset)
