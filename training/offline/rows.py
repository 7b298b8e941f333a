"""Whole games, played again as a data set's rows. docs/datasets.md describes the columns."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from chinchon_env.simulator import Simulator
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options

from .playing import Played

Array = np.ndarray
Columns = dict[str, Array]


def rows_of(
    games: Sequence[Played], first: int, game: Game, options: Options, state: bool
) -> Columns:
    """The columns of some `games`, which are numbered from `first`; with `state`, that one too."""
    records = [each.record for each in games]
    lengths = np.array([len(record.actions) for record in records])
    starts, which = lengths.cumsum() - lengths, np.arange(len(games)).repeat(lengths)
    seeds = np.array([record.seed for record in records], np.uint64)
    episodes = np.array([record.episode for record in records], np.int64)
    simulator = Simulator(game, [options], len(games))
    simulator.start(simulator.all, seeds, episodes)
    for row, record in enumerate(records):
        if record.deal is not None:
            simulator.start_with(row, record.seed, record.episode, record.deal)
    action_id = cache(game.action_id)
    actions = np.array([action_id(name) for each in records for name in each.actions], np.int64)
    seen = _replayed(simulator, actions, starts, lengths, state)

    seats, unknown = seen["seat"], np.full(lengths.max(), np.nan)
    noted = [unknown[:n] if p is None else p for (_, p), n in zip(games, lengths, strict=True)]
    is_forced = np.count_nonzero(seen["action_mask"], 1) == 1
    returns = simulator.states["rewards"][which, seats]
    rewards, is_last = _rewards(which * options.seats + seats, seen["paid"], returns)
    return {
        "game": first + which,
        "deal": seen["deal"],
        "move": np.arange(len(which)) - starts[which],
        "seat": seats,
        "agent": np.array([record.players for record in records], object)[which, seats],
        "seed": seeds[which],
        "episode": episodes[which],
        "observation": seen["observation"],
        "action_mask": seen["action_mask"],
        "action": actions,
        "probability": np.where(is_forced, 1, np.concatenate(noted)),
        "reward": rewards,
        "return": returns,
        "last": is_last,
    } | {name: seen[name] for name in ("hands", "state") if name in seen}


def _replayed(
    simulator: Simulator, actions: Array, starts: Array, lengths: Array, state: bool
) -> Columns:
    """What holds before each of the `actions`. `paid` is what its seat has had so far."""
    states, columns = simulator.states, Columns()
    for move in range(lengths.max()):
        rows = np.flatnonzero(lengths > move)
        seats, observations, masks = simulator.observe(rows)
        now = {"seat": seats, "observation": observations, "action_mask": masks}
        now |= {"deal": states["deals"][rows], "paid": states["paid"][rows, seats]}
        now |= simulator.extras(["hands"] * simulator.options[0].shows_hands, rows, seats)
        now |= {"state": simulator.global_state(rows)} if state else {}
        columns = columns or {
            name: np.empty((len(actions), *values.shape[1:]), values.dtype)
            for name, values in now.items()
        }
        places = starts[rows] + move
        for name, values in now.items():
            columns[name][places] = values
        simulator.advance(rows, actions[places])
        simulator.pay(rows)
    return columns


def _rewards(players: Array, paid: Array, returns: Array) -> tuple[Array, Array]:
    """What each row's player is paid up to its next row, and whether it has no next one."""
    order = players.argsort(kind="stable")
    is_last = np.append(np.diff(players[order]) != 0, True)
    by_next = np.where(is_last, returns[order], np.roll(paid[order], -1))
    already = np.where(np.roll(is_last, 1), 0, paid[order])
    back = order.argsort()
    return (by_next - already)[back], is_last[back]
