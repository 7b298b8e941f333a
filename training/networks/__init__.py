"""The networks, by name."""

from importlib import import_module
from typing import Any, NamedTuple

from chinchon_env.spec.game import Game

from ..config import Config
from .base import Features, Network

__all__ = ["Features", "Network", "Shape"]


class Shape(NamedTuple):
    """All that it takes to build a network again."""

    network: str
    width: int
    move_width: int

    @classmethod
    def of(cls, config: Config) -> "Shape":
        return cls(config.network, config.width, config.move_width)

    def kind_for(self, game: Game) -> Any:
        module = import_module(f".{self.network}", __name__)  # it may load its game's engine
        kind = getattr(module, self.network.title().replace("_", ""))
        if kind.game_name not in (None, game.name):
            raise ValueError(f"the network {self.network} is for {kind.game_name}, not {game.name}")
        return kind

    def build(self, game: Game) -> Network:
        return self.kind_for(game)(game, self.width, self.move_width)
