"""Which episode begins next, in every kind of environment.

A game that was given a seed plays that seed's episodes in order. One that never was takes a seed
from the system for each episode, so that its copies and pickles do not all play the same deals.
"""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from chinchon_env.core.chance import GOLDEN_STEP, scramble
from chinchon_env.errors import InputError, WrongTypeError
from chinchon_env.simulator import Simulator
from chinchon_env.spec import checks

Array = np.ndarray
Seeds = Sequence[int | None]


def begin(simulator: Simulator, rows: Array, seeds: Seeds = (), options: Any = None) -> None:
    """Begin an episode in some games. Bad arguments change nothing.

    Args:
        simulator: holds the games.
        rows: which of them.
        seeds: for each, a checked seed for its first episode, or None for its next episode.
        options: those of `reset`, which may hold `episode` and `deal`.
    """
    if not isinstance(options := {} if options is None else options, Mapping):
        raise WrongTypeError(f"options must be a dict, not {type(options).__name__}")
    states = simulator.states
    streams, is_seeded = states["seed"][rows], states["is_seeded"][rows]
    episodes = (states["episode"][rows] + 1) & checks.MAX_EPISODE
    if np.count_nonzero(is_seeded) < len(rows):
        streams = np.where(is_seeded, streams, system_seeds(len(rows)))
        episodes *= is_seeded
    for i, seed in enumerate(seeds):
        if seed is not None:
            streams[i], episodes[i], is_seeded[i] = seed, 0, True
    if "episode" in options:
        episodes[:] = checks.whole("episode", options["episode"], 0, checks.MAX_EPISODE)
    if options.get("deal") is None:
        simulator.start(rows, streams, episodes)
    else:
        for row, stream, episode in zip(rows, streams, episodes, strict=True):
            simulator.start_with(int(row), int(stream), int(episode), options["deal"])
    states["is_seeded"][rows] = is_seeded


def system_seeds(count: int) -> Array:
    """Seeds that no copy or fork of this process will repeat."""
    return np.frombuffer(os.urandom(8 * count), np.uint64)


def checked_seed(seed: Any) -> int | None:
    """A user's seed for one game."""
    return None if seed is None else checks.whole("seed", seed, 0, checks.MAX_SEED)


def seeds_for(seed: Any, count: int) -> Seeds:
    """One seed a game, from None, a list or a number.

    A number is game 0's seed, and the others' are hashed from it. Were they consecutive, the
    batches of seeds 0 and 1 would share all their games but one.
    """
    if seed is None:
        return [None] * count
    if isinstance(seed, list | tuple | range) or np.ndim(seed) > 0:
        if len(seed) != count:
            raise InputError(f"seed must be {count} whole numbers, one a game, not {len(seed)}")
        return [checked_seed(each) for each in seed]
    first = np.array([checked_seed(seed)], np.uint64)
    others = scramble(scramble(first) + np.arange(1, count, dtype=np.uint64) * GOLDEN_STEP)
    return first.tolist() + others.tolist()


def redeal(simulator: Simulator, seed: int | None) -> None:
    """Deal afresh, in a simulator of one game, all that the seat to act has not seen."""
    simulator.states["seed"] = checks.seed_or_entropy(seed)
    simulator.states["is_seeded"] = seed is not None
    if simulator.options[0].shows_hands:
        hands = simulator.extra("hands", simulator.all, simulator.states["player"].copy())
        simulator.game.kernels.keep_hands(simulator.states, hands)
    else:
        simulator.game.kernels.resample(simulator.states)
    simulator.game.kernels.forget_secret_draws(simulator.states, simulator.logs)
