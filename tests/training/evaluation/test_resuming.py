"""No finished game is lost or played twice, and none that ended early is counted too soon."""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from chinchon_env import AgentError
from chinchon_env.records import read_records
from chinchon_training import compare, crossplay, curve, evaluate, score, tournament
from chinchon_training.seeds import EVALUATION
from tests.scored_agents import InBatches, Mortal, Steady

SASAKI = {"game": "sasaki", "seed": 5}


@pytest.fixture
def path(tmp_path, monkeypatch):
    monkeypatch.setattr(Mortal, "total", 0)
    return tmp_path / "games.jsonl"


def test_a_scoring_that_is_killed_and_resumed_is_as_an_unbroken_one(path, monkeypatch):
    words = "eval tests.scored_agents:Mortal --against greedy --game sasaki --games 80 --json"
    command = [sys.executable, "-m", "chinchon_training", *words.split(), "--record", path]
    for fate in ("kill 70", "fail 70", "kill 80", "kill 70", "kill 60", "kill 75", "kill 0"):
        before = path.read_text() if path.exists() else ""
        shell = f'FATE="{fate} $$" exec "$@" --resume --jobs 2 --concurrency 2'
        done = subprocess.run(
            ["sh", "-c", shell, "sh", *command], cwd=Path(__file__).parents[3], capture_output=True
        )
        assert (done.returncode == 0) == (fate == "kill 0"), done.stderr
        assert (b"add --resume" in done.stderr) == fate.startswith("fail")
        assert path.read_text().startswith(before) and path.read_text() != before
    unbroken = evaluate(Steady, "greedy", game="sasaki", games=80)
    assert json.loads(done.stdout)["results"] == unbroken["results"]
    assert len(path.read_text().splitlines()) == 80


@pytest.mark.parametrize(
    "play",
    [
        lambda run, **how: evaluate("expert", ["greedy", "greedy"], team=True, **how),
        lambda run, **how: evaluate(Steady, "greedy", partner="expert", samples=True, **how),
        lambda run, **how: tournament(["expert", "greedy", Steady], **how),
        lambda run, **how: compare("expert", "expert", "greedy", **how),
        lambda run, **how: crossplay(["expert", "greedy"], **how),
        lambda run, **how: curve(run, "greedy", **how),
    ],
)
def test_every_command_plays_only_what_its_file_lacks(play, path, runs):
    whole = play(runs["sasaki"], games=24, record=path, **SASAKI)
    lines = path.read_text().splitlines()
    path.write_text("\n".join([*lines[::3], lines[1][:150]]))  # a crash has cut the last one off
    assert play(runs["sasaki"], games=24, record=path, resume=True, **SASAKI) == whole
    assert sorted(path.read_text().splitlines()) == sorted([*lines, lines[1][:150]])


def test_resuming_can_add_games_and_opponents_or_reach_a_precision(path):
    evaluate("expert", "greedy", games=40, record=path, resume=True, **SASAKI)
    for more in ({"games": 80}, {"precision": 0.2}):
        settings = {"against": ["greedy", "expert"], **more, **SASAKI}
        assert evaluate("expert", record=path, resume=True, **settings) == evaluate(
            "expert", **settings
        )
    assert set(Counter(path.read_text().splitlines()).values()) == {1}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"seed": 6}, "its seed is 5, and not 6"),
        ({"rules": {"night": True}}, "its night is False"),
        ({"game": "chinchon"}, "its game is 'sasaki'"),
        ({"agent": "random"}, "another agent, 'expert'"),
        ({"agent": "greedy", "against": "expert"}, "other files, settings or roles"),
        ({"team": True}, "other files, settings or roles"),
    ],
)
def test_another_scoring_s_file_is_refused(path, change, cause):
    settings = {"agent": "expert", "against": "greedy", "games": 8, "record": path, **SASAKI}
    evaluate(**settings)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=f"cannot resume from .*, line 1: .*{cause}"):
        evaluate(**settings | change, resume=True)
    assert path.read_bytes() == before


def test_other_weights_under_the_same_name_are_refused(path, tmp_path):
    (model := tmp_path / "model").write_text("greedy")
    settings = {"loader": "tests.scored_agents:load", "games": 8, "record": path, **SASAKI}
    evaluate(model, "greedy", **settings)
    model.write_text("expert")
    with pytest.raises(ValueError, match="other files"):
        evaluate(model, "greedy", **settings, resume=True)


@pytest.mark.parametrize("concurrency", [1, 6])
def test_ctrl_c_counts_the_deals_before_the_first_unfinished(path, monkeypatch, concurrency):
    monkeypatch.setenv("FATE", f"interrupt 600 {os.getpid()}")
    with pytest.raises(KeyboardInterrupt) as stop:
        evaluate(Mortal, "greedy", games=240, record=path, concurrency=concurrency, **SASAKI)
    sizes = Counter(record.episode - EVALUATION for record in read_records(path))
    deals = next(deal for deal in range(60) if sizes[deal] < 4)
    shorter = evaluate(Steady, "greedy", games=4 * deals, **SASAKI)["results"]
    assert stop.value.result["results"] == shorter
    assert score(path)["results"][0]["mean_reward"] == shorter[0]["mean_reward"]


def test_a_batch_s_finished_games_outlive_its_failure_and_are_not_scored(path):
    class Failing(InBatches):
        def act(self, obs):
            if path.stat().st_size and len(path.read_text().splitlines()) > 40:
                raise OSError("no answer")
            return super().act(obs)

    with pytest.raises(AgentError, match="no answer"):
        evaluate(Failing, "greedy", games=8_000, record=path, **SASAKI)
    assert 40 < len(list(read_records(path))) < 500
    with pytest.raises(ValueError, match="before the first unfinished one"):
        score(path)
