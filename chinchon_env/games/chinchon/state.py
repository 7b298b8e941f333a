"""What a game of Chinchón consists of."""

from typing import Annotated

import numpy as np

from chinchon_env.core.state import MAX_SEATS, Array, BaseState, state_dtype

from .cards import CARDS, VALUE_BITS

PHASES = ("draw", "discard", "layoff")
DRAWING, DISCARDING, LAYING_OFF = range(3)
NOBODY = NO_CARD = -1
MAX_MELDS = 2 * MAX_SEATS


class State(BaseState):
    # The deck, as sets of cards
    deck: int
    wilds: int
    leaps: int  # the sevens, if ten follows seven
    value_bits: Annotated[
        Array, np.int64, VALUE_BITS
    ]  # the cards whose value has each binary digit
    values: Annotated[Array, np.int8, 65]  # by card, and 0 where `lowest` puts an empty set
    # The other options
    limit: int
    layoffs: int
    max_turns: int
    max_deals: int
    is_match: bool
    # The deal
    phase: int
    first: int
    turns: int
    hands: Annotated[Array, np.int64, MAX_SEATS]
    pile_size: int
    stock_size: int
    pile: Annotated[Array, np.int8, CARDS]  # top last
    stock: Annotated[Array, np.int8, CARDS]  # top last
    # What everyone has seen
    in_pile: int
    taken: Annotated[Array, np.int64, MAX_SEATS]  # from the pile, and not put down since
    thrown: Annotated[Array, np.int64, MAX_SEATS]
    last_thrown: Annotated[Array, np.int8, MAX_SEATS]
    last_took: Annotated[Array, np.int8, MAX_SEATS]  # whether the latest draw was from the pile
    reshuffled: int  # the cards of the latest reshuffle
    # The showdown
    closer: int
    shows: int  # how many seats have shown
    melds: int
    on_table: int
    bonus: int  # the closer's points, if no card was loose
    meld_cards: Annotated[Array, np.int64, MAX_MELDS]
    meld_places: Annotated[
        Array, np.int64, MAX_MELDS
    ]  # what a run's cards stand for; a set's whole rank
    shown_from: Annotated[Array, np.int64, MAX_SEATS]  # the hand that each show was made from
    shuffled_at: Annotated[
        Array, np.int16, CARDS
    ]  # the turn when each card last went into the stock
    # The deal before
    last_closer: int
    last_points: Annotated[Array, np.int64, MAX_SEATS]
    last_loose: Annotated[Array, np.int64, MAX_SEATS]
    last_melds: int
    last_meld_cards: Annotated[Array, np.int64, MAX_MELDS]
    last_meld_places: Annotated[Array, np.int64, MAX_MELDS]


DTYPE = state_dtype(State)
