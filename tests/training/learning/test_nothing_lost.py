import errno
import json
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import time

import pytest

import tests.own  # noqa: F401
from chinchon_env import chinchon_v0, sasaki_v0
from chinchon_training import load_agent, train
from chinchon_training.storage.checkpoint import decode_checkpoint
from chinchon_training.storage.outputs import write_atomically
from chinchon_training.storage.runs import RunFolder, newest_checkpoint, open_run, own_checkpoints

SETTINGS = ["games=32", "horizon=16", "monitor=''", "checkpoint_seconds=0.1"]


def command(out, steps):
    settings = [word for setting in SETTINGS for word in ("--set", setting)]
    start = [sys.executable, "-m", "chinchon_training", "train", "chinchon", "--resume"]
    return [*start, "--out", str(out), "--steps", str(steps), *settings]


def metrics(run):
    lines = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    return [{k: v for k, v in line.items() if "second" not in k} for line in lines]


def wait_for_a_checkpoint(process, run):
    before = own_checkpoints(run)[-1:]
    while own_checkpoints(run)[-1:] == before or len(own_checkpoints(run)) < 2:
        assert process.poll() is None
        time.sleep(0.01)


def test_a_killed_run_ends_bit_for_bit_like_an_unbroken_one(chinchon, tmp_path):
    broken, whole = tmp_path / "broken", tmp_path / "whole"
    for stop in (signal.SIGKILL, signal.SIGTERM):
        with subprocess.Popen(command(broken, 10_000), stderr=subprocess.DEVNULL) as process:
            wait_for_a_checkpoint(process, broken)
            process.send_signal(stop)
        assert process.returncode == (130 if stop == signal.SIGTERM else -signal.SIGKILL)
    assert newest_checkpoint(broken).header["updates"] == len(metrics(broken))
    for run in (broken, whole):
        assert chinchon(*command(run, 10_000)[3:])[0] == 0
    assert newest_checkpoint(broken).raw == newest_checkpoint(whole).raw
    assert metrics(broken) == metrics(whole)


@pytest.mark.parametrize("game", ["chinchon", "sasaki"])
def test_a_damaged_newest_checkpoint_is_made_again(tiny, tmp_path, caplog, game):
    config = tiny(game, steps=2_500, checkpoint_seconds=0, opponents=["self", "past", "random"])
    whole = newest_checkpoint(train(config, tmp_path, quiet=True))
    lines = metrics(tmp_path)
    whole.path.write_bytes(whole.raw[:-100])
    train(config, tmp_path, resume=True, quiet=True)
    assert f"{whole.path} is damaged" in caplog.text
    assert newest_checkpoint(tmp_path).raw == whole.raw
    assert metrics(tmp_path) == lines


def test_a_full_disk_leaves_the_last_checkpoint(tiny, tmp_path, monkeypatch):
    def full(descriptor):
        if len(own_checkpoints(tmp_path)) == 2:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(OSError, match=r"No space left.*resumed"):
        patch.setattr(os, "fsync", full)
        train(tiny(checkpoint_seconds=0), tmp_path, quiet=True)
    assert [path.suffix for path in (tmp_path / "checkpoints").iterdir()] == [".safetensors"] * 2
    assert newest_checkpoint(train(tiny(), tmp_path, resume=True, quiet=True)).steps >= 1_500


def test_a_loss_that_turns_nan_is_never_saved(tiny, tmp_path):
    def poison(metrics, network):
        if metrics["update"] == 2:
            next(network.parameters()).data.fill_(float("nan"))

    with pytest.raises(OSError, match="no longer a number"):
        train(tiny(checkpoint_seconds=0), tmp_path, quiet=True, callbacks=[poison])
    network = load_agent(tmp_path, chinchon_v0.env()).network
    assert all(weight.isfinite().all() for weight in network.parameters())


def test_a_second_trainer_is_turned_away(tiny, tmp_path):
    with open_run(tmp_path, resume=False), pytest.raises(ValueError, match="another trainer"):
        train(tiny(), tmp_path, resume=True)


def test_a_run_is_neither_overwritten_nor_resumed_as_another(tiny, runs, tmp_path):
    run = shutil.copytree(runs["chinchon"], tmp_path / "run")
    before = {path: path.read_bytes() for path in run.rglob("*.*") if path.name != ".lock"}
    with pytest.raises(ValueError, match="already holds a run"):
        train(tiny(), run)
    with pytest.raises(ValueError, match="seed = 0"):
        train(tiny(seed=1), run, resume=True)
    assert {path: path.read_bytes() for path in before} == before


def test_old_checkpoints_are_thinned_evenly(tmp_path):
    for steps in range(200):
        RunFolder(tmp_path).write_checkpoint(steps, b"")
    kept = [int(path.stem[5:]) for path in own_checkpoints(tmp_path)]
    assert (len(kept), kept[0], kept[-3:]) == (12, 0, [197, 198, 199])
    assert max(b - a for a, b in zip(kept, kept[1:], strict=False)) < 50  # noqa: RUF007


def test_no_change_to_a_checkpoint_goes_unnoticed(runs):
    good, rng = newest_checkpoint(runs["chinchon"]), random.Random(0)
    header_end = 8 + int.from_bytes(good.raw[:8], "little")
    for trial in range(300):
        raw = bytearray(good.raw)
        if trial % 3:
            raw[rng.randrange(header_end if trial % 3 == 1 else len(raw))] ^= rng.randrange(1, 256)
        else:
            del raw[rng.randrange(len(raw)) :]
        try:
            read = decode_checkpoint(good.path, bytes(raw))
        except ValueError as error:
            assert str(good.path) in str(error)
        else:
            assert read.header == good.header  # only its spacing was changed


def two_ranks(arguments):
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = str(probe.getsockname()[1])
    job = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port, "GLOO_SOCKET_IFNAME": "lo"}
    return [
        subprocess.Popen(
            arguments,
            env=os.environ | job | {"WORLD_SIZE": "2", "RANK": rank},
            stderr=subprocess.PIPE,
            text=True,
        )
        for rank in "01"
    ]


RANK = """
import hashlib, sys
import tests.own
from chinchon_training import cli
from chinchon_training.learning.trainer import _Loop

def run(self, run=_Loop.run):
    run(self)
    weights = b"".join(p.detach().numpy().tobytes() for p in self._learner.algorithm.parameters())
    print("ended", self._learner.updates, hashlib.sha256(weights).hexdigest(), file=sys.stderr)

_Loop.run = run
sys.exit(cli.main(sys.argv[1:]))
"""
EVERY_ALGORITHM = """
import sys
import torch.distributed as dist
import tests.own
from chinchon_training import load_config, train

folder, records = sys.argv[1:]
dist.init_process_group("gloo")  # once, for all these runs
dist.init_process_group = dist.destroy_process_group = lambda *a, **k: None
for name in ("ppo", "mmd", "dmc", "nfsp", "bc", "action_critic"):
    network = "gated_scorer" if name == "action_critic" else "test_everything"
    config = load_config(
        "sasaki", algorithm=name, algorithm_args={"records": records} if name == "bc" else {},
        network=network, games=4, horizon=16, steps=600, width=32, move_width=16,
        monitor="",
    )
    train(config, f"{folder}/{name}/whole", quiet=True)
    for callback in (lambda metrics, network: metrics["update"] < 3, lambda *_: None):
        train(config, f"{folder}/{name}/broken", resume=True, quiet=True, callbacks=[callback])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the loopback interface is named for Linux")
def test_every_algorithm_runs_and_resumes_on_two_ranks_with_a_user_s_network(tmp_path, records):
    ranks = two_ranks([sys.executable, "-c", EVERY_ALGORITHM, tmp_path, records])
    errors = [rank.communicate()[1] for rank in ranks]
    assert [rank.returncode for rank in ranks] == [0, 0], errors
    assert len(list(tmp_path.iterdir())) == 6
    for folder in tmp_path.iterdir():
        whole, broken = (newest_checkpoint(folder / name) for name in ("whole", "broken"))
        assert whole.raw == broken.raw, folder.name
        network = load_agent(whole.path, sasaki_v0.env()).network
        differing = {name.partition("network.")[2] for name in whole.resume if "ranks." in name}
        assert not differing & dict(network.named_parameters()).keys()
        assert not any("ranks." in name and "critic" in name for name in whole.resume)


@pytest.mark.skipif(sys.platform != "linux", reason="the loopback interface is named for Linux")
def test_a_job_that_loses_a_rank_resumes_and_ends_with_equal_weights(tmp_path):
    first, second = two_ranks(command(tmp_path, 10**9))
    wait_for_a_checkpoint(first, tmp_path)
    second.kill()
    second.communicate()
    assert "another rank was lost" in first.communicate()[1]
    saved = newest_checkpoint(tmp_path)
    assert not (saved.resume["games.0.episodes"] == saved.resume["games.1.episodes"]).any()

    arguments = [a if a != "--steps" else "--seconds" for a in command(tmp_path, 3)[3:]]
    ranks = two_ranks([sys.executable, "-c", RANK, *arguments])
    endings = [rank.communicate()[1].rpartition("ended")[2].split()[:2] for rank in ranks]
    assert [rank.returncode for rank in ranks] == [0, 0]
    assert endings[0] == endings[1]
    assert [line["update"] for line in metrics(tmp_path)] == [*range(1, int(endings[0][0]) + 1)]


def test_other_peoples_files_in_a_runs_folder_are_left_alone(tiny, tmp_path):
    events = tmp_path / "tensorboard" / "events.out.tfevents.1.elsewhere"
    events.parent.mkdir()
    events.write_text("theirs")
    config = tiny("sasaki", rules={"pair_points": (3, 1, 0)})
    with pytest.raises(ValueError, match="already holds a run"):
        train(config, tmp_path)
    first, *_, last = own_checkpoints(train(config, tmp_path, resume=True, quiet=True))
    copy = shutil.copy(first, first.with_name("top.safetensors"))
    assert newest_checkpoint(train(config, tmp_path, resume=True, quiet=True)).path == last
    assert (events.read_text(), copy.read_bytes()) == ("theirs", first.read_bytes())


def test_metrics_outlive_their_checkpoints(tiny, runs, tmp_path):
    run = shutil.copytree(runs["sasaki"], tmp_path / "run")
    shutil.rmtree(run / "checkpoints")
    with pytest.raises(ValueError, match="no checkpoint to resume"):
        train(tiny("sasaki"), run, resume=True)
    assert metrics(run) == metrics(runs["sasaki"])


def test_an_output_file_that_is_a_link_stays_one(tmp_path):
    (tmp_path / "link").symlink_to(tmp_path / "real")
    write_atomically(tmp_path / "link", b"text")
    assert (tmp_path / "link").is_symlink()
    assert (tmp_path / "real").read_bytes() == b"text"
