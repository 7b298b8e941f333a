"""Chinchón: `card_scorer`, told what the next draw may bring to the cards that each leaves."""

from typing import Any

import numpy as np
from torch import nn

from chinchon_env.core.bits import count, lowest, only_lowest, without_lowest
from chinchon_env.core.jit import inlined, kernel, stack_array
from chinchon_env.core.state import marked
from chinchon_env.games.chinchon import GAME
from chinchon_env.games.chinchon.cards import CARDS
from chinchon_env.games.chinchon.deck import value
from chinchon_env.games.chinchon.melds import SLOTS, _list_melds, completing, pairing, per_slot
from chinchon_env.games.chinchon.observation import AT
from chinchon_env.games.chinchon.options import DECKS
from chinchon_env.simulator import Simulator
from chinchon_training import register_network
from chinchon_training.networks.card_features import CARD_SIZE
from chinchon_training.networks.card_scorer import CardScorer

Array = np.ndarray
_SIZE, _NO = 12, 999
_RULES = [GAME.options.of({"deck": d, "wild_ace": ace}) for d in DECKS for ace in (False, True)]
_GAMES = Simulator(GAME, _RULES, len(_RULES)).states
_melds, _sums = stack_array(512), stack_array(5 * SLOTS)


@inlined
def _dearest(game: Any, cards: int) -> tuple[int, int]:
    first = second = 0
    while cards:
        worth, cards = game.values[np.uint64(lowest(cards))], without_lowest(cards)
        first, second = max(first, worth), max(second, min(first, worth))
    return first, second


@inlined
def _improve(
    game: Any,
    cards: int,
    drawn: int,
    melded: int,
    slots: Array,
    left: Array,
    most: Array,
    close: Array,
) -> None:
    """Count one arrangement of the cards and the one drawn, for each slot that it leaves loose."""
    loose = (cards | drawn) ^ melded
    if count(loose) >= 2:
        total, (first, second) = value(game, loose), _dearest(game, loose)
        for slot in range(SLOTS):
            if slots[slot] & loose:
                worth = game.values[np.uint64(lowest(slots[slot]))]
                rest = total - worth - (second if worth == first else first)
                left[slot], most[slot] = min(left[slot], rest), max(most[slot], count(melded))
                if count(loose) <= 3:
                    close[slot] = min(close[slot], rest)


@kernel
def _look_ahead(games: Array, observations: Array, out: Array) -> None:
    melds, sums, slots = _melds(), _sums(), per_slot()
    stay, held, may, six, most_six = per_slot(), per_slot(), per_slot(), per_slot(), per_slot()
    may_six, left, most, close = per_slot(), per_slot(), per_slot(), per_slot()
    for row in range(len(observations)):
        seen = observations[row]
        game = games[2 * min(lowest(marked(seen, AT.deck, 3)), 2) + int(seen[AT.wild_ace] != 0)]
        hand = marked(seen, AT.hand, CARDS)
        cards = hand | (marked(seen, AT.top, CARDS) if seen[AT.phase] else 0)
        unseen = game.deck & ~(hand | marked(seen, AT.pile, CARDS))
        for seat in range(1, 4):
            if seen[AT.seated + seat]:
                unseen &= ~marked(seen, AT.taken + seat * CARDS, CARDS)
        if count(cards) != SLOTS or seen[AT.phase + 2] or not unseen:
            continue
        rest = cards
        for slot in range(SLOTS):
            slots[slot], rest = only_lowest(rest), without_lowest(rest)
            stay[slot] = may[slot] = six[slot] = may_six[slot] = _NO
            held[slot] = most_six[slot] = 0
        for i in range(_list_melds(game, cards, melds)):
            for j in range(max(i, 1)):
                if not melds[i] & melds[j]:
                    melded = melds[i] | melds[j]
                    _improve(game, cards, 0, melded, slots, six, most_six, may_six)
                    for slot in range(SLOTS):
                        if not slots[slot] & melded:
                            points = value(game, cards ^ melded ^ slots[slot])
                            stay[slot] = min(stay[slot], points)
                            held[slot] = max(held[slot], count(melded))
                            if count(melded) >= 6:
                                may[slot] = min(may[slot], points)

        useful = completing(game, cards) | game.wilds
        useful |= pairing(game, cards & ~game.wilds) if cards & game.wilds else 0
        sums.fill(0)
        rest = unseen
        while rest:
            drawn, rest = only_lowest(rest), without_lowest(rest)
            worth = game.values[np.uint64(lowest(drawn))]
            for slot in range(SLOTS):
                left[slot], most[slot] = min(stay[slot], six[slot] + worth), held[slot]
                close[slot] = min(may[slot], worth if six[slot] == 0 else _NO)
            if drawn & useful:
                for i in range(1, _list_melds(game, cards | drawn, melds)):
                    for j in range(i):
                        if (melds[i] | melds[j]) & drawn and not melds[i] & melds[j]:
                            _improve(
                                game, cards, drawn, melds[i] | melds[j], slots, left, most, close
                            )
            for slot in range(SLOTS):
                sums[slot] += left[slot]
                sums[SLOTS + slot] += most[slot]
                sums[2 * SLOTS + slot] += close[slot] <= game.close_limit
                sums[3 * SLOTS + slot] += most[slot] == 7
                sums[4 * SLOTS + slot] += most[slot] > held[slot]

        share = 1 / count(unseen)
        for kind in range(4):
            own = sums[kind * SLOTS : (kind + 1) * SLOTS]
            best, scale = own[0], share * (0.04, 0.2, 3.0, 5.0)[kind]
            for slot in range(SLOTS):
                best = max(best, own[slot]) if kind else min(best, own[slot])
            for slot in range(SLOTS):
                out[row, slot, kind] = own[slot] * scale
                out[row, slot, 4 + kind] = min(abs(own[slot] - best) * scale * 6, 1.5)
        for slot in range(SLOTS):
            out[row, slot, 8] = (stay[slot] - sums[slot] * share) / 8
            out[row, slot, 9] = sums[SLOTS + slot] * share - held[slot]
            out[row, slot, 10] = sums[4 * SLOTS + slot] * share * 3
            out[row, slot, 11] = held[slot] / 7


@register_network("lookahead_scorer")
class LookaheadScorer(CardScorer):
    def __init__(self, env: Any, width: int = 64, move_width: int = 32) -> None:
        super().__init__(env, width, move_width)
        self.card_in = nn.Linear(CARD_SIZE + _SIZE, move_width)

    def compiled_features(self, observations: Array, counts: Array, actions: Array) -> Any:
        by_position, by_move = super().compiled_features(observations, counts, actions)
        ahead = np.zeros((len(counts), SLOTS, _SIZE), np.float32)
        _look_ahead(_GAMES, observations, ahead)
        return by_position | {"cards": np.concatenate([by_position["cards"], ahead], 2)}, by_move
