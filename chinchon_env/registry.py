"""Games by name. Each is imported when it is first asked for."""

from importlib import import_module
from typing import TYPE_CHECKING

from .errors import plain, unknown

if TYPE_CHECKING:
    from .game import Game

GAMES = {"chinchon": "chinchon_env.chinchon", "sasaki": "chinchon_env.sasaki"}
"""Each game's name, and the module whose `GAME` it is."""


def find_game(name: str) -> "Game":
    if not isinstance(name, str) or plain(name) not in GAMES:
        raise ValueError(unknown("game", name, GAMES))
    return import_module(GAMES[plain(name)]).GAME
