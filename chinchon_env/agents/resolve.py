"""From whatever a user gives as an agent to a way of making it."""

import os
import re
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module, invalidate_caches
from importlib.metadata import entry_points
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from chinchon_env.errors import AgentError, NotAnAgentError, brief, plain, unknown
from chinchon_env.spec.game import Game

from .baseline import Baseline, make_agent
from .protocol import Agent, is_agent

Factory = Callable[[Any, int], Agent]
Spec = str | os.PathLike[str] | Agent | Factory
"""A baseline's name, a trained agent's name or path, `module:name`, an agent, or a factory."""

_LOADERS = "chinchon_env.agents"
"""The entry points `(spec, game, sample) -> AgentSource | None` that open trained agents."""


@dataclass(frozen=True)
class AgentSource:
    """Where an agent comes from."""

    name: str
    make: Factory
    details: dict[str, Any] = field(default_factory=dict)
    """What it takes to find the very same agent again, ready for JSON."""

    @property
    def is_users(self) -> bool:
        return self.details.get("kind") in ("module", "factory", "object")


def find_agent(spec: Spec | AgentSource, game: Game, *, sample: bool = False) -> AgentSource:
    """With `sample`, a trained policy draws its moves."""
    if isinstance(spec, AgentSource):
        return spec
    if not isinstance(spec, str | os.PathLike):
        return _users(getattr(spec, "__name__", type(spec).__name__), spec)
    name = os.fspath(spec)
    if budget := re.fullmatch(r"search:([0-9]{1,20})", plain(name)):
        make = partial(make_agent, "search", budget=int(budget[1]))
        return AgentSource(name, make, {"kind": "baseline", "budget": int(budget[1])})
    if plain(name) in game.bots:
        return AgentSource(name, partial(make_agent, name), {"kind": "baseline"})
    for loader in entry_points(group=_LOADERS):
        if source := loader.load()(spec, game, sample):
            return source
    if re.fullmatch(r"[\w.]+:[\w.]+", name):
        return AgentSource(name, _users(name, _imported(name)).make, {"kind": "module"})
    raise ValueError(
        f"{unknown('agent', name, [*game.bots, 'pretrained'])}, or give what load_agent takes: "
        "a run's folder, a checkpoint file or module:name"
    )


def _users(name: str, given: Any) -> AgentSource:
    if is_agent(given):
        return AgentSource(name, partial(_itself, given), {"kind": "object"})
    if callable(given):
        return AgentSource(name, partial(_made_by, given, name), {"kind": "factory"})
    raise NotAnAgentError(
        "an agent or an opponent must be a name, a path, an object with an act method, "
        f"or a factory (env, seed), not {brief(given)}"
    )


def import_users_module(module: str) -> ModuleType:
    """Import a module that a user has named, looking in the working folder too.

    Args:
        module: its dotted name, as in an `import` statement.

    Returns:
        The module. Whatever stops it from loading is raised as a `ValueError`.
    """
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    invalidate_caches()  # the file may be newer than this process
    try:
        return import_module(module)
    except (Exception, SystemExit) as error:
        is_path = module.endswith(".py") or os.sep in module
        advice = "; give a module's name, such as nets for nets.py" if is_path else ""
        raise ValueError(f"cannot import {brief(module)}: {error!r}{advice}") from error


def _imported(name: str) -> Any:
    module, _, attributes = name.partition(":")
    try:
        return attrgetter(attributes)(import_users_module(module))
    except (ValueError, AttributeError) as error:
        raise ValueError(f"cannot load the agent {brief(name)}: {error}") from error


def _made_by(factory: Factory, name: str, env: Any, seed: int) -> Agent:
    try:
        agent = factory(env, seed)
    except Exception as error:
        raise AgentError(f"{name}(env, seed={seed}) raised {error!r}") from error
    if not is_agent(agent):
        raise NotAnAgentError(f"{name}(env, seed) gave {brief(agent)}, which has no act method")
    return agent


def _itself(agent: Agent, env: Any, seed: int) -> Agent:
    """That very object, so that it may go on learning. A baseline has nothing to learn."""
    if type(agent) is Baseline:
        return make_agent(agent.name, env, seed, budget=agent.budget)
    return agent
