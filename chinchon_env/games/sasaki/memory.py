"""What is kept of a move: what a player would remember, and the tallies for evaluation."""

from chinchon_env.core.jit import compiled
from chinchon_env.core.state import pack_move

from .actions import DECLINE, KIND, PAIR, PASS, RANK
from .cards import RANKS, SEATS
from .figures import KICK_OFFERS, KICKS_MADE, RUN_OFFERS, RUNS, STOP_OFFERS, STOPS
from .state import KICKING, NOTHING, RECENT, RUNNING, STOPPING, State


@compiled
def forget(game: State) -> None:
    for age in range(RECENT):
        game.recent[age] = NOTHING
    for seat in range(SEATS):
        game.lowest_passed[seat, 0] = game.lowest_passed[seat, 1] = 0
        game.passed_on[seat] = game.overplayed[seat] = 0


@compiled
def times(counts: int, seat: int) -> int:
    """One seat's count, from an entry of `passed_on` or `overplayed`."""
    return counts >> 8 * seat & 255


@compiled
def remember(game: State, action: int) -> None:
    """Note a move that is about to be made. A `decline` leaves no public trace."""
    seat = game.player
    if game.phase == RUNNING:
        _tally(game, RUN_OFFERS, RUNS, action)
    elif game.phase == STOPPING:
        _tally(game, STOP_OFFERS, STOPS, action)
    elif game.phase == KICKING:
        _tally(game, KICK_OFFERS, KICKS_MADE, action)
    if action == DECLINE:
        return

    for age in range(RECENT - 1, 0, -1):
        game.recent[age] = game.recent[age - 1]
    game.recent[0] = pack_move(seat, action)
    if action == PASS:
        game.passed_on[seat] += 1 << 8 * game.owner
        kind, lowness = KIND[game.to_beat], len(RANKS) - RANK[game.to_beat]
        if kind <= PAIR:
            game.lowest_passed[seat, kind] = max(game.lowest_passed[seat, kind], lowness)
    elif game.to_beat != NOTHING:
        game.overplayed[seat] += 1 << 8 * game.owner


@compiled
def _tally(game: State, offers: int, taken: int, action: int) -> None:
    game.tally[game.player, offers] += 1
    game.tally[game.player, taken] += action != DECLINE
