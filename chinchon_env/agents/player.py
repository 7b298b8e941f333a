"""Seating an agent in many games, whether or not it has a memory, and holding it to the rules."""

import copy
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Protocol
from weakref import WeakValueDictionary

import numpy as np

from chinchon_env.errors import AgentError, InputError, NotAnAgentError, brief
from chinchon_env.simulator import Observations, Simulator
from chinchon_env.spec.info import game_of

from .awaiting import awaited
from .protocol import Agent, action_number, action_numbers, is_stateless
from .resolve import AgentSource

Array = np.ndarray
Obs = dict[str, Any]
RUNNER_EXTRAS = ("slot", "first")

_SEATED_BY: "WeakValueDictionary[int, AgentPlayer]" = WeakValueDictionary()
"""By the id of an agent with a memory, the player that last seated it."""


class Player(Protocol):
    """Whatever a `Runner` asks for moves: an agent, a learner or a person."""

    name: str
    has_memory: bool
    """If so, it is asked at forced moves too."""
    is_watchful: bool
    """If so, it could learn something from when, and with which other games, it is asked."""

    def act(self, simulator: Simulator, rows: Array, seen: Observations) -> Array:
        """Legal int64 actions for the seats to act in `rows`."""


class Inputs:
    """Makes the `obs` of an agent or a network: the vector, the mask, and the extras it names.

    `env` gives the rules. A reader that `waits` gets the masks of the Parallel API, in
    which `wait` is never legal.
    """

    def __init__(self, env: Any, reader: Any) -> None:
        game, options = game_of(env)
        self.extras = game.extras_in(getattr(reader, "extras", ()), options, *RUNNER_EXTRAS)
        self.waits = bool(getattr(reader, "waits", False))
        self._asked_in: Array | None = None

    def __call__(self, simulator: Simulator, rows: Array, seen: Observations) -> Obs:
        """Call it once for each decision, or `first` will be wrong."""
        names = [name for name in self.extras if name not in RUNNER_EXTRAS]
        masks = np.pad(seen.action_mask, [(0, 0), (0, 1)]) if self.waits else seen.action_mask
        obs = {"observation": seen.observation, "action_mask": masks}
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
    once; or if it has a `reset` method. It then `plays_alone`: it is made once for each seat of
    each game, reset before each episode, and given its seat's view.

    Args:
        source: the agent.
        new_env: makes what a factory is shown: an idle game, never one in play.
        seeds: of the instances' random numbers.
        replays: where each deal is played in so many games in a row, each seat of each of those
            gets an instance of its own, unless the agent is stateless.
        lockstep: whether an offer that is declined in secret puts its game a turn behind the
            others. An agent with a memory then gets an instance for each seat of each game too.
    """

    def __init__(
        self,
        source: AgentSource,
        new_env: Callable[[], Any],
        *seeds: int,
        replays: int = 0,
        lockstep: bool = False,
    ) -> None:
        self.name, self._source, self._new_env = source.name, source, new_env
        self.env, self._replays, self._lockstep = new_env(), replays, lockstep
        self.reseed(*seeds)

    def reseed(self, *seeds: int) -> None:
        """Make the agents anew, with random numbers that `seeds` decide."""
        self._seeds = seeds
        self._made: list[Agent] = []
        self._by_place: dict[int, Agent] = {}
        self.agent = agent = self._new_agent(0)
        self.has_memory, self.plays_alone = _has_memory(agent), has_reset(agent)
        may_notice = not (self.plays_alone or is_stateless(agent))
        is_watchful = may_notice and bool(self._replays or self.has_memory)
        self._is_apart = self.plays_alone or (is_watchful and bool(self._replays or self._lockstep))
        self.is_watchful = is_watchful and not self._lockstep  # one seat has nothing to watch
        try:
            self.inputs = Inputs(self.env, agent)
        except InputError as error:
            raise InputError(f"agent {self.name!r}: {error}") from None

    def _new_agent(self, number: int) -> Agent:
        """One object never holds the memory of two players: if it is taken, a copy plays."""
        seed = int(np.random.SeedSequence([*self._seeds, number]).generate_state(1)[0])
        agent = self._source.make(self._new_env(), seed)
        if _has_memory(agent):
            holder = _SEATED_BY.get(id(agent))
            if holder and any(agent is other for other in holder._made):
                agent = copy_of(agent, self.name)
            _SEATED_BY[id(agent)] = self
        if self._source.kind == "object":
            restart_generators(agent, seed)
        self._made.append(agent)
        return agent

    def act(self, simulator: Simulator, rows: Array, seen: Observations) -> Array:
        """The agent's legal int64 actions in the games `rows`, given what their seats have `seen`.

        An agent that raises, or gives anything else, causes an `AgentError`.
        """
        obs = self.inputs(simulator, rows, seen)
        if self._is_apart:
            actions = self._act_apart(simulator, rows, seen.seats, obs)
        else:
            actions = self._act_together(self.agent, simulator, rows, obs)
        if (i := simulator.first_illegal(rows, actions)) is not None:
            raise self._fault(simulator, rows[i], str(simulator.refusal(rows[i], actions[i])))
        return actions

    def figures(self) -> dict[str, float]:
        """The sums of the `figures()` of the instances that have played, if they have any."""
        sums: dict[str, float] = {}
        instances = self._by_place.values() if self._is_apart else [self.agent]
        for agent in instances if has_figures(self.agent) else ():
            try:
                given = _answer(agent.figures())  # type: ignore[attr-defined]
                own = {name: np.asarray(value).item() for name, value in given.items()}
            except Exception as error:
                raise AgentError(f"agent {self.name!r}: figures() failed: {error!r}") from error
            if not all(isinstance(name, str) and _is_number(own[name]) for name in own):
                cause = f"figures() gave {brief(given)}, and not finite numbers by name"
                raise AgentError(f"agent {self.name!r}: {cause}")
            sums |= {name: sums.get(name, 0) + value for name, value in own.items()}
        return sums

    def _act_apart(self, simulator: Simulator, rows: Array, seats: Array, obs: Obs) -> Array:
        places = (rows % self._replays if self._replays else rows) * simulator.seats + seats
        actions = np.empty(len(rows), np.int64)
        for place in np.unique(places).tolist():
            if place not in self._by_place:
                is_taken = self._by_place or self._replays
                self._by_place[place] = self._new_agent(1 + place) if is_taken else self.agent
            agent, own = self._by_place[place], np.flatnonzero(places == place)
            act = self._act_alone if self.plays_alone else self._act_together
            actions[own] = act(agent, simulator, rows[own], _rows(obs, own))
        return actions

    def _act_together(self, agent: Agent, simulator: Simulator, rows: Array, obs: Obs) -> Array:
        try:
            answer = _answer(agent.act(dict(obs)))
        except Exception as error:
            row = rows[_row_that_raises(agent, obs)]
            raise self._fault(simulator, row, _raised(error)) from error
        is_column = getattr(answer, "shape", None) == (len(rows), 1)
        try:
            return action_numbers(answer[:, 0] if is_column else answer, len(rows))
        except (ValueError, TypeError):
            cause = f"it gave {brief(answer)} for {len(rows)} rows, not one integer a row"
            raise self._fault(simulator, rows[0], cause) from None

    def _act_alone(self, agent: Any, simulator: Simulator, rows: Array, obs: Obs) -> int:
        [row], seats = rows, simulator.states["player"][rows]
        is_first = obs.get("first", self.inputs.mark_asked(simulator, rows, seats))[0]
        obs = _rows(obs, 0) | {"view": simulator.view(row, int(seats[0]))}
        try:
            if is_first:
                _answer(agent.reset())
            answer = _answer(agent.act(obs))
        except Exception as error:
            raise self._fault(simulator, row, _raised(error)) from error
        with suppress(InputError):
            read = simulator.game.action_id if isinstance(answer, str) else action_number
            if (action := read(answer)) >= 0:
                return action
        raise self._fault(simulator, row, str(simulator.refusal(row, answer)))

    def _fault(self, simulator: Simulator, row: int, cause: str) -> AgentError:
        state = simulator.state(row)
        return AgentError(
            f"agent {self.name!r} failed in seat {state.player} at move {state.moves + 1} of deal "
            f"{state.deals + 1}, seed {state.seed}, episode {state.episode}: {cause}"
        )


def _raised(error: Exception) -> str:
    return str(error) if isinstance(error, InputError) else f"it raised {error!r}"


def _answer(returned: Any) -> Any:
    return awaited(returned) if hasattr(returned, "__await__") else returned


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and abs(value) <= sys.float_info.max


def _has_memory(agent: Any) -> bool:
    extras = getattr(agent, "extras", None) or ()
    return has_reset(agent) or any(name in extras for name in RUNNER_EXTRAS)


def has_reset(agent: Any) -> bool:
    return callable(getattr(agent, "reset", None))


def has_figures(agent: Any) -> bool:
    return callable(getattr(agent, "figures", None))


def _rows(obs: Obs, which: Any) -> Obs:
    """Copies, which show nothing of the other rows."""
    return {key: rows[which].copy() for key, rows in obs.items()}


def _row_that_raises(agent: Agent, obs: Obs) -> int:
    for i in range(len(obs["observation"])):
        try:
            _answer(agent.act(_rows(obs, [i])))
        except Exception:
            return i
    return 0


def copy_of(agent: Agent, name: str) -> Agent:
    """A deep copy of the `agent` called `name`, for another seat."""
    try:
        if (twin := copy.deepcopy(agent)) is agent:
            raise TypeError("it is its own copy")
    except Exception as error:
        raise needs_instances(
            name, f"it is one object, which cannot be copied ({error})"
        ) from error
    return twin


def needs_instances(name: str, cause: str) -> NotAnAgentError:
    """The error for an agent whose seats cannot be kept apart."""
    return NotAnAgentError(
        f"agent {name!r} needs an instance for each seat, so that none sees two hands of a deal, "
        f"but {cause}: give a factory (env, seed) that makes a new one each time"
    )


def restart_generators(agent: Agent, seed: int) -> None:
    """Give `seed` to the NumPy generators among the attributes of `agent`, which takes none."""
    for number, value in enumerate(getattr(agent, "__dict__", {}).values()):
        if isinstance(value, np.random.Generator):
            value.bit_generator.state = type(value.bit_generator)([seed, number]).state
