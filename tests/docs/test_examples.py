"""Each example trains for a moment, and its result goes through `chinchon eval`."""

import json
import runpy
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest

from chinchon_env import chinchon_v0, sasaki_v0
from chinchon_training.cli import main

ROOT = Path(__file__).parents[2]
MODULES = {"chinchon": chinchon_v0, "sasaki": sasaki_v0}
LIBRARIES = {
    "sb3_ppo": "sb3_contrib",
    "torchrl_ppo": "torchrl",
    "tianshou_dqn": "tianshou",
    "deep_monte_carlo": "torch",
}
NO_NAMESPACE = 77
both_games = pytest.mark.parametrize("game", MODULES)


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(ROOT)


def run(example, *arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", [example, *arguments])
        runpy.run_path(str(ROOT / "examples" / f"{example}.py"), run_name="__main__")


def score(example, game, capsys, games=8):
    rules = ["--rule", "episode=deal"] if game == "chinchon" else []
    command = f"eval examples.{example}:Agent --game {game} --against random --games {games} --json"
    capsys.readouterr()
    assert main([*command.split(), *rules]) == 0
    (result,) = json.loads(capsys.readouterr().out)["results"]
    return result


def check_trained(example, game, capsys):
    assert score(example, game, capsys)["games"] == 8
    env = MODULES[game].env()
    env.reset(seed=0)
    obs = env.last()[0]
    assert obs["action_mask"][import_module(f"examples.{example}").Agent(env, 0).act(obs)] == 1


@both_games
@pytest.mark.parametrize("example", LIBRARIES)
def test_an_example_changes_its_weights_and_can_be_scored(example, game, capsys):
    pytest.importorskip(LIBRARIES[example])
    weights = Path(f"runs/{example}_{game}.safetensors")
    run(example, "--game", game, "--seconds", "0")
    untrained = weights.read_bytes()
    run(example, "--game", game, "--seconds", "0.01")
    assert weights.read_bytes() != untrained
    check_trained(example, game, capsys)


@both_games
def test_the_view_agent_beats_random(game, capsys):
    run("view_agent", "--game", game)
    assert '"legal": [' in capsys.readouterr().out
    assert score("view_agent", game, capsys, games=100)["ci95"][0] > 0


@pytest.mark.parametrize(
    ("example", "library", "extra"),
    [
        ("tianshou_dqn", "tianshou", "examples"),
        ("rllib_ppo", "ray", "rllib"),
        ("benchmarl_mappo", "benchmarl", "benchmarl"),
    ],
)
def test_a_missing_library_gives_the_command_that_installs_it(example, library, extra, monkeypatch):
    for name in [library, *(name for name in sys.modules if name.startswith(f"{library}."))]:
        monkeypatch.setitem(sys.modules, name, None)
    with pytest.raises(ModuleNotFoundError, match=rf'pip install "\.\[{extra}\]"'):
        runpy.run_path(str(ROOT / "examples" / f"{example}.py"))


@both_games
@pytest.mark.skipif(not find_spec("ray"), reason="RLlib has an environment of its own: .ci/lowest")
def test_rllib(game, capsys):
    example = [ROOT / "examples" / "rllib_ppo.py", "--game", game, "--seconds", "0.01"]
    command = [ROOT / ".ci" / "offline-ray", sys.executable, *example]
    done = subprocess.run(command, capture_output=True, text=True, timeout=900)
    if done.returncode == NO_NAMESPACE:
        pytest.skip(done.stderr)
    assert done.returncode == 0, done.stderr
    check_trained("rllib_ppo", game, capsys)


@both_games
@pytest.mark.skipif(
    not find_spec("benchmarl"), reason="it has an environment of its own: .ci/lowest"
)
def test_benchmarl(game, capsys):
    weights = Path(f"runs/benchmarl_mappo_{game}.safetensors")
    run("benchmarl_mappo", "--game", game, "--steps", "0")
    untrained = weights.read_bytes()
    run("benchmarl_mappo", "--game", game, "--steps", "4096")
    assert weights.read_bytes() != untrained
    check_trained("benchmarl_mappo", game, capsys)


def test_openspiel_s_ismcts_is_scored(capsys, monkeypatch):
    pytest.importorskip("pyspiel")
    monkeypatch.setattr("examples.openspiel_ismcts.SIMULATIONS", 3)
    assert score("openspiel_ismcts", "sasaki", capsys)["games"] == 8
