"""Sasaki in words: its moves, its questions, and its rules in brief."""

import re
from collections.abc import Mapping
from typing import Any

from chinchon_env.spec.game import View

from ..combinations import COMBINATIONS, Kind

_CARD = re.compile(r"(10|[3-9jqkat])([cdhsbr]?)")
_TENS = {"10C": "10b", "10S": "10b", "10D": "10r", "10H": "10r"}
_KINDS = {f"play:{play.name}": play.kind for play in COMBINATIONS}
_QUESTIONS = {
    "run": "You hold a red ten. Run, to show the teams and double the stake?",
    "stop": "The red tens have run. Stop them, to double the stake again?",
    "kick": "You hold a pair of that rank. Kick, out of turn, to take the trick?",
    "stab": "You hold the last card of that rank. Stab, to take the lead?",
}


def colour(card: str) -> str:
    return "red" if card[-1] in "DHr" else ""


def faces_in(action: str) -> list[str]:
    return action.partition(":")[2].split("-") if ":" in action else []


def faces_of(cards: list[str]) -> list[str]:
    return [_TENS.get(card, card[:-1]) for card in cards]


def wording(action: str, view: View) -> str:
    return " ".join([action.partition(":")[0], *faces_in(action)])


def question(view: View) -> str:
    if view["phase"] != "play":
        return _QUESTIONS[view["phase"]]
    if not view["to_beat"]:
        return "Lead any combination."
    last = view["to_beat"][1]
    kind, cards = _KINDS[last], faces_in(last)
    if view["legal"] == ["pass"]:
        return f"Nothing in your hand beats {' '.join(cards)}, so you must pass."
    means = {
        Kind.SINGLE: "a higher card or a special",
        Kind.PAIR: "a higher pair or a special",
        Kind.SEQUENCE: f"a higher sequence of {len(cards)} or a special",
        Kind.PIG: "the black tens",
    }.get(kind, "a stronger special")
    return f"Beat {' '.join(cards)} with {means}, or pass."


def read_cards(word: str) -> list[set[str]]:
    """Ranks, with or without suits, which may be run together: `7`, `10h`, `10r`, `44a`."""
    word = word.lower()
    if _CARD.sub("", word):
        return []
    return [_faces(rank, suit) for rank, suit in _CARD.findall(word)]


def _faces(rank: str, suit: str) -> set[str]:
    if rank not in ("10", "t"):
        return {rank.upper()}
    return {"10b", "10r"} if not suit else {"10r"} if suit in "dhr" else {"10b"}


def guide(rules: Mapping[str, Any]) -> str:
    pairs = "three or more pairs in a row, " if rules["pair_sequences"] == "special" else ""
    apart = (
        " Three or more pairs in a row may be led, and fall only to higher ones, four of a rank "
        "or the pig."
    )
    paragraphs = [
        "Sasaki is a climbing game for four, who are dealt twelve cards each. Be rid of your cards "
        "first, and help your partner, once you know who that is.",
        "The ranks run 3 4 5 6 7 8 9 10 J Q K A, from low to high, with four cards of each. Suits "
        "do not matter, but a ten is red (10r) or black (10b). The holders of the two red tens are "
        "secret partners against the other two; one who holds both plays alone.",
        "Before play a holder may run: the red tens are shown and the stake doubles. An opponent "
        "may then stop, which doubles it again.",
        f"Whoever is dealt the 3 of {'spades' if rules['night'] else 'hearts'} leads first: a "
        "single card, a pair, a sequence of three or more ranks in a row, or a special. Each in "
        "turn plays a higher one of the same kind and length, or a special, or passes, and may "
        "still play later. When all others have passed, the last to play leads anything, or if "
        "they are out, the next player.",
        "A special beats all ordinary plays and all weaker specials. The specials, weakest first: "
        f"a triplet, which is three of a rank (4 4 A is the highest), {pairs}four of a rank, "
        "and the pig, which is both red tens. Only the two black tens (10b) beat the pig."
        + (apart if rules["pair_sequences"] == "apart" else ""),
        "After any single card, another player with a pair of that rank may kick, by playing it "
        "out of turn. Then whoever has the fourth may stab, by playing that. The last to do so "
        "leads.",
        "The team of the first player out wins {}, {} or {} each, as the partner is second, third "
        "or last, and each opponent loses as much. A lone player collects {}, {}, {} or {} from "
        "each opponent, by place. All is multiplied by the stake, which begins at 1.".format(
            *rules["pair_points"], *rules["lone_points"]
        ),
    ]
    return "\n".join(paragraphs)
