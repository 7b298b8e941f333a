"""Games that a seat might be in, for a search of your own."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from chinchon_env.agents.baseline import refusal
from chinchon_env.agents.protocol import as_rows
from chinchon_env.errors import InputError
from chinchon_env.spec import checks
from chinchon_env.spec.game import Game
from chinchon_env.spec.info import game_of

from .batch import MAX_GAMES, Batch

Array = np.ndarray
_GAMES_AT_ONCE = 2**14  # between two chances for a Ctrl-C


def determinize(
    env: Any, obs: Mapping[str, Any], samples: int = 64, seed: int | None = None
) -> Batch:
    """Games that look exactly like some observations, with all that is unseen dealt at random.

    In each, the observer is seat 0 and is to act. Seats that are out come last, so that rewards
    and potentials are the real game's.

    Args:
        env: any environment of the game and rules. Its position is never read.
        obs: one row, or n rows, of `observation` and `action_mask`. The extras `history`,
            `house` and `hands` carry over, but the others' earlier draws from the stock stay
            unknown.
        samples: the number of games for each row.
        seed: of the cards; None takes one from the system.

    Returns:
        A batch of n x `samples` games, row 0's first, with `autoreset=False`. Begin with its
        `observe()`.
    """
    game, options = game_of(env)
    kernel, (vectors, masks, _) = game.determinize, as_rows(game, obs)
    house, history = game.house_in(obs, options, vectors), _history_in(game, obs, len(masks))
    if not 1 <= len(masks) <= MAX_GAMES:
        raise InputError(f"obs must have from 1 to {MAX_GAMES:,} rows, not {len(masks):,}")
    samples = checks.whole("samples", samples, 1, MAX_GAMES // len(masks))
    seeds = np.random.SeedSequence(checks.seed_or_entropy(seed))

    worlds = Batch(game, len(masks) * samples, autoreset=False, **options.as_dict())
    simulator = worlds._simulator
    simulator.states["seed"] = np.random.PCG64(seeds).random_raw(len(worlds))
    simulator.states["is_seeded"] = seed is not None
    width = options.longest_deal + game.history_length
    simulator.logs, simulator.is_dealt = np.zeros((len(worlds), width), simulator.logs.dtype), True
    for first in range(0, len(masks), at_once := max(_GAMES_AT_ONCE // samples, 1)):
        rows, games = (
            slice(first, first + at_once),
            slice(first * samples, (first + at_once) * samples),
        )
        inputs = vectors[rows], house[rows], masks[rows], history[rows]
        if (row := kernel(simulator.states[games], simulator.logs[games], *inputs)) >= 0:
            raise refusal(game, first + row, vectors, house, masks)
    if "hands" in obs and options.shows_hands:
        row = game.kernels.keep_hands(simulator.states, game.hands_in(obs, len(masks)))
        if row >= 0:
            raise InputError(f"the hands in row {row} do not fit its observation")
    seats = int(simulator.states["seats"].max())  # a row may show a larger table than `env` has
    worlds.num_players = simulator.seats = max(seats, options.seats)
    return worlds


def _history_in(game: Game, obs: Mapping[str, Any], rows: int) -> Array:
    if "history" not in obs:
        return np.empty((rows, 0, 3), np.int16)
    history = np.array(obs["history"], np.int16, order="C", ndmin=3)
    if history.shape != (rows, game.history_length, 3):
        raise InputError(
            f"history must have the shape ({game.history_length}, 3) for each of {rows} rows, "
            f"not {np.shape(obs['history'])}"
        )
    return history
