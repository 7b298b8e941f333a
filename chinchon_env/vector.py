"""One seat at each of many tables, as a native Gymnasium vector environment."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from . import checks
from .batch import MAX_GAMES, action_numbers, seeds_for
from .described import Described
from .errors import brief
from .hosting import Host
from .registry import find_game
from .rendering import RENDER_FPS, RENDER_MODES, Renderer

__all__ = ["SingleSeatVectorEnv"]

Array = np.ndarray
Info = dict[str, Any]


class SingleSeatVectorEnv(Described, VectorEnv):
    """What `gymnasium.make_vec` gives. It takes the arguments of `SingleSeatEnv`.

    Game `i` after `reset(seed=s)` has the cards, seats and line-ups of that environment after
    `reset(seed=s + i)`. Each opponent moves at all its tables in one call.
    """

    def __init__(
        self,
        game: str,
        num_envs: int = 1,
        *,
        opponents: Any = "greedy",
        seat: int | None = None,
        illegal: str = "forfeit",
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        render_mode: str | None = None,
        render_seat: int | None = None,
        **rules: Any,
    ) -> None:
        found = find_game(game)
        options = found.options.of(rules)
        super().__init__(found, options)
        self.num_envs = checks.whole("num_envs", num_envs, 1, MAX_GAMES)
        mode = getattr(autoreset_mode, "value", autoreset_mode)
        mode = AutoresetMode(checks.one_of("autoreset_mode", mode, ("NextStep", "SameStep")))
        self._deals_at_once = mode is AutoresetMode.SAME_STEP
        self._renderer = Renderer(found, options, render_mode, render_seat)
        self._host = Host(found, options, self.num_envs, opponents, seat, illegal)

        self.render_mode = render_mode
        self.metadata = {
            "autoreset_mode": mode,
            "render_modes": list(RENDER_MODES),
            "render_fps": RENDER_FPS,
        }
        self.single_observation_space = found.observation.space()
        self.single_action_space = Discrete(len(found.actions))
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    @property
    def seat(self) -> Array:
        """The learner's seat in each game."""
        self._host.need_a_deal()
        return self._host.seats.copy()

    @property
    def lineup(self) -> Array:
        """By game and seat, the place in `opponents` of whoever plays it; -1 for the learner."""
        self._host.need_a_deal()
        return self._host.lineup.copy()

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[Array, Info]:
        """Begin each game's next episode, or the first of a seed, or of one seed a game.

        `options` may hold `episode` and `deal`, for every game, and Gymnasium's `reset_mask`.
        """
        host, rows = self._host, self._rows_to_reset(options)
        seeds = None if seed is None and host.dealt else seeds_for(seed, self.num_envs)[rows]
        host.reset(rows, seeds, options)
        super().reset(seed=None if seeds is None else int(seeds[0]))
        return self._show()

    def step(self, actions: Any) -> tuple[Array, Array, Array, Array, Info]:
        """One move a game. A game that ended in the step before ignores its action, and deals."""
        host, numbers = self._host, action_numbers(actions, self.num_envs)
        ended = host.tables.states["over"]
        playing, waiting = np.flatnonzero(~ended), np.flatnonzero(ended)
        rewards, over = np.zeros(self.num_envs), np.zeros(self.num_envs, bool)
        rewards[playing], over[playing] = host.step(playing, numbers[playing], np.asarray(actions))
        endings: Info = {}
        if self._deals_at_once and over.any():
            endings, waiting = self._endings(over), np.flatnonzero(over)
        if len(waiting):
            host.deal_next(waiting)
        observations, info = self._show()
        return observations, rewards, over, np.zeros(self.num_envs, bool), info | endings

    def action_masks(self) -> Array:
        """By game, 1 for each legal action; all zero in a game that is over."""
        return self._host.look(self._host.tables.all).action_mask

    def state(self) -> Array:
        """Each game's full-information vector."""
        self._host.need_a_deal()
        return self._host.tables.reveal(self._host.tables.all)

    def render(self) -> Any:
        """A frame for each game. The window of the mode `human` shows the first."""
        self._host.need_a_deal()
        tables = self._host.tables
        if self.render_mode in (None, "human"):
            return self._renderer.render(tables, 0)
        return tuple(self._renderer.render(tables, row) for row in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_renderer"):  # Gymnasium also closes one whose arguments were refused
            self._renderer.close()

    def _rows_to_reset(self, options: Any) -> Array:
        if not (isinstance(options, Mapping) and "reset_mask" in options):
            return self._host.tables.all
        self._host.need_a_deal()
        mask = np.asarray(options["reset_mask"])
        if mask.shape != (self.num_envs,) or mask.dtype != bool or not mask.any():
            raise ValueError(
                f"reset_mask must be {self.num_envs} bools, one at least true, not {brief(mask)}"
            )
        return np.flatnonzero(mask)

    def _endings(self, over: Array) -> Info:
        """What the games that are `over` look like, in the form of Gymnasium's `SAME_STEP`."""
        rows = np.flatnonzero(over)
        last = np.full(self.num_envs, None, object)
        for row, observation in zip(rows, self._host.look(rows).observation, strict=True):
            last[row] = observation
        masks = np.zeros((self.num_envs, len(self._game.actions)), np.int8)
        return {
            "final_obs": last,
            "_final_obs": over.copy(),
            "final_info": {"action_mask": masks, "_action_mask": over.copy()},
            "_final_info": over.copy(),
        }

    def _show(self) -> tuple[Array, Info]:
        if self.render_mode == "human":
            self.render()
        sight = self._host.look(self._host.tables.all)
        everywhere = np.ones(self.num_envs, bool)
        return sight.observation, {"action_mask": sight.action_mask, "_action_mask": everywhere}
