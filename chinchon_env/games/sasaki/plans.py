"""The best way to split each of the 3.4 million hands into plays: a table, built on import.

A play's burden says how hard it is to be rid of: about 10 for a low card, which costs a lead,
and below 0 for a play that wins one. A hand's plan is its split with the least total burden.
"""

import numpy as np

from chinchon_env.core.bits import lowest
from chinchon_env.core.jit import compiled, kernel, linked_array
from chinchon_env.core.state import has_action

from .actions import CARDS, COUNTS, KICK, LEADS
from .cards import BLACK_TEN, FACE_OF, FACES, HAND, contains, held
from .combinations import COMBINATIONS, Combination, Kind
from .options import PAIR_SEQUENCES
from .state import State


def _burden(play: Combination) -> int:
    rank = play.rank
    return {
        Kind.SINGLE: 12 - rank * rank // 8,
        Kind.PAIR: 11 - rank * rank // 9,
        Kind.SEQUENCE: 9 - rank * rank // 16,
        Kind.TRIPLET: -3 - 2 * rank // 3,
        Kind.PAIR_SEQUENCE: -10,
        Kind.FOUR: -14 - rank // 3,
        Kind.PIG: -16,
    }[play.kind]


# A plan is 16 * burden + plays, so plans add up, and the least has the least burden.
_PLAN_OF_PLAY = np.array([16 * _burden(play) + 1 for play in COMBINATIONS], np.int64)

# A hand's key holds its counts of the faces below ten, and of the rest, as two mixed-radix
# numbers. Keys subtract as hands do, and two small tables turn a key into a row of the big one.
_RADIX = np.bincount(FACE_OF) + 1
_HALVES = (_RADIX[:BLACK_TEN], _RADIX[BLACK_TEN:])
_LOW_BITS = 17
_STEPS = [np.cumprod(radix) // radix for radix in _HALVES]
_KEY_OF_FACE = np.concatenate([_STEPS[0], _STEPS[1] << _LOW_BITS])
KEY_OF_ACTION = COUNTS @ _KEY_OF_FACE

_LOW, _HIGH = (
    np.arange(radix.prod())[:, None] // steps % radix
    for radix, steps in zip(_HALVES, _STEPS, strict=True)
)
_LOW_BY_SIZE = np.argsort(_LOW.sum(axis=1), kind="stable")
_ROWS_OF_HIGH = np.searchsorted(_LOW[_LOW_BY_SIZE].sum(axis=1), HAND - _HIGH.sum(axis=1), "right")
_LOW_ROW = np.argsort(_LOW_BY_SIZE).astype(np.int32)
_HIGH_ROW = (np.cumsum(_ROWS_OF_HIGH) - _ROWS_OF_HIGH).astype(np.int32)
_HANDS = int(_ROWS_OF_HIGH.sum())
_PLANS = np.zeros(2 * _HANDS, np.int16)  # with pair sequences, then without
_OFF = PAIR_SEQUENCES.index("off")

_low_row = linked_array("sasaki_low_row", _LOW_ROW)
_high_row = linked_array("sasaki_high_row", _HIGH_ROW)
_plans = linked_array("sasaki_plans", _PLANS)


@compiled
def key_of(hand: int) -> int:
    key = 0
    for face in range(FACES):
        key += held(hand, face) * _KEY_OF_FACE[face]
    return key


@compiled
def _row(key: int) -> int:
    return _high_row()[key >> _LOW_BITS] + _low_row()[key & (1 << _LOW_BITS) - 1]


@compiled
def plan(game: State, key: int) -> tuple[int, int]:
    """The burden and the number of plays of a hand's best split."""
    entry = _plans()[_row(key) + _HANDS * (game.pair_sequences == _OFF)]
    return entry >> 4, entry & 15


_LOWEST_FACE = np.array([play.faces[0] for play in COMBINATIONS], np.int64)
_BY_LOWEST_FACE = np.argsort(_LOWEST_FACE[:KICK], kind="stable")
_FACE_STARTS = np.searchsorted(_LOWEST_FACE[_BY_LOWEST_FACE], np.arange(FACES + 1))


@compiled
def lowest_play(game: State, hand: int, key: int) -> int:
    """In the best split of a hand that is not empty, the play that holds its lowest card."""
    face, (burden, plays) = lowest(hand) // 4, plan(game, key)
    for play in _BY_LOWEST_FACE[_FACE_STARTS[face] : _FACE_STARTS[face + 1]]:
        if contains(hand, CARDS[play]) and has_action(LEADS[game.pair_sequences], play):
            rest = plan(game, key - KEY_OF_ACTION[play])
            if 16 * (burden - rest[0]) + plays - rest[1] == _PLAN_OF_PLAY[play]:
                break
    return play


@kernel
def _build(low_keys: np.ndarray, lows: np.ndarray, highs: np.ndarray, rows: np.ndarray) -> None:
    """Some play holds a hand's lowest card, and what it leaves has an earlier row."""
    plans, row = _plans(), 1
    for high in range(len(highs)):
        for low in range(high == 0, rows[high]):
            hand, key = highs[high] | lows[low], high << _LOW_BITS | low_keys[low]
            face = lowest(hand) // 4
            best = best_without = 2**14
            for play in _BY_LOWEST_FACE[_FACE_STARTS[face] : _FACE_STARTS[face + 1]]:
                if contains(hand, CARDS[play]):
                    rest = _row(key - KEY_OF_ACTION[play])
                    best = min(best, plans[rest] + _PLAN_OF_PLAY[play])
                    if has_action(LEADS[_OFF], play):
                        best_without = min(best_without, plans[_HANDS + rest] + _PLAN_OF_PLAY[play])
            plans[row], plans[_HANDS + row] = best, best_without
            row += 1


_NIBBLES = 1 << 4 * np.arange(FACES, dtype=np.int64)
_build(
    _LOW_BY_SIZE,
    _LOW[_LOW_BY_SIZE] @ _NIBBLES[:BLACK_TEN],
    _HIGH @ _NIBBLES[BLACK_TEN:],
    _ROWS_OF_HIGH,
)
