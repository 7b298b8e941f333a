import random
import re
import shlex

import numpy as np
import pytest

from chinchon_env import make_agent, sasaki_v0
from chinchon_env.display.presenter import presenter_of
from chinchon_env.games.sasaki.cards import NAMES
from chinchon_env.simulator import Simulator
from chinchon_env.spec.registry import find_game
from tests.recording import SAMPLE, command

HAND = "--hand '1o 2o 3o 5c 5e 4b 12b"
SASAKI = "--game sasaki --hand '3 3 7 7 9 10r J A'"
TWELVE = "--game sasaki --hand '3 3 4 4 5 6 7 7 9 J A"


@pytest.fixture
def advise(capsys):
    def run(arguments, agent="greedy"):
        status, out, err = command(capsys, "advise", agent, *shlex.split(arguments))
        return status, " ".join((out + err).split())

    return run


@pytest.mark.parametrize(
    ("arguments", "move"),
    [
        (f"{HAND}' --table '7c 5b'", "take 5b from the pile"),
        (f"{HAND} 5B'", "close with 12b"),
        (
            "--hand '1oros dos de oros 3o 5c 5e 4b sota de oros' --table '5 de bastos'",
            "take 5b from the pile",
        ),
        (f"{HAND} 5b' --rule preset=SPAIN --fact scores='40 85'", "close with 12b"),
        (f"{HAND} 5b' --rule preset=spain --fact scores=9.7e1,0", "discard 12b"),
        (f"{HAND} 5b' --rule preset=spain --fact Turns=1", "discard 12b"),
        (f"{HAND} 5b' --rule episode=DEAL --rule limit=1e2", "close with 12b"),
        ("--game sasaki --hand '7♣ 7♦ 10♥' --table 7♠ --fact decision=KICK", "kick 7 7"),
        (SASAKI, "play 3 3"),
        (f"{SASAKI} --table '5 5' --fact by=2", "play 7 7"),
        (f"{SASAKI} --table 7", "play 9"),
        (f"{SASAKI} --table 7 --fact decision=kick", "kick 7 7"),
        (f"{SASAKI} --table K --fact counts=0,3,0 --fact stake=4 --fact red_tens=2", "play A"),
        (f"{TWELVE} 10H' --fact decision=run", "decline"),
        (f"{TWELVE} 10S' --fact decision=stop --fact red_tens=1,3", "decline"),
    ],
)
def test_a_typed_position_gets_an_answer(advise, arguments, move):
    status, out = advise(arguments)
    assert status == 0
    assert f"greedy would: {move} It gives no probabilities" in out


def test_moves_come_in_order_of_preference(advise):
    _, out = advise(f"{SASAKI} --table 9", "tests.recording:Eager")
    assert re.findall(r"(pass|play \w+) ([\d.]+)%", out) == [
        ("pass", "53.3"),
        ("play A", "26.7"),
        ("play J", "13.3"),
        ("play 10r", "6.7"),
    ]
    assert "value +0.25" in out


def test_a_fact_takes_the_place_of_an_assumption(advise):
    assert "the scores are 0" in advise(f"{HAND} 5b'")[1]
    _, out = advise(f"{HAND} 5b' --fact scores=40,85 --fact taken1=4e")
    assert "the scores are 0" not in out
    assert "85 points ?? ?? ?? ?? ?? ?? 4e (taken)" in out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--hand '1o 2o'", "7 cards, to draw, or 8"),
        (f"{HAND}'", "give the pile"),
        (f"{HAND} 8o'", "'8o' in the hand is not a card of this deck"),
        (f"{HAND}' --table 1o", "named twice"),
        (f"{HAND} 5b' --fact score=1", "did you mean 'scores'"),
        (f"{HAND} 5b' --fact scores=1", "scores must be 2 whole numbers"),
        (f"{HAND} 5b' --move 3", "go with --record"),
        (f"{SASAKI} --table 10", "say which ten"),
        (f"{SASAKI} --table '7 7 7'", "7 is named more often"),
        (f"{SASAKI} --table '4 6'", "4 6 is not a combination"),
        (f"{SASAKI} --table 5 --fact decision=kick", "no chance to kick"),
        (f"{SASAKI} --fact decision=run", "it needs 12 cards"),
        (f"{SASAKI} --fact counts=0,0,0", "the deal is over"),
        (f"{SASAKI} --fact counts=many", "counts must be 3 whole numbers"),
        (f"{TWELVE} 10b' --fact decision=stop", "say who has shown the red tens"),
        (f"--record {SAMPLE}", "say which decision with --move"),
        (f"--record {SAMPLE} --move 0", "--move must be from 1"),
        (f"--record {SAMPLE} --line 9", "no episode on line 9"),
        (f"--record {SAMPLE} --game sasaki", "leave out"),
    ],
)
def test_an_impossible_position_is_explained(advise, arguments, cause):
    status, out = advise(arguments)
    assert status == 2
    assert cause in out


def test_any_account_of_sasaki_is_refused_or_posed_as_it_was_given():
    rng, game, posed = random.Random(0), find_game("sasaki"), 0
    bot = make_agent("greedy", sasaki_v0.env())
    for _ in range(400):
        cards = rng.sample(NAMES, 24)
        hand, table = cards[: rng.randint(1, 12)], cards[12 : rng.randint(12, 13)]
        facts = {
            "decision": rng.choice(["play", "play", "kick", "run", "stop"]),
            "by": rng.randint(1, 3),
            "counts": [rng.choice([0, 1, 5, 11, 12]) for _ in range(3)],
            "gone": " ".join(cards[13 : rng.randint(13, 24)]),
            "red_tens": rng.sample(range(4), rng.randint(0, 2)),
            "stake": rng.choice([1, 2, 4]),
        }
        facts = {key: value for key, value in facts.items() if rng.random() < 0.5}
        simulator = Simulator(game, [game.options()], 1)
        try:
            presenter_of(game).pose(simulator, " ".join(hand), " ".join(table), facts)
        except ValueError:
            continue
        posed += 1
        view, (_, observation, mask) = simulator.view(0, 0), simulator.observe(simulator.all)
        assert sorted(card[:-1] for card in view["hand"]) == sorted(card[:-1] for card in hand)
        assert view["counts"][1:] == facts.get("counts", view["counts"][1:])
        assert (view["phase"], view["stake"]) == (
            facts.get("decision", "play"),
            facts.get("stake", 2 if view["phase"] == "stop" else 1),
        )
        assert np.all(mask[0, bot.act({"observation": observation, "action_mask": mask})])
    assert posed > 100


def test_a_point_in_a_record_needs_no_assumption(advise):
    _, out = advise(f"--record {SAMPLE} --line 3 --move 2")
    assert "greedy would: close with 12o" in out
    assert "Nothing was assumed" in out
    assert "In the record, player_0 closes with 12o." in out


def test_an_unfinished_record_is_advised_where_it_stops(advise):
    assert "greedy would: kick 3 3" in advise(f"--record {SAMPLE} --line 4")[1]


def test_an_agent_with_a_memory_is_shown_its_earlier_decisions(advise):
    _, out = advise(f"--record {SAMPLE} --line 3 --move 2", "tests.recording:Counting")
    assert "would: discard 12o " in out  # the third of 1o 4o 12o, at its second decision


def test_an_agent_with_slots_gets_its_extras_and_is_not_upset_by_a_second_look(advise):
    _, out = advise(f"--record {SAMPLE} --line 3 --move 2", "tests.recording:Forgetful")
    assert "would: discard 4o 100.0%" in out  # the second of 1o 4o 12o, at its second decision
