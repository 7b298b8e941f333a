"""A Sasaki table as text."""

from collections.abc import Sequence

from ..game import View


def describe(views: Sequence[View]) -> str:
    table, shown = views[0], {view["seat"]: view for view in views}
    to_beat = "player_{}'s {}".format(*table["to_beat"]) if table["to_beat"] else "nothing"
    lines = [f"Sasaki, stake {table['stake']}, to beat: {to_beat}"]
    for seat, count in enumerate(table["counts"]):
        hand = " ".join(shown[seat]["hand"] if seat in shown else ["??"] * count)
        phase = shown[seat]["phase"] if seat in shown else "wait"
        turn = "" if phase in ("wait", "over") else f"  <- {phase}"
        lines.append(f"player_{seat}: {hand}{turn}")
    return "\n".join(lines)
