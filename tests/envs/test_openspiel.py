"""The games in OpenSpiel, and its bots as our agents."""

import copy
import json
import pickle
import random
import runpy
import subprocess
import sys
from itertools import islice

import numpy as np
import pytest

from chinchon_env import IllegalActionError, chinchon_v0, make_agent
from chinchon_training import evaluate
from tests.playing import GAMES, MODULES, mixed_player, start

pyspiel = pytest.importorskip("pyspiel")
openspiel = pytest.importorskip("chinchon_env.openspiel")

each_game = pytest.mark.parametrize("game", GAMES)
SHORT = {"chinchon": {"num_players": 3, "max_turns": 12, "max_deals": 2}, "sasaki": {"night": True}}


def dealt(game, seed, **rules):
    state = pyspiel.load_game(game, rules).new_initial_state()
    for byte in seed.to_bytes(8, "little"):
        state.apply_action(byte)
    return state


def moments(game, seed, **rules):
    """The state beside the AEC game with that seed, at each decision and at the end."""
    state, table = dealt(game, seed, **rules), start(game, seed, **rules)
    player = mixed_player(table, seed)
    yield state, table
    while not table.over:
        move = player(table)
        state.apply_action(state.string_to_action(move))
        yield state, table.play(move)


@pytest.mark.parametrize(
    "name",
    [
        "sasaki",
        "sasaki(pair_points=0;0;0,lone_points=0;0;0;0)",
        "chinchon(episode=deal,max_turns=9)",
        "chinchon(preset=spain,num_players=4,limit=60,max_turns=4)",
    ],
)
def test_openspiel_s_own_test(name):
    pyspiel.random_sim_test(pyspiel.load_game(name), num_sims=1, serialize=True, verbose=False)


@each_game
def test_it_is_the_aec_game_of_the_seed_that_chance_chose(game):
    for state, table in moments(game, 2**63 + 5, **SHORT[game]):
        assert state.is_terminal() == table.over
        assert state.returns() == table.rewards
        assert [state.action_to_string(a) for a in state.legal_actions()] == table.legal
        assert table.over or state.current_player() == table.player
        for seat in table.seats:
            assert np.array_equal(
                state.observation_tensor(seat), table.observe(seat)["observation"]
            )
            assert json.loads(state.observation_string(seat)).items() <= table.view(seat).items()


@each_game
def test_a_resampled_state_is_the_same_to_the_seat_and_keeps_no_other_s_secret(game):
    sampler, moved = random.Random(0).random, 0
    for state, table in islice(moments(game, 1, **SHORT[game]), 0, 40, 3):
        seat, before = table.player, str(state)
        world = state.resample_from_infostate(seat, sampler)
        assert world.information_state_string(seat) == state.information_state_string(seat)
        assert world.observation_tensor(seat) == state.observation_tensor(seat)
        assert world.legal_actions() == state.legal_actions()
        other = (seat + 1) % len(table.seats)
        recalled = world.information_state_string(other)
        assert (recalled.count('"hand"'), recalled.count("card ")) == (1, 0)
        moved += json.loads(world.observation_string(other))["hand"] != table.hands[other]
        world.apply_action(world.legal_actions()[0])
        assert str(state) == before
    assert moved > 10
    with pytest.raises(ValueError, match="seat that is to act"):
        dealt(game, 1).resample_from_infostate(1 - dealt(game, 1).current_player() % 2, sampler)


@each_game
def test_a_seat_recalls_all_that_it_knew_and_nothing_of_a_refusal(game):
    known, refusals = {}, 0
    for state, table in moments(game, 3, **SHORT[game]):
        for seat in table.seats:
            past = state.information_state_string(seat).splitlines()[:-1]
            assert past[: len(known.get(seat, ()))] == known.get(seat, [])
            known[seat] = past
            mine = [line[0] == str(seat) for line in past if line[2:] in ("decline", "done")]
            refusals += len(mine)
            assert all(mine)
            assert {json.loads(line)["seat"] for line in past if line[0] == "{"} == {seat}
    assert refusals or game == "chinchon"


def test_only_the_seat_that_drew_a_card_is_told_which():
    state = dealt("chinchon", 0)
    seat = state.current_player()
    state.apply_action(0)
    assert "card " in state.information_state_string(seat)
    assert "card " not in state.information_state_string(1 - seat)


def test_the_options_are_parameters():
    game = pyspiel.load_game("chinchon", {"preset": "Argentina", "num_players": 3, "limit": 50})
    rules = chinchon_v0.env(preset="argentina", num_players=3, limit=50).rules
    others = {"preset": "", "rewards": "final"}
    for same in (game, pyspiel.load_game(str(game)), pickle.loads(pickle.dumps(game))):
        assert (same.get_parameters(), same.num_players()) == (rules | others, 3)
    game = pyspiel.load_game("sasaki(lone_points=5;0;0;-1)")
    assert (game.min_utility(), game.max_utility()) == (-20, 60)
    for name, words in [("chinchon(deck=41)", "deck"), ("sasaki(pair_points=1;x)", "pair_points")]:
        with pytest.raises(ValueError, match=words):
            pyspiel.load_game(name)


@pytest.mark.parametrize(
    "given",
    [
        {"limit": 100},
        {"wild_ace": True, "reentries": 0},
        {"first_turn_close": True, "num_players": 3},
        {"faces": "8-9-10", "layoffs": "always"},
        {},
    ],
    ids=str,
)
def test_an_option_beside_a_preset_wins_even_if_it_is_the_default(given):
    game = pyspiel.load_game("chinchon", {"preset": "spain"} | given)
    rules = chinchon_v0.env(preset="spain", **given).rules
    assert game.options.as_dict() == pyspiel.load_game(str(game)).options.as_dict() == rules


def test_players_is_openspiel_s_name_for_the_number_of_seats():
    for name, seats in [
        ("chinchon(players=2)", 2),
        ("chinchon(players=3)", 3),
        ("sasaki(players=4)", 4),
    ]:
        assert pyspiel.load_game(name).num_players() == seats
    for name in ("sasaki(players=2)", "chinchon(players=3,num_players=4)"):
        with pytest.raises(ValueError, match=r"players=., but this game has 4"):
            pyspiel.load_game(name)


@each_game
@pytest.mark.parametrize("copied", [copy.deepcopy, lambda thing: pickle.loads(pickle.dumps(thing))])
def test_a_copied_game_deals_and_a_copied_state_plays_on(game, copied):
    state = dealt(game, 0, **SHORT[game])
    twin = copied(state.get_game()).new_initial_state()
    for action in state.history():
        twin.apply_action(action)
    world = state.resample_from_infostate(state.current_player(), lambda: 0.5)
    for one, other in ((state, twin), (state, copied(state)), (world, copied(world))):
        action = one.legal_actions()[0]
        assert other.action_to_string(action) == one.action_to_string(action)
        assert str(other.child(action)) == str(one.child(action))
    assert str(copied(state.get_game().new_initial_state()).child(7)) == "seed so far: 07"


def test_a_new_process_opens_a_pickled_game_and_exits_cleanly():
    code = "import pickle, sys; print(pickle.load(sys.stdin.buffer).num_players())"
    pickled = pickle.dumps(pyspiel.load_game("chinchon(players=3)"))
    assert subprocess.check_output([sys.executable, "-c", code], input=pickled).strip() == b"3"


@each_game
def test_a_resampled_state_has_no_history_to_give_the_seed_away(game):
    [(state, table)] = islice(moments(game, 2**63 + 5, **SHORT[game]), 9, 10)
    world = state.resample_from_infostate(table.player, lambda: 0.5)
    assert (world.history(), world.move_number(), len(state.history())) == ([], 0, 17)


@pytest.mark.parametrize("name", ["sasaki", "chinchon(episode=deal,max_turns=4)"])
def test_openspiel_can_write_a_playthrough(name):
    from open_spiel.python.algorithms.generate_playthrough import playthrough

    assert "IsTerminal() = True" in playthrough(name, None, seed=0)


def test_an_illegal_action_changes_nothing():
    state = dealt("chinchon", 0)
    before = str(state), state.history()
    with pytest.raises(IllegalActionError, match="draw:stock"):
        state.apply_action(152)
    with pytest.raises(ValueError, match="player"):
        state.get_game().make_py_observer().set_from(state, 3)
    assert (str(state), state.history()) == before


def test_without_openspiel_the_import_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspiel", None)
    monkeypatch.delitem(sys.modules, "chinchon_env.openspiel")
    with pytest.raises(ModuleNotFoundError, match=r'pip install "\.\[openspiel\]"'):
        runpy.run_module("chinchon_env.openspiel")


@each_game
def test_its_ismcts_runs(game):
    from open_spiel.python.algorithms import ismcts, mcts

    state = dealt(game, 0, **SHORT[game])
    bot = ismcts.ISMCTSBot(state.get_game(), mcts.RandomRolloutEvaluator(), 2.0, 8)
    for _ in range(3):
        state.apply_action_with_legality_check(bot.step(state))
    assert state.move_number() == 8 + 3


def test_its_policy_gradient_learns_from_episodes():
    torch = pytest.importorskip("torch")
    from open_spiel.python import rl_environment
    from open_spiel.python.pytorch.policy_gradient import PolicyGradient

    env = rl_environment.Environment("chinchon", episode="deal", max_turns=6)
    sizes = env.observation_spec()["info_state"][0], env.action_spec()["num_actions"]
    learners = [
        PolicyGradient(seat, *sizes, "a2c", hidden_layers_sizes=(8,), num_critic_before_pi=1)
        for seat in range(2)
    ]
    before = learners[0]._policy_logits_layer.weight.clone()
    for _ in range(12):
        step = env.reset()
        while not step.last():
            step = env.step([learners[step.current_player()].step(step).action])
        for learner in learners:
            learner.step(step)
    assert not torch.equal(learners[0]._policy_logits_layer.weight, before)


class Greedy:
    """Our `greedy`, as an OpenSpiel bot that sees nothing but the state."""

    def __init__(self, game, seed):
        self.agent = make_agent("greedy", MODULES[game.get_type().short_name].env())

    def step(self, state):
        assert state.information_state_string(0)
        obs = {
            "observation": state.observation_tensor(0),
            "action_mask": state.legal_actions_mask(),
        }
        return self.agent.act(obs)


@pytest.mark.parametrize(
    ("game", "rules"),
    [("sasaki", {}), ("chinchon", {"num_players": 3, "match_end": "elimination", "limit": 25})],
)
def test_a_bot_is_scored_on_just_what_its_seat_sees(game, rules):
    agent = openspiel.bot_agent(Greedy)
    ours, theirs = (
        evaluate(each, "greedy", game=game, rules=rules, games=12)["results"][0]
        for each in (agent, "greedy")
    )
    assert (ours["mean_reward"], ours["ci95"]) == (theirs["mean_reward"], theirs["ci95"])


def test_a_bot_that_peeks_sees_made_up_cards():
    table, peeked = start("sasaki", extras=["history"]), []

    class Peeker:
        def step(self, state):
            peeked.extend(json.loads(state.observation_string(seat))["hand"] for seat in range(4))
            return state.legal_actions()[0]

    openspiel.bot_agent(lambda game, seed: Peeker())(table.env, 0).act(table.observe())
    ranks = [[[card[:-1] for card in hand] for hand in hands] for hands in (peeked, table.hands)]
    assert [len(hand) for hand in peeked] == [12] * 4
    assert [hand for hand in ranks[0] if hand in ranks[1]] == [ranks[1][table.player]]
