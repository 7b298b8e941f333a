"""Sasaki's evidence: how each face in another hand stands to that seat's cards and moves."""

import numpy as np

from chinchon_env.core.jit import compiled, kernel, stack_array
from chinchon_env.games.sasaki.cards import FACE_NAMES, FACES, HAND, RANK_OF, RANKS, RED_TEN, SEATS
from chinchon_env.games.sasaki.observation import STATE

from ...belief.scorer import Evidence
from ...networks.base import layout_of

Array = np.ndarray
FACE = layout_of(
    **dict.fromkeys(("held", "held_twice", "played"), 5),  # from two ranks below to two above
    **dict.fromkeys(("held_thrice", "played_twice", "had_all", "rank"), 1),
    **dict.fromkeys(("lowest", "four", "king", "ace", "red_ten"), 1),
    **dict.fromkeys(("could_beat", "by_ranks"), 2),  # the lowest single, and pair, passed on
    **dict.fromkeys(("others_played", "others_held"), 2),  # of lower ranks, and of higher
)
SEAT = layout_of(
    treatment=2 * 4,  # passes and overplays, each way: with opponents, then with partners
    **dict.fromkeys(("any_run", "partners", "singles", "pairs", "triplets"), 1),
    **dict.fromkeys(("cards", "near_out", "whole_hand", "red", "red_tens"), 1),
    **dict.fromkeys(("runner", "stopper", "first", "owner"), 1),
    phase=2,
)
_AT, _FACE, _SEAT = STATE.starts(), FACE.starts(), SEAT.starts()
_OF_FACE, _OF_SEAT = FACE.size, SEAT.size
_RANK_OF, _RANKS, _FOUR = np.array(RANK_OF), len(RANKS), RANKS.index("4")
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
    for step in range(5):
        has, had = held[rank + step], played[rank + step]
        out[_FACE.held + step], out[_FACE.held_twice + step] = has > 0, has > 1
        out[_FACE.played + step] = had > 0
    copies, gone = held[rank + 2], played[rank + 2]
    out[_FACE.held_thrice], out[_FACE.played_twice] = copies > 2, gone > 1
    out[_FACE.had_all], out[_FACE.rank] = copies + gone > 3, rank / 6 - 1
    out[_FACE.lowest], out[_FACE.four] = rank == 0, rank == _FOUR
    out[_FACE.king], out[_FACE.ace] = rank == _RANKS - 2, rank == _RANKS - 1
    out[_FACE.red_ten] = face == RED_TEN
    for kind in range(2):
        above = rank - _RANKS * (1 - state[_AT.lowest_passed + 2 * seat + kind])
        out[_FACE.could_beat + kind] = above > 0.5 and copies > kind
        out[_FACE.by_ranks + kind] = out[_FACE.could_beat + kind] * above / 6
    for place, counts in ((_FACE.others_played, played), (_FACE.others_held, held)):
        out[place], out[place + 1] = counts[: rank + 2].sum() / 4, counts[rank + 3 :].sum() / 4


@compiled
def _write_seat(state: Array, seat: int, held: Array, out: Array) -> None:
    out.fill(0)
    is_red = state[_AT.reds + seat]
    for other in range(SEATS):
        at = _SEAT.treatment + 4 * int(state[_AT.reds + other] == is_red)
        there, back = SEATS * seat + other, SEATS * other + seat
        out[at] += state[_AT.passed_on + there] * 2
        out[at + 1] += state[_AT.overplayed + there] * 2
        out[at + 2] += state[_AT.passed_on + back] * 2
        out[at + 3] += state[_AT.overplayed + back] * 2
        out[_SEAT.any_run] += state[_AT.runner + other]
        out[_SEAT.partners] += state[_AT.reds + other] == is_red and other != seat
    for copies in held:
        out[_SEAT.singles] += (copies == 1) / 4
        out[_SEAT.pairs] += (copies == 2) / 2
        out[_SEAT.triplets] += copies > 2
    left = state[_AT.counts + seat]
    out[_SEAT.cards], out[_SEAT.near_out] = left, 1 / max(HAND * left, 1)
    out[_SEAT.whole_hand] = left == 1
    out[_SEAT.red], out[_SEAT.red_tens] = is_red, state[_AT.red_tens + seat]
    out[_SEAT.runner], out[_SEAT.stopper] = state[_AT.runner + seat], state[_AT.stopper + seat]
    out[_SEAT.first], out[_SEAT.owner] = state[_AT.first + seat], state[_AT.to_beat_move + seat]
    out[_SEAT.phase], out[_SEAT.phase + 1] = state[_AT.phase], state[_AT.phase + 1]


EVIDENCE = Evidence(write_evidence, FACE.size + SEAT.size, FACE_NAMES)
