"""A Sasaki table, as far as some seats can see it."""

from collections.abc import Sequence

from chinchon_env.display.scene import BACK, Group, Scene, SeatPanel, Team, counted, seat_name, told
from chinchon_env.spec.game import View

from ..cards import SEATS
from ..observation import AT
from .text import faces_in, wording

_PLACES = ("first", "second", "third", "last")
_TURNS = {"run": "may run", "stop": "may stop", "kick": "may kick", "stab": "may stab"}


def scene(views: Sequence[View]) -> Scene:
    table, shown = views[0], {view["seat"]: view for view in views}
    teams, seats = _teams(views), []
    for seat, count in enumerate(table["counts"]):
        cards = shown[seat]["hand"] if seat in shown else [BACK] * count
        turn = _turn(shown[seat]) if seat in shown else ""
        groups = [Group(cards)] if cards else []
        seats.append(SeatPanel(seat_name(seat), groups, _status(table, seat), teams[seat], turn))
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


def _teams(views: Sequence[View]) -> list[Team]:
    """Each seat's team, where the engine gives one of the viewers no doubt of it."""
    teams: list[Team] = [""] * SEATS
    for view in views:
        seen = view["observation"]
        for steps, chance in enumerate(seen[AT.hint_partners : AT.hint_partners + SEATS]):
            if chance in (0, 1):
                teams[(view["seat"] + steps) % SEATS] = "red" if chance == seen[AT.red] else "black"
    return teams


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
