"""Chinchón's options."""

from dataclasses import dataclass

from chinchon_env.spec.fields import choice, number
from chinchon_env.spec.options import Options

from .deck import choose_deck
from .state import State

LAYOFFS = ("always", "not_after_perfect", "never")
ALWAYS, NOT_AFTER_PERFECT, NEVER = range(3)
DECKS = (40, 48, 50)
MAX_LIMIT = 1_000
MAX_TURNS = MAX_DEALS = 10_000


@dataclass(frozen=True)
class ChinchonOptions(Options):
    num_players: int = choice(2, 3, 4, doc="seats at the table")
    deck: int = choice(*DECKS, doc="cards in the deck")
    wild_ace: bool = choice(True, False, doc="whether `1o` is wild; no effect with 50 cards")
    limit: int = number(100, 1, MAX_LIMIT, doc="the total that ends a match")
    layoffs: str = choice(*LAYOFFS, doc="when a showdown has lay-off rounds")
    episode: str = choice("match", "deal", doc="what one episode is")
    max_turns: int = number(200, 1, MAX_TURNS, doc="turns in one deal, all seats together")
    max_deals: int = number(100, 1, MAX_DEALS, doc="deals in one match")

    @property
    def seats(self) -> int:
        return self.num_players

    @property
    def forfeit(self) -> float:
        # No hand is worth over 110, and no showdown pays more than 25.
        return -1.0 if self.episode == "match" else -1.5

    @property
    def longest_deal(self) -> int:
        return 2 * self.max_turns + 7 * self.num_players  # then every card is laid off


def configure(game: State, options: ChinchonOptions) -> None:
    choose_deck(game, options.deck, options.wild_ace)
    game.limit, game.layoffs = options.limit, LAYOFFS.index(options.layoffs)
    game.max_turns, game.max_deals = options.max_turns, options.max_deals
    game.is_match = options.episode == "match"
