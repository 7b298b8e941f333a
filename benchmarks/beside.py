"""This tree's speed beside another version's, in one run.

    python benchmarks/beside.py OTHER_PYTHON

OTHER_PYTHON is the interpreter of an environment that has the other version installed. The two
take turns, through public names alone, and each ratio is the median of the rounds'.
"""

import argparse
import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

import chinchon_env
import chinchon_training

LOOPS = ("aec", "batch", "training", "float32", "evaluation", "search", "help", "first_step")
SECONDS = 0.25


def _pretrained_2(game: str) -> str:
    """By its file, as 0.1.0 does not know that name."""
    return str(Path(__file__).parents[1] / f"training/pretrained/{game}-2.safetensors")


def _rate(work: Callable[[], int]) -> float:
    decisions, start = 0, time.process_time()
    while time.process_time() - start < SECONDS:
        decisions += work()
    return decisions / (time.process_time() - start)


def aec(game: str) -> float:
    env, rng = getattr(chinchon_env, f"{game}_v0").env(), random.Random(0)
    env.reset(seed=0)

    def work() -> int:
        for _ in range(500):
            obs, _, terminated, _, _ = env.last()
            if terminated:
                env.reset()
                obs = env.last()[0]
            legal = obs["action_mask"].nonzero()[0]
            env.step(legal[int(rng.random() * len(legal))])
        return 500

    return _rate(work)


def batch(game: str) -> float:
    games = getattr(chinchon_env, f"{game}_v0").batch(1_024)
    agent, steps = chinchon_env.make_agent("random", games), [games.reset(seed=0)]

    def work() -> int:
        steps[0] = games.step(agent.act(steps[0]._asdict()))
        return len(games)

    return _rate(work)


def training(game: str, dtype: str = "") -> float:
    """Decisions played a second, with the game's built-in config. The first update warms up."""
    config = chinchon_training.load_config(game, steps=160_000, monitor="")
    if dtype and hasattr(config, "dtype"):
        config = config.changed({"dtype": dtype})
    with tempfile.TemporaryDirectory() as folder:
        run = chinchon_training.train(config, Path(folder, "run"), quiet=True)
        first, *_, last = map(json.loads, (run / "metrics.jsonl").read_text().splitlines())
    return (last["steps"] - first["steps"]) / (last["seconds"] - first["seconds"])


def float32(game: str) -> float:
    """The same, also where the processor has bfloat16."""
    return training(game, "float32")


def evaluation(game: str) -> float:
    """Games a second of `pretrained-2` against `expert`, with all that a call takes."""
    start, games = time.process_time(), 4_096 if game == "sasaki" else 1_024
    chinchon_training.evaluate(_pretrained_2(game), "expert", games=games)
    return games / (time.process_time() - start)


def search(game: str) -> float:
    """Decisions a second of `pretrained-2+search`, in the first turns of some games."""
    games = getattr(chinchon_env, f"{game}_v0").batch(24)
    agent = chinchon_training.load_agent(f"{_pretrained_2(game)}+search", games)
    step = games.reset(seed=range(24))
    start = time.process_time()
    for _ in range(4):
        step = games.step(agent.act(step._asdict()))
    return 4 * len(games) / (time.process_time() - start)


def _milliseconds(*arguments: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-P", *arguments], check=True, stdout=subprocess.DEVNULL)
    return 1_000 * (time.perf_counter() - start)


def help(game: str) -> float:
    """Milliseconds, so less is better."""
    return _milliseconds("-m", "chinchon_training", "--help")


def first_step(game: str) -> float:
    """Milliseconds from a new process to its first step, so less is better."""
    code = f"from chinchon_env import {game}_v0 as g; e = g.env(); e.reset(seed=0); "
    return _milliseconds("-c", code + "e.step(e.last()[0]['action_mask'].argmax())")


def serve() -> None:
    for request in sys.stdin:
        loop, game = request.split()
        print(globals()[loop](game), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("other", help="the other version's Python")
    parser.add_argument("--loop", action="append", choices=LOOPS, help="default: all")
    parser.add_argument("--rounds", type=int, default=21, help="a third for the slow loops")
    args = parser.parse_args()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    workers = [subprocess.Popen([each, __file__], **pipes) for each in (sys.executable, args.other)]

    def ask(request: str) -> list[float]:
        speeds = []
        for worker in workers:
            print(request, file=worker.stdin)
            speeds.append(float(worker.stdout.readline()))
        return speeds

    print(f"{'a second, or ms':<20}{'this':>12}{'other':>12}{'ratio':>8}")
    for loop in args.loop or LOOPS:
        for game in ("chinchon", "sasaki"):
            rounds = args.rounds if loop in ("aec", "batch") else args.rounds // 3
            _, *pairs = (ask(f"{loop} {game}") for _ in range(1 + rounds))  # the first compiles
            this, other = map(median, zip(*pairs, strict=True))
            ratio = median(a / b for a, b in pairs)
            print(f"{game + ' ' + loop:<20}{this:>12,.0f}{other:>12,.0f}{ratio:>8.3f}", flush=True)
    for worker in workers:
        worker.communicate()


if __name__ == "__main__":
    main() if sys.argv[1:] else serve()
