"""Kuhn poker as a game of one's own, with the exact exploitability of any policy.

    python examples/kuhn_poker.py    # train, and see how near the truth it comes
    chinchon train kuhn_poker --import examples.kuhn_poker

Two seats ante 1, and each gets one of three cards. Each may check, or bet 1. Facing a bet, `check`
folds and `bet` calls. With best play, the first seat loses 1/18 a hand.
"""

import argparse
from itertools import permutations, product
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import numpy as np

from chinchon_env import register_game
from chinchon_env.custom import Feature, State, allow, ask, compiled, finish, shuffle

CHECK, BET = range(2)


class Table(State):
    cards: Annotated[np.ndarray, np.int64, 3]  # each seat's, and the one that is left over
    actions: Annotated[np.ndarray, np.int64, 3]


@compiled
def ask_to_bet(game: Table, seat: int) -> None:
    ask(game, seat)
    allow(game, CHECK)
    allow(game, BET)


@compiled
def begin(game: Table) -> None:
    for card in range(3):
        game.cards[card] = card
    shuffle(game, game.cards)
    ask_to_bet(game, 0)


@compiled
def apply(game: Table, action: int) -> None:
    game.actions[game.decisions] = action
    faces_a_bet = game.decisions > 0 and game.actions[game.decisions - 1] == BET
    if game.decisions == 0 or (action == BET and not faces_a_bet):
        ask_to_bet(game, 1 - game.player)
        return
    folds = faces_a_bet and action == CHECK
    winner = 1 - game.player if folds else int(game.cards[1] > game.cards[0])
    game.rewards[winner], game.rewards[1 - winner] = 1 + action, -1 - action
    finish(game)


@compiled
def observe(game: Table, seat: int, out: np.ndarray) -> None:
    out[game.cards[seat]] = 1
    for turn in range(game.decisions):
        out[3 + 2 * turn + game.actions[turn]] = 1


kuhn_poker = register_game(
    "kuhn_poker",
    seats=2,
    actions=["check", "bet"],
    rewards=(-2, 2),
    max_moves=3,
    state=Table,
    observation=[Feature("card", (3,), "jack, queen or king"), Feature("moves", (3, 2), "so far")],
    begin=begin,
    apply=apply,
    observe=observe,
)

Moves = tuple[int, ...]
Policy = dict[tuple[int, Moves], float]
"""The chance of betting, by card and by the moves so far."""
DECISIONS: list[Moves] = [(), (CHECK,), (BET,), (CHECK, BET)]


def policy_of(agent: Any) -> Policy:
    """Of an agent that reads only its vector. One that draws its moves must have `probs`."""
    policy = {}
    for card, moves in product(range(3), DECISIONS):
        seen = np.zeros(9, np.float32)
        seen[[card, *(3 + 2 * turn + move for turn, move in enumerate(moves))]] = 1
        obs = {"observation": seen, "action_mask": np.ones(2, np.int8)}
        draws = getattr(agent, "sample", hasattr(agent, "probs"))
        policy[card, moves] = float(agent.probs(obs)[BET] if draws else agent.act(obs) == BET)
    return policy


def first_seats_value(first: Policy, second: Policy) -> float:
    """What the first seat expects a hand to pay it."""

    def after(cards: tuple[int, ...], moves: Moves) -> float:
        if moves in DECISIONS:
            bets = (first, second)[len(moves) % 2][cards[len(moves) % 2], moves]
            return bets * after(cards, (*moves, BET)) + (1 - bets) * after(cards, (*moves, CHECK))
        if moves[-2:] == (BET, CHECK):
            return 1 if len(moves) == 2 else -1
        return (1 + moves[-1]) * (1 if cards[0] > cards[1] else -1)

    return float(np.mean([after(cards, ()) for cards in permutations(range(3), 2)]))


def exploitability(policy: Policy) -> float:
    """What the best response wins a hand, over both seats: 0 at an equilibrium."""

    def pure(decisions: list[Moves]) -> list[Policy]:
        places = list(product(range(3), decisions))
        return [dict(zip(places, bets, strict=True)) for bets in product((0, 1), repeat=6)]

    as_first = max(first_seats_value(reply, policy) for reply in pure([(), (CHECK, BET)]))
    as_second = max(-first_seats_value(policy, reply) for reply in pure([(CHECK,), (BET,)]))
    return (as_first + as_second) / 2


def main() -> None:
    from chinchon_training import Config, load_agent, train

    parser = argparse.ArgumentParser(description="Train on Kuhn poker, and find the exact result.")
    parser.add_argument("--algorithm", default="mmd")
    parser.add_argument("--seconds", type=float, default=20)
    config = Config("kuhn_poker", width=32, monitor="", **vars(parser.parse_args()))
    with TemporaryDirectory() as folder:
        agent = load_agent(train(config, folder), kuhn_poker.env())
    print(f"exploitability: {exploitability(policy_of(agent)):.4f} a hand")


if __name__ == "__main__":
    main()
