"""What `card_scorer` reads: how each card in play stands to the others, and the table.

No feature names a suit. Each is written twice, in `Features.forward` and in `write_features`.
"""

import numpy as np
import torch
from torch import Tensor, nn

from chinchon_env.core.bits import count, lowest, members_of, without_lowest
from chinchon_env.core.jit import compiled, inlined, kernel, stack_array
from chinchon_env.core.state import MAX_SEATS, marked, unscaled
from chinchon_env.games.chinchon import GAME
from chinchon_env.games.chinchon.actions import DISCARD, DONE
from chinchon_env.games.chinchon.cards import CARDS, RANKED
from chinchon_env.games.chinchon.deck import above, below, same_rank
from chinchon_env.games.chinchon.melds import SPOTS
from chinchon_env.games.chinchon.observation import AT
from chinchon_env.games.chinchon.options import DECKS
from chinchon_env.games.chinchon.state import State
from chinchon_env.simulator import Simulator

from .base import Array, Constants

VERBS = 3  # discard, close, lay
CARD_SIZE, TABLE_SIZE = 40, 66
IS_TOP = 27
"""A card has 5 statuses (in play, unseen, taken by the next seat, thrown by it, taken by another)
for each of 4 neighbours and for its rank; then its value, whether it is wild, and this."""

_NONE = CARDS  # the card beyond the end of a run, and in an empty spot
_BLOCKS = GAME.observation.blocks
_BY_SPOT = (
    "loose_value",
    "loose_cards",
    "melding_outs",
    "adding_outs",
    "can_close",
    "closing_points",
)
_AS_THEY_ARE = (
    *("seated", "first", "last_took", "closer", "shown", "bonus", "stock_size"),
    *("deck", "wild_ace", "layoffs", "phase", "hint_top_gain"),
)
_COPIED = np.r_[tuple(_BLOCKS[name].slice for name in _AS_THEY_ARE)]
_HINTS = np.array([_BLOCKS[f"hint_{name}"].slice.start for name in _BY_SPOT])


def _flags(cards: int) -> Array:
    return (cards >> np.arange(CARDS) & 1).astype(np.float32)


def _neighbours(deck: State, card: int) -> list[int]:
    """Two below to two above a card in a run, and the rest of its rank."""
    own = 1 << card & RANKED
    down, up = below(deck, own), above(deck, own)
    line = [below(deck, down), down, up, above(deck, up)]
    rank = members_of(same_rank(own, 1) ^ own) or [_NONE] * 3
    return [*(members_of(place)[0] if place else _NONE for place in line), *rank]


def _deck(size: int, wild_ace: bool) -> State:
    return Simulator(GAME, [GAME.options.of({"deck": size, "wild_ace": wild_ace})], 1).state(0)


# By deck, as the engine has them. A joker's value is left at 0, and a wild ace's at 1.
_PLAIN = [_deck(size, False) for size in DECKS]
NEIGHBOURS = np.array([[_neighbours(deck, card) for card in range(CARDS + 1)] for deck in _PLAIN])
VALUES = np.array([deck.values[:CARDS] * _flags(~deck.wilds) / 10 for deck in _PLAIN], np.float32)
_IN_DECK = np.array([deck.deck for deck in _PLAIN])
WILDS = np.array([[_deck(size, ace).wilds for ace in (False, True)] for size in DECKS])
_LOW = np.array([(1 << np.flatnonzero(values < 0.45)).sum() for values in VALUES])


class Features(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.known = Constants(
            neighbours=NEIGHBOURS.reshape(-1, 7),
            values=VALUES,
            decks=np.array([*map(_flags, _IN_DECK)]),
            wilds=np.array([*map(_flags, WILDS.flatten())]),
            cards=np.arange(CARDS),
        )

    def forward(self, observation: Tensor, rows: Tensor, actions: Tensor) -> dict[str, Tensor]:
        def block(name: str) -> Tensor:
            return observation[:, _BLOCKS[name].slice]

        known, deck, hand, top = self.known, block("deck").argmax(1), block("hand"), block("top")
        taken, thrown = (block(name).unflatten(1, (-1, CARDS)) for name in ("taken", "thrown"))
        values, wild = known.values[deck], known.wilds[2 * deck + block("wild_ace")[:, 0].long()]
        others_took = taken[:, 2] + taken[:, 3]
        seen = hand + block("pile") + block("table") + taken[:, 1] + others_took
        unseen, in_play = known.decks[deck] - seen, hand + top * block("phase")[:, :1]
        status = torch.stack([in_play, unseen, taken[:, 1], thrown[:, 1], others_took], 1)

        # The card in spot k has k cards in play below it.
        up_to = in_play.cumsum(1).round().long()
        spots = (up_to[:, None] <= known.cards[:SPOTS, None]).sum(2)
        around = known.neighbours[spots + (CARDS + 1) * deck[:, None]]
        near = _at(status * (1 - wild[:, None]), around.transpose(1, 2).flatten(1))
        near = near.unflatten(2, (7, SPOTS))
        hints = torch.stack([block(f"hint_{name}") for name in _BY_SPOT], 1)
        own = torch.stack([values, wild, top, taken[:, 0], block("hint_best_discard")], 1)
        spread = hints[:, :4] - hints[:, :4].sum(2, keepdim=True) / SPOTS
        cards = [
            near[:, :, :4].flatten(1, 2),
            near[:, :, 4:].sum(2),
            _at(own, spots),
            hints,
            4 * spread,
        ]

        # A single deal is made to look like the start of a match to 100, which it is much like.
        match, seated = block("match"), block("seated")
        scores, limit = block("scores") * match, block("limit") * match + (1 - match)
        room = (limit - scores).clamp(max=1.5) * seated
        rounds = block("turns") * 100 / seated.sum(1, keepdim=True).clamp(min=1)
        last_thrown = (block("last_thrown") * CARDS).round().long() - 1
        table = [
            *map(block, _AS_THEY_ARE),
            room,
            (0.3 - room).clamp(min=0) * 3 * seated,
            2 * (scores[:, 1:] - scores[:, :1]).clamp(-1.5, 1.5) * seated[:, 1:],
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

        verb = (actions - DISCARD + CARDS) // CARDS - 1
        spot = up_to.flatten()[rows * CARDS + (actions - DISCARD + CARDS) % CARDS] - 1
        by_table = VERBS * SPOTS + 1 + actions.clamp(max=DISCARD)
        has_card = (actions >= DISCARD) & (actions < DONE)
        return {
            "cards": (torch.cat(cards, 1) * (spots != _NONE)[:, None]).transpose(1, 2).contiguous(),
            "table": torch.cat(table, 1),
            "output": torch.where(has_card, VERBS * spot.clamp(0, SPOTS - 1) + verb, by_table),
        }


def _at(planes: Tensor, cards: Tensor) -> Tensor:
    """[n, planes, CARDS] at [n, k] cards, where `_NONE` reads as 0."""
    padded = nn.functional.pad(planes, (0, 1))
    return padded.gather(2, cards[:, None].expand(-1, planes.shape[1], -1))


_per_seat, _per_hint = stack_array(MAX_SEATS), stack_array(4, np.float32)


@kernel
def write_features(
    observations: Array, counts: Array, actions: Array, cards: Array, tables: Array, outputs: Array
) -> None:
    """Whatever the numbers in `observations`, it stays within its arrays."""
    taken, thrown, move = _per_seat(), _per_seat(), 0
    for row in range(len(observations)):
        seen = observations[row]
        deck = min(lowest(marked(seen, AT.deck, 3)), 2)
        wilds = WILDS[deck, int(seen[AT.wild_ace] != 0)]
        hand, top = marked(seen, AT.hand, CARDS), marked(seen, AT.top, CARDS)
        for seat in range(MAX_SEATS):
            is_there = seen[AT.seated + seat] != 0
            taken[seat] = marked(seen, AT.taken + seat * CARDS, CARDS) if is_there else 0
            thrown[seat] = marked(seen, AT.thrown + seat * CARDS, CARDS) if is_there else 0
        others_took, in_play = taken[2] | taken[3], hand | (top if seen[AT.phase] else 0)
        on_view = marked(seen, AT.pile, CARDS) | marked(seen, AT.table, CARDS)
        unseen = _IN_DECK[deck] & ~(hand | on_view | taken[1] | others_took)

        status = in_play, unseen, taken[1], thrown[1], others_took
        _write_cards(seen, deck, wilds, status, top, taken[0], cards[row])
        _write_table(seen, deck, wilds, unseen, hand, taken, thrown, tables[row])
        for _ in range(counts[row]):
            outputs[move] = _output_of(actions[move], in_play)
            move += 1


@inlined
def _write_cards(
    seen: Array, deck: int, wilds: int, status: tuple, top: int, taken: int, out: Array
) -> None:
    means, left = _per_hint(), status[0]
    for hint in range(4):
        means[hint] = seen[_HINTS[hint] : _HINTS[hint] + SPOTS].sum() / SPOTS
    for spot in range(SPOTS):
        line = out[spot]
        if not left:
            line.fill(0)
            continue
        card, left = lowest(left), without_lowest(left)
        near, rank = NEIGHBOURS[deck, card], same_rank(1 << card & RANKED, 1) & ~(1 << card)
        for kind in range(5):
            plain = status[kind] & ~wilds
            for place in range(4):
                line[4 * kind + place] = plain >> near[place] & 1
            line[20 + kind] = count(plain & rank)
        line[25], line[26], line[IS_TOP] = VALUES[deck, card], wilds >> card & 1, top >> card & 1
        line[28], line[29] = taken >> card & 1, seen[AT.hint_best_discard + card]
        for hint in range(6):
            line[30 + hint] = seen[_HINTS[hint] + spot]
        for hint in range(4):
            line[36 + hint] = 4 * (line[30 + hint] - means[hint])


@inlined
def _write_table(
    seen: Array,
    deck: int,
    wilds: int,
    unseen: int,
    hand: int,
    taken: Array,
    thrown: Array,
    out: Array,
) -> None:
    for place in range(len(_COPIED)):
        out[place] = seen[_COPIED[place]]
    rest, match, seats = out[len(_COPIED) :], seen[AT.match], 0.0
    limit = seen[AT.limit] * match + (1 - match)
    for seat in range(MAX_SEATS):
        seated, score = seen[AT.seated + seat], seen[AT.scores + seat] * match
        seats += seated
        rest[seat] = min(limit - score, 1.5) * seated
        rest[4 + seat] = max(0.3 - rest[seat], 0) * 3 * seated
        if seat:
            rest[7 + seat] = 2 * max(min(score - seen[AT.scores] * match, 1.5), -1.5) * seated
        rest[14 + seat] = count(taken[seat]) / 2
        rest[18 + seat] = worth(deck, thrown[seat]) / max(count(thrown[seat]), 1)
        last = unscaled(seen[AT.last_thrown + seat], CARDS, 0, CARDS) - 1
        rest[22 + seat] = VALUES[deck, last] if last >= 0 else 0
    rounds = seen[AT.turns] * 100 / max(seats, 1)
    rest[11], rest[12], rest[13] = 1 - match, min(rounds / 8, 2), max(1 - rounds / 4, 0)
    rest[26], rest[27], rest[28] = (
        count(unseen & wilds),
        count(hand & wilds),
        count(taken[1] & wilds),
    )
    rest[29], rest[30] = count(unseen & _LOW[deck]) / 8, count(unseen) / 32
    ten = np.float32(10)  # at the very edge, these must round as torch does
    rest[31] = seen[AT.max_turns] * ten - seen[AT.turns] < np.float32(0.05)
    rest[32] = seen[AT.max_deals] * ten - seen[AT.deals] < np.float32(0.015)


@compiled
def worth(deck: int, cards: int) -> float:
    total = 0.0
    while cards:
        total, cards = total + VALUES[deck, lowest(cards)], without_lowest(cards)
    return total


@compiled
def _output_of(action: int, in_play: int) -> int:
    """Which of `card_scorer`'s outputs is an action's logit."""
    if not DISCARD <= action < DONE:
        return VERBS * SPOTS + 1 + min(action, DISCARD)
    verb, card = divmod(action - DISCARD, CARDS)
    return VERBS * min(count(in_play & (1 << card) - 1), SPOTS - 1) + verb
