"""The fields that every game's state begins with, and the set of legal actions."""

from typing import Annotated, Any, get_type_hints

import numpy as np

from .bits import count, lowest, nth, without_lowest
from .jit import compiled, inlined

Array = np.ndarray
MAX_SEATS = 4
MAX_TALLIES = 20
WORDS = 4
MAX_ACTIONS = 64 * WORDS


class BaseState:
    """The fields of every game's state. A game adds its own in a subclass.

    The class is for readers and type checkers, and is never instantiated: a state is a NumPy
    record of `state_dtype(cls)`. An array field is `Annotated[Array, dtype, shape]`.
    """

    legal: Annotated[Array, np.int64, WORDS]  # one bit an action
    player: int  # the seat to act
    seats: int
    absent: int  # the seats that were not dealt in to this deal, one bit each
    moves: int  # public moves in this deal
    public_moves: int  # ever made in this record: a clock that every seat can read
    drawn: int  # the card that the move in hand has drawn or taken, or -1
    over: bool

    seed: np.uint64
    episode: int
    deals: int  # finished in this episode
    rng: np.uint64
    starts: int  # episodes begun in this record
    forfeit: float
    asks_blind: bool  # ask wherever the public moves allow an answer, though it be only to decline
    is_seeded: bool  # a user chose `seed`; if not, each episode takes a new one from the system
    rewards: Annotated[Array, np.float64, MAX_SEATS]
    paid: Annotated[Array, np.float64, MAX_SEATS]  # so far, where each deal is paid
    outcome: Annotated[Array, np.int64, MAX_SEATS]  # totals or places, so far
    tally: Annotated[Array, np.int32, (MAX_SEATS, MAX_TALLIES)]  # for `Game.figures`


def fields_of(record: type) -> list[tuple[Any, ...]]:
    """A class's annotations as the fields of a NumPy record."""
    return [
        (name, *getattr(kind, "__metadata__", [np.int64 if kind is int else kind]))
        for name, kind in get_type_hints(record, include_extras=True).items()
    ]


def state_dtype(state: type[BaseState]) -> np.dtype:
    """The record type of a state class. What is seldom read comes last, out of the CPU's way."""
    fields = fields_of(state)
    seldom_read = slice([name for name, *_ in fields].index("seed"), len(BaseState.__annotations__))
    moved = fields[: seldom_read.start] + fields[seldom_read.stop :] + fields[seldom_read]
    return np.dtype(moved, align=True)


def as_words(flags: object) -> np.ndarray:
    """Sets of actions, given as flags along the last axis, in the form of `BaseState.legal`."""
    given = np.array(flags, bool)
    padded = np.zeros((*given.shape[:-1], MAX_ACTIONS), bool)
    padded[..., : given.shape[-1]] = given
    return np.packbits(padded, axis=-1, bitorder="little").view("<i8").astype(np.int64)


@compiled
def pack_move(seat: int, action: int) -> int:
    return seat << 8 | action


@compiled
def unpack_move(move: int) -> tuple[int, int]:
    """The seat and the action."""
    return move >> 8 & 3, move & 255


@compiled
def is_dealt_in(game: BaseState, seat: int) -> bool:
    return game.absent >> seat & 1 == 0


@compiled
def seats_in(game: BaseState) -> int:
    """How many seats play this deal."""
    return game.seats - count(game.absent)


@compiled
def seats_seen_by(game: BaseState, seat: int) -> int:
    """The rows of a seat's blocks by seat: itself, even if it is absent, and those who play."""
    return game.seats - count(game.absent & ~(1 << seat))


@compiled
def seat_after(game: BaseState, seat: int, steps: int) -> int:
    """The seat `steps` places to the right, at most once round the table. Absent ones have none."""
    if not game.absent:
        seat += steps
        return seat - game.seats if seat >= game.seats else seat
    while steps:
        seat = (seat + 1) % game.seats
        steps -= is_dealt_in(game, seat)
    return seat


@compiled
def steps_between(game: BaseState, seat: int, other: int) -> int:
    """The `steps` with which `seat_after` goes from `seat` to `other`."""
    if not game.absent:
        return other - seat if other >= seat else other - seat + game.seats
    steps = 0
    while seat != other:
        seat = (seat + 1) % game.seats
        steps += is_dealt_in(game, seat)
    return steps


@inlined
def has_action(actions: Array, action: int) -> bool:
    """A set of actions is `WORDS` words, with one bit an action."""
    return actions[action >> 6] >> (action & 63) & 1 == 1


@inlined
def add_action(actions: Array, action: int) -> None:
    actions[action >> 6] |= 1 << (action & 63)


@compiled
def ask(game: BaseState, seat: int) -> None:
    """Give the next decision to `seat`, with no action allowed yet."""
    game.player = seat
    for word in range(WORDS):
        game.legal[word] = 0


@compiled
def allow(game: BaseState, action: int) -> None:
    add_action(game.legal, action)


@compiled
def allow_each(game: BaseState, first: int, offsets: int) -> None:
    """Allow `first + offset` for each member of `offsets`. `first` is below the last word."""
    word, shift = first >> 6, first & 63
    game.legal[word] |= offsets << shift
    game.legal[word + 1] |= offsets >> 1 >> (63 - shift)  # in two, as a shift by 64 is undefined


@compiled
def is_legal(game: BaseState, action: int) -> bool:
    return 0 <= action < MAX_ACTIONS and has_action(game.legal, action)


@compiled
def count_legal(game: BaseState) -> int:
    total = 0
    for word in range(WORDS):
        total += count(game.legal[word])
    return total


@compiled
def nth_legal(game: BaseState, n: int) -> int:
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
def finish(game: BaseState) -> None:
    """End the episode. The game has set its rewards."""
    ask(game, game.player)
    game.over = True
