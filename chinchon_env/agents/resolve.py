"""From what a user means by an agent to a way of making it."""

import os
import sys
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
from .spec import AgentSpec, Factory, Spec, parse_agent, users_own


@dataclass(frozen=True)
class AgentSource:
    """Where an agent comes from.

    Attributes:
        name: what results call it.
        kind: `baseline`, `checkpoint` or `onnx`; or a user's `module`, `factory`, `object`,
            `loader` or `openai`.
        make: gives an instance.
        details: what else it takes to find the very same agent again, ready for JSON.
        searches: whether it is a search of ours, and so slow.
        is_of_our_class: whether it is an `object` that a user has from us.
    """

    name: str
    kind: str
    make: Factory
    details: dict[str, Any] = field(default_factory=dict)
    searches: bool = False
    is_of_our_class: bool = False

    @property
    def is_quick(self) -> bool:
        """Whether it surely moves at once, and cannot fail."""
        return (self.is_of_our_class or not self.is_users) and not self.searches

    @property
    def is_users(self) -> bool:
        """Whether a user's own code or server is behind it, so that it may be slow, or fail."""
        return self.kind in ("module", "factory", "object", "loader", "openai")


def find_agent(given: Spec | AgentSource, game: Game) -> AgentSource:
    """Resolve an agent for a `game`, once: what the source makes does not change with the files."""
    if isinstance(given, AgentSource):
        return given
    spec = parse_agent(given)
    match spec.kind:
        case "baseline":
            return _baseline(spec, game)
        case "pretrained" | "path" | "loader" | "openai":
            # By an entry point, as this package knows nothing of training.
            [loader, *_] = entry_points(group="chinchon_env.agents", name="trained")
            return loader.load()(spec, game)
    own = users_own(imported(spec.target, "agent") if spec.kind == "module" else spec.target).target
    make = partial(_itself, own) if is_agent(own) else partial(_made_by, own, spec.name)
    return AgentSource(spec.name, spec.kind, make)


def _baseline(spec: AgentSpec, game: Game) -> AgentSource:
    if plain(spec.target) not in game.bots:
        raise InputError(
            f"{unknown('agent', spec.target, [*game.bots, 'pretrained'])}, or give what load_agent "
            "takes: a run's folder, a checkpoint file, an .onnx file, module:name or openai:MODEL"
        )
    Baseline(game, spec.target, 0, spec.budget)  # a bad budget is refused now
    make = partial(make_agent, spec.target, budget=spec.budget)
    details = {"budget": spec.budget} if spec.budget else {}
    return AgentSource(spec.name, "baseline", make, details, plain(spec.target) == "search")


def import_users_module(module: str) -> ModuleType:
    """Import a `module` that a user has named, looking in the working folder too."""
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    invalidate_caches()  # the file may be newer than this process
    try:
        return import_module(module)
    except InputError as error:  # such as a game that it registers
        raise InputError(f"cannot import {brief(module)}: {error}") from error
    except (Exception, SystemExit) as error:
        is_path = module.endswith(".py") or os.sep in module
        advice = "; give a module's name, such as nets for nets.py" if is_path else ""
        raise InputError(f"cannot import {brief(module)}: {error!r}{advice}") from error


def imported(name: str, what: str) -> Any:
    """What a user's `module:name` stands for. An error calls it the `what`."""
    module, _, attributes = name.partition(":")
    if not attributes:
        raise InputError(f"give the {what} as module:name, not as {brief(name)}")
    try:
        return attrgetter(attributes)(import_users_module(module))
    except (InputError, AttributeError) as error:
        raise InputError(f"cannot load the {what} {brief(name)}: {error}") from error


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
