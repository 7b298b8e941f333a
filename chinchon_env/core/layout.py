"""Named, shaped and documented blocks in one flat vector."""

import builtins
from collections import namedtuple
from dataclasses import dataclass
from math import prod
from typing import Any, NamedTuple

import numpy as np
from gymnasium.spaces import Box


class Feature(NamedTuple):
    """A block of a vector, as a game declares it: its `name` and `shape`, what it means (`doc`),
    and the `low` and `high` bounds of its numbers."""

    name: str
    shape: tuple[int, ...]
    doc: str
    low: float = 0.0
    high: float = 1.0


@dataclass(frozen=True)
class Block:
    """Where a feature lies: `vector[block.slice].reshape(block.shape)`.

    Attributes:
        slice: its place in the vector.
        shape: its shape.
        doc: what it means.
        low: the least that its numbers can be.
        high: the most.
    """

    slice: builtins.slice
    shape: tuple[int, ...]
    doc: str
    low: float
    high: float


class Layout:
    """Features laid end to end, as `blocks` by name, in a vector of `size` numbers."""

    def __init__(self, *features: Feature) -> None:
        self.blocks: dict[str, Block] = {}
        self.size = 0
        for name, shape, doc, low, high in features:
            start, self.size = self.size, self.size + prod(shape)
            self.blocks[name] = Block(slice(start, self.size), shape, doc, low, high)

    def starts(self) -> Any:
        """Each block's first index, by name, in a form that compiled code can read."""
        starts = namedtuple("starts", list(self.blocks))  # type: ignore[misc]
        return starts(*(block.slice.start for block in self.blocks.values()))

    def space(self) -> Box:
        """The space of such vectors."""
        low, high = np.empty((2, self.size), np.float32)
        for block in self.blocks.values():
            low[block.slice], high[block.slice] = block.low, block.high
        return Box(low, high, dtype=np.float32)
