"""Sasaki. Keyword arguments beyond those named are the game's options."""

from typing import Any

from .envs.aec import CardGameEnv
from .envs.batch import Batch
from .spec.registry import find_game

__all__ = ["batch", "env", "raw_env"]


def env(**settings: Any) -> CardGameEnv:
    """One game, for PettingZoo's AEC API.

    Args:
        settings: `render_mode`, `render_seat`, `illegal`, `extras`, and the game's options.
    """
    return CardGameEnv(find_game("sasaki"), **settings)


raw_env = env  # the environment makes its own checks, so it needs no wrappers


def batch(num_games: int, **settings: Any) -> Batch:
    """Many games, stepped together.

    Args:
        num_games: from 1 to 1,048,576, as far as memory allows.
        settings: `threads`, `copy`, `illegal`, `skip_forced`, `autoreset`, and the game's options.
    """
    return Batch(find_game("sasaki"), num_games, **settings)
