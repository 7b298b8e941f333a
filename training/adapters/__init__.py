"""The games and the networks in other libraries: a module for each, imported only when used."""

import time
from collections.abc import Callable, Iterator
from typing import Any

from chinchon_env.errors import InputError
from chinchon_env.spec import checks

__all__ = ["countdown"]


def countdown(seconds: float, clock: Callable[[], float] = time.process_time) -> Iterator[float]:
    """For each round of a training loop, the share of its time that is left, from 1 down to 0.

    Args:
        seconds: the time. It starts after the first round, which may have to compile the game.
        clock: by default, the CPU time of this process.
    """
    if checks.real("seconds", seconds, 0, 1e8):
        yield 1.0
        end = clock() + seconds
        while (left := end - clock()) > 0:
            yield left / seconds


def inputs_of(network: Any, game: str | None = None) -> tuple[str, ...]:
    """The keys that a `network` reads. It is refused if it has a memory, or another `game`."""
    from ..networks.plain import Hooks

    hooks = Hooks.of(network)
    hooks.check_game(game or hooks.config.game)
    if hasattr(network, "initial_memory") or {"slot", "first"} & {*hooks.keys}:
        raise InputError(
            f"the network {hooks.config.network!r} has a memory, which the adapters do not carry: "
            "train it with chinchon train"
        )
    return hooks.keys
