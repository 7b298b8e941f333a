"""Where a network runs, and how tensors get there."""

from collections.abc import Sequence
from itertools import accumulate

import torch
from torch import Tensor

from chinchon_env.errors import InputError, brief

_ALIGNMENT = 64


def usable_device(name: str) -> torch.device:
    """The device of this `name`, once it has answered."""
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        cause = str(error).splitlines()[0][:120]
        raise InputError(f"the device {brief(name)} cannot be used here: {cause}") from None
    return device


def sent(tensors: Sequence[Tensor], device: torch.device) -> list[Tensor]:
    """The `tensors` on a `device`. From the host they go in one copy, which CUDA does not await."""
    if device.type == "cpu" or not all(tensor.is_cpu for tensor in tensors):
        return [tensor.to(device) for tensor in tensors]
    rooms = (tensor.nbytes + -tensor.nbytes % _ALIGNMENT for tensor in tensors)
    *starts, size = accumulate(rooms, initial=0)

    def parts(buffer: Tensor) -> list[Tensor]:
        places = zip(starts, tensors, strict=True)
        return [buffer[at : at + t.nbytes].view(t.dtype).view(t.shape) for at, t in places]

    packed = torch.empty(size, dtype=torch.uint8)
    for part, tensor in zip(parts(packed), tensors, strict=True):
        part.copy_(tensor)
    return parts(packed.to(device, non_blocking=device.type == "cuda"))
