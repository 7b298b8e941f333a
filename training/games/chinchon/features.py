"""What `card_scorer` reads: how each card in play stands to the others, and the table.

No feature names a suit. Each is written twice, in `TorchFeatures` and in `write_features`.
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
from chinchon_env.games.chinchon.deck import FACES, above, below, choose_deck, same_rank
from chinchon_env.games.chinchon.house import HOUSE
from chinchon_env.games.chinchon.melds import SPOTS
from chinchon_env.games.chinchon.observation import AT
from chinchon_env.games.chinchon.options import DECKS, MAX_REENTRIES
from chinchon_env.games.chinchon.state import DTYPE, State

from ...networks.base import Array, Constants, blocks_of, laid_out, layout_of

VERBS = 3  # discard, close, lay
_NONE = CARDS  # the card beyond the end of a run, and in an empty spot
_BLOCKS = GAME.observation.blocks
_BY_SPOT = (
    *("loose_value", "loose_cards", "melding_outs", "adding_outs"),
    *("can_close", "closing_points"),
)
_AS_THEY_ARE = (
    *("seated", "first", "last_took", "closer", "shown", "bonus", "stock_size"),
    *("deck", "wild_ace", "layoffs", "phase", "hint_top_gain"),
)
_COPIED = np.r_[tuple(_BLOCKS[name].slice for name in _AS_THEY_ARE)]
_HINTS = np.array([_BLOCKS[f"hint_{name}"].slice.start for name in _BY_SPOT])

CARD = layout_of(
    neighbours=5 * 4, same_rank=5, value=1, wild=1, top=1, taken=1, best=1, hints=6, spread=4
)
"""A card's four `neighbours` in a run and the rest of its rank each have five statuses: in play,
unseen, taken by the next seat, thrown by it, and taken by another."""
TABLE = layout_of(
    copied=len(_COPIED),
    **dict.fromkeys(("room", "danger"), MAX_SEATS),
    leads=MAX_SEATS - 1,
    **dict.fromkeys(("single_deal", "rounds", "opening"), 1),
    **dict.fromkeys(("taken", "mean_thrown", "last_thrown"), MAX_SEATS),
    wilds=3,  # unseen, in the hand, and taken by the next seat
    **dict.fromkeys(("unseen_low", "unseen", "last_turns", "last_deal"), 1),
)
_CARD, _TABLE, _HOUSE = CARD.starts(), TABLE.starts(), HOUSE.starts()
_FACES, _TABLE_SIZE, _LEFT = len(FACES), TABLE.size, HOUSE.blocks["reentries_left"].slice
RULES = _LEFT.stop
"""So many numbers may follow the `TABLE`: how the rules differ from the default ones, which leaves
nothing to learn under those, and each seat's re-entries. They leave out the reshuffles made and the
empty seats, so that one `house` can stand for a whole match with no re-entry."""
_DEFAULT = GAME.house_from(GAME.options(), np.zeros((1, GAME.observation.size)))[0, : _LEFT.start]


def _flags(cards: int) -> Array:
    return (cards >> np.arange(CARDS, dtype=np.int64) & 1).astype(np.float32)


def _neighbours(deck: State, card: int) -> list[int]:
    """Two below to two above a card in a run, and the rest of its rank."""
    own = 1 << card & RANKED
    down, up = below(deck, own), above(deck, own)
    line = [below(deck, down), down, up, above(deck, up)]
    rank = members_of(same_rank(own, 1) ^ own) or [_NONE] * 3
    return [*(members_of(place)[0] if place else _NONE for place in line), *rank]


def _deck(size: int, wild_ace: bool = False, faces: int = 0) -> State:
    choose_deck(deck := np.zeros(1, DTYPE).view(np.recarray)[0], size, wild_ace, faces)
    return deck


# By deck, as the engine has them.
_VALUED = [_deck(size, faces=faces) for faces in range(_FACES) for size in DECKS]
_PLAIN = _VALUED[: len(DECKS)]
NEIGHBOURS = np.array([[_neighbours(deck, card) for card in range(CARDS + 1)] for deck in _PLAIN])
VALUES = np.array([deck.values[:CARDS] * _flags(~deck.wilds) / 10 for deck in _VALUED], np.float32)
"""By scale: 3 x `faces` + the deck. A joker's value is left at 0, and a wild ace's at 1."""
_IN_DECK = np.array([deck.deck for deck in _PLAIN])
WILDS = np.array([[_deck(size, ace).wilds for ace in (False, True)] for size in DECKS])
_LOW = np.array([(1 << np.flatnonzero(values < 0.45)).sum() for values in VALUES])


class TorchFeatures(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.known = Constants(
            neighbours=NEIGHBOURS.reshape(-1, 7),
            values=VALUES,
            decks=np.array([*map(_flags, _IN_DECK)]),
            wilds=np.array([*map(_flags, WILDS.flatten())]),
            cards=np.arange(CARDS),
            default=_DEFAULT,
        )

    def forward(
        self, observation: Tensor, house: Tensor, rows: Tensor, actions: Tensor
    ) -> dict[str, Tensor]:
        block = blocks_of(observation, GAME.observation)
        known, deck, hand, top = self.known, block("deck").argmax(1), block("hand"), block("top")
        taken, thrown = (block(name).unflatten(1, (-1, CARDS)) for name in ("taken", "thrown"))
        values = known.values[3 * blocks_of(house, HOUSE)("faces").argmax(1) + deck]
        wild = known.wilds[2 * deck + block("wild_ace")[:, 0].long()]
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
        names = ("value", "wild", "top", "taken", "best")
        cards = laid_out(
            CARD,
            neighbours=near[:, :, :4].flatten(1, 2),
            same_rank=near[:, :, 4:].sum(2),
            **dict(zip(names, _at(own, spots).split(1, 1), strict=True)),
            hints=hints,
            spread=4 * (hints[:, :4] - hints[:, :4].sum(2, keepdim=True) / SPOTS),
        )

        # A single deal is made to look like the start of a match to 100, which it is much like.
        match, seated = block("match"), block("seated")
        scores, limit = block("scores") * match, block("limit") * match + (1 - match)
        room = (limit - scores).clamp(max=1.5) * seated
        rounds = block("turns") * 100 / seated.sum(1, keepdim=True).clamp(min=1)
        last_thrown = (block("last_thrown") * CARDS).round().long() - 1
        table = laid_out(
            TABLE,
            copied=torch.cat([*map(block, _AS_THEY_ARE)], 1),
            room=room,
            danger=(0.3 - room).clamp(min=0) * 3 * seated,
            leads=2 * (scores[:, 1:] - scores[:, :1]).clamp(-1.5, 1.5) * seated[:, 1:],
            single_deal=1 - match,
            rounds=(rounds / 8).clamp(max=2),
            opening=(1 - rounds / 4).clamp(min=0),
            taken=taken.sum(2) / 2,
            mean_thrown=(thrown * values[:, None]).sum(2) / thrown.sum(2).clamp(min=1),
            last_thrown=values.gather(1, last_thrown.clamp(min=0)) * (last_thrown >= 0),
            wilds=(torch.stack([unseen, hand, taken[:, 1]], 1) * wild[:, None]).sum(2),
            unseen_low=(unseen * (values < 0.45)).sum(1, keepdim=True) / 8,
            unseen=unseen.sum(1, keepdim=True) / 32,
            last_turns=(block("max_turns") * 10 - block("turns") < 0.05).float(),
            last_deal=(block("max_deals") * 10 - block("deals") < 0.015).float(),
        )

        verb = (actions - DISCARD + CARDS) // CARDS - 1
        spot = up_to.flatten()[rows * CARDS + (actions - DISCARD + CARDS) % CARDS] - 1
        has_card = ((actions >= DISCARD) & (actions < DONE)).long()
        other = (1 + actions.clamp(max=DISCARD)) * (1 - has_card)
        left = house[:, _LEFT] * seated * MAX_REENTRIES
        return {
            "cards": (cards * (spots != _NONE)[:, None]).transpose(1, 2).contiguous(),
            "table": torch.cat([table, house[:, : _LEFT.start] - known.default, left], 1),
            "top": (_at(top[:, None], spots)[:, 0] * (known.cards[:SPOTS] + 1)).sum(1).long() - 1,
            "output": torch.stack([spot.clamp(0, SPOTS - 1) * has_card, verb * has_card, other], 1),
        }


def _at(planes: Tensor, cards: Tensor) -> Tensor:
    """[n, planes, CARDS] at [n, k] cards, where `_NONE` reads as 0."""
    padded = nn.functional.pad(planes, (0, 1))
    return padded.gather(2, cards[:, None].expand(-1, planes.shape[1], -1))


_per_seat, _per_hint = stack_array(MAX_SEATS), stack_array(4, np.float32)


@kernel
def write_features(
    observations: Array,
    houses: Array,
    counts: Array,
    actions: Array,
    cards: Array,
    tables: Array,
    tops: Array,
    outputs: Array,
) -> None:
    """One of the `houses` may stand for all. Whatever the numbers, it stays within its arrays.

    `tops` gets the spot of the pile's top card, or -1 where that is not in play.
    """
    taken, thrown, move = _per_seat(), _per_seat(), 0
    for row in range(len(observations)):
        seen = observations[row]
        deck = min(lowest(marked(seen, AT.deck, 3)), 2)
        house = houses[min(row, len(houses) - 1)]
        scale = 3 * (lowest(marked(house, _HOUSE.faces, _FACES)) % _FACES) + deck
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
        _write_cards(seen, deck, scale, wilds, status, top, taken[0], cards[row])
        _write_table(seen, scale, wilds, (unseen, hand, taken[1]), taken, thrown, tables[row])
        if tables.shape[1] >= _TABLE_SIZE + RULES:
            _write_rules(seen, house, tables[row, _TABLE_SIZE:])
        tops[row] = min(count(in_play & top - 1), SPOTS - 1) if in_play & top else -1
        for _ in range(counts[row]):
            out = outputs[move]
            out[0], out[1], out[2] = _output_of(actions[move], in_play)
            move += 1


@inlined
def _write_rules(seen: Array, house: Array, out: Array) -> None:
    for place in range(_HOUSE.reentries_left):
        out[place] = house[place] - _DEFAULT[place]
    for seat in range(MAX_SEATS):
        left = house[_HOUSE.reentries_left + seat] * seen[AT.seated + seat]
        out[_HOUSE.reentries_left + seat] = left * MAX_REENTRIES


@inlined
def _write_cards(
    seen: Array, deck: int, scale: int, wilds: int, status: tuple, top: int, taken: int, out: Array
) -> None:
    means, left = _per_hint(), status[0]
    for hint in range(4):
        means[hint] = sum(seen[_HINTS[hint] : _HINTS[hint] + SPOTS], np.float32(0)) / SPOTS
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
                line[_CARD.neighbours + 4 * kind + place] = plain >> near[place] & 1
            line[_CARD.same_rank + kind] = count(plain & rank)
        line[_CARD.value], line[_CARD.wild] = VALUES[scale, card], wilds >> card & 1
        line[_CARD.top], line[_CARD.taken] = top >> card & 1, taken >> card & 1
        line[_CARD.best] = seen[AT.hint_best_discard + card]
        for hint in range(6):
            line[_CARD.hints + hint] = seen[_HINTS[hint] + spot]
        for hint in range(4):
            line[_CARD.spread + hint] = 4 * (line[_CARD.hints + hint] - means[hint])


@inlined
def _write_table(
    seen: Array, scale: int, wilds: int, holders: tuple, taken: Array, thrown: Array, out: Array
) -> None:
    for place in range(len(_COPIED)):
        out[_TABLE.copied + place] = seen[_COPIED[place]]
    match, seats = seen[AT.match], 0.0
    limit, own_score = seen[AT.limit] * match + (1 - match), seen[AT.scores] * match
    for seat in range(MAX_SEATS):
        seated, score = seen[AT.seated + seat], seen[AT.scores + seat] * match
        seats += seated
        out[_TABLE.room + seat] = min(limit - score, 1.5) * seated
        out[_TABLE.danger + seat] = max(0.3 - out[_TABLE.room + seat], 0) * 3 * seated
        if seat:
            out[_TABLE.leads + seat - 1] = 2 * max(min(score - own_score, 1.5), -1.5) * seated
        out[_TABLE.taken + seat] = count(taken[seat]) / 2
        out[_TABLE.mean_thrown + seat] = worth(scale, thrown[seat]) / max(count(thrown[seat]), 1)
        last = unscaled(seen[AT.last_thrown + seat], CARDS, 0, CARDS) - 1
        out[_TABLE.last_thrown + seat] = VALUES[scale, last] if last >= 0 else 0
    rounds, unseen = seen[AT.turns] * 100 / max(seats, 1), holders[0]
    out[_TABLE.single_deal], out[_TABLE.rounds] = 1 - match, min(rounds / 8, 2)
    out[_TABLE.opening] = max(1 - rounds / 4, 0)
    for kind in range(3):
        out[_TABLE.wilds + kind] = count(holders[kind] & wilds)
    out[_TABLE.unseen_low], out[_TABLE.unseen] = count(unseen & _LOW[scale]) / 8, count(unseen) / 32
    ten = np.float32(10)  # at the very edge, these must round as torch does
    out[_TABLE.last_turns] = seen[AT.max_turns] * ten - seen[AT.turns] < np.float32(0.05)
    out[_TABLE.last_deal] = seen[AT.max_deals] * ten - seen[AT.deals] < np.float32(0.015)


@compiled
def worth(scale: int, cards: int) -> float:
    total = 0.0
    while cards:
        total, cards = total + VALUES[scale, lowest(cards)], without_lowest(cards)
    return total


@compiled
def _output_of(action: int, in_play: int) -> tuple[int, int, int]:
    """Which of `card_scorer`'s outputs is an action's logit: a card's spot and verb, and then 0; or
    else the table's output."""
    if not DISCARD <= action < DONE:
        return 0, 0, 1 + min(action, DISCARD)
    verb, card = divmod(action - DISCARD, CARDS)
    return min(count(in_play & (1 << card) - 1), SPOTS - 1), verb, 0
