"""What a person at a Chinchón table gets beside the scene: ways to hold the hand, and notes."""

from chinchon_env.display.scene import Group, seat_name
from chinchon_env.spec.game import View

from .scene import open_hand

_LAYING_OFF = (
    "After a close, each player in turn shows their melds. A card that extends a meld on the table "
    "may be laid off on it, and then costs nothing."
)


def arrangements(view: View) -> dict[str, list[Group]]:
    by_rank = sorted(view["hand"], key=lambda card: 99 if card[0] == "j" else int(card[:-1]))
    return {"melds": open_hand(view), "suit": [Group(view["hand"])], "rank": [Group(by_rank)]}


def notes(view: View, is_result: bool) -> list[str]:
    if not is_result:
        return [_LAYING_OFF] * bool(view["table"])
    found = ["Each player's loose cards are counted against them. The lowest score is the best."]
    if any(view["last_showdown"]["laid"]):
        found.append("A card with a blue edge was laid off on that meld, and so cost nothing.")
    found += [
        f"{seat_name(seat)} reached the limit, and spends a re-entry to stay in the match, with "
        "the highest total of those who are still in."
        for seat in view["reentered"]
    ]
    gone = (seat for seat in view["out"] if seat not in view["sat_out"])
    return found + [f"{seat_name(seat)} has reached the limit, and is out." for seat in gone]


def offers(view: View, is_result: bool) -> int:
    """Each show is followed by a round of lay-offs."""
    seats = len(view["counts"])
    return seats * (seats - 1) if is_result or view["table"] else 0
