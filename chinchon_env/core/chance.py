"""Random numbers: SplitMix64, whose whole state is one word of the game."""

from typing import TypeVar

import numpy as np

from .bits import count, nth
from .jit import compiled
from .state import BaseState

Words = TypeVar("Words", np.uint64, np.ndarray)
GOLDEN_STEP = np.uint64(0x9E3779B97F4A7C15)


@compiled
def scramble(word: Words) -> Words:
    """Mix a word's bits. From Python, it also takes an array of them."""
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


@compiled
def open_stream(game: BaseState) -> None:
    """Start a random stream that depends on the seed, the episode and the deal alone."""
    word = scramble(game.seed + GOLDEN_STEP)
    word = scramble(word + np.uint64(game.episode) * GOLDEN_STEP)
    game.rng = scramble(word + np.uint64(game.deals) * GOLDEN_STEP)


@compiled
def open_deal(game: BaseState) -> None:
    """Give a new deal its random stream and an empty history."""
    open_stream(game)
    game.moves = 0


@compiled
def random_word(game: BaseState) -> np.uint64:
    game.rng += GOLDEN_STEP
    return scramble(game.rng)


@compiled
def random_below(game: BaseState, bound: int) -> int:
    # 48 random bits, read as a fraction of the bound: uneven by under 1 in 10**12.
    return int(np.int64(random_word(game) >> np.uint64(16))) * bound >> 48


@compiled
def shuffle(game: BaseState, cards: np.ndarray, size: int) -> None:
    """Shuffle the first `size` cards."""
    for last in range(size - 1, 0, -1):
        other = random_below(game, last + 1)
        cards[last], cards[other] = cards[other], cards[last]


@compiled
def random_subset(game: BaseState, members: int, size: int) -> int:
    """`size` of the members, or all if there are fewer."""
    chosen = 0
    for _ in range(min(size, count(members))):
        left = members & ~chosen
        chosen |= 1 << nth(left, random_below(game, count(left)))
    return chosen
