"""One game as a PettingZoo AEC environment."""

import copy
from collections.abc import Mapping
from functools import partial
from operator import index
from typing import Any, Self

import numpy as np
from numpy import empty, int64, zeros  # a look-up in `np` at each decision would be felt
from pettingzoo import AECEnv

from chinchon_env.agents.player import AgentPlayer
from chinchon_env.agents.protocol import action_number, as_integer
from chinchon_env.agents.resolve import AgentSource
from chinchon_env.core.kernels import ILLEGAL
from chinchon_env.errors import InputError, no_episode
from chinchon_env.spec.game import Game, View
from chinchon_env.spec.options import Options

from .dealing import redeal
from .locking import exclusive, in_use
from .one_game import FLOAT32, INT8, Observation, OneGame


class CardGameEnv(OneGame, AECEnv):
    """What `env()` gives: one seat acts at a time.

    It makes the checks of PettingZoo's wrappers itself, at a fraction of their cost.
    """

    def __init__(self, game: Game, /, **settings: Any) -> None:
        super().__init__(game, **settings)
        self._clear("")  # Python reads attributes faster if the first instance has them all

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        """Begin an episode.

        Args:
            seed: begins that seed's first episode; None begins the next one.
            options: may hold `episode`, its number, and `deal`, the cards of its first deal.
        """
        self._begin(seed, options)
        if self.render_mode == "human":
            self.render()

    @exclusive
    def _begin(self, seed: int | None, options: Mapping[str, Any] | None) -> None:
        self._deal(seed, options)
        self._clear(self.possible_agents[self._simulator.states["player"][0]])
        if self._masks_in_info:
            self._inform()

    def _clear(self, to_act: str) -> None:
        self.agent_selection = to_act
        self.rewards, self._cumulative_rewards = self._unpaid.copy(), self._unpaid.copy()
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {agent: {} for agent in self.agents}
        self._skip_agent_selection = None

    def step(self, action: Any) -> None:
        """Make the move of `agent_selection`.

        Args:
            action: an integer, alone or in a one-element array or tensor. None for a seat that
                is terminated or truncated, which then leaves `agents`.
        """
        if self._is_busy:  # `exclusive`, written out here and in `observe` to spare a call
            raise in_use()
        self._is_busy = True
        try:
            if not self.agents:
                raise no_episode("step")
            agent = self.agent_selection
            if self.terminations[agent] or self.truncations[agent]:
                self._retire(action)
                return
            simulator, kernels = self._simulator, self._game.kernels
            number = index(action) if type(action) is int64 else action_number(action)
            seat = kernels.advance_one(simulator.states, simulator.logs, number, self._may_forfeit)
            if seat == ILLEGAL:
                raise simulator.refusal(0, as_integer(action))
            self._cumulative_rewards[agent] = 0.0  # a wrapper may have added to it, or to `rewards`
            if seat >= 0:
                self.agent_selection = self.possible_agents[seat]
                self.rewards = self._unpaid.copy()
            else:
                self.terminations = dict.fromkeys(self.agents, True)
            if seat < 0 or self._pays_deals:
                self.rewards = self._rewards()
                self._accumulate_rewards()
            if self._masks_in_info:
                self._inform()
        finally:
            self._is_busy = False
        if self.render_mode == "human":
            self.render()

    def _inform(self) -> None:
        """Put each seat's mask and extras into a new info."""
        simulator, seats = self._simulator, np.arange(len(self._seats))
        masks = zeros((len(seats), self._actions), INT8)
        masks[simulator.states["player"][0]] = simulator.masks(simulator.all)[0, : self._actions]
        rows = {"action_mask": masks, **simulator.extras(self._extras, 0 * seats, seats)}
        self.infos = {a: {key: rows[key][self._seats[a]] for key in rows} for a in self.agents}

    def _retire(self, action: Any) -> None:
        """No game can go on without a seat, so one that a wrapper stops takes the others along."""
        if action is None:
            self.truncations |= {a: True for a in self.agents if not self.terminations[a]}
        self._was_dead_step(action)

    def observe(self, agent: str) -> Any:
        """What a seat sees now, in fresh arrays.

        Args:
            agent: any seat's name.

        Returns:
            `observation`, float32 [size]; `action_mask`, int8 [actions], all zero unless that
            seat is to act; and any extras. With `mask="info"`, only the vector.
        """
        game, simulator, seat = self._game, self._simulator, self._seat_of(agent)
        observation, mask = zeros(game.observation.size, FLOAT32), empty(self._actions, INT8)
        obs: Observation = {"observation": observation, "action_mask": mask}
        if self._is_busy:
            raise in_use()
        self._is_busy = True
        try:
            game.kernels.observe_one(simulator.states, seat, observation, mask)
            for name in self._extras:
                obs[name] = simulator.extra(name, simulator.all, np.array([seat]))[0]
        finally:
            self._is_busy = False
        return observation if self._masks_in_info else obs

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """The observation, reward, terminated, truncated and info of `agent_selection`.

        Args:
            observe: if false, the observation is None.
        """
        try:
            agent = self.agent_selection
            reward, info = self._cumulative_rewards[agent], self.infos[agent]
            terminated, truncated = self.terminations[agent], self.truncations[agent]
        except KeyError:  # nothing is dealt, or the last seat has left
            raise no_episode("last") from None
        return self.observe(agent) if observe else None, reward, terminated, truncated, info

    @exclusive
    def state(self) -> np.ndarray:
        """Every hand, and the teams, counted from the seat to act: float32, in `state_space`."""
        return self._simulator.global_state(self._simulator.all)[0]

    @exclusive
    def view(self, agent: str) -> View:
        """What a seat knows, as plain JSON-ready data.

        Args:
            agent: any seat's name.
        """
        return self._simulator.view(0, self._seat_of(agent))

    def resample(self, agent: str, seed: int | None = None) -> Self:
        """A new game, the same to one seat, with all that it has not seen dealt afresh.

        Args:
            agent: the seat that is to act.
            seed: decides that deal and all later shuffles; None takes one from the system.
        """
        seat = self._seat_of(agent)
        if self._game.engine.redeal is None:
            raise InputError(f"{self._game.name} cannot be resampled")
        other = copy.deepcopy(self)
        state = other._simulator.state(0)
        if state.over or state.player != seat:
            raise InputError(f"resample is for the seat that is to act, and {agent} is not")
        redeal(other._simulator, seed)
        return other

    @exclusive
    def render(self) -> Any:
        """Text, a uint8 [height, width, 3] picture, or None after drawing in the window."""
        return self._renderer.render(self._simulator, 0)


def seat_agent(
    source: AgentSource, game: Game, options: Options, *seeds: int, **seating: Any
) -> AgentPlayer:
    """An agent, ready to play under these rules. The other arguments are `AgentPlayer`'s."""
    new_env = partial(CardGameEnv, game, **options.as_dict())
    return AgentPlayer(source, new_env, *seeds, **seating)
