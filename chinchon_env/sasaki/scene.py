"""A Sasaki table, as far as some seats can see it."""

from collections.abc import Sequence
from typing import Literal

from ..display.scene import BACK, Group, Scene, Seat, counted, seat_name, told
from ..game import View
from .options import SEATS
from .text import faces_in, wording

_PLACES = ("first", "second", "third", "last")
_TURNS = {"run": "may run", "stop": "may stop", "kick": "may kick", "stab": "may stab"}
_RED_TENS = {"10D", "10H"}


def scene(views: Sequence[View]) -> Scene:
    table, shown = views[0], {view["seat"]: view for view in views}
    teams, seats = _teams(views), []
    for seat, count in enumerate(table["counts"]):
        cards = shown[seat]["hand"] if seat in shown else [BACK] * count
        turn = _turn(shown[seat]) if seat in shown else ""
        groups = [Group(cards)] if cards else []
        seats.append(Seat(seat_name(seat), groups, _status(table, seat), teams[seat], turn))
    facts = [f"stake {table['stake']}", *(["the end"] if table["phase"] == "over" else [])]
    return Scene("Sasaki", facts, seats, _middle(table), _news(table), table["seat"])


def _turn(view: View) -> str:
    if view["phase"] == "play":
        return "to play" if view["to_beat"] else "to lead"
    return _TURNS.get(view["phase"], "")


def _status(view: View, seat: int) -> str:
    order = view["finished"]
    if seat in order:
        return f"out {_PLACES[order.index(seat)]}"
    return _PLACES[-1] if len(order) == SEATS - 1 else counted(view["counts"][seat], "card")


def _teams(views: Sequence[View]) -> list[Literal["red", "black", ""]]:
    """Each seat's team, where the cards on view and those played settle it."""
    table = views[0]
    actions = [action for _, action in table["history"]]
    held = {view["seat"]: len(_RED_TENS.intersection(view["hand"])) for view in views}
    reds = {*table["red_tens"], *(seat for seat, tens in held.items() if tens)}
    found = sum(held.values()) + sum(faces_in(action).count("10r") for action in actions)
    may_hold = {seat for seat, count in enumerate(table["counts"]) if count and seat not in held}
    if found == len(_RED_TENS) or "run" in actions:
        may_hold = set()
    if len(may_hold) == 1:
        reds |= may_hold
    return ["red" if s in reds else "" if s in may_hold else "black" for s in range(SEATS)]


def _middle(view: View) -> list[Group]:
    """The combination to beat; or else whatever ended the last trick."""
    if view["to_beat"]:
        seat, action = view["to_beat"]
        label = "played last by" if view["phase"] == "over" else "to beat, from"
        return [Group(faces_in(action), f"{label} {seat_name(seat)}")]
    for seat, action in reversed(view["history"]):
        if action.startswith(("kick:", "stab:")):
            return [Group(faces_in(action), f"{action[:4]} by {seat_name(seat)}")]
        if action.startswith("play:"):
            break
    return [Group([], "nothing to beat")]


def _news(view: View) -> str:
    if not view["history"]:
        return f"{seat_name(view['first'])} has the first lead"
    seat, action = view["history"][-1]
    return told(seat, wording(action, view))
