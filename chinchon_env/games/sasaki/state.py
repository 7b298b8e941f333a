"""What a game of Sasaki consists of."""

from typing import Annotated

import numpy as np

from chinchon_env.core.state import Array, BaseState, state_dtype

from .cards import SEATS

PHASES = ("run", "stop", "play", "kick", "stab")
RUNNING, STOPPING, PLAYING, KICKING, STABBING = range(5)
NOBODY = NOTHING = -1
RECENT = 12


class State(BaseState):
    night: bool
    pair_sequences: int
    pair_points: Annotated[Array, np.int8, 3]
    lone_points: Annotated[Array, np.int8, 4]
    # Hidden
    dealt: Annotated[Array, np.int64, SEATS]  # sets of cards, with their suits
    hands: Annotated[Array, np.int64, SEATS]  # counts of faces
    reds: int  # the seats that were dealt a red ten
    phase: int
    # Public. A seat's place, once it is out, is in `outcome`.
    played: Annotated[Array, np.int64, SEATS]
    first: int
    runner: int
    stopper: int
    shown: int  # the seats that have shown or played a red ten
    still_in: int
    to_beat: int  # a play, or NOTHING
    owner: int  # the seat that last put cards down
    passes: int  # in a row
    recent: Annotated[Array, np.int16, RECENT]  # latest first, from `pack_move`, or NOTHING
    passed_on: Annotated[
        Array, np.int64, SEATS
    ]  # how often it let each seat's play stand, a byte a seat
    overplayed: Annotated[Array, np.int64, SEATS]  # and how often it beat or kicked one
    lowest_passed: Annotated[Array, np.int8, (SEATS, 2)]  # of singles and of pairs: 12 - rank, or 0


DTYPE = state_dtype(State)
