"""Training runs in processes of their own, several at once. This module is also their program."""

import gc
import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory
from typing import Any

from filelock import FileLock
from tqdm import tqdm

from chinchon_env.agents.resolve import import_users_module

from ..config import Config, load_config
from ..interrupts import INTERRUPTED
from ..learning.trainer import train
from ..storage.metrics import METRICS
from ..storage.runs import locked, newest_checkpoint

LOG = "sweep.log"
_POLL_SECONDS, _TAIL_BYTES, _SECONDS_TO_SAVE = 0.1, 8_192, 60


@dataclass
class Job:
    """One seed of one variant. `config` is the variant's, as the file `config_file` holds it."""

    variant: str
    config_file: Path
    folder: Path
    config: Config
    seed: int
    imports: Sequence[str]
    loader: str | None
    status: str = "waiting"
    """Then `running`, and `finished`, `failed` or `stopped`."""
    error: str | None = None

    def as_dict(self) -> dict[str, Any]:
        """Its entry in a sweep's result. `command` makes the same run, and may be repeated."""
        paths = [
            f"./{p}" if str(p).startswith("-") else str(p) for p in (self.config_file, self.folder)
        ]
        command = ["chinchon", "train", paths[0], "--out", paths[1], "--seed", str(self.seed)]
        command += ["--resume", *(word for name in self.imports for word in ("--import", name))]
        command += ["--loader", self.loader] if self.loader else []
        entry = {"variant": self.variant, "seed": self.seed, "seed_text": str(self.seed)}
        entry |= {"folder": str(self.folder), "status": self.status, "error": self.error}
        return entry | {"log": str(self.folder / LOG), "command": command}

    def is_finished(self) -> bool:
        """Whether the folder already holds the run's last checkpoint."""
        try:
            return newest_checkpoint(self.folder).is_finished
        except (ValueError, OSError):
            return False

    def start(self, leash: str) -> "subprocess.Popen[bytes]":
        """Begin the run, or go on with it. It saves and stops when the lock `leash` is freed."""
        self.folder.mkdir(parents=True, exist_ok=True)
        arguments = [leash, str(self.config_file), str(self.folder), str(self.seed)]
        arguments += [self.loader or "", *self.imports]
        env = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}  # to find the user's modules
        with (self.folder / LOG).open("ab") as log:
            command = [sys.executable, "-P", "-m", __name__, *arguments]
            process = subprocess.Popen(command, stdin=DEVNULL, stdout=log, stderr=log, env=env)
        self.status = "running"
        return process

    def end(self, status: int, was_stopped: bool = False) -> None:
        """Note the exit `status` of its process, and whether it `was_stopped` by the sweep."""
        if status == 0 or was_stopped:
            self.status = "stopped" if status else "finished"
            return
        causes = _last_lines(self.folder / LOG) if status > 0 and status != INTERRUPTED else []
        self.status, self.error = "failed", (causes or [f"it was killed (status {status})"])[-1]

    def progress(self) -> float:
        """From 0 to 1. A run that has ended in any way counts as 1."""
        if self.status not in ("waiting", "running"):
            return 1.0
        with suppress(LookupError, TypeError, ValueError):
            line, config = json.loads(_last_lines(self.folder / METRICS)[-1]), self.config
            done = (
                line["steps"] / config.steps if config.steps else line["seconds"] / config.seconds
            )
            return min(done, 1.0)
        return 0.0


def run_jobs(jobs: Sequence[Job], at_once: int, quiet: bool) -> None:
    """Run those `jobs` that are not finished, so many `at_once`, with one bar unless `quiet`."""
    for job in jobs:
        job.status = "finished" if job.is_finished() else "waiting"
    waiting = [job for job in jobs if job.status == "waiting"]
    running: list[tuple[Job, subprocess.Popen[bytes]]] = []
    before = {job.folder: job.progress() for job in jobs}
    bar = tqdm(
        total=len(jobs),
        initial=sum(before.values()),  # earlier work must not count towards the rate
        desc="sweep",
        bar_format="{l_bar}{bar}| {remaining} left{postfix}",
        mininterval=0.5 if os.isatty(2) else 10,
        miniters=0,
        smoothing=0,
        disable=quiet or sys.stderr is None,
    )
    scratch = TemporaryDirectory(prefix="chinchon-sweep-")
    leash = FileLock(Path(scratch.name, "running"))  # the system frees it, however the sweep ends
    leash.acquire()
    try:
        while waiting or running:
            while waiting and len(running) < at_once:
                job = waiting.pop(0)
                try:
                    running.append((job, job.start(leash.lock_file)))
                except OSError as error:
                    job.status, job.error = "failed", str(error)
            time.sleep(_POLL_SECONDS)
            for job, process in running:
                if process.poll() is not None:
                    job.end(process.returncode)
            running = [(job, process) for job, process in running if job.status == "running"]
            statuses = [job.status for job in jobs]
            counts = (f"{statuses.count(s)} {s}" for s in dict.fromkeys(statuses))
            bar.set_postfix_str(", ".join(counts), refresh=False)
            done = sum(before[j.folder] if j.status == "waiting" else j.progress() for j in jobs)
            bar.update(max(done - bar.n, 0))  # a killed run goes back to its checkpoint
    finally:
        bar.close()
        leash.release()
        for job, process in running:
            job.end(process.wait(), was_stopped=True)
        scratch.cleanup()


def _last_lines(path: Path) -> list[str]:
    with suppress(OSError), path.open("rb") as file:
        file.seek(max(path.stat().st_size - _TAIL_BYTES, 0))
        return file.read().decode(errors="replace").strip().splitlines()
    return []


def _stop_with_the_sweep(leash: str) -> None:
    with FileLock(leash):
        pass  # so that the next run gets it too
    signal.raise_signal(signal.SIGTERM)


def _train(leash: str, config_file: str, folder: str, seed: str, loader: str, *imports: str) -> int:
    gc.freeze()  # or collecting torch's objects would add a second to stopping
    threading.Thread(target=_stop_with_the_sweep, args=[leash], daemon=True).start()
    for module in imports:
        import_users_module(module)
    try:
        with locked(Path(folder, ".sweep.lock"), _SECONDS_TO_SAVE):  # as a killed sweep's run may
            config = load_config(Path(config_file), seed=int(seed))
            train(config, folder, resume=True, quiet=True, loader=loader or None)
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


if __name__ == "__main__":
    sys.exit(_train(*sys.argv[1:]))
