"""What an agent thinks of a decision."""

from typing import NamedTuple

import numpy as np

from chinchon_env import AgentError
from chinchon_env.agents.resolve import AgentSource
from chinchon_env.envs.aec import seat_agent
from chinchon_env.simulator import Simulator
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options


class Opinion(NamedTuple):
    choice: str
    """The action that the agent takes."""
    ranking: list[tuple[str, float | None]]
    """Every legal action and its probability, best first; or the choice alone, with none."""
    value: float | None
    """What it expects this deal to add to its reward."""


class Adviser:
    """An agent that is asked about the decisions at one table, and makes none of them.

    One that `has_memory` must be asked about each decision of a seat, in order.
    """

    def __init__(self, source: AgentSource, game: Game, options: Options, seed: int = 0) -> None:
        self.name, self._player = source.name, seat_agent(source, game, options, seed)
        self.has_memory = self._player.has_memory

    def opinion(self, simulator: Simulator) -> Opinion:
        names, seen = simulator.game.actions, simulator.observe(simulator.all)
        obs = {"observation": seen.observation.copy(), "action_mask": seen.action_mask.copy()}
        choice = int(self._player.act(simulator, simulator.all, seen)[0])
        probs, value = self._ask("probs", obs, len(names)), self._ask("value", obs, 1)
        ranking: list[tuple[str, float | None]] = [(names[choice], None)]
        if probs is not None:
            order = sorted(
                simulator.legal(0), key=lambda action: (-probs[action], action != choice)
            )
            ranking = [(names[action], probs[action]) for action in order]
        return Opinion(names[choice], ranking, None if value is None else value[0])

    def _ask(self, method: str, obs: dict[str, np.ndarray], size: int) -> list[float] | None:
        """An optional method's answer. A second look at a decision would upset a memory."""
        if self.has_memory or not callable(function := getattr(self._player.agent, method, None)):
            return None
        try:
            numbers = np.asarray(function(obs), float).reshape(size)
        except Exception as error:
            raise AgentError(f"{method}(obs) of agent {self.name!r} failed: {error!r}") from error
        if not np.isfinite(numbers).all():
            raise AgentError(f"{method}(obs) of agent {self.name!r} is not finite")
        return numbers.tolist()
