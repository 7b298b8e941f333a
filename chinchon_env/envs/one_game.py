"""What PettingZoo's two interfaces share: one game, its seats' names and spaces, and its deals."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from chinchon_env.errors import InputError, unknown
from chinchon_env.simulator import Simulator, pays_deals
from chinchon_env.spec import checks
from chinchon_env.spec.game import Game
from chinchon_env.spec.info import GameInfo

from .dealing import begin, checked_seed
from .locking import exclusive
from .rendering import RENDER_FPS, RENDER_MODES, Renderer

Observation = dict[str, np.ndarray]
FLOAT32, INT8 = np.dtype(np.float32), np.dtype(np.int8)


class OneGame(GameInfo):
    """One game whose seats are the agents `player_0`, `player_1` and so on.

    Args:
        game: what is played.
        render_mode: None, "ansi", "rgb_array" or "human".
        render_seat: the seat whose knowledge is rendered; None shows every hand.
        illegal: what an illegal action does: "raise", or "forfeit" the episode.
        extras: the names of inputs to put in each observation, such as "history".
        mask: "observation", or "info". With "info" the observation is the plain vector, and the
            mask and any extras are in the agent's info.
        rewards: "final", or "deal" to pay the change in each seat's potential when a deal ends.
        rules: the game's options.
    """

    _own_actions: tuple[str, ...] = ()
    """Actions that the interface adds after the game's."""

    def __init__(
        self,
        game: Game,
        /,
        *,
        render_mode: str | None = None,
        render_seat: int | None = None,
        illegal: str = "raise",
        extras: Sequence[str] = (),
        mask: str = "observation",
        rewards: str = "final",
        **rules: Any,
    ) -> None:
        options = game.options.of(rules)
        super().__init__(game, options)
        self._renderer = Renderer(game, options, render_mode, render_seat)
        self.render_mode, self.render_seat = self._renderer.mode, self._renderer.seat
        self._may_forfeit = checks.one_of("illegal", illegal, ("raise", "forfeit")) == "forfeit"
        self._extras = game.extras_in(extras, self._options)
        self._masks_in_info = checks.one_of("mask", mask, ("observation", "info")) == "info"
        self._pays_deals = pays_deals(rewards)
        self._simulator, self._is_busy = Simulator(game, [options], 1), False

        self.metadata = {
            "name": game.version,
            "render_modes": list(RENDER_MODES),
            "render_fps": RENDER_FPS,
            "is_parallelizable": False,
        }
        self.possible_agents = [f"player_{seat}" for seat in range(options.seats)]
        self.agents: list[str] = []
        self._unpaid = dict.fromkeys(self.possible_agents, 0.0)
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self._actions = len(game.actions) + len(self._own_actions)
        self.state_space = game.state.space()
        self.action_spaces = {agent: spaces.Discrete(self._actions) for agent in self._seats}
        self.observation_spaces = {agent: self._new_space() for agent in self._seats}

    def _new_space(self) -> spaces.Space:
        if self._masks_in_info:
            return self._game.observation.space()
        return spaces.Dict(
            observation=self._game.observation.space(),
            action_mask=spaces.Box(0, 1, (self._actions,), np.int8),
            **{name: self.extra_spaces[name] for name in self._extras},
        )

    @exclusive
    def __getstate__(self) -> dict[str, Any]:
        snapshot = self._simulator.select(self._simulator.all)  # the copying itself comes later
        return vars(self) | {"_simulator": snapshot, "_is_busy": False}

    def observation_space(self, agent: str) -> spaces.Space:
        """The `Dict` of `observation`, `action_mask` and any extras; with `mask="info"`, a `Box`.

        Args:
            agent: a seat's name, such as "player_0".
        """
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        """The `Discrete` space of all actions, legal now or not.

        Args:
            agent: a seat's name, such as "player_0".
        """
        return self.action_spaces[agent]

    def close(self) -> None:
        """Close the window, if the mode `human` has opened one."""
        self._renderer.close()

    def _deal(self, seed: int | None, options: Mapping[str, Any] | None) -> None:
        begin(self._simulator, self._simulator.all, [checked_seed(seed)], options or None)
        self.agents = self.possible_agents.copy()

    def _rewards(self) -> dict[str, float]:
        simulator = self._simulator
        rewards = simulator.pay(simulator.all) if self._pays_deals else simulator.states["rewards"]
        return dict(zip(self.possible_agents, rewards[0].tolist(), strict=False))

    def _seat_of(self, agent: str) -> int:
        if not self.agents:
            self._simulator.require_deal()
        try:
            return self._seats[agent]
        except (KeyError, TypeError):
            raise InputError(unknown("agent", agent, self._seats)) from None
