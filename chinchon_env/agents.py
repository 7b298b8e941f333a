"""Agents: what one is, and the baselines by name."""

from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from . import checks
from .described import game_of
from .errors import plain, unknown
from .game import Game

Array = np.ndarray
MAX_BUDGET = 1_000_000


class Agent(Protocol):
    """A function of the observation and its own random numbers. It never holds the game."""

    def act(self, obs: Mapping[str, Any]) -> Any:
        """One row of `observation` and `action_mask` gives an int; n rows give an array."""


def make_agent(name: str, env: Any, seed: int | None = 0, *, budget: int | None = None) -> Agent:
    """The baseline `random`, `greedy`, `expert` or `search` for the game of `env`.

    `budget` is the number of deals that `search` imagines for a decision.
    """
    return Baseline(game_of(env)[0], name, seed, budget)


class Baseline:
    def __init__(self, game: Game, name: str, seed: int | None, budget: int | None = None) -> None:
        if not isinstance(name, str) or plain(name) not in game.bots:
            raise ValueError(unknown("baseline", name, game.bots))
        self.name, self._game = plain(name), game
        if budget is not None and self.name != "search":
            raise ValueError(f"only search takes a budget, not {self.name}")
        if budget is None:
            budget = game.search.budget if game.search else 1
        self._budget = checks.whole("budget", budget, 1, MAX_BUDGET)
        self._spare = np.zeros(3, game.dtype)
        seeds = np.random.SeedSequence(checks.seed_or_entropy(seed))
        self._spare["rng"] = seeds.generate_state(1, np.uint64)

    def act(self, obs: Mapping[str, Any]) -> Any:
        observations, masks, single = as_rows(self._game, obs)
        actions = np.empty(len(masks), np.int64)
        bot = self._game.bots[self.name]
        row = bot(self._spare, observations, masks, self._budget, actions)
        if row >= 0 and not masks[row].any():
            raise no_legal_action(row)
        if row >= 0:
            raise ValueError(
                f"row {row} is not what a {self._game.name} seat sees when it is to act"
            )
        return int(actions[0]) if single else actions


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
