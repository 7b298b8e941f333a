"""All that a Chinchón seat knows, in sentences."""

from collections.abc import Iterator, Sequence

from chinchon_env.display.scene import counted, seat_name, told
from chinchon_env.spec.game import View

from .grouping import grouped
from .scene import standing
from .text import wording

NOTATION = (
    "A move is draw:stock, draw:discard (the top of the pile) or done (no more lay-offs), or is "
    "named like discard:7o, close:12b or lay:3e."
)


def account(view: View) -> list[str]:
    seats, is_match = range(len(view["scores"])), view["rules"]["episode"] == "match"
    deal = f" This is deal {view['deals_played'] + (view['phase'] != 'over')}." * is_match
    totals = "; ".join(f"{seat_name(seat)} has {standing(view, seat)}" for seat in seats)
    melds, loose, value = grouped(view["hand"], view["rules"])
    top = f" Its top card is {view['pile'][-1]}." if view["pile"] else ""
    return [
        f"You are {seat_name(view['seat'])}. Turns go from player_0 up to "
        f"{seat_name(seats[-1])}, and round again.{deal}",
        *[f"The totals: {totals}."] * is_match,
        f"The moves of this deal: {'; '.join(_moves(view)) or 'none'}.",
        "",
        f"The stock has {counted(view['stock_size'], 'card')}, and has been made anew "
        f"{counted(view['reshuffles'], 'time')}.",
        f"The pile, from the bottom: {' '.join(view['pile']) or 'empty'}.{top}",
        *(_seat(view, seat) for seat in seats if seat not in (view["seat"], *view["out"])),
        *[f"The melds on the table: {_melds(view['table'])}."] * bool(view["table"]),
        f"Your hand: {' '.join(view['hand']) or 'empty'}.",
        f"Its best melds: {_melds(melds) or 'none'}. "
        f"Loose: {' '.join(loose) or 'none'}, worth {value}.",
    ]


def _moves(view: View) -> Iterator[str]:
    top = "the first card"  # a view does not say which it was, once it has been taken
    for seat, move in view["history"]:
        yield told(seat, wording(move, {"pile": [top]}))
        top = move.partition(":")[2]


def _seat(view: View, seat: int) -> str:
    if "hands" in view:
        return f"{seat_name(seat)} holds {' '.join(view['hands'][seat]) or 'no cards'}."
    known = " ".join(view["known"][seat])
    taken = f", among them {known} from the pile" if known else ""
    return f"{seat_name(seat)} holds {counted(view['counts'][seat], 'card')}{taken}."


def _melds(melds: Sequence[Sequence[str]]) -> str:
    return "; ".join(map(" ".join, melds))
