"""Whether `sweep` and `compare` keep their promises.

python benchmarks/comparisons.py --out runs/comparisons

It sweeps one config twice, on different seeds, and compares the two. It then simulates experiments
with the spreads of those runs, measures what common deals save, and kills a sweep.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from itertools import product
from pathlib import Path

import numpy as np

from chinchon_training import compare, evaluate, load_config, sweep
from chinchon_training.evaluation.contrast import Contrast

EXPERIMENTS, KILLS = 2_000, 2
PAIRS = [("pretrained-1", "expert"), ("pretrained-1", "pretrained-1+sample")]
TABLES = {"Sasaki": {"game": "sasaki"}, "Chinchón deals": {"rules": {"episode": "deal"}}}


def two_sweeps(args: argparse.Namespace) -> np.ndarray:
    """Gives the rewards [seeds, deals] of all their runs."""
    for first in (0, args.seeds):
        config = load_config(args.game, steps=args.steps, seed=first, monitor="")
        sweep(config, args.out / f"from_{first}", args.seeds, jobs=args.jobs)
    sides = (args.out / f"from_{first}" / "default" for first in (0, args.seeds))
    result = compare(*sides, games=args.games, samples=True)
    low, high = result["ci95"]
    print(f"two sweeps differ by {result['difference']:+.3f} [{low:+.3f}, {high:+.3f}]")
    print("their seeds:", *(f"{entry['mean_reward']:+.3f}" for entry in result["results"]))
    print(f"common deals save {1 - 1 / result['pairing_gain']:.0%} of the games", flush=True)
    return np.array([entry["samples"] for entry in result["results"]])


def simulate(rewards: np.ndarray, baseline: np.ndarray) -> None:
    """Each experiment draws real deals. A simulated seed has a normal mean, and in each deal the
    luck of one of the real seeds. The `baseline` has its own real luck. Every truth is 0."""
    rng, (runs, all_deals) = np.random.default_rng(0), rewards.shape
    luck, baseline = rewards - rewards.mean(1, keepdims=True), baseline - baseline.mean()
    noise = luck.var(0, ddof=1).mean() / all_deals
    spread = np.sqrt(max(rewards.mean(1).var(ddof=1) - noise, 0))
    print(f"the seeds' deviation is {spread:.3f}, and a deal's {luck.std():.2f}")
    print("seeds   games  deviation  variant  baseline  one side")
    for seeds, deals, times in product((2, 3, 5, 10), (1_000, 5_000), (1, 1 / 3, 0)):
        held = np.zeros(3)
        for _ in range(EXPERIMENTS):
            drawn = rng.integers(all_deals, size=deals)
            a, b = luck[rng.integers(runs, size=(2, seeds, deals)), drawn]
            a, b = (side + rng.normal(0, times * spread, (seeds, 1)) for side in (a, b))
            cases = [a, b], [a, baseline[None, drawn]], [a]
            held += [not Contrast(each, 1, (-np.inf, np.inf), True).is_settled() for each in cases]
        shares = "".join(f"{share:>10.1%}" for share in held / EXPERIMENTS)
        print(f"{seeds:>5}{4 * deals:>8,}{times * spread:>10.3f}{shares}", flush=True)


def savings() -> None:
    for name, table in TABLES.items():
        for pair in PAIRS:
            gain = compare(*pair, games=4_000, **table)["pairing_gain"]
            print(
                f"{name}, {' and '.join(pair)}: {1 - 1 / gain:.0%} of the games saved", flush=True
            )


def killed_sweep(game: str) -> None:
    """The sweep's own process is killed each time that two more checkpoints have appeared."""
    settings = ["games=64", "monitor=", "checkpoint_steps=3000"]
    command = [sys.executable, "-m", "chinchon_training", "sweep", game, "--steps", "30000"]
    command += ["--seeds", "2", *(word for each in settings for word in ("--set", each)), "--out"]
    silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}

    def newest(folder: Path) -> list[bytes]:
        return [max(run.glob("checkpoints/*")).read_bytes() for run in sorted(folder.glob("*/*"))]

    with tempfile.TemporaryDirectory() as scratch:
        whole, broken, kills = Path(scratch, "whole"), Path(scratch, "broken"), 0
        subprocess.run([*command, whole], check=True, **silent)
        for _ in range(KILLS):
            wanted = len(list(broken.rglob("*.safetensors"))) + 2
            process = subprocess.Popen([*command, broken], **silent)
            while process.poll() is None and len(list(broken.rglob("*.safetensors"))) < wanted:
                time.sleep(0.02)
            process.kill()
            kills += process.wait() != 0
        subprocess.run([*command, broken], check=True, **silent)
        print(f"after {kills} kills, the same last checkpoints: {newest(broken) == newest(whole)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, required=True, help="keeps the two sweeps")
    parser.add_argument("--game", default="sasaki")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--steps", type=int, default=300_000)
    parser.add_argument("--games", type=int, default=4_000)
    parser.add_argument("--jobs", type=int, default=1)
    args = parser.parse_args()
    greedy = evaluate("greedy", "expert", game=args.game, games=args.games, samples=True)
    simulate(two_sweeps(args), np.array(greedy["results"][0]["samples"]))
    savings()
    killed_sweep(args.game)


if __name__ == "__main__":
    main()
