"""A person's choice of move, by number or typed loosely."""

import re
from collections.abc import Iterable, Sequence
from itertools import count

from chinchon_env.display.presenter import presenter_of
from chinchon_env.errors import InputError, brief
from chinchon_env.spec.game import Game, View

Cards = Sequence[set[str]]
"""For each card, the names that it may have."""

_REFUSALS = {"n", "no", "pass"}
_LONGEST_ENTRY = 200


class Menu:
    """The moves of a seat that is to act."""

    def __init__(self, game: Game, view: View) -> None:
        self._game, self._view, self._presenter = game, view, presenter_of(game)
        self._words = {action: self._presenter.wording(action, view) for action in view["legal"]}
        # A number that is also a card, as 7 is in Sasaki, always means the card.
        numbers = (n for n in count(1) if not self._presenter.read_cards(str(n)))
        actions = sorted(self._words, key=lambda action: bool(self._cards_of(action)))
        self._numbered = dict(zip(numbers, actions, strict=False))

    @property
    def entries(self) -> list[tuple[int, str]]:
        return [(number, self._words[action]) for number, action in self._numbered.items()]

    @property
    def is_idle(self) -> bool:
        """Whether the only move is one without cards, such as a forced pass."""
        return len(self._words) == 1 and not self._cards_of(*self._words)

    def choose(self, entry: str) -> str:
        """The action that is meant; or a ValueError that tells the person what is wrong."""
        if len(entry) > _LONGEST_ENTRY:
            raise InputError("That is too long to be a move.")
        verbs, cards = self._split(entry)
        if not cards and len(verbs) == 1 and re.fullmatch("[0-9]+", verbs[0]):
            if int(verbs[0]) not in self._numbered:
                raise InputError(f"No move has the number {verbs[0]}.")
            return self._numbered[int(verbs[0])]
        if not (verbs or cards):
            raise InputError("Type a move's number, or its cards; or hint, rules or quit.")

        matches = self._matches(verbs, cards)
        if len(matches) == 1:
            return matches[0]
        if matches:
            options = " or ".join(self._words[action] for action in matches[:4])
            raise InputError(f"Which do you mean: {options}{' ...' if matches[4:] else ''}?")
        raise InputError(self._why_not(entry, cards))

    def _split(self, text: str) -> tuple[list[str], Cards]:
        verbs: list[str] = []
        cards: list[set[str]] = []
        for word in self._presenter.words.read(text):
            if found := self._presenter.read_cards(word):
                cards += found
            else:
                verbs.append(word)
        return verbs, cards

    def _cards_of(self, action: str) -> Cards:
        return self._split(self._words[action])[1]

    def _matches(self, verbs: list[str], cards: Cards) -> list[str]:
        if len(verbs) == 1 and not cards and (answers := self._yes_or_no(verbs[0])):
            return answers
        matches = []
        for action, words in self._words.items():
            keywords = self._split(f"{action} {words}")[0]
            has_verbs = all(any(key.startswith(verb) for key in keywords) for verb in verbs)
            if has_verbs and (not cards or _pair_off(cards, self._cards_of(action), exactly=True)):
                matches.append(action)
        # Of several, "p" means the move that is one word, and "lay" the one that begins with it.
        whole = [action for action in matches if verbs and " " not in self._words[action]]
        begun = [action for action in matches if self._words[action].split()[:1] == verbs]
        return whole or begun or matches

    def _yes_or_no(self, word: str) -> list[str]:
        """To an offer, no is the action that nobody sees, and yes is any other."""
        is_public = self._game.engine.is_public
        unseen = [action for action in self._words if not is_public(self._game.action_id(action))]
        if word in ("y", "yes") and unseen:
            return [action for action in self._words if action not in unseen]
        return unseen if word in _REFUSALS else []

    def _why_not(self, entry: str, cards: Cards) -> str:
        question = self._presenter.question(self._view)
        if not cards:
            return f"{brief(entry.strip())} is not one of your moves. {question}"
        if not _pair_off(cards, self._split(" ".join(self._view["hand"]))[1]):
            return f"You do not hold {'those cards' if cards[1:] else 'that card'}. {question}"
        all_moves = (self._split(action)[1] for action in self._game.actions)
        if not any(_pair_off(cards, move, exactly=True) for move in all_moves):
            return f"Those cards do not go together in any move. {question}"
        return f"You cannot do that now. {question}"


def _pair_off(typed: Cards, cards: Iterable[set[str]], *, exactly: bool = False) -> bool:
    """Whether each typed card can be a different one of `cards`, with `exactly` none left over."""
    left = list(cards)
    for names in sorted(typed, key=len):  # the precise ones choose first
        match = next((card for card in left if card & names), None)
        if match is None:
            return False
        left.remove(match)
    return not (exactly and left)
