"""Reading a chosen deal: the parts that all games share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from chinchon_env.errors import InputError, brief, unknown

from .words import Words

_PLAIN = Words({}, {})


class DealReader:
    """Turns card names into numbers, and sees that no card is named twice.

    Args:
        deal: what the user gave.
        keys: those that it may have.
        deck: each card's number, by name.
        words: the game's other names for cards.
        any_of: the words that may mean any of several cards, and the names of those.
    """

    def __init__(
        self,
        deal: Any,
        keys: Sequence[str],
        deck: Mapping[str, int],
        words: Words = _PLAIN,
        any_of: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        if not isinstance(deal, Mapping):
            raise InputError(f"a deal must be a dict of {', '.join(keys)}, not {brief(deal)}")
        for key in deal:
            if key not in keys:
                raise InputError(unknown("deal key", key, keys))
        self._deal, self._deck, self._words, self._any_of = deal, deck, words, any_of or {}
        self._numbers = {name.lower(): card for name, card in deck.items()}
        self.named: set[int] = set()

    def hands(self, seats: int, size: int) -> list[list[int]]:
        """The deal's `hands`, of which there must be `seats`, of `size` cards each."""
        given: Any = self._deal.get("hands")
        if not _is_list(given):
            raise InputError(f"a deal needs 'hands', a list of {seats} hands, not {brief(given)}")
        if len(given) != seats:
            raise InputError(f"'hands' must hold {seats} hands, one a seat, not {len(given)}")
        hands = [self.cards(f"hand {seat}", hand) for seat, hand in enumerate(given)]
        for seat, hand in enumerate(hands):
            if len(hand) != size:
                raise InputError(f"hand {seat} must hold {size} cards, not {len(hand)}")
        return hands

    def cards(self, place: str, names: Any) -> list[int]:
        """The cards in a list or a string of `names`. Errors say that they are in `place`."""
        if isinstance(names, str):
            typed = {word.lower(): word for word in names.replace(",", " ").split()}
            names = [typed.get(word, word) for word in self._words.read(names)]
        if not _is_list(names):
            raise InputError(f"{place} must be a list of cards or one string, not {brief(names)}")
        return [self._card(place, name) for name in names]

    def _card(self, place: str, name: Any) -> int:
        word = " ".join(self._words.read(name)) if isinstance(name, str) else ""
        meant = [self._numbers[n] for n in self._any_of.get(word, [word]) if n in self._numbers]
        card = min(meant, key=self.named.__contains__, default=None)
        if card is None:
            deck = " ".join(self._deck)
            raise InputError(f"{brief(name)} in {place} is not a card of this deck: {deck}")
        if card in self.named:
            raise InputError(f"{brief(name)} is named twice, the second time in {place}")
        self.named.add(card)
        return card


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple) or (isinstance(value, np.ndarray) and value.ndim > 0)
