"""Each example trains for a moment, and its result goes through `chinchon eval`."""

import ast
import json
import runpy
import sys
from pathlib import Path

import pytest

from chinchon_env import chinchon_v0, sasaki_v0
from chinchon_training import load_agent
from chinchon_training.adapters import countdown
from chinchon_training.cli import main
from tests.training.adapters.test_rllib import needs_ray, run_offline

ROOT = Path(__file__).parents[2]
MODULES = {"chinchon": chinchon_v0, "sasaki": sasaki_v0}
LIBRARIES = {
    "sb3_ppo": "sb3_contrib",
    "torchrl_ppo": "torchrl",
    "tianshou_dqn": "tianshou",
    "deep_monte_carlo": "torch",
    "benchmarl_mappo": "benchmarl",
}
both_games = pytest.mark.parametrize("game", MODULES)


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ROOT)


def run(example, *arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", [example, *arguments])
        runpy.run_path(str(ROOT / "examples" / f"{example}.py"), run_name="__main__")


def score(agent, game, capsys, games=8):
    rules = ["--rule", "episode=deal"] if game == "chinchon" else []
    command = f"eval {agent} --game {game} --against random --games {games} --json"
    capsys.readouterr()
    assert main([*command.split(), *rules]) == 0
    (result,) = json.loads(capsys.readouterr().out)["results"]
    return result


def check_trained(path, game, capsys):
    """An untrained network's last layers have no bias."""
    assert score(path, game, capsys)["games"] == 8
    network = load_agent(path, MODULES[game].env()).network
    assert (network.table_head if game == "chinchon" else network.scorer[-1]).bias.any()


@both_games
@pytest.mark.parametrize("example", LIBRARIES)
def test_an_example_trains_and_writes_a_checkpoint(example, game, capsys):
    pytest.importorskip(LIBRARIES[example])
    run(example, "--game", game, "--seconds", "1e-9", "--seed", "1", "--out", "a/b.safetensors")
    check_trained("a/b.safetensors", game, capsys)


@needs_ray
@pytest.mark.parametrize(("game", "runners"), [("chinchon", 0), ("sasaki", 2)])
def test_rllib(game, runners, tmp_path, capsys):
    flags = ["--game", game, "--seconds", 1e-9, "--runners", runners]
    run_offline("examples/rllib_ppo.py", *flags, "--out", tmp_path / "a.safetensors")
    check_trained("a.safetensors", game, capsys)


@pytest.mark.parametrize("example", [*LIBRARIES, "rllib_ppo"])
def test_an_example_is_short_and_has_no_class(example):
    tree = ast.parse(text := (ROOT / "examples" / f"{example}.py").read_text("utf-8"))
    assert not any(isinstance(node, ast.ClassDef) for node in ast.walk(tree))
    assert sum(map(bool, text.splitlines()[tree.body[0].end_lineno :])) <= 60


def test_an_example_refuses_another_file_before_it_trains():
    Path("notes.txt").write_text("mine")
    with pytest.raises(ValueError, match="not a checkpoint"):
        run("deep_monte_carlo", "--seconds", "1e6", "--out", "notes.txt")


def test_a_countdown_starts_after_the_first_round():
    assert [*countdown(10, iter([100, 101, 105, 110]).__next__)] == [1, 0.9, 0.5]
    assert [*countdown(0)] == []


@pytest.mark.parametrize(
    ("example", "library", "extra"),
    [
        ("sb3_ppo", "sb3_contrib", "sb3"),
        ("torchrl_ppo", "torchrl", "torchrl"),
        ("tianshou_dqn", "tianshou", "tianshou"),
        ("rllib_ppo", "ray", "rllib"),
        ("benchmarl_mappo", "benchmarl", "benchmarl"),
    ],
)
def test_a_missing_library_gives_the_command_that_installs_it(example, library, extra, monkeypatch):
    for name in [library, *(name for name in sys.modules if name.startswith(f"{library}."))]:
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(ModuleNotFoundError, match=rf'pip install "\.\[{extra}\]"'):
        runpy.run_path(str(ROOT / "examples" / f"{example}.py"))


def test_openspiel_s_ismcts_is_scored(capsys, monkeypatch):
    pytest.importorskip("pyspiel")
    monkeypatch.setattr("examples.openspiel_ismcts.SIMULATIONS", 3)
    assert score("examples.openspiel_ismcts:Agent", "sasaki", capsys)["games"] == 8
