"""From an observation back to a state, in which the observer is seat 0 and is to act."""

import numpy as np

from chinchon_env.core.bits import count, lowest, only_lowest, without_lowest
from chinchon_env.core.jit import compiled
from chinchon_env.core.state import MAX_SEATS, marked, unscaled

from .cards import CARDS, HAND
from .deck import above, choose_deck, same_rank
from .hidden import unseen_by
from .melds import SPOTS
from .observation import AT, LOWEST_SCORE
from .options import DECKS, MAX_DEALS, MAX_LIMIT, MAX_TURNS
from .rules import add_to_pile, add_to_stock, ask_to_discard, ask_to_draw, clear_table
from .showdown import ask_to_lay_off
from .state import DISCARDING, DRAWING, LAYING_OFF, MAX_MELDS, State


@compiled
def reconstruct(game: State, seen: np.ndarray) -> bool:
    """Any numbers at all may be in `seen`: what is not a position is refused.

    `read_house` has given the state its house rules, and its count of reshuffles.
    """
    _reconstruct_rules(game, seen)
    reshuffles = game.reshuffles
    clear_table(game)
    game.over, game.absent, game.reshuffles = False, 0, reshuffles
    game.turns = unscaled(seen[AT.turns], 100, 0, game.max_turns - 1)
    game.deals = unscaled(seen[AT.deals], 100, 0, game.max_deals - 1)
    game.first = _which(seen, AT.first, game.seats)
    game.phase = _which(seen, AT.phase, 3)
    if not (marked(seen, AT.phase, 3) and _reconstruct_cards(game, seen)):
        return False
    if game.phase == LAYING_OFF:
        _reconstruct_showdown(game, seen)
        return count(game.hands[0]) <= HAND and ask_to_lay_off(game, 0)

    for seat in range(game.seats):
        if count(game.hands[seat]) != HAND + (seat == 0 and game.phase == DISCARDING):
            return False
    if game.phase == DRAWING:
        ask_to_draw(game, 0)
    else:
        ask_to_discard(game, 0)
    return game.on_table == 0 and (game.pile_size > 0 or game.phase == DISCARDING)


@compiled
def _which(seen: np.ndarray, start: int, length: int) -> int:
    return min(lowest(marked(seen, start, length)), length - 1)


@compiled
def _reconstruct_rules(game: State, seen: np.ndarray) -> None:
    game.seats = max(count(marked(seen, AT.seated, MAX_SEATS)), 2)
    size, wild_ace = DECKS[_which(seen, AT.deck, 3)], seen[AT.wild_ace] != 0
    choose_deck(game, size, wild_ace, game.faces, game.wild_value)
    game.layoffs = _which(seen, AT.layoffs, 3)
    game.is_match = seen[AT.match] != 0
    game.limit = unscaled(seen[AT.limit], 100, 1, MAX_LIMIT)
    game.max_turns = unscaled(seen[AT.max_turns], 1_000, 1, MAX_TURNS)
    game.max_deals = unscaled(seen[AT.max_deals], 1_000, 1, MAX_DEALS)


@compiled
def _reconstruct_cards(game: State, seen: np.ndarray) -> bool:
    """Put each card in its one place; the unseen ones, in any place that they could have."""
    game.hands[0], pile = marked(seen, AT.hand, CARDS), marked(seen, AT.pile, CARDS)
    game.on_table = marked(seen, AT.table, CARDS)
    game.reshuffled = marked(seen, AT.reshuffled, CARDS)
    top = only_lowest(marked(seen, AT.top, CARDS) & pile)
    for cards in (pile ^ top, top):
        while cards:
            add_to_pile(game, lowest(cards))
            cards = without_lowest(cards)
    for seat in range(game.seats):
        game.taken[seat] = marked(seen, AT.taken + seat * CARDS, CARDS)
        game.thrown[seat] = marked(seen, AT.thrown + seat * CARDS, CARDS)
        game.outcome[seat] = unscaled(seen[AT.scores + seat], 100, LOWEST_SCORE, game.limit - 1)
        game.hands[seat] |= game.taken[seat]

    unseen = unseen_by(game, 0)
    for seat in range(1, game.seats):
        redrawn = unscaled(seen[AT.redrawn + seat], SPOTS, 0, HAND)
        game.hands[seat] |= _first(unseen & game.reshuffled, redrawn)
        missing = unscaled(seen[AT.counts + seat], SPOTS, 0, HAND) - count(game.hands[seat])
        game.hands[seat] |= _first(unseen & ~game.reshuffled, missing)
        unseen &= ~game.hands[seat]
    add_to_stock(game, unseen)
    for card in range(CARDS):
        game.shuffled_at[card] = (game.reshuffled >> card & 1) - 1

    placed, places = (
        pile | game.on_table | unseen,
        count(pile) + count(game.on_table) + count(unseen),
    )
    for seat in range(game.seats):
        placed |= game.hands[seat]
        places += count(game.hands[seat])
    return placed == game.deck and places == count(game.deck)


@compiled
def _first(cards: int, size: int) -> int:
    rest = cards
    for _ in range(size):
        rest = without_lowest(rest)
    return cards ^ rest


@compiled
def _reconstruct_showdown(game: State, seen: np.ndarray) -> None:
    """Which card of a meld is wild is lost, and makes no difference to what fits."""
    game.closer = _which(seen, AT.closer, game.seats)
    game.shows = count(marked(seen, AT.shown, game.seats))
    for meld in range(MAX_MELDS):
        at = AT.melds + 3 * meld
        places = 1 << (unscaled(seen[at + 1], CARDS, 1, CARDS) - 1)
        length = unscaled(seen[at + 2], 12, 0, 12)
        if length == 0:
            return
        if seen[at]:
            places = same_rank(places, 1)
            cards = _first(places & ~game.hands[0], length)
            cards |= _first(game.deck & ~places, length - count(cards))
        else:
            for _ in range(length - 1):
                places |= above(game, places)
            cards = places
        game.meld_cards[meld], game.meld_places[meld] = cards, places
        game.melds += 1
