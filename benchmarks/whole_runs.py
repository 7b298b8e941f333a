"""Whole runs of the built-in configs beside another version's: their speed, and their strength.

    python benchmarks/whole_runs.py OTHER_PYTHON --out runs/beside --seconds 120
    python benchmarks/whole_runs.py OTHER_PYTHON --out runs/equal --steps 2e6

OTHER_PYTHON is as in `beside.py`. The versions take turns, and this one scores all the runs,
against `expert`. Run again, it goes on where it was.
"""

import argparse
import json
import subprocess
import sys
from itertools import product
from pathlib import Path
from statistics import median

from chinchon_training import compare

GAMES = ("chinchon", "sasaki")


def speed_of(run: Path) -> float:
    last = json.loads((run / "metrics.jsonl").read_text().splitlines()[-1])
    return last["steps"] / last["seconds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", help="the other version's Python")
    parser.add_argument("--out", type=Path, required=True)
    length = parser.add_mutually_exclusive_group(required=True)
    length.add_argument("--seconds")
    length.add_argument("--steps")
    parser.add_argument("--game", action="append", choices=GAMES, help="default: both")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--games", type=int, default=20_000, help="for each seed's score")
    parser.add_argument("--dtype", default="auto", help="of this version's runs")
    args = parser.parse_args()
    shared = ["--steps", args.steps] if args.steps else ["--seconds", args.seconds]
    shared += ["--set", "monitor=''", "--resume"]
    versions = {"this": (sys.executable, "--set", f"dtype={args.dtype}"), "other": (args.other,)}
    for game in args.game or GAMES:
        sides = [args.out / game / version for version in versions]
        for seed, side in product(range(args.seeds), sides):
            python, *flags = versions[side.name]
            train = ["train", game, "--out", str(side / f"seed_{seed}"), "--seed", str(seed)]
            command = [python, "-P", "-m", "chinchon_training", *train, *shared, *flags]
            subprocess.run(command, check=True, capture_output=True)
        this, other = (median(map(speed_of, side.glob("seed_*"))) for side in sides)
        print(f"{game}: {this:,.0f} decisions a second, beside {other:,.0f}: {this / other:.2f}")
        result = compare(*sides, game=game, games=args.games, seed=2026)
        rows = [(Path(s["name"]).name, s["mean_reward"], s["ci95"]) for s in result["sides"]]
        for name, mean, (low, high) in [*rows, ("lead", result["difference"], result["ci95"])]:
            print(f"  {name:<6}{mean:+.3f} [{low:+.3f}, {high:+.3f}]", flush=True)


if __name__ == "__main__":
    main()
