"""A user's network, through training, saving and playing."""

import json
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
import torch

from chinchon_env import chinchon_v0, sasaki_v0
from chinchon_training import (
    Config,
    evaluate,
    load_agent,
    load_config,
    register_network,
    save_checkpoint,
    train,
)
from chinchon_training.storage.runs import checkpoint_paths, newest_checkpoint
from tests import own
from tests.playing import MODULES
from tests.released import IDS
from tests.training.learning.test_collector import learner_for


@pytest.mark.parametrize("optimiser", ["muon", "adam"])
def test_only_the_weights_that_take_part_are_changed(tiny, tmp_path, optimiser):
    run = train(
        tiny("sasaki", network="test_everything", optimiser=optimiser), tmp_path, quiet=True
    )
    before, after = (
        load_agent(p, sasaki_v0.env()).network for p in (checkpoint_paths(run)[0], run)
    )
    weights = before.state_dict()
    same = {
        name.split(".")[0]
        for name, w in after.state_dict().items()
        if torch.equal(w, weights[name])
    }
    assert same == {"frozen", "unused", "floor"}
    assert after.again.weight is after.once.weight
    assert not after.training
    assert evaluate(run, run, games=16)["results"][0]["mean_reward"] == 0
    envs = gymnasium.make_vec(IDS["sasaki"], 3, opponents=load_agent(run, sasaki_v0.env()))
    assert envs.reset(seed=0)[1]["action_mask"].any(1).all()


@pytest.mark.parametrize(("network", "reward"), [("recurrent", 0.5), ("mlp", 0)])
def test_only_a_memory_wins_the_game_that_needs_one(small_games, tmp_path, network, reward):
    config = Config(
        "cue", network=network, width=16, games=64, horizon=12, steps=40_000, monitor=""
    )
    result = evaluate(train(config, tmp_path, quiet=True), "random", games=4_000)["results"][0]
    assert result["mean_reward"] == pytest.approx(reward, abs=0.04)


def test_learning_runs_a_memory_through_time_just_as_playing_did(tiny):
    algorithm = learner_for(tiny("sasaki", network="recurrent", horizon=50)).algorithm
    for _ in range(3):
        rollout = algorithm.collect()
        for batch in algorithm.minibatches(rollout, returns=rollout.returns(rollout["value"])):
            policy, values = algorithm.model(batch)
            torch.testing.assert_close(values, batch["value"])
            torch.testing.assert_close(policy.log_probs, batch.moves["log_prob"])
    assert rollout["first"].any()
    assert (rollout["legal"] == 1).any()


def test_a_recurrent_policy_has_a_memory_for_each_slot_that_only_acting_moves_on(tmp_path):
    env = chinchon_v0.env(extras=["history"])
    env.reset(seed=0)
    path = save_checkpoint(tmp_path / "a.safetensors", own.Everything(env), env)
    agent, obs = load_agent(path, env), env.last()[0]

    def value(slot, first):
        return agent.value(obs | {"slot": slot, "first": first})

    fresh = value(10**12, True)
    agent.act(obs | {"slot": 10**12, "first": True})
    assert value(10**12, False) == value(10**12, False) != fresh
    assert value(10**12, True) == value(3, True) == fresh
    with pytest.raises(ValueError, match=r"needs obs\['slot'\]"):
        agent.act(obs)
    with pytest.raises(ValueError, match=r"extras=\['history'\]"):
        agent.act({key: obs[key] for key in ("observation", "action_mask")})


def test_weights_from_any_loop_are_saved_played_and_trained_on(tiny, tmp_path):
    games = chinchon_v0.batch(4, num_players=3)
    network = own.Plain(chinchon_v0.env(), hidden=5)
    path = save_checkpoint(tmp_path / "new" / "mine.safetensors", network, games, hidden=5)
    obs = games.reset(seed=0)._asdict()
    logits, values = network({"observation": torch.from_numpy(obs["observation"])})
    run = train(tiny(init=path), tmp_path / "run", quiet=True)
    for spec in (path, checkpoint_paths(run)[0]):
        agent = load_agent(spec, games)
        np.testing.assert_allclose(
            agent.probs(obs)[:, :2], logits[:, :2].softmax(1).detach(), atol=1e-6
        )
        np.testing.assert_allclose(agent.value(obs), values.detach(), atol=1e-6)
    assert load_config(run / "config.toml").network_args == {"hidden": 5}
    assert evaluate(path, "random", games=3)["rules"]["num_players"] == 3


def test_saving_refuses_what_could_not_be_opened_again(tmp_path):
    env, path = chinchon_v0.env(), tmp_path / "mine.safetensors"
    with pytest.raises(ValueError, match=r"do not fit.*body\.weight"):
        save_checkpoint(path, own.Plain(env, hidden=5), env)
    with pytest.raises(ValueError, match="Linear has no name"):
        save_checkpoint(path, torch.nn.Linear(2, 2), env)
    with pytest.raises(ValueError, match=r"cannot store network_args\.hidden"):
        save_checkpoint(path, own.Plain(env), env, hidden=torch.relu)
    path.write_text("notes")
    with pytest.raises(ValueError, match="is not a checkpoint"):
        save_checkpoint(path, own.Plain(env), env)
    assert path.read_text() == "notes"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (
            {"fault": "narrow"},
            r"must return logits of shape \[13, 153\].*not \(\[13, 152\], \[13\]\)",
        ),
        ({"fault": "column"}, r"values of shape \[13\]"),
        ({"fault": "single"}, "must return logits"),
        ({"fault": "nan"}, "NaN"),
        ({"fault": "raises"}, "KeyError"),
        ({"hiden": 3}, "did you mean 'hidden'"),
        ({"hidden": "wide"}, "cannot be made"),
    ],
)
def test_a_faulty_network_is_named_before_the_run(tiny, tmp_path, arguments, words):
    with pytest.raises(ValueError, match=words) as caught:
        train(tiny(network="test_plain", network_args=arguments), tmp_path / "run")
    assert "'test_plain'" in str(caught.value)
    assert not (tmp_path / "run").exists()


def test_opening_a_checkpoint_imports_nothing_and_says_what_to_import(tmp_path):
    env = chinchon_v0.env()
    path = save_checkpoint(tmp_path / "a.safetensors", own.Plain(env), env)
    script = f"""
import sys
from chinchon_training.cli import main
arguments = ["eval", {str(path)!r}, "--against", "random", "--games", "2", "--json"]
arguments += ["--rule", "episode=deal"]
assert main(arguments) == 2 and "tests.own" not in sys.modules
sys.exit(main([*arguments, "--import", "tests.own"]))
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "add --import MODULE" in done.stderr
    assert json.loads(done.stdout)["results"][0]["games"] == 4


@pytest.mark.parametrize(
    ("game", "network"),
    [("chinchon", "card_scorer"), ("sasaki", "move_scorer"), ("sasaki", "test_plain")],
)
def test_without_hints_changing_them_changes_nothing(tiny, tmp_path, monkeypatch, game, network):
    games = MODULES[game].batch(16)
    first_hint = min(b.slice.start for k, b in games.observation_layout.items() if "hint_" in k)
    config = tiny(game, network=network, hints=False)
    run, simulator = train(config, tmp_path / "plain", quiet=True), type(games._simulator)
    obs, observe = games.reset(seed=0)._asdict(), simulator.observe

    def garbled(*arguments, **settings):
        seen = observe(*arguments, **settings)
        seen.observation[:, first_hint:] = np.random.default_rng().random()
        return seen

    monkeypatch.setattr(simulator, "observe", garbled)
    again, other = train(config, tmp_path / "garbled", quiet=True), games.observe()._asdict()
    assert newest_checkpoint(again).raw == newest_checkpoint(run).raw
    assert np.array_equal(load_agent(run, games).probs(other), load_agent(run, games).probs(obs))
    assert other["observation"][0, -1] != obs["observation"][0, -1]  # the caller's is not wiped


@register_network("test_sized")
class Sized(own.Plain):
    def __init__(self, env, width=24):
        super().__init__(env, width)


def test_width_reaches_any_network_that_takes_it(tiny, tmp_path):
    env = MODULES["sasaki"].env()
    run = train(
        tiny("sasaki", network="test_sized", width=40, steps=1), tmp_path / "run", quiet=True
    )
    path = save_checkpoint(tmp_path / "a.safetensors", Sized(env), env)
    assert [load_agent(each, env).network.body.out_features for each in (run, path)] == [40, 24]


@register_network("test_mixing")
class Mixing(own.Plain):
    """Its transformer lacks `batch_first`, so it attends across the games of a batch."""

    def __init__(self, env, causal=False, gate=1.0):
        super().__init__(env)
        self.layer, self.causal = torch.nn.TransformerEncoderLayer(16, 2, 16), causal
        self.gate = torch.nn.Parameter(torch.tensor(gate))

    def forward(self, obs):
        seen = self.body(obs["observation"])
        mask = torch.nn.Transformer.generate_square_subsequent_mask(len(seen))
        mixed = self.layer(seen[:, None], mask if self.causal else None)[:, 0]
        out = self.head(seen + self.gate * mixed)
        return out[:, 1:], out[:, 0]


@pytest.mark.parametrize("causal", [False, True])
def test_a_network_that_reads_other_rows_is_neither_trained_nor_scored(tiny, tmp_path, causal):
    config = tiny("sasaki", network="test_mixing", network_args={"causal": causal})
    with pytest.raises(ValueError, match="mixes the rows"):
        train(config, tmp_path / "refused")
    run = train(config.changed({"network_args.gate": 0.0}), tmp_path / "opens", quiet=True)
    with pytest.raises(ValueError, match="mixes the rows"):
        evaluate(run, "greedy", games=4)
