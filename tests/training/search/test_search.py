"""Search on top of a policy."""

import shutil
from functools import partial

import numpy as np
import pytest

from chinchon_env import chinchon_v0, determinize, make_agent, sasaki_v0
from chinchon_training import Search, compare, evaluate, load_agent, save_checkpoint, tournament
from chinchon_training.search import agent as search_module
from chinchon_training.search.rollouts import roll_out
from chinchon_training.storage.runs import own_checkpoints
from tests import own
from tests.playing import GAMES, MODULES, start


def positions(game, count=24, moves=9, **rules):
    games = MODULES[game].batch(count, **rules)
    policy, step = load_agent("pretrained-1", games), games.reset(seed=1)
    for _ in range(moves):
        step = games.step(policy.act(step._asdict()))
    return games, {"observation": step.observation, "action_mask": step.action_mask}


@pytest.mark.parametrize(("game", "rules"), [("sasaki", {}), ("chinchon", {"max_turns": 30})])
def test_a_rollout_is_the_policy_s_own_play_to_the_end_of_the_deal(game, rules):
    games, obs = positions(game, 6, **rules)
    worlds, policy = determinize(games, obs, 2, seed=0), load_agent("pretrained-1", games)
    values = roll_out(worlds.select(np.arange(12)), policy, worlds.deals())
    for row, value in enumerate(values):
        one = worlds.select([row])
        step = one.observe()
        while not step.done[0] and one.deals()[0] == worlds.deals()[row]:
            step = one.step(policy.act(step._asdict()))
        assert np.float32(value) == one.potential()[0, 0]
    assert len(set(values)) > 2


@pytest.mark.parametrize("game", GAMES)
def test_it_plays_its_likeliest_legal_move_and_searches_only_in_doubt(game):
    games, obs = positions(game)
    search, plain = (
        load_agent("pretrained-1+search:4", games),
        load_agent("pretrained-1", games).probs(obs),
    )
    probs, is_sure = search.probs(obs), np.sort(plain)[:, -2] <= search.doubt
    assert np.array_equal(search.act(obs), probs.argmax(1))
    assert not probs[obs["action_mask"] == 0].any()
    np.testing.assert_allclose(probs.sum(1), 1, atol=1e-5)
    assert np.array_equal(probs[is_sure], plain[is_sure])
    assert 0 < is_sure.sum() < len(is_sure)
    assert type(search.act({key: rows[0] for key, rows in obs.items()})) is int


def test_it_takes_your_evaluator_and_belief_and_plays_a_large_budget_in_pieces(monkeypatch):
    monkeypatch.setattr(search_module, "_GAMES_AT_ONCE", 20)
    (games, obs), sizes = positions("sasaki"), []

    def belief(obs, samples, seed):
        sizes.append(samples)
        return determinize(games, obs, samples, seed)

    def fewest_cards(worlds):
        state, own_seat = worlds.state(), -worlds.observe().player % 4
        return -state[:, worlds.state_layout["counts"].slice][np.arange(len(state)), own_seat]

    policy = load_agent("pretrained-1", games)
    settings = {"worlds": 25, "doubt": 0, "candidates": 20, "temperature": 1e-6}
    search = Search(policy, games, belief=belief, evaluator=fewest_cards, **settings)
    lengths = games.action_features[:, -1]
    assert np.array_equal(lengths[search.act(obs)], (obs["action_mask"] * lengths).max(1))
    assert max(sizes) <= 10
    assert sum(sizes) == 25 * (obs["action_mask"].sum(1) > 1).sum()


@pytest.mark.parametrize("game", GAMES)
def test_moving_unseen_cards_never_changes_its_move(game):
    env = start(game, 3).env
    search = load_agent("pretrained+search:3", env)
    for seed in range(12):
        seat = env.agent_selection
        twin = env.resample(seat, seed)
        other = load_agent("pretrained+search:3", twin)
        assert np.array_equal(other.probs(twin.observe(seat)), search.probs(env.observe(seat)))
        env.step(search.act(env.observe(seat)))


def test_a_rollout_goes_on_from_the_seat_s_memory_and_leaves_it_as_the_policy_would(tmp_path):
    env = sasaki_v0.env(extras=["history"])
    env.reset(seed=0)
    path = save_checkpoint(tmp_path / "a.safetensors", own.Everything(env), env)
    search, policy = load_agent(f"{path}+search:2", env), load_agent(path, env)
    for turn in range(6):
        obs = env.last()[0] | {"slot": 7, "first": turn == 0}
        expected, action = search.probs(obs).argmax(), search.act(obs)
        assert action == expected
        policy.act(obs)
        env.step(action)
    obs = env.last()[0] | {"slot": 7, "first": False}
    branch = policy.branched(np.array([7]), np.array([2]))
    assert search.policy.value(obs) == policy.value(obs) == branch.value(obs | {"slot": 2})
    assert evaluate(f"{path}+search:1", "greedy", games=8)["results"][0]["games"] == 8


def test_it_plays_house_rules_with_seats_that_are_out():
    rules = {"preset": "spain", "num_players": 3, "limit": 30}
    result = evaluate("pretrained-1+search:1", "greedy", rules=rules, games=6)
    assert result["details"]["search"] == 1


@pytest.mark.parametrize(
    ("spec", "words"), [("greedy+search", "trained agent"), ("pretrained+search:0", "worlds")]
)
def test_a_bad_search_is_named(spec, words):
    with pytest.raises(ValueError, match=words):
        load_agent(spec, chinchon_v0.env())


def test_an_agent_without_probabilities_is_named():
    env = chinchon_v0.env()
    with pytest.raises(ValueError, match="Baseline has no probs"):
        Search(make_agent("greedy", env), env)


def test_an_opponent_takes_the_other_seats_of_a_rollout():
    games, obs = positions("sasaki", 6)
    worlds, policy = determinize(games, obs, 2, seed=0), load_agent("pretrained-1", games)
    greedy = make_agent("greedy", games)
    values = roll_out(worlds.select(np.arange(12)), policy, worlds.deals(), opponent=greedy)
    for row, value in enumerate(values):
        step = (one := worlds.select([row])).observe()
        while not step.done[0]:
            step = one.step((greedy if step.player[0] else policy).act(step._asdict()))
        assert value == step.rewards[0, 0]


def test_a_folder_searches_in_a_tournament_and_a_comparison(runs, tmp_path):
    run = shutil.copytree(runs["sasaki"], tmp_path / "run")
    for older in own_checkpoints(run)[:-1]:
        older.unlink()
    searching = f"{run}+search:1"
    entrants = tournament([searching, "greedy"], games=4)["agents"]
    assert {entry.get("search") for entry in entrants[:-1]} == {1}
    sides = compare(searching, run, against="greedy", games=4)["results"]
    assert [entry["details"].get("search") for entry in sides] == [1, None]


def test_a_search_with_a_user_s_part_gets_an_instance_for_each_seat():
    def mine(env, seed):
        belief = partial(determinize, env)  # which, for all that we know, keeps what it is shown
        made.append(Search(load_agent("pretrained-1", env), env, seed, worlds=1, belief=belief))
        return made[-1]

    made = []
    evaluate(mine, "greedy", game="sasaki", games=8)
    assert len(made) > 4


@pytest.mark.parametrize("game", GAMES)
def test_a_world_that_is_drawn_again_is_played_once_and_counts_each_time(game):
    games, obs = positions(game, 8)
    policy, sizes = load_agent("pretrained-1", games), []

    def probs(drawn):
        def belief(obs, samples, seed):
            firsts = 3 * np.arange(len(obs["observation"]))[:, None]
            return determinize(games, obs, 3, 0).select((firsts + drawn).ravel())

        def evaluator(worlds):
            sizes.append(len(worlds))
            return roll_out(worlds, policy, worlds.deals())

        return Search(policy, games, worlds=6, belief=belief, evaluator=evaluator).probs(obs)

    together, apart = probs([0, 0, 0, 1, 2, 2]), probs([0, 2, 0, 1, 0, 2])
    np.testing.assert_allclose(together, apart, atol=1e-6)
    assert 2 * sizes[0] == sizes[1]
    assert not np.allclose(together, probs([0, 1, 1, 1, 2, 2]))


@pytest.mark.parametrize("game", GAMES)
def test_a_row_s_move_does_not_depend_on_the_other_rows(game):
    games, obs = positions(game, 16)
    search = load_agent("pretrained+search:4", games)
    together = search.probs(obs)
    alone = [search.probs({key: rows[row] for key, rows in obs.items()}) for row in range(16)]
    np.testing.assert_allclose(together, alone, atol=1e-3)
    assert not np.allclose(together, search.policy.probs(obs), atol=1e-2)


def test_sampling_leaves_a_search_as_it_is():
    few = {"game": "sasaki", "games": 8, "samples": True}
    plain, asked = (
        evaluate("pretrained+search:2", "greedy", sample=s, **few) for s in (False, True)
    )
    assert (asked["results"], asked["details"]["sample"]) == (plain["results"], False)
    games, obs = positions("sasaki", 8)
    best, drawing = (
        Search(load_agent(f"pretrained+{how}", games), games, worlds=4)
        for how in ("best", "sample")
    )
    assert np.array_equal(best.probs(obs), drawing.probs(obs))
