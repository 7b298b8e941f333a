"""Trained agents by name or path, and the game that some agents are to play."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chinchon_env.agents.baseline import Baseline
from chinchon_env.agents.resolve import AgentSource, find_agent
from chinchon_env.agents.spec import AgentSpec, Spec, parse_agent
from chinchon_env.errors import InputError, brief
from chinchon_env.optional import explain_missing_library
from chinchon_env.spec import checks
from chinchon_env.spec.game import Game
from chinchon_env.spec.info import game_of
from chinchon_env.spec.options import Options
from chinchon_env.spec.registry import find_game

from .kits import GAMES
from .policy import BasePolicy, Origin, Policy, playing
from .search.agent import Search, worlds_for
from .storage.foreign import is_onnx, refuse_foreign
from .storage.loaded import Loader, loaded_agent, with_loader

if TYPE_CHECKING:
    from .storage.checkpoint import Checkpoint
    from .storage.exported import ExportedModel

PRETRAINED = Path(__file__).parent / "pretrained"


def load_agent(
    spec: Spec,
    env: Any,
    seed: int = 0,
    *,
    sample: bool | None = None,
    loader: Loader | None = None,
    device: str = "cpu",
) -> Any:
    """Make an agent.

    Args:
        spec: a baseline's name (`search:N` sets its budget), `pretrained`, a run's folder, a
            checkpoint, an `.onnx` file, `module:name`, `openai:MODEL`, an agent, or a factory
            `(env, seed)`. A trained agent may have the suffix `+best`, `+sample`, `+search` or
            `+search:N`.
        env: any environment of the game that it is to play.
        seed: of its random choices.
        sample: whether a trained policy with no suffix draws its moves by its probabilities, or
            plays its best. By default, its checkpoint says.
        loader: a function `(path, env, seed)`, or its `module:name`, that makes the agent of a
            file or a folder that is not ours.
        device: where a checkpoint's network runs, such as `cuda`. It changes no other agent.

    Returns:
        An object with `act(obs)`.
    """
    source = source_of(spec_of(spec, sample, loader, device), game_of(env)[0])
    return source.make(env, checks.seed_or_entropy(seed))


def spec_of(
    given: Spec, sample: bool | None = None, loader: Loader | None = None, device: str = "cpu"
) -> AgentSpec:
    """What a user means by an agent. The arguments are `load_agent`'s."""
    spec = with_loader(parse_agent(given, sample), loader)
    if device == "cpu":
        return spec
    with explain_missing_library():
        from .devices import usable_device
    return replace(spec, device=str(usable_device(device)))


def source_of(spec: AgentSpec, game: Game) -> AgentSource:
    """As `find_agent`, but a loaded agent of ours is taken as its name would be."""
    agent = spec.target
    if isinstance(agent, BasePolicy):
        sample = spec.play == "sample" if spec.play else agent.sample
        source = find_agent(replace(spec, target=playing(agent, sample)), game)
        source = replace(source, details={"sample": sample})
    else:
        source = find_agent(spec, game)
    if type(agent) not in (Baseline, BasePolicy, Policy, Search):
        return source
    searches = type(agent) is Search or getattr(agent, "name", "") == "search"
    return replace(source, searches=searches, is_of_our_class=True)


def trained_agent(spec: AgentSpec, game: Game) -> AgentSource:
    """What `find_agent` finds through this package's entry point."""
    if spec.kind == "loader":
        return loaded_agent(spec)
    if spec.kind == "openai":
        return _chat_agent(spec)
    spec = located(spec, game)
    stored: Any = _read(spec.target)
    stored.check_game(game)
    sample = spec.play == "sample" if spec.play else bool(stored.origin and stored.origin.samples)
    details = stored.details | {"sample": sample}
    make: Callable[[Any, int], Any]
    if is_onnx(stored.path):
        kind, make = "onnx", partial(BasePolicy, stored, sample=sample, origin=stored.origin)
    else:
        kind, make = "checkpoint", _policy_of(stored, game, sample, spec.device)
        details |= {} if spec.device == "cpu" else {"device": spec.device}
    if spec.play == "search":
        details["search"] = worlds_for(game, spec.budget)
        make = partial(_searching, make, details["search"])
    return AgentSource(spec.name, kind, make, details, spec.play == "search")


def _chat_agent(spec: AgentSpec) -> AgentSource:
    from .chat import ChatAgent, greet_server

    if not spec.target:
        raise InputError("name a model after openai:, as the chat server calls it")
    greet_server()
    return AgentSource(spec.name, "openai", partial(ChatAgent, spec.target), {"model": spec.target})


def _policy_of(
    checkpoint: "Checkpoint", game: Game, sample: bool, device: str
) -> Callable[..., Policy]:
    from .belief.belief import Belief
    from .belief.scorer import WorldScorer

    weights, model = checkpoint.belief, checkpoint.network_for(game).to(device)
    belief = partial(Belief, WorldScorer.of(game, weights, checkpoint.path)) if weights else None
    return partial(Policy, model, sample=sample, origin=checkpoint.origin, belief=belief)


def _searching(policy: Callable[[Any, int], Any], worlds: int, env: Any, seed: int) -> Search:
    return Search(policy(env, seed), env, seed, worlds=worlds)


def shipped_for(game: Game) -> dict[int, Path]:
    """The files of the agents that come with the package for `game`, by their generation."""
    return {int(path.stem[-1]): path for path in PRETRAINED.glob(f"{game.name}-?.safetensors")}


def located(spec: AgentSpec, game: Game) -> AgentSpec:
    """A pretrained agent as its file for `game`, under its lasting name; any other as it is."""
    if spec.kind != "pretrained":
        return spec
    shipped = shipped_for(game)
    if (
        generation := max(shipped, default=0) if spec.target is None else spec.target
    ) not in shipped:
        names = ", ".join(f"pretrained-{number}" for number in sorted(shipped)) or "none"
        raise InputError(f"there is no {spec.name} for {game.name}; the package has {names}")
    name = f"pretrained-{generation}{spec.suffix}"
    return replace(spec, name=name, kind="path", target=shipped[generation])


def checkpoint_of(given: Spec, game: Game) -> "Checkpoint":
    """The checkpoint for `game` that is `given`, where its weights are wanted and not its play."""
    spec = located(parse_agent(given), game)
    if spec.kind != "path" or spec.suffix:
        raise InputError(
            f"{brief(spec.name)} is not a checkpoint: "
            "give pretrained, a run's folder or a .safetensors file, with no suffix"
        )
    if is_onnx(spec.target):
        raise InputError(f"{spec.name} is an ONNX model, which can only play: give a checkpoint")
    checkpoint: Any = _read(spec.target)
    checkpoint.check_game(game)
    return checkpoint


def _read(path: Path) -> "Checkpoint | ExportedModel":
    refuse_foreign(path)
    with explain_missing_library():
        if is_onnx(path):
            from .storage.exported import ExportedModel

            return ExportedModel(path)
        from .storage.checkpoint import read_checkpoint
        from .storage.runs import newest_checkpoint
    return newest_checkpoint(path) if path.is_dir() else read_checkpoint(path)


def origin_of(agent: Any) -> Origin | None:
    """That of a loaded `agent`, if we have trained it."""
    origin = getattr(agent, "origin", None)
    return origin if isinstance(origin, Origin) else None


def home_of(spec: AgentSpec) -> tuple[str, dict[str, Any]] | None:
    """The game that `spec` was made for, if it is for one alone, and any rules of its own."""
    if type(agent := spec.target) is Baseline:
        is_default = agent.options == agent.game.options()
        return agent.game.name, {} if is_default else agent.options.as_dict()
    origin = _read(spec.target).origin if spec.kind == "path" else origin_of(agent)
    return (origin.game, origin.rules) if origin else None


def game_for(
    agents: Iterable[Spec], game: str | None = None, rules: Mapping[str, Any] | None = None
) -> tuple[Game, Options]:
    """The game and rules to play.

    Args:
        agents: what is not given is taken from the first of these that has it.
        game: the game's name.
        rules: its options.
    """
    for name, own in filter(None, map(home_of, map(parse_agent, agents))):
        found = find_game(game := game or name)
        if own and name == found.name:
            return found, found.options.read(rules, own)
    found = find_game(game or GAMES[0])
    return found, found.options.read(rules)
