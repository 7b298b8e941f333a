"""Decisions a second of training on a GPU, as a ratio to one core's in the same run.

python benchmarks/device.py
"""

import tempfile
from pathlib import Path
from typing import Any

import torch

from chinchon_training import load_config, train
from chinchon_training.storage.metrics import read_metrics

SECONDS = 4
NETWORKS = {"default": {}, "wide": {"width": 512, "move_width": 128}}


def speed(game: str, **settings: Any) -> float:
    with tempfile.TemporaryDirectory() as run:
        train(load_config(game, seconds=SECONDS, monitor="", **settings), run, quiet=True)
        first, *_, last = read_metrics(Path(run))
    return (last["steps"] - first["steps"]) / (last["seconds"] - first["seconds"])


if __name__ == "__main__":
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")
    for game in ("chinchon", "sasaki"):
        for name, sizes in NETWORKS.items():
            core = speed(game, **sizes)
            print(f"{game}, {name} network: {core:,.0f} on one core", flush=True)
            for games in (2_048, 16_384):
                gpu = speed(game, device="cuda", games=games, **sizes)
                print(f"  games={games}: {gpu:,.0f} on the GPU, {gpu / core:.1f} times", flush=True)
