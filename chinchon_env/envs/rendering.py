"""The render modes, for any adapter. All are made from views, so a seat's shows only its own."""

from typing import TYPE_CHECKING, Any

import numpy as np
from gymnasium import logger

from chinchon_env.display.presenter import presenter_of
from chinchon_env.display.scene import Scene
from chinchon_env.display.text import describe
from chinchon_env.optional import explain_missing_library
from chinchon_env.simulator import Simulator
from chinchon_env.spec import checks
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options

if TYPE_CHECKING:
    from chinchon_env.display.window import Window

RENDER_MODES = ("ansi", "rgb_array", "human")
RENDER_FPS = 2


def scene_of(simulator: Simulator, row: int, viewer: int | None, *, result: bool = False) -> Scene:
    """A table, or the `result` of its latest deal, as one seat sees it or with every hand."""
    state, presenter = simulator.states[row], presenter_of(simulator.game)
    is_open = viewer is None or simulator.options[0].shows_hands
    shown = np.roll(np.arange(state["seats"]), -(viewer or 0))[: None if is_open else 1]
    vectors = simulator.observe(np.full(len(shown), row), shown).observation
    details = presenter.details(simulator.state(row))
    views = [
        simulator.view(row, seat) | details | {"observation": vector}
        for seat, vector in zip(shown.tolist(), vectors, strict=True)
    ]
    scene = presenter.result(views) if result else presenter.scene(views)
    if not state["over"]:
        return scene
    rewards = zip(scene.seats, state["rewards"], strict=False)
    seats = [
        seat._replace(status=f"{seat.status}, reward {round(paid, 3):g}") for seat, paid in rewards
    ]
    return scene._replace(seats=seats)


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
        self._game = game
        self._window: Window | None = None
        self._on_show: Scene | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_window": None, "_on_show": None}

    def render(self, simulator: Simulator, row: int) -> Any:
        if self.mode is None:
            logger.warn("nothing to render: make the environment with a render_mode")
            return None
        simulator.require_deal()
        scene = scene_of(simulator, row, self.seat)
        if self.mode == "ansi":
            return describe(scene)
        if self.mode == "rgb_array":
            return self._paint(scene)
        if scene != self._on_show:  # a pause for a move that nobody sees would betray it
            self._show(scene)
        return None

    def close(self) -> None:
        if self._window is not None:
            self._window.close()
        self._window = self._on_show = None

    def _paint(self, scene: Scene) -> np.ndarray:
        with explain_missing_library():
            from chinchon_env.display.picture import paint
        return paint(scene, presenter_of(self._game).face)

    def _show(self, scene: Scene) -> None:
        if self._window is None:
            with explain_missing_library():
                from chinchon_env.display.window import Window
            self._window = Window(scene.title, RENDER_FPS)
        self._window.show(self._paint(scene))
        self._on_show = scene
