"""Measure scoring: its jobs, its concurrency, and the cost and the honesty of `curve`.

python benchmarks/scoring.py jobs concurrency curve coverage
"""

import argparse
import shutil
import time
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from commands import cost

from chinchon_env import make_agent, sasaki_v0
from chinchon_training import curve, evaluate, make_network, save_checkpoint


class Slow:
    """`greedy`, after 200 ms a move."""

    def __init__(self, env: Any, seed: int) -> None:
        self._greedy = make_agent("greedy", env, seed)

    def reset(self) -> None:
        pass

    def act(self, obs: dict[str, Any]) -> int:
        time.sleep(0.2)
        return self._greedy.act(obs)


def jobs(folder: Path) -> None:
    for agent, games in (("expert", 500_000), ("pretrained", 60_000), ("pretrained+search", 100)):
        line = f"eval {agent} --against greedy --game sasaki --json --games"
        cost(f"{line} 4")  # compiles
        (one, _, alone), (two, _, shared) = (cost(f"{line} {games} --jobs {n}") for n in (1, 2))
        print(
            f"{agent}: {one:.1f} s, in two jobs {two:.1f} s, {one / two:.2f} times as fast;", end=""
        )
        print(f" the results are {'the same' if alone == shared else 'DIFFERENT'}", flush=True)


def concurrency(folder: Path) -> None:
    evaluate("greedy", "greedy", game="sasaki", games=4)
    seconds = []
    for games_at_once in (32, 1):
        start = time.perf_counter()
        evaluate(Slow, "greedy", game="sasaki", games=200, concurrency=games_at_once)
        seconds.append(time.perf_counter() - start)
    print(f"32 at once: {seconds[0]:.1f} s; one: {seconds[1]:.0f} s; {seconds[1] / seconds[0]:.1f}")


def cost_of_curve(folder: Path) -> None:
    for count in (20, 200):
        shutil.rmtree(folder)
        for number in range(count):
            env = sasaki_v0.env()
            save_checkpoint(folder / f"{number}.safetensors", make_network(env), env)
        seconds, megabytes, _ = cost(f"curve {folder} --against greedy --games 1000")
        print(f"{count} checkpoints: {seconds:.1f} s, {megabytes:.0f} MB", flush=True)


def coverage(folder: Path) -> None:
    """All the checkpoints are `random`, against `random`, so the truth is 0."""

    def load(path: Path, env: Any, seed: int) -> Any:
        return make_agent("random", env, seed + int(path.name))

    paths = [folder / str(number) for number in range(20)]
    for path in paths:
        path.touch()
    holds = []
    for seed in range(200):
        result = curve(paths, "random", game="sasaki", games=400, seed=seed, loader=load)
        chosen = max(result["curve"], key=lambda stage: stage["mean_reward"])
        holds.append([each["ci95"][0] <= 0 <= each["ci95"][1] for each in (result["best"], chosen)])
    print("the truth is in {:.1%} of `best`, and {:.1%} of the top row".format(*np.mean(holds, 0)))


if __name__ == "__main__":
    parts = {"jobs": jobs, "concurrency": concurrency, "curve": cost_of_curve, "coverage": coverage}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="+", choices=parts)
    for part in parser.parse_args().parts:
        with TemporaryDirectory() as scratch:
            parts[part](Path(scratch))
