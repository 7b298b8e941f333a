"""The 213 combinations, and which beats which. The engine runs on tables made from this."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from itertools import combinations, product
from typing import NamedTuple

from .cards import BLACK_TEN, FACE_NAMES, FACE_OF, RANK_OF, RANKS, RED_TEN


class Kind(IntEnum):
    """The ordinary kinds, then the special ones from weakest to strongest."""

    SINGLE = 0
    PAIR = 1
    SEQUENCE = 2
    TRIPLET = 3
    PAIR_SEQUENCE = 4
    FOUR = 5
    PIG = 6


class Combination(NamedTuple):
    kind: Kind
    rank: int
    """Of its highest card; 4-4-A is one above the aces."""
    faces: tuple[int, ...]

    @property
    def name(self) -> str:
        return "-".join(FACE_NAMES[face] for face in self.faces)


_BLACK_PIG, _PIG = (BLACK_TEN, BLACK_TEN), (RED_TEN, RED_TEN)
_FOUR_FOUR_ACE = tuple(FACE_NAMES.index(name) for name in "44A")


def of_a_rank(rank: int, size: int) -> list[tuple[int, ...]]:
    """The ways to hold `size` cards of a rank: one, except for the tens."""
    return sorted(set(combinations([face for face in FACE_OF if RANK_OF[face] == rank], size)))


def _in_a_row(kind: Kind, each: int, lengths: Sequence[int]) -> Iterator[Combination]:
    for length in lengths:
        for low in range(len(RANKS) - length + 1):
            for parts in product(*(of_a_rank(low + step, each) for step in range(length))):
                yield Combination(kind, low + length - 1, sum(parts, ()))


COMBINATIONS = (
    *_in_a_row(Kind.SINGLE, 1, [1]),
    *(pair for pair in _in_a_row(Kind.PAIR, 2, [1]) if pair.faces != _PIG),
    *_in_a_row(Kind.SEQUENCE, 1, range(3, 13)),
    *_in_a_row(Kind.TRIPLET, 3, [1]),
    Combination(Kind.TRIPLET, len(RANKS), _FOUR_FOUR_ACE),
    *_in_a_row(Kind.PAIR_SEQUENCE, 2, range(3, 7)),
    *_in_a_row(Kind.FOUR, 4, [1]),
    Combination(Kind.PIG, RANK_OF[RED_TEN], _PIG),
)


def may_lead(play: Combination, pair_sequences: str) -> bool:
    return play.kind != Kind.PAIR_SEQUENCE or pair_sequences != "off"


def beats(play: Combination, last: Combination, pair_sequences: str) -> bool:
    if not may_lead(play, pair_sequences):
        return False
    if play.kind == last.kind:
        return len(play.faces) == len(last.faces) and play.rank > last.rank
    if last.kind == Kind.PIG:
        return play.faces == _BLACK_PIG
    if play.kind == Kind.PAIR_SEQUENCE and pair_sequences == "apart":
        return False
    return play.kind >= Kind.TRIPLET and play.kind > last.kind
