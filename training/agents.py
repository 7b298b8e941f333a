"""Trained agents by name or path, and the game that some agents are to play."""

import os
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chinchon_env.agents.resolve import AgentSource, Spec, find_agent
from chinchon_env.errors import plain
from chinchon_env.optional import explain_missing_library
from chinchon_env.spec import checks
from chinchon_env.spec.game import Game
from chinchon_env.spec.info import game_of
from chinchon_env.spec.options import Options
from chinchon_env.spec.registry import find_game

if TYPE_CHECKING:
    from .storage.checkpoint import Checkpoint

BASELINES = ("random", "greedy", "expert", "search")
PRETRAINED = Path(__file__).parent / "pretrained"


def load_agent(spec: Spec, env: Any, seed: int = 0, *, sample: bool = False) -> Any:
    """An agent for the game of `env`.

    `spec` is a baseline's name (`search:N` sets its budget), `pretrained`, a run's folder, a
    checkpoint file, or `module:name` for a factory with the signature `(env, seed)`. A trained
    policy plays its best move, or with `sample` draws one by its probabilities.
    """
    source = find_agent(spec, game_of(env)[0], sample=sample)
    return source.make(env, checks.seed_or_entropy(seed))


def checkpoint_of(spec: Spec, game: Game | None = None) -> "Checkpoint | None":
    """The checkpoint that `spec` names, if it names one. `pretrained` needs a game."""
    if not isinstance(spec, str | os.PathLike) or plain(os.fspath(spec)) in BASELINES:
        return None
    path = Path(spec).expanduser()
    if isinstance(spec, str) and plain(spec) == "pretrained":
        if game is None:
            return None
        path = PRETRAINED / f"{game.name}.safetensors"
    if not os.fspath(spec) or not os.path.exists(path):  # noqa: PTH110 (it never raises)
        return None
    with explain_missing_library():
        from .storage.checkpoint import read_checkpoint
        from .storage.runs import newest_checkpoint
    return newest_checkpoint(path) if path.is_dir() else read_checkpoint(path)


def game_for(
    specs: list[Spec], game: str | None = None, rules: Mapping[str, Any] | None = None
) -> tuple[Game, Options]:
    """The game and rules to play: those given, else the first checkpoint's, else Chinchón."""
    checkpoint = next(filter(None, map(checkpoint_of, specs)), None)
    found = find_game(game or (checkpoint.game if checkpoint else "chinchon"))
    inherited = checkpoint.rules if checkpoint and checkpoint.game == found.name else {}
    return found, found.options.of({**inherited, **(rules or {})})


def trained_agent(spec: str | os.PathLike[str], game: Game, sample: bool) -> AgentSource | None:
    """The loader that `find_agent` finds through this package's entry point."""
    if (checkpoint := checkpoint_of(spec, game)) is None:
        return None
    from .networks.policy import Policy

    details = {
        "kind": "checkpoint",
        "file": checkpoint.path.name,
        "sha256": checkpoint.sha256,
        "steps": checkpoint.steps,
        "sample": sample,
    }
    make = partial(Policy, checkpoint.network_for(game), sample=sample)
    return AgentSource(os.fspath(spec), make, details)
