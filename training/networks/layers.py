"""The layers of our networks, and their quickest route on a CPU.

For float32, torch calls MKL, which leaves an AMD core's AVX-512 unused, and then it goes over the
result again for the bias and the ReLU. oneDNN does all three at once, on any x86 core. But it
compiles a kernel for each new shape, so it gets only the batches of a fixed size.
"""

from typing import Any

import torch
from torch import Tensor, nn

from ..devices import IS_X86
from .padding import FEWEST_ROWS, fixed_size

_HAS_ONEDNN = IS_X86 and torch.backends.mkldnn.is_available()
_TAKES_BFLOAT16 = _HAS_ONEDNN and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def dense(
    layer: nn.Module, inputs: Tensor, added: Tensor | None = None, *, relu: bool = False
) -> Tensor:
    """`layer(inputs)`, plus anything `added`, and then perhaps a ReLU."""
    if not _suit_onednn(layer, inputs):
        outputs = layer(inputs) if added is None else layer(inputs) + added
        return outputs.relu_() if relu else outputs
    operands: tuple[Any, ...] = inputs, layer.weight, layer.bias, added
    if torch.is_autocast_enabled("cpu"):
        operands = tuple(each if each is None else each.bfloat16() for each in operands)
    fused: Any = _Fused.apply if torch.is_grad_enabled() else _fused
    return fused(*operands, relu)


def _suit_onednn(layer: nn.Module, inputs: Tensor) -> bool:
    """Not while torch traces or transforms the network, nor if a user has changed the layer."""
    if torch.compiler.is_compiling() or torch.jit.is_tracing() or not _HAS_ONEDNN:
        return False
    rows, is_cast = inputs.shape[0], torch.is_autocast_enabled("cpu")
    return (
        (inputs.is_cpu and inputs.ndim > 1 and FEWEST_ROWS <= rows == fixed_size(rows))
        and (type(layer) is nn.Linear and layer.weight.dtype == torch.float32)
        and not (layer._forward_hooks or layer._forward_pre_hooks)
        and bool(torch.backends.mkldnn.enabled)
        and not torch._C._are_functorch_transforms_active()
        and (not is_cast or (_TAKES_BFLOAT16 and torch.get_autocast_dtype("cpu") == torch.bfloat16))
    )


def _fused(inputs: Tensor, weight: Tensor, bias: Any, added: Any, relu: bool) -> Tensor:
    linear = torch.ops.mkldnn._linear_pointwise
    if added is None:
        return linear.default(inputs, weight, bias, "relu" if relu else "none", [], "")
    outputs = linear.binary(inputs, added, weight, bias, "add")
    return outputs.relu_() if relu else outputs


class _Fused(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, weight: Tensor, bias: Any, added: Any, relu: bool
    ) -> Tensor:
        outputs = _fused(inputs, weight, bias, added, relu)
        ctx.save_for_backward(inputs, weight, outputs if relu else None)
        return outputs

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, weight, outputs = ctx.saved_tensors
        if outputs is not None:
            gradient = torch.ops.aten.threshold_backward.default(gradient, outputs, 0)
        wanted, given, rows = ctx.needs_input_grad, gradient.flatten(0, -2), inputs.flatten(0, -2)
        is_wide = weight.shape[1] > weight.shape[0]  # MKL is quickest with the longer side last
        return (
            gradient @ weight if wanted[0] else None,
            (given.T @ rows if is_wide else (rows.T @ given).T) if wanted[1] else None,
            given.sum(0) if wanted[2] else None,
            gradient if wanted[3] else None,
            None,
        )


class TwoLayers(nn.Sequential):
    def __init__(self, inputs: int, width: int) -> None:
        relu = nn.ReLU(inplace=True)
        super().__init__(nn.Linear(inputs, width), relu, nn.Linear(width, width), relu)

    def forward(self, inputs: Tensor, added: Tensor | None = None) -> Tensor:
        """Anything `added` joins the first layer's sums."""
        first, _, second, _, *others = self
        hidden = dense(second, dense(first, inputs, added, relu=True), relu=True)
        for layer in others:
            hidden = layer(hidden)
        return hidden


def output_layer(inputs: int, outputs: int) -> nn.Linear:
    """It starts near zero, so that the first policy is nearly uniform."""
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, std=0.01)
    nn.init.zeros_(layer.bias)
    return layer


def silent_layer(inputs: int, outputs: int) -> nn.Linear:
    """It starts at zero, so that a trained network plays as before when it is given this one."""
    layer = nn.Linear(inputs, outputs, bias=False)
    nn.init.zeros_(layer.weight)
    return layer
