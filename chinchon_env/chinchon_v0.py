"""Chinchón. Keyword arguments beyond those named are the game's options."""

from typing import Any

from .envs.aec import CardGameEnv
from .envs.batch import Batch
from .spec.registry import find_game

__all__ = ["batch", "env", "raw_env"]


def env(**settings: Any) -> CardGameEnv:
    """One game, for PettingZoo. Takes `render_mode`, `render_seat`, `illegal` and `extras`."""
    return CardGameEnv(find_game("chinchon"), **settings)


raw_env = env  # the environment makes its own checks, so it needs no wrappers


def batch(num_games: int, **settings: Any) -> Batch:
    """Many games, stepped together. Takes the settings of `Batch`."""
    return Batch(find_game("chinchon"), num_games, **settings)
