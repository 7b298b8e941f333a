"""An exported model plays as its checkpoint does."""

import json

import numpy as np
import pytest

from chinchon_env import chinchon_v0, sasaki_v0
from chinchon_training import evaluate, load_agent, train

onnx = pytest.importorskip("onnx")
pytest.importorskip("onnxruntime")


def counter(path, **changes):
    """A recurrent Sasaki model that prefers the action numbered as its decisions so far, from 2."""
    env = sasaki_v0.env()
    size, actions = (
        env.observation_space("player_0")["observation"].shape[0],
        len(env.action_features),
    )
    model = onnx.parser.parse_model(f"""
        <ir_version: 8, opset_import: ["": 18]>
        counter (float[n, {size}] observation, int8[n, {actions}] action_mask,
                 int16[n, 200, 3] history, float[n, 1] memory)
            => (float[n, {actions}] probabilities, float[n, 1] next_memory)
        <float one = {{1}}, float zero = {{0}}, float end = {{{actions}}}, float far = {{1000}}> {{
            next_memory = Add(memory, one)
            numbers = Range(zero, end, one)
            offsets = Sub(numbers, memory)
            distances = Abs(offsets)
            mask = Cast<to = 1>(action_mask)
            bonus = Mul(mask, far)
            logits = Sub(bonus, distances)
            probabilities = Softmax(logits)
        }}""")
    metadata = {"game": "sasaki_v0", "rules": '{"night": true}', "initial_memory": "[2.0]"}
    onnx.helper.set_model_props(model, {k: v for k, v in (metadata | changes).items() if v})
    onnx.save(model, path)
    return path


class Counter:
    """That model, in Python."""

    def __init__(self, env, seed):
        pass

    def reset(self):
        self.count = 1

    def act(self, obs):
        self.count += 1
        legal = np.flatnonzero(obs["action_mask"])
        return legal[abs(legal - self.count).argmin()]


def test_a_recurrent_model_has_a_memory_for_each_seat_and_brings_its_rules(tmp_path):
    result = evaluate(counter(tmp_path / "model.onnx"), "greedy", games=80, samples=True)
    assert (result["game"], result["rules"]["night"]) == ("sasaki", True)
    assert result["details"]["kind"] == "onnx"
    settings = {"game": "sasaki", "rules": {"night": True}, "samples": True}
    expected = evaluate(Counter, "greedy", games=80, **settings)["results"][0]["samples"]
    assert result["results"][0]["samples"] == expected


def test_only_act_moves_the_memory_and_first_starts_it_anew(tmp_path):
    env = sasaki_v0.env(extras=["history"])
    env.reset(seed=0)
    agent, obs = load_agent(counter(tmp_path / "model.onnx"), env), env.observe(env.agent_selection)
    with pytest.raises(ValueError, match="slot"):
        agent.act(obs)
    obs = obs | {"action_mask": np.ones_like(obs["action_mask"]), "slot": 7, "first": False}
    assert [agent.act(obs), agent.probs(obs).argmax(), agent.act(obs)] == [2, 3, 3]
    assert [agent.act(obs | {"slot": 8}), agent.act(obs), agent.act(obs | {"first": True})] == [
        2,
        4,
        2,
    ]


def test_an_export_scores_as_its_checkpoint_and_can_draw_its_moves(tiny, tmp_path):
    from chinchon_training.export import export

    run = train(tiny(network="recurrent", steps=1), tmp_path / "run", quiet=True)
    export(run, path := tmp_path / "model.onnx")
    few = {"rules": {"episode": "deal", "max_turns": 10}, "games": 40}
    by_model, by_run = (evaluate(spec, "greedy", **few) for spec in (path, run))
    assert by_model["results"] == by_run["results"]
    few["games"] = 8
    by_model, by_run = (evaluate(f"{spec}+search:2", "greedy", **few) for spec in (path, run))
    assert by_model["results"] == by_run["results"]

    games = chinchon_v0.batch(4_000)
    obs, agent = games.reset(seed=[0] * 4_000)._asdict(), load_agent(f"{path}+sample", games)
    obs |= {"slot": np.arange(4_000), "first": np.ones(4_000, bool)}
    shares = np.bincount(agent.act(obs), minlength=obs["action_mask"].shape[1]) / 4_000
    assert shares == pytest.approx(load_agent(run, games).probs(obs)[0], abs=0.03)
    assert shares.max() < 1


def test_a_model_that_cannot_play_says_why(chinchon, tmp_path):
    cut = tmp_path / "cut.onnx"
    cut.write_bytes(counter(cut).read_bytes()[:99])
    for arguments, cause in (
        (["eval", cut], "not an ONNX model"),
        (["eval", counter(tmp_path / "a.onnx", game="")], "say which game it plays"),
        (["eval", counter(tmp_path / "b.onnx", initial_memory=json.dumps([1, 2]))], "reshape"),
        (["eval", counter(tmp_path / "c.onnx"), "--game", "chinchon"], "not for chinchon_v0"),
        (["export", tmp_path / "c.onnx", "--out", tmp_path / "d.onnx"], "give a checkpoint"),
    ):
        status, _, error = chinchon(*arguments)
        assert (status, cause in error) == (2, True), error
