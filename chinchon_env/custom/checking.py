"""Holding a game to its contract, in random play."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product

import numpy as np
from numba.core.errors import NumbaError

from chinchon_env.errors import InputError
from chinchon_env.simulator import Simulator
from chinchon_env.spec import checks
from chinchon_env.spec.game import Game
from chinchon_env.spec.registry import find_game

Array = np.ndarray
_AT_ONCE = 1_024


def check_game(name: str, games: int = 100_000, seed: int = 0) -> None:
    """Play a game at random, and raise a `ValueError` that names the function at fault, and why.

    It checks that every decision has a legal action, that episodes end in time, that rewards and
    observations keep to their bounds, that observing changes nothing, and that a seed decides
    everything. It cannot know what a seat may see.

    Args:
        name: as given to `register_game`.
        games: how many episodes to play.
        seed: of their cards and moves.
    """
    play_checked(find_game(name), checks.whole("games", games, 1, 10**9), seed)


def play_checked(game: Game, games: int, seed: int) -> None:
    """`check_game`, of a `game` that need not have been registered."""
    rng = np.random.default_rng(seed := checks.seed_or_entropy(seed))
    has_written = False
    for first in range(0, games, _AT_ONCE):
        twins = [Simulator(game, [game.options()], min(games - first, _AT_ONCE)) for _ in range(2)]
        rows, states = twins[0].all, twins[0].states
        with _blaming(game, "begin"):
            for twin in twins:
                twin.start(rows, seed, first + rows)
            _require_same(*(twin.states for twin in twins))
        while len(rows):
            with _blaming(game, "observe"):
                has_written |= _check_observations(twins[0], rows)
            masks = twins[0].masks(rows := rows[~states["over"][rows]])
            actions = (masks * (1 + rng.random(masks.shape, np.float32))).argmax(1)
            with _blaming(game, "apply"):
                for twin in twins:
                    twin.advance(rows, actions)
                _require_same(*(twin.states for twin in twins))
    if not has_written:
        raise InputError(f"{game.name}: observe breaks the contract: it never writes into `out`")


def _check_observations(simulator: Simulator, rows: Array) -> bool:
    """Gives whether any is more than zeros."""
    before = simulator.states.copy()
    seen = [simulator.observe(rows, seat).observation for seat in range(simulator.seats)]
    if changed := _different(before, simulator.states):
        raise InputError(f"it changed the state's `{changed}`")
    for vectors, (name, block) in product(seen, simulator.game.observation.blocks.items()):
        values, (low, high) = vectors[:, block.slice], np.array([block.low, block.high], "f4")
        if len(beyond := values[~((low <= values) & (values <= high))]):
            raise InputError(
                f"it wrote {beyond[0]:g} into `{name}`, whose bounds are {low:g} and {high:g}"
            )
    if not np.array_equal(seen[0], simulator.observe(rows, 0).observation):
        raise InputError("it gave two answers for one state: draw any chance in begin or apply")
    return any(vectors.any() for vectors in seen)


def _require_same(states: Array, others: Array) -> None:
    if field := _different(states, others):
        raise InputError(
            f"two games of one seed differ in `{field}`: draw only by random_below and shuffle"
        )


def _different(states: Array, others: Array) -> str | None:
    names = states.dtype.names or ()
    return next((name for name in names if states[name].tobytes() != others[name].tobytes()), None)


@contextmanager
def _blaming(game: Game, function: str) -> Iterator[None]:
    try:
        yield
    except NumbaError as error:
        raise InputError(f"{game.name}: {function} does not compile: {_gist(error)}") from error
    except KeyError as error:  # Numba's, as it compiles
        raise InputError(
            f"{game.name}: {function} uses {error}, which is no field of the state"
        ) from error
    except Exception as error:
        cause = error if isinstance(error, InputError) else f"it raised {error!r}"
        raise InputError(f"{game.name}: {function} breaks the contract: {cause}") from error


def _gist(error: NumbaError) -> str:
    """Numba's message nests one failure for each call on the way. The innermost is the cause."""
    plain = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    inner = re.split(r"Failed in nopython mode pipeline.*\n", plain)[-1].strip()
    cause = inner.partition("\n\n")[0].partition("\nDuring")[0]
    if unknown := re.match(r"Untyped global name ('\w+')", cause):
        cause = f"{unknown[1]} is not a number, a tuple, an array or a function marked @compiled"
    place = re.search(r'File "(.*)", line (\d+):', inner)
    return " ".join(cause.split())[:400] + (f" ({place[1]}, line {place[2]})" if place else "")
