"""A hand as a player would hold it: the engine's best melds, and the loose cards."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from chinchon_env.core.bits import bits_of
from chinchon_env.core.jit import kernel

from ..cards import NAMES
from ..deck import FACES, choose_deck
from ..melds import arrange, places_of
from ..state import DTYPE
from ..view import meld_names, names


class Grouping(NamedTuple):
    melds: list[list[str]]
    loose: list[str]
    loose_value: int


def grouped(hand: Iterable[str], rules: Mapping[str, Any]) -> Grouping:
    cards = bits_of(map(NAMES.index, hand))
    points, *melds = _arrange(_deck_of(rules), cards)
    return Grouping(
        [meld_names(meld, places) for meld, places in melds if meld],
        names(cards - sum(meld for meld, _ in melds)),
        points,
    )


def wilds(rules: Mapping[str, Any]) -> list[str]:
    return names(_deck_of(rules)["wilds"][0])


def _deck_of(rules: Mapping[str, Any]) -> np.ndarray:
    return _deck(rules["deck"], rules["wild_ace"], rules["faces"], rules["wild_value"])


@cache
def _deck(size: int, wild_ace: bool, faces: str, wild_value: int) -> np.ndarray:
    games = np.zeros(1, DTYPE)
    choose_deck(games.view(np.recarray)[0], size, wild_ace, FACES.index(faces), wild_value)
    return games


@kernel
def _arrange(games: np.ndarray, cards: int) -> tuple[int, tuple[int, int], tuple[int, int]]:
    game = games[0]
    points, one, other = arrange(game, cards, False)
    return points, (one, places_of(game, one)), (other, places_of(game, other))
