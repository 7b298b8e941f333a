"""The one reader of the cards and moves that people type."""

import re
from collections.abc import Callable, Mapping

from chinchon_env.errors import plain

Replacement = str | Callable[[re.Match[str]], str]
_BETWEEN_WORDS = re.compile(r"""[\s,;:.!¡¿'"()#\[\]\ufe0e\ufe0f-]+""")
_COMMON = {
    "": "the from with off of to",
    "yes": "si",
    "pass": "paso pasar",
    "hint": "pista consejo",
    "rules": "reglas",
    "help": "ayuda",
    "quit": "exit salir",
}


class Words:
    """A game's own words, in any letter case and with or without accents.

    Args:
        synonyms: for each word that the game itself uses, the others that mean it. Those
            under "" mean nothing.
        phrases: patterns, each with what replaces it. They are applied in order, to the words
            once their synonyms are replaced, with a space between each two.
    """

    def __init__(self, synonyms: Mapping[str, str], phrases: Mapping[str, Replacement]) -> None:
        pairs = (*_COMMON.items(), *synonyms.items())
        self._meaning = {other: word for word, others in pairs for other in plain(others).split()}
        self._phrases = [(re.compile(pattern), meant) for pattern, meant in phrases.items()]

    def read(self, text: str) -> list[str]:
        """The words of `text` as the game spells them, in lower case: a card is one word."""
        words = (self._meaning.get(word, word) for word in _BETWEEN_WORDS.split(plain(text)))
        text = " ".join(filter(None, words))
        for pattern, meant in self._phrases:
            text = pattern.sub(meant, text)
        return text.split()
