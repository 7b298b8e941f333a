"""Runs, sets, and the best way to arrange a hand.

Eight cards hold at most two melds, so trying every meld and every disjoint pair is exact.
"""

import numpy as np

from chinchon_env.core.bits import count, lowest, only_lowest, without_lowest
from chinchon_env.core.jit import compiled, inlined, stack_array

from .cards import CARDS, HAND
from .deck import above, below, beside, same_rank, value
from .state import State

ALL_MELDED, CHINCHON = -10, -100
CANNOT_CLOSE = 1_000
SPOTS = HAND + 1

_meld_list = stack_array(128)  # six cards of a suit and two jokers make fewer than 100
per_spot = stack_array(SPOTS)


@compiled
def _list_runs(game: State, cards: int, wild: int, melds: np.ndarray, size: int) -> int:
    """Append every run of `cards` that also uses `wild`, which is one card or none."""
    next_held, next_but_one = below(game, cards), below(game, below(game, cards))
    starts = cards & (next_held | next_but_one if wild else next_held & next_but_one)
    while starts:
        run = place = start = only_lowest(starts)
        starts ^= start
        may_skip = wild != 0
        while place:
            place = above(game, place)
            if place & cards:
                inner = run ^ start if may_skip else 0
                run |= place
                if count(run | wild) >= 3:
                    melds[size] = run | wild
                    size += 1
                while inner:  # the wild may also free a card that is held
                    melds[size] = run ^ only_lowest(inner) | wild
                    size += 1
                    inner = without_lowest(inner)
            elif may_skip:
                may_skip = False
            else:
                break
    return size


@compiled
def _list_sets(cards: int, wild: int, melds: np.ndarray, size: int) -> int:
    cards &= same_rank(cards, 2 if wild else 3)
    while cards:
        part = of_a_rank = cards & same_rank(only_lowest(cards), 1)
        cards ^= of_a_rank
        while part:
            if 3 <= count(part | wild) <= 4:
                melds[size] = part | wild
                size += 1
            part = (part - 1) & of_a_rank  # counts down through the subsets
    return size


@compiled
def list_melds(game: State, cards: int, melds: np.ndarray) -> int:
    """List the melds among `cards`, after the empty one, and give their number."""
    melds[0] = 0
    size = _list_sets(cards, 0, melds, _list_runs(game, cards, 0, melds, 1))
    wilds, plain = cards & game.wilds, cards & ~game.wilds
    while wilds:
        wild = only_lowest(wilds)
        wilds ^= wild
        size = _list_sets(plain, wild, melds, _list_runs(game, plain, wild, melds, size))
    return size


@compiled
def _is_unbroken(game: State, cards: int) -> bool:
    """Whether cards are a run as they stand: all but one follow another."""
    return count(cards & above(game, cards)) == count(cards) - 1


@compiled
def _closing_points(game: State, kept: int, one: int, other: int) -> int:
    """What closing on seven cards scores, arranged as two melds, of which `one` may be empty."""
    loose = kept & ~(one | other)
    if loose:
        points = value(game, loose)
        is_allowed = count(loose) <= game.most_loose and points <= game.close_limit
        return points if is_allowed else CANNOT_CLOSE
    if one:
        return ALL_MELDED
    return CHINCHON if _is_unbroken(game, other) else game.wild_chinchon


@compiled
def arrange(game: State, cards: int, closing: bool) -> tuple[int, int, int]:
    """The points and the two melds, perhaps empty, of the best arrangement of up to 7 cards.

    Of equal arrangements, the one whose melds are the smaller numbers is taken.
    """
    melds = _meld_list()
    best = (CANNOT_CLOSE, 0, 0) if closing else (value(game, cards), 0, 0)
    for i in range(1, list_melds(game, cards, melds)):
        for j in range(i):
            one, other = min(melds[i], melds[j]), max(melds[i], melds[j])
            if one & other:
                continue
            if closing:
                points = _closing_points(game, cards, one, other)
            else:
                points = value(game, cards & ~(one | other))
            if (points, one, other) < best:
                best = (points, one, other)
    return best


@compiled
def loose_value(game: State, cards: int) -> int:
    return arrange(game, cards, False)[0]


@compiled
def weigh_discards(
    game: State,
    cards: int,
    spots: np.ndarray,
    loose: np.ndarray,
    left: np.ndarray,
    closing: np.ndarray,
) -> None:
    """What follows from giving up each of at most eight cards, which take `spots` in order.

    `loose` gets the loose cards of the best arrangement of the rest, `left` their value, and
    `closing` the points for closing on the rest.
    """
    melds, best = _meld_list(), per_spot()
    rest = cards
    for spot in range(SPOTS):
        spots[spot] = only_lowest(rest)
        rest = without_lowest(rest)
        best[spot], closing[spot] = 0, CANNOT_CLOSE

    least_melded = HAND - game.most_loose if count(cards) == SPOTS else CARDS
    for i in range(1, list_melds(game, cards, melds)):
        for j in range(i):
            if melds[i] & melds[j]:
                continue
            melded = melds[i] | melds[j]
            ranked = value(game, melded) << CARDS | melded  # the greatest melds the most value
            for spot in range(SPOTS):
                best[spot] = max(best[spot], 0 if spots[spot] & melded else ranked)
            spare = cards ^ melded if count(melded) >= least_melded else 0
            while spare:
                card, spare = only_lowest(spare), without_lowest(spare)
                spot = count(cards & (card - 1))
                points = _closing_points(game, cards ^ card, melds[j], melds[i])
                closing[spot] = min(closing[spot], points)

    total = value(game, cards)
    for spot in range(SPOTS):
        loose[spot] = cards & ~best[spot] & ~spots[spot]
        left[spot] = total - (best[spot] >> CARDS) - game.values[np.uint64(lowest(spots[spot]))]


@compiled
def closing_cards(game: State, cards: int, most_points: int) -> int:
    """Those of eight cards whose other seven make a close for at most so many points."""
    if count(cards & ~_meldable(game, cards)) > 1 + game.most_loose:
        return 0
    spots, closing = per_spot(), per_spot()
    weigh_discards(game, cards, spots, per_spot(), per_spot(), closing)
    closers = 0
    for spot in range(SPOTS):
        closers |= spots[spot] if closing[spot] <= most_points else 0
    return closers


@inlined
def completing(game: State, cards: int) -> int:
    """The cards that would make a meld, without a wild, with two of these."""
    up, down = above(game, cards), below(game, cards)
    return above(game, up & cards) | up & down | below(game, down & cards) | same_rank(cards, 2)


@inlined
def pairing(game: State, cards: int) -> int:
    """The cards that would make a meld with one of these and a wild."""
    up, down = above(game, cards), below(game, cards)
    return up | down | above(game, up) | below(game, down) | same_rank(cards, 1)


@compiled
def _meldable(game: State, cards: int) -> int:
    """A quick superset of the cards that are in some meld."""
    up, down = above(game, cards), below(game, cards)
    if cards & game.wilds:
        near = up | down | above(game, up) | below(game, down)
        return near | same_rank(cards, 2) | game.wilds
    middles = cards & up & down
    return middles | beside(game, middles) | same_rank(cards, 3)


@compiled
def places_of(game: State, meld: int) -> int:
    """The cards that a run stands for, its wild included; for a set, its whole rank."""
    plain = meld & ~game.wilds
    if same_rank(plain, 2):
        return same_rank(plain, 2)
    if _is_unbroken(game, meld):
        return meld
    up, down = above(game, plain) & ~plain, below(game, plain) & ~plain
    return plain | (up & down or up or down)  # the gap, else above, else below


@compiled
def is_set(places: int) -> bool:
    return same_rank(places, 2) != 0


@compiled
def extending(game: State, meld: int, places: int) -> int:
    """The cards that can be laid off on a meld."""
    if is_set(places):
        return places & ~meld if count(meld) == 3 else 0
    return beside(game, places) & ~places
