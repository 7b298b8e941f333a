"""Chinchón's `expert`, and what `search` borrows from it.

It prices seven cards by their loose value, their loose cards and their outs, and looks one draw
ahead over the cards it has not seen. The weights were fitted by playing. Like every baseline it is
given a reconstructed state, in which no seat is absent.
"""

from typing import NamedTuple

import numpy as np

from chinchon_env.core.bits import count, lowest, only_lowest
from chinchon_env.core.chance import random_below, shuffle
from chinchon_env.core.jit import compiled, stack_array
from chinchon_env.core.state import is_legal, seat_after

from ..actions import CLOSE, DISCARD, DRAW_DISCARD, DRAW_STOCK
from ..hidden import redeal, unseen_by
from ..melds import (
    CANNOT_CLOSE,
    SPOTS,
    arrange,
    closing_cards,
    completing,
    pairing,
    per_spot,
    weigh_discards,
)
from ..observation import adding_outs, melding_outs
from ..rules import most_to_close, top_of_pile, unplayable
from ..state import DRAWING, LAYING_OFF, State
from .greedy import best_lay_off


class Weights(NamedTuple):
    value: float  # a loose point, at the start of a deal
    value_by_round: float  # and more each round, as someone else may close
    value_by_seat: float  # and more for each further opponent
    loose_card: float
    melding_out: float
    adding_out: float
    loose_wild: float  # makes up for its many outs
    closable: float
    bonus: float  # a point below zero
    feeding: float  # a discard that melds with two cards which the next seat took
    helping: float  # or goes with one
    safe: float  # a discard like those that the next seat threw
    stock: float  # what drawing from the stock has going for it, where it is not looked into
    patience: float  # for each out to a perfect hand, in not closing
    haste: float  # for each round played, likewise


WEIGHTS = Weights(
    value=0.15, value_by_round=0.5, value_by_seat=0.3, loose_card=21.0, melding_out=1.3,
    adding_out=0.85, loose_wild=20.0, closable=2.0, bonus=0.4, feeding=0.8, helping=8.5,
    safe=0.3, stock=9.0, patience=0.3, haste=1.9,
)  # fmt: skip
_prices = stack_array(SPOTS, np.float64)
_WORTH_A_LOOK = 10.0  # how much worse a discard may seem, and still be looked into
_LAST_ROUND = 10


@compiled
def _round(game: State) -> float:
    return min(game.turns / game.seats, _LAST_ROUND)


@compiled
def _price_discards(
    game: State, cards: int, unseen: int, spots: np.ndarray, prices: np.ndarray
) -> int:
    """Price the seven cards that each of eight leaves, and give the cheapest spot."""
    w, loose, left, closing = WEIGHTS, per_spot(), per_spot(), per_spot()
    weigh_discards(game, cards, spots, loose, left, closing)
    a_point = w.value + w.value_by_round * _round(game) + w.value_by_seat * (game.seats - 2)
    an_out = 20 / (count(unseen) + 1)
    cheapest, most_points = 0, most_to_close(game, game.player)
    for spot in range(SPOTS):
        if spots[spot] & unplayable(game):
            prices[spot] = np.inf
        elif closing[spot] <= most_points:
            points = closing[spot]
            prices[spot] = (a_point if points > 0 else w.bonus) * points - w.closable
        else:
            melding = melding_outs(game, loose[spot], unseen)
            adding = adding_outs(game, cards ^ spots[spot] ^ loose[spot], unseen)
            wilds = count(loose[spot] & game.wilds)
            prices[spot] = (
                a_point * (left[spot] - game.wild_value * wilds)
                + w.loose_card * count(loose[spot])
                - an_out * (w.melding_out * melding + w.adding_out * adding)
                + w.loose_wild * wilds
            )
        if prices[spot] < prices[cheapest]:
            cheapest = spot
    return cheapest


@compiled
def _price_after_a_draw(game: State, kept: int, unseen: int) -> float:
    spots, prices = per_spot(), _prices()
    total, left = 0.0, unseen
    while left:
        card = only_lowest(left)
        left ^= card
        total += prices[_price_discards(game, kept | card, unseen ^ card, spots, prices)]
    return total / max(count(unseen), 1)


@compiled
def _danger(game: State, card: int) -> float:
    """What putting a card down may do for the next seat."""
    w, seat = WEIGHTS, seat_after(game, game.player, 1)
    taken, thrown = game.taken[seat] & ~game.wilds, game.thrown[seat] & ~game.wilds
    return (
        w.feeding * (card & completing(game, taken) != 0)
        + w.helping * count(taken & pairing(game, card & ~game.wilds))
        - w.safe * count(thrown & pairing(game, card & ~game.wilds))
        + CANNOT_CLOSE * (card & game.wilds != 0)
    )


@compiled
def _draw(game: State, looks_ahead: bool) -> int:
    hand, top, unseen = game.hands[game.player], top_of_pile(game), unseen_by(game, game.player)
    spots, prices = per_spot(), _prices()
    with_top = prices[_price_discards(game, hand | top, unseen, spots, prices)]
    as_it_is = prices[count(hand & (top - 1))]
    if with_top == as_it_is:
        return DRAW_STOCK
    if looks_ahead:
        with_stock = _price_after_a_draw(
            game, hand, unseen if game.stock_size else game.in_pile ^ top
        )
    else:
        with_stock = as_it_is - WEIGHTS.stock
    return DRAW_DISCARD if with_top < with_stock else DRAW_STOCK


@compiled
def _discard(game: State, looks_ahead: bool) -> int:
    hand, unseen = game.hands[game.player], unseen_by(game, game.player)
    spots, prices = per_spot(), _prices()
    cheapest = _price_discards(game, hand, unseen, spots, prices)
    if is_legal(game, CLOSE + lowest(spots[cheapest])):
        verb = CLOSE if _should_close(game, hand ^ spots[cheapest], unseen) else DISCARD
        return verb + lowest(spots[cheapest])
    best, least = cheapest, np.inf
    for spot in range(SPOTS):
        if prices[spot] <= prices[cheapest] + _WORTH_A_LOOK:
            price = prices[spot] + _danger(game, spots[spot])
            if looks_ahead:
                price += _price_after_a_draw(game, hand ^ spots[spot], unseen) - prices[spot]
            if price < least:
                best, least = spot, price
    return DISCARD + lowest(spots[best])


@compiled
def _should_close(game: State, kept: int, unseen: int) -> bool:
    """Close, unless that would likely lose the match, or a perfect hand is likely and safe."""
    w, seat = WEIGHTS, game.player
    points, one, other = arrange(game, kept, True)
    if points < 0:
        return True
    if game.is_match:
        caught_with = max(36 - 4 * _round(game), 10.0)
        lowest_other, highest_other = np.inf, -np.inf
        for steps in range(1, game.seats):
            total = game.outcome[seat_after(game, seat, steps)] + caught_with
            lowest_other, highest_other = min(lowest_other, total), max(highest_other, total)
        total = game.outcome[seat] + points
        deciding = lowest_other if game.eliminates else highest_other
        if deciding >= game.limit or game.deals + 1 == game.max_deals:
            return total < lowest_other
        if total >= game.limit:
            return game.reentries_left[seat] > 0 and game.seats > 2
    adding = adding_outs(game, one | other, unseen)
    return w.patience * adding * 20 / (count(unseen) + 1) <= w.haste * _round(game) * game.seats / 2


@compiled
def expert(game: State) -> int:
    if game.phase == LAYING_OFF:
        return best_lay_off(game, True)
    return _draw(game, True) if game.phase == DRAWING else _discard(game, True)


@compiled
def rollout_policy(game: State) -> int:
    """The expert without its look ahead: a little weaker, and far quicker."""
    if game.phase == LAYING_OFF:
        return best_lay_off(game, False)
    return _draw(game, False) if game.phase == DRAWING else _discard(game, False)


@compiled
def shortlist(game: State, moves: np.ndarray) -> int:
    """The expert's move, then the other draw, or the likelier other ways to end the turn."""
    moves[0], size = expert(game), 1
    if game.phase == LAYING_OFF:
        return size
    top = top_of_pile(game) if game.phase == DRAWING else 0
    hand, spots, prices = game.hands[game.player] | top, per_spot(), _prices()
    cheapest = _price_discards(game, hand, unseen_by(game, game.player), spots, prices)
    if top:
        moves[1] = DRAW_STOCK + DRAW_DISCARD - moves[0]
        return 2 if prices[cheapest] < prices[count(hand & (top - 1))] else 1
    for spot in range(SPOTS):
        for verb in (DISCARD, CLOSE):
            move = verb + lowest(spots[spot])
            is_new = move != moves[0] and size < len(moves) and is_legal(game, move)
            if is_new and prices[spot] <= prices[cheapest] + _WORTH_A_LOOK:
                moves[size] = move
                size += 1
    return size


@compiled
def determinize(game: State) -> None:
    """Deal the unseen cards, then let each other hand improve as its holder's turns would have.

    Hands that are left random make the search think that nobody else is about to close.
    """
    redeal(game)
    if game.reshuffled:
        return
    spots, prices = per_spot(), _prices()
    for steps in range(1, game.seats):
        seat = seat_after(game, game.player, steps)
        for _ in range(min(count(game.thrown[seat]), game.stock_size)):
            place = random_below(game, game.stock_size)
            cards = game.hands[seat] | 1 << game.stock[place]
            _price_discards(game, cards, unseen_by(game, seat), spots, prices)
            closers, worst, least = closing_cards(game, cards, most_to_close(game, seat)), 0, np.inf
            for spot in range(SPOTS):  # nobody has closed, and known cards stay
                if not spots[spot] & (game.taken[seat] | closers) and prices[spot] < least:
                    worst, least = spots[spot], prices[spot]
            if worst:
                game.hands[seat], game.stock[place] = cards ^ worst, lowest(worst)
    shuffle(game, game.stock, game.stock_size)
