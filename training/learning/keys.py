"""Which keys of a config make a difference to a run."""

import inspect
import logging
from collections.abc import Iterable
from typing import Any

from chinchon_env.spec.registry import find_game

from ..config import BOOKKEEPING, Config
from ..networks import NETWORKS
from ..networks.model import OFFERED, Architecture
from .algorithms import ALGORITHMS

FIXED = (
    *("game", "rules", "tables", "seed", "init", "games", "reward_scale"),
    *("algorithm", "algorithm_args", "optimiser", *Architecture._fields),
)
"""The keys that cannot change when a run resumes."""
_log = logging.getLogger(__name__)


def ignored_keys(config: Config) -> dict[str, str]:
    """Each key that makes no difference under the others, with the reason."""
    kind, found = ALGORITHMS.find(config.algorithm), dict[str, str]()
    if config.init:
        found |= dict.fromkeys(("network", *OFFERED, "network_args"), "init sets the network")
    else:
        takes = inspect.signature(NETWORKS.find(config.network)).parameters
        for key in OFFERED:
            if key in config.network_args:
                found[key] = f"network_args.{key} is set"
            elif key not in takes:
                found[key] = f"the network {config.network!r} does not take it"
    if "unused_keys" in vars(kind):
        found |= dict.fromkeys(
            kind.unused_keys(config), f"the algorithm {config.algorithm!r} does not use it"
        )
    if not any(name.startswith("hint_") for name in find_game(config.game).observation.blocks):
        found["hints"] = f"{config.game} has no hints"
    found |= {} if config.monitor else {"monitor_games": "there is no monitor"}
    return found | ({"seconds": "steps is set"} if config.steps else {})


def name_ignored(configs: Iterable[Config], keys: Iterable[str]) -> None:
    """Warn of each of the `keys`, which a user has set, that all these `configs` ignore."""
    ignored = [ignored_keys(config) for config in configs]
    for key in keys:
        reasons = [each.get(key) or each.get(key.partition(".")[0]) for each in ignored]
        if all(reasons):
            _log.warning("%s is ignored, as %s", key, reasons[0])


def method_of(config: Config) -> dict[str, Any]:
    """All that decides what a run learns. Two configs that agree in it are one method."""
    ignored, total = ignored_keys(config), sum(config.opponents.values())
    method = config.as_dict() | {"rules": None, "tables": config.options()}
    method["opponents"] = {
        name: weight / total for name, weight in config.opponents.items() if weight
    }
    network_args = _with_defaults(
        NETWORKS.find(config.network), Architecture.of(config).arguments()
    )
    algorithm_args = _with_defaults(ALGORITHMS.find(config.algorithm), config.algorithm_args)
    method |= dict.fromkeys([*OFFERED, "algorithm_args"]) | {"network_args": network_args}
    method |= {f"algorithm_args.{name}": value for name, value in algorithm_args.items()}
    return {key: value for key, value in method.items() if key not in (*ignored, *BOOKKEEPING)}


def _with_defaults(kind: type, arguments: dict[str, Any]) -> dict[str, Any]:
    return {p.name: p.default for p in inspect.signature(kind).parameters.values()} | arguments


def like_stored(config: Config, stored: Config) -> Config:
    """`config`, with what a `stored` run's has in the keys that it leaves to others."""
    not_given = [key for key in OFFERED if not getattr(stored, key)]
    keys = [key for key in (*ignored_keys(config), *not_given) if key in FIXED]
    return config.changed({key: getattr(stored, key) for key in keys})
