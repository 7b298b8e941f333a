"""What each part of the training recipe is worth: runs of equal time, each with one part changed.

python benchmarks/recipe.py --seconds 20
"""

import argparse
import tempfile

from chinchon_training import evaluate, load_config, train

SEEDS = (0, 1)
SCORED_ON = {"chinchon": {"episode": "deal"}, "sasaki": {}}
CHANGES = ({}, {"network": "mlp"}, {"games": 256}, {"opponents": ["self", "past"]})


def score(game: str, changes: dict, seconds: float, seed: int) -> str:
    config = load_config(game, seconds=seconds, seed=seed, monitor="", **changes)
    with tempfile.TemporaryDirectory() as run:
        train(config, run, quiet=True)
        result = evaluate(run, "greedy", rules=SCORED_ON[game], games=10_000)["results"][0]
    low, high = result["ci95"]
    return f"{result['mean_reward']:+.4f} ± {(high - low) / 2:.4f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--game", choices=SCORED_ON)
    parser.add_argument("--seconds", type=float, default=20)
    args = parser.parse_args()
    for game in [args.game] if args.game else SCORED_ON:
        for changes in CHANGES:
            scores = [score(game, changes, args.seconds, seed) for seed in SEEDS]
            print(game, changes or "as it is", *scores, sep="   ", flush=True)


if __name__ == "__main__":
    main()
