"""Whether this tree's training is as strong as another version's, after equally many decisions.

    python benchmarks/equal_decisions.py OTHER_PYTHON

OTHER_PYTHON is as in `beside.py`. Both versions' runs are scored here, against `greedy`.
"""

import argparse
import subprocess
import sys
import tempfile

from chinchon_training import evaluate

SCORED_ON = {"chinchon": {"episode": "deal"}, "sasaki": {}}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", help="the other version's Python")
    parser.add_argument("--steps", default="2000000")
    parser.add_argument("--seeds", nargs="+", default=["0", "1", "2"])
    parser.add_argument("--dtype", nargs="+", default=["auto"], help="of this version's runs")
    args = parser.parse_args()
    versions = {name: (sys.executable, "--set", f"dtype={name}") for name in args.dtype}
    versions["other"] = (args.other,)
    for seed in args.seeds:
        for game, rules in SCORED_ON.items():
            for version, (python, *flags) in versions.items():
                with tempfile.TemporaryDirectory() as run:
                    train = ["train", game, "--out", run, "--steps", args.steps, "--seed", seed]
                    command = [python, "-m", "chinchon_training", *train, "--set", "monitor=''"]
                    subprocess.run([*command, *flags], check=True, capture_output=True, cwd=run)
                    [result] = evaluate(run, "greedy", rules=rules, games=20_000, seed=2026)[
                        "results"
                    ]
                low, high = result["ci95"]
                score = f"{result['mean_reward']:+.4f} ± {(high - low) / 2:.4f}"
                print(f"{game:<9} seed {seed} {version:<9}{score}", flush=True)


if __name__ == "__main__":
    main()
