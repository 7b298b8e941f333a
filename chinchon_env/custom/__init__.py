"""What the rules of your own game are written with. `register_game` then takes them."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from chinchon_env.core import chance, jit, state
from chinchon_env.core.layout import Feature
from chinchon_env.errors import InputError

__all__ = ["Feature", "State", "allow", "ask", "compiled", "finish", "random_below", "shuffle"]

F = TypeVar("F", bound=Callable[..., Any])


class State(state.BaseState):
    """Subclass it, and annotate the fields of your game. All are 0 when an episode begins.

    A field is an `int`, a `float`, a `bool`, or an array of integers or floats (not of bools):
    `Annotated[np.ndarray, dtype, shape]`.

    Attributes:
        player: the seat that is to act. In `apply`, it is the one that has chosen the action.
        decisions: how many actions have been applied in this episode.
        rewards: by seat. Set them before `finish`.
    """

    decisions: int


def compiled(function: F) -> F:
    """Mark a `function` for Numba, which checks its indices. The rules may call only such."""
    return jit.compiled(function, _nrt=True, boundscheck=True, error_model="python")


@compiled
def ask(game: State, seat: int) -> None:
    """Give the next decision of `game` to `seat`. Then `allow` each of its legal actions."""
    state.ask(game, seat)


@compiled
def allow(game: State, action: int) -> None:
    """Make the `action` of this number legal in `game`, for the seat that has been asked."""
    if not 0 <= action < state.MAX_ACTIONS:
        raise InputError("it allowed a number that is no action's")
    state.allow(game, action)


@compiled
def finish(game: State) -> None:
    """End the episode of `game`."""
    state.finish(game)


@compiled
def random_below(game: State, bound: int) -> int:
    """A whole number from 0 to `bound` - 1, decided by the seed of `game`."""
    if not 1 <= bound <= 2**15:
        raise InputError("the bound of random_below must be from 1 to 32,768")
    return chance.random_below(game, bound)


@compiled
def shuffle(game: State, cards: np.ndarray) -> None:
    """Shuffle the array `cards` in place, as the seed of `game` decides."""
    if cards.ndim != 1 or len(cards) > 2**15:
        raise InputError("shuffle takes an array of one dimension, and up to 32,768 items")
    chance.shuffle(game, cards, len(cards))
