"""An even sample of all the episodes that it has been shown, in bounded memory."""

import numpy as np
import torch
from torch import Tensor, nn

from .episodes import Episodes


class Reservoir(nn.Module):
    """Each episode is kept with one chance, which is lowered for old and new alike when it fills.

    It is a module so that it is saved. It holds about `capacity` moves.
    """

    chance: Tensor

    def __init__(self, capacity: int) -> None:
        super().__init__()
        self._capacity = capacity
        self.register_buffer("chance", torch.ones(()))
        for name in Episodes._fields:
            self.register_buffer(name, torch.zeros(0))

    @property
    def episodes(self) -> Episodes | None:
        kept = Episodes(*(self.get_buffer(name).cpu().numpy() for name in Episodes._fields))
        return kept if len(kept.lengths) else None

    def add(self, new: Episodes, rng: np.random.Generator) -> None:
        kept = _thinned(new, float(self.chance), rng)
        if old := self.episodes:
            kept = Episodes.join([old, kept])
        if len(kept.moves) > self._capacity:
            share = 0.9 * self._capacity / len(kept.moves)
            kept, self.chance = _thinned(kept, share, rng), self.chance * share
        for name, column in kept._asdict().items():
            setattr(self, name, torch.from_numpy(column))


def _thinned(episodes: Episodes, share: float, rng: np.random.Generator) -> Episodes:
    return episodes.select(np.flatnonzero(rng.random(len(episodes.lengths)) < share))
