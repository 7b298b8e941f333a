"""What an agent is given, and what it may answer."""

import operator
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, Protocol

import numpy as np

from chinchon_env.errors import ActionTypeError, IllegalActionError, InputError, brief
from chinchon_env.spec.game import Game

Array = np.ndarray
_COMMON_INTEGERS = frozenset([int, np.int64, np.int32])


class Agent(Protocol):
    """A function of the observation and its own random numbers. It never holds the game."""

    def act(self, obs: Mapping[str, Any]) -> Any:
        """Choose a legal action for each row.

        Args:
            obs: `observation` and `action_mask`, as one row or as n, and any extras.

        Returns:
            An int for one row, and an [n] array of integers for n.
        """


def is_agent(thing: Any) -> bool:
    """Whether it is an object with an `act` method, rather than a class or a factory."""
    return callable(getattr(thing, "act", None)) and not isinstance(thing, type)


def is_stateless(agent: Any) -> bool:
    """Whether `agent` declares that it keeps nothing between calls, other than by `slot`.

    A subclass, or an instance with an `act` of its own, does not inherit the declaration.
    """
    is_declared = "stateless" in vars(type(agent)) and agent.stateless
    return bool(is_declared) and "act" not in getattr(agent, "__dict__", ())


def no_legal_action(row: int) -> InputError:
    """The error for an agent that is asked to move for a seat with nothing to decide."""
    return InputError(f"the action mask in row {row} is all zero: that seat is not to act")


def as_rows(game: Game, obs: Mapping[str, Any]) -> tuple[Array, Array, bool]:
    """Observations and masks as checked 2-d arrays, and whether a single one was given."""
    try:
        observations = np.asarray(obs["observation"], np.float32, order="C")
        masks = np.asarray(obs["action_mask"], np.int8, order="C")
    except (KeyError, IndexError, TypeError):
        raise TypeError("obs must be a dict of 'observation' and 'action_mask' arrays") from None
    size, actions, rows = game.observation.size, len(game.actions), masks.shape[:-1]
    if len(rows) > 1 or (observations.shape, masks.shape) != ((*rows, size), (*rows, actions)):
        has_wait = masks.shape[-1:] == (actions + 1,)  # as a parallel game's masks have
        if has_wait and not masks[..., -1].any():
            return as_rows(game, {"observation": observations, "action_mask": masks[..., :-1]})
        raise InputError(
            f"{game.name} has observations of {size} and masks of {actions} numbers, in one row "
            f"or n; these have the shapes {observations.shape} and {masks.shape}"
            + (". Ask no agent for a seat that must wait" if has_wait else "")
        )
    observations, masks = np.require(observations, None, "W"), np.require(masks, None, "W")
    return observations.reshape(-1, size), masks.reshape(-1, actions), not rows


def action_number(action: Any) -> int:
    """`as_integer(action)`, or -1, which is never legal, if that is huge."""
    number = operator.index(action) if type(action) in _COMMON_INTEGERS else as_integer(action)
    return number if -(2**30) < number < 2**30 else -1


def as_integer(action: Any) -> int:
    """An integer of any library as a plain int, also from an array or a tensor of one element.

    Raises:
        ActionTypeError: for anything else, bools and whole floats included.
    """
    with suppress(TypeError, ValueError, RuntimeError):  # what libraries raise for several elements
        value = action
        if not hasattr(value, "item") and hasattr(value, "__array__"):
            value = np.asarray(value)
        if hasattr(value, "item"):
            value = value.item()
        if not isinstance(value, bool):
            return operator.index(value)
    hint = "; action_id(name) gives the number of a name" if isinstance(action, str) else ""
    raise ActionTypeError(f"an action must be one integer, not {brief(action)}{hint}")


def action_numbers(actions: Any, count: int) -> Array:
    """One action a game, as a fresh int64 array [count], the one type that the kernels take.

    Args:
        actions: a list of whatever `as_integer` takes, or any library's array, on any device.
        count: the number of games.
    """
    given = _as_array(actions, count)
    are_integers = given.dtype.kind in "iu"
    if are_integers and (given.shape == (count,) or given.size == count == 1):
        return given.astype(np.int64).reshape(count)
    raise (IllegalActionError if are_integers else ActionTypeError)(
        f"actions must be {count} integers, one a game, "
        f"not an array of {given.dtype} with shape {given.shape}"
    )


def _as_array(actions: Any, count: int) -> Array:
    if not isinstance(actions, list | tuple):
        try:
            given = np.asarray(actions)
        except (TypeError, RuntimeError):  # a tensor on a GPU, or one with a gradient
            given = np.asarray(actions.tolist())
        if given.dtype != object or given.ndim != 1:
            return given
    try:
        return np.array([action_number(action) for action in actions], np.int64)
    except ActionTypeError as error:
        raise ActionTypeError(f"actions must be {count} integers, one a game: {error}") from None
