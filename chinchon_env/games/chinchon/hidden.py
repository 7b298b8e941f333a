"""The cards that a seat has not seen, and dealing them afresh."""

from chinchon_env.core.bits import count, lowest, without_lowest
from chinchon_env.core.chance import random_subset, shuffle
from chinchon_env.core.jit import compiled, stack_array
from chinchon_env.core.state import MAX_SEATS, Array, marked, seat_after, seats_seen_by

from .cards import CARDS
from .melds import arrange
from .rules import add_to_stock, most_to_close
from .showdown import has_shown
from .state import State

_two_per_seat = stack_array(2 * MAX_SEATS)


@compiled
def unseen_by(game: State, seat: int) -> int:
    seen = game.hands[seat] | game.in_pile | game.on_table
    for other in range(game.seats):
        seen |= game.taken[other]
    return game.deck & ~seen


@compiled
def redeal(game: State) -> None:
    """Deal afresh until every hand that has been shown would make the same show again."""
    unseen, shows = unseen_by(game, game.player), _two_per_seat()
    for seat in range(game.seats):
        shows[2 * seat], shows[2 * seat + 1] = _show_of(game, seat)
    same_shows = False
    while not same_shows:
        deal_afresh(game, unseen)
        same_shows = True
        for seat in range(game.seats):
            same_shows &= _show_of(game, seat) == (shows[2 * seat], shows[2 * seat + 1])


@compiled
def deal_around(game: State, hands: Array) -> bool:
    unseen = unseen_by(game, game.player)
    for steps in range(1, seats_seen_by(game, game.player)):
        seat, cards = seat_after(game, game.player, steps), marked(hands[steps - 1], 0, CARDS)
        if count(cards) != count(game.hands[seat]) or cards & ~unseen != game.taken[seat]:
            return False
        game.shown_from[seat] ^= game.hands[seat] ^ cards
        game.hands[seat], unseen = cards, unseen & ~cards
    game.stock_size = 0
    add_to_stock(game, unseen)
    shuffle(game, game.stock, game.stock_size)
    return True


@compiled
def _show_of(game: State, seat: int) -> tuple[int, int]:
    if not has_shown(game, seat):
        return 0, 0
    points, one, other = arrange(game, game.shown_from[seat], seat == game.closer)
    return (0, 0) if seat == game.closer and points > most_to_close(game, seat) else (one, other)


@compiled
def deal_afresh(game: State, unseen: int) -> None:
    """Swap unseen cards at random, but only with those that went into the stock with them.

    A stock is used up before the next is made, so anyone can count how many cards of each
    reshuffle a seat holds.
    """
    game.stock_size = 0
    while unseen:
        batch = left = _shuffled_with(game, lowest(unseen), unseen)
        unseen ^= batch
        for seat in range(game.seats):
            old = game.hands[seat] & batch
            new = random_subset(game, left, count(old))
            left ^= new
            game.hands[seat] ^= old ^ new
            game.shown_from[seat] ^= old ^ new
        add_to_stock(game, left)
    shuffle(game, game.stock, game.stock_size)


@compiled
def _shuffled_with(game: State, card: int, cards: int) -> int:
    batch = 0
    while cards:
        other = lowest(cards)
        cards = without_lowest(cards)
        batch |= int(game.shuffled_at[other] == game.shuffled_at[card]) << other
    return batch
