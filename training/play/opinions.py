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

from ..search.agent import Search
from .review import Cost

_SEED = 0  # of the agent and of its belief, so that an opinion repeats
_TIE = 1e-4  # probabilities differ by less than this between one row and a batch
_GUESSES, _TELLING = 3, 0.05  # the most cards named for a seat, and the least gain worth naming


class Opinion(NamedTuple):
    ranking: dict[str, float | None]
    """Each legal action's probability, best first. An agent without `probs` has just its choice."""
    value: str
    """What it expects this deal to add to its reward, rounded for print; or empty."""
    guesses: dict[str, list[tuple[str, str, str]]]
    """By seat: a card, and the percentage that the seat holds it, by the belief and by chance."""
    cost: Cost | None = None
    """Of the move that was played, if there was a choice and the agent is a search."""

    def agrees_with(self, action: str) -> bool:
        """Whether no move is likelier than `action`. What the agent happens to draw is ignored."""
        best, given = next(iter(self.ranking.values())), self.ranking.get(action)
        if best is None or given is None:
            return action in self.ranking
        return best - given <= _TIE * best


class Adviser:
    """An agent that is asked about the decisions at one table, and makes none of them.

    One that `has_memory` must be asked about each decision of a seat, in order. With a
    `seat`, a replay asks it about that seat alone.
    """

    def __init__(
        self, source: AgentSource, game: Game, options: Options, seat: int | None = None
    ) -> None:
        self.seat, self.name = seat, source.name
        self._player = seat_agent(source, game, options, _SEED)
        self.has_memory, self._is_users = self._player.has_memory, source.is_users
        self._inputs = Inputs(self._player.env, self._player.agent)  # its own tell `first` once

    def opinion(self, simulator: Simulator, played: int | None = None) -> Opinion:
        """What it would do at a simulator's one table, and what the action `played` there cost."""
        names, seen = simulator.game.actions, simulator.observe(simulator.all)
        obs = self._inputs(simulator, simulator.all, seen)
        probs, value = self._ask("probs", obs, obs["action_mask"].size), self._ask("value", obs, 1)
        if isinstance(self._player.agent, Search) and probs:
            choice = int(np.argmax(probs))  # `act` would search again
            cost = self._cost(self._player.agent, obs, played, choice)
        else:
            choice, cost = int(self._player.act(simulator, simulator.all, seen)[0]), None
        ranking: dict[str, float | None] = {names[choice]: None}
        if probs is not None:
            order = sorted(simulator.legal(0), key=lambda a: (-probs[a], a != choice))
            ranking = {names[action]: probs[action] for action in order}
        return Opinion(
            ranking, f"{value[0]:+z.2f}" if value else "", self._guesses(simulator, obs), cost
        )

    def _cost(
        self, search: Search, obs: dict[str, np.ndarray], played: int | None, best: int
    ) -> Cost | None:
        """Of the move `played`, if there was a choice. The policy then remembers this decision."""
        cost = None
        if played is not None and obs["action_mask"].sum() > 1:
            cost = Cost(0, 0) if played == best else Cost(*search.cost(obs, played, best))
        if self.has_memory:
            search.policy.act(obs)
        return cost

    def _guesses(self, simulator: Simulator, obs: dict[str, np.ndarray]) -> dict[str, Any]:
        belief = None if self._is_users else getattr(self._player.agent, "belief", None)
        if belief is None or not hasattr(belief, "probs"):
            return {}
        state = simulator.state(0)
        after = ((state.player + steps) % state.seats for steps in range(1, state.seats))
        others = [seat for seat in after if not state.absent >> seat & 1]
        if simulator.game.house:
            obs = obs | {"house": simulator.extra("house", simulator.all, np.array([state.player]))}
        believed, by_chance = (belief.probs(obs, seed=_SEED, uniform=u)[0] for u in (False, True))
        return {
            seat_name(seat): [
                (belief.cards[card], f"{likely[card]:.0%}", f"{uniform[card]:.0%}")
                for card in np.argsort(uniform - likely)[:_GUESSES]
                if likely[card] - uniform[card] >= _TELLING
            ]
            for seat, likely, uniform in zip(others, believed, by_chance, strict=False)
        }

    def _ask(self, method: str, obs: dict[str, np.ndarray], size: int) -> list[float] | None:
        """The answer of an optional method, from an agent that a second look cannot upset."""
        agent = self._player.agent
        if self._player.plays_alone or not callable(getattr(agent, method, None)):
            return None
        if self.has_memory and self._is_users:  # ours remember only in `act`, but a user's may not
            try:
                agent = copy.deepcopy(agent)
            except Exception:
                return None
        try:
            numbers = np.asarray(getattr(agent, method)(copy.deepcopy(obs)), float).reshape(size)
        except Exception as error:
            raise AgentError(f"{method}(obs) of agent {self.name!r} failed: {error!r}") from error
        if not np.isfinite(numbers).all():
            raise AgentError(f"{method}(obs) of agent {self.name!r} is not finite")
        return numbers.tolist()
