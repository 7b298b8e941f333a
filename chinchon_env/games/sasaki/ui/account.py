"""All that a Sasaki seat knows, in sentences."""

from chinchon_env.display.scene import counted, seat_name, told
from chinchon_env.spec.game import View

from .text import faces_in, faces_of, wording

NOTATION = (
    "A move is named like play:7, play:10b-10r, play:9-10r-J, kick:7-7 or stab:7, or is pass, run "
    "or stop. The move decline refuses to run, stop, kick or stab."
)
_PLACES = ("first", "second", "third")
_TEAMS = (
    "You were dealt no red ten, so you play against whoever was.",
    "You were dealt one red ten, so whoever was dealt the other is your partner.",
    "You were dealt both red tens, so you play alone against three.",
)


def account(view: View) -> list[str]:
    you, hand = view["seat"], faces_of(view["hand"])
    played = [face for seat, move in view["history"] if seat == you for face in faces_in(move)]
    moves = [told(seat, wording(move, view)) for seat, move in view["history"]]
    lines = [
        f"You are {seat_name(you)}. Turns go from player_0 up to player_3, and round again. "
        f"The first lead is {seat_name(view['first'])}'s.",
        f"The moves so far: {'; '.join(moves) or 'none'}.",
        "",
        f"The stake is {view['stake']}.",
        *(_seat(view, seat) for seat in range(len(view["counts"])) if seat != you),
        _TEAMS[(hand + played).count("10r")],
        f"Your hand: {' '.join(hand) or 'empty'}.",
    ]
    if view["to_beat"]:
        seat, move = view["to_beat"]
        lines.append(f"On the table: {' '.join(faces_in(move))}, from {seat_name(seat)}.")
    return lines


def _seat(view: View, seat: int) -> str:
    standing = f"has {counted(view['counts'][seat], 'card')}"
    if "hands" in view:
        standing = f"holds {' '.join(faces_of(view['hands'][seat]))}"
    if seat in view["finished"]:
        standing = f"went out {_PLACES[view['finished'].index(seat)]}"
    return (
        f"{seat_name(seat)} {standing}{', and has shown a red ten' * (seat in view['red_tens'])}."
    )
