"""What a game's folder in `games/` gives to the rest of training, which knows no game."""

from collections.abc import Callable, Mapping
from functools import cache
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from typing import Any, NamedTuple


class SearchSettings(NamedTuple):
    """The defaults of `Search`, whose arguments have these names."""

    worlds: int = 96
    candidates: int = 3
    doubt: float = 0.01
    temperature: float = 0.07


class Kit(NamedTuple):
    """It names its modules, and does not import them, so that it loads without torch.

    Attributes:
        networks: the modules in the folder that each register the network of their name.
        algorithms: likewise.
        evidence: the module whose `EVIDENCE` a belief reads, if there is one.
        search: what suits the size of the game's rewards.
        deals_a_game: about how many deals an episode has, under some rules.
        partners: a sentence that says which seats a partner plays, in a game of teams.
    """

    networks: tuple[str, ...] = ()
    algorithms: tuple[str, ...] = ()
    evidence: str | None = None
    search: SearchSettings = SearchSettings()
    deals_a_game: Callable[[Mapping[str, Any]], int] = lambda rules: 1
    partners: str = "The partner plays the other seats of the agent's team."


GAMES = tuple(each.name for each in iter_modules([str(Path(__file__).with_name("games"))]))
"""The games that have a folder. The first is played where no other is named."""


@cache
def kit_of(game: str) -> Kit:
    """A `game` with no folder gets the general networks, algorithms and defaults."""
    return import_module(f".games.{game}", __package__).KIT if game in GAMES else Kit()


def modules_of_games(kind: str) -> dict[str, str]:
    """The module of each of the games' `networks` or `algorithms`, by its name."""
    names = ((game, name) for game in GAMES for name in getattr(kit_of(game), kind))
    return {name: f"{__package__}.games.{game}.{name}" for game, name in names}
