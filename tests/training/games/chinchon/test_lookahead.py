"""What the next draw may bring is what the plain reference finds by trying every card."""

import random

import numpy as np
import pytest

from chinchon_training.games.chinchon import lookahead
from tests.games.chinchon.deals import contrived_deal
from tests.playing import start
from tests.reference.chinchon import Deck, arrangements, best_close, in_order, without


def outcome(deck, hands):
    """The least loose value and the most cards melded, in any of some hands of seven."""
    loose = [loose for hand in hands for _, loose in arrangements(deck, hand)]
    return min(map(deck.value, loose)), 7 - min(map(len, loose))


def prospects(rules, kept, unseen):
    deck = Deck.of(rules)
    now, after = outcome(deck, [kept]), []
    for draw in unseen:
        hands = [without([*kept, draw], card) for card in [*kept, draw]]
        loose, melded = outcome(deck, hands)
        closes = any(best_close(deck, hand, rules) for hand in hands)
        after.append([loose, melded, closes, melded == 7, melded > now[1]])
    return [*np.mean(after, 0), *now]


HOUSES = [
    {},
    {},
    {"closing": "sum", "close_limit": 10, "faces": "rank"},
    {"close_limit": 7, "wild_value": 11, "faces": "ten"},
]


@pytest.mark.parametrize("seed", range(24))
def test_the_prospects_of_each_discard(seed):
    pack = {"deck": (40, 48, 50)[seed % 3], "wild_ace": seed % 2 == 0}
    rules = start("chinchon", **pack, **HOUSES[seed // 6]).env.rules
    table = start(
        "chinchon", seed, contrived_deal(rules, random.Random(seed)), extras=["house"], **rules
    )
    view, deck = table.view(), Deck.of(rules)
    cards = in_order([*view["hand"], view["pile"][-1]])
    seen = table.observe()
    found = lookahead.prospects_of(seen["observation"][None], seen["house"][None])
    unseen = [card for card in deck.cards if card not in cards + view["pile"]]
    for spot in range(seed % 4, 8, 4):
        expected = prospects(rules, without(cards, cards[spot]), unseen)
        assert found[0, spot] == pytest.approx(expected, abs=1e-4)
