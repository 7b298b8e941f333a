"""Each seat's likely reward in a match, from the totals alone."""

import numpy as np

from chinchon_env.core.jit import compiled, stack_array
from chinchon_env.core.state import MAX_SEATS, is_dealt_in, seat_after, seats_in

from .state import State

# A fit to matches between experts, not a rule.
_POINTS_A_DEAL, _FIRST_TURN, _LUCK, _LAST_DEAL = 11.0, 9.0, 24.0, 1.2
# And for elimination at three or four seats, to matches between `greedy` players.
_GAP_FORGIVEN, _A_REENTRY, _LUCK_A_SEAT = 0.37, 6.0, 0.2

_per_seat = stack_array(MAX_SEATS, np.float64)


@compiled
def potential(game: State, out: np.ndarray) -> None:
    """A lead is worth more, the fewer deals are left for luck to undo it."""
    if not game.is_match:
        return
    totals, players = _per_seat(), seats_in(game)
    for seat in range(game.seats):
        totals[seat] = game.outcome[seat] - _worth_of_reentries(game, seat)
    room = game.limit - _deciding_total(game)
    deals_left = min(room / _POINTS_A_DEAL, game.max_deals - game.deals - 1)
    spread = _LUCK / (players - 0.75) * np.sqrt(max(deals_left, 0) + _LAST_DEAL)
    if game.eliminates and players > 2:
        spread *= 1 + _LUCK_A_SEAT * (players - 2)
    for seat in range(game.seats):
        odds = 0.0 if is_dealt_in(game, seat) else np.inf
        for other in range(game.seats):
            lead = totals[other] - totals[seat]
            lead += _FIRST_TURN / players * (int(seat == game.first) - int(other == game.first))
            odds += np.exp(-lead / spread) if is_dealt_in(game, other) else 0.0
        out[seat] = (game.seats / odds - 1) / (game.seats - 1)


@compiled
def _deciding_total(game: State) -> int:
    """The one that ends the match when it reaches the limit: the highest, or the second lowest."""
    totals, rank = game.outcome, 1 if game.eliminates else game.seats - 1
    for seat in range(game.seats):
        below = 0
        for other in range(game.seats):
            below += (totals[other], other) < (totals[seat], seat)
        if below == rank:
            break
    return totals[seat]


@compiled
def _worth_of_reentries(game: State, seat: int) -> float:
    """In points. One who re-enters catches up with the others, if two of them are still in."""
    if not (game.reentries_left[seat] and is_dealt_in(game, seat) and seats_in(game) > 2):
        return 0.0
    gap = np.inf
    for steps in range(1, seats_in(game)):
        gap = min(gap, game.outcome[seat] - game.outcome[seat_after(game, seat, steps)])
    return _GAP_FORGIVEN * max(gap, 0) + _A_REENTRY * np.sqrt(game.reentries_left[seat])
