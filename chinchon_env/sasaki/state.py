"""What a game of Sasaki consists of."""

import numpy as np

from ..core.state import State, state_dtype
from ..game import ANY, Figure
from .options import PAIR_SEQUENCES, SEATS, SasakiOptions

PHASES = ("run", "stop", "play", "kick", "stab")
RUNNING, STOPPING, PLAYING, KICKING, STABBING = range(5)
NOBODY = NOTHING = -1
RECENT = 12

DTYPE = state_dtype(
    ("night", np.bool_),
    ("pair_sequences", np.int64),
    ("pair_points", np.int8, 3),
    ("lone_points", np.int8, 4),
    # Hidden
    ("dealt", np.int64, SEATS),  # sets of cards, with their suits
    ("hands", np.int64, SEATS),  # counts of faces
    ("reds", np.int64),  # the seats that were dealt a red ten
    ("phase", np.int64),
    # Public. A seat's place, once it is out, is in `outcome`.
    ("played", np.int64, SEATS),
    ("first", np.int64),
    ("runner", np.int64),
    ("stopper", np.int64),
    ("shown", np.int64),  # the seats that have shown or played a red ten
    ("still_in", np.int64),
    ("to_beat", np.int64),  # a play, or NOTHING
    ("owner", np.int64),  # the seat that last put cards down
    ("passes", np.int64),  # in a row
    ("recent", np.int16, RECENT),  # latest first, each 256 * seat + action, or NOTHING
    ("passed_on", np.int64, SEATS),  # how often it let each seat's play stand, a byte a seat
    ("overplayed", np.int64, SEATS),  # and how often it beat or kicked one
    ("lowest_passed", np.int8, (SEATS, 2)),  # of singles and of pairs: 12 - rank, or 0
)

DEALS, PLACES = 0, 1  # and one column for each place
ROLES, ROLE_REWARDS = 5, 8  # each followed by: red, black, lone
RUN_OFFERS, STOP_OFFERS, KICK_OFFERS, RUNS, STOPS, KICKS_MADE = range(11, 17)
RED, BLACK, LONE = range(3)
_ROLE_NAMES = {RED: "red", BLACK: "black", LONE: "lone"}
FIGURES = (
    *(
        Figure(f"{place}_place", f"share of deals in which it is {place}", PLACES + i, DEALS)
        for i, place in enumerate(("first", "second", "third", "last"))
    ),
    *(
        Figure(
            f"reward_as_{name}", f"mean reward as a {name} player", ROLE_REWARDS + i, ROLES + i, ANY
        )
        for i, name in _ROLE_NAMES.items()
    ),
    Figure("run_rate", "share of offers on which it runs", RUNS, RUN_OFFERS),
    Figure("stop_rate", "share of offers on which it stops", STOPS, STOP_OFFERS),
    Figure("kick_rate", "share of offers on which it kicks", KICKS_MADE, KICK_OFFERS),
)


def configure(game: State, options: SasakiOptions) -> None:
    game.night = options.night
    game.pair_sequences = PAIR_SEQUENCES.index(options.pair_sequences)
    game.pair_points[:], game.lone_points[:] = options.pair_points, options.lone_points
