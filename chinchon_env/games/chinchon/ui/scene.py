"""A Chinchón table, as far as some seats can see it."""

from collections.abc import Sequence

from chinchon_env.display.scene import BACK, Group, Scene, Seat, counted, seat_name, told
from chinchon_env.spec.game import View

from ..melds import ALL_MELDED, CHINCHON, WILD_CHINCHON
from .grouping import grouped, wilds
from .text import wording

_TITLE = "Chinchón"
_TURNS = {"draw": "to draw", "discard": "to discard", "layoff": "to lay off"}
_CLOSES = {
    ALL_MELDED: " with every card melded",
    WILD_CHINCHON: " with a wild chinchón",
    CHINCHON: " with a chinchón, and wins",
}


def scene(views: Sequence[View]) -> Scene:
    table, shown = views[0], {view["seat"]: view for view in views}
    last_deal, is_over = table["last_deal"], table["phase"] == "over"
    if is_over and table["table"] and last_deal and last_deal["table"] == table["table"]:
        return result(views)  # the episode ended with this showdown, not by a forfeit
    seats = [
        Seat(
            seat_name(seat),
            _open_hand(shown[seat]) if seat in shown else _hidden_hand(table, seat),
            counted(score, "point"),
            turn=_TURNS.get(shown[seat]["phase"], "") if seat in shown else "",
        )
        for seat, score in enumerate(table["scores"])
    ]
    stock = Group([BACK] * table["stock_size"], f"stock of {table['stock_size']}", "stack")
    pile = Group(table["pile"], "pile" if table["pile"] else "empty pile", "stack")
    middle = _melds(table["table"]) or [stock, pile]
    facts = ["the end"] if is_over else _facts(table, table["deals_played"] + 1)
    return Scene(_TITLE, facts, seats, middle, _news(table), table["seat"], wilds(table["rules"]))


def result(views: Sequence[View]) -> Scene:
    table = views[0]
    deal = table["last_deal"]
    seats = [
        Seat(
            seat_name(seat),
            [Group(loose, "counted")] if loose else [],
            f"{points:+}, total {score}",
        )
        for seat, (loose, points, score) in enumerate(
            zip(deal["loose"], deal["points"], table["scores"], strict=True)
        )
    ]
    facts = [f"result of deal {table['deals_played']}"]
    middle = _melds(deal["table"])
    return Scene(_TITLE, facts, seats, middle, _ending(deal), table["seat"], wilds(table["rules"]))


def _facts(view: View, deal: int) -> list[str]:
    rules = view["rules"]
    match = [f"deal {deal}", f"limit {rules['limit']}"] if rules["episode"] == "match" else []
    return [*match, f"{rules['deck']} cards"]


def _melds(melds: Sequence[Sequence[str]]) -> list[Group]:
    return [Group(meld, kind="meld") for meld in melds]


def _open_hand(view: View) -> list[Group]:
    if not view["hand"]:
        return []
    melds, loose, value = grouped(view["hand"], view["rules"])
    return _melds(melds) + ([Group(loose, f"loose: {value}")] if loose else [])


def _hidden_hand(view: View, seat: int) -> list[Group]:
    known = view["known"][seat]
    groups = Group([BACK] * (view["counts"][seat] - len(known))), Group(known, "taken")
    return [group for group in groups if group.cards]


def _news(view: View) -> str:
    if not view["history"]:
        return f"last deal: {_ending(view['last_deal'])}" if view["last_deal"] else ""
    *earlier, (seat, action) = view["history"]
    if action == "draw:discard":  # the card has left the pile, where `wording` looks for it
        taken = earlier[-1][1].partition(":")[2] if earlier else view["known"][seat][0]
        view = view | {"pile": [taken]}
    return told(seat, wording(action, view))


def _ending(deal: View) -> str:
    if deal["closer"] is None:
        return "nobody closed in time"
    return f"{seat_name(deal['closer'])} closed{_CLOSES.get(deal['points'][deal['closer']], '')}"
