"""A whole `Engine` from a user's three functions. It holds them to the contract at every move, as
the loops around it trust an engine with their memory."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from chinchon_env.core.chance import open_deal
from chinchon_env.core.jit import compiled, zero_bytes
from chinchon_env.core.kernels import Engine
from chinchon_env.core.state import WORDS, Array, as_words, ask, count_legal
from chinchon_env.errors import InputError

from . import State


class Limits(NamedTuple):
    """What a game has declared."""

    actions: int
    max_moves: int
    least: float
    most: float


def engine_of(
    begin: Callable[[Any], None],
    apply: Callable[[Any, int], None],
    observe: Callable[[Any, int, Array], None],
    dtype: Any,
    limits: Limits,
    secret: list[bool],
) -> Engine:
    """`dtype` is the state's, and `secret` has a flag for each action."""
    own_start, own_stop = (dtype.fields[name][1] for name in ("decisions", "seed"))
    are_public, known = ~np.array(secret), as_words([True] * limits.actions)
    _, max_moves, least, most = limits

    @compiled
    def require_a_decision(game: State) -> None:
        if not 0 <= game.player < game.seats:
            raise InputError("it asked a seat that the game does not have")
        if count_legal(game) == 0:
            raise InputError("it left no legal action: ask a seat and then allow one, or finish")
        for word in range(WORDS):
            if game.legal[word] & ~known[word]:
                raise InputError("it allowed a number that is no action's")

    @compiled
    def require_rewards(game: State) -> None:
        total = 0.0
        for seat in range(game.seats):
            if not least <= game.rewards[seat] <= most:
                raise InputError("it gave a reward outside the bounds `rewards`")
            total += game.rewards[seat]
        if abs(total) > 1e-6 * (most - least):
            raise InputError("it gave rewards that do not add up to 0")

    @compiled
    def begin_afresh(game: State) -> None:
        zero_bytes(game, own_start, own_stop)
        open_deal(game)
        ask(game, 0)
        begin(game)
        if game.over:
            raise InputError("it finished the episode before any decision")
        require_a_decision(game)

    @compiled
    def apply_and_count(game: State, action: int) -> None:
        ask(game, game.player)
        made = game.decisions
        apply(game, action)
        if game.decisions != made:
            raise InputError("it changed `decisions`, which is counted for it")
        game.decisions += 1
        if game.over:
            require_rewards(game)
        else:
            require_a_decision(game)
        if game.decisions + (not game.over) > max_moves:
            raise InputError("the episode has not finished after `max_moves` moves")

    @compiled
    def is_public(action: int) -> bool:
        return are_public[action]

    @compiled
    def observe_all_seats(game: State, out: Array) -> None:
        size = len(out) // game.seats
        for steps in range(game.seats):
            observe(
                game, (game.player + steps) % game.seats, out[steps * size : (steps + 1) * size]
            )

    return Engine(begin_afresh, apply_and_count, is_public, observe, observe_all_seats)
