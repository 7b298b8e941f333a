"""Seating agents so that playing a deal again teaches them nothing about it."""

import copy
from contextlib import suppress
from dataclasses import replace
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from chinchon_env.agents.player import AgentPlayer, has_memory, restart_generators
from chinchon_env.agents.protocol import Agent
from chinchon_env.agents.resolve import AgentSource
from chinchon_env.agents.runner import Runner
from chinchon_env.envs.aec import CardGameEnv, seat_agent
from chinchon_env.errors import NotAnAgentError
from chinchon_env.simulator import Observations, Simulator
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options

from ..search.agent import Search
from ..seeds import MONITORING

Array = np.ndarray

_SEATED: "WeakValueDictionary[int, Agent]" = WeakValueDictionary()
"""By their ids, the agents that factories have made for an evaluation."""


class IsolatedPlayer:
    """One kind of agent, with an instance of its own for each seat of each replay of the deals.

    So an instance meets a deal once, from one seat. It is never given an instance that has played
    elsewhere: where the source has only one object, copies play, and the object itself does not.

    Args:
        source: the agent.
        game: the game.
        options: its rules.
        seed: of the instances' random numbers.
        replays: for each of the simulator's games, which replay of its deal it is. The caller
            keeps it up to date.
    """

    has_memory = True

    def __init__(
        self, source: AgentSource, game: Game, options: Options, seed: int, replays: Array
    ) -> None:
        self.name, self._source, self._replays = source.name, source, replays
        self._game, self._options, self._seed = game, options, seed
        env = CardGameEnv(game, **options.as_dict())
        self._is_one_object = source.make(env, 0) is source.make(env, 0)
        self._players: dict[int, AgentPlayer] = {}

    def act(self, simulator: Simulator, rows: Array, seen: Observations) -> Array:
        """Legal int64 actions for the seats to act in `rows`, each from its own instance."""
        places = self._replays[rows] * simulator.seats + seen.seats
        actions = np.empty(len(rows), np.int64)
        for place in np.unique(places).tolist():
            if place not in self._players:
                source = replace(self._source, make=self._unused_agent)
                self._players[place] = seat_agent(
                    source, self._game, self._options, self._seed, place
                )
            own = places == place
            part = Observations(*(array[own] for array in seen))
            actions[own] = self._players[place].act(simulator, rows[own], part)
        return actions

    def _unused_agent(self, env: Any, seed: int) -> Agent:
        agent = self._source.make(env, seed)
        if self._is_one_object:
            try:
                twin = copy.deepcopy(agent)
            except Exception as error:
                raise self._refusal(
                    f"it is one object, which cannot be copied ({error})"
                ) from error
            if twin is agent:
                raise self._refusal("it is one object, which is its own copy")
            restart_generators(twin, seed)
            return twin
        if _SEATED.get(id(agent)) is agent:
            raise self._refusal("its factory gave an object that has already played")
        with suppress(TypeError):  # a class with __slots__ may allow no weak reference
            _SEATED[id(agent)] = agent
        return agent

    def _refusal(self, cause: str) -> NotAnAgentError:
        return NotAnAgentError(
            f"agent {self.name!r} needs an instance for each seat, so that none sees two hands of "
            f"a deal, but {cause}: give a factory (env, seed) that makes a new one each time"
        )


def seat_fairly(
    source: AgentSource, game: Game, options: Options, seed: int, replays: Array
) -> tuple[AgentPlayer | IsolatedPlayer, bool]:
    """Seat an agent for deals that are played several times. The arguments are `IsolatedPlayer`'s.

    Returns:
        The player, and whether its agent plays one game at a time. Our own baselines and
        memoryless policies keep nothing of what they see, so one instance takes all their seats.
    """
    player = seat_agent(source, game, options, seed)
    agent = player.agent
    is_ours = type(agent).__module__.startswith(("chinchon_env.", "chinchon_training."))
    is_ours &= not (source.is_users and isinstance(agent, Search))  # it may run a user's parts
    if is_ours and not has_memory(agent) and "act" not in vars(agent):
        return player, False
    return IsolatedPlayer(source, game, options, seed, replays), player.plays_alone


def try_agent(source: AgentSource, game: Game, options: Options) -> None:
    """Raise now what `source` would raise at its first move of `game` under `options`.

    The instance that is tried is thrown away, and the deal is none that is scored.
    """
    player, _ = seat_fairly(source, game, options, 0, np.zeros(1, np.int64))
    if source.details.get("kind") != "baseline":  # one move of a search can take minutes
        simulator = Simulator(game, [options], 1)
        simulator.start(simulator.all, 0, MONITORING - 1)
        Runner(simulator, [player], skip_forced=False).turn(simulator.all)
