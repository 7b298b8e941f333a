"""One seat at each of many games, as a native Gymnasium vector environment."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from chinchon_env.errors import brief
from chinchon_env.spec import checks

from .batch import MAX_GAMES, action_numbers, seeds_for
from .rendering import RENDER_FPS, RENDER_MODES, Renderer
from .versus import Versus, row_of

Array = np.ndarray
Info = dict[str, Any]


class SingleSeatVectorEnv(Versus, VectorEnv):
    """What `gymnasium.make_vec` gives. It takes the arguments of `SingleSeatEnv`.

    Game `i` after `reset(seed=s)` has the cards, seats and line-ups of that environment after
    `reset(seed=s + i)`. Each opponent moves in all its games in one call.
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
        extras: Sequence[str] = (),
        render_mode: str | None = None,
        render_seat: int | None = None,
        **rules: Any,
    ) -> None:
        self.num_envs = checks.whole("num_envs", num_envs, 1, MAX_GAMES)
        mode = getattr(autoreset_mode, "value", autoreset_mode)
        mode = AutoresetMode(checks.one_of("autoreset_mode", mode, ("NextStep", "SameStep")))
        self._deals_at_once = mode is AutoresetMode.SAME_STEP
        super().__init__(game, self.num_envs, opponents, seat, illegal, extras, rules)
        self._renderer = Renderer(self._game, self._options, render_mode, render_seat)

        self.render_mode = render_mode
        self.metadata = {
            "autoreset_mode": mode,
            "render_modes": list(RENDER_MODES),
            "render_fps": RENDER_FPS,
        }
        self.single_observation_space = self._single_space()
        self.single_action_space = Discrete(len(self._game.actions))
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    @property
    def seat(self) -> Array:
        """The learner's seat in each game."""
        self._simulator.require_deal()
        return self._seats.copy()

    @property
    def lineup(self) -> Array:
        """By game and seat, the place in `opponents` of whoever plays it; -1 for the learner."""
        self._simulator.require_deal()
        return self._runner.lineup.copy()

    def reset(self, *, seed: Any = None, options: Info | None = None) -> tuple[Any, Info]:
        """Begin each game's next episode, or the first of a seed, or of one seed a game.

        `options` may hold `episode` and `deal`, for every game, and Gymnasium's `reset_mask`.
        """
        rows = self._rows_to_reset(options)
        seeds = (
            None
            if seed is None and self._simulator.is_dealt
            else seeds_for(seed, self.num_envs)[rows]
        )
        self._start(rows, seeds, options)
        super().reset(seed=None if seeds is None else int(seeds[0]))
        return self._show()

    def step(self, actions: Any) -> tuple[Any, Array, Array, Array, Info]:
        """One move a game. A game that ended in the step before ignores its action, and deals."""
        numbers = action_numbers(actions, self.num_envs)
        ended = self._simulator.states["over"]
        playing, waiting = np.flatnonzero(~ended), np.flatnonzero(ended)
        rewards, over = np.zeros(self.num_envs), np.zeros(self.num_envs, bool)
        rewards[playing], over[playing] = self._move(playing, numbers[playing], np.asarray(actions))
        endings: Info = {}
        if self._deals_at_once and over.any():
            endings, waiting = self._endings(over), np.flatnonzero(over)
        if len(waiting):
            self._start_next(waiting)
        observations, info = self._show()
        return observations, rewards, over, np.zeros(self.num_envs, bool), info | endings

    def action_masks(self) -> Array:
        """By game, 1 for each legal action; all zero in a game that is over."""
        return self._observe(self._simulator.all).action_mask

    def state(self) -> Array:
        """Each game's full-information vector."""
        return self._simulator.global_state(self._simulator.all)

    def render(self) -> Any:
        """A frame for each game. The window of the mode `human` shows the first."""
        simulator = self._simulator
        if self.render_mode in (None, "human"):
            return self._renderer.render(simulator, 0)
        return tuple(self._renderer.render(simulator, row) for row in range(self.num_envs))

    def close_extras(self, **kwargs: Any) -> None:
        if hasattr(self, "_renderer"):  # Gymnasium also closes one whose arguments were refused
            self._renderer.close()

    def _rows_to_reset(self, options: Any) -> Array:
        if not (isinstance(options, Mapping) and "reset_mask" in options):
            return self._simulator.all
        self._simulator.require_deal()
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
        observations = self._observation(rows, self._observe(rows))
        for i, row in enumerate(rows):
            last[row] = row_of(observations, i)
        masks = np.zeros((self.num_envs, len(self._game.actions)), np.int8)
        return {
            "final_obs": last,
            "_final_obs": over.copy(),
            "final_info": {"action_mask": masks, "_action_mask": over.copy()},
            "_final_info": over.copy(),
        }

    def _show(self) -> tuple[Any, Info]:
        if self.render_mode == "human":
            self.render()
        seen = self._observe(self._simulator.all)
        everywhere = np.ones(self.num_envs, bool)
        observations = self._observation(self._simulator.all, seen)
        return observations, {"action_mask": seen.action_mask, "_action_mask": everywhere}
