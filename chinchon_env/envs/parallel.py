"""One game as a PettingZoo Parallel environment."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from chinchon_env.agents.protocol import action_number, as_integer
from chinchon_env.errors import ActionTypeError, IllegalActionError, brief, no_episode, unknown
from chinchon_env.spec.game import Game, View

from .locking import exclusive
from .one_game import FLOAT32, INT8, OneGame
from .tables import NO_ACTION, NOBODY, WAIT, AllSeats

Array = np.ndarray
ByAgent = dict[str, Any]


class ParallelGameEnv(AllSeats, OneGame, ParallelEnv):
    """What `parallel_env()` gives: every seat acts in every step, most of them with `wait`.

    Args:
        game: what is played.
        state_with_seat: if true, `state()` ends with a block `seat`, which says from which seat
            the rest is counted. A critic that values every seat from one state needs it.
        settings: those of `env()`.
    """

    _own_actions = (WAIT,)

    def __init__(self, game: Game, /, *, state_with_seat: bool = False, **settings: Any) -> None:
        super().__init__(game, **settings)
        self._ask_all_seats(state_with_seat)
        self.metadata["is_parallelizable"] = True
        self._kept_spare = super()._spare()
        self._unfinished = dict.fromkeys(self._seats, False)

    @exclusive
    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[ByAgent, ByAgent]:
        """Begin an episode, with the cards that the AEC game would have.

        Args:
            seed: begins that seed's first episode; None begins the next one.
            options: may hold `episode`, its number, and `deal`, the cards of its first deal.

        Returns:
            By agent, the observations and the infos.
        """
        self._deal(seed, options)
        return self._show()

    @exclusive
    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        """Take every seat's action. Of several that may run or stop, the first in turn does.

        If any action is illegal or missing, none is played, and the lowest such seat offends.

        Args:
            actions: by agent, an integer, alone or in a one-element array or tensor.

        Returns:
            By agent, the observations, rewards, terminations, truncations and infos.
        """
        if not self.agents:
            raise no_episode("step")
        simulator, move = self._simulator, np.empty(1, np.int64)
        if (seat := self._resolve(self._read(actions), self._may_forfeit, move)) != NOBODY:
            agent = self.possible_agents[seat]
            raise self._refusal(0, seat, as_integer(actions[agent]) if agent in actions else None)
        seat = self._game.kernels.advance_one(simulator.states, simulator.logs, move.item(), True)
        rewards = self._rewards() if seat < 0 or self._pays_deals else self._unpaid.copy()
        terminations = dict.fromkeys(self._seats, seat < 0)
        if seat < 0:
            self.agents = []
        observations, infos = self._show()
        return observations, rewards, terminations, self._unfinished.copy(), infos

    @exclusive
    def state(self) -> Array:
        """Every hand, and the teams, counted from the seat whose turn it is: float32."""
        return self._states()[0]

    @exclusive
    def view(self, agent: str) -> View:
        """What a seat knows, as in the AEC game: one that waits has no `legal` move.

        Args:
            agent: any seat's name.
        """
        seat = self._seat_of(agent)
        return self._position_of(seat).view(0, seat)

    @exclusive
    def render(self) -> Any:
        """Text, a uint8 [height, width, 3] picture, or None after drawing in the window."""
        return self._renderer.render(self._position_of(self.render_seat), 0)

    def _spare(self) -> Array:
        return self._kept_spare  # making one would take a fifth of a step

    def _read(self, actions: Any) -> Array:
        """[1, seats]."""
        if not isinstance(actions, dict) and not isinstance(actions, Mapping):  # the first is quick
            raise ActionTypeError(f"actions must be a dict by agent, not {brief(actions)}")
        for agent in actions:
            if agent not in self._seats:
                raise IllegalActionError(unknown("agent", agent, self._seats))
        numbers = [action_number(actions.get(agent, NO_ACTION)) for agent in self._seats]
        return np.array([numbers], np.int64)

    def _show(self) -> tuple[ByAgent, ByAgent]:
        seats = len(self._seats)
        vectors = np.empty((1, seats, self._game.observation.size), FLOAT32)
        masks = np.empty((1, seats, self._actions), INT8)
        self._write_tables(self._simulator.states, vectors, masks)
        observations: ByAgent = {}
        infos: ByAgent = {}
        for agent, seat in self._seats.items():
            observations[agent] = {"observation": vectors[0, seat], "action_mask": masks[0, seat]}
            infos[agent] = {}
        for name in self._extras:
            for obs, row in zip(observations.values(), self._extra_of_all(name)[0], strict=True):
                obs[name] = row
        if self.render_mode == "human":
            self._renderer.render(self._position_of(self.render_seat), 0)
        if self._masks_in_info:
            return {a: obs.pop("observation") for a, obs in observations.items()}, observations
        return observations, infos
