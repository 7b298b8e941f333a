"""A game that was written from the guide alone works in every interface and command."""

import json
import multiprocessing
from pathlib import Path

import gymnasium
import numpy as np
import pettingzoo
import pyarrow.parquet as pq
import pytest
from pettingzoo.test import api_test, parallel_api_test

from chinchon_env import check_game, make_agent
from chinchon_env.records import read_episodes
from chinchon_training import Config, dataset, load_agent, train
from tests.custom.second_game import ACTIONS, KEEP, LIAR, REROLL, SEATS, liars_dice

GAME, ID = "liars_dice", "chinchon_env/LiarsDice-v0"
IMPORT = ["--import", "tests.custom.second_game"]
TINY = {"games": 64, "horizon": 8, "width": 32, "monitor_games": 6}
SET_TINY = [f"--set={key}={value}" for key, value in TINY.items()]


@pytest.fixture
def command(chinchon):
    def run(*arguments):
        status, out, err = chinchon(*arguments, *IMPORT)
        assert status == 0, err
        return json.loads(out) if "--json" in arguments else out

    return run


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("liars_dice") / "run"
    train(Config(GAME, steps=8192, checkpoint_steps=4096, **TINY), folder, quiet=True)
    return folder


def random_actions(rng, masks):
    return (masks + rng.random(masks.shape)).argmax(-1)


def mean_reward(command, agent, *flags):
    return command("eval", agent, "--games", 60, "--json", *flags)["results"][0]["mean_reward"]


def assert_it_learnt(folder):
    """Its policy has moved since the first checkpoint, and is one over the legal actions."""
    games = liars_dice.batch(32)
    step = games.reset(seed=0)
    obs = {
        "observation": step.observation,
        "action_mask": step.action_mask,
        "history": games.extra("history"),
        "slot": np.arange(32),
        "first": np.ones(32, bool),
    }
    first = min((folder / "checkpoints").glob("step_*.safetensors"))
    before, after = (load_agent(path, games).probs(obs) for path in (first, folder))
    assert np.allclose((after * step.action_mask).sum(1), 1, atol=1e-5)
    assert not np.allclose(before, after)


def test_the_last_reroll_and_the_highest_bid_force_a_move():
    check_game(GAME, games=1000)
    env = liars_dice.env()
    env.reset(seed=0)
    for name in ["reroll", "reroll"]:
        env.step(env.action_id(name))
    assert env.observe("player_0")["action_mask"].nonzero()[0].tolist() == [KEEP]
    for name in ["keep", "keep", "keep", "bid:6x3"]:
        env.step(env.action_id(name))
    caller = env.agent_selection
    assert env.observe(caller)["action_mask"].nonzero()[0].tolist() == [LIAR]
    env.step(LIAR)
    assert env.rewards[caller] == 1
    assert sorted(env.rewards.values()) == [-1, 0, 1]


def test_pettingzoo_accepts_both_apis():
    api_test(liars_dice.env(), num_cycles=100)
    parallel_api_test(liars_dice.parallel_env(), num_cycles=100)


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="needs PettingZoo 1.27")
@pytest.mark.parametrize(("api", "waits"), [("aec", 0), ("parallel", 1)])
def test_pettingzoo_makes_it(api, waits):
    env = pettingzoo.make(api, ID)
    assert len(env.possible_agents) == SEATS
    assert env.action_space("player_0").n == len(ACTIONS) + waits


def test_a_batch_plays_as_one_game_does():
    rng, games, env = np.random.default_rng(0), liars_dice.batch(4), liars_dice.env()
    step, episodes = games.reset(seed=5), 0
    env.reset(seed=5)
    while episodes < 10:
        assert env.agent_selection == f"player_{step.player[0]}"
        assert np.array_equal(env.last()[0]["observation"], step.observation[0])
        actions = random_actions(rng, step.action_mask)
        step = games.step(actions)
        env.step(actions[0])
        if step.done[0]:
            assert list(env.rewards.values()) == step.rewards[0].tolist()
            env.reset()
            episodes += 1


def test_a_parallel_batch_plays_as_one_parallel_game_does():
    rng = np.random.default_rng(0)
    games, env = liars_dice.parallel_batch(4), liars_dice.parallel_env()
    step, (seen, _) = games.reset(seed=5), env.reset(seed=5)
    while env.agents:
        assert np.array_equal([obs["observation"] for obs in seen.values()], step.observation[0])
        actions = random_actions(rng, step.action_mask)
        step = games.step(actions)
        seen, rewards, *_ = env.step(dict(zip(env.agents, actions[0], strict=True)))
    assert step.done[0]
    assert list(rewards.values()) == step.rewards[0].tolist()


def test_secret_actions_stay_out_of_the_history():
    env = liars_dice.env(extras=["history"])
    env.reset(seed=0)
    for action in [REROLL, REROLL, KEEP, KEEP, REROLL, KEEP]:
        env.step(action)
        assert all((env.observe(agent)["history"] == -1).all() for agent in env.agents)
    opener = env.agents.index(env.agent_selection)
    env.step(4)
    env.step(7)
    for seat, agent in enumerate(env.agents):
        history = env.observe(agent)["history"]
        movers = [(opener + turn - seat) % SEATS for turn in range(2)]
        assert history[:2].tolist() == [[movers[0], 4, -1], [movers[1], 7, -1]]
        assert (history[2:] == -1).all()


def test_gymnasium_plays_one_seat():
    env = gymnasium.make(ID)
    bot, rewards = make_agent("random", liars_dice.env()), set()
    for seed in range(40):
        (observation, info), done = env.reset(seed=seed), False
        while not done:
            assert observation in env.observation_space
            action = bot.act({"observation": observation, "action_mask": info["action_mask"]})
            observation, reward, done, _, info = env.step(action)
        rewards.add(reward)
    assert rewards == {-1, 0, 1}


def test_gymnasium_plays_many_games():
    rng, envs, paid = np.random.default_rng(0), gymnasium.make_vec(ID, 8), set()
    _, info = envs.reset(seed=0)
    for _ in range(40):
        _, rewards, done, _, info = envs.step(random_actions(rng, info["action_mask"]))
        assert not rewards[~done].any()
        paid.update(rewards[done])
    assert paid == {-1, 0, 1}


@pytest.mark.parametrize("network", ["mlp", "recurrent", "attention"])
def test_each_network_learns_and_is_exported(command, tmp_path, network):
    folder, model = tmp_path / "run", tmp_path / "policy.onnx"
    command("train", GAME, "--out", folder, "--steps", 1024, f"--set=network={network}", *SET_TINY)
    assert_it_learnt(folder)
    command("export", folder, "--out", model)
    assert mean_reward(command, model) == mean_reward(command, folder)


@pytest.mark.parametrize("algorithm", ["ppo", "mmd", "dmc", "nfsp", "bc"])
def test_each_algorithm_learns(tmp_path, algorithm):
    arguments = {}
    if algorithm == "bc":
        arguments["records"] = str(tmp_path / "games.jsonl")
        dataset("random", game=GAME, games=60, out=arguments["records"])
    config = Config(GAME, steps=2048, algorithm=algorithm, algorithm_args=arguments, **TINY)
    train(config, tmp_path / "run", quiet=True)
    assert_it_learnt(tmp_path / "run")


def test_a_trained_agent_beats_random(command, run):
    (result,) = command("eval", run, "--games", 300, "--json")["results"]
    assert result["against"] == "random"
    assert result["ci95"][0] > 0


@pytest.mark.parametrize("start", [None, "spawn"])
def test_two_jobs_score_as_one_does(command, run, monkeypatch, start):
    monkeypatch.setattr(multiprocessing, "get_start_method", lambda allow_none: start)
    flags = ["eval", run, "--games", SEATS * 520, "--json"]  # more deals than one block holds
    assert command(*flags, "--jobs", 2)["results"] == command(*flags)["results"]


def test_a_report_names_the_game(command, run, tmp_path):
    command("eval", run, "--games", 30, "--report", tmp_path / "report.html")
    assert GAME in (tmp_path / "report.html").read_text().lower().replace(" ", "_")


def test_a_sweep_is_compared_over_its_seeds(command, tmp_path, monkeypatch):
    monkeypatch.chdir(Path(__file__).parents[2])  # where its processes find the game
    command("sweep", GAME, "--out", tmp_path, "--seeds", 2, "--steps", 1024, *SET_TINY)
    assert_it_learnt(tmp_path / "default" / "seed_1")
    result = command("compare", tmp_path / "default", "random", "--games", 60, "--json")
    assert result["covers"] == "deals and seeds"
    assert result["ci95"][0] < result["difference"] < result["ci95"][1]


def test_a_tournament_rates_the_last_checkpoint_above_random(command, run):
    ratings = command("tournament", run, "random", "--games", 150, "--json")["ratings"]
    order = [Path(rating["agent"]).name for rating in ratings]
    assert order.index(max((run / "checkpoints").iterdir()).name) < order.index("random")


def test_crossplay_is_refused_as_there_are_no_teams(chinchon, run):
    status, _, err = chinchon("crossplay", run, "random", "--games", 30, *IMPORT)
    assert status != 0
    assert "team" in err
    assert len(err.splitlines()) == 1


def test_a_curve_scores_each_checkpoint(command, run):
    curve = command("curve", run, "--games", 60, "--json")["curve"]
    assert len(curve) == len(list((run / "checkpoints").iterdir())) >= 3
    assert curve[-1]["mean_reward"] == mean_reward(command, run)


def test_random_is_exploited(command):
    flags = ["--game", GAME, "--steps", 8192, "--games", 300, "--json", *SET_TINY]
    assert command("exploit", "random", *flags)["lower_bound"] > 0


def test_records_are_replayed_and_scored(command, run, tmp_path):
    file = tmp_path / "games.jsonl"
    played = command("eval", run, "--games", 30, "--record", file, "--json")
    episodes = list(read_episodes(file))
    assert len(episodes) == 30
    for episode in episodes:
        assert episode.record.actions.count("keep") == SEATS
        assert episode.actions[-1] == LIAR
    scored = command("score", file, "--agent", played["agent"], "--json")
    for key in ["mean_reward", "ci95"]:
        assert scored["results"][0][key] == pytest.approx(played["results"][0][key])


def test_a_data_set_has_every_decision(command, tmp_path):
    file = tmp_path / "games.parquet"
    command("dataset", "random", "--game", GAME, "--games", 30, "--out", file)
    rows = pq.read_table(file).to_pandas()
    assert (rows.action == LIAR).sum() == 30
    assert (rows.action == KEEP).sum() == rows["last"].sum() == 30 * SEATS
    assert np.allclose(rows.probability, 1 / np.stack(rows.action_mask).sum(1))
    seats = rows.groupby(["game", "seat"])
    assert (seats.reward.sum() == seats["return"].first()).all()
