"""What a seat sees, and the full-information state, as flat vectors."""

import numpy as np

from chinchon_env.core.bits import lowest, unpacker, without_lowest
from chinchon_env.core.jit import compiled, inlined
from chinchon_env.core.layout import Feature, Layout
from chinchon_env.core.state import WORDS, seat_after, steps_between, unpack_move

from .actions import ACTIONS, CARDS, KICK, KIND, LENGTH, PASS, RANK, WEAKEST_SPECIAL
from .cards import FACES, HAND, SEATS
from .combinations import Kind
from .hidden import cards_left, partner_chance, unseen_by
from .options import MAX_POINTS
from .plans import KEY_OF_ACTION, key_of, plan
from .scoring import is_red, stake
from .state import NOTHING, PHASES, RECENT, State

_BY_FACE, _BY_SEAT, _BY_ACTION, _ONE = (FACES,), (SEATS,), (len(ACTIONS),), (1,)
_POINTS = {"low": -MAX_POINTS / 4, "high": MAX_POINTS / 4}
CODES = 256

_NUMBERS = np.arange(len(ACTIONS))
_SUMMARY = np.column_stack(
    [
        _NUMBERS == PASS,
        (_NUMBERS >= KICK) & (_NUMBERS < PASS),
        KIND >= WEAKEST_SPECIAL,
        LENGTH / 12,
        RANK / 12,
        (_NUMBERS + 1) / CODES,
    ]
).astype(np.float32)
_SUMMARY_SIZE = _SUMMARY.shape[1]
_MOVE_SIZE = SEATS + _SUMMARY_SIZE
MOVE_CODE = _MOVE_SIZE - 1

_KNOWLEDGE = (
    Feature("hand", _BY_FACE, "this seat's count of each face / 4"),
    Feature("played", (SEATS, FACES), "each seat's played cards, likewise"),
    Feature("unseen", _BY_FACE, "the cards in the other three hands, likewise"),
    Feature("to_beat", _BY_FACE, "the combination to beat, likewise; zero on a lead"),
    Feature("to_beat_kind", (len(Kind),), "single, pair, sequence, triplet, pairs, four or pig"),
    Feature("to_beat_move", (_MOVE_SIZE,), "whose it is and what, as a row of `recent`"),
    Feature("passes", _ONE, "passes in a row on it / 3"),
    Feature(
        "recent",
        (RECENT, _MOVE_SIZE),
        "public moves, latest first: the seat (4); is a pass; is a kick or stab; is special; "
        "length / 12; rank / 12; (action + 1) / 256",
    ),
    Feature(
        "passed_on", (SEATS, SEATS), "times that each seat passed on each seat's play / 4", 0, 3
    ),
    Feature("overplayed", (SEATS, SEATS), "times that it beat or kicked one / 4", 0, 3),
    Feature("lowest_passed", (SEATS, 2), "1 - rank / 12 of the lowest single and pair passed on"),
    Feature("counts", _BY_SEAT, "cards left / 12"),
    Feature("places", (SEATS, SEATS), "each seat's place, once it has one"),
    Feature("first", _BY_SEAT, "the seat with the first lead"),
    Feature("runner", _BY_SEAT, "the seat that ran"),
    Feature("stopper", _BY_SEAT, "the seat that stopped"),
    Feature("stake", _ONE, "the stake / 4"),
    Feature("red_tens", _BY_SEAT, "the seats that have shown or played a red ten"),
    Feature("red", _ONE, "1 if this seat was dealt a red ten"),
    Feature("night", _ONE, "the option `night`"),
    Feature("pair_sequences", (3,), "`special`, `apart` or `off`"),
    Feature("pair_points", (3,), "`pair_points` / 4", **_POINTS),
    Feature("lone_points", (4,), "`lone_points` / 4", **_POINTS),
    Feature("phase", (len(PHASES),), "the decision that this seat faces: " + ", ".join(PHASES)),
)
OBSERVATION = Layout(
    *_KNOWLEDGE,
    Feature("hint_partners", _BY_SEAT, "each seat's chance of being on this team, by cards alone"),
    Feature("hint_plays", _ONE, "plays in the hand's best split / 6", 0, 2),
    Feature("hint_burden", _ONE, "that split's burden / 40", -2, 2.5),
    Feature("hint_plays_after", _BY_ACTION, "`hint_plays` after each legal action", 0, 2),
    Feature("hint_burden_shed", _BY_ACTION, "the burden that each legal action sheds / 20", -5, 5),
)
STATE = Layout(
    *_KNOWLEDGE,
    Feature("other_hands", (SEATS - 1, FACES), "the other seats' counts of each face / 4"),
    Feature("reds", _BY_SEAT, "the seats that were dealt a red ten"),
)
_write_faces = unpacker(FACES, 4, 1 / 4)
_write_counts = unpacker(SEATS, 8, 1 / 4)
_write_flags = unpacker(SEATS, 1, 1.0)
AT, _STATE_AT = OBSERVATION.starts(), STATE.starts()


@compiled
def global_state(game: State, out: np.ndarray) -> None:
    observe(game, game.player, out)
    for steps in range(SEATS):
        seat = seat_after(game, game.player, steps)
        out[_STATE_AT.reds + steps] = is_red(game, seat)
        if steps:
            _write_faces(out, _STATE_AT.other_hands + (steps - 1) * FACES, game.hands[seat])


@inlined
def _write_move(steps: int, action: int, start: int, out: np.ndarray) -> None:
    out[np.uint64(start + steps)] = 1
    for i in range(_SUMMARY_SIZE):
        out[start + SEATS + i] = _SUMMARY[np.uint64(action), i]


@compiled
def observe(game: State, seat: int, out: np.ndarray) -> None:
    _write_faces(out, AT.hand, game.hands[seat])
    _write_faces(out, AT.unseen, unseen_by(game, seat))
    if game.to_beat != NOTHING:
        _write_faces(out, AT.to_beat, CARDS[game.to_beat])
        _write_move(steps_between(game, seat, game.owner), game.to_beat, AT.to_beat_move, out)
        out[AT.to_beat_kind + KIND[game.to_beat]] = 1
        out[AT.passes] = game.passes * (1 / 3)
    for age in range(RECENT):
        if game.recent[age] != NOTHING:
            mover, action = unpack_move(game.recent[age])
            _write_move(mover - seat & 3, action, AT.recent + age * _MOVE_SIZE, out)
    for steps in range(SEATS):
        _write_seat(game, seat, steps, out)
    out[AT.stake], out[AT.red] = stake(game) / 4, is_red(game, seat)
    out[AT.phase + game.phase] = seat == game.player and not game.over

    out[AT.night], out[AT.pair_sequences + game.pair_sequences] = game.night, 1
    for place in range(SEATS - 1):
        out[AT.pair_points + place] = game.pair_points[place] / 4
    for place in range(SEATS):
        out[AT.lone_points + place] = game.lone_points[place] / 4


@compiled
def _from_seat(bytes_by_seat: int, seat: int) -> int:
    """Four counts of a byte each, turned so that this seat's comes first."""
    return (bytes_by_seat | bytes_by_seat << 32) >> 8 * seat


@inlined
def _write_seat(game: State, observer: int, row: int, out: np.ndarray) -> None:
    seat, at = observer + row & 3, row * SEATS
    _write_faces(out, AT.played + row * FACES, game.played[seat])
    _write_counts(out, AT.passed_on + at, _from_seat(game.passed_on[seat], observer))
    _write_counts(out, AT.overplayed + at, _from_seat(game.overplayed[seat], observer))
    _write_flags(out, AT.places + at, 1 << game.outcome[seat] >> 1)
    for kind in range(2):
        out[AT.lowest_passed + 2 * row + kind] = game.lowest_passed[seat, kind] * (1 / 12)
    out[AT.counts + row] = cards_left(game, seat) * (1 / HAND)
    out[AT.first + row] = seat == game.first
    out[AT.runner + row] = seat == game.runner
    out[AT.stopper + row] = seat == game.stopper
    out[AT.red_tens + row] = game.shown >> seat & 1


@compiled
def add_hints(game: State, seat: int, out: np.ndarray) -> None:
    unseen, key = unseen_by(game, seat), key_of(game.hands[seat])
    out[AT.hint_partners] = 1
    for steps in range(1, SEATS):
        out[AT.hint_partners + steps] = partner_chance(game, seat, seat + steps & 3, unseen)
    burden, plays = plan(game, key)
    out[AT.hint_plays], out[AT.hint_burden] = plays * (1 / 6), burden * (1 / 40)
    for word in range(WORDS):
        legal = game.legal[word] if seat == game.player else 0
        while legal:
            action, legal = 64 * word + lowest(legal), without_lowest(legal)
            burden_after, plays_after = plan(game, key - KEY_OF_ACTION[action])
            out[AT.hint_plays_after + action] = plays_after * (1 / 6)
            out[AT.hint_burden_shed + action] = (burden - burden_after) * (1 / 20)
