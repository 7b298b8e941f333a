"""The learning algorithms, one a file, and how users add theirs."""

from collections.abc import Callable

from ...networks.registry import C, Registry
from ..algorithm import Algorithm

ALGORITHMS = Registry("algorithm", Algorithm, __name__, ("ppo", "mmd", "dmc", "nfsp", "bc"))


def register_algorithm(name: str) -> Callable[[C], C]:
    """A class decorator that lets a config name a subclass of `Algorithm`.

    The class is made as `Class(run, **algorithm_args)`.

    Args:
        name: what the config's `algorithm` calls it, in any letter case.
    """
    return ALGORITHMS.register(name)
