"""What the choice of deck decides: the cards in play, their values, and their neighbours."""

from chinchon_env.core.bits import count
from chinchon_env.core.jit import compiled

from .cards import ACES, CARDS, JOKERS, RANKED, VALUE_BITS, WILD_VALUE
from .state import State

FACES = ("deck", "ten", "rank", "8-9-10")
BY_DECK, TEN_EACH, BY_RANK, EIGHT_NINE_TEN = range(4)
_SEVENS, _TWELVES = ACES << 6, ACES << 11
_ACE_OF_OROS = 1


@compiled
def choose_deck(
    game: State, size: int, wild_ace: bool, faces: int = BY_DECK, wild_value: int = WILD_VALUE
) -> None:
    """Set which cards are in play, which are wild, and what each is worth."""
    game.deck = RANKED
    game.leaps = 0
    game.wilds = _ACE_OF_OROS if wild_ace else 0
    if size == 40:
        game.deck &= ~(_SEVENS << 1 | _SEVENS << 2)
        game.leaps = _SEVENS
    elif size == 50:
        game.deck |= JOKERS
        game.wilds = JOKERS

    by_rank = faces == BY_RANK or (faces == BY_DECK and size == 50)
    for card in range(CARDS):
        worth = card % 12 + 1
        if worth >= 10 and not by_rank:
            worth = worth - 2 if faces == EIGHT_NINE_TEN else 10
        game.values[card] = wild_value if game.wilds >> card & 1 else worth
    for bit in range(VALUE_BITS):
        cards = 0
        for card in range(CARDS):
            cards |= int(game.values[card] >> bit & 1 == 1) << card
        game.value_bits[bit] = cards


@compiled
def value(game: State, cards: int) -> int:
    """What loose cards cost: their values, added up one binary digit at a time."""
    total = 0
    for bit in range(VALUE_BITS):
        total += count(cards & game.value_bits[bit]) << bit
    return total


@compiled
def above(game: State, cards: int) -> int:
    """The cards that follow these in a run. In the short deck a 7 leaps to the 10."""
    return ((cards & ~_TWELVES) << 1 | (cards & game.leaps) << 3) & game.deck & RANKED


@compiled
def below(game: State, cards: int) -> int:
    return ((cards & RANKED & ~ACES) >> 1 | cards >> 3 & game.leaps) & game.deck


@compiled
def beside(game: State, cards: int) -> int:
    return above(game, cards) | below(game, cards)


@compiled
def same_rank(cards: int, at_least: int) -> int:
    """All four cards of each rank of which there are `at_least` 1, 2 or 3 among `cards`."""
    o, c, e, b = cards, cards >> 12, cards >> 24, cards >> 36
    if at_least == 1:
        ranks = o | c | e | b
    elif at_least == 2:
        ranks = o & c | e & b | (o | c) & (e | b)
    else:
        ranks = o & c & (e | b) | e & b & (o | c)
    two_suits = ranks & 0xFFF | (ranks & 0xFFF) << 12
    return two_suits | two_suits << 24
