"""What a game of Chinchón consists of."""

import numpy as np

from ..core.state import MAX_SEATS, State, state_dtype
from ..game import ANY, Figure
from .cards import CARDS, VALUE_BITS, choose_deck
from .options import LAYOFFS, ChinchonOptions

PHASES = ("draw", "discard", "layoff")
DRAWING, DISCARDING, LAYING_OFF = range(3)
NOBODY = NO_CARD = -1
MAX_MELDS = 2 * MAX_SEATS

DTYPE = state_dtype(
    # The deck, as sets of cards
    ("deck", np.int64),
    ("wilds", np.int64),
    ("leaps", np.int64),  # the sevens, if ten follows seven
    ("value_bits", np.int64, VALUE_BITS),  # the cards whose value has each binary digit
    ("values", np.int8, 65),  # by card, and 0 where `lowest` puts an empty set
    # The other options
    ("limit", np.int64),
    ("layoffs", np.int64),
    ("max_turns", np.int64),
    ("max_deals", np.int64),
    ("is_match", np.bool_),
    # The deal
    ("phase", np.int64),
    ("first", np.int64),
    ("turns", np.int64),
    ("hands", np.int64, MAX_SEATS),
    ("pile_size", np.int64),
    ("stock_size", np.int64),
    ("pile", np.int8, CARDS),  # top last
    ("stock", np.int8, CARDS),  # top last
    # What everyone has seen
    ("in_pile", np.int64),
    ("taken", np.int64, MAX_SEATS),  # from the pile, and not put down since
    ("thrown", np.int64, MAX_SEATS),
    ("last_thrown", np.int8, MAX_SEATS),
    ("last_took", np.int8, MAX_SEATS),  # whether the latest draw was from the pile
    ("reshuffled", np.int64),  # the cards of the latest reshuffle
    # The showdown
    ("closer", np.int64),
    ("shows", np.int64),  # how many seats have shown
    ("melds", np.int64),
    ("on_table", np.int64),
    ("bonus", np.int64),  # the closer's points, if no card was loose
    ("meld_cards", np.int64, MAX_MELDS),
    ("meld_places", np.int64, MAX_MELDS),  # what a run's cards stand for; a set's whole rank
    ("shown_from", np.int64, MAX_SEATS),  # the hand that each show was made from
    ("shuffled_at", np.int16, CARDS),  # the turn when each card last went into the stock
    # The deal before
    ("last_closer", np.int64),
    ("last_points", np.int64, MAX_SEATS),
    ("last_loose", np.int64, MAX_SEATS),
    ("last_melds", np.int64),
    ("last_meld_cards", np.int64, MAX_MELDS),
    ("last_meld_places", np.int64, MAX_MELDS),
)

DEALS, POINTS, CLOSES, TURNS_TO_CLOSE, MINUS_TENS, WILD_CHINCHONS, CHINCHONS = range(7)
FIGURES = (
    Figure("points_per_deal", "points a deal; fewer is better", POINTS, DEALS, ANY),
    Figure("close_rate", "share of deals that it closes", CLOSES, DEALS),
    Figure("turns_to_close", "its own turns in a deal that it closes", TURNS_TO_CLOSE, CLOSES, ANY),
    Figure("minus_ten_rate", "share of deals closed for -10", MINUS_TENS, DEALS),
    Figure("wild_chinchon_rate", "share of deals closed for -25", WILD_CHINCHONS, DEALS),
    Figure("chinchon_rate", "share of deals closed with an outright chinchón", CHINCHONS, DEALS),
)


def configure(game: State, options: ChinchonOptions) -> None:
    choose_deck(game, options.deck, options.wild_ace)
    game.limit, game.layoffs = options.limit, LAYOFFS.index(options.layoffs)
    game.max_turns, game.max_deals = options.max_turns, options.max_deals
    game.is_match = options.episode == "match"
