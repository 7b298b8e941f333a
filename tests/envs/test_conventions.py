"""`rewards="deal"`, `mask="info"` and agents that `waits`, in every adapter that has them."""

import gymnasium
import numpy as np
import pytest
from pettingzoo.test import api_test, parallel_api_test

from chinchon_env import chinchon_v0, make_agent, sasaki_v0
from tests.playing import GAMES, MODULES
from tests.released import IDS

MATCH = {"num_players": 3, "limit": 40}


@pytest.fixture(scope="module")
def match():
    """One match of `greedy`, seed 0: its moves, and what each deal is to pay, from `potential`."""
    games = chinchon_v0.batch(1, autoreset=False, **MATCH)
    step, greedy, moves, worth = games.reset(seed=0), make_agent("greedy", games), [], [[0, 0, 0]]
    assert games.potential().any()  # the first turn is worth something, which is never paid
    while not step.done[0]:
        deals = games.deals()
        moves.append(greedy.act(step._asdict())[0])
        step = games.step(moves[-1:])
        if games.deals() != deals:
            worth.append(games.potential()[0])
    assert len(worth) > 3 and np.array_equal(worth[-1], step.rewards[0])
    return moves, np.diff(worth, axis=0)


def check_payments(rewards, expected):
    paid = np.array([each for each in rewards if np.any(each)])
    np.testing.assert_allclose(paid, expected, atol=1e-6)


@pytest.mark.parametrize("autoreset", [True, False])
def test_a_batch_pays_each_deal_once(match, autoreset):
    games = chinchon_v0.batch(1, rewards="deal", autoreset=autoreset, **MATCH)
    games.reset(seed=0)
    rewards = [games.step([move]).rewards[0] for move in match[0]]
    rewards += [games.observe().rewards[0], games.step([0]).rewards[0]]
    check_payments(rewards, match[1])


def test_the_aec_game_pays_each_deal_and_last_adds_them_up(match):
    env = chinchon_v0.env(rewards="deal", **MATCH)
    env.reset(seed=0)
    moves, rewards, totals = iter(match[0]), [], dict.fromkeys(env.agents, 0)
    for agent in env.agent_iter():
        _, reward, terminated, *_ = env.last()
        totals[agent] += reward
        env.step(None if terminated else next(moves))
        rewards += [] if terminated else [[*env.rewards.values()]]
    check_payments(rewards, match[1])
    assert [*totals.values()] == pytest.approx(match[1].sum(0), abs=1e-6)


def test_the_parallel_game_pays_each_deal(match):
    env = chinchon_v0.parallel_env(rewards="deal", **MATCH)
    seen, moves, rewards = env.reset(seed=0)[0], iter(match[0]), []
    while env.agents:
        waits = {agent: obs["action_mask"][-1] for agent, obs in seen.items()}
        seen, paid, *_ = env.step({a: 153 if waits[a] else next(moves) for a in waits})
        rewards.append([*paid.values()])
    check_payments(rewards, match[1])


@pytest.mark.parametrize("seat", [0, 2])
def test_gymnasium_pays_the_learner_each_deal(match, seat):
    settings = {"rewards": "deal", "seat": seat, **MATCH}
    envs = gymnasium.make_vec(IDS["chinchon"], 1, **settings)
    for env in (gymnasium.make(IDS["chinchon"], **settings), envs.env_fns[0](), envs):
        (seen, info), rewards, terminated = env.reset(seed=0), [], False
        while not terminated:
            action = make_agent("greedy", env).act({"observation": seen, **info})
            seen, reward, terminated, _, info = env.step(action)
            rewards.append(np.sum(reward))
        check_payments(rewards, match[1][:, seat])


def test_openspiel_pays_each_deal(match):
    pyspiel = pytest.importorskip("pyspiel")
    pytest.importorskip("chinchon_env.openspiel")
    game = pyspiel.load_game("chinchon", {"rewards": "deal", **MATCH})
    assert game.get_type().reward_model == pyspiel.GameType.RewardModel.REWARDS
    state, rewards = game.new_initial_state(), []
    for move in [0] * 8 + match[0]:
        state = state.child(move)
        rewards.append(state.rewards())
        assert state.returns() == pytest.approx(np.sum(rewards, 0))
    check_payments(rewards, match[1])


def test_a_forfeit_takes_back_what_the_deals_had_paid(match):
    games = chinchon_v0.batch(1, rewards="deal", illegal="forfeit", **MATCH)
    games.reset(seed=0)
    steps = [games.step([move]) for move in (*match[0][:-9], -1)]
    total = sum(step.rewards[0] for step in steps)
    assert total == pytest.approx(-1 * (np.arange(3) == steps[-2].player), abs=1e-6)


@pytest.mark.parametrize("game", GAMES)
@pytest.mark.parametrize("kind", ["env", "parallel_env"])
def test_the_info_holds_all_but_the_vector(game, kind):
    make, rng = getattr(MODULES[game], kind), np.random.default_rng(0)
    settings = {"extras": ["history"]} | ({"episode": "deal"} if game == "chinchon" else {})
    envs = usual, other = make(**settings), make(mask="info", **settings)
    results = [env.reset(seed=1) for env in envs]
    while usual.agents:
        if kind == "env":
            results = [({a: env.observe(a) for a in env.agents}, env.infos) for env in envs]
        expected, (vectors, *_, infos) = results[0][0], results[1]
        for agent, obs in expected.items():
            assert vectors[agent] in other.observation_space(agent)
            np.testing.assert_equal({"observation": vectors[agent], **infos[agent]}, obs)
        masks = {agent: obs["action_mask"] for agent, obs in expected.items()}
        actions = {agent: (mask + rng.random(len(mask))).argmax() for agent, mask in masks.items()}
        if kind == "env":
            actions = None if usual.last()[2] else actions[usual.agent_selection]
        results = [env.step(actions) for env in envs]


@pytest.mark.filterwarnings("ignore::UserWarning:pettingzoo.test.api_test")
def test_pettingzoo_s_own_tests_pass_with_both():
    settings = {"mask": "info", "rewards": "deal", "max_turns": 20, "max_deals": 3}
    api_test(chinchon_v0.env(**settings), 200)
    parallel_api_test(chinchon_v0.parallel_env(illegal="forfeit", **settings))


@pytest.mark.parametrize("setting", [{"mask": "infos"}, {"rewards": "step"}])
def test_another_value_is_refused(setting):
    with pytest.raises(ValueError, match=f"{next(iter(setting))} must be one of"):
        sasaki_v0.parallel_env(**setting)


class Waiting:
    """It knows only the Parallel API's masks."""

    waits = True

    def __init__(self, env, seed):
        pass

    def probs(self, obs):
        mask = obs["action_mask"]
        assert mask.shape[-1] == 245 and not mask[..., -1].any()
        return mask / mask.sum(-1, keepdims=True)

    def act(self, obs):
        return self.probs(obs).argmax(-1)


def test_every_runner_gives_wait_to_an_agent_that_waits(chinchon, tmp_path):
    from chinchon_training import Search, evaluate, load_config, train

    env = gymnasium.make(IDS["sasaki"], opponents=Waiting, seat=3)
    env.step(env.reset(seed=0)[1]["action_mask"].argmax())
    record, name = tmp_path / "games.jsonl", f"{__name__}:Waiting"
    for agent in (Waiting, lambda env, seed: Search(Waiting(env, seed), env, worlds=1)):
        result = evaluate(agent, Waiting, game="sasaki", games=8, record=record)
        assert result["results"][0]["games"] == 8
    status, advice, _ = chinchon("advise", name, "--record", record, "--move", 1)
    assert (status, "%" in advice, "wait" in advice) == (0, True, False)
    config = load_config("sasaki", games=4, steps=1, monitor="", opponents=[name])
    train(config, tmp_path / "run", quiet=True)
