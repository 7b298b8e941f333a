"""Saved state as one flat dict of tensors, whose names are paths."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn


def under(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}


def prefixed(prefix: str, tensors: Mapping[str, Tensor]) -> dict[str, Tensor]:
    return {prefix + name: tensor for name, tensor in tensors.items()}


def load_state(module: nn.Module, tensors: Mapping[str, Tensor]) -> None:
    """`load_state_dict`, for a module whose buffers may have grown, as a replay buffer does."""
    for name, buffer in list(module.named_buffers()):
        saved = tensors.get(name, buffer)
        if (buffer.shape, buffer.dtype) != (saved.shape, saved.dtype):
            owner, _, leaf = name.rpartition(".")
            setattr(
                module.get_submodule(owner), leaf, torch.empty_like(saved, device=buffer.device)
            )
    module.load_state_dict(tensors)
