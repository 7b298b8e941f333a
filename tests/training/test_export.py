import json
import sys

import numpy as np
import onnxruntime
import pytest
import torch

import tests.own  # noqa: F401
from chinchon_env import make_agent
from chinchon_env.envs.batch import Batch
from chinchon_env.spec.registry import find_game
from chinchon_training import load_agent, load_config
from chinchon_training.cli import main
from chinchon_training.networks.model import Model
from chinchon_training.storage.checkpoint import encode_checkpoint

RULES = {
    "chinchon": [{}, {"num_players": 4, "deck": 50}, {"num_players": 3, "deck": 48}],
    "sasaki": [{}, {"pair_sequences": "apart", "night": True}],
}


def checkpoint(folder, name, **settings):
    """A checkpoint with random weights, large enough to give it strong opinions."""
    config = load_config(name, **settings)
    torch.manual_seed(0)
    model = Model.build(config)
    for weights in model.parameters():
        torch.nn.init.normal_(weights, std=1.5 * weights.shape[-1] ** -0.5)
    path = folder / "random.safetensors"
    progress = {"steps": 0, "updates": 0}
    progress |= {"plays": "best", "learnt": {}}
    path.write_bytes(encode_checkpoint(model, progress, model.network.state_dict(), {}))
    return path


def positions(games):
    """Every stage of greedy play, showdowns and kicks included."""
    greedy, steps = make_agent("greedy", games), [games.reset(seed=99)]
    for _ in range(99):
        steps.append(games.step(greedy.act(steps[-1]._asdict())))
    keys = "observation", "action_mask"
    return {key: np.concatenate([getattr(step, key) for step in steps]) for key in keys}


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("chinchon", {"network": "lookahead_scorer"}),
        ("sasaki", {"network": "gated_scorer"}),
        ("sasaki", {"network": "mlp", "hints": False}),
    ],
)
def test_onnxruntime_agrees_with_torch_at_any_batch_size(name, settings, tmp_path, capsys):
    path, out = checkpoint(tmp_path, name, **settings), tmp_path / "policy.onnx"
    assert main(["export", str(path), "--out", str(out)]) == 0
    assert str(out) in capsys.readouterr().out
    assert set(tmp_path.iterdir()) == {path, out}
    assert b"networks/" not in out.read_bytes()
    session = onnxruntime.InferenceSession(out, providers=["CPUExecutionProvider"])

    for rules in RULES[name]:
        games = Batch(find_game(name), 20, **rules)
        obs = positions(games)
        expected = load_agent(path, games).probs(obs)
        for rows in (1, 2, 7, 2000):
            some = {key: value[-rows:] for key, value in obs.items()}
            (probs,) = session.run(["probabilities"], some)
            np.testing.assert_allclose(probs, expected[-rows:], atol=1e-4)
            assert not probs[some["action_mask"] == 0].any()

    waiting = {"observation": obs["observation"][:1], "action_mask": 0 * obs["action_mask"][:1]}
    assert not session.run(None, waiting)[0].any()
    details = session.get_modelmeta().custom_metadata_map
    assert details["game"] == f"{name}_v0"
    assert json.loads(details["actions"])[3] == games.action_name(3)


def test_the_house_rules_are_an_input_that_may_be_left_out(tmp_path):
    reader = {"network": "lookahead_scorer"}
    path = checkpoint(tmp_path, "chinchon", rules={"preset": "spain"}, **reader)
    out = tmp_path / "policy.onnx"
    assert main(["export", str(path), "--out", str(out)]) == 0
    session = onnxruntime.InferenceSession(out)
    for preset in ("spain", "argentina"):
        games = Batch(find_game("chinchon"), 5, preset=preset)
        games.reset(seed=0)
        house = np.tile(games.extra("house"), (100, 1))
        obs = positions(games)
        expected = load_agent(path, games).probs(obs)
        np.testing.assert_allclose(load_agent(out, games).probs(obs), expected, atol=1e-4)
        given, left_out = (session.run(None, obs | more)[0] for more in ({"house": house}, {}))
        np.testing.assert_allclose(given, expected, atol=1e-4)
        assert np.allclose(left_out, expected, atol=1e-4) == (preset == "spain")


@pytest.mark.parametrize("network", ["attention", "test_everything"])
def test_extras_and_a_memory_are_inputs_by_their_names(tmp_path, network):
    path, out = checkpoint(tmp_path, "sasaki", network=network), tmp_path / "policy.onnx"
    assert main(["export", str(path), "--out", str(out)]) == 0
    session, games = onnxruntime.InferenceSession(out), Batch(find_game("sasaki"), 3)
    agent, step = load_agent(path, games), games.reset(seed=0)
    start = session.get_modelmeta().custom_metadata_map.get("initial_memory")
    memory = {"memory": np.float32([json.loads(start)] * 3)} if start else {}
    assert bool(memory) == (network == "test_everything")
    for turn in range(12):
        obs = {"observation": step.observation, "action_mask": step.action_mask}
        obs["history"] = games.extra("history")
        probs, *after = session.run(["probabilities", *["next_memory"] * len(memory)], obs | memory)
        memory = dict(zip(memory, after, strict=True))
        obs |= {"slot": np.arange(3), "first": np.full(3, turn == 0)}
        np.testing.assert_allclose(probs, agent.probs(obs), atol=1e-4)
        step = games.step(agent.act(obs))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("greedy --out a.onnx", "not a checkpoint"),
        ("nowhere --out a.onnx", "not a checkpoint"),
        ("random.safetensors --out missing/a.onnx", "cannot write"),
        ("random.safetensors --out random.safetensors", "a checkpoint's name"),
        ("random.safetensors --out a.onnx --game sasaki", "not for sasaki"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(arguments, words, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    path = checkpoint(tmp_path, "chinchon")
    before = path.read_bytes()
    assert main(["export", *arguments.split()]) == 2
    assert words in capsys.readouterr().err
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


def test_a_missing_library_gives_the_command_that_installs_it(monkeypatch, capsys):
    monkeypatch.delitem(sys.modules, "chinchon_training.export", raising=False)
    monkeypatch.setitem(sys.modules, "onnxscript", None)
    assert main(["export", "pretrained", "--out", "a.onnx"]) == 2
    assert 'pip install ".[export]"' in capsys.readouterr().err
