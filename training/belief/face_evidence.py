"""Sasaki's evidence: how each face in another hand stands to that seat's cards and moves."""

import numpy as np

from chinchon_env.core.jit import compiled, kernel, stack_array
from chinchon_env.games.sasaki.cards import FACES, HAND, RANK_OF, RANKS, RED_TEN, SEATS
from chinchon_env.games.sasaki.observation import STATE

Array = np.ndarray
_OF_FACE, _OF_SEAT = 32, 24
SIZE = _OF_FACE + _OF_SEAT
_AT, _RANK_OF, _RANKS = STATE.starts(), np.array(RANK_OF), len(RANKS)
_FOUR = RANKS.index("4")
_per_rank, _per_seat = stack_array(_RANKS + 4, np.float32), stack_array(_OF_SEAT, np.float32)


@kernel
def write_evidence(states: Array, worlds: Array, evidence: Array) -> int:
    """One line of `evidence` for each face in another hand, with its row of `states` in `worlds`.
    Gives the number of lines."""
    held, played, of_seat, lines = _per_rank(), _per_rank(), _per_seat(), 0
    for world in range(len(states)):
        state = states[world]
        for seat in range(1, SEATS):
            hand = state[_AT.other_hands + (seat - 1) * FACES :]
            _count_by_rank(hand, held)
            _count_by_rank(state[_AT.played + seat * FACES :], played)
            _write_seat(state, seat, held, of_seat)
            for face in range(FACES):
                if hand[face]:
                    _write_face(state, seat, face, held, played, evidence[lines])
                    for place in range(_OF_SEAT):
                        evidence[lines, _OF_FACE + place] = of_seat[place]
                    worlds[lines], lines = world, lines + 1
    return lines


@compiled
def _count_by_rank(faces: Array, out: Array) -> None:
    """With two empty ranks at each end."""
    out.fill(0)
    for face in range(FACES):
        out[2 + _RANK_OF[face]] += 4 * faces[face]


@compiled
def _write_face(state: Array, seat: int, face: int, held: Array, played: Array, out: Array) -> None:
    rank = _RANK_OF[face]
    for step in range(5):  # from two ranks below to two above
        has, had = held[rank + step], played[rank + step]
        out[step], out[5 + step], out[10 + step] = has > 0, has > 1, had > 0
    copies = held[rank + 2]
    out[15], out[16], out[17] = copies > 2, played[rank + 2] > 1, copies + played[rank + 2] > 3
    out[18], out[19], out[20] = rank / 6 - 1, rank == 0, rank == _FOUR
    out[21], out[22], out[23] = rank == _RANKS - 2, rank == _RANKS - 1, face == RED_TEN
    for kind in range(2):  # could this face have beaten the lowest single or pair passed on?
        lowness = state[_AT.lowest_passed + 2 * seat + kind]
        above = rank - _RANKS * (1 - lowness)
        out[24 + kind] = above > 0.5 and copies > kind
        out[26 + kind] = out[24 + kind] * above / 6
    out[28], out[29] = played[: rank + 2].sum() / 4, played[rank + 3 :].sum() / 4
    out[30], out[31] = held[: rank + 2].sum() / 4, held[rank + 3 :].sum() / 4


@compiled
def _write_seat(state: Array, seat: int, held: Array, out: Array) -> None:
    out.fill(0)
    is_red = state[_AT.reds + seat]
    for other in range(SEATS):  # how it has treated partners and opponents, and they it
        at = 4 * int(state[_AT.reds + other] == is_red)
        there, back = SEATS * seat + other, SEATS * other + seat
        out[at] += state[_AT.passed_on + there] * 2
        out[at + 1] += state[_AT.overplayed + there] * 2
        out[at + 2] += state[_AT.passed_on + back] * 2
        out[at + 3] += state[_AT.overplayed + back] * 2
        out[8] += state[_AT.runner + other]
        out[9] += state[_AT.reds + other] == is_red and other != seat
    for copies in held:
        out[10] += (copies == 1) / 4
        out[11] += (copies == 2) / 2
        out[12] += copies > 2
    left = state[_AT.counts + seat]
    out[13], out[14], out[15] = left, 1 / max(HAND * left, 1), left == 1
    out[16], out[17] = is_red, state[_AT.red_tens + seat]
    out[18], out[19] = state[_AT.runner + seat], state[_AT.stopper + seat]
    out[20], out[21] = state[_AT.first + seat], state[_AT.to_beat_move + seat]
    out[22], out[23] = state[_AT.phase], state[_AT.phase + 1]
