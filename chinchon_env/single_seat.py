"""One seat of one game, against agents, as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np

from . import checks
from .aec import action_number
from .batch import seeds_for
from .described import Described
from .game import View
from .hosting import Host
from .registry import find_game
from .rendering import RENDER_FPS, RENDER_MODES, Renderer

__all__ = ["SingleSeatEnv"]

Array = np.ndarray
Info = dict[str, Any]


class SingleSeatEnv(Described, gymnasium.Env):
    """What `gymnasium.make` gives. Keyword arguments beyond those named are the game's options.

    `opponents` is a baseline's name, an agent, a factory `(env, seed)`, or a list of these, from
    which every other seat draws its player anew each episode. So is the learner's seat drawn,
    unless `seat` fixes it.
    """

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self,
        game: str,
        *,
        opponents: Any = "greedy",
        seat: int | None = None,
        illegal: str = "forfeit",
        render_mode: str | None = None,
        render_seat: int | None = None,
        **rules: Any,
    ) -> None:
        found = find_game(game)
        options = found.options.of(rules)
        super().__init__(found, options)
        self._renderer = Renderer(found, options, render_mode, render_seat)
        self._host = Host(found, options, 1, opponents, seat, illegal)
        self.render_mode = render_mode
        self.observation_space = found.observation.space()
        self.action_space = gymnasium.spaces.Discrete(len(found.actions))
        self.state_space = found.state.space()

    @property
    def seat(self) -> int:
        """The learner's seat in this episode."""
        self._host.need_a_deal()
        return int(self._host.seats[0])

    @property
    def lineup(self) -> Array:
        """By seat, the place in `opponents` of whoever plays it; -1 for the learner."""
        self._host.need_a_deal()
        return self._host.lineup[0].copy()

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        """Begin the next episode, or a seed's first. `options` may hold `episode` and `deal`."""
        host = self._host
        if seed is None and host.dealt:
            host.reset(host.tables.all, None, options)
        else:
            seed = checks.seed_or_entropy(seed)
            host.reset(host.tables.all, seeds_for(seed, 1), options)
        super().reset(seed=seed)
        return self._show()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, Info]:
        """Make the learner's move, and the opponents' up to its next decision or the end."""
        tables = self._host.tables
        if tables.states["over"][0]:
            raise RuntimeError("no episode is under way: call reset() before step()")
        number = action_number(action)
        given = [action if number < 0 else number]
        rewards, over = self._host.step(tables.all, np.array([number], np.int64), given)
        observation, info = self._show()
        return observation, float(rewards[0]), bool(over[0]), False, info

    def action_masks(self) -> Array:
        """1 for each legal action; all zero once the episode is over."""
        return self._host.look(self._host.tables.all).action_mask[0]

    def view(self) -> View:
        """What the learner knows, as plain JSON-ready data."""
        return self._host.tables.view(0, self.seat)

    def state(self) -> Array:
        """Every hand, and the teams, relative to the seat that is to act."""
        self._host.need_a_deal()
        return self._host.tables.reveal(self._host.tables.all)[0]

    def render(self) -> Any:
        self._host.need_a_deal()
        return self._renderer.render(self._host.tables, 0)

    def close(self) -> None:
        self._renderer.close()

    def _show(self) -> tuple[Array, Info]:
        if self.render_mode == "human":
            self.render()
        sight = self._host.look(self._host.tables.all)
        return sight.observation[0], {"action_mask": sight.action_mask[0]}
