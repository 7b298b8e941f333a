"""A chosen deal of Chinchón."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from chinchon_env.core.bits import bits_of, members_of
from chinchon_env.errors import InputError
from chinchon_env.spec import checks
from chinchon_env.spec.deals import DealReader

from .cards import HAND, NAMES
from .observation import LOWEST_SCORE
from .rules import add_to_pile, clear_table
from .state import State
from .words import ANY_JOKER, WORDS

_KEYS = ("hands", "pile", "draws", "first", "scores", "reentries")


def reader_of(game: State, deal: Mapping[str, Any]) -> DealReader:
    """Reads the cards of this game's deck."""
    deck = {NAMES[card]: card for card in members_of(game.deck)}
    return DealReader(deal, _KEYS, deck, WORDS, {ANY_JOKER: NAMES[-2:]})


def set_deal(games: np.ndarray, deal: Mapping[str, Any]) -> None:
    game = games.view(np.recarray)[0]
    seats, deck, reader = int(game.seats), members_of(game.deck), reader_of(game, deal)
    hands = reader.hands(seats, HAND)
    pile = reader.cards("pile", deal.get("pile", ()))
    draws = reader.cards("draws", deal.get("draws", ()))
    first = checks.whole("first", deal.get("first", 0), 0, seats - 1)
    given = deal.get("scores", [0] * seats)
    scores = checks.wholes("scores", given, seats, LOWEST_SCORE, int(game.limit) - 1)
    most = int(game.reentries)
    reentries = checks.wholes("reentries", deal.get("reentries", [most] * seats), seats, 0, most)

    rest = [card for card in deck if card not in reader.named]
    np.random.RandomState(divmod(int(game.rng), 2**32)).shuffle(rest)  # its stream never changes
    if not pile:
        if "pile" in deal or not rest:
            raise InputError("the pile needs at least one card")
        pile = [rest.pop()]

    clear_table(game)
    game.hands[:seats], game.outcome[:seats] = [bits_of(hand) for hand in hands], scores
    game.reentries_left[:seats] = reentries
    game.stock_size = len(rest) + len(draws)
    game.stock[: game.stock_size] = rest + draws[::-1]
    for card in pile:
        add_to_pile(game, card)
    game.first = game.player = first
