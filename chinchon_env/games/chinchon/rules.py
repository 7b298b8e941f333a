"""The course of a deal of Chinchón: dealing, drawing, discarding and closing.

The rules, with our rulings, are in docs/chinchon.md.
"""

from chinchon_env.core.bits import lowest, without_lowest
from chinchon_env.core.chance import open_deal, random_below, shuffle
from chinchon_env.core.jit import compiled, outlined
from chinchon_env.core.state import (
    MAX_SEATS,
    allow,
    allow_each,
    ask,
    is_dealt_in,
    seat_after,
    seats_in,
)

from . import scoring, showdown
from .actions import CLOSE, DISCARD, DONE, DRAW_DISCARD, DRAW_STOCK, LAY
from .cards import CARDS, HAND
from .melds import closing_cards
from .state import DISCARDING, DRAWING, NO_CARD, NOBODY, State


@compiled
def begin(game: State) -> None:
    game.reentries_left.fill(game.reentries)
    _deal(game, NOBODY)


@outlined
def apply(game: State, action: int) -> None:
    if action < DISCARD:
        _draw(game, action == DRAW_DISCARD)
        return
    if action < CLOSE:
        deal_is_over = _discard(game, action - DISCARD)
    elif action < LAY:
        _put_down(game, action - CLOSE)
        deal_is_over = showdown.close(game)
    elif action < DONE:
        deal_is_over = showdown.lay_off(game, action - LAY)
    else:
        deal_is_over = showdown.stop_laying_off(game)

    if deal_is_over:
        scoring.score_deal(game)
        if not game.over:
            _deal(game, _first_of_next_deal(game))


@compiled
def _first_of_next_deal(game: State) -> int:
    if game.closer == NOBODY:
        return seat_after(game, game.player, 1)
    return game.closer if is_dealt_in(game, game.closer) else seat_after(game, game.closer, 1)


@compiled
def clear_table(game: State) -> None:
    game.turns = game.pile_size = game.stock_size = game.in_pile = game.reshuffled = 0
    game.shows = game.melds = game.on_table = game.bonus = game.reshuffles = 0
    game.closer = NOBODY
    for seat in range(MAX_SEATS):
        game.hands[seat] = game.taken[seat] = game.thrown[seat] = game.laid[seat] = 0
        game.last_thrown[seat], game.last_took[seat] = NO_CARD, False
    for card in range(CARDS):
        game.shuffled_at[card] = -1


@compiled
def add_to_stock(game: State, cards: int) -> None:
    while cards:
        game.stock[game.stock_size] = lowest(cards)
        game.stock_size += 1
        cards = without_lowest(cards)


@compiled
def add_to_pile(game: State, card: int) -> None:
    game.pile[game.pile_size] = card
    game.pile_size += 1
    game.in_pile |= 1 << card


@compiled
def top_of_pile(game: State) -> int:
    """The card that may be taken, as a set: empty if the pile is."""
    return 1 << int(game.pile[game.pile_size - 1]) if game.pile_size else 0


@compiled
def _deal(game: State, first: int) -> None:
    open_deal(game)
    clear_table(game)
    add_to_stock(game, game.deck)
    shuffle(game, game.stock, game.stock_size)
    for seat in range(game.seats):
        for _ in range(HAND if is_dealt_in(game, seat) else 0):
            game.hands[seat] |= 1 << _take_from_stock(game)
    add_to_pile(game, _take_from_stock(game))
    game.first = random_below(game, game.seats) if first == NOBODY else first
    ask_to_draw(game, game.first)


@compiled
def ask_to_draw(game: State, seat: int) -> None:
    game.phase = DRAWING
    ask(game, seat)
    allow(game, DRAW_STOCK)
    allow(game, DRAW_DISCARD)


@compiled
def ask_to_discard(game: State, seat: int) -> None:
    game.phase = DISCARDING
    ask(game, seat)
    hand, free = game.hands[seat], ~unplayable(game)
    allow_each(game, DISCARD, hand & free)
    if is_time_to_close(game):
        allow_each(game, CLOSE, closing_cards(game, hand, most_to_close(game, seat)) & free)


@compiled
def unplayable(game: State) -> int:
    """The cards that may be neither discarded nor closed with."""
    return 0 if game.discard_wild else game.wilds


@compiled
def is_time_to_close(game: State) -> bool:
    return game.first_turn_close or game.turns >= seats_in(game)


@compiled
def most_to_close(game: State, seat: int) -> int:
    """The most points, before lay-offs, for which a seat may close."""
    if game.close_past_limit or not game.is_match:
        return game.close_limit
    return min(game.close_limit, game.limit - 1 - game.outcome[seat])


@compiled
def _draw(game: State, from_pile: bool) -> None:
    seat = game.player
    if from_pile:
        card = top_of_pile(game)
        game.pile_size -= 1
        game.in_pile ^= card
        game.taken[seat] |= card
    else:
        if game.stock_size == 0:
            _reshuffle(game)
        card = 1 << _take_from_stock(game)
    game.hands[seat] |= card
    game.drawn, game.last_took[seat] = lowest(card), from_pile
    ask_to_discard(game, seat)


@compiled
def _take_from_stock(game: State) -> int:
    game.stock_size -= 1
    return int(game.stock[game.stock_size])


@compiled
def _reshuffle(game: State) -> None:
    """The pile, less its top card, becomes the stock."""
    top = top_of_pile(game)
    game.reshuffled = game.in_pile ^ top
    game.reshuffles += 1
    add_to_stock(game, game.reshuffled)
    for place in range(game.stock_size):
        game.shuffled_at[game.stock[place]] = game.turns
    shuffle(game, game.stock, game.stock_size)
    game.pile_size = game.in_pile = 0
    add_to_pile(game, lowest(top))


@compiled
def _put_down(game: State, card: int) -> None:
    seat = game.player
    game.hands[seat] ^= 1 << card
    game.taken[seat] &= ~(1 << card)
    game.thrown[seat] |= 1 << card
    game.last_thrown[seat] = card
    game.turns += 1
    add_to_pile(game, card)


@compiled
def _discard(game: State, card: int) -> bool:
    """End the turn, and say whether it was the last that the deal may have."""
    _put_down(game, card)
    if game.turns == game.max_turns:
        return True
    if game.stock_size == 0 and game.reshuffles >= game.max_reshuffles:
        return True
    ask_to_draw(game, seat_after(game, game.player, 1))
    return False
