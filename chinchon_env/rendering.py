"""The render modes, for any adapter. All are made from views, so a seat's shows only its own."""

from typing import Any

from gymnasium import logger

from . import checks
from .game import Game
from .options import Options
from .tables import Tables

RENDER_MODES = ("ansi", "rgb_array", "human")
RENDER_FPS = 2


class Renderer:
    """Shows every hand, or with `render_seat` only what that seat knows.

    By convention an adapter whose `mode` is "human" renders after each reset and step.
    """

    def __init__(
        self, game: Game, options: Options, render_mode: str | None, render_seat: int | None
    ) -> None:
        self.mode = checks.one_of("render_mode", render_mode, (None, *RENDER_MODES))
        if render_seat is not None:
            render_seat = checks.whole("render_seat", render_seat, 0, options.seats - 1)
        self.seat = render_seat
        self._game, self._seats = game, options.seats

    def render(self, tables: Tables, row: int) -> Any:
        if self.mode is None or self._game.describe is None:
            logger.warn("nothing to render: make the environment with a render_mode")
            return None
        seats = range(self._seats) if self.seat is None else [self.seat]
        return self._game.describe([tables.view(row, seat) for seat in seats])

    def close(self) -> None:
        pass
