"""What is to be seen at a table, in terms that suit any card game."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

BACK = "??"
"""A card that lies face down."""
Team = Literal["red", "black", ""]


class Group(NamedTuple):
    """Cards that lie together."""

    cards: Sequence[str]
    label: str = ""
    kind: Literal["fan", "meld", "stack"] = "fan"
    """Of a stack, only the top, which comes last, need be seen."""
    owner: str = ""
    """Who put it on the table."""
    added: Sequence[tuple[str, str]] = ()
    """The cards that were added to it since, each with who did so."""


class SeatPanel(NamedTuple):
    name: str
    groups: Sequence[Group]
    status: str
    """Its score, or how far it has come."""
    team: Team = ""
    """Empty unless it is known."""
    turn: str = ""
    """The decision that it faces, if that may be shown."""


class Scene(NamedTuple):
    title: str
    facts: Sequence[str]
    seats: Sequence[SeatPanel]
    middle: Sequence[Group]
    news: str
    """The last move, or the result."""
    viewer: int = 0
    """The seat from which the table is seen."""
    wilds: Sequence[str] = ()


def seat_name(seat: int) -> str:
    return f"player_{seat}"


def told(seat: int, move: str) -> str:
    """A move's wording as a report: "pass" becomes "player_1 passes"."""
    verb, space, rest = move.partition(" ")
    return f"{seat_name(seat)} {verb}{'es' if verb.endswith('s') else 's'}{space}{rest}"


def labelled(scene: Scene, notes: Sequence[str]) -> Scene:
    """The scene with a note, such as who is playing, after each seat's name."""
    pairs = zip(scene.seats, notes, strict=True)
    seats = [seat._replace(name=f"{seat.name} ({note})") if note else seat for seat, note in pairs]
    return scene._replace(seats=seats)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if abs(number) == 1 else 's'}"
