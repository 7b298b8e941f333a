"""Policy-space response oracles (Lanctot et al. 2017), from the public interface alone.

    python examples/psro.py --out runs/psro --rounds 4 --steps 1000000

Each round trains a response to an equilibrium mixture of the agents so far, on two-player Chinchón.
The last line gives the mixture, which can be a config's `opponents`.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from chinchon_training import evaluate, load_config, train

RULES = {"episode": "deal"}


def equilibrium(payoffs: np.ndarray, iterations: int = 20_000) -> np.ndarray:
    """Of a symmetric zero-sum matrix game, by fictitious play."""
    counts = np.eye(len(payoffs))[-1]
    for _ in range(iterations):
        counts[(payoffs @ counts).argmax()] += 1
    return counts / counts.sum()


def psro(out: Path, rounds: int, steps: int, games: int) -> dict[str, float]:
    population, payoffs, mixture = ["greedy"], np.zeros((1, 1)), {"greedy": 1.0}
    for number in range(rounds):
        config = load_config("chinchon", rules=RULES, opponents=mixture, steps=steps, seed=number)
        config = config.changed({"monitor": "", "games": min(config.games, max(steps // 500, 16))})
        response = str(train(config, out / f"round_{number}", quiet=True))

        results = evaluate(response, population, games=games)["results"]
        payoffs = np.pad(payoffs, (0, 1))
        payoffs[-1, :-1] = [result["mean_reward"] for result in results]
        payoffs[:, -1] = -payoffs[-1]
        gain = sum(mixture.get(name, 0) * payoffs[-1, i] for i, name in enumerate(population))
        print(f"round {number}: the response wins {100 * gain:+.2f} points a deal from the mixture")

        population.append(response)
        weights = zip(population, equilibrium(payoffs).round(3).tolist(), strict=True)
        mixture = {name: weight for name, weight in weights if weight}
    return mixture


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--out", type=Path, default=Path("runs/psro"))
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--steps", type=int, default=1_000_000, help="for each response")
    parser.add_argument("--games", type=int, default=10_000, help="for each payoff")
    print(json.dumps(psro(**vars(parser.parse_args()))))


if __name__ == "__main__":
    main()
