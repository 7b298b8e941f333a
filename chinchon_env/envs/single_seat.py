"""One seat of one game, against agents, as a Gymnasium environment."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np

from chinchon_env.agents.protocol import action_number
from chinchon_env.spec import checks
from chinchon_env.spec.game import View

from .batch import seeds_for
from .rendering import RENDER_FPS, RENDER_MODES, Renderer
from .versus import Versus, row_of

Array = np.ndarray
Info = dict[str, Any]


class SingleSeatEnv(Versus, gymnasium.Env):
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
        extras: Sequence[str] = (),
        render_mode: str | None = None,
        render_seat: int | None = None,
        **rules: Any,
    ) -> None:
        super().__init__(game, 1, opponents, seat, illegal, extras, rules)
        self._renderer = Renderer(self._game, self._options, render_mode, render_seat)
        self.render_mode = render_mode
        self.observation_space = self._single_space()
        self.action_space = gymnasium.spaces.Discrete(len(self._game.actions))
        self.state_space = self._game.state.space()

    @property
    def seat(self) -> int:
        """The learner's seat in this episode."""
        self._simulator.require_deal()
        return int(self._seats[0])

    @property
    def lineup(self) -> Array:
        """By seat, the place in `opponents` of whoever plays it; -1 for the learner."""
        self._simulator.require_deal()
        return self._runner.lineup[0].copy()

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        """Begin the next episode, or a seed's first. `options` may hold `episode` and `deal`."""
        if seed is None and self._simulator.is_dealt:
            self._start(self._simulator.all, None, options)
        else:
            seed = checks.seed_or_entropy(seed)
            self._start(self._simulator.all, seeds_for(seed, 1), options)
        super().reset(seed=seed)
        return self._show()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        """Make the learner's move, and the opponents' up to its next decision or the end."""
        simulator = self._simulator
        if simulator.states["over"][0]:
            raise RuntimeError("no episode is under way: call reset() before step()")
        number = action_number(action)
        given = [action if number < 0 else number]
        rewards, over = self._move(simulator.all, np.array([number], np.int64), given)
        observation, info = self._show()
        return observation, float(rewards[0]), bool(over[0]), False, info

    def action_masks(self) -> Array:
        """1 for each legal action; all zero once the episode is over."""
        return self._observe(self._simulator.all).action_mask[0]

    def view(self) -> View:
        """What the learner knows, as plain JSON-ready data."""
        return self._simulator.view(0, self.seat)

    def state(self) -> Array:
        """Every hand, and the teams, relative to the seat that is to act."""
        return self._simulator.global_state(self._simulator.all)[0]

    def render(self) -> Any:
        return self._renderer.render(self._simulator, 0)

    def close(self) -> None:
        self._renderer.close()

    def _show(self) -> tuple[Any, Info]:
        if self.render_mode == "human":
            self.render()
        seen = self._observe(self._simulator.all)
        observation = row_of(self._observation(self._simulator.all, seen), 0)
        return observation, {"action_mask": seen.action_mask[0]}
