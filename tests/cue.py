"""A game that only a memory can win.

Each of two seats moves four times. It is shown a coin only at its second decision, where it has no
choice, and scores if it names that coin at its fourth.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np

from chinchon_env.core.chance import open_deal, random_below
from chinchon_env.core.jit import compiled
from chinchon_env.core.kernels import Engine
from chinchon_env.core.layout import Feature, Layout
from chinchon_env.core.state import Array, BaseState, allow, ask, finish, state_dtype
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options

_SEEN = Layout(Feature("round", (4,), "one-hot"), Feature("coin", (2,), "in the second round"))


@dataclass(frozen=True)
class CueOptions(Options):
    seats, forfeit, longest_deal = 2, -1.0, 8


class State(BaseState):
    coins: Annotated[Array, np.int64, 2]
    turns: int


@compiled
def _ask(game):
    ask(game, game.turns % 2)
    allow(game, 0)
    if game.turns // 2 != 1:
        allow(game, 1)


@compiled
def begin(game):
    open_deal(game)
    game.coins[0], game.coins[1], game.turns = random_below(game, 2), random_below(game, 2), 0
    _ask(game)


@compiled
def apply(game, action):
    if game.turns >= 6 and action == game.coins[game.player]:
        game.rewards[game.player] += 1
        game.rewards[1 - game.player] -= 1
    game.turns += 1
    if game.turns == 8:
        finish(game)
    else:
        _ask(game)


@compiled
def is_public(action):
    return True


@compiled
def observe(game, seat, out):
    out[min(game.turns // 2, 3)] = 1
    out[4 + game.coins[seat]] = game.turns // 2 == 1


@compiled
def global_state(game, out):
    observe(game, game.player, out)


GAME = Game(
    name="cue",
    options=CueOptions,
    actions=("heads", "tails"),
    action_features=np.eye(2, dtype=np.float32),
    dtype=state_dtype(State),
    configure=lambda game, options: None,
    engine=Engine(begin, apply, is_public, observe, global_state),
    observation=_SEEN,
    state=_SEEN,
    view=lambda game, seat, history: {"hand": [], "phase": "guess"},
)
