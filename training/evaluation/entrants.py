"""The agents of an evaluation: what they are called, and seating them so that playing a deal
again teaches them nothing about it."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count
from typing import Any, NamedTuple
from weakref import WeakValueDictionary

from chinchon_env.agents.player import (
    copy_of,
    has_figures,
    has_reset,
    needs_instances,
    restart_generators,
)
from chinchon_env.agents.protocol import Agent, is_stateless
from chinchon_env.agents.resolve import AgentSource
from chinchon_env.agents.runner import Runner
from chinchon_env.agents.spec import BUILT_IN, AgentSpec, Spec
from chinchon_env.envs.aec import CardGameEnv, seat_agent
from chinchon_env.errors import InputError, WrongTypeError, brief
from chinchon_env.simulator import Simulator
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options

from ..agents import origin_of, source_of, spec_of
from ..policy import Origin
from ..seeds import MONITORING
from ..storage.loaded import Loader
from .results import Details

MAX_AGENTS = 100
Agents = Sequence[Spec] | Mapping[str, Spec]
"""Several agents: a list, or a dict that gives their names."""
_GIVEN = WeakValueDictionary[int, Agent]()


def listed(
    agents: Agents, sample: bool, loader: Loader | None = None, device: str = "cpu"
) -> list[tuple[str | None, AgentSpec]]:
    """Each of `agents`, after the name that a dict gives it. With `sample`, policies draw moves."""
    if isinstance(agents, str) or not isinstance(agents, Iterable):
        raise WrongTypeError(f"agents must be a list or a dict of agents, not {brief(agents)}")
    read = partial(spec_of, sample=sample or None, loader=loader, device=device)
    if isinstance(agents, Mapping):
        return [(str(name), read(each)) for name, each in agents.items()]
    return [(None, read(each)) for each in agents]


def opponent_of(given: Sequence[AgentSpec], game: Game) -> AgentSource:
    """The one that is `given`, or else the strongest plain baseline of `game`."""
    [spec] = given or [spec_of(BUILT_IN + ["random", *game.baselines][-1])]
    return source_of(spec, game)


def require_count(agents: int, what: str) -> None:
    """Refuse too few or too many `agents` for a table of all their pairs."""
    if not 2 <= agents <= MAX_AGENTS:
        raise InputError(f"{what} takes 2 to {MAX_AGENTS} agents, not {agents:,}")


def named(source: AgentSource, name: str | None) -> AgentSource:
    """`source` under `name`, if one is given."""
    return source if name is None else replace(source, name=name)


def distinct(sources: Iterable[AgentSource]) -> list[AgentSource]:
    """The `sources`, with (2), (3) and so on after a name that an earlier one has."""
    given, found = list(sources), dict[str, AgentSource]()
    own_names = {source.name for source in given}
    for source in given:
        name = source.name
        if name in found:
            others = (f"{source.name} ({number})" for number in count(2))
            name = next(other for other in others if other not in found and other not in own_names)
        found[name] = named(source, name)
    return list(found.values())


def details_of(source: AgentSource) -> Details:
    """What a result says of an agent, beside its name."""
    return {"kind": source.kind, **source.details}


def as_played(name: str, details: Details) -> str:
    """An agent's `name`, with `+sample` if it drew its moves and its name does not say so."""
    return f"{name}+sample" if details.get("sample") and "+sample" not in name.lower() else name


class Entrant(NamedTuple):
    """An agent that is ready for an evaluation.

    Attributes:
        source: never gives an instance twice, unless the agent declares itself stateless. Where the
            user gave only one object, copies play, and the object itself does not.
        origin: that of a trained agent.
        plays_alone: whether it has a `reset`.
    """

    source: AgentSource
    origin: Origin | None
    plays_alone: bool


def entrant_of(source: AgentSource, game: Game, options: Options) -> Entrant:
    """The agent of a `source`, at a table of `game` under `options`."""
    env = CardGameEnv(game, **options.as_dict())
    first = source.make(env, 0)
    if not is_stateless(first) or has_reset(first) or has_figures(first):
        source = replace(source, make=partial(_fresh, source, first is source.make(env, 0)))
    return Entrant(source, origin_of(first), has_reset(first))


def _fresh(source: AgentSource, is_one_object: bool, env: Any, seed: int) -> Agent:
    agent = source.make(env, seed)
    if is_one_object:
        restart_generators(agent := copy_of(agent, source.name), seed)
    elif _GIVEN.get(id(agent)) is agent:
        raise needs_instances(source.name, "its factory gave an object that has already played")
    with suppress(TypeError):  # a class with __slots__ may allow no weak reference
        _GIVEN[id(agent)] = agent
    return agent


def try_agent(source: AgentSource, game: Game, options: Options) -> None:
    """Raise now what `source` would raise at its first move of `game` under `options`.

    The instance that is tried is thrown away, and the deal is none that is scored.
    """
    if source.kind != "baseline":  # one move of its search can take minutes
        player = seat_agent(entrant_of(source, game, options).source, game, options, 0, replays=1)
        simulator = Simulator(game, [options], 1)
        simulator.start(simulator.all, 0, MONITORING - 1)
        Runner(simulator, [player]).turn(simulator.all)
