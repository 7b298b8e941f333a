"""Chosen deals, and the readers of deals and action names under any input."""

import copy
import random

import numpy as np
import pytest

from tests.games.chinchon.deals import stock_of
from tests.playing import GAMES, mixed_player, start
from tests.reference.chinchon import Deck
from tests.reference.sasaki import PACK
from tests.varied import varied_deals

HANDS = ["1c 2c 3c 4c 5c 6c 1e", "1b 2b 3b 4b 5b 6b 2e"]
THE_REST = [card for card in Deck(40, True).cards if card not in " ".join(HANDS).split()]
QUARTERS = [PACK[at : at + 12] for at in range(0, 48, 12)]
ODD_VALUES = [
    *(None, True, 0, 1, -1, 2**64, 10**5000, 1.5, float("nan"), b"1o", object(), range(7)),
    *("", " ", ",", "\0", "1o", "j1", "8o", "3H", "10", "\u0130", "\ud800", "play:", "1o " * 99),
    *([], [[]], [None], [10**5000], (), {}, {"hands": 1}, {1, 2}, [0, 0], ["1o", "1O"]),
    *(np.array(1), np.array("1o"), np.array([]), np.zeros((2, 7)), np.array([0, 0]), np.int8(1)),
]


def test_a_chosen_deal_of_chinchon_is_dealt_as_given():
    deal = {"hands": HANDS, "pile": "7o 7c", "draws": ["12b", "1o"], "first": 1, "scores": [5, -9]}
    table = start("chinchon", deal=deal)
    assert table.hands == [HANDS[0].split(), ["2e", *HANDS[1].split()[:6]]]
    assert (table.view()["pile"], stock_of(table)[:2]) == (["7o", "7c"], ["12b", "1o"])
    assert (table.player, table.view()["scores"]) == (1, [5, -9])


def test_the_cards_not_named_are_shuffled_by_the_seed():
    one, same, other = (start("chinchon", seed, {"hands": HANDS}) for seed in (1, 1, 2))
    assert stock_of(one) == stock_of(same) != stock_of(other)
    assert sorted(stock_of(one) + one.view()["pile"]) == sorted(THE_REST)


def test_names_are_read_in_any_case_from_a_list_or_one_string():
    hands = [", ".join(QUARTERS[0]).lower(), tuple(QUARTERS[1]), np.array(QUARTERS[2]), QUARTERS[3]]
    assert start("sasaki", deal={"hands": hands}).hands == QUARTERS


@pytest.mark.parametrize(
    ("game", "deal"),
    [("chinchon", {"hands": HANDS, "scores": [7, 7]}), ("sasaki", {"hands": QUARTERS})],
)
def test_the_next_episode_is_as_if_no_deal_had_been_chosen(game, deal):
    chosen, plain = start(game, 4, deal), start(game, 4)
    chosen.env.reset()
    plain.env.reset()
    assert chosen.everything() == plain.everything()


@pytest.mark.parametrize(
    ("game", "deal", "named"),
    [
        ("chinchon", {}, "hands"),
        ("chinchon", HANDS, "dict"),
        ("chinchon", {"hands": HANDS[:1]}, "2 hands"),
        ("chinchon", {"hands": [HANDS[0], "1b 2b"]}, "7 cards, not 2"),
        ("chinchon", {"hands": [HANDS[0], HANDS[0]]}, "1c.*twice"),
        ("chinchon", {"hands": HANDS, "pile": "8o"}, "8o"),
        ("chinchon", {"hands": HANDS, "draws": "j1"}, "j1"),
        ("chinchon", {"hands": HANDS, "pile": []}, "pile"),
        ("chinchon", {"hands": HANDS, "draws": THE_REST}, "pile"),
        ("chinchon", {"hands": HANDS, "first": 2}, "first"),
        ("chinchon", {"hands": HANDS, "scores": [0]}, "scores"),
        ("chinchon", {"hands": HANDS, "scores": [0, 100]}, "scores"),
        ("chinchon", {"hands": HANDS, "stock": "1o"}, "stock"),
        ("sasaki", {"hands": QUARTERS[:3]}, "4 hands"),
        ("sasaki", {"hands": [*QUARTERS[:3], "2H"]}, "2H"),
        ("sasaki", {"hands": [*QUARTERS[:3], QUARTERS[0]]}, "3C.*twice"),
        ("sasaki", {"hands": QUARTERS, "first": 0}, "first"),
    ],
)
def test_an_impossible_deal_is_named_and_changes_nothing(game, deal, named):
    table, untouched = start(game), start(game)
    with pytest.raises(ValueError, match=named):
        table.env.reset(seed=9, options={"deal": deal})
    assert table.everything() == untouched.everything()
    table.env.reset()
    untouched.env.reset()
    assert table.everything() == untouched.everything()


def damaged(value, rng):
    """The value with one part of it, at any depth, replaced, dropped or doubled."""
    if not (isinstance(value, dict | list) and value) or rng.random() < 0.1:
        return rng.choice(ODD_VALUES)
    value = copy.copy(value)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if rng.random() < 0.8:
        value[key] = damaged(value[key], rng)
    elif isinstance(value, dict):
        value[rng.choice([None, 0, "", "Hands", (), 10**5000])] = value.pop(key)
    else:
        value[key : key + 1] = [value[key]] * rng.choice([0, 2])
    return value


@pytest.mark.parametrize("game", GAMES)
def test_a_damaged_deal_is_refused_in_our_words_or_can_be_played(game):
    rng, refusals = random.Random(0), []
    for seed, rules, deal in varied_deals(game, 30):
        table = start(game, seed, **rules)
        for _ in range(60):
            try:
                table.env.reset(options={"deal": damaged(deal, rng)})
            except ValueError as error:
                refusals.append(str(error))
        assert sum(table.play_out(mixed_player(table, 0)).rewards) == pytest.approx(0)
    assert len(refusals) > 1_000
    ours = ("deal", "hand", "pile", "draws", "first", "scores")
    assert {text for text in refusals if not any(word in text for word in ours)} == set()


@pytest.mark.parametrize("game", GAMES)
def test_a_damaged_action_name_is_refused_or_is_an_action(game):
    rng, env = random.Random(0), start(game).env
    names = [env.action_name(action) for action in range(env.action_space("player_0").n)]
    tries = list(ODD_VALUES)
    for name in names * 5:
        at = rng.randrange(len(name))
        tries.append(name[:at] + rng.choice(["", *":- 0134Aber\0\n\u00e9"]) + name[at + 1 :])
    for name in tries:
        try:
            action = env.action_id(name)
        except ValueError as error:
            assert "unknown action" in str(error)
        else:
            assert names[action].lower() == name.strip().lower()


@pytest.mark.parametrize("game", GAMES)
def test_only_an_action_has_a_name(game):
    env = start(game).env
    for number in (-1, env.action_space("player_0").n, 1.0, None, "0", 10**5000):
        with pytest.raises((ValueError, TypeError), match="an action"):
            env.action_name(number)
