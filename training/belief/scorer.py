"""The network of a belief: how well an imagined game fits the moves that were seen.

Its score stands for log(chance of that game / its chance under uniform dealing), up to a constant.
"""

from collections.abc import Callable, Mapping
from importlib import import_module
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from chinchon_env.errors import InputError
from chinchon_env.spec.game import Game

from ..kits import kit_of
from ..networks.layers import TwoLayers, output_layer

Array = np.ndarray
_WIDTH = 32


class Evidence(NamedTuple):
    """What a belief reads of a game."""

    write: Callable[[Array, Array, Array], int]
    size: int
    cards: tuple[str, ...]
    """The names of the columns of `other_hands` in the game's full-information vector."""


class WorldScorer(nn.Module):
    """One small network scores each card in the other hands, and the scores add up.

    It starts at 0 for every game, which is uniform dealing.
    """

    def __init__(self, game: Game) -> None:
        super().__init__()
        if not (evidence := kit_of(game.name).evidence):
            raise InputError(f"there is no belief for {game.name}")
        self._write, self._size, self.cards = import_module(evidence).EVIDENCE
        self.hands = game.state.blocks["other_hands"].slice
        self.layers = nn.Sequential(TwoLayers(self._size, _WIDTH), last := output_layer(_WIDTH, 1))
        nn.init.zeros_(last.weight)

    @classmethod
    def of(cls, game: Game, weights: Mapping[str, Tensor], path: Path) -> Self:
        """The scorer of `game` with the `weights` that are stored at `path`."""
        with torch.random.fork_rng(devices=[]):
            scorer = cls(game)
        shapes = [{k: v.shape for k, v in each.items()} for each in (weights, scorer.state_dict())]
        if shapes[0] != shapes[1]:
            raise InputError(f"the belief in {path} needs a newer version of chinchon-env")
        scorer.load_state_dict(weights)
        return scorer

    def forward(self, states: Array) -> Tensor:
        """[n] scores, of n full-information vectors."""
        lines = np.count_nonzero(states[:, self.hands])
        worlds, evidence = np.empty(lines, np.int64), np.empty((lines, self._size), np.float32)
        self._write(states, worlds, evidence)
        scores = self.layers(torch.from_numpy(evidence))[:, 0]
        return scores.new_zeros(len(states)).index_add(0, torch.from_numpy(worlds), scores)


def contrastive_loss(scores: Tensor) -> Tensor:
    """[n] losses, from [n, k] `scores` whose first column is the true game's.

    -log softmax(scores)[0], which is InfoNCE (van den Oord et al. 2018, arXiv 1807.03748). It is
    least when the scores are the log ratio of the true games' chance to the other games'.
    """
    return -scores.log_softmax(1)[:, 0]
