"""Kill a training run at random moments, and compare its end with an unbroken run's.

python benchmarks/kills.py --kills 50
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from chinchon_training.storage.runs import checkpoint_paths

SETTINGS = ["games=32", "horizon=16", "monitor_games=4", "checkpoint_seconds=0.1"]
OPPONENTS = "opponents=['self', 'past', 'random']"


def start(game: str, run: Path, steps: int) -> subprocess.Popen:
    command = [sys.executable, "-m", "chinchon_training", "train", game, "--resume"]
    command += ["--out", str(run), "--steps", str(steps)]
    command += [word for setting in (*SETTINGS, OPPONENTS) for word in ("--set", setting)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def changed_at(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0


def ending(run: Path) -> tuple[bytes, list[dict]]:
    lines = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    untimed = [{k: v for k, v in line.items() if "second" not in k} for line in lines]
    return checkpoint_paths(run)[-1].read_bytes(), untimed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--game", default="chinchon")
    parser.add_argument("--kills", type=int, default=50)
    args = parser.parse_args()
    steps = 2_000 * args.kills
    with tempfile.TemporaryDirectory() as folder:
        broken, whole = Path(folder, "broken"), Path(folder, "whole")
        for kill in range(args.kills):
            before, process = changed_at(broken / "config.toml"), start(args.game, broken, steps)
            while process.poll() is None and changed_at(broken / "config.toml") == before:
                time.sleep(0.005)  # a kill while Python imports would test nothing
            time.sleep(random.uniform(0, 0.5))
            if process.poll() is not None:
                sys.exit(f"the run ended, with status {process.returncode}, before kill {kill + 1}")
            process.kill()
            process.wait()
        reached = checkpoint_paths(broken)[-1].stem
        if any(start(args.game, run, steps).wait() for run in (broken, whole)):
            sys.exit("a run failed")
        if ending(broken) != ending(whole):
            sys.exit("the two runs differ")
        print(f"{args.kills} kills, the last after {reached}: the same checkpoint and metrics")


if __name__ == "__main__":
    main()
