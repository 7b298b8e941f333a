"""Sasaki: `move_scorer`, which also reads each move of the deal, its age, and what it followed."""

from typing import Any

import torch
from torch import Tensor, nn

from chinchon_env.games.sasaki.actions import ACTIONS, PASS
from chinchon_training import register_network
from chinchon_training.networks.base import Features, two_layers
from chinchon_training.networks.move_features import POSITION_SIZE
from chinchon_training.networks.move_scorer import MoveScorer

_COUNT = len(ACTIONS)


@register_network("history_scorer")
class HistoryScorer(MoveScorer):
    extras = ("history",)

    def __init__(self, env: Any, width: int = 128, move_width: int = 48, size: int = 16) -> None:
        super().__init__(env, width, move_width)
        self.context = two_layers(POSITION_SIZE + 3 * size, width)
        self.tokens = nn.Embedding(3 * _COUNT + 128, size)
        nn.init.normal_(self.tokens.weight, std=0.1)

    def score(self, features: Features, rows: Tensor) -> tuple[Tensor, Tensor]:
        history = features["history"]
        row, place = (history[:, :, 0] >= 0).nonzero().unbind(1)
        seat, action, _ = history[row, place].long().unbind(1)
        age = row.bincount(minlength=len(history))[row] - 1 - place
        latest = torch.where((action != PASS) | (place == 0), torch.arange(len(row)), 0).cummax(0)[
            0
        ]
        before = torch.where(place > 0, action[latest.roll(1)], PASS)
        other = seat > 0
        kinds = [action, (1 + (action == PASS)) * _COUNT + before, 3 * _COUNT + age]
        each = sum(self.tokens.weight.index_select(0, kind[other]) for kind in kinds).relu_()
        by_seat = each.new_zeros(3 * len(history), each.shape[1])
        by_seat = by_seat.index_add(0, (3 * row + seat - 1)[other], each).view(len(history), -1)
        position = torch.cat([features["position"], by_seat / 2], 1)
        return super().score(features | {"position": position}, rows)
