"""How a compiled baseline plays from observations alone.

A baseline is a function of a state. It is never given the real one: `reconstruct` rebuilds a state
from the observation, with the unseen cards in made-up places.
"""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np

from .bits import nonzero_of_32
from .chance import random_below
from .jit import compiled, inlined, kernel
from .state import WORDS, Array, BaseState, count_legal, fields_of, is_legal, marked, nth_legal

MAX_CANDIDATES = 6
FINISHED, PAUSED, REFUSED = range(3)
_ROWS_BETWEEN_PAUSES = 4096


class Progress:
    """How far a bot has come. It pauses now and then, since compiled code is deaf to Ctrl-C."""

    row: int
    # The rest is the search of that row.
    left: int  # the candidates that are still tried; 0 before it begins
    samples: int
    moves: Annotated[Array, np.int64, MAX_CANDIDATES]
    total: Annotated[Array, np.float64, MAX_CANDIDATES]  # of each one's gains over the first
    squares: Annotated[Array, np.float64, MAX_CANDIDATES]


PROGRESS = np.dtype(fields_of(Progress), align=True)
Strategy = Callable[[Any], int]
Reconstruct = Callable[[Any, Array], bool]
ReadHouse = Callable[[Any, Array], None]
Reader = Callable[[Any, Array, Array, Array], bool]
"""(state, observation, house, mask) -> whether they are a position, which the state then is. An
ended episode in which only the last action is allowed counts as one, and its state is `over`."""
Bot = Callable[[Array, Array, Array, Array, Array, int, Array], int]
"""(three spare states, one `Progress`, observations, houses, masks, budget, out) -> FINISHED;
PAUSED, to be called again; or REFUSED, at `Progress.row`."""


@compiled
def read_no_house(game: BaseState, house: Array) -> None:
    """For a game whose observation shows all of its rules."""


@compiled
def reconstruct_nothing(game: BaseState, observation: Array) -> bool:
    for word in range(WORDS):
        game.legal[word] = -1
    return True


@compiled
def random_move(game: BaseState) -> int:
    return nth_legal(game, random_below(game, count_legal(game)))


@compiled
def keep_to(game: BaseState, mask: Array) -> bool:
    for word in range(WORDS):
        game.legal[word] &= _allowed(mask, 64 * word) | _allowed(mask, 64 * word + 32) << 32
    return count_legal(game) > 0


@compiled
def _allowed(mask: Array, start: int) -> int:
    """The set of up to 32 actions from `start` that a mask allows."""
    if len(mask) < 32 or start >= len(mask):
        return marked(mask, start, len(mask) - start)
    read_from = min(start, len(mask) - 32)
    return nonzero_of_32(mask, read_from) >> (start - read_from)


@compiled
def or_first_legal(game: BaseState, action: int) -> int:
    """A caller's mask may forbid more than the rules do."""
    return action if is_legal(game, action) else nth_legal(game, 0)


@compiled
def _is_finite(numbers: Array) -> bool:
    faults = 0
    for place in range(len(numbers)):  # with no early exit, this is a few vector instructions
        faults += not np.isfinite(numbers[place])
    return faults == 0


@inlined
def read_mask(game: BaseState, observation: Array, house: Array, mask: Array) -> bool:
    """The `Reader` of a policy that needs nothing but the legal actions."""
    return reconstruct_nothing(game, observation) and keep_to(game, mask)


def reader(reconstruct: Reconstruct, read_house: ReadHouse) -> Reader:
    """Join a game's two functions into its `Reader`."""

    @compiled
    def read(game: BaseState, observation: Array, house: Array, mask: Array) -> bool:
        if not (_is_finite(observation) and _is_finite(house)):
            return False
        read_house(game, house)
        if reconstruct(game, observation):
            return keep_to(game, mask)
        # No position, but Gymnasium shows it when an episode ends before the learner's first turn.
        game.over = True
        return read_mask(game, observation, house, mask) and nth_legal(game, 0) == len(mask) - 1

    return read


def policy_bot(read: Reader = read_mask, policy: Strategy = random_move) -> Bot:
    """Compile a policy, which is a function of a state, to play from observations."""

    @kernel
    def play(
        spare: Array, notes: Array, seen: Array, house: Array, masks: Array, budget: int, out: Array
    ) -> int:
        game, progress = spare[0], notes[0]
        stop = min(progress.row + _ROWS_BETWEEN_PAUSES, len(out))
        for row in range(progress.row, stop):
            if not read(game, seen[row], house[row], masks[row]):
                progress.row = row
                return REFUSED
            out[row] = nth_legal(game, 0) if game.over else or_first_legal(game, policy(game))
        progress.row = stop
        return FINISHED if stop == len(out) else PAUSED

    return play
