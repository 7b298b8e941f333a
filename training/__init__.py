"""Training and evaluation for chinchon_env. Needs the extra `[train]`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .agents import load_agent

__all__ = ["load_agent"]

# Each name is imported at first use, so that the command line starts at once.
_HOMES = {"load_agent": ".agents"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)
