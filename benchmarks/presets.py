"""`expert` against `greedy` under each of Chinchón's presets, at two seats and at four.

python benchmarks/presets.py --games 2000
"""

import argparse

from chinchon_env.games.chinchon.options import PRESETS
from chinchon_training import evaluate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--agent", default="expert")
    parser.add_argument("--games", type=int, default=2_000)
    given = parser.parse_args()
    for preset in PRESETS:
        for seats in (2, 4):
            rules = {"preset": preset, "num_players": seats}
            [result] = evaluate(given.agent, "greedy", rules=rules, games=given.games)["results"]
            low, high = result["ci95"]
            print(
                f"{preset}, {seats} seats: reward {result['mean_reward']:+.3f} "
                f"[{low:+.3f}, {high:+.3f}], wins {result['win_rate']:.1%}"
            )


if __name__ == "__main__":
    main()
