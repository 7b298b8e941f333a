"""Other libraries' files, and a curve of any files."""

import gc
import hashlib
import json
import shutil

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

from chinchon_env import AgentError, sasaki_v0
from chinchon_training import curve, evaluate, load_agent, tournament
from chinchon_training.networks.model import Model
from tests.scored_agents import load

LOADER, FEW = "tests.scored_agents:load", {"game": "sasaki", "games": 40}


@pytest.fixture
def models(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"a2c_900.zip": "greedy", "a2c_80.zip": "random", "a2c_7000_steps.h5": "expert"}
    for name, baseline in files.items():
        (tmp_path / name).write_text(baseline)
    return list(files)


def test_a_loader_opens_the_files_that_are_not_ours(models, runs):
    result = tournament([models[0], "pretrained", "expert"], loader=LOADER, **FEW)
    sha256 = hashlib.sha256(b"greedy").hexdigest()
    details = {"kind": "loader", "file": models[0], "sha256": sha256, "loader": LOADER}
    assert result["agents"][0] == {"name": models[0], **details}
    assert (
        result["cross_table"]
        == tournament(["greedy", "pretrained", "expert"], **FEW)["cross_table"]
    )
    for ours in (runs["sasaki"], next(runs["sasaki"].glob("checkpoints/*"))):
        assert evaluate(ours, "random", loader=LOADER, **FEW)["details"]["kind"] == "checkpoint"


def test_a_folder_may_be_a_model(tmp_path):
    (tmp_path / "state").write_text("expert")
    agent = load_agent(tmp_path, sasaki_v0.env(), loader=lambda p, *rest: load(p / "state", *rest))
    assert agent.name == "expert"


def test_every_command_that_takes_an_agent_takes_a_loader(models, chinchon, records, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda *prompt: "quit")
    brief = "--steps 1 --set games=16 --set horizon=8 --set monitor_games=4"
    for line in (
        "eval expert --against {0} --partner {1} --game sasaki --games 8",
        "compare {0} {1} --against {2} --game sasaki --games 8",
        "crossplay {0} {1} --game sasaki --games 8",
        f"exploit {{0}} --game sasaki --games 8 --search-games 0 {brief}",
        f"train sasaki --out run --set monitor={{0}} {brief}",
        f"sweep sasaki --out sweep --seeds 1 --set monitor={{0}} {brief}",
        "play --game sasaki --against {0} --hint {1}",
        f"advise {{0}} --record {records} --move 5",
        f"replay {records} --line 1 --agent {{0}}",
    ):
        status, _, error = chinchon(*line.format(*models).split(), "--loader", LOADER)
        assert status == 0, f"{line}: {error}"


def test_a_loader_s_faults_are_named(models, tmp_path):
    (tmp_path / "bad.zip").write_text("nobody")
    with pytest.raises(AgentError, match=f"the loader {LOADER} raised .*nobody.* on bad.zip"):
        tournament([*models, "bad.zip"], loader=LOADER, record="games", **FEW)
    assert not (tmp_path / "games").exists()
    for agent, loader, cause in (
        (models[0], lambda *_: None, "gave None for a2c_900.zip"),
        (models[0], "tests.scored_agents", "as module:name"),
        (models[0], "tests.scored_agents:np", "a loader is a function"),
        ("greedy", "nowhere:load", "cannot load the loader"),
        (f"{models[0]}+search", LOADER, "takes no suffix"),
    ):
        with pytest.raises((ValueError, AgentError), match=cause):
            evaluate(agent, loader=loader, **FEW)


def test_a_file_that_changes_while_it_is_scored_is_refused(models):
    def meddle(path, env, seed):
        path.write_text(path.read_text() + " ")
        return load(path, env, seed)

    with pytest.raises(AgentError, match="has changed since"):
        evaluate(models[0], loader=meddle, **FEW)


def plain_onnx(path, env, output="probabilities", rows="rows", sign=1):
    """It likes the legal action of the lowest number best."""
    size, actions = (
        env.observation_space("player_0")["observation"].shape[0],
        len(env.action_features),
    )
    liking = onnx.numpy_helper.from_array(sign / np.arange(1, actions + 1, dtype="f4"), "liking")
    nodes = [
        helper.make_node("Cast", ["action_mask"], ["legal"], to=TensorProto.FLOAT),
        helper.make_node("Mul", ["legal", "liking"], [output]),
    ]
    inputs = [
        helper.make_tensor_value_info("observation", TensorProto.FLOAT, [rows, size]),
        helper.make_tensor_value_info("action_mask", TensorProto.INT8, [rows, actions]),
    ]
    outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, [rows, actions])]
    graph = helper.make_graph(nodes, "plain", inputs, outputs, [liking])
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=8), path
    )
    return path


@pytest.mark.parametrize("rows", ["rows", 1])
def test_an_onnx_model_needs_none_of_our_metadata(tmp_path, rows):
    class First:
        def act(self, obs):
            return obs["action_mask"].argmax(-1)

    path = plain_onnx(tmp_path / "plain.onnx", sasaki_v0.env(), rows=rows)
    result = evaluate(path, "greedy", **FEW)
    assert result["results"] == evaluate(First(), "greedy", **FEW)["results"]
    assert result["details"]["sha256"] == hashlib.sha256(path.read_bytes()).hexdigest()
    with pytest.raises(ValueError, match="say which game it plays, with --game"):
        evaluate(path)


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"output": "logits"}, "gives logits, but must"), ({"sign": -1}, "below 0")],
)
def test_an_onnx_model_of_another_kind_is_refused(tmp_path, change, cause):
    with pytest.raises((ValueError, AgentError), match=cause):
        evaluate(plain_onnx(tmp_path / "plain.onnx", sasaki_v0.env(), **change), **FEW)


def test_a_curve_is_by_steps_and_its_best_is_scored_on_fresh_deals(models, chinchon, tmp_path):
    flags = f"--against greedy --game sasaki --games 400 --loader {LOADER} --record games"
    status, text, _ = chinchon("curve", *models, *flags.split(), "--json", "--report", "page.html")
    result = json.loads(text)
    assert (status, [each["steps"] for each in result["curve"]]) == (0, [80, 900, 7000])
    [alone] = evaluate("expert", "greedy", game="sasaki", games=400)["results"]
    assert result["curve"][-1]["ci95"] == alone["ci95"]
    assert (result["best"]["agent"], result["best"]["games"]) == (models[2], 400)
    lines = [json.loads(line) for line in (tmp_path / "games").read_text().splitlines()]
    assert not {x["episode"] for x in lines[:-400]} & {x["episode"] for x in lines[-400:]}
    rewards = [x["rewards"][x["agents"].index(models[2])] for x in lines[-400:]]
    assert result["best"]["mean_reward"] == pytest.approx(np.mean(rewards))
    assert "<polyline" in (tmp_path / "page.html").read_text()


def test_a_file_without_steps_has_no_place_on_a_curve(models):
    shutil.copy(models[0], "best.h5")
    with pytest.raises(ValueError, match=r"'best.h5' does not say its steps"):
        curve([*models, "best.h5"], loader=LOADER, **FEW)


def test_a_curve_holds_only_a_few_networks_at_a_time(runs, tmp_path):
    def networks():
        gc.collect()
        return sum(type(each) is Model for each in gc.get_objects())

    class Counting:
        def act(self, obs):
            counts.extend([] if counts else [networks()])
            return obs["action_mask"].argmax(-1)

    for number in range(8):
        shutil.copy(next(runs["sasaki"].glob("checkpoints/*")), tmp_path / f"{number}.safetensors")
    counts, before = [], networks()
    assert len(curve(tmp_path, Counting(), games=8)["curve"]) == 8
    assert counts[0] <= before + 2
