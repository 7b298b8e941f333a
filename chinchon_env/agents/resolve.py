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

from chinchon_env.errors import AgentError, InputError, NotAnAgentError, brief, plain, unknown
from chinchon_env.spec.game import Game

from .baseline import Baseline, make_agent
from .protocol import Agent, is_agent

Factory = Callable[[Any, int], Agent]

_LOADERS = "chinchon_env.agents"
"""The entry points `(spec, game, sample) -> AgentSource | None` that open trained agents."""
BUILT_IN = "builtin:"
"""Before a built-in agent's name, it says that no run of that name is meant."""
_RUN_PARTS = ("config.toml", "checkpoints", "*.safetensors", "seed_*/checkpoints")


@dataclass(frozen=True)
class AgentSource:
    """Where an agent comes from."""

    name: str
    make: Factory
    details: dict[str, Any] = field(default_factory=dict)
    """What it takes to find the very same agent again, ready for JSON."""

    @property
    def is_users(self) -> bool:
        """Whether a user's own code makes it."""
        return self.details.get("kind") in ("module", "factory", "object")


Spec = str | os.PathLike[str] | Agent | Factory | AgentSource
"""A baseline's name, a trained agent's name or path, `module:name`, an agent, a factory, or
one of those already resolved."""


def find_agent(spec: Spec, game: Game, *, sample: bool = False) -> AgentSource:
    """Resolve an agent, once: what the source makes does not change with the files.

    Args:
        spec: a built-in name, a path, `module:name`, an agent object or a factory `(env, seed)`.
        game: the game that it is to play.
        sample: whether a trained policy draws its moves.

    Returns:
        Its name, its details, and a way to make it.
    """
    if isinstance(spec, AgentSource):
        return spec
    if not isinstance(spec, str | os.PathLike):
        name = spec.name if type(spec) is Baseline else getattr(spec, "__name__", None)
        return _users(name if isinstance(name, str) else type(spec).__name__, spec)
    if baseline := _baseline(spec, game):
        return baseline
    for loader in entry_points(group=_LOADERS):
        if source := loader.load()(spec, game, sample):
            return source
    if not isinstance(spec, str):
        raise InputError(f"there is no run or checkpoint at {os.fspath(spec)}")
    if re.fullmatch(r"[\w.]+:[\w.]+", spec) and not spec.startswith((BUILT_IN, "search:")):
        return AgentSource(spec, _users(spec, _imported(spec)).make, {"kind": "module"})
    raise InputError(
        f"{unknown('agent', spec, [*game.bots, 'pretrained'])}, or give what load_agent takes: "
        "a run's folder, a checkpoint file, an .onnx file or module:name"
    )


def built_in(spec: Spec, pattern: str) -> re.Match[str] | None:
    """Whether `spec` is one of some built-in names. A `Path` never is.

    Args:
        spec: what a user gave as an agent.
        pattern: a regular expression for those names, in lower case.

    Returns:
        The match, if any. A word that also names a run in the working folder is refused.
    """
    if not isinstance(spec, str):
        return None
    match = re.fullmatch(pattern, plain(spec).removeprefix(BUILT_IN))
    if match and _holds_trained_agent(Path(spec)):
        raise InputError(
            f"{spec!r} is both a built-in agent and a run in the working folder: "
            f"say ./{spec} for the run, or {BUILT_IN}{spec} for the built-in one"
        )
    return match


def _holds_trained_agent(path: Path) -> bool:
    if not path.is_file():
        return any(any(path.glob(part)) for part in _RUN_PARTS)
    with path.open("rb") as file:
        return b"__metadata__" in file.read(32)  # as a checkpoint begins


def _baseline(spec: Spec, game: Game) -> AgentSource | None:
    names = "|".join([*map(re.escape, game.bots), "search:([0-9]{1,20})"])
    if not (match := built_in(spec, names)):
        return None
    name = str(spec).removeprefix(BUILT_IN)
    if match[1] is None:
        return AgentSource(name, partial(make_agent, match[0]), {"kind": "baseline"})
    budget = int(match[1])
    Baseline(game, "search", 0, budget)  # a bad budget is refused now
    make = partial(make_agent, "search", budget=budget)
    return AgentSource(name, make, {"kind": "baseline", "budget": budget})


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
        raise InputError(f"cannot import {brief(module)}: {error!r}{advice}") from error


def _imported(name: str) -> Any:
    module, _, attributes = name.partition(":")
    try:
        return attrgetter(attributes)(import_users_module(module))
    except (ValueError, AttributeError) as error:
        raise InputError(f"cannot load the agent {brief(name)}: {error}") from error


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
