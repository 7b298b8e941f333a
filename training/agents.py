"""Trained agents by name or path, and the game that some agents are to play."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chinchon_env.agents.resolve import BUILT_IN, AgentSource, Spec, built_in, find_agent
from chinchon_env.errors import InputError, brief, plain
from chinchon_env.optional import explain_missing_library
from chinchon_env.spec import checks
from chinchon_env.spec.game import Game
from chinchon_env.spec.info import game_of
from chinchon_env.spec.options import Options
from chinchon_env.spec.registry import find_game

from .storage.foreign import is_onnx, refuse_foreign

if TYPE_CHECKING:
    from .storage.checkpoint import Checkpoint
    from .storage.exported import ExportedModel

PRETRAINED = Path(__file__).parent / "pretrained"
_BASELINES, _SHIPPED = "random|greedy|expert|search(:[0-9]+)?", "pretrained(-1)?"
_SUFFIX = re.compile(r"\+(sample|search(:[^/\\]*)?)$", re.IGNORECASE)
SAMPLE = "+sample"


def load_agent(spec: Spec, env: Any, seed: int = 0, *, sample: bool = False) -> Any:
    """Make an agent.

    Args:
        spec: a baseline's name (`search:N` sets its budget), `pretrained`, a run's folder, a
            checkpoint, an `.onnx` file, `module:name`, an agent, or a factory `(env, seed)`. A
            trained agent may have the suffix `+sample`, `+search` or `+search:N`.
        env: any environment of the game that it is to play.
        seed: of its random choices.
        sample: whether a trained policy draws its moves by its probabilities, as with the suffix
            `+sample`. Otherwise it plays its best move.

    Returns:
        An object with `act(obs)`.
    """
    source = find_agent(spec, game_of(env)[0], sample=sample)
    return source.make(env, checks.seed_or_entropy(seed))


def checkpoint_of(spec: Spec, game: Game | None = None) -> "Checkpoint | None":
    """The checkpoint that `spec` names, if it names one. `pretrained` needs a `game`."""
    if (path := _path_of(spec, game)) is None:
        return None
    refuse_foreign(path)
    with explain_missing_library():
        from .storage.checkpoint import read_checkpoint
        from .storage.runs import newest_checkpoint
    return newest_checkpoint(path) if path.is_dir() else read_checkpoint(path)


def folder_of(spec: Spec) -> tuple[Path | None, str]:
    """The folder that `spec` names, if it names one, and the suffix that follows it, if any."""
    stem, suffix = _without_suffix(spec)
    path = _path_of(stem, None)
    return path if path and path.is_dir() else None, suffix


def game_for(
    specs: Iterable[Spec], game: str | None = None, rules: Mapping[str, Any] | None = None
) -> tuple[Game, Options]:
    """The game and rules to play.

    Args:
        specs: the agents. What is not given is taken from the first that was trained for a game,
            or else is Chinchón's default.
        game: the game's name.
        rules: its options.
    """
    own_game, own_rules = next(filter(None, map(trained_for, specs)), ("chinchon", {}))
    found = find_game(game or own_game)
    return found, found.options.read(rules, own_rules if own_game == found.name else None)


def trained_for(spec: Spec) -> tuple[str, dict[str, Any]] | None:
    """The name and rules of the game that `spec` was made for, if it is for one alone."""
    for game in getattr(spec, "_game", None), getattr(getattr(spec, "_model", None), "game", None):
        if isinstance(game, Game):  # a baseline or a policy, as `load_agent` makes them
            return game.name, {}
    stem, _ = _without_suffix(spec)
    stored = _model_of(stem) or checkpoint_of(stem)
    return (stored.game, stored.rules) if stored else None


def trained_agent(spec: str | os.PathLike[str], game: Game, sample: bool) -> AgentSource | None:
    """The loader that `find_agent` finds through this package's entry point."""
    stem, suffix = _without_suffix(spec)
    sample = sample or suffix == SAMPLE
    name = os.fspath(spec)
    if built_in(stem, _SHIPPED):
        name = name.removeprefix(BUILT_IN)
    elif re.fullmatch(f"{_BASELINES}|{_SHIPPED}", plain(name)):  # a Path, and shown as one
        name = f"./{name}"
    if model := _model_of(stem):
        details = {"kind": "onnx", "file": model.path.name, "sha256": model.sha256}
        source = AgentSource(name, model.factory_for(game, sample), details | {"sample": sample})
        return with_search(source, game, suffix)
    if checkpoint := checkpoint_of(stem, game):
        return with_search(checkpoint_source(name, checkpoint, game, sample), game, suffix)
    if suffix:
        raise InputError(
            f"{brief(suffix)} goes on a trained agent, and {brief(stem)} is not pretrained, "
            "a run's folder, a checkpoint or an .onnx file"
        )
    return None


def checkpoint_source(name: str, checkpoint: "Checkpoint", game: Game, sample: bool) -> AgentSource:
    """A `checkpoint` that has been read, as the agent `name` for `game`. See `load_agent`."""
    from .networks.policy import Policy
    from .storage.runs import own_checkpoints

    path = checkpoint.path
    details: dict[str, Any] = {"kind": "checkpoint", "file": path.name, "sha256": checkpoint.sha256}
    details |= {"steps": checkpoint.steps, "sample": sample}
    if path in own_checkpoints(run := path.parent.parent):
        details |= {"run": str(run), "finished": is_last(checkpoint)}
    model, belief = checkpoint.network_for(game), _belief_in(checkpoint, game)
    return AgentSource(name, partial(Policy, model, sample=sample, belief=belief), details)


def _belief_in(checkpoint: "Checkpoint", game: Game) -> Callable[[Any], Any] | None:
    if not checkpoint.belief:
        return None
    from .belief.belief import Belief
    from .belief.scorer import WorldScorer

    try:
        return partial(Belief, WorldScorer.of(game, checkpoint.belief))
    except ValueError as error:
        raise InputError(f"{checkpoint.path}: {error}") from None


def with_search(source: AgentSource, game: Game, suffix: str) -> AgentSource:
    """The trained agent `source` for `game`, searching if its `suffix` says so."""
    if not suffix.startswith("+search"):
        return source
    from .search.agent import Search, worlds_for

    _, colon, number = suffix.partition(":")
    given = int(number) if re.fullmatch("[0-9]{1,18}", number) else number
    worlds = worlds_for(game, given if colon else None)

    def searching(env: Any, seed: int) -> Search:
        return Search(source.make(env, seed), env, seed, worlds=worlds)

    details = source.details | {"sample": False, "search": worlds}
    return AgentSource(source.name, searching, details)


def shipped_for(game: Game) -> list[Path]:
    """The files of the agents that come with the package for `game`, oldest first."""
    return sorted(PRETRAINED.glob(f"{game.name}-?.safetensors"))


def former_name(name: str, game: Game, resumed: "Checkpoint") -> str | None:
    """If `name` is `pretrained`, and meant an older agent in a `resumed` run: that one's name."""
    stem, suffix = _without_suffix(name)
    if len(shipped := shipped_for(game)) < 2 or not built_in(stem, "pretrained"):
        return None
    if resumed.header["format"] == 1:  # it recorded no hashes
        was_first = name in (*resumed.config.other_agents(), resumed.config.monitor)
    else:
        first = hashlib.sha256(shipped[0].read_bytes()).hexdigest()
        was_first = resumed.header.get("inputs", {}).get(name) == first
    return f"{BUILT_IN}pretrained-1{suffix}" if was_first else None


def is_last(checkpoint: "Checkpoint") -> bool:
    """Whether training had reached its planned length at this `checkpoint`."""
    config, seconds = checkpoint.config, checkpoint.header.get("seconds") or 0
    return checkpoint.steps >= config.steps if config.steps else seconds >= config.seconds


def _model_of(spec: Spec) -> "ExportedModel | None":
    if (path := _path_of(spec, None)) is None or not is_onnx(path):
        return None
    with explain_missing_library():
        from .storage.exported import ExportedModel
    return ExportedModel(path)


def _path_of(spec: Spec, game: Game | None) -> Path | None:
    """The file or folder that `spec` names, if there is one."""
    if match := built_in(spec, _SHIPPED):
        if game is None:
            return None
        if not (shipped := shipped_for(game)):
            raise InputError(f"there is no pretrained agent for {game.name}")
        return shipped[0 if match[1] else -1]
    if not isinstance(spec, str | os.PathLike) or built_in(spec, _BASELINES):
        return None
    path = os.path.expanduser(spec)  # noqa: PTH111 (these two never raise)
    return Path(path) if os.path.exists(path) else None  # noqa: PTH110


def _without_suffix(spec: Spec) -> tuple[Spec, str]:
    """The agent before `+sample` or `+search`, and that suffix, if any. A path may end so, too."""
    if not isinstance(spec, str) or not (found := _SUFFIX.search(spec)):
        return spec, ""
    stem, suffix = spec[: found.start()], found[0].lower()
    if _path_of(spec, None) is None:
        return stem, suffix
    if built_in(stem, _SHIPPED) or _path_of(stem, None):
        other = f"{stem} with --sample" if suffix == SAMPLE else f"{stem}+search:N"
        raise InputError(
            f"{spec!r} is both a path and {stem} with the suffix {suffix}: say {spec}/ for the "
            f"first, or {BUILT_IN + spec if built_in(stem, _SHIPPED) else other} for the second"
        )
    return spec, ""
