"""Whether the 95% intervals of `eval` and `tournament` hold, over many seeds.

python benchmarks/intervals.py [mean] [small] [equal]
"""

import sys

import numpy as np

from chinchon_env import make_agent
from chinchon_training import evaluate, tournament

REPEATS = 400
SIZES = (4, 20, 200)
SASAKI, DEALS = {"game": "sasaki"}, {"rules": {"episode": "deal"}}
CASES = {
    "Sasaki, expert against greedy": (("expert", "greedy"), SASAKI, 0.08),
    "Chinchón deals, greedy against random": (("greedy", "random"), DEALS, 0.012),
}
EQUALS = {
    # With four seats, two of one name would draw the same numbers, and tie exactly.
    "Sasaki, two of random": (
        ["random", lambda env, seed: make_agent("random", env, seed + 1)],
        SASAKI,
    ),
    "Chinchón deals, two of random": (["random"] * 2, DEALS),
}


def estimates(agents: tuple[str, str], **settings: object) -> dict[str, tuple]:
    """Each figure's value and interval."""
    duel = evaluate(*agents, **settings)["results"][0]
    found = {name: (figure["value"], figure["ci95"]) for name, figure in duel["figures"].items()}
    found["win_rate"] = duel["win_rate"], duel["win_rate_ci95"]
    return found | {"mean_reward": (duel["mean_reward"], duel["ci95"])}


def coverage(case: str, lengths: list[dict], truth_games: int) -> None:
    """The share of intervals that hold the value of one very long evaluation."""
    agents, table, _ = CASES[case]
    truth = estimates(agents, **table, games=truth_games, seed=REPEATS)
    for length in lengths:
        runs = [estimates(agents, **table, **length, seed=seed) for seed in range(REPEATS)]
        held = {}
        for name, (value, _) in truth.items():
            if intervals := [run[name][1] for run in runs if run[name][1]]:
                held[name] = np.mean([low <= value <= high for low, high in intervals])
        worst = min(held, key=held.get)
        print(
            f"{case}, {length}: mean reward {held['mean_reward']:.1%}; "
            f"the worst figure, {worst}, {held[worst]:.1%}",
            flush=True,
        )


def mean() -> None:
    for case, (*_, precision) in CASES.items():
        coverage(case, [{"games": 400}, {"precision": precision}], 400_000)


def small() -> None:
    for case in CASES:
        coverage(case, [{"games": games} for games in SIZES], 100_000)


def equal() -> None:
    """How often a tournament says that one of two equal agents is behind the other."""
    for case, (agents, table) in EQUALS.items():
        for games in SIZES:
            results = (tournament(agents, **table, games=games, seed=s) for s in range(REPEATS))
            told = np.mean([result["ratings"][1]["behind_best_ci95"][0] > 0 for result in results])
            print(f"{case}, {games} games: told apart in {told:.1%}", flush=True)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["mean", "small", "equal"]:
        {"mean": mean, "small": small, "equal": equal}[part]()
