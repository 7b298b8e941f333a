"""With `reads_rules`, a network follows its table. Without it, it keeps the meaning that it had."""

import numpy as np
import pytest
import torch

from chinchon_env import chinchon_v0, sasaki_v0
from chinchon_env.games.sasaki.actions import BEATS, KICK
from chinchon_env.games.sasaki.combinations import COMBINATIONS, Kind
from chinchon_training import load_agent, make_network
from chinchon_training.games.chinchon.features import RULES
from chinchon_training.games.sasaki import features


def opinionated(env, name, **arguments):
    torch.manual_seed(0)
    network = make_network(env, name, **arguments)
    for weights in network.parameters():
        torch.nn.init.normal_(weights, std=weights.shape[-1] ** -0.5)
    return network.requires_grad_(False)


def first_positions(**rules):
    games = chinchon_v0.batch(16, **rules)
    step = games.reset(seed=0)
    obs = {"observation": step.observation, "action_mask": step.action_mask}
    return games, obs, games.extra("house")


@pytest.mark.parametrize("name", ["card_scorer", "lookahead_scorer"])
@pytest.mark.parametrize(
    "rules",
    [
        {"faces": "rank"},
        {"closing": "sum"},
        {"close_limit": 7},
        {"match_end": "elimination", "reentries": 1},
    ],
)
def test_only_a_network_that_reads_the_rules_is_moved_by_them(name, rules):
    games, obs, usual = first_positions()
    house = first_positions(**rules)[2]
    for reads_rules in (False, True):
        network = opinionated(games, name, reads_rules=reads_rules)
        values = [network(obs | {"house": each})[1] for each in (usual, house)]
        assert torch.equal(*values) != reads_rules


@pytest.mark.parametrize("in_torch", [False, True])
@pytest.mark.parametrize("preset", ["spain", "argentina"])
def test_without_house_it_takes_the_rules_that_it_was_made_for(preset, in_torch):
    games, obs, house = first_positions(preset=preset, num_players=3)
    network = opinionated(games, "lookahead_scorer", reads_rules=True)
    obs["observation"] = torch.tensor(obs["observation"], requires_grad=in_torch)
    torch.testing.assert_close(network(obs), network(obs | {"house": house}), atol=0, rtol=0)


def test_a_new_network_reads_the_rules_and_a_released_one_does_not():
    env = chinchon_v0.env()
    assert make_network(env).reads_rules and make_network(sasaki_v0.env()).reads_rules
    assert not load_agent("pretrained-2", env).network.reads_rules


def test_training_on_the_default_rules_learns_nothing_of_other_ones(runs):
    weights = load_agent(runs["chinchon"], chinchon_v0.env()).network.context[0].weight
    assert weights[:, -RULES - 1].all() and not weights[:, -RULES:].any()


def test_bad_input_is_refused():
    games, obs, house = first_positions()
    with pytest.raises(ValueError, match="house must have 19 numbers"):
        make_network(games, reads_rules=True)(obs | {"house": house[:, :5]})
    with pytest.raises((TypeError, ValueError), match="reads_rules"):
        make_network(games, reads_rules="maybe")


def test_sasaki_s_threats_are_the_plays_that_beat_a_move():
    plays = np.arange(KICK)
    for bounds, beaten_by in zip(features._ANSWERS, BEATS, strict=True):
        own, stronger, apart = (
            (bounds[:KICK, at, None] <= plays) & (plays < bounds[:KICK, at + 1, None])
            for at in (0, 2, 4)
        )
        is_plain = [play.kind != Kind.PIG for play in COMBINATIONS]
        assert ((own | stronger & ~apart) == beaten_by)[is_plain].all()


@pytest.mark.parametrize(("rule", "differs"), [("special", False), ("apart", True), ("off", True)])
def test_a_move_stands_more_often_where_pair_sequences_cannot_beat_it(rule, differs):
    games = sasaki_v0.batch(64, pair_sequences=rule)
    step = games.reset(seed=0)
    for _ in range(8):
        step = games.step(step.action_mask.argmax(1))
    obs = {"observation": torch.from_numpy(step.observation)}
    rows, actions = torch.from_numpy(step.action_mask).nonzero().unbind(1)
    assumed, read = (
        make_network(games, reads_rules=each).features(obs, rows, actions)["moves"]
        for each in (False, True)
    )
    assert (read >= assumed).all() and bool((read > assumed).any()) == differs
