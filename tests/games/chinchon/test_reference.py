"""The engine against the slow reference."""

import random
from collections import Counter

from tests.games.chinchon.deals import contrived_deal, reference_for
from tests.games.chinchon.mixes import compare
from tests.playing import mixed_player, start
from tests.reference.comparing import play_side_by_side
from tests.varied import varied_games


def events_in(table, player):
    reference = reference_for(table)
    play_side_by_side(table, reference, player)
    return reference.events


def test_whole_games_agree_under_every_option():
    events = sum((events_in(*game) for game in varied_games("chinchon", 108)), Counter())
    assert set(events) >= {
        *("reshuffle", "turn limit", "deal limit", "limit reached", "one winner"),
        *("close for -10", "close for 3", "done"),
    }


def test_contrived_showdowns_agree():
    rng, events = random.Random(1), Counter()
    for seed in range(250):
        rules = {"num_players": 2 + seed % 3, "deck": rng.choice([40, 40, 48, 50])}
        rules |= {"wild_ace": seed % 5 > 0, "max_turns": 4, "max_deals": 1}
        table = start("chinchon", seed, contrived_deal(rules, rng), **rules)
        events += events_in(table, mixed_player(table, seed, whim=0.05))
    melds = [f"{kind} with {some} wild" for kind in ("run", "set") for some in ("a", "no")]
    assert set(events) >= {
        *melds,
        *(f"laid on a {meld}" for meld in melds),
        *(f"close for {points}" for points in (-100, -10, 1, 2, 3, 4)),
        *("laid with a choice of melds", "wild laid as itself", "closer laid off"),
        *("outright win", "tie", "wild chinchón"),
    }


def test_a_match_with_the_default_options_agrees():
    table = start("chinchon", 3)
    assert events_in(table, mixed_player(table, 3, whim=0.1))["limit reached"] == 1
    assert table.view()["deals_played"] > 3


def test_random_mixes_of_the_house_rules_agree():
    assert set(compare(400)) >= {
        *("no close on a first turn", "no close past the limit", "wild held back", "wild chinchón"),
        *("close with 2 loose", "close with 3 loose", "close for 10", "last stock used up"),
        *("re-entry", "out with a re-entry left", "deal with a seat out", "first turn passed on"),
        *("last one in", "all out at once", "a lower total was out", "deal limit"),
    }
