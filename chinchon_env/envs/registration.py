"""Every game's id, for `gymnasium.make` and `pettingzoo.make`. No game is imported here."""

from collections.abc import Callable
from typing import Any

import gymnasium
import pettingzoo

from chinchon_env.spec.registry import GAMES

Maker = str | Callable[..., Any]


def id_of(game: str) -> str:
    """A game's id in both registries, such as "chinchon_env/Sasaki-v0"."""
    return f"chinchon_env/{game.title().replace('_', '')}-v0"


def register_ids(game: str, env: Maker, parallel_env: Maker, **settings: Any) -> None:
    """Add a `game` with some `settings` to Gymnasium's registry, and its `env` and `parallel_env`
    to PettingZoo's."""
    name = id_of(game)
    if name in gymnasium.registry:  # its module is being reloaded
        return
    gymnasium.register(
        name,
        entry_point="chinchon_env.envs.single_seat:SingleSeatEnv",
        vector_entry_point="chinchon_env.envs.vector:SingleSeatVectorEnv",
        kwargs={"game": game, **settings},
    )
    if hasattr(pettingzoo, "register"):  # it has a registry from 1.27
        pettingzoo.register("aec", name, env)
        pettingzoo.register("parallel", name, parallel_env)


def register_games() -> None:
    """Give the built-in games their ids."""
    for game in GAMES:
        register_ids(game, f"chinchon_env.{game}_v0:env", f"chinchon_env.{game}_v0:parallel_env")
