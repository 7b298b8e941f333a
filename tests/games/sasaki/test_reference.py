"""The engine against the slow reference."""

from collections import Counter
from itertools import product

import pytest

from chinchon_env.games.sasaki.actions import ACTIONS, BEATS, KICK
from chinchon_env.games.sasaki.options import PAIR_SEQUENCES
from tests.reference.comparing import play_side_by_side
from tests.reference.sasaki import (
    PACK,
    RANKS,
    SPECIALS,
    Sasaki,
    beats,
    classify,
    face,
    faces_in,
    parts_of,
)
from tests.varied import varied_games

PLAYS = [classify(faces_in(name)) for name in ACTIONS[:KICK]]


def test_whole_games_agree_under_every_option():
    events = Counter()
    for table, player in varied_games("sasaki", 120):
        reference = Sasaki(table.env.rules, table.hands)
        play_side_by_side(table, reference, player)
        events += reference.events
    offers = ("run", "stop", "kick", "stab")
    assert set(events) >= {
        *("single", "pair", "sequence", *SPECIALS, "black pig", "lead handed on"),
        *offers,
        *(f"{offer} declined" for offer in offers),
        *("stab by the kicker", "stab by the kicked"),
        *(f"out by a {move}" for move in ("play", "kick", "stab")),
        *(f"lone player in place {place}" for place in (1, 2, 3, 4)),
        *(f"partner in place {place}" for place in (2, 3, 4)),
    }


def test_the_actions_hold_each_of_the_213_combinations_once():
    """Every combination but 4-4-A is so many cards of each rank in a stretch of ranks."""
    by_rank = [parts_of(tuple(face(card) for card in PACK if card[:-1] == r)) for r in RANKS]
    candidates = {("4", "4", "A")}
    for each, low, high in product(range(1, 5), range(12), range(12)):
        if 0 < each * (high + 1 - low) <= 12:
            ways = [
                [part for part in rank if len(part) == each] for rank in by_rank[low : high + 1]
            ]
            candidates |= {sum(parts, ()) for parts in product(*ways)}
    assert sorted(filter(None, map(classify, candidates))) == sorted(PLAYS)
    assert len(PLAYS) == 213


@pytest.mark.parametrize("option", PAIR_SEQUENCES)
def test_every_combination_beats_what_it_should(option):
    table = BEATS[PAIR_SEQUENCES.index(option)].tolist()
    exist = [i for i, play in enumerate(PLAYS) if option != "off" or play.kind != "pair sequence"]
    for last, play in product(exist, exist):
        assert table[last][play] == beats(PLAYS[play], PLAYS[last], option), (last, play)
