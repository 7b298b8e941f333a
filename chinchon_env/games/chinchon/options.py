"""Chinchón's options."""

from dataclasses import dataclass

from chinchon_env.errors import InputError
from chinchon_env.spec.fields import choice, number
from chinchon_env.spec.options import Options, open_hands_option

from .cards import HAND, WILD_VALUE
from .deck import FACES, choose_deck
from .state import State

LAYOFFS = ("always", "not_after_perfect", "never")
ALWAYS, NOT_AFTER_PERFECT, NEVER = range(3)
DECKS = (40, 48, 50)
MAX_LIMIT = 1_000
MAX_TURNS = MAX_DEALS = MAX_RESHUFFLES = 10_000
MAX_CLOSE_LIMIT, MAX_REENTRIES = 10, 3
LEAST_WILD_VALUE = MAX_CLOSE_LIMIT + 1
BEST_WILD_CHINCHON, WORST_WILD_CHINCHON = -50, -10
ANY_LOOSE = HAND - 3  # seven cards with no meld among them are worth more than any `close_limit`
WORST_HAND = 110

PRESETS = {
    "spain": {
        "wild_ace": False,
        "first_turn_close": False,
        "close_past_limit": False,
        "layoffs": "not_after_perfect",
        "max_reshuffles": 3,
        "match_end": "elimination",
        "limit": 101,
        "reentries": 1,
    },
    "argentina": {
        "deck": 50,
        "closing": "sum",
        "close_limit": 5,
        "discard_wild": False,
        "wild_value": 20,
        "wild_chinchon": -10,
        "max_reshuffles": 1,
        "match_end": "elimination",
        "limit": 102,
    },
}


@dataclass(frozen=True)
class ChinchonOptions(Options):
    """The rules of a Chinchón table. From `closing` to `reentries`, they are the house rules."""

    presets = PRESETS
    outlast_presets = ("num_players", "episode", "max_turns", "max_deals", "open_hands")

    num_players: int = choice(2, 3, 4, doc="seats at the table")
    deck: int = choice(*DECKS, doc="cards in the deck")
    wild_ace: bool = choice(True, False, doc="whether `1o` is wild; no effect with 50 cards")
    limit: int = number(100, 1, MAX_LIMIT, doc="the total that ends a match, or puts a seat out")
    layoffs: str = choice(*LAYOFFS, doc="when a showdown has lay-off rounds")
    episode: str = choice("match", "deal", doc="what one episode is")
    max_turns: int = number(200, 1, MAX_TURNS, doc="turns in one deal, all seats together")
    max_deals: int = number(100, 1, MAX_DEALS, doc="deals in one match")
    closing: str = choice(
        "one_card", "sum", doc="whether a close may leave one loose card, or any number"
    )
    close_limit: int = number(
        4, 0, MAX_CLOSE_LIMIT, doc="the most that a closer's loose cards may add up to"
    )
    first_turn_close: bool = choice(
        True, False, doc="whether a seat may close on its first turn of a deal"
    )
    close_past_limit: bool = choice(
        True, False, doc="whether a seat may close for points that would take it to `limit`"
    )
    discard_wild: bool = choice(True, False, doc="whether a wild may be discarded or closed with")
    faces: str = choice(*FACES, doc="what 10, 11 and 12 are worth; `'8-9-10'` needs the deck of 40")
    wild_value: int = number(
        WILD_VALUE, LEAST_WILD_VALUE, WILD_VALUE, doc="what a loose wild is worth"
    )
    wild_chinchon: int = number(
        -25, BEST_WILD_CHINCHON, WORST_WILD_CHINCHON, doc="the points for a chinchón with a wild"
    )
    max_reshuffles: int = number(
        MAX_RESHUFFLES, 0, MAX_RESHUFFLES, doc="reshuffles in one deal; it ends with the last stock"
    )
    match_end: str = choice(
        "first",
        "elimination",
        doc="whether a match ends at the first total to reach `limit`, or with one seat left",
    )
    reentries: int = number(
        0, 0, MAX_REENTRIES, doc="how often each seat may re-enter; needs `'elimination'`"
    )
    open_hands: bool = open_hands_option()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.reentries and self.match_end != "elimination":
            raise InputError(
                f"reentries={self.reentries} needs match_end='elimination', "
                f"not match_end={self.match_end!r}"
            )
        if self.faces == "8-9-10" and self.deck != 40:
            raise InputError(f"faces='8-9-10' needs deck=40, not deck={self.deck}")

    @property
    def seats(self) -> int:
        return self.num_players

    @property
    def forfeit(self) -> float:
        # Against a close for -10, no hand is worth over `WORST_HAND`. One for less uses a wild
        # and pays at most 50, and no hand with one wild is worth over 82.
        return -1.0 if self.episode == "match" else -1.5

    @property
    def reward_bounds(self) -> tuple[float, float]:
        if self.episode == "match":
            return -1 / (self.seats - 1), 1.0
        return self.forfeit, -self.forfeit

    @property
    def longest_deal(self) -> int:
        return 2 * self.max_turns + HAND * self.num_players  # then every card is laid off


def configure(game: State, options: ChinchonOptions) -> None:
    """Write the options into a state."""
    game.faces, game.wild_value = FACES.index(options.faces), options.wild_value
    choose_deck(game, options.deck, options.wild_ace, game.faces, game.wild_value)
    game.limit, game.layoffs = options.limit, LAYOFFS.index(options.layoffs)
    game.max_turns, game.max_deals = options.max_turns, options.max_deals
    game.is_match, game.num_players = options.episode == "match", options.num_players
    game.most_loose = ANY_LOOSE if options.closing == "sum" else 1
    game.close_limit, game.wild_chinchon = options.close_limit, options.wild_chinchon
    game.first_turn_close = options.first_turn_close
    game.close_past_limit, game.discard_wild = options.close_past_limit, options.discard_wild
    game.max_reshuffles, game.reentries = options.max_reshuffles, options.reentries
    game.eliminates = options.match_end == "elimination"
