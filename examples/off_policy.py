"""Estimate an agent's reward from another agent's games, by importance sampling.

    python examples/off_policy.py

Seat 0 of the data is played by `--behaviour`, which must draw its moves. Each game is weighted by
how much likelier `--target` is to make all those moves. The other seats' play and the cards are the
same for both agents, so they cancel. In Sasaki no seat is special, so seat 0 stands for them all.
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pyarrow.dataset as ds

from chinchon_env import sasaki_v0
from chinchon_training import dataset, evaluate, load_agent


def weighted_returns(path: Path, target: Any, games: int) -> tuple[np.ndarray, np.ndarray]:
    """Each game's weight, and what it paid seat 0."""
    weights, returns = np.ones(games), np.zeros(games)
    for batch in ds.dataset(path).to_batches(filter=ds.field("seat") == 0, batch_readahead=1):
        rows = {name: batch[name].to_numpy(zero_copy_only=False) for name in batch.column_names}
        obs = {key: np.stack(rows[key]) for key in ("observation", "action_mask")}
        if getattr(target, "sample", False):
            chances = target.probs(obs)[np.arange(len(batch)), rows["action"]]
        else:
            chances = target.act(obs) == rows["action"]
        np.multiply.at(weights, rows["game"], chances / rows["probability"])
        returns[rows["game"]] = rows["return"]
    return weights, returns


def estimate(weights: np.ndarray, returns: np.ndarray) -> tuple[float, float, float]:
    """The weighted mean, half its 95% interval by the delta method, and the effective games."""
    shares = weights / weights.sum()
    mean = shares @ returns
    return mean, 1.96 * np.linalg.norm(shares * (returns - mean)).item(), 1 / (shares @ shares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--behaviour", default="pretrained+sample")
    parser.add_argument("--target", default="pretrained")
    parser.add_argument("--against", default="expert")
    parser.add_argument("--games", type=int, default=50_000)
    args = parser.parse_args()

    settings = {"game": "sasaki", "games": args.games}
    with TemporaryDirectory() as folder:
        path = Path(folder, "games.parquet")
        dataset([args.behaviour, *[args.against] * 3], out=path, **settings)
        target = load_agent(args.target, sasaki_v0.env())
        weights, returns = weighted_returns(path, target, args.games)
    mean, margin, effective = estimate(weights, returns)
    [played] = evaluate(args.target, args.against, **settings)["results"]
    print(f"{args.behaviour}, in its own games: {returns.mean():+.3f}")
    print(f"{args.target}, by IS: {mean:+.3f} ± {margin:.3f} ({effective:,.0f} effective games)")
    print(
        "{}, by eval: {:+.3f} [{:+.3f}, {:+.3f}]".format(
            args.target, played["mean_reward"], *played["ci95"]
        )
    )


if __name__ == "__main__":
    main()
