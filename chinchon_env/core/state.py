"""The fields that every game's state begins with, and the set of legal actions."""

from typing import Any

import numpy as np

from .bits import count, lowest, nth, without_lowest
from .jit import compiled

State = Any
"""One game: a NumPy record, made by `state_dtype`, whose fields read as attributes."""

MAX_SEATS = 4
MAX_TALLIES = 20
WORDS = 4
MAX_ACTIONS = 64 * WORDS


def state_dtype(*fields: tuple[Any, ...]) -> np.dtype:
    """The dtype of a game's state: the common fields around the game's own."""
    often_read = [
        ("legal", np.int64, WORDS),  # one bit an action
        ("player", np.int64),  # the seat to act
        ("seats", np.int64),
        ("moves", np.int64),  # public moves in this deal
        ("over", np.bool_),
    ]
    seldom_read = [
        ("seed", np.uint64),
        ("episode", np.int64),
        ("deals", np.int64),  # finished in this episode
        ("rng", np.uint64),
        ("starts", np.int64),  # episodes begun in this record
        ("forfeit", np.float64),
        ("rewards", np.float64, MAX_SEATS),
        ("outcome", np.int64, MAX_SEATS),  # totals or places, so far
        ("tally", np.int32, (MAX_SEATS, MAX_TALLIES)),  # what `Game.figures` are made from
    ]
    return np.dtype([*often_read, *fields, *seldom_read], align=True)


@compiled
def seat_after(game: State, seat: int, steps: int) -> int:
    """The seat `steps` places to the right, at most once round the table."""
    seat += steps
    return seat - game.seats if seat >= game.seats else seat


@compiled
def steps_between(game: State, seat: int, other: int) -> int:
    return other - seat if other >= seat else other - seat + game.seats


@compiled
def ask(game: State, seat: int) -> None:
    """Give the next decision to `seat`, with no action allowed yet."""
    game.player = seat
    for word in range(WORDS):
        game.legal[word] = 0


@compiled
def allow(game: State, action: int) -> None:
    game.legal[action >> 6] |= 1 << (action & 63)


@compiled
def allow_each(game: State, first: int, offsets: int) -> None:
    """Allow `first + offset` for each member of `offsets`. `first` is below the last word."""
    word, shift = first >> 6, first & 63
    game.legal[word] |= offsets << shift
    game.legal[word + 1] |= offsets >> 1 >> (63 - shift)  # in two, as a shift by 64 is undefined


@compiled
def is_legal(game: State, action: int) -> bool:
    return 0 <= action < MAX_ACTIONS and game.legal[action >> 6] >> (action & 63) & 1 == 1


@compiled
def count_legal(game: State) -> int:
    total = 0
    for word in range(WORDS):
        total += count(game.legal[word])
    return total


@compiled
def nth_legal(game: State, n: int) -> int:
    word = 0
    while n >= count(game.legal[word]):
        n -= count(game.legal[word])
        word += 1
    return 64 * word + nth(game.legal[word], n)


@compiled
def mark(out: np.ndarray, start: int, members: int) -> None:
    """Set `out[start + member]` to 1 for each member."""
    while members:
        out[np.uint64(start + lowest(members))] = 1  # unsigned: spares the test for a negative
        members = without_lowest(members)


@compiled
def marked(vector: np.ndarray, start: int, length: int) -> int:
    """The set that `mark` wrote."""
    members = 0
    for member in range(length):
        members |= int(vector[np.uint64(start + member)] != 0) << member
    return members


@compiled
def unscaled(value: float, scale: int, low: int, high: int) -> int:
    """The whole number that was divided by `scale`, kept in range whatever `value` is."""
    number = value * scale
    return int(np.floor(min(number, high) + 0.5)) if number > low else low


@compiled
def finish(game: State) -> None:
    """End the episode. The game has set its rewards."""
    ask(game, game.player)
    game.over = True
