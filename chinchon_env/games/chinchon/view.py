"""What a Chinchón seat knows, in words."""

from chinchon_env.core.bits import members_of
from chinchon_env.core.state import Array
from chinchon_env.spec.game import History, View

from .cards import NAMES
from .melds import is_set
from .scoring import at_the_limit
from .state import NOBODY, PHASES, State


def view(game: State, seat: int, history: History) -> View:
    seats = range(game.seats)
    return {
        "hand": names(game.hands[seat]),
        "phase": PHASES[game.phase],
        "pile": [NAMES[card] for card in game.pile[: game.pile_size]],
        "stock_size": int(game.stock_size),
        "counts": [int(game.hands[other]).bit_count() for other in seats],
        "known": [names(game.taken[other]) for other in seats],
        "table": _table(game.meld_cards[: game.melds], game.meld_places),
        "scores": game.outcome[: game.seats].tolist(),
        "deals_played": int(game.deals),
        "last_deal": _last_deal(game) if game.deals else None,
        "out": members_of(at_the_limit(game)) if game.eliminates and game.is_match else [],
        "reentries": game.reentries_left[: game.seats].tolist(),
        "reshuffles": int(game.reshuffles),
    }


def _last_deal(game: State) -> View:
    return {
        "closer": None if game.last_closer == NOBODY else int(game.last_closer),
        "points": game.last_points[: game.seats].tolist(),
        "table": _table(game.last_meld_cards[: game.last_melds], game.last_meld_places),
        "loose": [names(cards) for cards in game.last_loose[: game.seats]],
    }


def names(cards: int) -> list[str]:
    return [NAMES[card] for card in members_of(cards)]


def _table(melds: Array, places: Array) -> list[list[str]]:
    return [meld_names(int(cards), int(at)) for cards, at in zip(melds, places, strict=False)]


def meld_names(cards: int, places: int) -> list[str]:
    """A run from low to high with its wild in place; a set with its wild last."""
    wild = names(cards & ~places)
    if is_set(places):
        return names(cards & places) + wild
    return [NAMES[place] if cards >> place & 1 else wild[0] for place in members_of(places)]
