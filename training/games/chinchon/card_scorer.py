"""Chinchón's network. One small scorer looks at each of the eight cards in play.

It never sees a suit, only how a card stands to the others, so all four suits share what it learns.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ...networks import register_network
from ...networks.base import Array, Empty, FeatureNetwork, Features
from ...networks.layers import TwoLayers, dense, output_layer
from .features import CARD, GAME, RULES, SPOTS, TABLE, VERBS, TorchFeatures, write_features
from .open_hands import OpenHands


@register_network("card_scorer")
class CardScorer(FeatureNetwork):
    _card_size = CARD.size  # a subclass writes what it adds

    def __init__(
        self, env: Any, width: int = 64, move_width: int = 32, reads_rules: bool = False
    ) -> None:
        super().__init__(env, GAME, reads_rules)
        self.in_torch = TorchFeatures()
        self.card_in = nn.Linear(self._card_size, move_width)
        self.card_mix = nn.Linear(move_width, move_width)
        self._table_size = TABLE.size + RULES * self.reads_rules
        self.context = TwoLayers(2 * move_width + self._table_size, width)
        nn.init.zeros_(self.context.get_parameter("0.weight")[:, 2 * move_width + TABLE.size :])
        self.advice = nn.Linear(width, move_width, bias=False)
        self.card_head = output_layer(move_width, VERBS)
        self.table_head = output_layer(width, 4)  # value, draw:stock, draw:discard, done
        if "hands" in self.extras:
            self.open_hands = OpenHands(width, move_width)

    def features(self, obs: Features, rows: Tensor, actions: Tensor) -> Features:
        found = self.in_torch(obs["observation"], self.house_in(obs), rows, actions)
        return found | {"table": found["table"][:, : self._table_size]}

    def compiled_features(
        self, obs: Mapping[str, Array], counts: Array, actions: Array, empty: Empty
    ) -> tuple[dict[str, Array], dict[str, Array]]:
        cards = empty("cards", (len(counts), SPOTS, self._card_size))
        table = empty("table", (len(counts), self._table_size))
        top, output = np.empty_like(counts), np.empty((len(actions), 3), np.int64)
        observations, houses = obs["observation"], self.compiled_house_in(obs)
        write_features(observations, houses, counts, actions, cards, table, top, output)
        return {"cards": cards, "table": table, "top": top}, {"output": output}

    def score(self, features: Features, rows: Tensor) -> tuple[Tensor, Tensor]:
        cards, (spot, verb, other) = features["cards"], features["output"].unbind(1)
        wanted = added = None
        if "others" in features:
            wanted = dense(self.open_hands.card_in, features["wanted"])
            added = dense(self.open_hands.table_in, features["others"])
        each = dense(self.card_in, cards, wanted, relu=True)
        total, top = each.sum(1), features["top"]

        # A move that names no card is scored as if it named the first, and that score is not used.
        # Picking out the others would cost as much, and on a GPU a wait.
        tops = torch.arange(0, SPOTS * top.shape[0], SPOTS, device=rows.device) + top.clamp(min=0)
        places = torch.cat([tops, spot.add(rows, alpha=SPOTS)])
        picked = each.flatten(0, 1).index_select(0, places)
        on_top, named = picked.split([top.shape[0], rows.shape[0]])
        pooled = [total * 0.25, on_top * (top >= 0)[:, None], features["table"]]
        context = self.context(torch.cat(pooled, 1), added)
        by_table = self.table_head(context)

        advice = dense(self.advice, context).index_select(0, rows)
        mixed = dense(self.card_mix, named, advice, relu=True)
        by_card = torch.addmm(self.card_head.bias[:, None], self.card_head.weight, mixed.T)
        chosen = by_card.gather(0, verb[None]).squeeze(0)
        logits = by_table.flatten().index_select(0, other.add(rows, alpha=4))
        return chosen.where(other == 0, logits), by_table[:, 0]
