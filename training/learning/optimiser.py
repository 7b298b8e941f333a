"""Muon for the hidden layers and Adam for the rest, on one flat copy of the weights.

A small network's step is mostly overhead, and one vector makes it a few calls, one of them the
exchange between ranks. torch's own Muon works in bfloat16, which many CPUs only emulate.
"""

import torch
from torch import Tensor, nn

_MOMENTUM, _SQUARES, _DECAY, _MAX_NORM = 0.9, 0.99, 0.05, 1.0
_QUINTIC, _ROUNDS = (3.4445, -4.775, 2.0315), 4  # the coefficients of Keller Jordan's Muon
_SMALLEST_HIDDEN = 8


def _orthogonalised(matrix: Tensor) -> Tensor:
    """Nearly the closest matrix whose singular values are all 1, by Newton-Schulz steps."""
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    a, b, c = _QUINTIC
    x = matrix / (matrix.norm() + 1e-12)
    for _ in range(_ROUNDS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class Optimiser:
    def __init__(self, network: nn.Module) -> None:
        self._parameters = list(network.parameters())
        self.weights = nn.utils.parameters_to_vector(self._parameters).detach()
        for parameter, part in zip(self._parameters, self._parts(self.weights), strict=True):
            parameter.data = part
        self.state = {
            "mean": torch.zeros_like(self.weights),
            "square": torch.zeros_like(self.weights),
            "count": torch.zeros((), dtype=torch.int64),
        }

    def gradient(self, loss: Tensor) -> Tensor:
        parts = torch.autograd.grad(loss, self._parameters, materialize_grads=True)
        return torch.cat([part.flatten() for part in parts])

    def step(self, gradient: Tensor, learning_rate: float) -> None:
        norm = float(gradient.norm())
        if not norm < float("inf"):
            raise FloatingPointError("the loss is no longer a number")
        gradient = gradient * min(1, _MAX_NORM / (norm + 1e-12))
        mean, square, count = (
            self.state["mean"],
            self.state["square"],
            int(self.state["count"].add_(1)),
        )
        mean.lerp_(gradient, 1 - _MOMENTUM)
        square.lerp_(gradient.square(), 1 - _SQUARES)

        move = mean / (1 - _MOMENTUM**count) / ((square / (1 - _SQUARES**count) + 1e-16).sqrt())
        ahead = gradient.lerp(mean, _MOMENTUM)
        for part, direction in zip(self._parts(move), self._parts(ahead), strict=True):
            if part.ndim == 2 and min(part.shape) >= _SMALLEST_HIDDEN:
                # The factor gives the step about the size of Adam's, so one rate serves both.
                torch.mul(_orthogonalised(direction), 0.2 * max(part.shape) ** 0.5, out=part)
        self.weights.mul_(1 - learning_rate * _DECAY).sub_(move, alpha=learning_rate)

    def _parts(self, vector: Tensor) -> list[Tensor]:
        parts = vector.split([parameter.numel() for parameter in self._parameters])
        return [part.view_as(like) for part, like in zip(parts, self._parameters, strict=True)]
