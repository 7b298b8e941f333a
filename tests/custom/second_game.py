"""Liar's Dice for three, written from docs/own-game.md alone.

Each seat rolls two dice of three faces, and may secretly roll both again, twice at most. Then the
seats raise a bid about all six dice, until one calls the bidder a liar. Whichever of those two is
wrong pays the other 1.
"""

from typing import Annotated

import numpy as np

from chinchon_env import register_game
from chinchon_env.custom import Feature, State, allow, ask, compiled, finish, random_below

SEATS, DICE, FACES, REROLLS = 3, 2, 3, 2
BIDS = [f"bid:{count + 1}x{face + 1}" for count in range(SEATS * DICE) for face in range(FACES)]
ACTIONS = [*BIDS, "liar", "keep", "reroll"]
LIAR, KEEP, REROLL = range(len(BIDS), len(ACTIONS))


class Table(State):
    cups: Annotated[np.ndarray, np.int8, (SEATS, FACES)]  # how many dice show each face
    bidders: Annotated[np.ndarray, np.int8, (SEATS, LIAR)]  # who made each bid
    rerolls: Annotated[np.ndarray, np.int64, SEATS]
    lowest_bid: int


@compiled
def roll(game, seat):
    game.cups[seat] = 0
    for _ in range(DICE):
        game.cups[seat, random_below(game, FACES)] += 1


@compiled
def ask_to_keep(game, seat):
    ask(game, seat)
    allow(game, KEEP)
    if game.rerolls[seat] < REROLLS:
        allow(game, REROLL)


@compiled
def ask_to_bid(game, seat):
    ask(game, seat)
    for bid in range(game.lowest_bid, LIAR):
        allow(game, bid)
    if game.lowest_bid > 0:
        allow(game, LIAR)


@compiled
def begin(game):
    for seat in range(SEATS):
        roll(game, seat)
    ask_to_keep(game, 0)


@compiled
def apply(game, action):
    seat = game.player
    if action == REROLL:
        game.rerolls[seat] += 1
        roll(game, seat)
        ask_to_keep(game, seat)
    elif action == KEEP and seat < SEATS - 1:
        ask_to_keep(game, seat + 1)
    elif action == KEEP:
        ask_to_bid(game, random_below(game, SEATS))
    elif action == LIAR:
        count, face = divmod(game.lowest_bid - 1, FACES)
        gain = 1 if game.cups[:, face].sum() <= count else -1
        game.rewards[seat] = gain
        game.rewards[(seat - 1) % SEATS] = -gain
        finish(game)
    else:
        game.bidders[seat, action] = True
        game.lowest_bid = action + 1
        ask_to_bid(game, (seat + 1) % SEATS)


@compiled
def observe(game, seat, out):
    out[:FACES] = game.cups[seat]
    out[FACES] = game.rerolls[seat]
    bids = out[FACES + 1 :].reshape(SEATS, LIAR)
    for offset in range(SEATS):
        bids[offset] = game.bidders[(seat + offset) % SEATS]


liars_dice = register_game(
    "liars_dice",
    seats=SEATS,
    actions=ACTIONS,
    secret=["keep", "reroll"],
    rewards=(-1, 1),
    max_moves=SEATS * (REROLLS + 1) + len(BIDS) + 1,
    state=Table,
    observation=[
        Feature("cup", (FACES,), "how many of this seat's dice show each face", high=DICE),
        Feature("rerolls", (1,), "how often this seat has rolled again", high=REROLLS),
        Feature("bids", (SEATS, LIAR), "each seat's bids, counted from this seat"),
    ],
    begin=begin,
    apply=apply,
    observe=observe,
)
