import json

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from chinchon_env import chinchon_v0, sasaki_v0
from chinchon_env.simulator import Simulator
from chinchon_training import Config, evaluate, load_agent, load_config, train
from chinchon_training.storage.runs import checkpoint_paths, newest_checkpoint
from tests import released


def test_training_monitoring_and_evaluation_share_no_deal(tiny, tmp_path, monkeypatch):
    dealt, start = [], Simulator.start

    def note(self, rows, seeds, episodes):
        start(self, rows, seeds, episodes)
        dealt.extend(self.states[["seed", "episode"]][rows].tolist())

    def deals_of(work):
        dealt.clear()
        work()
        return {deal for deal in dealt if deal[0] == 5}

    monkeypatch.setattr(Simulator, "start", note)
    config = tiny("sasaki", seed=5, steps=4_000, monitor_games=40)
    trained = deals_of(lambda: train(config, tmp_path / "a", quiet=True))
    watched = config.changed({"monitor": "greedy"})
    monitored = deals_of(lambda: train(watched, tmp_path / "b", quiet=True)) - trained
    evaluated = deals_of(lambda: evaluate("greedy", "greedy", game="sasaki", games=400, seed=5))
    assert (len(monitored), len(evaluated)) == (10, 100)
    assert len(trained) > 100
    assert not (trained | monitored) & evaluated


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
    assert all(0 <= line["clipped_share"] < 1 >= line["explained_variance"] for line in lines)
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
    with pytest.raises(ValueError, match="row 0 has a NaN"):
        agent.act(one | {"observation": np.nan * one["observation"]})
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
        ({"monitor": "search:2000000"}, "budget"),
        ({"network": "card_scorre"}, "did you mean 'card_scorer'"),
        ({"algorithm": "ppi"}, "did you mean 'ppo'"),
        ({"algorithm_args": {"critik": True}}, "did you mean 'critic'"),
        ({"algorithm": "nfsp", "algorithm_args": {"epsilon": 2}}, "epsilon"),
        ({"algorithm": "action_critic"}, "needs Sasaki's move_scorer"),
        ({"algorithm": "bc"}, "algorithm_args.records"),
        ({"algorithm": "bc", "algorithm_args": {"records": "none.jsonl"}}, "none.jsonl"),
    ],
)
def test_a_bad_run_leaves_nothing_behind(tiny, tmp_path, changes, message):
    with pytest.raises(ValueError, match=message):
        train(tiny(**changes), tmp_path / "run")
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("game", ["chinchon", "sasaki"])
def test_init_changes_nothing_that_the_agent_says(tmp_path, game):
    run = train(Config(game, init="pretrained", steps=1, games=8, monitor=""), tmp_path, quiet=True)
    assert released.opinions(checkpoint_paths(run)[0], game) == released.opinions(
        "pretrained", game
    )


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_size_that_cannot_fit_is_refused_with_its_settings(tiny, tmp_path, monkeypatch, dtype):
    monkeypatch.setattr("chinchon_env.memory._rooms", lambda: [(6e9, "here")])
    with pytest.raises(ValueError, match=r"games=65536.*width=2048, move_width=512 needs about"):
        train(tiny(dtype=dtype, games=65_536, width=2_048, move_width=512), tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_training_leaves_the_caller_s_generator_and_threads_alone(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(torch.cuda, "manual_seed_all", lambda _: pytest.fail("CUDA was reseeded"))
    before = torch.get_rng_state(), torch.get_num_threads()
    train(
        tiny(threads=2, opponents=["past"], monitor="greedy", monitor_games=2), tmp_path, quiet=True
    )
    assert torch.equal(before[0], torch.get_rng_state())
    assert before[1] == torch.get_num_threads()


@pytest.mark.parametrize("device", ["cuda:1", "mps"])
def test_torchrun_refuses_one_device_for_all_ranks(tiny, tmp_path, monkeypatch, device):
    monkeypatch.setenv("WORLD_SIZE", "2")
    with pytest.raises(ValueError, match=f"under torchrun, device cannot be '{device}'"):
        train(tiny(device=device), tmp_path)


def test_a_run_shorter_than_an_update_says_so(tiny, tmp_path, caplog):
    train(tiny(steps=10), tmp_path)
    assert "up to 512 decisions" in caplog.text


def test_callbacks_see_each_update_and_can_stop_the_run(tiny, tmp_path):
    seen = []

    def log(metrics, network):
        seen.append((metrics["update"], metrics["steps"], type(network).__name__))
        return metrics["update"] < 2

    run = train(tiny(), tmp_path, quiet=True, callbacks=[lambda *_: None, log])
    assert seen == [(1, 512, "CardScorer"), (2, 1_024, "CardScorer")]
    assert newest_checkpoint(run).steps == 1_024


@pytest.mark.parametrize("error", [ValueError("pruned"), OSError("mine"), FloatingPointError()])
def test_a_callback_s_exception_reaches_the_caller_and_costs_no_work(tiny, tmp_path, error):
    def prune(metrics, network):
        if metrics["update"] == 2:
            raise error

    with pytest.raises(type(error)) as raised:
        train(tiny(), tmp_path, quiet=True, callbacks=[prune])
    assert (raised.value, newest_checkpoint(tmp_path).steps) == (error, 1_024)
    with pytest.raises(TypeError, match="list of functions"):
        train(tiny(), tmp_path / "other", callbacks=prune)
