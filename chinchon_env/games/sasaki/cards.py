"""The pack. Play tells 13 faces apart: the ranks, with black tens and red tens as two.

A card is `4 * rank + suit`, and a set of cards has one bit for each. A hand or a combination is
its count of each face, four bits a face, so that playing is one subtraction.
"""

from collections.abc import Iterable

import numpy as np

from chinchon_env.core.bits import bits_of, count
from chinchon_env.core.jit import compiled

RANKS = ("3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K", "A")
NAMES = tuple(rank + suit for rank in RANKS for suit in "CSDH")
PACK = (1 << len(NAMES)) - 1
SEATS, HAND = 4, 12
DAY_THREE, NIGHT_THREE = 1 << NAMES.index("3H"), 1 << NAMES.index("3S")

FACE_NAMES = (*RANKS[:7], "10b", "10r", *RANKS[8:])
FACES = len(FACE_NAMES)
BLACK_TEN, RED_TEN = 7, 8
FACE_OF = tuple(card // 4 + (card >= NAMES.index("10D")) for card in range(len(NAMES)))
RANK_OF = tuple(face - (face >= RED_TEN) for face in range(FACES))
CARDS_OF = np.array([bits_of(np.flatnonzero(np.equal(FACE_OF, f))) for f in range(FACES)], "i8")
RED_TENS = int(CARDS_OF[RED_TEN])

_ONES = int("1" * FACES, 16)


def packed(faces: Iterable[int]) -> int:
    return sum(1 << 4 * int(face) for face in faces)


ALL_FACES = packed(FACE_OF)
RANK_BITS = np.array(
    [15 * packed(set(FACE_OF[4 * r : 4 * r + 4])) for r in range(len(RANKS))], "i8"
)


@compiled
def held(hand: int, face: int) -> int:
    return hand >> 4 * face & 15


@compiled
def size(hand: int) -> int:
    return count(hand & _ONES) + 2 * count(hand & 2 * _ONES) + 4 * count(hand & 4 * _ONES)


@compiled
def contains(hand: int, part: int) -> bool:
    # No count reaches 8, so that bit of each face is free to show a borrow.
    return ((hand | 8 * _ONES) - part) & 8 * _ONES == 8 * _ONES


@compiled
def faces_of(cards: int) -> int:
    hand = 0
    for face in range(FACES):
        hand |= count(cards & CARDS_OF[face]) << 4 * face
    return hand
