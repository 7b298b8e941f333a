"""The extra `house`: the house rules, and what is left of the re-entries and the reshuffles."""

from functools import lru_cache

import numpy as np

from chinchon_env.core.bits import lowest
from chinchon_env.core.jit import compiled, kernel
from chinchon_env.core.layout import Feature, Layout
from chinchon_env.core.state import MAX_SEATS, Array, marked, seat_after, seats_seen_by, unscaled

from .cards import WILD_VALUE
from .deck import FACES
from .observation import OBSERVATION
from .options import (
    ANY_LOOSE,
    BEST_WILD_CHINCHON,
    LEAST_WILD_VALUE,
    MAX_CLOSE_LIMIT,
    MAX_REENTRIES,
    MAX_RESHUFFLES,
    WORST_WILD_CHINCHON,
    ChinchonOptions,
    configure,
)
from .state import DTYPE, State

_ONE = (1,)
HOUSE = Layout(
    Feature("closing", _ONE, "1 if it is `sum`"),
    Feature("close_limit", _ONE, "`close_limit` / 10"),
    Feature("first_turn_close", _ONE, "1 if it is allowed"),
    Feature("close_past_limit", _ONE, "1 if it is allowed"),
    Feature("discard_wild", _ONE, "1 if it is allowed"),
    Feature("faces", (len(FACES),), "`deck`, `ten`, `rank` or `8-9-10`"),
    Feature("wild_value", _ONE, "`wild_value` / 25"),
    Feature("wild_chinchon", _ONE, "`wild_chinchon` / -50"),
    Feature("max_reshuffles", _ONE, "1 / (1 + `max_reshuffles`)"),
    Feature("match_end", _ONE, "1 if it is `elimination`"),
    Feature("reentries", _ONE, "`reentries` / 3"),
    Feature("reentries_left", (MAX_SEATS,), "each seat's re-entries left / 3"),
    Feature("reshuffles_left", _ONE, "1 / (1 + reshuffles left in this deal)"),
)
_AT = HOUSE.starts()
_N_FACES = len(FACES)


@compiled
def observe_house(game: State, seat: int, out: Array) -> None:
    out[_AT.closing] = game.most_loose > 1
    out[_AT.close_limit] = game.close_limit / MAX_CLOSE_LIMIT
    out[_AT.first_turn_close] = game.first_turn_close
    out[_AT.close_past_limit], out[_AT.discard_wild] = game.close_past_limit, game.discard_wild
    out[_AT.faces + game.faces] = 1
    out[_AT.wild_value] = game.wild_value / WILD_VALUE
    out[_AT.wild_chinchon] = game.wild_chinchon / BEST_WILD_CHINCHON
    out[_AT.max_reshuffles] = 1 / (1 + game.max_reshuffles)
    out[_AT.match_end], out[_AT.reentries] = game.eliminates, game.reentries / MAX_REENTRIES
    for steps in range(seats_seen_by(game, seat)):
        left = game.reentries_left[seat_after(game, seat, steps)]
        out[_AT.reentries_left + steps] = left / MAX_REENTRIES
    out[_AT.reshuffles_left] = 1 / (1 + max(game.max_reshuffles - game.reshuffles, 0))


@compiled
def read_house(game: State, house: Array) -> None:
    """The reverse, for seat 0. Any numbers at all give rules that can be played."""
    game.most_loose = ANY_LOOSE if house[_AT.closing] else 1
    game.close_limit = unscaled(house[_AT.close_limit], MAX_CLOSE_LIMIT, 0, MAX_CLOSE_LIMIT)
    game.first_turn_close = house[_AT.first_turn_close] != 0
    game.close_past_limit = house[_AT.close_past_limit] != 0
    game.discard_wild = house[_AT.discard_wild] != 0
    game.faces = lowest(marked(house, _AT.faces, _N_FACES)) % _N_FACES
    game.wild_value = unscaled(house[_AT.wild_value], WILD_VALUE, LEAST_WILD_VALUE, WILD_VALUE)
    game.wild_chinchon = unscaled(
        house[_AT.wild_chinchon], BEST_WILD_CHINCHON, BEST_WILD_CHINCHON, WORST_WILD_CHINCHON
    )
    game.max_reshuffles = _reshuffles(house[_AT.max_reshuffles])
    game.reshuffles = max(game.max_reshuffles - _reshuffles(house[_AT.reshuffles_left]), 0)
    game.eliminates = house[_AT.match_end] != 0
    most = MAX_REENTRIES if game.eliminates else 0
    game.reentries = unscaled(house[_AT.reentries], MAX_REENTRIES, 0, most)
    for seat in range(MAX_SEATS):
        left = house[_AT.reentries_left + seat]
        game.reentries_left[seat] = unscaled(left, MAX_REENTRIES, 0, most)


@compiled
def _reshuffles(number: float) -> int:
    return unscaled(1 / number - 1, 1, 0, MAX_RESHUFFLES)


def assume_house(options: ChinchonOptions, observations: Array) -> Array:
    """`house` with no re-entry used, and with one reshuffle made where a vector shows any."""
    seated, reshuffled = (
        observations[:, OBSERVATION.blocks[name].slice] for name in ("seated", "reshuffled")
    )
    house = _houses_at_the_start(options)[reshuffled.any(axis=1).astype(np.intp)]
    house[:, HOUSE.blocks["reentries_left"].slice] *= seated != 0
    return house


@lru_cache(maxsize=64)
def _houses_at_the_start(options: ChinchonOptions) -> Array:
    """At a full table: before any reshuffle, and after one."""
    games, houses = np.zeros(2, DTYPE), np.zeros((2, HOUSE.size), np.float32)
    for game in games.view(np.recarray):
        configure(game, options)
    games["seats"], games["reshuffles"] = MAX_SEATS, (0, 1)
    games["reentries_left"] = options.reentries
    _write_houses(games, houses)
    return houses


@kernel
def _write_houses(games: Array, out: Array) -> None:
    for row in range(len(games)):
        observe_house(games[row], 0, out[row])
