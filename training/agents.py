"""Agents by name: baselines, checkpoints, run folders and users' own."""

import os
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from chinchon_env import Agent, AgentError, checks, make_agent
from chinchon_env.aec import CardGameEnv
from chinchon_env.described import game_of
from chinchon_env.errors import brief, plain, unknown
from chinchon_env.extras import extras_explained
from chinchon_env.game import Game
from chinchon_env.options import Options
from chinchon_env.registry import find_game
from chinchon_env.seating import Player

if TYPE_CHECKING:
    from .checkpoint import Checkpoint

Factory = Callable[[Any, int], Agent]
Spec = str | os.PathLike[str] | Factory
"""A baseline's name, `pretrained`, a run's folder, a checkpoint, `module:name`, or a factory."""

BASELINES = ("random", "greedy", "expert", "search")
PRETRAINED = Path(__file__).parent / "pretrained"


@dataclass(frozen=True)
class Source:
    """Where an agent comes from."""

    name: str
    make: Factory
    details: dict[str, Any] = field(default_factory=dict)
    """What it takes to find the very same agent again, ready for JSON."""

    @property
    def is_users(self) -> bool:
        return self.details.get("kind") in ("module", "factory")

    def player(self, game: Game, options: Options, seed: int) -> Player:
        """The agent, ready to be seated. Its factory sees an idle game, never one in play."""

        def make(copy: int) -> Agent:
            own_seed = np.random.SeedSequence([seed, copy]).generate_state(1)[0]
            return self.make(CardGameEnv(game, **options.as_dict()), int(own_seed))

        return Player(self.name, make)


def load_agent(spec: Spec, env: Any, seed: int = 0, *, sample: bool = False) -> Any:
    """An agent for the game of `env`.

    `spec` is a baseline's name (`search:N` sets its budget), `pretrained`, a run's folder, a
    checkpoint file, or `module:name` for a factory with the signature `(env, seed)`. A trained
    policy plays its best move, or with `sample` draws one by its probabilities.
    """
    source = find_agent(spec, game_of(env)[0], sample=sample)
    return source.make(env, checks.seed_or_entropy(seed))


def find_agent(spec: Spec, game: Game, *, sample: bool = False) -> Source:
    if callable(spec):
        name = getattr(spec, "__name__", type(spec).__name__)
        return Source(name, _guarded(name, spec), {"kind": "factory"})
    name = os.fspath(spec)
    if baseline := _baseline(name):
        kind, budget = baseline
        details = {"kind": "baseline"} | ({"budget": budget} if budget else {})
        return Source(name, lambda env, seed: make_agent(kind, env, seed, budget=budget), details)
    if checkpoint := checkpoint_of(spec, game):
        return _trained(name, checkpoint, game, sample)
    if re.fullmatch(r"[\w.]+:[\w.]+", name):
        return Source(name, _guarded(name, _imported(name)), {"kind": "module"})
    names = unknown("agent", name, [*game.bots, "pretrained"])
    raise ValueError(f"{names}, or give a run's folder, a checkpoint file or module:name")


def checkpoint_of(spec: Spec, game: Game | None = None) -> "Checkpoint | None":
    """The checkpoint that `spec` names, if it names one. `pretrained` needs a game."""
    if callable(spec) or _baseline(os.fspath(spec)):
        return None
    path = Path(spec).expanduser()
    if isinstance(spec, str) and plain(spec) == "pretrained":
        if game is None:
            return None
        path = PRETRAINED / f"{game.name}.safetensors"
    if not os.fspath(spec) or not os.path.exists(path):  # noqa: PTH110 (it never raises)
        return None
    with extras_explained():
        from .checkpoint import read_checkpoint
        from .runs import newest_checkpoint
    return newest_checkpoint(path) if path.is_dir() else read_checkpoint(path)


def game_for(
    specs: list[Spec], game: str | None = None, rules: Mapping[str, Any] | None = None
) -> tuple[Game, Options]:
    """The game and rules to play: those given, else the first checkpoint's, else Chinchón."""
    checkpoint = next(filter(None, map(checkpoint_of, specs)), None)
    found = find_game(game or (checkpoint.game if checkpoint else "chinchon"))
    inherited = checkpoint.rules if checkpoint and checkpoint.game == found.name else {}
    return found, found.options.of({**inherited, **(rules or {})})


def _baseline(name: str) -> tuple[str, int | None] | None:
    if budget := re.fullmatch(r"search:([0-9]{1,20})", plain(name)):
        return "search", int(budget[1])
    return (plain(name), None) if plain(name) in BASELINES else None


def _trained(name: str, checkpoint: "Checkpoint", game: Game, sample: bool) -> Source:
    from .policy import Policy

    network = checkpoint.network_for(game)
    details = {
        "kind": "checkpoint",
        "file": checkpoint.path.name,
        "sha256": checkpoint.sha256,
        "steps": checkpoint.steps,
        "sample": sample,
    }
    return Source(name, lambda env, seed: Policy(game, network, seed, sample=sample), details)


def _imported(name: str) -> Any:
    module, _, attributes = name.partition(":")
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    try:
        found = import_module(module)
        for attribute in attributes.split("."):
            found = getattr(found, attribute)
    except Exception as error:
        raise ValueError(f"cannot load the agent {brief(name)}: {error!r}") from error
    return found


def _guarded(name: str, factory: Any) -> Factory:
    def make(env: Any, seed: int) -> Agent:
        try:
            agent = factory(env, seed)
        except Exception as error:
            raise AgentError(f"{name}(env, seed={seed}) raised {error!r}") from error
        if not callable(getattr(agent, "act", None)):
            raise AgentError(f"{name}(env, seed) gave {brief(agent)}, which has no act method")
        return agent

    return make
