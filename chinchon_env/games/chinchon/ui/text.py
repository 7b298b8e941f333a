"""Chinchón in words: its moves, its questions, and its rules in brief."""

from collections.abc import Mapping
from typing import Any

from chinchon_env.display.scene import counted
from chinchon_env.spec.game import View

from ..cards import NAMES
from ..words import ANY_JOKER
from .grouping import wilds

_COLOURS = {"o": "yellow", "c": "red", "e": "blue", "b": "green"}
_VERBS = {"discard": "discard", "close": "close with", "lay": "lay off"}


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
    rules = view["rules"]
    limits = "".join(f" {limit}" for limit in _limits(rules))
    return f"Discard a card. (To close, keep {_closing_hand(rules)}.{limits})"


def read_cards(word: str) -> list[set[str]]:
    """`7o`; or `joker`, for either."""
    if word == ANY_JOKER:
        return [set(NAMES[-2:])]
    return [{word}] if word in NAMES else []


def guide(rules: Mapping[str, Any]) -> str:
    ranks = "1 to 7 and 10 to 12, and 10 follows 7" if rules["deck"] == 40 else "1 to 12"
    wild = " or ".join(wilds(rules))
    layoffs = {
        "always": "and after each show anyone may lay off cards that extend a meld on the table",
        "not_after_perfect": "and unless the closer has no loose card, anyone may then lay off "
        "cards that extend a meld on the table",
        "never": "and nobody may add to them",
    }[rules["layoffs"]]
    with_wild = f"scores {rules['wild_chinchon']} if it uses a wild, and otherwise " if wild else ""
    turn = (
        "On your turn, draw from the stock or take the top of the pile, then discard onto the "
        "pile. An empty stock is made anew from the pile. To end the deal, you may "
        f"close with your discard if you keep {_closing_hand(rules)}."
    )
    paragraphs = [
        f"Chinchón is a rummy, here for {rules['num_players']} players. Arrange your seven cards "
        "into melds, and keep your score low.",
        "The suits are oros (o, coins), copas (c, cups), espadas (e, swords) and bastos (b, "
        f"clubs). The ranks are {ranks}. A card is named by its rank and suit, such as 7e. After "
        "the deal, one card begins the pile, face up, and the rest are the stock, face down.",
        "A meld is a run of three or more ranks in a row in one suit, or three or four of one "
        "rank."
        + (f" A wild ({wild}) stands for any card, at most one to a meld." if wild else "")
        + f" A card in no meld is loose, and costs {_values(rules)}"
        + (f"; a loose wild costs {rules['wild_value']}." if wild else "."),
        " ".join([turn, *_limits(rules), *_last_stock(rules)]),
        f"After a close each player shows their melds, {layoffs}. Everyone scores their loose "
        f"cards. Closing with none scores -10. A run of all seven, a chinchón, {with_wild}wins "
        "at once.",
        _end(rules),
    ]
    return "\n".join(paragraphs)


def _values(rules: Mapping[str, Any]) -> str:
    if rules["faces"] == "8-9-10":
        return "its rank, but 10, 11 and 12 cost 8, 9 and 10"
    by_rank = rules["faces"] == "rank" or (rules["faces"], rules["deck"]) == ("deck", 50)
    return "its rank" if by_rank else "its rank, or 10 if that is less"


def _closing_hand(rules: Mapping[str, Any]) -> str:
    if not (most := rules["close_limit"]):
        return "no loose card"
    if rules["closing"] == "sum":
        return f"loose cards worth {most} or less in all"
    return f"at most one loose card, worth {most} or less"


def _limits(rules: Mapping[str, Any]) -> list[str]:
    """What the house rules forbid at the end of a turn."""
    is_in_force = {
        "Nobody may close on their first turn.": not rules["first_turn_close"],
        f"Nobody may close for points that would take them to {rules['limit']}.": (
            rules["episode"] == "match" and not rules["close_past_limit"]
        ),
        "A wild may not be put down.": wilds(rules) and not rules["discard_wild"],
    }
    return [sentence for sentence, holds in is_in_force.items() if holds]


def _last_stock(rules: Mapping[str, Any]) -> list[str]:
    if (most := rules["max_reshuffles"]) >= rules["max_turns"]:
        return []
    after = f" after {counted(most, 'reshuffle')}" if most else ""
    return [f"If the stock runs out{after}, the hands are scored as they stand."]


def _end(rules: Mapping[str, Any]) -> str:
    if rules["episode"] == "deal":
        return "The game is one deal: the fewer points the better."
    again = "Points add up from deal to deal."
    if rules["match_end"] == "first":
        return f"{again} When a total reaches {rules['limit']}, the lowest total wins."
    end = f"{again} A player whose total reaches {rules['limit']} is out, and the last one in wins."
    if rules["reentries"] and rules["num_players"] > 2:
        times = ("once", "twice", "three times")[rules["reentries"] - 1]
        end += f" While two others are in, each may re-enter {times}, with the highest total left."
    return end
