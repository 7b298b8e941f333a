"""`move_scorer`, made deeper. It is stronger, and slower.

It is also told which cards each move leaves, and the position sets the last layer's weights, so
that what counts in a move can change with the position.
"""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from chinchon_env.games.sasaki import GAME
from chinchon_env.games.sasaki.actions import COUNTS
from chinchon_env.games.sasaki.cards import FACES

from ...networks import register_network
from ...networks.base import Array, Constants, Empty, Features
from ...networks.layers import dense, output_layer
from .move_scorer import MoveScorer

_HAND = GAME.observation.blocks["hand"].slice


class _Residual(nn.Sequential):
    def __init__(self, width: int) -> None:
        super().__init__(nn.Linear(width, width), nn.ReLU(inplace=True), output_layer(width, width))

    def forward(self, context: Tensor) -> Tensor:
        first, _, second = self
        return dense(second, dense(first, context, relu=True), context)


@register_network("gated_scorer")
class GatedScorer(MoveScorer):
    def __init__(
        self, env: Any, width: int = 128, move_width: int = 48, reads_rules: bool = False
    ) -> None:
        super().__init__(env, width, move_width, reads_rules)
        self.context.extend([_Residual(width), _Residual(width)])
        self.left_in = nn.Linear(2 * FACES, move_width, bias=False)
        self.gate = output_layer(width, move_width)
        self.known = Constants(counts=COUNTS.astype("f4"))

    def features(self, obs: Features, rows: Tensor, actions: Tensor) -> Features:
        left = _left(obs["observation"][:, _HAND][rows], self.known.counts[actions])
        return super().features(obs, rows, actions) | {"left": left}

    def compiled_features(
        self, obs: Mapping[str, Array], counts: Array, actions: Array, empty: Empty
    ) -> tuple[dict[str, Array], dict[str, Array]]:
        by_position, by_move = super().compiled_features(obs, counts, actions, empty)
        hands, played = obs["observation"][:, _HAND].repeat(counts, 0), COUNTS[actions].astype("f4")
        left = _left(torch.from_numpy(hands), torch.from_numpy(played))
        return by_position, by_move | {"left": left.numpy()}

    def _score_moves(
        self, context: Tensor, added: Tensor, features: Features, rows: Tensor
    ) -> Tensor:
        moves = self._hidden(features, dense(self.left_in, features["left"], added))
        usual = self.scorer.get_parameter("3.weight").to(moves.dtype)
        weights = usual + 0.2 * dense(self.gate, context)
        return (moves * weights.index_select(0, rows)).sum(1)


def _left(hands: Tensor, played: Tensor) -> Tensor:
    """For each face: whether the move leaves one, and how many more."""
    left = 4 * hands - played
    return torch.cat([left.clamp(max=1), (left - 1).clamp(min=0)], 1)
