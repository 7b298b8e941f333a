"""What a user means by an agent. It is parsed here, once, and no file is loaded."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

from chinchon_env.errors import InputError, NotAnAgentError, brief, plain

from .baseline import Baseline
from .protocol import Agent, is_agent

Factory = Callable[[Any, int], Agent]
BUILT_IN = "builtin:"
"""Before a built-in agent's name, it says that no run of that name is meant."""

_BUILT_IN_NAME = re.compile(
    r"(?P<baseline>random|greedy|expert|search)(:(?P<budget>[0-9]{1,20}))?"
    r"|pretrained(-(?P<generation>[0-9]))?"
)
_SUFFIX = re.compile(r"\+(best|sample|search(:[^/\\]*)?)$", re.IGNORECASE)
_RUN_PARTS = ("config.toml", "checkpoints", "*.safetensors", "seed_*/checkpoints")


@dataclass(frozen=True)
class AgentSpec:
    """An agent as a user has named or given it.

    Attributes:
        name: what results call it.
        kind: what `target` is.
        target: a baseline's name, a pretrained agent's generation (None for the newest), a `Path`,
            `module:name`, a chat model's name, or the user's object or factory.
        play: how a trained policy chooses. With None, its checkpoint says.
        budget: the N of `search:N` or `+search:N`.
        suffix: such as `+sample`, in lower case.
        loader: the name and the function that open a path of the kind `loader`.
        device: where a checkpoint's network runs.
    """

    name: str
    kind: Literal[
        "baseline", "pretrained", "path", "loader", "openai", "module", "object", "factory"
    ]
    target: Any
    play: Literal["best", "sample", "search"] | None = None
    budget: int | None = None
    suffix: str = ""
    loader: tuple[str, Callable[..., Agent]] | None = None
    device: str = "cpu"

    def at(self, path: Path) -> Self:
        """The agent at a `path` in this one's folder, which plays in the same way."""
        return replace(self, name=f"{path}{self.suffix}", target=path)


Spec = str | os.PathLike[str] | Agent | Factory | AgentSpec
"""Whatever `parse_agent` takes."""


def parse_agent(given: Spec, sample: bool | None = None) -> AgentSpec:
    """Work out what a user means by an agent.

    Args:
        given: a built-in name, a path, `module:name`, an agent object or a factory `(env, seed)`.
        sample: whether a trained policy draws its moves, unless it has a suffix.
    """
    if isinstance(given, AgentSpec):
        spec = given
    elif isinstance(given, os.PathLike):
        spec = _path(os.fspath(given))
    elif isinstance(given, str):
        spec = _with_suffix(given) or _named(given)
    else:
        spec = users_own(given)
    if sample is None or spec.play:
        return spec
    return replace(spec, play="sample" if sample else "best")


def users_own(given: Any) -> AgentSpec:
    """An agent object or a factory."""
    if not (is_agent(given) or callable(given)):
        raise NotAnAgentError(
            "an agent or an opponent must be a name, a path, an object with an act method, "
            f"or a factory (env, seed), not {brief(given)}"
        )
    name = given.name if type(given) is Baseline else getattr(given, "__name__", None)
    name = name if isinstance(name, str) else type(given).__name__
    return AgentSpec(name, "object" if is_agent(given) else "factory", given)


def _named(text: str) -> AgentSpec:
    name = text.removeprefix(BUILT_IN)
    if not (match := _BUILT_IN_NAME.fullmatch(plain(name))):
        if _exists(text):
            return _path(text)
        if name.startswith("openai:"):
            return AgentSpec(name, "openai", name.removeprefix("openai:").strip())
        is_module = re.fullmatch(r"[\w.]+:[\w.]+", name) and not text.startswith("search:")
        return AgentSpec(name, "module" if is_module else "baseline", name)
    if _holds_trained_agent(Path(text)):
        raise InputError(
            f"{text!r} is both a built-in agent and a run in the working folder: "
            f"say ./{text} for the run, or {BUILT_IN}{text} for the built-in one"
        )
    if match["baseline"]:
        budget = int(match["budget"]) if match["budget"] else None
        return AgentSpec(name, "baseline", match["baseline"], budget=budget)
    return AgentSpec(name, "pretrained", match["generation"] and int(match["generation"]))


def _path(text: str) -> AgentSpec:
    if not _exists(text):
        raise InputError(f"there is no run or checkpoint at {text}")
    name = f"./{text}" if _BUILT_IN_NAME.fullmatch(plain(text)) else text
    return AgentSpec(name, "path", Path(text).expanduser())


def _with_suffix(text: str) -> AgentSpec | None:
    """None if `text` has no suffix, or is a path that merely ends like one."""
    if not (found := _SUFFIX.search(text)):
        return None
    stem, suffix = _named(text[: found.start()]), found[0].lower()
    is_trained = stem.kind in ("pretrained", "path")
    if _exists(text):
        if not is_trained:
            return None
        other = BUILT_IN + text if stem.kind == "pretrained" else f"{stem.name}/{suffix}"
        raise InputError(
            f"{text!r} is both a path and {stem.name} with the suffix {suffix}: "
            f"say {text}/ for the first, or {other} for the second"
        )
    if not is_trained:
        raise InputError(
            f"{brief(suffix)} goes on a trained agent, and {brief(stem.name)} is not pretrained, "
            "a run's folder, a checkpoint or an .onnx file"
        )
    play, colon, budget = suffix[1:].partition(":")
    if colon and not re.fullmatch("[0-9]{1,18}", budget):
        raise InputError(f"a search's worlds must be a whole number, not {brief(budget)}")
    how: dict[str, Any] = {"play": play, "budget": int(budget) if colon else None}
    return replace(stem, name=stem.name + suffix, suffix=suffix, **how)


def _exists(text: str) -> bool:
    path = os.path.expanduser(text.rstrip("/") or text)  # noqa: PTH111 (these two never raise)
    return os.path.exists(path)  # noqa: PTH110


def _holds_trained_agent(path: Path) -> bool:
    if not path.is_file():
        return any(any(path.glob(part)) for part in _RUN_PARTS)
    with path.open("rb") as file:
        return b"__metadata__" in file.read(32)  # as a checkpoint begins
