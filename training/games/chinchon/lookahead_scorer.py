"""`card_scorer`, which is also told what the next draw may bring. It is stronger, and slower."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from ...networks import register_network
from ...networks.base import Array, Empty, Features, new_input
from . import lookahead
from .card_scorer import CardScorer
from .features import CARD

_SIZE = 12


@register_network("lookahead_scorer")
class LookaheadScorer(CardScorer):
    def __init__(
        self, env: Any, width: int = 64, move_width: int = 32, reads_rules: bool = False
    ) -> None:
        super().__init__(env, width, move_width, reads_rules)
        self.card_in = nn.Linear(CARD.size + _SIZE, move_width)
        self.prospects = lookahead.Prospects()

    def features(self, obs: Features, rows: Tensor, actions: Tensor) -> Features:
        features = super().features(obs, rows, actions)
        prospects = self.prospects(obs["observation"], self.house_in(obs))
        return features | {"cards": _joined(features["cards"], prospects)}

    def compiled_features(
        self, obs: Mapping[str, Array], counts: Array, actions: Array, empty: Empty
    ) -> tuple[dict[str, Array], dict[str, Array]]:
        by_position, by_move = super().compiled_features(obs, counts, actions, new_input)
        prospects = lookahead.prospects_of(obs["observation"], self.compiled_house_in(obs))
        cards = _joined(torch.from_numpy(by_position["cards"]), torch.from_numpy(prospects))
        return by_position | {"cards": cards.numpy()}, by_move


def _joined(cards: Tensor, prospects: Tensor) -> Tensor:
    """The prospects at a size near 1, how far each is from the best spot's, and their gains."""
    by_kind = prospects.permute(2, 1, 0).contiguous()
    loose, melded, closes, melds_all, melds_more, loose_now, melded_now = by_kind
    merits = torch.stack([loose * -0.04, melded * 0.2, closes * 3, melds_all * 5])
    regrets = ((merits.amax(1, keepdim=True) - merits) * 6).clamp(max=1.5)
    gains = [(loose_now - loose) / 8, melded - melded_now, melds_more * 3, melded_now / 7]
    added = torch.cat([merits.abs(), regrets, torch.stack(gains)])
    return torch.cat([cards, added.permute(2, 1, 0)], 2)
