"""A position of Chinchón from a player's account of it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from chinchon_env.core.bits import bits_of, members_of
from chinchon_env.display.presenter import Table
from chinchon_env.errors import InputError, unknown
from chinchon_env.spec import checks

from ..actions import DRAW_STOCK
from ..cards import HAND, NAMES
from ..deal import reader_of
from ..state import State

_FACTS = ("scores", "reentries", "turns", "reshuffles")


def pose(simulator: Table, hand: str, pile: str, facts: Mapping[str, Any]) -> list[str]:
    """Seven cards are to draw, and eight to discard. The facts are `_FACTS` and `taken1`..."""
    takers = [f"taken{seat}" for seat in range(1, simulator.seats)]
    for key in facts:
        if key not in (*_FACTS, *takers):
            raise InputError(unknown("fact", key, (*_FACTS, *takers)))
    deck, reader = members_of(simulator.states["deck"][0]), reader_of(simulator.state(0), {})
    held, piled = reader.cards("the hand", hand), reader.cards("the pile", pile)
    taken = [reader.cards(key, facts.get(key, ())) for key in takers]
    if len(held) not in (HAND, HAND + 1):
        raise InputError(f"a hand is 7 cards, to draw, or 8, to discard, not {len(held)}")
    if len(held) == HAND and not piled:
        raise InputError("a hand of 7 cards is to draw: give the pile, top last, as the table")
    if any(len(cards) > HAND for cards in taken):
        raise InputError("a seat cannot hold more than 7 cards that it took")

    # No seat's observation shows where the other cards lie, so any places will do.
    unseen = [card for card in deck if card not in reader.named]
    if len(unseen) < sum(HAND - len(cards) for cards in taken) + (not piled):
        raise InputError("so many cards are named that too few are left for the other hands")
    hands = [held[:HAND], *(c + [unseen.pop() for _ in range(HAND - len(c))] for c in taken)]
    deal = {
        "hands": [_names(cards) for cards in hands],
        "pile": _names(piled or unseen[:1]),
        "draws": _names(held[HAND:]),
    }
    standing = {key: facts[key] for key in ("scores", "reentries") if key in facts}
    simulator.start_with(0, 0, 0, deal | standing)
    game = simulator.state(0)
    _set_clocks(game, facts)
    game.taken[1 : simulator.seats] = [bits_of(cards) for cards in taken]
    if not piled:  # the card that had to start it goes back, under the stock
        game.stock[1 : game.stock_size + 1] = game.stock[: game.stock_size].copy()
        game.stock[0], game.pile_size, game.in_pile = unseen[0], 0, 0
        game.stock_size += 1
    if len(held) > HAND:
        simulator.advance(simulator.all, np.array([DRAW_STOCK]))

    turn = "everyone has had one turn" if game.turns else "it is the deal's first turn"
    assumed = {
        f"{turn} (turns=)": "turns" not in facts,
        "nobody is known to have discarded anything": True,
        "the pile is empty": not piled,
        "the pile holds only the cards given": bool(piled),
        f"{NAMES[held[-1]]} has just come from the stock": len(held) > HAND,
        "nobody holds a card taken from the pile (taken1=CARDS for the next seat)": not any(taken),
        "the scores are 0 (scores=YOURS,NEXT,...)": game.is_match and "scores" not in facts,
        "nobody has re-entered (reentries=YOURS,NEXT,... that are left)": (
            game.is_match and game.reentries and "reentries" not in facts
        ),
        "there has been no reshuffle (reshuffles=)": (
            game.max_reshuffles < game.max_turns and "reshuffles" not in facts
        ),
    }
    return [assumption for assumption, was_made in assumed.items() if was_made]


def _set_clocks(game: State, facts: Mapping[str, Any]) -> None:
    """Where nobody may close on a first turn, advice about one would seldom be what is wanted."""
    turns = 0 if game.first_turn_close else min(game.seats, game.max_turns - 1)
    game.turns = checks.whole("turns", facts.get("turns", turns), 0, game.max_turns - 1)
    game.first = -game.turns % game.seats
    game.reshuffles = checks.whole("reshuffles", facts.get("reshuffles", 0), 0, game.max_reshuffles)


def _names(cards: list[int]) -> list[str]:
    return [NAMES[card] for card in cards]
