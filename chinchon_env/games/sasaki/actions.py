"""Sasaki's actions, and tables of what each one is and what may answer it."""

from collections.abc import Iterable

import numpy as np

from chinchon_env.core.jit import compiled
from chinchon_env.core.state import WORDS, as_words

from .cards import FACES, RANKS, held, packed
from .combinations import COMBINATIONS, Combination, Kind, beats, may_lead, of_a_rank
from .options import PAIR_SEQUENCES

_RANKS = range(len(RANKS))
_KICKS = [Combination(Kind.PAIR, r, faces) for r in _RANKS for faces in of_a_rank(r, 2)]
_STABS = [Combination(Kind.SINGLE, r, faces) for r in _RANKS for faces in of_a_rank(r, 1)]
WITH_CARDS = (*COMBINATIONS, *_KICKS, *_STABS)

KICK = len(COMBINATIONS)  # the plays come first
STAB = KICK + len(_KICKS)
PASS, RUN, STOP, DECLINE = range(len(WITH_CARDS), len(WITH_CARDS) + 4)
ACTIONS = (
    *(f"play:{play.name}" for play in COMBINATIONS),
    *(f"kick:{kick.name}" for kick in _KICKS),
    *(f"stab:{stab.name}" for stab in _STABS),
    *("pass", "run", "stop", "decline"),
)


def _by_action(values: Iterable[int], without_cards: int = 0) -> np.ndarray:
    return np.array([*values] + [without_cards] * (len(ACTIONS) - PASS), np.int64)


CARDS = _by_action(packed(move.faces) for move in WITH_CARDS)
LENGTH = _by_action(len(move.faces) for move in WITH_CARDS)
RANK = _by_action(move.rank for move in WITH_CARDS)
KIND = _by_action((move.kind for move in WITH_CARDS), without_cards=-1)
SINGLE, PAIR, WEAKEST_SPECIAL = int(Kind.SINGLE), int(Kind.PAIR), int(Kind.TRIPLET)
COUNTS = CARDS[:, None] >> 4 * np.arange(FACES) & 15


BEATS = np.array(
    [
        [[beats(play, last, option) for play in COMBINATIONS] for last in COMBINATIONS]
        for option in PAIR_SEQUENCES
    ]
)
ANSWERS = as_words(BEATS)
LEADS = as_words([[may_lead(play, option) for play in COMBINATIONS] for option in PAIR_SEQUENCES])
_NUMBERS = np.arange(len(ACTIONS))
KICKS = as_words([(r == RANK) & (_NUMBERS >= KICK) & (_NUMBERS < STAB) for r in _RANKS])
STABS = as_words([(r == RANK) & (_NUMBERS >= STAB) & (_NUMBERS < PASS) for r in _RANKS])
_AFFORDED = as_words([[COUNTS[:, face] <= n for n in range(5)] for face in range(FACES)])


@compiled
def keep_held(actions: np.ndarray, hand: int, out: np.ndarray) -> None:
    """Write those of a set of actions whose cards are all in `hand`."""
    for word in range(WORDS):
        kept = actions[word]
        for face in range(FACES):
            kept &= _AFFORDED[face, np.uint64(held(hand, face)), word]
        out[word] = kept


@compiled
def is_public(action: int) -> bool:
    return action != DECLINE


def action_features() -> np.ndarray:
    """The verb (play, kick, stab, pass, run, stop, decline) and the kind, one-hot; the count of
    each face / 4; the rank / 12; the length / 12."""
    verbs = np.repeat(np.eye(7), [KICK, STAB - KICK, PASS - STAB, 1, 1, 1, 1], axis=0)
    kinds = KIND[:, None] == np.arange(len(Kind))
    return np.column_stack([verbs, kinds, COUNTS / 4, RANK / 12, LENGTH / 12]).astype(np.float32)
