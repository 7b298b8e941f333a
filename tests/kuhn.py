"""Kuhn poker: a whole third game, to prove that the contract is all that a game needs.

Two seats ante 1 and get one of three cards. Each may check or bet 1; facing a bet, `check`
folds and `bet` calls. With best play the first seat loses 1/18 a hand.
"""

from dataclasses import dataclass
from itertools import permutations, product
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


# Exact answers. A policy is the chance of betting, by card and by the moves so far.

DECISIONS = [(), (CHECK,), (BET,), (CHECK, BET)]


def chances_of_betting(agent):
    chances = {}
    for card, moves in product(range(3), DECISIONS):
        seen = np.zeros(9, np.float32)
        seen[[card, *(3 + 2 * turn + move for turn, move in enumerate(moves))]] = 1
        chances[card, moves] = agent.probs({"observation": seen, "action_mask": [1, 1]})[BET]
    return chances


def first_seats_value(first, second):
    def after(cards, moves):
        if moves in DECISIONS:
            bets = (first, second)[len(moves) % 2][cards[len(moves) % 2], moves]
            return bets * after(cards, (*moves, BET)) + (1 - bets) * after(cards, (*moves, CHECK))
        if moves[-2:] == (BET, CHECK):
            return 1 if len(moves) == 2 else -1
        return (1 + moves[-1]) * (1 if cards[0] > cards[1] else -1)

    return np.mean([after(cards, ()) for cards in permutations(range(3), 2)])


def exploitability(policy):
    """What the best of all pure responses wins, over both seats."""

    def pure(decisions):
        places = list(product(range(3), decisions))
        return [dict(zip(places, bets, strict=True)) for bets in product((0, 1), repeat=6)]

    as_first = max(first_seats_value(reply, policy) for reply in pure([(), (CHECK, BET)]))
    as_second = max(-first_seats_value(policy, reply) for reply in pure([(CHECK,), (BET,)]))
    return (as_first + as_second) / 2
