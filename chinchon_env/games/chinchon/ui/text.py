"""Chinchón in words: its moves, its questions, and its rules in brief."""

import re
from collections.abc import Mapping
from typing import Any

from chinchon_env.spec.game import View

from ..cards import NAMES
from .grouping import wilds

_COLOURS = {"o": "yellow", "c": "red", "e": "blue", "b": "green"}
_VERBS = {"discard": "discard", "close": "close with", "lay": "lay off"}
_SUIT_NAMES = ("oros", "copas", "espadas", "bastos")


def colour(card: str) -> str:
    return _COLOURS.get(card[-1], "magenta")


def wording(action: str, view: View) -> str:
    if action == "draw:stock":
        return "draw from the stock"
    if action == "draw:discard":
        return f"take {view['pile'][-1]} from the pile"
    if action == "done":
        return "stop laying off"
    verb, _, card = action.partition(":")
    return f"{_VERBS[verb]} {card}"


def question(view: View) -> str:
    if view["phase"] == "draw":
        return "Draw from the stock, or take the top of the pile."
    if view["phase"] == "layoff":
        return "Lay off a card that extends a meld on the table, or stop."
    if any(action.startswith("close:") for action in view["legal"]):
        return "Discard a card, or close the deal."
    return "Discard a card. (To close, keep at most one loose card, worth 4 or less.)"


def read_cards(word: str) -> list[set[str]]:
    """`7o`, also as `7O` or `7oros`."""
    word = word.lower()
    if found := re.fullmatch(r"([0-9]+)([a-z]+)", word):
        rank, suit = found.groups()
        word = rank + suit[0] if any(name.startswith(suit) for name in _SUIT_NAMES) else ""
    return [{word}] if word in NAMES else []


def guide(rules: Mapping[str, Any]) -> str:
    ranks = "1 to 7 and 10 to 12, and 10 follows 7" if rules["deck"] == 40 else "1 to 12"
    wild = " or ".join(wilds(rules))
    values = "its rank" if rules["deck"] == 50 else "its rank, or 10 if that is less"
    layoffs = {
        "always": "and after each show anyone may lay off cards that extend a meld on the table",
        "not_after_perfect": "and unless the closer has no loose card, anyone may then lay off "
        "cards that extend a meld on the table",
        "never": "and nobody may add to them",
    }[rules["layoffs"]]
    end = f"When a total reaches {rules['limit']}, the lowest total wins."
    paragraphs = [
        "Arrange your seven cards into melds, and keep your score low.",
        "The suits are oros (o, coins), copas (c, cups), espadas (e, swords) and bastos (b, "
        f"clubs). The ranks are {ranks}.",
        "A meld is a run of three or more in one suit, or three or four of one rank."
        + (f" A wild ({wild}) stands for any card, at most one to a meld." if wild else "")
        + f" A card in no meld is loose, and costs {values}"
        + ("; a loose wild costs 25." if wild else "."),
        "On your turn, draw from the stock or take the top of the pile, then discard. You may "
        "close with your discard if you keep at most one loose card, worth 4 or less.",
        f"After a close each player shows their melds, {layoffs}. Everyone scores their loose "
        "cards. Closing with none scores -10. A run of all seven, a chinchón, scores -25 if it "
        "uses a wild, and otherwise wins at once.",
        end
        if rules["episode"] == "match"
        else "The game is one deal: the fewer points the better.",
    ]
    return "\n".join(paragraphs)
