"""Kuhn poker: a whole third game, to prove that the contract is all that a game needs.

Two seats ante 1 and get one of three cards. Each may check or bet 1; facing a bet, `check`
folds and `bet` calls. With best play the first seat loses 1/18 a hand.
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

CHECK, BET = range(2)
_KNOWN = (Feature("card", (3,), "jack, queen or king"), Feature("moves", (3, 2), "in order"))


@dataclass(frozen=True)
class KuhnOptions(Options):
    seats, forfeit, longest_deal = 2, -2.0, 3


class State(BaseState):
    cards: Annotated[Array, np.int64, 2]
    history: Annotated[Array, np.int64, 3]
    turns: int


@compiled
def _ask(game, seat):
    ask(game, seat)
    allow(game, CHECK)
    allow(game, BET)


@compiled
def begin(game):
    open_deal(game)
    game.cards[0] = random_below(game, 3)
    game.cards[1] = (game.cards[0] + 1 + random_below(game, 2)) % 3
    game.turns = 0
    _ask(game, 0)


@compiled
def apply(game, action):
    game.history[game.turns] = action
    game.turns += 1
    faces_a_bet = game.turns > 1 and game.history[game.turns - 2] == BET
    if game.turns == 1 or (action == BET and not faces_a_bet):
        _ask(game, 1 - game.player)
        return
    folds = faces_a_bet and action == CHECK
    winner = 1 - game.player if folds else int(game.cards[1] > game.cards[0])
    game.rewards[winner], game.rewards[1 - winner] = 1 + action, -1 - action
    finish(game)


@compiled
def is_public(action):
    return True


@compiled
def observe(game, seat, out):
    out[game.cards[seat]] = 1
    for turn in range(game.turns):
        out[3 + 2 * turn + game.history[turn]] = 1


@compiled
def global_state(game, out):
    observe(game, game.player, out)
    out[9 + game.cards[1 - game.player]] = 1


GAME = Game(
    name="kuhn",
    options=KuhnOptions,
    actions=("check", "bet"),
    action_features=np.eye(2, dtype=np.float32),
    dtype=state_dtype(State),
    configure=lambda game, options: None,
    engine=Engine(begin, apply, is_public, observe, global_state),
    observation=Layout(*_KNOWN),
    state=Layout(*_KNOWN, Feature("other_card", (3,), "the other seat's")),
    view=lambda game, seat, history: {"hand": ["JQK"[game.cards[seat]]], "phase": "bet"},
)
