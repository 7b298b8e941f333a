"""A whole game of Sasaki from a reconstructed one."""

from chinchon_env.core.bits import lowest
from chinchon_env.core.jit import compiled
from chinchon_env.core.state import Array, marked, pack_move, unscaled

from .actions import DECLINE
from .cards import HAND, RANKS, SEATS, size
from .hidden import redeal
from .observation import AT, CODES, MOVE_CODE
from .state import RECENT, State

_RANKS = len(RANKS)


@compiled
def complete(game: State, seen: Array, log: Array) -> bool:
    for age in range(RECENT):
        at = AT.recent + age * (MOVE_CODE + 1)
        movers = marked(seen, at, SEATS)
        if movers:
            action = unscaled(seen[at + MOVE_CODE], CODES, 1, DECLINE) - 1
            game.recent[age] = pack_move(lowest(movers), action)
    for seat in range(SEATS):
        for kind in range(2):
            lowness = seen[AT.lowest_passed + 2 * seat + kind]
            game.lowest_passed[seat, kind] = unscaled(lowness, _RANKS, 0, _RANKS)
    return True


@compiled
def deal(game: State) -> bool:
    redeal(game)
    for seat in range(SEATS):  # noqa: SIM110 (Numba compiles no generators)
        if size(game.hands[seat]) + size(game.played[seat]) != HAND:
            return False
    return True
