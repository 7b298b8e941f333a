"""The native vector environment against Gymnasium's SyncVectorEnv of the same game.

    python benchmarks/vector.py

The learner plays at random, and only `step` is timed, in CPU time. The two take turns, so that a
busy machine slows both alike. SyncVectorEnv gets the bare environment, without the checking
wrappers that `gymnasium.make` adds.
"""

import argparse
import time
from collections.abc import Iterator

import gymnasium
import numpy as np
from gymnasium.vector import SyncVectorEnv, VectorEnv

from chinchon_env.spec.registry import GAMES

WARM_UP = 30  # steps, after which the games are no longer all at the same stage


def step_times(envs: VectorEnv) -> Iterator[float]:
    rng = np.random.default_rng(0)
    _, info = envs.reset(seed=0)
    while True:
        actions = (rng.random(info["action_mask"].shape) + info["action_mask"]).argmax(1)
        start = time.process_time()
        *_, info = envs.step(actions)
        yield time.process_time() - start


def speeds(game: str, games: int, steps: int, opponents: str) -> np.ndarray:
    """The learner's steps a second: native, and in SyncVectorEnv."""
    name = f"chinchon_env/{game.title()}-v0"
    native = gymnasium.make_vec(name, games, opponents=opponents)
    looped = SyncVectorEnv([lambda: gymnasium.make(name, opponents=opponents).unwrapped] * games)
    clocks = step_times(native), step_times(looped)
    for clock in clocks:
        for _ in range(WARM_UP):
            next(clock)
    turns = [[sum(next(clock) for _ in range(10)) for clock in clocks] for _ in range(steps // 10)]
    return games * 10 / np.mean(turns, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--games", type=int, default=1024)
    parser.add_argument("--steps", type=int, default=50, help="timed steps, in turns of ten")
    parser.add_argument("--opponents", default="greedy")
    args = parser.parse_args()
    if args.steps < 10:
        parser.error("--steps must be at least 10")
    print("| game | native, steps/s | SyncVectorEnv, steps/s | ratio |\n| --- | --- | --- | --- |")
    for game in GAMES:
        native, looped = speeds(game, args.games, args.steps, args.opponents)
        print(f"| {game} | {native:,.0f} | {looped:,.0f} | {native / looped:.0f} |")


if __name__ == "__main__":
    main()
