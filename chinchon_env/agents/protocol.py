"""What an agent is given, and what it may answer."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from chinchon_env.core.state import MAX_ACTIONS
from chinchon_env.spec.game import Game

Array = np.ndarray
_INTEGERS = (int, np.integer)


class Agent(Protocol):
    """A function of the observation and its own random numbers. It never holds the game."""

    def act(self, obs: Mapping[str, Any]) -> Any:
        """One row of `observation` and `action_mask` gives an int; n rows give an array."""


def is_agent(thing: Any) -> bool:
    return callable(getattr(thing, "act", None)) and not isinstance(thing, type)


def no_legal_action(row: int) -> ValueError:
    return ValueError(f"the action mask in row {row} is all zero: that seat is not to act")


def as_rows(game: Game, obs: Mapping[str, Any]) -> tuple[Array, Array, bool]:
    """Observations and masks as checked 2-d arrays, and whether a single one was given."""
    try:
        observations = np.asarray(obs["observation"], np.float32, order="C")
        masks = np.asarray(obs["action_mask"], np.int8, order="C")
    except (KeyError, IndexError, TypeError):
        raise TypeError("obs must be a dict of 'observation' and 'action_mask' arrays") from None
    size, actions, rows = game.observation.size, len(game.actions), masks.shape[:-1]
    if len(rows) > 1 or (observations.shape, masks.shape) != ((*rows, size), (*rows, actions)):
        raise ValueError(
            f"{game.name} has observations of {size} and masks of {actions} numbers, in one row "
            f"or n; these have the shapes {observations.shape} and {masks.shape}"
        )
    observations, masks = np.require(observations, None, "W"), np.require(masks, None, "W")
    return observations.reshape(-1, size), masks.reshape(-1, actions), not rows


def action_number(action: Any) -> int:
    """An action as a plain int; -1, which is never legal, for anything that is not one."""
    if not isinstance(action, _INTEGERS):
        if not (isinstance(action, np.ndarray) and not action.ndim and action.dtype.kind in "iu"):
            return -1
    elif action is True or action is False:
        return -1
    number = int(action)
    return number if 0 <= number < MAX_ACTIONS else -1
