"""Sasaki's network. It reads the position once, then scores each legal move by its cards."""

from math import comb

import numpy as np
import torch
from torch import Tensor, nn

from chinchon_env.game import Game
from chinchon_env.sasaki.actions import BEATS, COUNTS, KICK, KIND, LENGTH, WEAKEST_SPECIAL
from chinchon_env.sasaki.cards import FACES, HAND

from .base import Features, Network, quiet

_RECENT_USED = 4


def _log_chances() -> np.ndarray:
    """[cards in a hand, cards unseen, copies unseen, copies wanted]: the log of the chance that
    the hand holds at least so many."""
    chances = np.zeros((HAND + 1, 3 * HAND + 1, 5, 5))
    for hand, unseen, copies, held in np.ndindex(chances.shape):
        if held <= hand <= unseen and copies <= unseen:
            ways = comb(copies, held) * comb(unseen - copies, hand - held)
            chances[hand, unseen, copies, : held + 1] += ways / comb(unseen, hand)
    return np.log(chances.clip(min=1e-9))[..., 1:].reshape(-1, 4)


class MoveScorer(Network):
    game_name = "sasaki"
    moves: Tensor
    counts: Tensor
    lengths: Tensor
    needs: Tensor
    beaten_by: Tensor
    log_chances: Tensor
    is_special: Tensor

    def __init__(self, game: Game, width: int, move_width: int) -> None:
        super().__init__(game)
        self.constant("moves", game.action_features)
        self.constant("counts", COUNTS)
        self.constant("lengths", LENGTH)
        self.constant("needs", (COUNTS[:KICK, :, None] == range(1, 5)).reshape(KICK, -1).T)
        beaten_by = np.pad(BEATS, [(0, 0), (0, self.actions - KICK), (0, 0)])
        self.constant("beaten_by", beaten_by.reshape(-1, KICK))
        self.constant("log_chances", _log_chances())
        special = KIND[:KICK] >= WEAKEST_SPECIAL
        self.constant("is_special", np.stack([~special, special], 1))
        features = self.encode(torch.zeros(1, game.observation.size))
        move = self._describe(features, *torch.zeros(2, 1, dtype=torch.int64))

        self.context = nn.Sequential(
            nn.Linear(features[0].shape[1], width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        )
        self.advice = nn.Linear(width, move_width, bias=False)
        self.scorer = nn.Sequential(
            nn.ReLU(), nn.Linear(move_width, move_width), nn.ReLU(), quiet(move_width, 1)
        )
        self.move_in = nn.Linear(move.shape[1], move_width)
        self.value_head = quiet(width, 1)

    def encode(self, observation: Tensor) -> Features:
        def block(name: str) -> Tensor:
            return self.block(observation, name)

        hand, unseen = (block("hand") * 4).round(), (block("unseen") * 4).round()
        left, partners = (block("counts") * HAND).round(), block("hint_partners")
        recent = self.blocks["recent"]
        position = [
            observation[:, : recent.slice.start + _RECENT_USED * recent.shape[1]],
            observation[:, recent.slice.stop : self.blocks["hint_plays_after"].slice.start],
            *((hand >= n).float() for n in (1, 2, 3)),
            *((unseen >= n).float() for n in (2, 3)),
            *((left == n).float() for n in (1, 2, 3)),
            (1 - partners) / left.clamp(min=1) * (left > 0),
            partners / left.clamp(min=1) * (left > 0),
            (partners * block("to_beat_move")[:, :4]).sum(1, keepdim=True),
            (block("hint_plays") * 6 - 1).clamp(0, 3) / 3,
            partners[:, None].matmul(block("places").unflatten(1, (4, 4)))[:, 0],
        ]
        # The chance that the longest other hand holds each combination, face by face.
        longest, total = left[:, 1:].amax(1, keepdim=True), unseen.sum(1, keepdim=True)
        rows = ((longest * (3 * HAND + 1) + total) * 5 + unseen).long()
        threats = (self.log_chances[rows].flatten(1) @ self.needs).clamp(min=-20).exp()
        hints = observation[:, self.blocks["hint_plays_after"].slice.start :]
        option = block("pair_sequences").argmax(1)
        cards = torch.cat([hand, unseen, left, partners, block("stake") * 4], 1)
        return torch.cat(position, 1), threats, hints, cards, option

    def _describe(self, features: Features, rows: Tensor, moves: Tensor) -> Tensor:
        """One line for each (position, legal move)."""
        _, threats, hints, cards, option = features
        hand, unseen, left, partners, _ = cards[rows].split([FACES, FACES, 4, 4, 1], 1)
        counts, length = self.counts[moves], self.lengths[moves, None]
        uses = counts.clamp(max=1)
        answers = (
            self.beaten_by[option[rows] * self.actions + moves] * threats[rows]
        ) @ self.is_special
        plays_after = hints[rows, moves][:, None]
        is_whole_hand = (left == length).float()
        return torch.cat(
            [
                self.moves[moves],
                plays_after,
                (plays_after * 6 - torch.arange(3, device=rows.device)).clamp(0, 1),
                2 * hints[rows, moves + self.actions][:, None],
                (-answers).exp(),
                (-4 * answers).exp(),
                (uses * (hand - counts)).sum(1, keepdim=True) / 2,
                (uses * (unseen >= 2)).sum(1, keepdim=True) * (length == 1),
                (uses * unseen).sum(1, keepdim=True) / length.clamp(min=1) / 2,
                (is_whole_hand * partners)[:, 1:].sum(1, keepdim=True),
                (is_whole_hand * (1 - partners)).sum(1, keepdim=True),
            ],
            1,
        )

    def score(self, features: Features, legal: Tensor) -> tuple[Tensor, Tensor]:
        context = self.context(features[0])
        rows, moves = legal.nonzero().unbind(1)
        each = self.move_in(self._describe(features, rows, moves))
        scores = self.scorer(each + self.advice(context).index_select(0, rows))[:, 0]
        logits = context.new_zeros(legal.shape).index_put((rows, moves), scores)
        stake = features[3][:, -1]
        return logits, self.value_head(context)[:, 0] * stake
