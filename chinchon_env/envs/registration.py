"""Every game's id, for `gymnasium.make` and `pettingzoo.make`. No game is imported here."""

import gymnasium
import pettingzoo

from chinchon_env.spec.registry import GAMES


def id_of(game: str) -> str:
    """A game's id in both registries, such as "chinchon_env/Sasaki-v0"."""
    return f"chinchon_env/{game.title()}-v0"


def register_games() -> None:
    """Add every game to Gymnasium's registry, and to PettingZoo's."""
    for game in GAMES:
        name = id_of(game)
        if name in gymnasium.registry:  # the package is being reloaded
            continue
        gymnasium.register(
            name,
            entry_point="chinchon_env.envs.single_seat:SingleSeatEnv",
            vector_entry_point="chinchon_env.envs.vector:SingleSeatVectorEnv",
            kwargs={"game": game},
        )
        if hasattr(pettingzoo, "register"):  # it has a registry from 1.27
            pettingzoo.register("aec", name, f"chinchon_env.{game}_v0:env")
            pettingzoo.register("parallel", name, f"chinchon_env.{game}_v0:parallel_env")
