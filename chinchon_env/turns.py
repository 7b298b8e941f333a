"""Finding the tables at which an opponent has a choice to make, in compiled code."""

from collections.abc import Callable
from functools import cache

import numpy as np

from .core.jit import kernel
from .core.kernels import log_move
from .core.state import count_legal, nth_legal
from .game import Game
from .tables import Tables

Array = np.ndarray


def opponents_to_act(tables: Tables, rows: Array, learners: Array, skip_forced: bool) -> Array:
    """Those of `rows` where a seat other than `learners[row]` is to act.

    With `skip_forced`, such a seat's only legal move is first made for it.
    """
    found = np.empty_like(rows)
    count = _finder(tables.game)(tables.states, tables.logs, rows, learners, skip_forced, found)
    return found[:count]


@cache
def _finder(kind: Game) -> Callable[..., int]:
    apply, is_public = kind.engine.apply, kind.engine.is_public

    @kernel
    def find(
        games: Array, logs: Array, rows: Array, learners: Array, skip: bool, out: Array
    ) -> int:
        count = 0
        for row in rows:
            game = games[row]
            while not game.over and game.player != learners[row]:
                if not skip or count_legal(game) > 1:
                    out[count] = row
                    count += 1
                    break
                action = nth_legal(game, 0)
                if is_public(action):
                    log_move(game, logs[row], action)
                apply(game, action)
        return count

    return find
