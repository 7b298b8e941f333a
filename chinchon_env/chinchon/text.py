"""A Chinchón table as text."""

from collections.abc import Sequence

from ..game import View


def describe(views: Sequence[View]) -> str:
    table, shown = views[0], {view["seat"]: view for view in views}
    lines = [
        f"Chinchón, {table['deals_played']} deals played",
        f"stock: {table['stock_size']} cards   pile: {' '.join(table['pile'])}",
    ]
    for seat, count in enumerate(table["counts"]):
        cards = shown[seat]["hand"] if seat in shown else table["known"][seat]
        hand = " ".join(cards + ["??"] * (count - len(cards)))
        phase = shown[seat]["phase"] if seat in shown else "wait"
        turn = "" if phase in ("wait", "over") else f"  <- {phase}"
        lines.append(f"player_{seat} ({table['scores'][seat]:>3}): {hand}{turn}")
    if table["table"]:
        lines.append("table: " + " | ".join(" ".join(meld) for meld in table["table"]))
    return "\n".join(lines)
