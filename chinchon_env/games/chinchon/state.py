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
    value_bits: Annotated[Array, np.int64, VALUE_BITS]  # the cards whose value has each bit
    values: Annotated[Array, np.int8, 65]  # by card, and 0 where `lowest` puts an empty set
    # The house rules, in few bytes
    faces: Annotated[int, np.int8]
    wild_value: Annotated[int, np.int8]
    wild_chinchon: Annotated[int, np.int8]
    most_loose: Annotated[int, np.int8]  # cards, in a close
    close_limit: Annotated[int, np.int8]
    first_turn_close: bool
    close_past_limit: bool
    discard_wild: bool
    eliminates: bool
    reentries: Annotated[int, np.int8]
    max_reshuffles: Annotated[int, np.int16]
    # The other options
    is_match: bool
    num_players: Annotated[int, np.int8]  # `seats`, unless `reconstruct` has left some out
    limit: int
    layoffs: int
    max_turns: int
    max_deals: int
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
    reshuffles: int
    # The showdown
    closer: int
    shows: int  # how many seats have shown
    melds: int
    on_table: int
    bonus: int  # the closer's points, if no card was loose
    meld_cards: Annotated[Array, np.int64, MAX_MELDS]
    meld_places: Annotated[Array, np.int64, MAX_MELDS]  # what a run stands for; a set's whole rank
    meld_owners: Annotated[Array, np.int8, MAX_MELDS]
    laid: Annotated[Array, np.int64, MAX_SEATS]  # the cards that each seat has laid off
    shown_from: Annotated[Array, np.int64, MAX_SEATS]  # the hand that each show was made from
    shuffled_at: Annotated[Array, np.int16, CARDS]  # the turn when each card went into the stock
    # The match. The totals are in `outcome`.
    reentries_left: Annotated[Array, np.int8, MAX_SEATS]
    # The deal before
    last_closer: int
    last_absent: int
    last_reentered: int  # the seats that re-entered after it
    last_points: Annotated[Array, np.int64, MAX_SEATS]
    last_loose: Annotated[Array, np.int64, MAX_SEATS]
    last_laid: Annotated[Array, np.int64, MAX_SEATS]
    last_melds: int
    last_meld_cards: Annotated[Array, np.int64, MAX_MELDS]
    last_meld_places: Annotated[Array, np.int64, MAX_MELDS]
    last_meld_owners: Annotated[Array, np.int8, MAX_MELDS]


DTYPE = state_dtype(State)
