"""Large fresh arrays, made from the memory of earlier ones that nobody holds any more.

The system would clear new memory page by page, which takes longer than a step of the games.
"""

import math
import weakref
from collections import deque

import numpy as np

_WORTH_RECYCLING = 2**18


class Recycler:
    """A source of arrays of one shape and type."""

    def __init__(self, shape: tuple[int, ...], dtype: type) -> None:
        self._shape, self._dtype = shape, np.dtype(dtype)
        self._bytes = math.prod(shape) * self._dtype.itemsize
        self._free: deque[memoryview] = deque(maxlen=2)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Recycler, (self._shape, self._dtype)

    def empty(self) -> np.ndarray:
        """An array that nothing else refers to, with anything in it."""
        if self._bytes < _WORTH_RECYCLING:
            return np.empty(self._shape, self._dtype)
        # Unlike a bytearray, NumPy asks for huge pages.
        memory = self._free.pop() if self._free else np.empty(self._bytes, np.uint8).data
        whole = np.frombuffer(memory, self._dtype)  # every view of it keeps it alive
        weakref.finalize(whole, self._free.append, memory)
        return whole.reshape(self._shape)
