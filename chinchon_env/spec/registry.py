"""Games by name. Each is imported when it is first asked for."""

import copyreg
from importlib import import_module

from chinchon_env.errors import InputError, plain, unknown

from .game import Game

GAMES: dict[str, str | Game] = {
    name: f"chinchon_env.games.{name}" for name in ("chinchon", "sasaki")
}
"""By name: the module whose `GAME` is one of ours, or the game that a user has registered."""


class UnknownGameError(InputError):
    """A name that is no game's, perhaps as its module has not been imported."""


def find_game(name: str) -> Game:
    if not isinstance(name, str) or plain(name) not in GAMES:
        advice = "For a game of your own, give --import MODULE, or in Python import that module"
        raise UnknownGameError(f"{unknown('game', name, GAMES)}. {advice}")
    found = GAMES[plain(name)]
    return import_module(found).GAME if isinstance(found, str) else found


def _unpickled(name: str, module: str | None) -> Game:
    """Copies of an environment share its game. A new process may first have to register it."""
    if module and name not in GAMES:
        import_module(module)
    return find_game(name)


copyreg.pickle(Game, lambda game: (_unpickled, (game.name, game.registered_by)))
