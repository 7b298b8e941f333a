"""Games by name. Each is imported when it is first asked for."""

import copyreg
from importlib import import_module

from chinchon_env.errors import InputError, plain, unknown

from .game import Game

GAMES = {"chinchon": "chinchon_env.games.chinchon", "sasaki": "chinchon_env.games.sasaki"}
"""Each game's name, and the module whose `GAME` it is."""


def find_game(name: str) -> Game:
    if not isinstance(name, str) or plain(name) not in GAMES:
        raise InputError(unknown("game", name, GAMES))
    return import_module(GAMES[plain(name)]).GAME


copyreg.pickle(Game, lambda game: (find_game, (game.name,)))  # copies of an env share its game
