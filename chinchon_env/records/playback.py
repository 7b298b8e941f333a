"""Playing a record again on the engine."""

import copy
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

from chinchon_env.core.kernels import ILLEGAL, OVER
from chinchon_env.errors import InputError
from chinchon_env.simulator import Simulator
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options
from chinchon_env.spec.registry import find_game

from .format import Record


def dealt(record: Record) -> Simulator:
    """One game, at the start of a record's episode."""
    game = find_game(record.game)
    simulator = copy.copy(_blank(game, game.options.of(record.rules)))  # it gets arrays of its own
    if record.deal is None:
        simulator.start(simulator.all, record.seed, record.episode)
    else:
        simulator.start_with(0, record.seed, record.episode, record.deal)
    return simulator


@lru_cache(maxsize=16)
def _blank(game: Game, options: Options) -> Simulator:
    return Simulator(game, [options], 1)


def play_back(record: Record, simulator: Simulator) -> Iterator[tuple[int, int]]:
    """Make a record's moves in its game, and give each seat and action just before it is made."""
    game, seat = simulator.game, int(simulator.states["player"][0])
    for move, name in enumerate(record.actions, 1):
        if seat == OVER:
            raise InputError(f"move {move}: {name} comes after the end of the episode")
        action = game.action_id(name)
        yield seat, action
        following = game.kernels.advance_one(simulator.states, simulator.logs, action, False)
        if following == ILLEGAL:
            legal = ", ".join(game.actions[other] for other in simulator.legal(0))
            raise InputError(f"move {move}: {name} is not legal for player_{seat}; legal: {legal}")
        seat = following


def with_rewards(record: Record) -> Record:
    """A record with the rewards that its moves give, or None if they leave it unfinished."""
    for _ in play_back(record, simulator := dealt(record)):
        pass
    state = simulator.states[0]
    paid = state["rewards"][: simulator.seats].tolist()
    return replace(record, rewards=paid if state["over"] else None)


def finished(record: Record) -> Record:
    """As `with_rewards`, for an episode that must be over."""
    if (record := with_rewards(record)).rewards is None:
        raise InputError(f"move {len(record.actions) + 1} is missing: the episode is not over")
    return record
