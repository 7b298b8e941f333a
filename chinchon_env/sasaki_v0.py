"""Sasaki. Keyword arguments beyond those named are the game's options."""

from typing import Any

from .envs.aec import CardGameEnv
from .envs.batch import Batch
from .envs.parallel import ParallelGameEnv
from .envs.parallel_batch import ParallelBatch
from .spec.registry import find_game

__all__ = ["batch", "env", "parallel_batch", "parallel_env", "raw_env"]


def env(**settings: Any) -> CardGameEnv:
    """One game, for PettingZoo's AEC API.

    Args:
        settings: `render_mode`, `render_seat`, `illegal`, `extras`, `mask`, `rewards`, and the
            game's options.
    """
    return CardGameEnv(find_game("sasaki"), **settings)


raw_env = env  # the environment makes its own checks, so it needs no wrappers


def parallel_env(**settings: Any) -> ParallelGameEnv:
    """One game, for PettingZoo's Parallel API. It has one more action, the last: `wait`.

    Args:
        settings: those of `env`, and `state_with_seat`.
    """
    return ParallelGameEnv(find_game("sasaki"), **settings)


def batch(num_games: int, **settings: Any) -> Batch:
    """Many games, stepped together.

    Args:
        num_games: from 1 to 1,048,576, as far as memory allows.
        settings: `threads`, `copy`, `illegal`, `skip_forced`, `autoreset`, `rewards`, and the
            game's options.
    """
    return Batch(find_game("sasaki"), num_games, **settings)


def parallel_batch(num_games: int, **settings: Any) -> ParallelBatch:
    """Many games of `parallel_env`, stepped together.

    Args:
        num_games: from 1 to 1,048,576, as far as memory allows.
        settings: those of `batch` but `skip_forced`, and `state_with_seat`.
    """
    return ParallelBatch(find_game("sasaki"), num_games, **settings)
