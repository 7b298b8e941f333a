"""Points, the end of an episode, and its rewards. The totals are `game.outcome`."""

import numpy as np

from chinchon_env.core.jit import compiled
from chinchon_env.core.state import finish

from .deck import value
from .figures import CHINCHONS, CLOSES, DEALS, MINUS_TENS, POINTS, TURNS_TO_CLOSE, WILD_CHINCHONS
from .melds import ALL_MELDED, CHINCHON, WILD_CHINCHON, arrange
from .state import NOBODY, State


@compiled
def score_deal(game: State) -> None:
    highest = -np.inf
    for seat in range(game.seats):
        game.last_loose[seat] = _counted_cards(game, seat)
        bonus = game.bonus if seat == game.closer else 0
        game.last_points[seat] = value(game, game.last_loose[seat]) + bonus
        game.outcome[seat] += game.last_points[seat]
        highest = max(highest, game.outcome[seat])
    _remember_deal(game)
    game.deals += 1

    if not game.is_match:
        _pay_for_deal(game)
    elif game.bonus == CHINCHON or highest >= game.limit or game.deals == game.max_deals:
        _pay_for_match(game)


@compiled
def _counted_cards(game: State, seat: int) -> int:
    if game.bonus == CHINCHON:
        return 0
    if game.closer == NOBODY:
        _, one, other = arrange(game, game.hands[seat], False)
        return game.hands[seat] & ~(one | other)
    return game.hands[seat]


@compiled
def _remember_deal(game: State) -> None:
    game.last_closer, game.last_melds = game.closer, game.melds
    for meld in range(game.melds):
        game.last_meld_cards[meld] = game.meld_cards[meld]
        game.last_meld_places[meld] = game.meld_places[meld]
    for seat in range(game.seats):
        game.tally[seat, DEALS] += 1
        game.tally[seat, POINTS] += game.last_points[seat]
    if game.closer != NOBODY:
        tally = game.tally[game.closer]
        tally[CLOSES] += 1
        tally[TURNS_TO_CLOSE] += (game.turns - 1) // game.seats + 1
        tally[MINUS_TENS] += game.bonus == ALL_MELDED
        tally[WILD_CHINCHONS] += game.bonus == WILD_CHINCHON
        tally[CHINCHONS] += game.bonus == CHINCHON


@compiled
def _pay_for_deal(game: State) -> None:
    total = 0
    for seat in range(game.seats):
        total += game.last_points[seat]
    for seat in range(game.seats):
        own = game.last_points[seat]
        game.rewards[seat] = ((total - own) / (game.seats - 1) - own) / 100
    finish(game)


@compiled
def _has_won(game: State, seat: int) -> bool:
    if game.bonus == CHINCHON:
        return seat == game.closer
    for other in range(game.seats):  # noqa: SIM110 (Numba compiles no generators)
        if game.outcome[other] < game.outcome[seat]:
            return False
    return True


@compiled
def _pay_for_match(game: State) -> None:
    winners = 0
    for seat in range(game.seats):
        winners += _has_won(game, seat)
    loss = 1 / (game.seats - 1)
    prize = (game.seats - winners) / (game.seats - 1) / winners
    for seat in range(game.seats):
        game.rewards[seat] = prize if _has_won(game, seat) else -loss
    finish(game)


# A fit to matches between experts, not a rule.
_POINTS_A_DEAL, _FIRST_TURN, _LUCK, _LAST_DEAL = 11.0, 9.0, 24.0, 1.2


@compiled
def potential(game: State, out: np.ndarray) -> None:
    """A lead is worth more, the fewer deals are left for luck to undo it."""
    if not game.is_match:
        return
    highest = game.outcome[0]
    for seat in range(game.seats):
        highest = max(highest, game.outcome[seat])
    deals_left = min((game.limit - highest) / _POINTS_A_DEAL, game.max_deals - game.deals - 1)
    spread = _LUCK / (game.seats - 0.75) * np.sqrt(max(deals_left, 0) + _LAST_DEAL)
    for seat in range(game.seats):
        odds = 0.0
        for other in range(game.seats):
            lead = game.outcome[other] - game.outcome[seat]
            lead += _FIRST_TURN / game.seats * (int(seat == game.first) - int(other == game.first))
            odds += np.exp(-lead / spread)
        out[seat] = (game.seats / odds - 1) / (game.seats - 1)
