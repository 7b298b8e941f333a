"""`card_scorer`, which is also told what the next draw may bring. It is stronger, and slower."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from chinchon_env.core.jit import kernel

from ...networks import register_network
from ...networks.base import Array, Empty, Features, laid_out, layout_of
from . import lookahead
from .card_scorer import CardScorer
from .features import CARD, SPOTS
from .lookahead import LOOSE, LOOSE_NOW, MELDED, MELDED_NOW, MELDS_MORE

_MERITS = np.array([-0.04, 0.2, 3, 5], np.float32)  # they bring the first prospects near 1
OUTLOOK = layout_of(merits=len(_MERITS), regrets=len(_MERITS), gains=4)
"""A spot's prospects, how far each is from the best spot's, and what the draw adds to them."""
_AT, _CARD_SIZE = OUTLOOK.starts(), CARD.size


@register_network("lookahead_scorer")
class LookaheadScorer(CardScorer):
    _card_size = CARD.size + OUTLOOK.size

    def __init__(
        self, env: Any, width: int = 64, move_width: int = 32, reads_rules: bool = False
    ) -> None:
        super().__init__(env, width, move_width, reads_rules)
        self.prospects = lookahead.Prospects()

    def features(self, obs: Features, rows: Tensor, actions: Tensor) -> Features:
        features = super().features(obs, rows, actions)
        outlook = _outlook(self.prospects(obs["observation"], self.house_in(obs)))
        return features | {"cards": torch.cat([features["cards"], outlook], 2)}

    def compiled_features(
        self, obs: Mapping[str, Array], counts: Array, actions: Array, empty: Empty
    ) -> tuple[dict[str, Array], dict[str, Array]]:
        by_position, by_move = super().compiled_features(obs, counts, actions, empty)
        prospects = lookahead.prospects_of(obs["observation"], self.compiled_house_in(obs))
        _write_outlook(prospects, by_position["cards"])
        return by_position, by_move


def _outlook(prospects: Tensor) -> Tensor:
    each = prospects.unbind(2)
    merits = torch.stack([each[kind] * unit for kind, unit in enumerate(_MERITS.tolist())], 1)
    regrets = ((merits.amax(2, keepdim=True) - merits) * 6).clamp(max=1.5)
    gains = [(each[LOOSE_NOW] - each[LOOSE]) / 8, each[MELDED] - each[MELDED_NOW]]
    gains += [each[MELDS_MORE] * 3, each[MELDED_NOW] / 7]
    found = laid_out(OUTLOOK, merits=merits.abs(), regrets=regrets, gains=torch.stack(gains, 1))
    return found.transpose(1, 2)


@kernel
def _write_outlook(prospects: Array, cards: Array) -> None:
    for row in range(len(prospects)):
        each, out = prospects[row], cards[row, :, _CARD_SIZE:]
        for kind in range(len(_MERITS)):
            best = each[0, kind] * _MERITS[kind]
            for spot in range(1, SPOTS):
                best = max(best, each[spot, kind] * _MERITS[kind])
            for spot in range(SPOTS):
                merit = each[spot, kind] * _MERITS[kind]
                out[spot, _AT.merits + kind] = abs(merit)
                out[spot, _AT.regrets + kind] = min((best - merit) * 6, 1.5)
        for spot in range(SPOTS):
            out[spot, _AT.gains] = (each[spot, LOOSE_NOW] - each[spot, LOOSE]) / 8
            out[spot, _AT.gains + 1] = each[spot, MELDED] - each[spot, MELDED_NOW]
            out[spot, _AT.gains + 2] = each[spot, MELDS_MORE] * 3
            out[spot, _AT.gains + 3] = each[spot, MELDED_NOW] / 7
