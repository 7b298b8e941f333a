"""Reading a chosen deal: the parts that all games share."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from chinchon_env.errors import brief, unknown


class DealReader:
    """Turns card names into numbers, and sees that no card is named twice."""

    def __init__(self, deal: Any, keys: Sequence[str], deck: Mapping[str, int]) -> None:
        if not isinstance(deal, Mapping):
            raise ValueError(f"a deal must be a dict of {', '.join(keys)}, not {brief(deal)}")
        for key in deal:
            if key not in keys:
                raise ValueError(unknown("deal key", key, keys))
        self._deal, self._deck = deal, deck
        self._numbers = {name.lower(): card for name, card in deck.items()}
        self.named: set[int] = set()

    def hands(self, seats: int, size: int) -> list[list[int]]:
        given: Any = self._deal.get("hands")
        if not _is_list(given):
            raise ValueError(f"a deal needs 'hands', a list of {seats} hands, not {brief(given)}")
        if len(given) != seats:
            raise ValueError(f"'hands' must hold {seats} hands, one a seat, not {len(given)}")
        hands = [self.cards(f"hand {seat}", hand) for seat, hand in enumerate(given)]
        for seat, hand in enumerate(hands):
            if len(hand) != size:
                raise ValueError(f"hand {seat} must hold {size} cards, not {len(hand)}")
        return hands

    def cards(self, place: str, names: Any) -> list[int]:
        if isinstance(names, str):
            names = re.findall(r"[^\s,]+", names)
        if not _is_list(names):
            raise ValueError(f"{place} must be a list of cards or one string, not {brief(names)}")
        return [self._card(place, name) for name in names]

    def _card(self, place: str, name: Any) -> int:
        card = self._numbers.get(name.strip().lower()) if isinstance(name, str) else None
        if card is None:
            deck = " ".join(self._deck)
            raise ValueError(f"{brief(name)} in {place} is not a card of this deck: {deck}")
        if card in self.named:
            raise ValueError(f"{brief(name)} is named twice, the second time in {place}")
        self.named.add(card)
        return card


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)
