"""Training and evaluation for chinchon_env. Networks and training need the extra `[train]`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .agents import load_agent
    from .config import Config, load_config
    from .evaluation.compare import compare
    from .evaluation.crossplay import crossplay
    from .evaluation.evaluate import evaluate
    from .evaluation.tournament import tournament
    from .experiments.belief import learn_belief
    from .experiments.exploit import exploit
    from .experiments.sweep import sweep
    from .learning.algorithm import Algorithm
    from .learning.algorithms import register_algorithm
    from .learning.trainer import train
    from .networks import register_network
    from .search.agent import Search
    from .storage.checkpoint import save_checkpoint

__all__ = [
    "Algorithm",
    "Config",
    "Search",
    "compare",
    "crossplay",
    "evaluate",
    "exploit",
    "learn_belief",
    "load_agent",
    "load_config",
    "register_algorithm",
    "register_network",
    "save_checkpoint",
    "sweep",
    "tournament",
    "train",
]

# Each name is imported at first use, so that the command line starts at once.
_HOMES = {
    "Config": ".config",
    "Algorithm": ".learning.algorithm",
    "register_algorithm": ".learning.algorithms",
    "register_network": ".networks",
    "save_checkpoint": ".storage.checkpoint",
    "Search": ".search.agent",
    "compare": ".evaluation.compare",
    "crossplay": ".evaluation.crossplay",
    "sweep": ".experiments.sweep",
    "evaluate": ".evaluation.evaluate",
    "exploit": ".experiments.exploit",
    "learn_belief": ".experiments.belief",
    "load_agent": ".agents",
    "load_config": ".config",
    "tournament": ".evaluation.tournament",
    "train": ".learning.trainer",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from chinchon_env.optional import explain_missing_library

    with explain_missing_library():
        return getattr(import_module(_HOMES[name], __name__), name)
