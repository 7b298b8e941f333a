"""Small sets as the bits of one integer."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types

from .jit import compiled, intrinsic


@intrinsic
def _ones(typing: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _, builder, __, given: builder.ctpop(given[0])


@intrinsic
def _trailing_zeros(typing: Any, bits: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        return builder.cttz(given[0], context.get_constant(types.boolean, False))

    return types.int64(types.int64), generate


@compiled
def count(bits: int) -> int:
    return _ones(bits)


@compiled
def lowest(bits: int) -> int:
    """The least member of a set; 64 if it is empty."""
    return _trailing_zeros(bits)


@compiled
def only_lowest(bits: int) -> int:
    return bits & -bits  # negating flips every bit above the lowest one


@compiled
def without_lowest(bits: int) -> int:
    return bits & (bits - 1)  # the borrow stops at the lowest one


@compiled
def nth(bits: int, n: int) -> int:
    """The member that has `n` members below it."""
    for _ in range(n):
        bits = without_lowest(bits)
    return lowest(bits)


def bits_of(members: Iterable[int]) -> int:
    return sum(1 << int(member) for member in set(members))


def members_of(bits: int) -> list[int]:
    bits = int(bits)
    return [member for member in range(bits.bit_length()) if bits >> member & 1]


@intrinsic
def nonzero_of_32(typing: Any, flags: Any, start: Any) -> Any:
    """Which of the 32 bytes from `flags[start]` are not zero. They must all be in the array."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, given[0]).data
        lanes = ir.VectorType(ir.IntType(8), 32)
        place = builder.bitcast(builder.gep(data, [given[1]]), lanes.as_pointer())
        found = builder.icmp_unsigned("!=", builder.load(place, align=1), lanes(None))
        return builder.zext(builder.bitcast(found, ir.IntType(32)), ir.IntType(64))

    return types.int64(types.int8[::1], types.int64), generate


def unpacker(length: int, width: int, scale: float) -> Callable[[np.ndarray, int, int], None]:
    """A function `(out, start, word)` that spreads a word over `length` float32 numbers.

    Each is the next `width` bits of the word, times `scale`. It is a few vector instructions,
    where a loop would spend its time on branches.
    """
    per_half = 32 // width

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        out, start, word = given
        data = builder.gep(
            context.make_array(signature.args[0])(context, builder, out).data, [start]
        )
        for first in range(0, length, per_half):
            size = min(per_half, length - first)
            ints, floats = (ir.VectorType(t, size) for t in (ir.IntType(32), ir.FloatType()))
            half = builder.trunc(builder.lshr(word, word.type(first * width)), ints.element)
            lanes = builder.insert_element(ints(None), half, ints.element(0))
            lanes = builder.shuffle_vector(lanes, lanes, ints(None))
            lanes = builder.lshr(lanes, ints([width * lane for lane in range(size)]))
            lanes = builder.sitofp(builder.and_(lanes, ints([2**width - 1] * size)), floats)
            place = builder.bitcast(builder.gep(data, [start.type(first)]), floats.as_pointer())
            builder.store(builder.fmul(lanes, floats([scale] * size)), place, align=4)

    signature = types.void(types.float32[::1], types.int64, types.int64)
    return intrinsic(lambda typing, out, start, word: (signature, generate))
