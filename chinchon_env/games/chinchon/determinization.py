"""A whole game of Chinchón from a reconstructed one."""

from chinchon_env.core.bits import count, only_lowest
from chinchon_env.core.jit import compiled, stack_array
from chinchon_env.core.state import Array, unpack_move, unscaled

from .actions import DISCARD, LAY
from .cards import CARDS, HAND
from .deck import value
from .hidden import deal_afresh, unseen_by
from .melds import CHINCHON, is_set, loose_value
from .observation import AT
from .rules import most_to_close
from .showdown import has_shown
from .state import LAYING_OFF, MAX_MELDS, NO_CARD, State

_per_meld = stack_array(MAX_MELDS)
_TRIES = 2_000_000  # far more than the rarest hand that a closer can have hidden needs


@compiled
def complete(game: State, seen: Array, log: Array) -> bool:
    for seat in range(game.seats):
        game.last_took[seat] = seen[AT.last_took + seat] != 0
        game.last_thrown[seat] = unscaled(seen[AT.last_thrown + seat], CARDS, 0, CARDS) - 1
    _order_pile(game, log)
    if game.phase == LAYING_OFF:
        game.turns = unscaled(seen[AT.turns], 100, 0, game.max_turns)
        game.bonus = unscaled(seen[AT.bonus], -100, CHINCHON + 1, 0)
        _share_out_table(game)
    if game.is_match and game.eliminates:
        _add_seats_that_are_out(game)
    return game.moves + 2 * (game.max_turns - game.turns) + HAND * game.seats <= len(log)


@compiled
def _add_seats_that_are_out(game: State) -> None:
    """The observation does not count them, but what a match pays depends on their number."""
    for seat in range(game.seats, game.num_players):
        game.absent |= 1 << seat
        game.outcome[seat] = game.limit
        game.seats += 1


@compiled
def _order_pile(game: State, log: Array) -> None:
    """Whoever takes the top card sees the next, so the latest discards go beneath it in order."""
    top = game.pile[max(game.pile_size - 1, 0)]
    for seat in range(game.seats):
        _move_to_top(game, game.last_thrown[seat])
    for place in range(game.moves):
        action = unpack_move(log[place])[1]
        _move_to_top(game, (action - DISCARD) % CARDS if DISCARD <= action < LAY else NO_CARD)
    _move_to_top(game, top)


@compiled
def _move_to_top(game: State, card: int) -> None:
    for place in range(game.pile_size - 1):
        if game.pile[place] == card:
            game.pile[place], game.pile[place + 1] = game.pile[place + 1], card


@compiled
def _share_out_table(game: State) -> None:
    """Give each meld real cards. Where a wild could be in either of two, the same cards fit."""
    left, sizes = game.on_table, _per_meld()
    for are_sets in (False, True):
        for meld in range(game.melds):
            if is_set(game.meld_places[meld]) == are_sets:
                size, own = count(game.meld_cards[meld]), game.meld_places[meld] & left
                game.meld_cards[meld] = _filled(_filled(0, own & ~game.wilds, size), own, size)
                left ^= game.meld_cards[meld]
                sizes[meld] = size
    for meld in range(game.melds):
        game.meld_cards[meld] = _filled(game.meld_cards[meld], left, sizes[meld])
        left &= ~game.meld_cards[meld]
        game.meld_owners[meld] = game.closer  # the vector does not say


@compiled
def _filled(cards: int, spare: int, size: int) -> int:
    while spare & ~cards and count(cards) < size:
        cards |= only_lowest(spare & ~cards)
    return cards


@compiled
def deal(game: State) -> bool:
    unseen = unseen_by(game, 0)
    for _ in range(_TRIES):
        deal_afresh(game, unseen)
        if _could_have_shown(game):
            for seat in range(game.seats):
                game.shown_from[seat] = game.hands[seat]
            return True
    return False


@compiled
def _could_have_shown(game: State) -> bool:
    """A show leaves no meld in a hand, and a closer only what allows a close."""
    if game.phase != LAYING_OFF:
        return True
    if value(game, game.hands[game.closer]) > most_to_close(game, game.closer):
        return False
    for seat in range(1, game.seats):
        hand = game.hands[seat]
        if has_shown(game, seat) and loose_value(game, hand) != value(game, hand):
            return False
    return True
