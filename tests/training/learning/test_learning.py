import json

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from chinchon_env import chinchon_v0, sasaki_v0
from chinchon_env.spec.registry import find_game
from chinchon_training import evaluate, load_agent, load_config, seeds, train
from chinchon_training.learning.collector import Collector, Turn, advantages
from chinchon_training.learning.timing import Stopwatch
from chinchon_training.networks import Shape
from chinchon_training.networks.policy import draw
from chinchon_training.storage.runs import newest_checkpoint


def turn(seat, value, gains=None):
    ended = np.array([0] if gains else [], int)
    gains = np.array([gains] if gains else []).reshape(-1, 2)
    return Turn(np.array([0]), np.array([seat]), np.array([value]), ended, gains)


def test_advantages_of_a_short_game_worked_by_hand():
    turns = [turn(0, 0.1), turn(1, 0.2), turn(0, 0.4, gains=[1, -1]), turn(1, 0.3), turn(1, 0.5)]
    found = advantages(turns, games=1, seats=2, gae_lambda=0.5)
    winner_last, loser = 1 - 0.4, -1 - 0.2  # the loser pays, though the last move was not its own
    expected = [0.4 - 0.1 + 0.5 * winner_last, loser, winner_last, 0.5 - 0.3, np.nan]
    np.testing.assert_allclose(np.concatenate(found), expected)


def test_what_a_matchs_deals_pay_adds_up_to_its_reward(tiny):
    rollout = Collector(find_game("chinchon"), tiny(games=1), 0, Stopwatch())
    tables, env = rollout.simulator, chinchon_v0.env()
    env.reset(seed=0, options={"episode": seeds.TRAINING})
    bot, total = load_agent("greedy", env), tables.potential(tables.all)[0]
    while not env.terminations[env.agent_selection]:
        action = bot.act(env.last()[0])
        env.step(action)
        tables.advance(tables.all, np.array([action]))
        total += rollout._settle(tables.all, np.array([action]))[1].sum(0)
    assert env.view("player_0")["deals_played"] > 1
    np.testing.assert_allclose(total, list(env.rewards.values()), atol=1e-9)


def test_forced_moves_take_no_network_time(tiny):
    game, config = find_game("sasaki"), tiny("sasaki", horizon=64)
    rollout, network = Collector(game, config, 0, Stopwatch()), Shape.of(config).build(game)
    minibatches = rollout.collect(network, [None], np.random.default_rng(0))
    assert min(minibatch.decisions.legal.sum(1).min() for minibatch in minibatches) > 1


def test_an_impossible_action_is_never_drawn():
    probs = np.tile(np.float32([0, 0.25, 0, 0.75, 0]), (20_000, 1))
    counts = np.bincount(draw(probs, np.random.default_rng(0)), minlength=5)
    assert counts[[0, 2, 4]].sum() == 0
    assert counts[1] == pytest.approx(5_000, abs=250)


def test_training_monitoring_and_evaluation_share_no_deal():
    assert seeds.training_episodes(rank=4_095, games=2**16).max() + 2**32 <= seeds.MONITORING
    assert seeds.MONITORING + 10**10 < seeds.EVALUATION


@pytest.mark.parametrize(("game", "at_least"), [("chinchon", -0.4), ("sasaki", 0.1)])
def test_a_short_run_learns(tmp_path, game, at_least):
    config = load_config(game, steps=250_000, games=256, horizon=32, monitor="")
    run = train(config, tmp_path, quiet=True)
    first = min(run.glob("checkpoints/*"))
    before, after = (
        evaluate(a, "greedy", games=n)["results"][0] for a, n in ((first, 100), (run, 1_000))
    )
    assert before["ci95"][1] < after["ci95"][0]
    assert after["mean_reward"] > at_least


def test_a_run_holds_its_config_checkpoints_and_metrics(runs):
    run = runs["sasaki"]
    checkpoint = newest_checkpoint(run)
    assert load_config(run / "config.toml") == checkpoint.config
    assert checkpoint.header["observation"]["version"] == "sasaki_v0"
    lines = [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]
    assert [line["update"] for line in lines] == [1, 2, 3]
    assert lines[-1]["steps"] == checkpoint.steps
    events = EventAccumulator(str(run / "tensorboard")).Reload().Scalars("score")
    assert [event.value for event in events] == pytest.approx([line["score"] for line in lines])


@pytest.mark.parametrize(("game", "module"), [("chinchon", chinchon_v0), ("sasaki", sasaki_v0)])
def test_a_policy_takes_one_row_or_many(runs, game, module):
    games = module.batch(16)
    agent, step = load_agent(runs[game], games), games.reset(seed=0)
    obs = {"observation": step.observation, "action_mask": step.action_mask}
    one = {key: rows[3] for key, rows in obs.items()}
    probs = agent.probs(obs)
    np.testing.assert_allclose(probs.sum(1), 1, atol=1e-5)
    np.testing.assert_allclose(agent.probs(one), probs[3], atol=1e-5)
    assert not probs[step.action_mask == 0].any()
    assert agent.act(obs).tolist() == probs.argmax(1).tolist()
    assert type(agent.act(one)) is int
    with pytest.raises(ValueError, match="not to act"):
        agent.act(one | {"action_mask": 0 * one["action_mask"]})


def test_one_network_trains_on_every_table_against_any_opponents(tiny, runs, tmp_path):
    tables = [{"num_players": 4, "deck": 50}, {"num_players": 3, "deck": 48}, {"episode": "deal"}]
    opponents = ["self", "past", "expert", str(runs["chinchon"])]
    run = train(tiny(tables=tables, opponents=opponents), tmp_path, quiet=True)
    assert evaluate(run, "random", games=4)["rules"]["num_players"] == 4


def test_init_starts_from_a_checkpoints_weights_and_shape(tiny, runs, tmp_path):
    config = tiny(init=runs["chinchon"], width=8, rules={"deck": 48})
    first = min(train(config, tmp_path, quiet=True).glob("checkpoints/*"))
    old, new = (load_agent(spec, chinchon_v0.env()).network for spec in (runs["chinchon"], first))
    assert all(map(torch.equal, old.parameters(), new.parameters()))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"opponents": "gredy"}, "did you mean 'greedy'"),
        ({"network": "move_scorer"}, "is for sasaki"),
        ({"device": "abacus"}, "abacus"),
        ({"init": "expert"}, "not a checkpoint"),
    ],
)
def test_a_bad_run_leaves_nothing_behind(tiny, tmp_path, changes, message):
    with pytest.raises(ValueError, match=message):
        train(tiny(**changes), tmp_path / "run")
    assert not (tmp_path / "run").exists()
