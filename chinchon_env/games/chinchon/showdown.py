"""Showing melds and laying off. Each move here says whether it has ended the showdown."""

from chinchon_env.core.jit import compiled
from chinchon_env.core.state import (
    allow,
    allow_each,
    ask,
    is_dealt_in,
    seat_after,
    seats_in,
    steps_between,
)

from .actions import DONE, LAY
from .melds import CHINCHON, arrange, extending, is_set, places_of
from .options import ALWAYS, NOT_AFTER_PERFECT
from .state import LAYING_OFF, State


@compiled
def close(game: State) -> bool:
    game.closer = game.player
    game.phase = LAYING_OFF
    game.bonus = min(_show_next(game), 0)
    return game.bonus == CHINCHON or _go_round(game, 1)


@compiled
def lay_off(game: State, card: int) -> bool:
    laid = 1 << card
    meld = meld_for(game, laid)
    game.meld_cards[meld] |= laid
    game.meld_places[meld] |= laid
    game.laid[game.player] |= laid
    _move_to_table(game, game.player, laid)
    return _go_round(game, _place_in_round(game))


@compiled
def stop_laying_off(game: State) -> bool:
    return _go_round(game, _place_in_round(game) + 1)


@compiled
def fitting(game: State) -> int:
    """Every card that extends a meld on the table."""
    cards = 0
    for meld in range(game.melds):
        cards |= extending(game, game.meld_cards[meld], game.meld_places[meld])
    return cards


@compiled
def meld_for(game: State, card: int) -> int:
    """Where a card that fits goes: on a run before a set, then on the meld shown earliest."""
    earliest_set = -1
    for meld in range(game.melds):
        if card & extending(game, game.meld_cards[meld], game.meld_places[meld]):
            if not is_set(game.meld_places[meld]):
                return meld
            if earliest_set < 0:
                earliest_set = meld
    return earliest_set


@compiled
def has_shown(game: State, seat: int) -> bool:
    if game.shows == 0 or not is_dealt_in(game, seat):
        return False
    return steps_between(game, game.closer, seat) < game.shows


@compiled
def ask_to_lay_off(game: State, seat: int) -> bool:
    """Ask a seat, if it holds a card that fits; with `asks_blind`, if it holds any card."""
    cards = game.hands[seat] & fitting(game)
    is_asked = cards != 0 or (game.asks_blind and game.hands[seat] != 0)
    if is_asked:
        ask(game, seat)
        allow_each(game, LAY, cards)
        allow(game, DONE)
    return is_asked


@compiled
def _last_to_show(game: State) -> int:
    return seat_after(game, game.closer, game.shows - 1)


@compiled
def _place_in_round(game: State) -> int:
    """A round starts on the right of the seat that has just shown, and ends with that seat."""
    return steps_between(game, _last_to_show(game), game.player) or seats_in(game)


@compiled
def _go_round(game: State, place: int) -> bool:
    """Go on from a place in the lay-off round until someone is asked or all have shown."""
    has_rounds = game.layoffs == ALWAYS or (game.layoffs == NOT_AFTER_PERFECT and game.bonus == 0)
    while True:
        while has_rounds and place <= seats_in(game):
            if ask_to_lay_off(game, seat_after(game, _last_to_show(game), place)):
                return False
            place += 1
        if game.shows == seats_in(game):
            return True
        _show_next(game)
        place = 1


@compiled
def _show_next(game: State) -> int:
    """Put the next seat's melds on the table, and give the points of its arrangement."""
    seat = seat_after(game, game.closer, game.shows)
    points, one, other = arrange(game, game.hands[seat], seat == game.closer)
    game.shown_from[seat] = game.hands[seat]
    game.shows += 1
    for meld in (one, other):
        if meld:
            game.meld_cards[game.melds], game.meld_owners[game.melds] = meld, seat
            game.meld_places[game.melds] = places_of(game, meld)
            game.melds += 1
            _move_to_table(game, seat, meld)
    return points


@compiled
def _move_to_table(game: State, seat: int, cards: int) -> None:
    game.hands[seat] ^= cards
    game.taken[seat] &= ~cards
    game.on_table |= cards
