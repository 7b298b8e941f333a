"""Chinchón's `greedy`: the move that leaves the least loose value now."""

from chinchon_env.core.bits import lowest, only_lowest
from chinchon_env.core.jit import compiled

from ..actions import CLOSE, DISCARD, DONE, DRAW_DISCARD, DRAW_STOCK, LAY
from ..deck import beside, value
from ..melds import CANNOT_CLOSE, SPOTS, is_set, loose_value, per_spot, weigh_discards
from ..rules import is_time_to_close, most_to_close, top_of_pile, unplayable
from ..showdown import fitting, has_shown, meld_for
from ..state import DRAWING, LAYING_OFF, State


@compiled
def greedy(game: State) -> int:
    if game.phase == LAYING_OFF:
        return best_lay_off(game, False)
    top = top_of_pile(game) if game.phase == DRAWING else 0
    spots, left, closing = per_spot(), per_spot(), per_spot()
    weigh_discards(game, game.hands[game.player] | top, spots, per_spot(), left, closing)
    best = (CANNOT_CLOSE + 1, 0, False, 0)
    most, is_time = most_to_close(game, game.player), is_time_to_close(game)
    for spot in range(SPOTS):
        is_free = not spots[spot] & unplayable(game)
        points = closing[spot] if is_time and is_free and closing[spot] <= most else CANNOT_CLOSE
        # Of equal choices, leaving the top card where it is comes first.
        choice = (points, left[spot], spots[spot] != top, spots[spot])
        if choice < best and (is_free or spots[spot] == top):
            best = choice
    points, _, _, card = best
    closes = points != CANNOT_CLOSE
    if game.phase == DRAWING:
        return DRAW_DISCARD if card != top or closes else DRAW_STOCK
    return (CLOSE if closes else DISCARD) + lowest(card)


@compiled
def _cost_at_showdown(game: State, cards: int) -> int:
    return value(game, cards) if has_shown(game, game.player) else loose_value(game, cards)


@compiled
def best_lay_off(game: State, looks_ahead: bool) -> int:
    """Lay a card off if it pays. Looking ahead counts those that could follow it along a run."""
    hand = game.hands[game.player]
    action, least = DONE, _cost_at_showdown(game, hand)
    fits = hand & fitting(game)
    while fits:
        card = only_lowest(fits)
        fits ^= card
        places = game.meld_places[meld_for(game, card)]
        laid, following, stops = 0, card, is_set(places) or not looks_ahead
        while following:
            laid |= following
            cost = _cost_at_showdown(game, hand ^ laid)
            if cost < least:
                action, least = LAY + lowest(card), cost
            following = 0 if stops else beside(game, laid) & hand & ~laid & ~places
    return action
