"""How a compiled baseline plays from observations alone, and the search that any game can use.

A baseline is a function of a state. It is never given the real one: `recall` rebuilds a state
from the observation, with the unseen cards in made-up places.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .bits import nonzero_of_32
from .chance import random_below, random_word
from .jit import compiled, kernel, stack_array
from .kernels import Engine
from .state import MAX_SEATS, WORDS, State, count_legal, is_legal, marked, nth_legal

Array = np.ndarray
Policy = Callable[[State], int]
Recall = Callable[[State, Array], bool]
Bot = Callable[[Array, Array, Array, int, Array], int]
"""(three spare states, observations, masks, budget, out) -> the first bad row, or -1."""

MAX_CANDIDATES = 6
_candidates = stack_array(MAX_CANDIDATES)
_per_candidate = stack_array(MAX_CANDIDATES, np.float64)
_per_seat = stack_array(MAX_SEATS, np.float64)
_ROUND = 32  # samples between two looks at which candidates are still worth trying
_SURE = 1.5  # standard errors by which a candidate must trail to be dropped
_CONVINCED = 1.0  # and by which it must lead to overrule the first candidate


class Search(NamedTuple):
    """What a game gives the `search` baseline."""

    shortlist: Callable[[State, Array], int]
    """Write the moves worth trying, the one to play in doubt first; give their number."""
    imagine: Callable[[State], None]
    """Deal the unseen cards, with `Engine.redeal`."""
    playout: Policy
    """A quick policy for every seat."""
    budget: int
    """The default number of deals imagined for a decision."""


@compiled
def nothing_to_recall(game: State, observation: Array) -> bool:
    for word in range(WORDS):
        game.legal[word] = -1
    return True


@compiled
def random_move(game: State) -> int:
    return nth_legal(game, random_below(game, count_legal(game)))


@compiled
def _keep_to(game: State, mask: Array) -> bool:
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
def _or_first_legal(game: State, action: int) -> int:
    """A caller's mask may forbid more than the rules do."""
    return action if is_legal(game, action) else nth_legal(game, 0)


def policy_bot(recall: Recall, policy: Policy) -> Bot:
    @kernel
    def play(spare: Array, observations: Array, masks: Array, budget: int, out: Array) -> int:
        game = spare[0]
        for i in range(len(out)):
            if not (recall(game, observations[i]) and _keep_to(game, masks[i])):
                return i
            out[i] = _or_first_legal(game, policy(game))
        return -1

    return play


@compiled
def _lead(total: float, squares: float, samples: int, errors: float) -> float:
    """The mean of some differences, moved by so many standard errors."""
    mean = total / samples
    return mean + errors * np.sqrt(max(squares / samples - mean * mean, 0.0) / max(samples - 1, 1))


def search_bot(recall: Recall, engine: Engine, search: Search) -> Bot:
    """Play each candidate out on the same imagined deals, and compare it with the first."""
    apply, prospects = engine.apply, engine.prospects
    shortlist, imagine, playout, _ = search

    @kernel
    def play(spare: Array, observations: Array, masks: Array, budget: int, out: Array) -> int:
        known, world, trial = spare[0], spare[1], spare[2]
        moves, estimates = _candidates(), _per_seat()
        total, squares = _per_candidate(), _per_candidate()

        def play_out(move: int) -> float:
            spare[2] = spare[1]
            apply(trial, move)
            while not trial.over and trial.deals == known.deals:
                apply(trial, playout(trial))
            if trial.over:
                return trial.rewards[known.player]
            prospects(trial, estimates)
            return estimates[known.player]

        for i in range(len(out)):
            if not (recall(known, observations[i]) and _keep_to(known, masks[i])):
                return i
            left, samples = shortlist(known, moves), 0
            for k in range(left):
                moves[k], total[k], squares[k] = _or_first_legal(known, moves[k]), 0, 0
            while left > 1 and samples < budget:
                spare[1] = spare[0]
                world.rng = random_word(known)
                imagine(world)
                par = play_out(moves[0])
                samples += 1
                for k in range(left - 1, 0, -1):
                    gain = play_out(moves[k]) - par
                    total[k] += gain
                    squares[k] += gain * gain
                    if samples % _ROUND == 0 and _lead(total[k], squares[k], samples, _SURE) < 0:
                        left -= 1
                        moves[k], total[k], squares[k] = moves[left], total[left], squares[left]
            out[i], best = moves[0], 0.0
            for k in range(1, left):
                lead = _lead(total[k], squares[k], samples, -_CONVINCED)
                if lead > best:
                    out[i], best = moves[k], lead
        return -1

    return play
