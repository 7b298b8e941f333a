"""A game so short that each seat's returns can be worked by hand. The moves make no difference.

| turn | 0 | 1 | 2 | 3 | the first deal ends | 4 | 5 | the game ends |
| seat | 0 | 1 | 1, forced | 0 | potentials +1, -1 | 1 | 0, forced | rewards +3, -3 |
"""

from dataclasses import dataclass

import numpy as np

from chinchon_env.core.jit import compiled
from chinchon_env.core.kernels import Engine
from chinchon_env.core.layout import Feature, Layout
from chinchon_env.core.state import BaseState, allow, ask, finish, state_dtype
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options

_SEATS = (0, 1, 1, 0, 1, 0)
_SEEN = Layout(Feature("turn", (7,), "one-hot"))

TRANSITIONS = {  # by the turn of a choice: the turn of that seat's next, and the reward until then
    "deal": {0: (3, 0), 3: (None, 3), 1: (4, -1), 4: (None, -2)},
    "final": {0: (3, 0), 3: (None, 3), 1: (4, 0), 4: (None, -3)},
}
RETURNS = {0: 3, 1: -3, 2: -3, 3: 3, 4: -2, 5: 2}  # by turn, with rewards="deal"


@dataclass(frozen=True)
class RelayOptions(Options):
    seats, forfeit, longest_deal = 2, -9.0, 6


class State(BaseState):
    turn: int


@compiled
def _ask(game):
    ask(game, _SEATS[game.turn])
    allow(game, 0)
    if game.turn % 3 != 2:
        allow(game, 1)


@compiled
def begin(game):
    game.turn = game.moves = 0
    _ask(game)


@compiled
def apply(game, action):
    game.turn += 1
    game.deals = int(game.turn >= 4)
    if game.turn < 6:
        _ask(game)
    else:
        game.rewards[0], game.rewards[1] = 3, -3
        finish(game)


@compiled
def is_public(action):
    return True


@compiled
def observe(game, seat, out):
    out[game.turn] = 1


@compiled
def global_state(game, out):
    out[game.turn] = 1


@compiled
def potential(game, out):
    out[0] = 1 if game.deals else 0.5
    out[1] = -out[0]


GAME = Game(
    name="relay",
    options=RelayOptions,
    actions=("low", "high"),
    action_features=np.eye(2, dtype=np.float32),
    dtype=state_dtype(State),
    configure=lambda game, options: None,
    engine=Engine(begin, apply, is_public, observe, global_state, potential=potential),
    observation=_SEEN,
    state=_SEEN,
    view=lambda game, seat, history: {"hand": [], "phase": "play"},
)
