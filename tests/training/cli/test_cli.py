import json
import subprocess
import sys

import pytest

from chinchon_training.cli import COMMANDS
from chinchon_training.cli.arguments import setting
from chinchon_training.storage.runs import checkpoint_paths


def loaded_by(code):
    script = f"import sys\ntry:\n    {code}\nfinally:\n    print(*sys.modules, file=sys.stderr)"
    return set(
        subprocess.run(
            [sys.executable, "-c", script], capture_output=True, text=True
        ).stderr.split()
    )


def test_help_loads_nothing_heavy():
    modules = loaded_by("from chinchon_training.cli import main; main(['--help'])")
    assert "chinchon_training.cli.eval" in modules
    assert not {"numpy", "numba", "torch"} & modules


def test_the_games_load_no_torch_pygame_or_training():
    modules = loaded_by("import chinchon_env; chinchon_env.chinchon_v0.env()")
    assert "chinchon_env.games.chinchon" in modules
    assert not {"torch", "pygame", "chinchon_training"} & modules


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(chinchon, command):
    status, out, _ = chinchon(command, "--help")
    assert (status, out.split()[:3]) == (0, ["usage:", "chinchon", command])


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a=48", 48),
        ("a=.5", 0.5),
        ("a=False", False),
        ("a=deal", "deal"),
        ("a=3,2,1", [3, 2, 1]),
        ("a=(1, 2)", [1, 2]),
        ("a=", ""),
    ],
)
def test_settings_are_read_as_people_type_them(text, value):
    assert setting(text) == ("a", value)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("eval expret", "did you mean 'expert'"),
        ("eval greedy --rule deck=52", "40, 48, 50"),
        ("eval greedy --rule limit=high", "limit"),
        ("eval greedy --rule deck", "KEY=VALUE"),
        ("eval greedy --games 0", "games"),
        ("eval greedy --seed -1", "seed"),
        ("eval greedy --precision 0", "precision"),
        ("eval greedy --game poker", "poker"),
        ("eval no_such_module:bot", "no_such_module"),
        ("eval greedy --report {tmp}/nowhere/page.html", "nowhere"),
        ("eval {chinchon} --game sasaki", "for chinchon, not for sasaki"),
        ("eval {chinchon} --against {sasaki}", "for sasaki, not for chinchon"),
        ("eval {tmp}/cut.safetensors", "cut.safetensors is damaged"),
        ("eval pyproject.toml", "not a checkpoint"),
        ("tournament greedy", "2 to 100"),
        ("train chinchon --out {chinchon}", "already holds a run"),
        ("train chinchon --out {sasaki} --resume", "a run of sasaki"),
        ("train chinchn --out {tmp}/run", "did you mean 'chinchon'"),
        ("train chinchon --out {tmp}/run --set widht=3", "did you mean 'width'"),
        ("train chinchon --out {tmp}/run --steps 0", "steps"),
        ("bench --seconds 0", "seconds"),
    ],
)
def test_a_mistake_gets_a_line_or_two_and_status_2(chinchon, runs, tmp_path, arguments, cause):
    (tmp_path / "cut.safetensors").write_bytes(
        checkpoint_paths(runs["sasaki"])[0].read_bytes()[:999]
    )
    status, out, error = chinchon(*arguments.format(tmp=tmp_path, **runs).split())
    assert (status, out) == (2, "")
    assert cause in error
    assert len(error.splitlines()) <= 2


def test_exploit_reports_a_lower_bound(chinchon):
    small = ["--set", "games=32", "--set", "monitor_games=4", "--search-games", 0]
    arguments = ["random", "--game", "sasaki", "--steps", 200, "--games", 200, "--json"]
    result = json.loads(chinchon("exploit", *arguments, *small, "--set", "rules.night=true")[1])
    assert result["lower_bound"] == result["results"][0]["ci95"][0] > 0
    assert result["rules"]["night"] is True
    assert result["training"]["opponents"] == {"random": 1}


def test_bench_measures_every_part(chinchon):
    speeds = json.loads(chinchon("bench", "--game", "sasaki", "--seconds", 0.001, "--json")[1])[
        "sasaki"
    ]
    assert {"AEC loop", "batch of 16,384", "search in every seat"} < {s["what"] for s in speeds}
    assert sum(speeds[-1]["shares"].values()) == pytest.approx(1)
