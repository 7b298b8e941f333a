"""Sasaki's network. It reads the position once, then scores each legal move by its cards."""

from math import comb

import numpy as np
import torch
from torch import Tensor, nn

from chinchon_env.games.sasaki.actions import BEATS, COUNTS, KICK, KIND, LENGTH, RUN, STOP
from chinchon_env.games.sasaki.cards import FACES, HAND
from chinchon_env.games.sasaki.options import PAIR_SEQUENCES
from chinchon_env.spec.game import Game

from .base import Features, Network, output_layer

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


def _answers() -> np.ndarray:
    """For each action, where two stretches of the list of plays begin and end: those that beat it
    and are of its kind, and of a stronger kind. The black pig and `apart` are left to be learnt."""
    bounds, kind = np.zeros((len(KIND), 4), int), KIND[:KICK]
    for play, beaten_by in enumerate(BEATS[PAIR_SEQUENCES.index("special")]):
        for at, answers in ((0, kind == kind[play]), (2, kind > kind[play])):
            if len(found := (beaten_by & answers).nonzero()[0]):
                bounds[play, at : at + 2] = found[0], found[-1] + 1
    return bounds


class MoveScorer(Network):
    game_name = "sasaki"
    moves: Tensor
    counts: Tensor
    needs: Tensor
    answers: Tensor
    log_chances: Tensor
    doubles: Tensor
    steps: Tensor

    def __init__(self, game: Game, width: int, move_width: int) -> None:
        super().__init__(game)
        self.constant("moves", game.action_features)
        self.constant("counts", np.column_stack([COUNTS, LENGTH]))
        self.constant("needs", (COUNTS[:KICK, :, None] == range(1, 5)).reshape(KICK, -1).T)
        self.constant("answers", _answers(), torch.int64)
        self.constant("log_chances", _log_chances())
        self.constant("doubles", np.isin(range(self.actions), [RUN, STOP]))
        self.constant("steps", [0, 1, 2])
        position, _, move, *_ = self.blank_features(game)

        self.context = nn.Sequential(
            nn.Linear(position.shape[1], width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        )
        self.advice = nn.Linear(width, move_width, bias=False)
        self.move_in = nn.Linear(move.shape[1], move_width)
        self.scorer = nn.Sequential(
            nn.ReLU(), nn.Linear(move_width, move_width), nn.ReLU(), output_layer(move_width, 1)
        )
        self.value_head = output_layer(width, 1)
        self.boldness = nn.Parameter(torch.tensor([3.0, -2.0]))

    def encode(self, observation: Tensor, legal: Tensor) -> Features:
        def block(name: str) -> Tensor:
            return self.block(observation, name)

        hand, unseen = block("hand") * 4, block("unseen") * 4
        left, partners = (block("counts") * HAND).round(), block("hint_partners")
        cards = torch.cat([hand, unseen, left, partners], 1)
        closeness = left.clamp(max=1) / left.clamp(min=1)
        recent, by_action = self.blocks["recent"], self.blocks["hint_plays_after"].slice.start
        position = [
            observation[:, : recent.slice.start + _RECENT_USED * recent.shape[1]],
            observation[:, recent.slice.stop : by_action],
            *((cards[:, : 2 * FACES + 4] - n).clamp(0, 1) for n in range(3)),  # at least 1, 2, 3
            (1 - partners) * closeness,
            partners * closeness,
            (partners * block("to_beat_move")[:, :4]).sum(1, keepdim=True),
            (block("hint_plays") * 6 - 1 - self.steps).clamp(0, 1),
            (partners[:, :, None] * block("places").unflatten(1, (4, 4))).sum(1),
        ]
        # The chance that the longest other hand holds each play, were its faces independent.
        longest, total = left[:, 1:].amax(1, keepdim=True), unseen.sum(1, keepdim=True)
        rows = ((longest * (3 * HAND + 1) + total) * 5 + unseen).long()
        chances = nn.functional.embedding(rows, self.log_chances).flatten(1) @ self.needs
        threats = nn.functional.pad(chances.clamp(min=-20).exp().cumsum(1), (1, 0))
        rows, moves = legal.nonzero().unbind(1)
        described = self._describe(observation, cards, threats, rows, moves)
        return torch.cat(position, 1), block("stake")[:, 0] * 4, described, rows, moves

    def _describe(
        self, observation: Tensor, cards: Tensor, threats: Tensor, rows: Tensor, moves: Tensor
    ) -> Tensor:
        """One line for each pair of a position and a legal move."""

        def hint(name: str) -> Tensor:
            return _pick(observation, rows, moves[:, None] + self.blocks[name].slice.start)

        hand, unseen, left, partners = cards.index_select(0, rows).split([FACES, FACES, 4, 4], 1)
        counts, length = self.counts.index_select(0, moves).split([FACES, 1], 1)
        plays_after = hint("hint_plays_after")
        up_to = _pick(threats, rows, self.answers.index_select(0, moves))
        answers = up_to[:, 1::2] - up_to[:, ::2]
        uses, is_whole_hand = counts.clamp(max=1), (left == length).float()
        return torch.cat(
            [
                self.moves.index_select(0, moves),
                plays_after,
                (plays_after * 6 - self.steps).clamp(0, 1),
                2 * hint("hint_burden_shed"),
                (-answers).exp(),
                (-4 * answers).exp(),
                (uses * (hand - counts)).sum(1, keepdim=True) / 2,
                (uses * (unseen - 1).clamp(0, 1)).sum(1, keepdim=True) * (length == 1),
                (uses * unseen).sum(1, keepdim=True) / length.clamp(min=1) / 2,
                (is_whole_hand * partners)[:, 1:].sum(1, keepdim=True),
                (is_whole_hand * (1 - partners)).sum(1, keepdim=True),
            ],
            1,
        )

    def score(self, features: Features) -> tuple[Tensor, Tensor]:
        position, stake, described, rows, moves = features
        context, each = self.context(position), self.move_in(described)
        scores = self.scorer(each + self.advice(context).index_select(0, rows))[:, 0]
        # Doubling the stake pays about when the deal is worth something. Left to find that out
        # from its few offers, self-play runs far too often, and never learns hidden teams.
        values = self.value_head(context)[:, 0]
        urge = self.boldness[0] * values.detach() + self.boldness[1]
        scores = scores + self.doubles.index_select(0, moves) * urge.index_select(0, rows)
        logits = context.new_zeros(context.shape[0], self.actions).index_put((rows, moves), scores)
        return logits, values * stake


def _pick(table: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """`table[rows[:, None], columns]`, but quicker."""
    return (
        table.flatten()
        .gather(0, (rows[:, None] * table.shape[1] + columns).flatten())
        .view_as(columns)
    )
