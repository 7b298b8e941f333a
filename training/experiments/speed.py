"""Decisions a second, with the observation and the mask built at every decision."""

import random
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from typing import NamedTuple

from chinchon_env import make_agent
from chinchon_env.envs.aec import CardGameEnv
from chinchon_env.envs.batch import Batch
from chinchon_env.spec.game import Game

from ..machine import cores

BATCH_SIZES = (1, 16, 256, 1_024, 4_096, 16_384)
Work = Callable[[], int]
"""Makes some decisions, and says how many."""


class Speed(NamedTuple):
    what: str
    decisions_per_second: float
    shares: dict[str, float]
    """Of the time, by part."""


def rate(work: Work, seconds: float, clock: Callable[[], float] = time.process_time) -> float:
    """In CPU time unless told otherwise, after a first go that may compile."""
    work()
    decisions, start = 0, clock()
    while not decisions or clock() - start < seconds:
        decisions += work()
    return decisions / (clock() - start)


def aec_loop(game: Game) -> Work:
    """Random legal play through `last` and `step`."""
    env, rng = CardGameEnv(game), random.Random(0)
    env.reset(seed=0)

    def work() -> int:
        for _ in range(1_000):
            obs, _, terminated, _, _ = env.last()
            if terminated:
                env.reset()
                obs = env.last()[0]
            legal = obs["action_mask"].nonzero()[0]
            env.step(legal[int(rng.random() * len(legal))])
        return 1_000

    return work


def batch_loop(
    game: Game,
    size: int,
    baseline: str = "random",
    threads: int = 1,
    spent: list[float] | None = None,
) -> Work:
    """One baseline in every seat. `spent` gathers the seconds in the agent and in the step."""
    games = Batch(game, size, threads=threads)
    agent, latest = make_agent(baseline, games), [games.reset(seed=0)]

    def work() -> int:
        start = time.perf_counter()
        actions = agent.act(
            {"observation": latest[0].observation, "action_mask": latest[0].action_mask}
        )
        chosen = time.perf_counter()
        latest[0] = games.step(actions)
        if spent is not None:
            spent[0] += chosen - start
            spent[1] += time.perf_counter() - chosen
        return size

    for _ in range(100 if baseline == "random" else 1):  # so that the games are out of step
        work()
    return work


def speeds(game: Game, seconds: float) -> Iterator[Speed]:
    """By the wall clock, so that threads count for what they save."""

    def batch(what: str, size: int, baseline: str = "random", threads: int = 1) -> Speed:
        spent = [0.0, 0.0]
        work = batch_loop(game, size, baseline, threads, spent)
        spent[:] = 0.0, 0.0
        speed = rate(work, seconds, time.perf_counter)
        return Speed(what, speed, {"agent": spent[0] / sum(spent), "step": spent[1] / sum(spent)})

    yield Speed("AEC loop", rate(aec_loop(game), seconds, time.perf_counter), {})
    for size in BATCH_SIZES:
        yield batch(f"batch of {size:,}", size)
    for threads in range(1, min(cores(), 16) + 1):
        both = batch("", 4_096, threads=threads)
        step_alone = both.decisions_per_second / both.shares["step"]
        yield Speed(f"step alone, 4,096 games, threads={threads}", step_alone, {})
    for name in game.bots:
        yield batch(f"{name} in every seat", 16 if name == "search" else 1_024, name)
    if find_spec("torch"):
        yield _training(game, 4 * seconds)


def _training(game: Game, seconds: float) -> Speed:
    from ..config import built_in_config
    from ..learning.distributed import join_processes
    from ..learning.learner import Learner
    from ..learning.tuning import tuned_for_training

    config = built_in_config(game.name)
    with join_processes(config.device) as distributed, tuned_for_training(config.threads):
        learner = Learner(config, distributed, {})
        learner.improve()
        learner.collector.clock.seconds.clear()
        speed = rate(lambda: learner.improve()[0], seconds, time.perf_counter)
    spent = learner.collector.clock.seconds
    return Speed("training", speed, {part: spent[part] / sum(spent.values()) for part in spent})
