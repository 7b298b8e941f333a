"""Teams, the stake and the points."""

import numpy as np

from chinchon_env.core.bits import count, lowest
from chinchon_env.core.jit import compiled
from chinchon_env.core.state import finish

from .cards import SEATS
from .figures import DEALS, PLACES, ROLE_REWARDS, ROLES
from .options import BLACK, LONE, RED
from .state import NOBODY, State


@compiled
def is_red(game: State, seat: int) -> bool:
    return game.reds >> seat & 1 == 1


def red_seats(games: np.ndarray) -> np.ndarray:
    return games["reds"][:, None] >> np.arange(SEATS) & 1 == 1


@compiled
def stake(game: State) -> int:
    return 1 << (int(game.runner != NOBODY) + int(game.stopper != NOBODY))


@compiled
def score_deal(game: State) -> None:
    game.outcome[lowest(game.still_in)] = SEATS
    is_lone = count(game.reds) == 1
    each_black_pays = stake(game) * (_lone_points(game) if is_lone else _red_pair_points(game))
    for seat in range(SEATS):
        if not is_red(game, seat):
            role, reward = BLACK, -each_black_pays
        elif is_lone:
            role, reward = LONE, 3 * each_black_pays
        else:
            role, reward = RED, each_black_pays
        game.rewards[seat] = reward
        for column in (DEALS, PLACES + game.outcome[seat] - 1, ROLES + role):
            game.tally[seat, column] += 1
        game.tally[seat, ROLE_REWARDS + role] += reward
    game.deals += 1
    finish(game)


@compiled
def _lone_points(game: State) -> int:
    return game.lone_points[game.outcome[lowest(game.reds)] - 1]


@compiled
def _red_pair_points(game: State) -> int:
    winner = 0
    while game.outcome[winner] != 1:
        winner += 1
    team = game.reds if is_red(game, winner) else ~game.reds
    points = game.pair_points[game.outcome[lowest(team & ~(1 << winner))] - 2]
    return points if is_red(game, winner) else -points
