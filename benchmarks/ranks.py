"""Decisions a second of training with two ranks on loopback, as a ratio to one rank's.

python benchmarks/ranks.py
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from chinchon_training.storage.metrics import read_metrics

SECONDS = 12


def speed(game: str, ranks: int) -> float:
    launch = ["-m", "torch.distributed.run", "--nproc-per-node", str(ranks)]
    launch += ["--master-addr", "127.0.0.1", "--master-port", "29517"]
    with tempfile.TemporaryDirectory() as run:
        train = ["-m", "chinchon_training", "train", game, "--out", run, "--seconds", str(SECONDS)]
        subprocess.run(
            [sys.executable, *launch, *train, "--set", "monitor=''"],
            env=os.environ | {"GLOO_SOCKET_IFNAME": "lo"},
            capture_output=True,
            check=True,
        )
        first, *_, last = read_metrics(Path(run))
    return (last["steps"] - first["steps"]) / (last["seconds"] - first["seconds"])


if __name__ == "__main__":
    for game in ("chinchon", "sasaki"):
        one, two = speed(game, 1), speed(game, 2)
        print(f"{game}: {one:,.0f} with one rank, {two:,.0f} with two: {two / one:.2f} times")
