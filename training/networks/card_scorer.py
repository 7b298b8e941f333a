"""Chinchón's network. One small scorer looks at each of the eight cards in play.

It never sees a suit, only how a card stands to the others, so all four suits share what it learns.
"""

import numpy as np
import torch
from torch import Tensor, nn

from chinchon_env.core.bits import members_of
from chinchon_env.games.chinchon.actions import CLOSE, DISCARD, DONE, DRAW_DISCARD, DRAW_STOCK, LAY
from chinchon_env.games.chinchon.cards import CARDS, RANKED
from chinchon_env.games.chinchon.deck import above, below, choose_deck, same_rank
from chinchon_env.games.chinchon.melds import SLOTS
from chinchon_env.games.chinchon.options import DECKS
from chinchon_env.games.chinchon.state import DTYPE, State
from chinchon_env.spec.game import Game

from .base import Features, Network, output_layer

_NONE = CARDS  # the card beyond the end of a run, and in an empty slot
_HINTS = (
    "loose_value",
    "loose_cards",
    "melding_outs",
    "adding_outs",
    "can_close",
    "closing_points",
)
_KEPT_AS_THEY_ARE = (
    *("seated", "first", "last_took", "closer", "shown", "bonus", "stock_size"),
    *("deck", "wild_ace", "layoffs", "phase", "hint_top_gain"),
)
_STATUSES = 5  # in hand, unseen, taken by the next seat, thrown by it, taken by another
_IS_TOP = 5 * _STATUSES + 2  # a card has these for 4 neighbours and its rank; value; wild; top


def _flags(cards: int) -> np.ndarray:
    return cards >> np.arange(CARDS) & 1


def _neighbours(deck: State, card: int) -> list[int]:
    """The card itself, two below to two above it in a run, and the rest of its rank."""
    own = 1 << card & RANKED
    down, up = below(deck, own), above(deck, own)
    line = [below(deck, down), down, up, above(deck, up)]
    rank = members_of(same_rank(own, 1) ^ own) or [_NONE] * 3
    return [card, *(members_of(place)[0] if place else _NONE for place in line), *rank]


def _decks() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each deck's neighbours, its cards, and their face values / 10."""
    decks = np.zeros(len(DECKS), DTYPE).view(np.recarray)
    for deck, size in zip(decks, DECKS, strict=True):
        choose_deck(deck, size, wild_ace=False)
    return (
        np.array([_neighbours(deck, card) for deck in decks for card in range(CARDS + 1)]),
        np.array([_flags(deck.deck) for deck in decks]),
        np.array([deck.values[:CARDS] * _flags(~deck.wilds) / 10 for deck in decks]),
    )


class CardScorer(Network):
    game_name = "chinchon"
    neighbours: Tensor
    decks: Tensor
    values: Tensor
    verbs: Tensor
    wilds: Tensor

    def __init__(self, game: Game, width: int, move_width: int) -> None:
        super().__init__(game)
        neighbours, decks, values = _decks()
        self.constant("neighbours", neighbours, torch.int64)
        self.constant("decks", decks)
        self.constant("values", values)
        self.constant("verbs", [DISCARD, CLOSE, LAY], torch.int64)
        self.constant("wilds", np.eye(CARDS)[[0, 48, 49]])
        cards, table, _ = self.blank_features(game)

        self.card_in = nn.Linear(cards.shape[2], move_width)
        self.card_mix = nn.Linear(move_width, move_width)
        self.context = nn.Sequential(
            nn.Linear(2 * move_width + table.shape[1], width),
            nn.ReLU(),
            nn.Linear(width, width),
            nn.ReLU(),
        )
        self.advice = nn.Linear(width, move_width, bias=False)
        self.card_head = output_layer(move_width, 3)  # discard, close, lay
        self.table_head = output_layer(width, 4)  # value, draw:stock, draw:discard, done

    def encode(self, observation: Tensor, legal: Tensor) -> Features:
        def block(name: str) -> Tensor:
            return self.block(observation, name)

        deck, hand, top = block("deck"), block("hand"), block("top")
        taken = block("taken").unflatten(1, (-1, CARDS))
        thrown = block("thrown").unflatten(1, (-1, CARDS))
        values = deck @ self.values
        wild = torch.cat([block("wild_ace"), deck[:, 2:], deck[:, 2:]], 1) @ self.wilds
        others_took = taken[:, 2] + taken[:, 3]
        unseen = (
            deck @ self.decks - hand - block("pile") - block("table") - taken[:, 1] - others_took
        )
        in_play = hand + top * block("phase")[:, :1]
        status = torch.stack([in_play, unseen, taken[:, 1], thrown[:, 1], others_took], 1)

        slots = (block("hint_card") * CARDS).round().long() - 1
        slots = torch.where(slots < 0, _NONE, slots)
        around = self.neighbours[slots + (CARDS + 1) * deck.argmax(1, keepdim=True)]
        near = _at(status * (1 - wild[:, None]), around[:, :, 1:].transpose(1, 2).flatten(1))
        near = near.unflatten(2, (7, SLOTS))
        run, rank = near[:, :, :4], near[:, :, 4:].sum(2)
        hints = torch.stack([block(f"hint_{name}") for name in _HINTS], 1)
        own = torch.stack([values, wild, top, taken[:, 0], block("hint_best_discard")], 1)
        used = (slots != _NONE)[:, None]
        spread = hints[:, :4] - (hints[:, :4].sum(2, keepdim=True) / SLOTS)
        cards = torch.cat([run.flatten(1, 2), rank, _at(own, slots), hints, 4 * spread], 1) * used

        # A single deal is made to look like the start of a match to 100, which it is much like.
        match = block("match")
        scores, limit = block("scores") * match, block("limit") * match + (1 - match)
        room = (limit - scores).clamp(max=1.5) * block("seated")
        lead = (scores[:, 1:] - scores[:, :1]).clamp(-1.5, 1.5) * block("seated")[:, 1:]
        rounds = block("turns") * 100 / block("seated").sum(1, keepdim=True).clamp(min=1)
        last_thrown = (block("last_thrown") * CARDS).round().long() - 1
        table = [
            *map(block, _KEPT_AS_THEY_ARE),
            room,
            (0.3 - room).clamp(min=0) * 3 * block("seated"),
            2 * lead,
            1 - match,
            (rounds / 8).clamp(max=2),
            (1 - rounds / 4).clamp(min=0),
            taken.sum(2) / 2,
            (thrown * values[:, None]).sum(2) / thrown.sum(2).clamp(min=1),
            values.gather(1, last_thrown.clamp(min=0)) * (last_thrown >= 0),
            (torch.stack([unseen, hand, taken[:, 1]], 1) * wild[:, None]).sum(2),
            (unseen * (values < 0.45)).sum(1, keepdim=True) / 8,
            unseen.sum(1, keepdim=True) / 32,
            (block("max_turns") * 10 - block("turns") < 0.05).float(),
            (block("max_deals") * 10 - block("deals") < 0.015).float(),
        ]
        return cards.transpose(1, 2).contiguous(), torch.cat(table, 1), slots

    def score(self, features: Features) -> tuple[Tensor, Tensor]:
        cards, table, slots = features
        each = self.card_in(cards).relu_()
        is_top = cards[:, None, :, _IS_TOP]
        pooled = torch.cat([torch.full_like(is_top, 0.25), is_top], 1) @ each
        context = self.context(torch.cat([pooled.flatten(1), table], 1))
        by_card = self.card_head((self.card_mix(each) + self.advice(context)[:, None]).relu_())
        by_table = self.table_head(context)

        # An empty slot's scores go to a column past the last action.
        columns = torch.where(
            slots[:, :, None] == _NONE, self.actions, slots[:, :, None] + self.verbs
        )
        fixed = columns.new_tensor([DRAW_STOCK, DRAW_DISCARD, DONE]).expand(slots.shape[0], -1)
        logits = table.new_zeros(table.shape[0], self.actions + 1).scatter(
            1,
            torch.cat([columns.flatten(1), fixed], 1),
            torch.cat([by_card.flatten(1), by_table[:, 1:]], 1),
        )
        return logits[:, :-1], by_table[:, 0]


def _at(planes: Tensor, cards: Tensor) -> Tensor:
    """[n, planes, CARDS] at [n, k] cards, where `_NONE` reads as 0."""
    padded = nn.functional.pad(planes, (0, 1))
    return padded.gather(2, cards[:, None].expand(-1, planes.shape[1], -1))
