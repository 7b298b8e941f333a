"""Chinchón's evidence: how each card in another hand stands to that seat's cards and moves."""

import numpy as np

from chinchon_env.core.bits import count, lowest, without_lowest
from chinchon_env.core.jit import compiled, kernel
from chinchon_env.core.state import MAX_SEATS, marked, unscaled
from chinchon_env.games.chinchon.cards import CARDS, RANKED
from chinchon_env.games.chinchon.deck import same_rank
from chinchon_env.games.chinchon.observation import STATE

from ..networks.card_features import NEIGHBOURS, VALUES, WILDS, worth

Array = np.ndarray
SIZE = 46
_AT = STATE.starts()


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
        for kind in range(6):
            plain = kinds[kind] & ~wilds
            for step in range(4):
                line[5 * kind + step] = plain >> NEIGHBOURS[deck, card, step] & 1
            line[5 * kind + 4] = count(plain & rank)
        in_run = line[0] * line[1] + line[1] * line[2] + line[2] * line[3] > 0
        is_melded, value = in_run or line[4] >= 2, VALUES[deck, card]
        loose |= int(not is_melded) << card & ~wilds
        line[30], line[31], line[32] = value, wilds >> card & 1, is_melded
        line[33], line[34] = taken >> card & 1, thrown >> card & 1
        line[35] = value - worth(deck, latest)
        line[36] = value - worth(deck, thrown) / max(count(thrown), 1)

    for line in out[: count(hand)]:
        line[37], line[38] = worth(deck, loose) / 3, count(loose) / 4
        line[39], line[40] = min(count(thrown) / 6, 2), 1 / (1 + count(thrown))
        line[41], line[42] = count(hand & wilds), count(taken) / 2
        line[43], line[44] = state[_AT.last_took + seat], state[_AT.shown + seat]
        line[45] = thrown == 0
    return count(hand)
