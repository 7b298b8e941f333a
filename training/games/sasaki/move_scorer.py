"""Sasaki's network. It reads the position once, then scores each legal move by its cards."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from chinchon_env.games.sasaki.actions import RUN, STOP
from chinchon_env.games.sasaki.observation import AT

from ...networks import register_network
from ...networks.base import Array, Empty, FeatureNetwork, Features
from ...networks.layers import TwoLayers, dense, output_layer
from .features import GAME, MOVE, POSITION, TorchFeatures, write_features
from .open_hands import OpenHands


@register_network("move_scorer")
class MoveScorer(FeatureNetwork):
    def __init__(
        self, env: Any, width: int = 128, move_width: int = 48, reads_rules: bool = False
    ) -> None:
        super().__init__(env, GAME, reads_rules)
        self.in_torch = TorchFeatures(self.reads_rules)
        self.context = TwoLayers(POSITION.size, width)
        self.advice = nn.Linear(width, move_width, bias=False)
        self.move_in = nn.Linear(MOVE.size, move_width)
        relu = nn.ReLU(inplace=True)
        self.scorer = nn.Sequential(
            relu, nn.Linear(move_width, move_width), relu, output_layer(move_width, 1)
        )
        self.value_head = output_layer(width, 1)
        self.boldness = nn.Parameter(torch.tensor([3.0, -2.0]))
        if "hands" in self.extras:
            self.open_hands = OpenHands(width, move_width)

    def features(self, obs: Features, rows: Tensor, actions: Tensor) -> Features:
        doubles = ((actions == RUN) | (actions == STOP)).float()
        return self.in_torch(obs["observation"], rows, actions) | {"doubles": doubles}

    def compiled_features(
        self, obs: Mapping[str, Array], counts: Array, actions: Array, empty: Empty
    ) -> tuple[dict[str, Array], dict[str, Array]]:
        observations = obs["observation"]
        position = empty("position", (len(counts), POSITION.size))
        moves = empty("moves", (len(actions), MOVE.size), by_move=True)
        write_features(observations, counts, actions, self.reads_rules, position, moves)
        doubles = ((actions == RUN) | (actions == STOP)).astype(np.float32)
        by_position = {"position": position, "stake": observations[:, AT.stake] * 4}
        return by_position, {"moves": moves, "doubles": doubles}

    def score(self, features: Features, rows: Tensor) -> tuple[Tensor, Tensor]:
        is_open = "others" in features
        others = self.open_hands.position_in(features["others"]) if is_open else None
        context = self.context(features["position"], others)
        added = dense(self.advice, context).index_select(0, rows)
        if is_open:
            added = dense(self.open_hands.move_in, features["answers"], added)
        scores = self._score_moves(context, added, features, rows)
        # Doubling the stake pays about when the deal is worth something. Left to find that out
        # from its few offers, self-play runs far too often, and never learns hidden teams.
        values = self.value_head(context).squeeze(1).float()
        urge = self.boldness[0] * values.detach() + self.boldness[1]
        return scores + features["doubles"] * urge.index_select(0, rows), values * features["stake"]

    def _score_moves(
        self, context: Tensor, added: Tensor, features: Features, rows: Tensor
    ) -> Tensor:
        """[m] scores, from each move's features and what its position has `added`."""
        return self.scorer[-1](self._hidden(features, added)).squeeze(1)

    def _hidden(self, features: Features, added: Tensor) -> Tensor:
        joined = dense(self.move_in, features["moves"], added, relu=True)
        return dense(self.scorer[1], joined, relu=True)
