"""What a person at a Sasaki table gets beside the scene: ways to hold the hand, and notes."""

from itertools import groupby

from chinchon_env.display.scene import Group
from chinchon_env.spec.game import View

from .text import faces_in, faces_of

_NOTES = {
    "run": "Before the first card, a holder of a red ten may run. That shows who has the red tens, "
    "and doubles the stake.",
    "stop": "After a run, a player with no red ten may stop it, which doubles the stake again.",
    "kick": "A kick is a pair of the rank of a single card, played on it out of turn. The kicker "
    "leads next, unless someone stabs.",
    "stab": "A stab is the last card of a rank, played on a kick. The stabber leads next.",
}


def arrangements(view: View) -> dict[str, list[Group]]:
    """Only the tens keep a colour, as no other suit matters once the first lead is known."""
    faces = faces_of(view["hand"])
    ranks = [list(same) for _, same in groupby(faces, lambda face: face.rstrip("br"))]
    singles = [same[0] for same in ranks if len(same) == 1]
    sets = [Group(same, kind="meld") for same in sorted(ranks, key=len) if len(same) > 1]
    return {"rank": [Group(faces)], "sets": [Group(singles), *sets]}


def notes(view: View, is_result: bool) -> list[str]:
    last = view["history"][-1][1].partition(":")[0] if view["history"] else ""
    return [note for verb, note in _NOTES.items() if verb in (last, view["phase"])]


def offers(view: View, is_result: bool) -> int:
    last = view["history"][-1][1] if view["history"] else "run"
    if last == "run":
        return len(view["counts"]) - 1
    return int(last.startswith("kick") or (last.startswith("play") and len(faces_in(last)) == 1))
