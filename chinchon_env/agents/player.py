"""Seating an agent in many games, whether or not it has a memory, and holding it to the rules."""

import copy
from collections.abc import Callable
from typing import Any, Protocol
from weakref import WeakValueDictionary

import numpy as np

from chinchon_env.errors import AgentError, InputError, NotAnAgentError, brief
from chinchon_env.simulator import Observations, Simulator
from chinchon_env.spec.game import Game
from chinchon_env.spec.info import game_of

from .protocol import Agent, action_number, action_numbers
from .resolve import AgentSource

Array = np.ndarray
RUNNER_EXTRAS = ("slot", "first")

_SEATED_BY: "WeakValueDictionary[int, AgentPlayer]" = WeakValueDictionary()
"""By the id of an agent with a memory, the player that last seated it."""


class Player(Protocol):
    """Whatever a `Runner` asks for moves: an agent, a learner or a person."""

    name: str
    has_memory: bool
    """If so, it is asked at forced moves too."""

    def act(self, simulator: Simulator, rows: Array, seen: Observations) -> Array:
        """Legal int64 actions for the seats to act in `rows`."""


class Inputs:
    """Makes the `obs` of an agent or a network: the vector, the mask, and the extras it names."""

    def __init__(self, game: Game, reader: Any) -> None:
        self.extras = game.extras_in(getattr(reader, "extras", ()), *RUNNER_EXTRAS)
        self._asked_in: Array | None = None

    def __call__(self, simulator: Simulator, rows: Array, seen: Observations) -> dict[str, Any]:
        """Call it once for each decision, or `first` will be wrong."""
        names = [name for name in self.extras if name not in RUNNER_EXTRAS]
        obs = {"observation": seen.observation, "action_mask": seen.action_mask}
        obs |= simulator.extras(names, rows, seen.seats)
        if "slot" in self.extras:
            obs["slot"] = rows * simulator.seats + seen.seats
        if "first" in self.extras:
            obs["first"] = self.mark_asked(simulator, rows, seen.seats)
        return obs

    def mark_asked(self, simulator: Simulator, rows: Array, seats: Array) -> Array:
        """Note that `seats` of the games `rows` are asked. Gives [n] bools: true where that is
        for the first time in the episode."""
        if self._asked_in is None:
            self._asked_in = np.zeros((len(simulator.all), simulator.seats), np.int64)
        episodes = simulator.states["starts"][rows]
        is_first = self._asked_in[rows, seats] != episodes
        self._asked_in[rows, seats] = episodes
        return is_first


class AgentPlayer:
    """One kind of agent, which makes the moves of any seats of a simulator.

    An agent has a memory if it asks for the extra `slot` or `first`, and still plays many games at
    once; or if it has a `reset` method. It is then made once for each seat of each game that it
    plays, reset before each episode, and given its seat's view.
    """

    def __init__(self, source: AgentSource, new_env: Callable[[], Any], *seeds: int) -> None:
        """`new_env` makes what a factory is shown: an idle game, never one in play."""
        self.name, self._source, self._new_env = source.name, source, new_env
        self._game = game_of(new_env())[0]
        self.reseed(*seeds)

    def reseed(self, *seeds: int) -> None:
        """Make the agents anew, with random numbers that `seeds` decide."""
        self._seeds = seeds
        self._agents: list[Agent] = []
        self._seated: dict[tuple[int, int], Any] = {}
        self._episode_of: dict[tuple[int, int], int] = {}
        self.agent = self._new_agent()
        self.has_memory, self.plays_alone = has_memory(self.agent), _has_reset(self.agent)
        try:
            self.inputs = Inputs(self._game, self.agent)
        except ValueError as error:
            raise InputError(f"agent {self.name!r}: {error}") from None

    def _new_agent(self) -> Agent:
        """One object never holds the memory of two players: if it is taken, a copy plays."""
        seed = np.random.SeedSequence([*self._seeds, len(self._agents)]).generate_state(1)[0]
        agent = self._source.make(self._new_env(), int(seed))
        if has_memory(agent):
            holder = _SEATED_BY.get(id(agent))
            if holder and any(agent is other for other in holder._agents):
                agent = self._copy_of(agent)
            _SEATED_BY[id(agent)] = self
        if self._source.details.get("kind") == "object":
            restart_generators(agent, int(seed))
        self._agents.append(agent)
        return agent

    def _copy_of(self, agent: Agent) -> Agent:
        try:
            return copy.deepcopy(agent)
        except Exception as error:
            raise NotAnAgentError(
                f"{self.name} has a memory, so each seat needs its own, and it cannot be copied "
                f"({error}): give a factory (env, seed) that makes a new one each time"
            ) from error

    def act(self, simulator: Simulator, rows: Array, seen: Observations) -> Array:
        """The agent's legal int64 actions in the games `rows`, given what their seats have `seen`.

        An agent that raises, or gives anything else, causes an `AgentError`.
        """
        obs = self.inputs(simulator, rows, seen)
        if self.plays_alone:
            places = enumerate(zip(rows.tolist(), seen.seats.tolist(), strict=True))
            answers = [self._act_alone(simulator, place, _rows(obs, i)) for i, place in places]
            actions = np.array(answers, np.int64)
        else:
            actions = self._act_together(simulator, rows, obs)
        if (i := simulator.first_illegal(rows, actions)) is not None:
            raise self._fault(simulator, rows[i], str(simulator.refusal(rows[i], actions[i])))
        return actions

    def _act_together(self, simulator: Simulator, rows: Array, obs: dict[str, Any]) -> Array:
        try:
            answer = self.agent.act(dict(obs))
        except Exception as error:
            row = rows[self._row_that_raises(obs)]
            raise self._fault(simulator, row, f"it raised {error!r}") from error
        is_column = getattr(answer, "shape", None) == (len(rows), 1)
        try:
            return action_numbers(answer[:, 0] if is_column else answer, len(rows))
        except (ValueError, TypeError):
            cause = f"it gave {brief(answer)} for {len(rows)} rows, not one integer a row"
            raise self._fault(simulator, rows[0], cause) from None

    def _row_that_raises(self, obs: dict[str, Any]) -> int:
        for i in range(len(obs["observation"])):
            try:
                self.agent.act(_rows(obs, slice(i, i + 1)))
            except Exception:
                return i
        return 0

    def _act_alone(self, simulator: Simulator, place: tuple[int, int], obs: dict[str, Any]) -> int:
        row, episode = place[0], int(simulator.states["starts"][place[0]])
        if place not in self._seated:
            self._seated[place] = self._new_agent() if self._seated else self.agent
        agent, obs["view"] = self._seated[place], simulator.view(*place)
        try:
            if self._episode_of.get(place) != episode:
                self._episode_of[place] = episode
                agent.reset()
            answer = agent.act(obs)
        except Exception as error:
            raise self._fault(simulator, row, f"it raised {error!r}") from error
        try:
            action = (
                simulator.game.action_id(answer)
                if isinstance(answer, str)
                else action_number(answer)
            )
        except ValueError:
            action = -1
        if action < 0:
            raise self._fault(simulator, row, str(simulator.refusal(row, answer)))
        return action

    def _fault(self, simulator: Simulator, row: int, cause: str) -> AgentError:
        state = simulator.state(row)
        return AgentError(
            f"agent {self.name!r} failed in seat {state.player} at move {state.moves + 1} of deal "
            f"{state.deals + 1}, seed {state.seed}, episode {state.episode}: {cause}"
        )


def has_memory(agent: Any) -> bool:
    """Whether `agent` has a `reset` method, or asks for the extra `slot` or `first`."""
    extras = getattr(agent, "extras", None) or ()
    return _has_reset(agent) or any(name in extras for name in RUNNER_EXTRAS)


def _has_reset(agent: Any) -> bool:
    return callable(getattr(agent, "reset", None))


def _rows(obs: dict[str, Any], which: int | slice) -> dict[str, Any]:
    """Copies, which show nothing of the other rows."""
    return {key: rows[which].copy() for key, rows in obs.items()}


def restart_generators(agent: Agent, seed: int) -> None:
    """Give `seed` to the NumPy generators among the attributes of `agent`, which takes none."""
    for number, value in enumerate(getattr(agent, "__dict__", {}).values()):
        if isinstance(value, np.random.Generator):
            value.bit_generator.state = type(value.bit_generator)([seed, number]).state
