"""How a compiled baseline plays from observations alone.

A baseline is a function of a state. It is never given the real one: `reconstruct` rebuilds a state
from the observation, with the unseen cards in made-up places.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from .bits import nonzero_of_32
from .chance import random_below
from .jit import compiled, kernel
from .state import WORDS, BaseState, count_legal, is_legal, marked, nth_legal

Array = np.ndarray
Policy = Callable[[Any], int]
Reconstruct = Callable[[Any, Array], bool]
Bot = Callable[[Array, Array, Array, int, Array], int]
"""(three spare states, observations, masks, budget, out) -> the first bad row, or -1."""


@compiled
def reconstruct_nothing(game: BaseState, observation: Array) -> bool:
    for word in range(WORDS):
        game.legal[word] = -1
    return True


@compiled
def random_move(game: BaseState) -> int:
    return nth_legal(game, random_below(game, count_legal(game)))


@compiled
def keep_to(game: BaseState, mask: Array) -> bool:
    for word in range(WORDS):
        game.legal[word] &= _allowed(mask, 64 * word) | _allowed(mask, 64 * word + 32) << 32
    return count_legal(game) > 0


@compiled
def _allowed(mask: Array, start: int) -> int:
    """The set of up to 32 actions from `start` that a mask allows."""
    if len(mask) < 32 or start >= len(mask):
        return marked(mask, start, len(mask) - start)
    read_from = min(start, len(mask) - 32)
    return nonzero_of_32(mask, read_from) >> (start - read_from)


@compiled
def or_first_legal(game: BaseState, action: int) -> int:
    """A caller's mask may forbid more than the rules do."""
    return action if is_legal(game, action) else nth_legal(game, 0)


def policy_bot(reconstruct: Reconstruct = reconstruct_nothing, policy: Policy = random_move) -> Bot:
    @kernel
    def play(spare: Array, observations: Array, masks: Array, budget: int, out: Array) -> int:
        game = spare[0]
        for i in range(len(out)):
            if not (reconstruct(game, observations[i]) and keep_to(game, masks[i])):
                return i
            out[i] = or_first_legal(game, policy(game))
        return -1

    return play
