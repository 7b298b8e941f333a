"""What an agent thinks of a decision."""

import copy
from typing import Any, NamedTuple

import numpy as np

from chinchon_env import AgentError
from chinchon_env.agents.player import Inputs
from chinchon_env.agents.resolve import AgentSource
from chinchon_env.display.scene import seat_name
from chinchon_env.envs.aec import seat_agent
from chinchon_env.simulator import Simulator
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options

_TIE = 1e-4  # probabilities differ by less than this between one row and a batch
_GUESSES, _TELLING = 4, 0.05  # the most cards named for a seat, and the least gain worth naming


class Opinion(NamedTuple):
    choice: str
    """The action that the agent takes."""
    ranking: list[tuple[str, float | None]]
    """Every legal action and its probability, best first; or the choice alone, with none."""
    value: float | None
    """What it expects this deal to add to its reward."""
    guesses: tuple[str, ...] = ()
    """For each other seat, the cards that its belief most favours over uniform dealing."""

    def agrees_with(self, action: str) -> bool:
        """Whether `action` is its choice, or is as likely as its choice."""
        chosen, given = (dict(self.ranking).get(move) for move in (self.choice, action))
        if chosen is None or given is None:
            return action == self.choice
        return abs(chosen - given) <= _TIE * chosen


class Adviser:
    """An agent that is asked about the decisions at one table, and makes none of them.

    One that `has_memory` must be asked about each decision of a seat, in order.
    """

    def __init__(self, source: AgentSource, game: Game, options: Options, seed: int = 0) -> None:
        self.name, self._player = source.name, seat_agent(source, game, options, seed)
        self.has_memory, self._is_users = self._player.has_memory, source.is_users
        self._inputs = Inputs(game, self._player.agent)  # the player's own tell `first` only once

    def opinion(self, simulator: Simulator) -> Opinion:
        """What it would do in the seat that is to act at a simulator's one table."""
        names, seen = simulator.game.actions, simulator.observe(simulator.all)
        obs = self._inputs(simulator, simulator.all, seen)
        probs, value = self._ask("probs", obs, len(names)), self._ask("value", obs, 1)
        choice = int(self._player.act(simulator, simulator.all, seen)[0])
        ranking: list[tuple[str, float | None]] = [(names[choice], None)]
        if probs is not None:
            order = sorted(
                simulator.legal(0), key=lambda action: (-probs[action], action != choice)
            )
            ranking = [(names[action], probs[action]) for action in order]
        expected = None if value is None else value[0]
        return Opinion(names[choice], ranking, expected, self._guesses(simulator, obs))

    def _guesses(self, simulator: Simulator, obs: dict[str, np.ndarray]) -> tuple[str, ...]:
        belief = None if self._is_users else getattr(self._player.agent, "belief", None)
        if belief is None or not hasattr(belief, "probs"):
            return ()
        state, lines = simulator.state(0), []
        after = ((state.player + steps) % state.seats for steps in range(1, state.seats))
        if simulator.game.house:
            obs = obs | {"house": simulator.extra("house", simulator.all, np.array([state.player]))}
        believed, by_chance = (belief.probs(obs, uniform=uniform)[0] for uniform in (False, True))
        others = [seat for seat in after if not state.absent >> seat & 1]
        for seat, likely, uniform in zip(others, believed, by_chance, strict=False):
            cards = [
                f"{belief.cards[card]} {likely[card]:.0%} ({uniform[card]:.0%})"
                for card in np.argsort(uniform - likely)[:_GUESSES]
                if likely[card] - uniform[card] >= _TELLING
            ]
            lines += [f"{seat_name(seat)}: {', '.join(cards)}"] if cards else []
        return tuple(lines)

    def _ask(self, method: str, obs: dict[str, np.ndarray], size: int) -> list[float] | None:
        """An optional method's answer."""
        has_method = callable(getattr(self._player.agent, method, None))
        if not has_method or (agent := self._agent_to_ask()) is None:
            return None
        try:
            numbers = np.asarray(getattr(agent, method)(copy.deepcopy(obs)), float).reshape(size)
        except Exception as error:
            raise AgentError(f"{method}(obs) of agent {self.name!r} failed: {error!r}") from error
        if not np.isfinite(numbers).all():
            raise AgentError(f"{method}(obs) of agent {self.name!r} is not finite")
        return numbers.tolist()

    def _agent_to_ask(self) -> Any:
        """One that a second look at a decision cannot upset.

        Only `act` moves a trained agent's memory on. Of a user's memory we know no such thing.
        """
        if self._player.plays_alone:
            return None
        if not (self.has_memory and self._is_users):
            return self._player.agent
        try:
            return copy.deepcopy(self._player.agent)
        except Exception:
            return None
