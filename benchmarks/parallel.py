"""The Parallel API against the AEC loop of the same game, in decisions a CPU second.

    python benchmarks/parallel.py

A decision is drawn at random from its mask, and `wait` counts as none. The parallel loop runs in
two ways: giving `wait` at once to a seat that must, and drawing from every seat's mask. The loops
take turns, so that a busy machine slows all alike, and each figure is a median.

A second table has `parallel_batch(1024)` beside a loop over `parallel_env`, in steps of one game a
CPU second. Both play the same moves, which are chosen beforehand.
"""

import random
import time
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from chinchon_env import chinchon_v0, sasaki_v0

ROUNDS, DECISIONS, GAMES = 41, 2000, 1024
TABLES = {
    "Chinchón": (chinchon_v0, {}),
    "Chinchón, four seats": (chinchon_v0, {"num_players": 4}),
    "Sasaki": (sasaki_v0, {}),
}


def aec_decisions(env: Any, chance: Callable[[], float]) -> Iterator[None]:
    env.reset(seed=0)
    while True:
        obs, _, terminated, _, _ = env.last()
        if terminated:
            env.reset()
            continue
        legal = obs["action_mask"].nonzero()[0]
        yield env.step(legal[int(chance() * len(legal))])


def parallel_decisions(env: Any, chance: Callable[[], float], for_all: bool) -> Iterator[None]:
    observations, wait = env.reset(seed=0)[0], env.action_id("wait")
    while True:
        actions = {}
        for agent, obs in observations.items():
            if not for_all and obs["action_mask"][wait]:
                actions[agent] = wait
                continue
            legal = obs["action_mask"].nonzero()[0]
            actions[agent] = action = legal[int(chance() * len(legal))]
            if action != wait:
                yield
        observations = env.step(actions)[0]
        if not env.agents:
            observations = env.reset()[0]


def rate(decisions: Iterator[None]) -> float:
    start = time.process_time()
    for _ in islice(decisions, DECISIONS):
        pass
    return DECISIONS / (time.process_time() - start)


def batch_beside_loop(module: Any, rules: dict[str, Any], steps: int = 24) -> tuple[float, float]:
    games, rng = module.parallel_batch(GAMES, **rules), np.random.default_rng(0)
    step, moves = games.reset(seed=range(GAMES)), []
    for _ in range(steps):
        moves.append((step.action_mask + rng.random(step.action_mask.shape)).argmax(-1))
        step = games.step(moves[-1])
    games.reset(seed=range(GAMES))
    start = time.process_time()
    for actions in moves:
        step = games.step(actions)
    batched, env = time.process_time() - start, module.parallel_env(**rules)

    looped = 0.0
    for seed, actions in enumerate(np.stack(moves, 1).tolist()):
        env.reset(seed=seed)
        start = time.process_time()
        for each in actions:
            env.step(dict(zip(env.agents, each, strict=True)))
            if not env.agents:
                env.reset()
        looped += time.process_time() - start
    return steps * GAMES / batched, steps * GAMES / looped


def main() -> None:
    print(
        "| game | AEC | parallel | ratio | drawing for every seat |", "| --- " * 5 + "|", sep="\n"
    )
    for name, (module, rules) in TABLES.items():
        chance = random.Random(0).random
        loops = [aec_decisions(module.env(**rules), chance)]
        loops += [
            parallel_decisions(module.parallel_env(**rules), chance, b) for b in (False, True)
        ]
        rates = np.array([[rate(loop) for loop in loops] for _ in range(ROUNDS)])
        (aec, parallel, _), ratios = np.median(rates, 0), np.median(rates / rates[:, :1], 0)
        print(f"| {name} | {aec:,.0f} | {parallel:,.0f} | {ratios[1]:.2f} | {ratios[2]:.2f} |")
    print("\n| game | parallel_batch | parallel_env | ratio |", "| --- " * 4 + "|", sep="\n")
    for name, table in TABLES.items():
        rates = np.array([batch_beside_loop(*table) for _ in range(7)])
        (batched, looped), ratio = np.median(rates, 0), np.median(rates[:, 0] / rates[:, 1])
        print(f"| {name} | {batched:,.0f} | {looped:,.0f} | {ratio:.1f} |")


if __name__ == "__main__":
    main()
