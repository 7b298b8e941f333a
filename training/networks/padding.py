"""A few fixed sizes for batches, whose numbers of decisions and moves change at every call.

oneDNN compiles a kernel for each shape, and MPS keeps a graph for each.
"""

from torch import Tensor, nn

_SMALLEST_STEP = 16
FEWEST_ROWS = 1_024
"""On a CPU, in float32, a smaller batch gains nothing from a fixed size."""


def step_at(count: int) -> int:
    """The distance between the fixed sizes near `count`. There are eight to a doubling."""
    return max(_SMALLEST_STEP, 2 ** count.bit_length() // 16)


def fixed_size(count: int) -> int:
    """The least that holds `count`. Each is a little above a round number, to fit a dummy too."""
    return count + (_SMALLEST_STEP - count) % step_at(count - _SMALLEST_STEP)


def padded(tensor: Tensor) -> Tensor:
    """The `tensor`, with rows of zeros up to a fixed size."""
    if missing := fixed_size(tensor.shape[0]) - tensor.shape[0]:
        return nn.functional.pad(tensor, (0, 0) * (tensor.ndim - 1) + (0, missing))
    return tensor
