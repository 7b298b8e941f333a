"""Agents from other libraries' files, each opened by the loader that a user has named."""

import hashlib
import os
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from chinchon_env.agents.protocol import Agent, is_agent
from chinchon_env.agents.resolve import AgentSource, imported
from chinchon_env.agents.spec import AgentSpec
from chinchon_env.errors import AgentError, InputError, NotAnAgentError, brief

from .foreign import is_ours

Loader = str | Callable[[Path, Any, int], Agent]
"""A function `(path, env, seed)`, or its `module:name`."""


def with_loader(spec: AgentSpec, loader: Loader | None) -> AgentSpec:
    """The `spec`, marked for the `loader` if it is a file or a folder that is not ours."""
    if loader is None:
        return spec
    load = imported(loader, "loader") if isinstance(loader, str) else loader
    if not callable(load):
        raise InputError(f"a loader is a function (path, env, seed), and {brief(loader)} is not")
    if spec.kind != "path" or is_ours(spec.target):
        return spec
    if spec.suffix:
        raise InputError(
            f"{spec.name}: a loader's agent chooses its own moves, and takes no suffix"
        )
    name = loader if isinstance(loader, str) else getattr(load, "__name__", type(load).__name__)
    return replace(spec, kind="loader", loader=(name, load))


def loaded_agent(spec: AgentSpec) -> AgentSource:
    """The source of a `spec` that is for a loader."""
    path, (name, load) = spec.target, spec.loader or ("", None)
    make = partial(_made_by, name, load, path, _stamp(path))
    details = {"file": path.absolute().name, "sha256": _sha256(path), "loader": name}
    return AgentSource(spec.name, "loader", make, details)


def _made_by(name: str, load: Any, path: Path, stamp: object, env: Any, seed: int) -> Agent:
    if _stamp(path) != stamp:
        raise AgentError(f"{path} has changed since it was first read: give a copy of it")
    try:
        agent = load(path, env, seed)
    except (Exception, SystemExit) as error:
        raise AgentError(f"the loader {name} raised {error!r} on {path}") from error
    if not is_agent(agent):
        raise NotAnAgentError(f"the loader {name} gave {brief(agent)} for {path}: it has no act")
    return agent


def _files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    files = (each for each in path.rglob("*") if "__pycache__" not in each.parts)
    return sorted(filter(Path.is_file, files))


def _stamp(path: Path) -> list[tuple[int, int]]:
    return [(status.st_mtime_ns, status.st_size) for status in map(Path.stat, _files(path))]


def _sha256(path: Path) -> str:
    """A folder's is that of its files' names and hashes, in order."""
    if path.is_dir():
        lines = (f"{_sha256(f)}  {f.relative_to(path).as_posix()}\n" for f in _files(path))
        return hashlib.sha256(os.fsencode("".join(lines))).hexdigest()
    if not path.is_file():
        raise InputError(f"{path} is neither a file nor a folder")
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
