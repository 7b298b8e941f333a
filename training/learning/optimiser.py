"""Adam, or Muon for the matrices and Adam for the rest, on one flat gradient.

Muon's author keeps it from the output layer. Here a policy's head learns better with it.

A small network's step is mostly overhead, and one vector makes it a few calls, one of them the
exchange between ranks. torch's own Muon works in bfloat16, which many CPUs only emulate.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

_MOMENTUM = 0.9
_SQUARES_AND_DECAY = {"muon": (0.99, 0.05), "adamw": (0.99, 0.05), "adam": (0.999, 0.0)}
_QUINTIC, _ROUNDS = (3.4445, -4.775, 2.0315), 4  # the coefficients of Keller Jordan's Muon
_SMALLEST_SIDE = 8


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


class Optimiser(nn.Module):
    """It is a module so that its state is saved. It leaves frozen and unused weights alone."""

    mean: Tensor
    square: Tensor
    count: Tensor

    def __init__(
        self, kind: str, weights: Sequence[Tensor], owner: nn.Module, max_norm: float = 1
    ) -> None:
        super().__init__()
        self._max_norm = max_norm or float("inf")
        self.weights, self._sizes = list(weights), [weight.numel() for weight in weights]
        self._squares, self._decay = _SQUARES_AND_DECAY[kind]
        lookups = (nn.Embedding, nn.EmbeddingBag)
        tables = {id(part.weight) for part in owner.modules() if isinstance(part, lookups)}
        self._matrices = [
            place
            for place, weight in enumerate(weights if kind == "muon" else ())
            if weight.ndim == 2 and min(weight.shape) >= _SMALLEST_SIDE and id(weight) not in tables
        ]
        self.register_buffer("mean", torch.zeros(sum(self._sizes), device=weights[0].device))
        self.register_buffer("square", torch.zeros_like(self.mean))
        self.register_buffer("count", torch.zeros((), dtype=torch.int64))
        self._largest_norm = self.mean.new_zeros(())

    def flat(self, gradients: Sequence[Tensor | None]) -> Tensor:
        pairs = zip(gradients, self.weights, strict=True)
        parts = (torch.zeros_like(w) if g is None else g.to_dense() for g, w in pairs)
        return torch.cat([part.flatten().float() for part in parts])

    @torch.no_grad()
    def step(self, gradient: Tensor, learning_rate: float) -> None:
        """It never waits for a device. So call `check` before the weights are trusted."""
        self._largest_norm = self._largest_norm.maximum(norm := gradient.norm())
        if norm.is_cpu:
            self.check()
        gradient = gradient * (self._max_norm / (norm + 1e-12)).clamp(max=1)
        count = int(self.count.add_(1))
        self.mean.lerp_(gradient, 1 - _MOMENTUM)
        self.square.lerp_(gradient.square(), 1 - self._squares)

        spread = (self.square / (1 - self._squares**count)).add_(1e-16).sqrt_()
        moves = self._parts(self.mean.div(1 - _MOMENTUM**count).div_(spread))
        ahead = self._parts(gradient.lerp(self.mean, _MOMENTUM))
        for place in self._matrices:
            # The factor gives the step about the size of Adam's, so one rate serves both.
            moves[place] = _orthogonalised(ahead[place]) * (0.2 * max(ahead[place].shape) ** 0.5)
        is_used = torch.stack(torch._foreach_norm(self._parts(gradient))) > 0
        torch._foreach_mul_(self.weights, (1 - is_used * (learning_rate * self._decay)).unbind())
        torch._foreach_add_(self.weights, moves, alpha=-learning_rate)

    def check(self) -> None:
        """Raise if any step so far had a gradient that was not a number."""
        if not float(self._largest_norm) < float("inf"):
            raise FloatingPointError("the loss is no longer a number (NaN)")

    def _parts(self, vector: Tensor) -> list[Tensor]:
        parts = zip(vector.split(self._sizes), self.weights, strict=True)
        return [part.view(weight.shape) for part, weight in parts]
