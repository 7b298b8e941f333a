"""Chinchón's evidence: how each card in another hand stands to that seat's cards and moves."""

import numpy as np

from chinchon_env.core.bits import count, lowest, without_lowest
from chinchon_env.core.jit import compiled, kernel
from chinchon_env.core.state import MAX_SEATS, marked, unscaled
from chinchon_env.games.chinchon.cards import CARDS, NAMES, RANKED
from chinchon_env.games.chinchon.deck import same_rank
from chinchon_env.games.chinchon.observation import STATE

from ...belief.scorer import Evidence
from ...networks.base import layout_of
from .features import NEIGHBOURS, VALUES, WILDS, worth

Array = np.ndarray
_OF_CARD = ("value", "wild", "melded", "taken", "thrown", "over_latest", "over_thrown")
_OF_SEAT = ("loose_value", "loose_cards", "throws", "early", "wilds", "takes", "took", "shown")
LINE = layout_of(near=6 * 5, **dict.fromkeys((*_OF_CARD, *_OF_SEAT, "first_turn"), 1))
"""`near` has a card's four neighbours in a run, and the count of its rank, among six sets: the
hand, the cards that the seat took, threw, last threw and let go by, and the pile."""
_AT, _IN = STATE.starts(), LINE.starts()


@kernel
def write_evidence(states: Array, worlds: Array, evidence: Array) -> int:
    """One line of `evidence` for each card in another hand, with its row of `states` in `worlds`.
    Gives the number of lines."""
    lines = 0
    for world in range(len(states)):
        state = states[world]
        for seat in range(1, MAX_SEATS):
            if state[_AT.seated + seat]:
                cards = _write_hand(state, seat, evidence[lines:])
                worlds[lines : lines + cards] = world
                lines += cards
    return lines


@compiled
def _write_hand(state: Array, seat: int, out: Array) -> int:
    deck = lowest(marked(state, _AT.deck, 3))
    wilds = WILDS[deck, int(state[_AT.wild_ace] != 0)]
    hand = marked(state, _AT.other_hands + (seat - 1) * CARDS, CARDS)
    taken = marked(state, _AT.taken + seat * CARDS, CARDS)
    thrown = marked(state, _AT.thrown + seat * CARDS, CARDS)
    offered = marked(state, _AT.thrown + (seat - 1) * CARDS, CARDS) & ~taken
    latest = 1 << unscaled(state[_AT.last_thrown + seat], CARDS, 0, CARDS) >> 1
    kinds = hand, taken, thrown, latest, offered, marked(state, _AT.pile, CARDS)

    left, loose = hand, 0
    for place in range(count(hand)):
        card, left, line = lowest(left), without_lowest(left), out[place]
        rank = same_rank(1 << card & RANKED, 1) & ~(1 << card)
        near = line[_IN.near :]
        for kind in range(6):
            plain = kinds[kind] & ~wilds
            for step in range(4):
                near[5 * kind + step] = plain >> NEIGHBOURS[deck, card, step] & 1
            near[5 * kind + 4] = count(plain & rank)
        in_run = near[0] * near[1] + near[1] * near[2] + near[2] * near[3] > 0
        is_melded, value = in_run or near[4] >= 2, VALUES[deck, card]
        loose |= int(not is_melded) << card & ~wilds
        line[_IN.value], line[_IN.wild], line[_IN.melded] = value, wilds >> card & 1, is_melded
        line[_IN.taken], line[_IN.thrown] = taken >> card & 1, thrown >> card & 1
        line[_IN.over_latest] = value - worth(deck, latest)
        line[_IN.over_thrown] = value - worth(deck, thrown) / max(count(thrown), 1)

    for line in out[: count(hand)]:
        line[_IN.loose_value], line[_IN.loose_cards] = worth(deck, loose) / 3, count(loose) / 4
        line[_IN.throws], line[_IN.early] = min(count(thrown) / 6, 2), 1 / (1 + count(thrown))
        line[_IN.wilds], line[_IN.takes] = count(hand & wilds), count(taken) / 2
        line[_IN.took], line[_IN.shown] = state[_AT.last_took + seat], state[_AT.shown + seat]
        line[_IN.first_turn] = thrown == 0
    return count(hand)


EVIDENCE = Evidence(write_evidence, LINE.size, NAMES)
