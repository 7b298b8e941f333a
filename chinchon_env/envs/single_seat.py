"""One seat of one game, against agents, as a Gymnasium environment."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np

from chinchon_env.agents.protocol import action_number
from chinchon_env.errors import no_episode
from chinchon_env.spec.game import View
from chinchon_env.spec.info import GameInfo
from chinchon_env.spec.registry import find_game

from .dealing import checked_seed
from .rendering import RENDER_FPS, RENDER_MODES, Renderer
from .versus import Versus, row_of

Array = np.ndarray
Info = dict[str, Any]


class Seat(GameInfo, gymnasium.Env):
    """The learner's seat at one game: alone, or among the `envs` of a vector environment."""

    metadata = {"render_modes": list(RENDER_MODES), "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(
        self, versus: Versus, row: int, renderer: Renderer, spaces: Sequence[gymnasium.Space]
    ) -> None:
        super().__init__(versus.simulator.game, versus.simulator.options[0])
        self._versus, self._row, self._rows = versus, row, np.array([row])
        self._renderer, self.render_mode = renderer, renderer.mode
        self.observation_space, self.action_space, self.state_space = spaces

    @property
    def seat(self) -> int:
        """The learner's seat in this episode."""
        self._versus.simulator.require_deal()
        return int(self._versus.seats[self._row])

    @property
    def lineup(self) -> Array:
        """[seats]: the place in this episode's `opponents` of each player; -1 for the learner."""
        with self._versus.lock:
            self._versus.simulator.require_deal()
            return self._versus.opponents.lineup[self._row].copy()

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        """Begin an episode, and play it up to the learner's first decision.

        Args:
            seed: begins that seed's first episode; None begins the next one.
            options: may hold `episode`, its number, and `deal`, the cards of its first deal.

        Returns:
            The observation, and an info that holds `action_mask`.
        """
        versus = self._versus
        with versus.lock:
            if len(versus.seats) > 1:  # the first deal is for all the games together
                versus.simulator.require_deal()
            versus.start(self._rows, [checked_seed(seed)], options)
            self._seed_generator(seed)
            return self._show()

    def step(self, action: Any) -> tuple[Any, float, bool, bool, Info]:
        """Make the learner's move, and the opponents' up to its next decision or the end.

        Args:
            action: an integer, alone or in a one-element array or tensor.

        Returns:
            The observation, the reward, terminated, truncated (never), and the info.
        """
        versus = self._versus
        with versus.lock:
            if versus.ended[self._row]:
                raise no_episode("step")
            rewards, over = versus.move(self._rows, np.array([action_number(action)], np.int64))
            observation, info = self._show()
        return observation, float(rewards[0]), bool(over[0]), False, info

    def set_opponents(self, opponents: Any) -> None:
        """Change who plays the other seats, in the episodes that begin from now on.

        Args:
            opponents: as when the environment was made. If it is refused, nothing changes.
        """
        with self._versus.lock:
            self._versus.opponents.replace(self._rows, opponents)

    def action_masks(self) -> Array:
        """[actions] int8: 1 for each legal action; all zero once the episode is over."""
        with self._versus.lock:
            return self._versus.observe(self._rows)[1][0]

    def view(self) -> View:
        """What the learner knows, as plain JSON-ready data."""
        with self._versus.lock:
            view = self._versus.simulator.view(self._row, self.seat)
            return view | {
                "legal": [self._game.actions[a] for a in self.action_masks().nonzero()[0]]
            }

    def state(self) -> Array:
        """Every hand, and the teams, counted from the seat to act: float32, in `state_space`."""
        with self._versus.lock:
            return self._versus.simulator.global_state(self._rows)[0]

    def render(self) -> Any:
        """Text, a uint8 [height, width, 3] picture, or None after drawing in the window."""
        with self._versus.lock:
            return self._renderer.render(self._versus.simulator, self._row)

    def close(self) -> None:
        """Close the window, if the mode `human` has opened one."""
        self._renderer.close()

    def _seed_generator(self, given: Any) -> None:
        """After a reset, give `np_random` the game's seed if that is a new one."""
        state = self._versus.simulator.states[self._row]
        if given is not None or not state["is_seeded"]:
            super().reset(seed=int(state["seed"]))

    def _show(self) -> tuple[Any, Info]:
        if self.render_mode == "human":
            self.render()
        observations, masks = self._versus.observe(self._rows)
        return row_of(observations, 0), {"action_mask": masks[0]}


class SingleSeatEnv(Seat):
    """What `gymnasium.make` gives.

    Args:
        game: "chinchon" or "sasaki".
        opponents: an agent in any form that `load_agent` takes, an object, a factory
            `(env, seed)`, or a list of these, from which every other seat draws each episode.
        seat: the learner's; None draws it anew each episode.
        illegal: what an illegal action does: "forfeit" the episode, or "raise".
        extras: the names of inputs, such as "history". With any, the observation is a dict.
        rewards: "final", or "deal" to pay the change in the learner's potential when a deal ends.
        render_mode: None, "ansi", "rgb_array" or "human".
        render_seat: the seat whose knowledge is rendered; None shows every hand.
        rules: the game's options.
    """

    def __init__(
        self,
        game: str,
        *,
        opponents: Any = "greedy",
        seat: int | None = None,
        illegal: str = "forfeit",
        extras: Sequence[str] = (),
        rewards: str = "final",
        render_mode: str | None = None,
        render_seat: int | None = None,
        **rules: Any,
    ) -> None:
        found = find_game(game)
        options = found.options.of(rules)
        renderer = Renderer(found, options, render_mode, render_seat)
        versus = Versus(found, options, 1, opponents, seat, illegal, extras, rewards)
        actions = gymnasium.spaces.Discrete(len(found.actions))
        spaces = versus.observation_space(), actions, found.state.space()
        super().__init__(versus, 0, renderer, spaces)
