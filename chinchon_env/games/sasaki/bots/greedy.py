"""Sasaki's `greedy`: the lowest combination that fits. It kicks and stabs, but never runs."""

import numpy as np

from chinchon_env.core.jit import compiled
from chinchon_env.core.state import count_legal, nth_legal

from ..actions import DECLINE, PASS, RUN, STOP, WEAKEST_SPECIAL, WITH_CARDS
from ..state import State


def _lowness(action: int) -> tuple[int, ...]:
    """Ordinary before special, then by the lowest card, then the more cards the better."""
    move = WITH_CARDS[action]
    if move.kind >= WEAKEST_SPECIAL:
        return (move.kind, move.rank)
    return (0, move.faces[0], -len(move.faces))


_ORDER = np.argsort([*sorted(range(PASS), key=_lowness), PASS, DECLINE, RUN, STOP])


@compiled
def greedy(game: State) -> int:
    best = nth_legal(game, 0)
    for n in range(1, count_legal(game)):
        action = nth_legal(game, n)
        if _ORDER[action] < _ORDER[best]:
            best = action
    return best
