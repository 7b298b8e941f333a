"""A Chinchón table, as far as some seats can see it."""

from collections.abc import Sequence

from chinchon_env.core.bits import members_of
from chinchon_env.display.scene import BACK, Group, Scene, SeatPanel, counted, seat_name, told
from chinchon_env.spec.game import View

from ..melds import CHINCHON
from ..state import State
from ..view import names
from .grouping import grouped, wilds
from .text import wording

_TITLE = "Chinchón"
_TURNS = {"draw": "to draw", "discard": "to discard", "layoff": "to lay off"}


def details(game: State) -> View:
    """Who showed each meld and laid off each card, in this deal and the last, and who sat out."""
    return {
        "showdown": {
            "owners": game.meld_owners[: game.melds].tolist(),
            "laid": [names(cards) for cards in game.laid],
        },
        "last_showdown": {
            "owners": game.last_meld_owners[: game.last_melds].tolist(),
            "laid": [names(cards) for cards in game.last_laid],
        },
        "sat_out": members_of(game.last_absent),
        "reentered": members_of(game.last_reentered),
    }


def scene(views: Sequence[View]) -> Scene:
    table, shown = views[0], {view["seat"]: view for view in views}
    last_deal, is_over = table["last_deal"], table["phase"] == "over"
    if is_over and table["table"] and last_deal and last_deal["table"] == table["table"]:
        return result(views)  # the episode ended with this showdown, not by a forfeit
    seats = [
        SeatPanel(
            seat_name(seat),
            open_hand(shown[seat]) if seat in shown else _hidden_hand(table, seat),
            standing(table, seat),
            turn=_TURNS.get(shown[seat]["phase"], "") if seat in shown else "",
        )
        for seat in range(len(table["scores"]))
    ]
    stock = Group([BACK] * table["stock_size"], f"stock of {table['stock_size']}", "stack")
    pile = Group(table["pile"], "pile" if table["pile"] else "empty pile", "stack")
    middle = _table(table["table"], table["showdown"]) or [stock, pile]
    facts = ["the end"] if is_over else _facts(table, table["deals_played"] + 1)
    return Scene(_TITLE, facts, seats, middle, _news(table), table["seat"], wilds(table["rules"]))


def result(views: Sequence[View]) -> Scene:
    table = views[0]
    deal = table["last_deal"]
    seats = [
        SeatPanel(seat_name(seat), [Group(loose, "counted")] if loose else [], _scored(table, seat))
        for seat, loose in enumerate(deal["loose"])
    ]
    facts = [f"result of deal {table['deals_played']}"]
    middle = _table(deal["table"], table["last_showdown"])
    return Scene(_TITLE, facts, seats, middle, _ending(table), table["seat"], wilds(table["rules"]))


def standing(view: View, seat: int) -> str:
    points, left = counted(view["scores"][seat], "point"), view["reentries"][seat]
    if seat in view["out"]:
        return f"{points}, out"
    if view["rules"]["episode"] != "match" or len(view["scores"]) - len(view["out"]) <= 2:
        return points  # nobody can re-enter
    if left:
        return f"{points}, {left} re-entr{'y' if left == 1 else 'ies'} left"
    return f"{points}, re-entered" if view["rules"]["reentries"] else points


def _scored(view: View, seat: int) -> str:
    points, total = view["last_deal"]["points"][seat], view["scores"][seat]
    if seat in view["sat_out"]:
        return standing(view, seat)
    if seat in view["reentered"]:
        return f"{points:+}, re-enters with {total}"
    return f"{points:+}, total {total}{', out' if seat in view['out'] else ''}"


def _facts(view: View, deal: int) -> list[str]:
    rules = view["rules"]
    match = [f"deal {deal}", f"limit {rules['limit']}"] if rules["episode"] == "match" else []
    last_stock = ["last stock"] if view["reshuffles"] >= rules["max_reshuffles"] else []
    return [*match, f"{rules['deck']} cards", *last_stock]


def _table(melds: Sequence[Sequence[str]], showdown: View) -> list[Group]:
    laid_by = {card: seat_name(s) for s, cards in enumerate(showdown["laid"]) for card in cards}
    return [
        Group(meld, "", "meld", seat_name(owner), [(c, laid_by[c]) for c in meld if c in laid_by])
        for meld, owner in zip(melds, showdown["owners"], strict=True)
    ]


def open_hand(view: View) -> list[Group]:
    if not view["hand"]:
        return []
    melds, loose, value = grouped(view["hand"], view["rules"])
    groups = [Group(meld, kind="meld") for meld in melds]
    return groups + ([Group(loose, f"loose: {value}")] if loose else [])


def _hidden_hand(view: View, seat: int) -> list[Group]:
    known = view["known"][seat]
    groups = Group([BACK] * (view["counts"][seat] - len(known))), Group(known, "taken")
    return [group for group in groups if group.cards]


def _news(view: View) -> str:
    if not view["history"]:
        return f"last deal: {_ending(view)}" if view["last_deal"] else ""
    *earlier, (seat, action) = view["history"]
    if action == "draw:discard":  # the card has left the pile, where `wording` looks for it
        taken = earlier[-1][1].partition(":")[2] if earlier else view["known"][seat][0]
        view = view | {"pile": [taken]}
    return told(seat, wording(action, view))


def _ending(view: View) -> str:
    closer = view["last_deal"]["closer"]
    if closer is None:
        return "nobody closed in time"
    points, how = view["last_deal"]["points"][closer], ""
    if points == CHINCHON:
        how = " with a chinchón, and wins"
    elif points < 0:
        is_one_run = view["last_showdown"]["owners"].count(closer) == 1
        how = " with a wild chinchón" if is_one_run else " with every card melded"
    return f"{seat_name(closer)} closed{how}"
