"""Batches of fixed sizes: those that are played, and those that are learnt from.

Dummy decisions fill them up, and own the dummy moves. They are well formed, so only a mean over a
batch needs to know of them. A user's own algorithm is never given any.
"""

import numpy as np
import torch
from torch import Tensor

from ..devices import Kind, filled, sent
from .decisions import INPUT, Decisions
from .padding import fixed_size

Array = np.ndarray
_CPU = torch.device("cpu")


def _dummies(decisions: int, moves: int) -> Array:
    """Each dummy's number of moves, which brings both numbers to fixed sizes."""
    count = fixed_size(decisions + 1) - decisions
    return np.diff(np.arange(count + 1) * (fixed_size(moves + count) - moves) // count)


def minibatch(decisions: Decisions, rows: Array) -> Decisions:
    """These `rows`, and dummies made of the first. The column `weight` gives their mean."""
    moves = decisions.moves_of(torch.from_numpy(rows)).numpy()
    more = _dummies(len(rows), len(moves))
    arrays = (
        np.append(rows, rows[0].repeat(len(more))),
        np.append(moves, moves[0].repeat(more.sum())),
        np.append(decisions.spans[0][rows], more),
        np.array([1 / len(rows), 0], np.float32).repeat([len(rows), len(more)]),
    )
    *places, legal, weight = sent([*map(torch.from_numpy, arrays)], decisions.device)
    batch = decisions.gathered(*places)
    batch.columns |= {"legal": legal, "weight": weight, "choice": batch["choice"] * (weight > 0)}
    batch.dummies = len(more), int(more.sum())
    return batch


class Recording:
    """Decisions laid end to end as they are made. On a CPU they are made in their place."""

    def __init__(self, rows: int = 0) -> None:
        """About so many are to come."""
        self._expected, self._growth, self._ends = rows, 1.0, [0, 0]
        self._parts: tuple[dict[str, Tensor], ...] = {}, {}  # by decision, and by move
        self._in_place: list[Tensor] = []  # columns of the latest batch

    def expect(self, rows: int) -> None:
        """The next batch has so many."""
        self._growth = 1.25 * max(self._expected / max(self._ends[0] + rows, 1), 1)

    def empty(self, name: str, shape: tuple[int, ...], by_move: bool = False) -> Array:
        """The place for a float32 input of the next batch."""
        return self._room(INPUT + name, by_move, (shape, torch.float32), _CPU).numpy()

    def padded(self, batch: Decisions, device: torch.device, dtype: torch.dtype) -> Decisions:
        """The next batch on a `device`, with dummies of zeros, and its inputs in `dtype`."""
        real = batch.real
        more = _dummies(*real)
        dummies = len(more), int(more.sum())
        legal = torch.from_numpy(np.concatenate([batch["legal"].numpy(), more]))
        tensors, places = [], []
        for by_move, part in ((False, batch.columns | {"legal": legal}), (True, batch.moves)):
            for name, rows in part.items():
                shape = real[by_move] + dummies[by_move], *rows.shape[1:]
                tensors.append(rows)
                places.append((name, by_move, (shape, stored_as(name, rows, dtype))))
        if device.type == "cpu":
            self._in_place = [self._room(*place, device) for place in places]
            batch = batch.holding([*map(filled, self._in_place, tensors)])
        else:
            batch = batch.holding(sent(tensors, device, [kind for *_, kind in places]))
        batch.dummies = dummies
        return batch

    def add(self, batch: Decisions) -> None:
        """Any dummies are written too, and later written over."""
        self.expect(len(batch))
        for by_move, part in ((False, batch.columns), (True, batch.moves)):
            for name, rows in part.items():
                if not any(rows is room for room in self._in_place):
                    self._room(name, by_move, (rows.shape, rows.dtype), rows.device).copy_(rows)
        self._ends = [end + count for end, count in zip(self._ends, batch.real, strict=True)]

    def decisions(self) -> Decisions:
        parts = zip(self._parts, self._ends, strict=True)
        return Decisions(*({k: rows[:end] for k, rows in part.items()} for part, end in parts))

    def _room(self, name: str, by_move: bool, kind: Kind, device: torch.device) -> Tensor:
        (rows, *shape), dtype = kind
        start, kept = self._ends[by_move], self._parts[by_move]
        if (old := kept.get(name)) is None or start + rows > old.shape[0]:
            size = int((start + rows) * self._growth)
            kept[name] = torch.empty(size, *shape, dtype=dtype, device=device)
            if old is not None:
                kept[name][:start] = old[:start]
        return kept[name][start : start + rows]


def stored_as(name: str, column: Tensor, dtype: torch.dtype) -> torch.dtype:
    """Only the network's inputs take on its `dtype`."""
    return dtype if name.startswith(INPUT) and column.dtype == torch.float32 else column.dtype
