"""From an observation back to a state, in which the observer is seat 0 and is to act."""

import numpy as np

from chinchon_env.core.bits import count, lowest, only_lowest
from chinchon_env.core.jit import compiled
from chinchon_env.core.state import marked, unscaled

from . import memory
from .actions import KICK, PASS, RANK
from .cards import ALL_FACES, CARDS_OF, FACES, HAND, RED_TEN, SEATS, contains, faces_of, held, size
from .observation import AT, CODES, MOVE_CODE
from .options import MAX_POINTS
from .rules import ask_for, leading_three
from .state import KICKING, NOBODY, NOTHING, PHASES, STABBING, State


@compiled
def reconstruct(game: State, seen: np.ndarray) -> bool:
    """Any numbers at all may be in `seen`: what is not a position is refused.

    The other hands are left empty, for `redeal` to fill.
    """
    _reconstruct_table(game, seen)
    phase = lowest(marked(seen, AT.phase, len(PHASES)))
    latest = unscaled(seen[AT.recent + MOVE_CODE], CODES, 1, PASS) - 1
    if phase == STABBING:
        game.owner = max(_seat(seen, AT.recent), 0)
    is_position = phase < len(PHASES) and _reconstruct_cards(game, seen) and _is_coherent(game)
    if not is_position or (phase == KICKING and game.to_beat == NOTHING):
        return False
    ask_for(game, 0, phase, min(RANK[latest], RANK[FACES - 1]))
    return True


@compiled
def _seat(seen: np.ndarray, start: int) -> int:
    seats = marked(seen, start, SEATS)
    return lowest(seats) if seats else NOBODY


@compiled
def _reconstruct_table(game: State, seen: np.ndarray) -> None:
    game.seats, game.over, game.deals = SEATS, False, 0
    game.night = seen[AT.night] != 0
    game.pair_sequences = min(lowest(marked(seen, AT.pair_sequences, 3)), 2)
    for place in range(SEATS - 1):
        game.pair_points[place] = unscaled(seen[AT.pair_points + place], 4, -MAX_POINTS, MAX_POINTS)
    for place in range(SEATS):
        game.lone_points[place] = unscaled(seen[AT.lone_points + place], 4, -MAX_POINTS, MAX_POINTS)

    game.first = max(_seat(seen, AT.first), 0)
    game.runner, game.stopper = _seat(seen, AT.runner), _seat(seen, AT.stopper)
    game.shown = marked(seen, AT.red_tens, SEATS)
    game.to_beat = unscaled(seen[AT.to_beat_move + MOVE_CODE], CODES, 0, KICK) - 1
    game.owner = game.first if game.to_beat == NOTHING else max(_seat(seen, AT.to_beat_move), 0)
    game.passes = unscaled(seen[AT.passes], 3, 0, 2)
    memory.forget(game)
    for seat in range(SEATS):
        game.outcome[seat] = _seat(seen, AT.places + seat * SEATS) + 1
        for other in range(SEATS):
            at = seat * SEATS + other
            game.passed_on[seat] |= unscaled(seen[AT.passed_on + at], 4, 0, HAND) << 8 * other
            game.overplayed[seat] |= unscaled(seen[AT.overplayed + at], 4, 0, HAND) << 8 * other


@compiled
def _faces(seen: np.ndarray, start: int) -> int:
    hand = 0
    for face in range(FACES):
        hand |= unscaled(seen[start + face], 4, 0, 4) << 4 * face
    return hand


@compiled
def _reconstruct_cards(game: State, seen: np.ndarray) -> bool:
    hand = _faces(seen, AT.hand)
    left, game.still_in = ALL_FACES, 0
    for seat in range(SEATS):
        game.played[seat], game.hands[seat] = _faces(seen, AT.played + seat * FACES), 0
        if size(game.played[seat]) > HAND or not contains(left, game.played[seat]):
            return False
        left -= game.played[seat]
        game.still_in |= int(size(game.played[seat]) < HAND) << seat
    if hand == 0 or not contains(left, hand) or size(hand) + size(game.played[0]) != HAND:
        return False

    # Suits make no difference, so long as the leader alone has the leading three.
    game.hands[0], game.dealt[0] = hand, leading_three(game) if game.first == 0 else 0
    for face in range(FACES):
        while count(game.dealt[0] & CARDS_OF[face]) < held(hand + game.played[0], face):
            spare = CARDS_OF[face] & ~game.dealt[0] & ~leading_three(game)
            if not spare:
                return False
            game.dealt[0] |= only_lowest(spare)
    game.reds = int(held(hand + game.played[0], RED_TEN) > 0)
    return faces_of(game.dealt[0]) == hand + game.played[0]


@compiled
def _is_coherent(game: State) -> bool:
    """Whether the places, the passes and the shown tens agree with the cards."""
    places, threes = 0, held(game.hands[0], 0)
    for seat in range(SEATS):
        if (game.outcome[seat] == 0) != (game.still_in >> seat & 1 == 1):
            return False
        places |= 1 << game.outcome[seat]
        threes += held(game.played[seat], 0) if seat != game.first else 0
    out = SEATS - count(game.still_in)
    return (
        out <= 2
        and places == (2 << out) - 1
        and game.passes < count(game.still_in & ~(1 << game.owner))
        and (game.first == 0 or threes < 4)
        and (game.runner == NOBODY or 1 <= count(game.shown) <= 2)
        and _has_room_for_known_cards(game)
    )


@compiled
def _has_room_for_known_cards(game: State) -> bool:
    """Whether each seat can have been dealt the red tens of a run, and the leader its three."""
    for seat in range(SEATS):
        accounted, owed = game.hands[seat] + game.played[seat], 0
        if game.runner != NOBODY:
            owed = 2 // count(game.shown) * (game.shown >> seat & 1) - held(accounted, RED_TEN)
        needs_three = seat == game.first and held(accounted, 0) == 0
        if owed < 0 or size(accounted) + owed + needs_three > HAND:
            return False
    return True
