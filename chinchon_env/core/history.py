"""The log of a deal's public moves, and the extra `history` that is read from it.

An entry is 16 bits: a move from `pack_move`, and above it the card that it drew, plus 1.
"""

from collections.abc import Callable

import numpy as np

from .jit import compiled, kernel
from .state import Array, BaseState, pack_move, steps_between, unpack_move

LOG_DTYPE = np.uint16
CARD_SHIFT, MAX_CARD = 10, 62


@compiled
def draws_in_secret(action: int) -> bool:
    return False


@compiled
def read_history(game: BaseState, history: Array, actions: int, log: Array) -> bool:
    """Write seat 0's extra `history` back into a log, and say whether it is one."""
    game.moves = 0
    while game.moves < len(history) and history[game.moves, 0] >= 0:
        mover, action, card = history[game.moves, 0], history[game.moves, 1], history[game.moves, 2]
        if not (mover < game.seats and 0 <= action < actions and -1 <= card <= MAX_CARD):
            return False
        log[game.moves] = pack_move(mover, action) | (card + 1) << CARD_SHIFT
        game.moves += 1
    return True


def history_kernels(draws_openly: Callable[[int], bool]) -> tuple[Callable, Callable]:
    @kernel
    def write_history(games: Array, logs: Array, rows: Array, seats: Array, out: Array) -> None:
        """`out` is full of -1. A deal that is longer than it keeps its latest moves."""
        for i in range(len(rows)):
            game: BaseState = games[rows[i]]
            oldest = max(game.moves - out.shape[1], 0)
            for place in range(game.moves - oldest):
                entry = logs[rows[i], oldest + place]
                mover, action = unpack_move(entry)
                out[i, place, 0], out[i, place, 1] = steps_between(game, seats[i], mover), action
                if mover == seats[i] or draws_openly(action):
                    out[i, place, 2] = (entry >> CARD_SHIFT) - 1

    @kernel
    def forget_secret_draws(games: Array, logs: Array) -> None:
        """Of every seat but the one to act, once the cards that they drew have been dealt anew."""
        for row in range(len(games)):
            for place in range(games[row].moves):
                mover, action = unpack_move(logs[row, place])
                if mover != games[row].player and not draws_openly(action):
                    logs[row, place] &= (1 << CARD_SHIFT) - 1

    return write_history, forget_secret_draws
