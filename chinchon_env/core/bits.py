"""Small sets as the bits of one integer."""

from collections.abc import Iterable
from typing import Any

from numba.core import types
from numba.extending import intrinsic

from .jit import compiled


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
    """The least member of a set that is not empty."""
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
    return sum(1 << member for member in set(members))


def members_of(bits: int) -> list[int]:
    bits = int(bits)
    return [member for member in range(bits.bit_length()) if bits >> member & 1]
