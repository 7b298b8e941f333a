"""A run's folder says what ran, and a folder of checkpoints means its latest."""

import json
import os
import shutil
import signal
from pathlib import Path

import pytest
from filelock import SoftFileLock
from safetensors import safe_open
from safetensors.torch import save_file
from tensorboard.backend.event_processing.plugin_event_accumulator import EventAccumulator

from chinchon_env import chinchon_v0, make_agent
from chinchon_training import load_agent, load_config, train
from chinchon_training.storage.checkpoint import _checksum
from chinchon_training.storage.metrics import read_metrics
from chinchon_training.storage.runs import checkpoint_paths, good_checkpoints, newest_checkpoint


@pytest.fixture
def run(runs, tmp_path):
    return Path(shutil.copytree(runs["chinchon"], tmp_path / "run"))


def config_of(run, **changes):
    return load_config(run / "config.toml", **changes)


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*.*") if path.name != ".lock"}


@pytest.mark.parametrize("names", [("step_9", "step_10"), ("z", "a")])
def test_a_plain_folder_means_the_latest_by_what_the_files_say(runs, tmp_path, names):
    for path, name in zip(checkpoint_paths(runs["chinchon"])[-2:], names, strict=True):
        shutil.copy(path, tmp_path / f"{name}.safetensors")
    assert newest_checkpoint(tmp_path).path.stem == names[1]


def test_a_damaged_checkpoint_is_left_out_with_a_warning(run, caplog):
    *whole, last = checkpoint_paths(run)
    last.write_bytes(last.read_bytes()[:-9])
    assert list(good_checkpoints(run)) == whole
    assert "is left out" in caplog.text


@pytest.mark.parametrize(
    "change",
    [
        lambda header: header["config"].update(temperature=1),
        lambda header: header["config"]["rules"].update(two_decks=True),
        lambda header: header["config"]["rules"].update(deck=100),
        lambda header: header["config"].update(format=3),
        lambda header: header.update(format=99),
    ],
)
def test_a_newer_version_s_checkpoint_is_not_called_damaged(run, change):
    path = checkpoint_paths(run)[-1]
    with safe_open(path, "pt") as file:
        header = json.loads(file.metadata()["chinchon"])
        tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    del header["checksum"]
    change(header)
    save_file(
        tensors, path, {"chinchon": json.dumps(header | {"checksum": _checksum(header, tensors)})}
    )
    before = files_in(run)
    for use in (
        lambda: load_agent(run, chinchon_v0.env()),
        lambda: train(config_of(run), run, resume=True),
    ):
        with pytest.raises(ValueError, match="needs a newer version"):
            use()
    assert files_in(run) == before


def test_resuming_nothing_says_that_a_new_run_begins(tiny, tmp_path, caplog):
    train(tiny(), tmp_path / "mistyped", resume=True, quiet=True)
    assert "a new run begins" in caplog.text


def test_resuming_a_finished_run_changes_nothing(run, caplog):
    before = files_in(run)
    train(config_of(run, learning_rate=0.5), run, resume=True, quiet=True)
    assert files_in(run) == before
    assert "already finished" in caplog.text


def test_lengthening_a_run_warns_of_the_learning_rate(tiny, tmp_path, caplog):
    config = tiny(steps=512 * 12)
    train(config, tmp_path)
    assert not caplog.text
    train(config.changed({"steps": 512 * 24}), tmp_path, resume=True)
    assert "learning rate leaps from 0.001 to 0.006" in caplog.text
    assert config_of(tmp_path).steps == 512 * 24


def test_an_opponent_that_has_gone_on_training_is_refused(tiny, run, tmp_path):
    config, pupil = tiny(opponents=[str(run)], steps=500), tmp_path / "pupil"
    train(config, pupil, quiet=True)
    config = config.changed({"steps": 2_000})
    met = newest_checkpoint(run)
    train(config_of(run, steps=2_000), run, resume=True, quiet=True)
    with pytest.raises(ValueError, match=f"has changed.*{met.sha256}"):
        train(config, pupil, resume=True)
    train(config.changed({"opponents": [met.path]}), pupil, resume=True, quiet=True)


def test_a_running_tensorboard_follows_a_resumed_run(run):
    board = EventAccumulator(str(run / "tensorboard")).Reload()
    [events] = (run / "tensorboard").iterdir()
    before, first = events.read_bytes(), board.Tensors("entropy")[0]
    for path in checkpoint_paths(run)[-2:]:
        path.unlink()
    train(config_of(run, steps=2_000), run, resume=True, quiet=True)
    shown = board.Reload().Tensors("entropy")
    assert [event.step for event in shown] == [line["steps"] for line in read_metrics(run)]
    assert (events.read_bytes(), shown[0].wall_time) == (before, first.wall_time)


def test_checkpoints_at_fixed_steps_are_never_thinned(tiny, tmp_path):
    run = train(tiny(steps=4_000, checkpoint_steps=1_000), tmp_path / "run", quiet=True)
    assert list(good_checkpoints(run).values()) == [0, 1_024, 2_048, 3_072, 4_096]


def test_a_checkpoint_that_was_kept_on_purpose_outlasts_a_change_of_the_config(tiny, tmp_path):
    config = tiny(games=4, horizon=8, steps=32 * 41, checkpoint_steps=64, checkpoint_seconds=0)
    kept = set(good_checkpoints(train(config, tmp_path, quiet=True)).values())
    on_purpose = {*range(0, 32 * 41, 64), 32 * 41}
    assert on_purpose < kept
    train(
        config.changed({"steps": 32 * 80, "checkpoint_steps": 1_000}),
        tmp_path,
        resume=True,
        quiet=True,
    )
    kept = set(good_checkpoints(tmp_path).values())
    assert on_purpose | {2_016} < kept
    assert len(kept) == len(on_purpose) + 12


def test_a_lock_that_a_dead_trainer_left_says_how_to_free_it(run, monkeypatch):
    monkeypatch.setattr("chinchon_training.storage.runs.FileLock", SoftFileLock)
    (run / ".lock").write_text("1\nanother-node\n")
    with pytest.raises(ValueError, match=r"delete .*\.lock"):
        train(config_of(run), run, resume=True)
    (run / ".lock").unlink()
    assert train(config_of(run), run, resume=True, quiet=True) == run


class Failing:
    """Plays greedily until its `calls`th move, where it does what `fail` does."""

    def __init__(self, calls, fail):
        self.calls, self.fail, self.greedy = calls, fail, make_agent("greedy", chinchon_v0.env())

    def act(self, obs):
        self.calls -= 1
        if self.calls <= 0:
            self.fail()
        return self.greedy.act(obs)


def test_ctrl_c_abandons_the_update_in_hand_and_keeps_those_before(tiny, tmp_path):
    config = tiny(opponents=["mine"], steps=1_200)
    agent = Failing(40, lambda: os.kill(os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        train(config, tmp_path / "broken", quiet=True, agents={"mine": agent})
    assert agent.calls == 0
    assert newest_checkpoint(tmp_path / "broken").header["updates"] == 2
    for name in ("broken", "whole"):
        agents = {"mine": Failing(10**9, None)}
        train(config, tmp_path / name, resume=True, quiet=True, agents=agents)
    assert newest_checkpoint(tmp_path / "broken").raw == newest_checkpoint(tmp_path / "whole").raw


def failing_monitor(env, seed):
    return Failing(5, lambda: 1 / 0)


def test_a_failing_monitor_costs_no_training(tiny, tmp_path, caplog):
    train(tiny(monitor=f"{__name__}:failing_monitor", monitor_games=2), tmp_path, quiet=True)
    assert newest_checkpoint(tmp_path).steps >= 1_500
    assert "no score this time" in caplog.text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_metrics_that_an_editor_has_saved_again_outlive_resuming(run, encoding):
    before, path = list(read_metrics(run)), run / "metrics.jsonl"
    path.write_text(path.read_text(), encoding, newline="\r\n")
    train(config_of(run, steps=2_000), run, resume=True, quiet=True)
    assert list(read_metrics(run))[:-1] == before


@pytest.mark.parametrize("line", ["[]", '{"update": 1.0}', '{"update": 1, "seconds": null}', "x"])
def test_metrics_that_cannot_be_read_are_kept_aside(run, caplog, line):
    path = run / "metrics.jsonl"
    path.write_text(text := f"{line}\n{path.read_text()}")
    train(config_of(run, steps=2_000), run, resume=True, quiet=True)
    [copy] = run.glob("metrics.jsonl.*.damaged")
    assert copy.read_text() == text
    assert copy.name in caplog.text
