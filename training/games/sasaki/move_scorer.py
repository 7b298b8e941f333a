"""Sasaki's network. It reads the position once, then scores each legal move by its cards."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from chinchon_env.games.sasaki.actions import RUN, STOP
from chinchon_env.games.sasaki.observation import AT

from ...networks import register_network
from ...networks.base import Array, FeatureNetwork, Features, TwoLayers, output_layer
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
        self, obs: Mapping[str, Array], counts: Array, actions: Array
    ) -> tuple[dict[str, Array], dict[str, Array]]:
        observations = obs["observation"]
        position = np.empty((len(counts), POSITION.size), np.float32)
        moves = np.empty((len(actions), MOVE.size), np.float32)
        write_features(observations, counts, actions, self.reads_rules, position, moves)
        doubles = ((actions == RUN) | (actions == STOP)).astype(np.float32)
        by_position = {"position": position, "stake": observations[:, AT.stake] * 4}
        return by_position, {"moves": moves, "doubles": doubles}

    def score(self, features: Features, rows: Tensor) -> tuple[Tensor, Tensor]:
        is_open = "others" in features
        others = self.open_hands.position_in(features["others"]) if is_open else None
        context = self.context(features["position"], others)
        advice = (self.advice(context) + self.move_in.bias).index_select(0, rows)
        joined = advice.addmm_(features["moves"], self.move_in.weight.T)
        if is_open:
            joined = joined + self.open_hands.move_in(features["answers"])
        scores = self._score_moves(context, joined, features, rows)
        # Doubling the stake pays about when the deal is worth something. Left to find that out
        # from its few offers, self-play runs far too often, and never learns hidden teams.
        values = self.value_head(context)[:, 0]
        urge = self.boldness[0] * values.detach() + self.boldness[1]
        return scores + features["doubles"] * urge.index_select(0, rows), values * features["stake"]

    def _score_moves(
        self, context: Tensor, joined: Tensor, features: Features, rows: Tensor
    ) -> Tensor:
        """[m] scores, from what is `joined` of each move and its position."""
        return self.scorer(joined)[:, 0]
