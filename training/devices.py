"""Where a network runs, and how tensors get there."""

from collections.abc import Sequence
from math import prod

import torch
from torch import Tensor

from chinchon_env.errors import InputError, brief

Kind = tuple[tuple[int, ...], torch.dtype]
_ALIGNMENT = 64
IS_X86 = torch.backends.cpu.get_cpu_capability().startswith("AVX")


def usable_device(name: str) -> torch.device:
    """The device of this `name`, once it has answered."""
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).item()
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        cause = str(error).splitlines()[0][:120]
        raise InputError(f"the device {brief(name)} cannot be used here: {cause}") from None
    return device


def has_bfloat16(device: torch.device) -> bool:
    """Whether it computes in bfloat16 itself. Emulating that is slower than float32."""
    if device.type == "cuda":
        with torch.cuda.device(device):
            return torch.cuda.is_bf16_supported(including_emulation=False)
    if device.type != "cpu" or not torch.backends.mkldnn.is_available():
        return False
    is_native = torch.cpu._is_avx512_bf16_supported() or not IS_X86  # where oneDNN emulates
    return is_native and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def sent(
    tensors: Sequence[Tensor], device: torch.device, kinds: Sequence[Kind] | None = None
) -> list[Tensor]:
    """The `tensors` on a `device`. From the host they go in one copy, which CUDA does not await.

    That copy can also give them other `kinds`, as `filled` does.
    """
    if device.type == "cpu" or not all(tensor.is_cpu for tensor in tensors):
        return [tensor.to(device) for tensor in tensors]
    kinds = kinds or [(tensor.shape, tensor.dtype) for tensor in tensors]
    sizes = [prod(shape) * dtype.itemsize for shape, dtype in kinds]
    rooms = [room for size in sizes for room in (size, -size % _ALIGNMENT)]

    def parts(buffer: Tensor) -> list[Tensor]:
        places = zip(buffer.split(rooms)[::2], kinds, strict=True)
        return [part.view(dtype).view(shape) for part, (shape, dtype) in places]

    is_cuda = device.type == "cuda"
    packed = torch.empty(sum(rooms), dtype=torch.uint8, pin_memory=is_cuda)
    for part, tensor in zip(parts(packed), tensors, strict=True):
        if part.shape == tensor.shape:
            part.copy_(tensor)
        else:
            filled(part, tensor)
    return parts(packed.to(device, non_blocking=is_cuda))


def filled(room: Tensor, tensor: Tensor) -> Tensor:
    """The `room`, with `tensor` in its first rows and zeros in the rest."""
    count = tensor.shape[0]
    if room.dtype == torch.bfloat16:
        room[:count], room[count:] = tensor, 0
    else:  # in a third of the time
        rows = room.numpy()
        rows[:count], rows[count:] = tensor.numpy(), 0
    return room
