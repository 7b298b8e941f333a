"""Some decisions as columns of tensors, and a policy over their legal moves.

Few actions are ever legal, so whatever is known move by move is kept in one flat list of the legal
moves, the first decision's first.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
import torch
from torch import Tensor

from chinchon_env.core.bits import lowest, nonzero_of_32, without_lowest
from chinchon_env.core.jit import kernel

from ..devices import sent

Array = np.ndarray
INPUT = "obs."
"""The prefix of the columns that a network is given. It never sees the others."""


class Decisions:
    """n decisions with m legal moves in all. `decisions[name]` reads or sets a column of n rows.

    Attributes:
        columns: those of n rows, by name.
        moves: those of m rows, of which `action` is always there.
    """

    def __init__(self, columns: dict[str, Tensor], moves: dict[str, Tensor]) -> None:
        self.columns, self.moves = columns, moves
        self.dummies = 0, 0  # decisions and moves, at the end

    @classmethod
    def of_masks(cls, masks: Array) -> Self:
        counts, actions = np.empty(len(masks), np.int64), np.empty(np.count_nonzero(masks), "i8")
        _list_legal(masks, counts, actions)
        return cls({"legal": torch.from_numpy(counts)}, {"action": torch.from_numpy(actions)})

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The decisions of all the `parts`, one after another."""
        return cls(
            {key: torch.cat([part.columns[key] for part in parts]) for key in parts[-1].columns},
            {key: torch.cat([part.moves[key] for part in parts]) for key in parts[-1].moves},
        )

    def __len__(self) -> int:
        return self.columns["legal"].shape[0]

    def __getitem__(self, name: str) -> Tensor:
        return self.columns[name]

    def __setitem__(self, name: str, column: Tensor | Array) -> None:
        self.columns[name] = torch.as_tensor(column, device=self.device)

    @property
    def real(self) -> tuple[int, int]:
        """How many of the decisions, and of the moves, are no dummies."""
        return len(self) - self.dummies[0], len(self.moves["action"]) - self.dummies[1]

    def played(self) -> Array:
        """The real decisions' `actions`, on the host."""
        return self.actions.cpu().numpy()[: self.real[0]]

    @property
    def device(self) -> torch.device:
        """Where the tensors are."""
        return self.columns["legal"].device

    @property
    def inputs(self) -> dict[str, Tensor]:
        """What the network reads: `obs`, or for our scorers, their features."""
        stored = self.stored_inputs().items()
        return {key: v.float() if v.dtype == torch.bfloat16 else v for key, v in stored}

    def stored_inputs(self) -> dict[str, Tensor]:
        """The `inputs`, which may here be in bfloat16."""
        both = (self.columns | self.moves).items()
        return {key.removeprefix(INPUT): value for key, value in both if key.startswith(INPUT)}

    @cached_property
    def rows(self) -> Tensor:
        """[m]: the decision that each legal move belongs to."""
        return torch.repeat_interleave(self["legal"], output_size=len(self.moves["action"]))

    @cached_property
    def starts(self) -> Tensor:
        """[n]: where each decision's legal moves begin."""
        return self["legal"].cumsum(0) - self["legal"]

    @property
    def actions(self) -> Tensor:
        """[n]: the action of each `choice`, which counts among a decision's legal moves."""
        return self.moves["action"][self.starts + self["choice"]]

    @cached_property
    def spans(self) -> tuple[Array, Array]:
        """Each decision's number of moves, and where they end. The host asks the device once."""
        counts = self["legal"].cpu().numpy()
        return counts, counts.cumsum()

    def moves_of(self, rows: Tensor) -> Tensor:
        """Both are on the host."""
        counts, ends = (each[rows.numpy()] for each in self.spans)
        return torch.from_numpy(np.repeat(ends - counts.cumsum(), counts) + np.arange(counts.sum()))

    def select(self, rows: Tensor | Array) -> Self:
        """A copy of the decisions numbered `rows`."""
        rows = torch.as_tensor(rows, device="cpu")
        return self.gathered(*sent([rows, self.moves_of(rows)], self.device))

    def gathered(self, rows: Tensor, moves: Tensor) -> Self:
        return type(self)(
            {key: column.index_select(0, rows) for key, column in self.columns.items()},
            {key: column.index_select(0, moves) for key, column in self.moves.items()},
        )

    def to(self, device: torch.device) -> Self:
        """The same decisions on a `device`."""
        return self.holding(sent([*self.columns.values(), *self.moves.values()], device))

    def holding(self, tensors: Sequence[Tensor]) -> Self:
        """The same names, with these `tensors`: the columns, and then those by move."""
        given, parts = iter(tensors), (self.columns, self.moves)
        return type(self)(*({key: next(given) for key in part} for part in parts))


class LegalPolicy:
    """A softmax over the legal moves of each of n `decisions`, from their [m] `logits`."""

    def __init__(self, logits: Tensor, decisions: Decisions) -> None:
        self.logits, self._decisions = logits, decisions

    @cached_property
    def log_probs(self) -> Tensor:
        """[m]: of every legal move."""
        shifted = self.logits - self.by_move(self.max(self.logits.detach()))
        shifted = shifted.clamp(min=-80)  # so that a logit of -inf has no NaN in its gradient
        return shifted - self.by_move(self.sum(shifted.exp()).log())

    def log_prob(self, choice: Tensor) -> Tensor:
        """[n]: of each decision's `choice`."""
        return self.at(self.log_probs, choice)

    def entropy(self) -> Tensor:
        """[n], in nats."""
        return -self.sum(self.log_probs.exp() * self.log_probs)

    def kl(self, log_probs: Tensor) -> Tensor:
        """[n]: the divergence of this policy from the one with the [m] `log_probs`."""
        return self.sum(self.log_probs.exp() * (self.log_probs - log_probs))

    def sample(self, rng: np.random.Generator) -> Tensor:
        """[n] choices, drawn by their probabilities with the generator `rng`."""
        return self.draw(self.log_probs.detach().exp(), rng)

    def draw(self, weights: Tensor, rng: np.random.Generator) -> Tensor:
        """[n] choices, drawn with `rng` in proportion to [m] `weights`. A 0 is never drawn."""
        if not weights.is_cpu:
            return self._race(weights, rng)
        counts = self._decisions["legal"].numpy()
        choices = np.empty_like(counts)
        _draw(weights.numpy(), counts, 1 - rng.random(len(counts), np.float32), choices)
        return torch.from_numpy(choices)

    def _race(self, weights: Tensor, rng: np.random.Generator) -> Tensor:
        """A draw that needs no wait for the device: the move whose clock rings first, where each
        runs at the rate of its weight."""
        times = rng.standard_exponential(len(weights), np.float32).clip(min=1e-12)
        speeds = weights / sent([torch.from_numpy(times)], weights.device)[0]
        starts = self._decisions.starts
        places = torch.arange(len(weights), device=weights.device) - self.by_move(starts)
        winners = places * (speeds == self.by_move(self.max(speeds)))
        return self.max(winners.float()).long()

    def at(self, values: Tensor, choice: Tensor) -> Tensor:
        """From [m] `values` to [n]: that of each decision's `choice`."""
        return values.index_select(0, self._decisions.starts + choice)

    def sum(self, values: Tensor) -> Tensor:
        """From [m] `values` to [n]: their sum over each decision's legal moves."""
        return values.new_zeros(len(self._decisions)).scatter_add(0, self._decisions.rows, values)

    def max(self, values: Tensor) -> Tensor:
        """From [m] `values` to [n]: the greatest of each decision's."""
        least = values.new_full([len(self._decisions)], -torch.inf)
        return least.scatter_reduce(0, self._decisions.rows, values, "amax")

    def by_move(self, values: Tensor) -> Tensor:
        """From [n] `values` to [m]: each decision's, for each of its legal moves."""
        return values.index_select(0, self._decisions.rows)


@kernel
def _list_legal(masks: Array, counts: Array, actions: Array) -> None:
    found, width = 0, masks.shape[1]
    for row in range(len(masks)):
        before = found
        for start in range(0, width - 31, 32):
            allowed = nonzero_of_32(masks[row], start)
            while allowed:
                actions[found], allowed = start + lowest(allowed), without_lowest(allowed)
                found += 1
        for action in range(width - width % 32, width):
            if masks[row, action]:
                actions[found] = action
                found += 1
        counts[row] = found - before


@kernel
def _draw(weights: Array, counts: Array, shares: Array, choices: Array) -> None:
    start = 0
    for row in range(len(counts)):
        own = weights[start : start + counts[row]]
        aim, choice, total = shares[row] * sum(own, np.float32(0)), 0, own[0]
        while total < aim and choice + 1 < len(own):
            choice += 1
            total += own[choice]
        choices[row] = choice
        start += len(own)
