"""How often `evaluate`'s 95% intervals hold the true mean, taken from one very long evaluation.

python benchmarks/intervals.py
"""

from chinchon_training import evaluate

REPEATS = 400
CASES = {
    "Sasaki, expert against greedy": (("expert", "greedy"), {"game": "sasaki"}, 0.08),
    "Chinchón deals, greedy against random": (
        ("greedy", "random"),
        {"rules": {"episode": "deal"}},
        0.012,
    ),
}


def main() -> None:
    for name, (agents, table, precision) in CASES.items():
        truth = evaluate(*agents, **table, games=400_000, seed=REPEATS)["results"][0]["mean_reward"]
        for length in ({"games": 400}, {"precision": precision}):
            results = [evaluate(*agents, **table, **length, seed=seed) for seed in range(REPEATS)]
            intervals = [result["results"][0]["ci95"] for result in results]
            held = sum(low <= truth <= high for low, high in intervals)
            print(f"{name}, {length}: {held / REPEATS:.1%}", flush=True)


if __name__ == "__main__":
    main()
