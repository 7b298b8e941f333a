"""Every game's id, for `gymnasium.make` and `pettingzoo.make`. No game is imported here."""

import gymnasium
import pettingzoo

from chinchon_env.spec.registry import GAMES


def register_games() -> None:
    for game in GAMES:
        name = f"chinchon_env/{game.title()}-v0"
        if name in gymnasium.registry:  # the package is being reloaded
            continue
        gymnasium.register(
            name,
            entry_point="chinchon_env.single_seat:SingleSeatEnv",
            vector_entry_point="chinchon_env.vector:SingleSeatVectorEnv",
            kwargs={"game": game},
        )
        if hasattr(pettingzoo, "register"):  # it has a registry from 1.27
            pettingzoo.register("aec", name, f"chinchon_env.{game}_v0:env")
