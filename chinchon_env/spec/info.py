"""What every kind of environment tells about its game."""

import copy
from typing import Any

import numpy as np

from chinchon_env.core.layout import Block
from chinchon_env.errors import WrongTypeError

from .game import Game
from .options import Options


class GameInfo:
    """The names, layouts and rules that every environment and batch offers."""

    def __init__(self, game: Game, options: Options) -> None:
        self._game, self._options = game, options

    @property
    def game_name(self) -> str:
        """`"chinchon"`, `"sasaki"`, or the name that was given to `register_game`."""
        return self._game.name

    @property
    def rules(self) -> dict[str, Any]:
        """Every option's value, by name. A preset shows as the options that it has set."""
        return self._options.as_dict()

    @property
    def observation_layout(self) -> dict[str, Block]:
        """The observation's blocks, by name: `vector[block.slice].reshape(block.shape)`."""
        return dict(self._game.observation.blocks)

    @property
    def state_layout(self) -> dict[str, Block]:
        """The blocks of `state()`, by name."""
        return dict(self._game.state.blocks)

    @property
    def house_layout(self) -> dict[str, Block]:
        """The blocks of the extra `house`; empty in a game that has none."""
        return dict(self._game.house.blocks) if self._game.house else {}

    @property
    def extra_spaces(self) -> dict[str, Any]:
        """The space of each extra that this game offers under its rules."""
        return copy.deepcopy(self._game.extras_under(self._options))

    @property
    def action_features(self) -> np.ndarray:
        """An [actions, k] array that describes each action by its verb and cards."""
        return self._game.action_features.copy()

    def action_name(self, action: int) -> str:
        """An action's name, such as `"discard:7o"`.

        Args:
            action: its number.
        """
        return self._game.action_name(action)

    def action_id(self, name: str) -> int:
        """An action's number.

        Args:
            name: its name, in any letter case.
        """
        return self._game.action_id(name)


def game_of(env: Any) -> tuple[Game, Options]:
    """The game and the rules of any of our environments, wrapped or not.

    An adapter for another library has ours as its attribute `games`.
    """
    inner = getattr(env, "unwrapped", env)
    inner = getattr(inner, "games", inner)
    if not isinstance(inner, GameInfo):
        raise WrongTypeError(f"env must be a chinchon_env game or batch, not {type(env).__name__}")
    return inner._game, inner._options
