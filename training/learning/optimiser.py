"""Adam, or Muon for the matrices and Adam for the rest, on one flat gradient.

Muon's author keeps it from the output layer. Here a policy's head learns better with it.

A small network's step is mostly overhead, and one vector makes it a few calls, one of them the
exchange between ranks. torch's own Muon always works in bfloat16, which many CPUs only emulate.
"""

from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor, nn

_MOMENTUM = 0.9
_SQUARES_AND_DECAY = {"muon": (0.99, 0.05), "adamw": (0.99, 0.05), "adam": (0.999, 0.0)}
_QUINTIC, _ROUNDS = (3.4445, -4.775, 2.0315), 4  # the coefficients of Keller Jordan's Muon
_SMALLEST_SIDE, _NEGLIGIBLE = 8, 1e-12


class _Stack:
    """Matrices that are orthogonalised together. Each lies on its long side, amid zeros."""

    def __init__(self, matrices: Sequence[Tensor]) -> None:
        sides = [sorted(matrix.shape) for matrix in matrices]
        self._all = matrices[0].new_zeros(len(sides), *map(max, zip(*sides, strict=True)))
        lying = (room[:short, :long] for room, (short, long) in zip(self._all, sides, strict=True))
        self.parts = [
            v if v.shape == m.shape else v.T for v, m in zip(lying, matrices, strict=True)
        ]
        # These give each step about the size of Adam's, so one rate serves both.
        self._factors = torch.tensor([[[0.2 * long**0.5]] for _, long in sides]).to(self._all)

    def orthogonalise(self, dtype: torch.dtype) -> None:
        """Bring all singular values near to 1, by Newton-Schulz steps."""
        a, b, c = _QUINTIC
        x = (self._all / torch.linalg.matrix_norm(self._all, keepdim=True).add_(1e-12)).to(dtype)
        for _ in range(_ROUNDS):
            gram = x.bmm(x.mT)
            x = x.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), x, beta=a)
        torch.mul(x, self._factors, out=self._all)


class Optimiser(nn.Module):
    """It is a module so that its state is saved. It leaves frozen and unused weights alone."""

    mean: Tensor
    square: Tensor
    count: Tensor

    def __init__(
        self,
        kind: str,
        weights: Sequence[Tensor],
        owner: nn.Module,
        max_norm: float = 1,
        dtype: torch.dtype = torch.float32,
    ) -> None:
        super().__init__()
        self._max_norm, self._dtype = max_norm or float("inf"), dtype
        self.weights, sizes = list(weights), [weight.numel() for weight in weights]
        self._squares, self._decay = _SQUARES_AND_DECAY[kind]
        self.register_buffer("mean", torch.zeros(sum(sizes), device=weights[0].device))
        self.register_buffer("square", torch.zeros_like(self.mean))
        self.register_buffer("count", torch.zeros((), dtype=torch.int64))
        self._largest_norm, self._work = self.mean.new_zeros(()), torch.zeros_like(self.mean)
        pairs = zip(self._work.split(sizes), weights, strict=True)
        self._parts = [part.view(weight.shape) for part, weight in pairs]

        self._moves, self._stacks = list(self._parts), []
        for places in _matrices(weights, owner) if kind == "muon" else ():
            stack = _Stack(parts := [self._parts[place] for place in places])
            self._stacks.append((stack, parts))
            for place, move in zip(places, stack.parts, strict=True):
                self._moves[place] = move

    def flat(self, gradients: Sequence[Tensor | None]) -> Tensor:
        """The `gradients` as one vector, which holds until the next step."""
        pairs = zip(gradients, self._parts, strict=True)
        given = [torch.zeros_like(part) if g is None else g.to_dense() for g, part in pairs]
        torch._foreach_copy_(self._parts, given)
        return self._work

    @torch.no_grad()
    def step(self, gradient: Tensor, learning_rate: float) -> None:
        """It never waits for a device. So call `check` before the weights are trusted."""
        self._largest_norm = self._largest_norm.maximum(norm := gradient.norm())
        if norm.is_cpu:
            self.check()
        work, count = self._work, int(self.count.add_(1))
        torch.mul(gradient, (self._max_norm / (norm + 1e-12)).clamp(max=1), out=work)
        is_used = torch.stack(torch._foreach_norm(self._parts)) > 0
        self.mean.lerp_(work, 1 - _MOMENTUM)
        self.square.mul_(self._squares).addcmul_(work, work, value=1 - self._squares)
        # With no gradient these would decay into subnormal numbers, on which many CPUs crawl.
        torch.hardshrink(self.mean, _NEGLIGIBLE, out=self.mean)
        self.square.clamp_(min=_NEGLIGIBLE**2)

        work.lerp_(self.mean, _MOMENTUM)
        for stack, parts in self._stacks:
            torch._foreach_copy_(stack.parts, parts)
            stack.orthogonalise(self._dtype)
        bias = (1 - _MOMENTUM**count) ** 2
        torch.mul(self.square, bias / (1 - self._squares**count), out=work)
        work.add_(1e-16 * bias).rsqrt_().mul_(self.mean)

        torch._foreach_mul_(self.weights, (1 - is_used * (learning_rate * self._decay)).unbind())
        torch._foreach_add_(self.weights, self._moves, alpha=-learning_rate)

    def check(self) -> None:
        """Raise if any step so far had a gradient that was not a number."""
        if not float(self._largest_norm) < float("inf"):
            raise FloatingPointError("the loss is no longer a number (NaN)")


def _matrices(weights: Sequence[Tensor], owner: nn.Module) -> list[list[int]]:
    """The places of Muon's weights, in groups of a like size. A CPU pays for the zeros in a stack,
    and any other device only for the number of stacks."""
    lookups = (nn.Embedding, nn.EmbeddingBag)
    tables = {id(part.weight) for part in owner.modules() if isinstance(part, lookups)}
    groups = defaultdict(list)
    for place, weight in enumerate(weights):
        if weight.ndim == 2 and min(weight.shape) >= _SMALLEST_SIDE and id(weight) not in tables:
            short, long = sorted(weight.shape)
            likeness = (short - 1) // 32, (long - 1) // 256
            groups[likeness if weight.is_cpu or long > 1_024 else None].append(place)
    return list(groups.values())
