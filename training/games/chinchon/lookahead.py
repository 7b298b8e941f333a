"""For each card that a Chinchón hand may give up, what the next draw may bring to the other seven.

The draw is any unseen card, and the best discard follows it. The melds, the cards' values and the
limits on a close are the engine's, at a table with the observation's deck and the given `house`.
It is written twice, in `Prospects` and in `prospects_of`.
"""

import numpy as np
import torch
from torch import Tensor, nn

from chinchon_env.core.bits import count, lowest, only_lowest, without_lowest
from chinchon_env.core.jit import inlined, kernel, stack_array
from chinchon_env.core.state import MAX_SEATS, marked
from chinchon_env.games.chinchon import GAME
from chinchon_env.games.chinchon.cards import CARDS, HAND, WILD_VALUE
from chinchon_env.games.chinchon.deck import choose_deck, value
from chinchon_env.games.chinchon.house import HOUSE, read_house
from chinchon_env.games.chinchon.melds import SPOTS, completing, list_melds, pairing, per_spot
from chinchon_env.games.chinchon.observation import AT
from chinchon_env.games.chinchon.options import ANY_LOOSE, DECKS, MAX_CLOSE_LIMIT
from chinchon_env.games.chinchon.state import State
from chinchon_env.simulator import Simulator

from ...networks.base import Array, Constants, blocks_of
from .features import VALUES

PROSPECTS = 7
LOOSE, MELDED, CLOSES, MELDS_ALL, MELDS_MORE, LOOSE_NOW, MELDED_NOW = range(PROSPECTS)
"""After the draw: the mean loose value, the mean number of cards melded, and the chances of a
close, of melding all seven, and of melding more. Then the first two again, without the draw."""

_NEVER, _SUBSETS = 999, 2**SPOTS
_RULES = [GAME.options.of({"deck": d, "wild_ace": ace}) for d in DECKS for ace in (False, True)]
GAMES = Simulator(GAME, _RULES, len(_RULES)).states


@kernel
def _list_all_melds(games: Array, melds: Array) -> None:
    for row in range(len(games)):
        list_melds(games[row], games[row].deck, melds[row])


def _members(sets: Array, size: int) -> Array:
    return (sets[..., None] >> np.arange(size) & 1).astype(np.float32)


class Prospects(nn.Module):
    """It looks the melds up in a list of all that the engine knows."""

    def __init__(self) -> None:
        super().__init__()
        by_rules = np.zeros((len(GAMES), 2**13), np.int64)
        _list_all_melds(GAMES, by_rules)
        melds, subsets = np.unique(by_rules), np.arange(_SUBSETS)
        melds = melds[_members(melds, CARDS).sum(1) <= HAND]
        self.known = Constants(
            melds=_members(melds, CARDS).T,
            are_melds=np.array([np.isin(melds, own) for own in by_rules]),
            decks=_members(GAMES["deck"], CARDS),
            wilds=_members(GAMES["wilds"], CARDS),
            values=(VALUES * 10).round(),
            cards=np.arange(CARDS, dtype=np.float32),
            bits=2 ** np.arange(SPOTS, dtype=np.float32)[:, None],
            others=1 - np.eye(SPOTS, dtype=np.float32),
            loose=1 - _members(subsets, SPOTS),
            are_apart=subsets[:, None] & subsets == 0,
        )

    def forward(self, observation: Tensor, house: Tensor) -> Tensor:
        """[n, spots, `PROSPECTS`], which are 0 in a showdown."""
        block, rule = blocks_of(observation, GAME.observation), blocks_of(house, HOUSE)
        known, deck = self.known, block("deck").argmax(1)
        rules, scale = 2 * deck + block("wild_ace")[:, 0].long(), 3 * rule("faces").argmax(1) + deck
        wild_value = (rule("wild_value") * WILD_VALUE).round()
        worth = known.values[scale].where(known.wilds[rules] == 0, wild_value)
        cards = block("hand") + block("top") * block("phase")[:, :1]
        taken = block("taken").unflatten(1, (-1, CARDS))[:, 1:].sum(1)
        unseen = known.decks[rules] * (block("hand") + block("pile") + taken == 0)
        spots = (cards.cumsum(1)[:, None] - 1 == known.cards[:SPOTS, None]) * cards[:, None]
        rows, draws, in_melds = self._arrangements(cards, spots, known.are_melds[rules])

        def least(points: Tensor, allowed: Tensor) -> tuple[Tensor, Tensor]:
            """Of the arrangements' [k, spots] `points`: the least [n, draws, spots] with each
            draw melded, and the least [n, 1, spots] with none."""
            places = (rows * (CARDS + 1) + draws)[:, None].expand(-1, SPOTS)
            found = points.new_full((cards.shape[0] * (CARDS + 1), SPOTS), _NEVER)
            found = found.scatter_reduce(0, places, points.where(allowed, _NEVER), "amin")
            found = found.unflatten(0, (-1, CARDS + 1))
            return found[:, :CARDS], found[:, CARDS:]

        loose = known.loose[in_melds]
        size = SPOTS - loose.sum(1, keepdim=True) + (draws < CARDS)[:, None]
        each = ((spots * worth[:, None]).sum(2)[rows] * loose)[:, None] * known.others
        kept, may_go = each.sum(2), (loose > 0) & (size <= HAND)
        may_follow = may_go & (loose.sum(1, keepdim=True) > 1)  # there is a second to discard

        def loose_after(is_enough: Tensor) -> Tensor:
            """The draw is melded, thrown, or kept loose."""
            with_draw, less_dearest = least(kept - each.amax(2), may_follow & is_enough)
            without = least(kept, may_go & is_enough)[1].minimum(less_dearest + worth[:, :, None])
            return with_draw.minimum(without)

        melded_now = -least(-size.expand_as(kept), may_go)[1]
        melded = melded_now.maximum(-least(-size.expand_as(kept), may_follow)[0])
        most_loose = torch.where(rule("closing") != 0, ANY_LOOSE, 1)[rows]
        limit = (rule("close_limit") * MAX_CLOSE_LIMIT).round()[:, None]
        closes = loose_after(size >= HAND - most_loose) <= limit
        outcomes = loose_after(size >= 0), melded, closes, melded == HAND, melded > melded_now
        chances = (unseen / unseen.sum(1, keepdim=True).clamp(min=1))[:, None]
        found = [*(chances @ each.float() for each in outcomes), least(kept, may_go)[1], melded_now]
        applies = (cards.sum(1) == SPOTS) & (block("phase")[:, 2] == 0) & (unseen.sum(1) > 0)
        return torch.cat(found, 1).transpose(1, 2) * applies[:, None, None]

    def _arrangements(self, cards: Tensor, spots: Tensor, are_melds: Tensor) -> tuple[Tensor, ...]:
        """Every way to make up to two melds with at most one more card: its row, that card or
        `CARDS` for none, and the subset of the spots that is melded."""
        known = self.known
        sums = [(spots * known.bits).sum(1), 1 - cards, (1 - cards) * known.cards]
        subsets, missing, draws = (each @ known.melds for each in sums)
        is_whole = are_melds & (missing == 0)
        is_held = cards.new_zeros(cards.shape[0], _SUBSETS + 1)
        is_held = is_held.scatter(1, subsets.where(is_whole, _SUBSETS).long(), 1.0)[:, :-1] > 0
        rows, melds = (are_melds & (missing <= 1)).nonzero().unbind(1)
        torch._check(rows.shape[0] < 2**31)  # or the export's bound on the next list overflows
        first, draws = subsets[rows, melds].long(), (draws + CARDS * is_whole)[rows, melds].long()
        pairs, second = (is_held[rows] & known.are_apart[first]).nonzero().unbind(1)
        return rows[pairs], draws[pairs], first[pairs] + second


_meld_list, _totals = stack_array(512), stack_array(LOOSE_NOW * SPOTS)


def prospects_of(observations: Array, houses: Array) -> Array:
    """What `Prospects` gives. One of the `houses` may stand for all."""
    prospects = np.zeros((len(observations), SPOTS, PROSPECTS), np.float32)
    _write_prospects(GAMES.copy(), observations, houses, prospects)
    return prospects


@kernel
def _write_prospects(games: Array, observations: Array, houses: Array, out: Array) -> None:
    """Whatever the numbers, it stays within its arrays."""
    for row in range(len(observations)):
        seen = observations[row]
        deck, wild_ace = min(lowest(marked(seen, AT.deck, 3)), 2), seen[AT.wild_ace] != 0
        game = games[2 * deck + int(wild_ace)]
        faces, wild_value = game.faces, game.wild_value
        read_house(game, houses[min(row, len(houses) - 1)])
        if game.faces != faces or game.wild_value != wild_value:
            choose_deck(game, DECKS[deck], wild_ace, game.faces, game.wild_value)
        hand = marked(seen, AT.hand, CARDS)
        cards = hand | (marked(seen, AT.top, CARDS) if seen[AT.phase] else 0)
        unseen = game.deck & ~(hand | marked(seen, AT.pile, CARDS))
        for seat in range(1, MAX_SEATS):
            if seen[AT.seated + seat]:
                unseen &= ~marked(seen, AT.taken + seat * CARDS, CARDS)
        if count(cards) == SPOTS and not cards & ~game.deck and unseen and not seen[AT.phase + 2]:
            _try_each_draw(game, cards, unseen, out[row])


@inlined
def _try_each_draw(game: State, cards: int, unseen: int, out: Array) -> None:
    melds, totals, spots = _meld_list(), _totals(), per_spot()
    loose, melded, closing = per_spot(), per_spot(), per_spot()
    loose_now, melded_now, closing_now = per_spot(), per_spot(), per_spot()
    less_dearest, closing_less_dearest = per_spot(), per_spot()
    rest = cards
    for spot in range(SPOTS):
        spots[spot], rest = only_lowest(rest), without_lowest(rest)
        loose_now[spot] = closing_now[spot] = _NEVER
        less_dearest[spot] = closing_less_dearest[spot] = _NEVER
        melded_now[spot] = 0
    for i in range(list_melds(game, cards, melds)):
        for j in range(max(i, 1)):
            if not melds[i] & melds[j]:
                both = melds[i] | melds[j]
                _count(game, cards, both, 0, spots, (loose_now, melded_now, closing_now))
                _count(game, cards, both, 1, spots, (less_dearest, melded, closing_less_dearest))

    useful = completing(game, cards) | game.wilds
    useful |= pairing(game, cards & ~game.wilds) if cards & game.wilds else 0
    totals.fill(0)
    rest = unseen
    while rest:
        draw, rest = only_lowest(rest), without_lowest(rest)
        worth = game.values[np.uint64(lowest(draw))]
        for spot in range(SPOTS):  # the draw is thrown, or kept loose
            loose[spot] = min(loose_now[spot], less_dearest[spot] + worth)
            closing[spot] = min(closing_now[spot], closing_less_dearest[spot] + worth)
            melded[spot] = melded_now[spot]
        for i in range(1, list_melds(game, cards | draw, melds) if draw & useful else 0):
            for j in range(i):
                both = melds[i] | melds[j]
                if both & draw and not melds[i] & melds[j]:
                    _count(game, cards | draw, both, 1, spots, (loose, melded, closing))
        for spot in range(SPOTS):
            totals[LOOSE * SPOTS + spot] += loose[spot]
            totals[MELDED * SPOTS + spot] += melded[spot]
            totals[CLOSES * SPOTS + spot] += closing[spot] <= game.close_limit
            totals[MELDS_ALL * SPOTS + spot] += melded[spot] == HAND
            totals[MELDS_MORE * SPOTS + spot] += melded[spot] > melded_now[spot]

    share = 1 / count(unseen)
    for spot in range(SPOTS):
        for kind in range(LOOSE_NOW):
            out[spot, kind] = totals[kind * SPOTS + spot] * share
        out[spot, LOOSE_NOW], out[spot, MELDED_NOW] = loose_now[spot], melded_now[spot]


@inlined
def _count(
    game: State, cards: int, in_melds: int, discards: int, spots: Array, best: tuple
) -> None:
    """Keep the best figures of each spot that one arrangement leaves loose. With `discards` of 1,
    the dearest of the other loose cards goes too."""
    loose, melded, closing = best
    rest = left = cards ^ in_melds
    if count(left) <= discards:
        return
    dearest = second = 0
    while rest and discards:
        worth, rest = game.values[np.uint64(lowest(rest))], without_lowest(rest)
        dearest, second = max(dearest, worth), max(second, min(dearest, worth))
    total = value(game, left)
    for spot in range(SPOTS):
        if spots[spot] & left:
            worth = game.values[np.uint64(lowest(spots[spot]))]
            points = total - worth - (second if worth == dearest else dearest)
            loose[spot], melded[spot] = min(loose[spot], points), max(melded[spot], count(in_melds))
            if count(in_melds) >= HAND - game.most_loose:
                closing[spot] = min(closing[spot], points)
