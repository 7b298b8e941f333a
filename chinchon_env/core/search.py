"""The `search` baseline of any game: rollouts of a few candidate moves in determinizations."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .bots import FINISHED, PAUSED, REFUSED, Bot, Progress, Reader, Strategy, or_first_legal
from .chance import random_word
from .jit import compiled, kernel, stack_array
from .kernels import Engine
from .state import MAX_SEATS, Array

_per_seat = stack_array(MAX_SEATS, np.float64)
_ROUND = 32  # samples between two looks at which candidates are still worth trying
_MOVES_BETWEEN_PAUSES, _MOVES_A_ROW = 20_000, 50
_SURE = 1.5  # standard errors by which a candidate must trail to be dropped
_CONVINCED = 1.0  # and by which it must lead to overrule the first candidate


class SearchPlan(NamedTuple):
    """What a game gives the `search` baseline."""

    shortlist: Callable[[Any, Array], int]
    """Write the moves worth trying, the one to play in doubt first; give their number."""
    determinize: Callable[[Any], None]
    """Deal the unseen cards, with `Engine.redeal`."""
    rollout_policy: Strategy
    """A quick policy for every seat."""
    budget: int
    """The default number of deals sampled for a decision."""


@compiled
def _lead(total: float, squares: float, samples: int, errors: float) -> float:
    """The mean of some differences, moved by so many standard errors."""
    mean = total / samples
    return mean + errors * np.sqrt(max(squares / samples - mean * mean, 0.0) / max(samples - 1, 1))


@compiled
def _note_gain(progress: Progress, k: int, gain: float) -> None:
    """Add a sample to candidate `k`. If it now surely trails, the last one takes its place."""
    moves, total, squares = progress.moves, progress.total, progress.squares
    total[k] += gain
    squares[k] += gain * gain
    if progress.samples % _ROUND == 0 and _lead(total[k], squares[k], progress.samples, _SURE) < 0:
        last = progress.left = progress.left - 1
        moves[k], total[k], squares[k] = moves[last], total[last], squares[last]


@compiled
def _best_move(progress: Progress) -> int:
    move, best = progress.moves[0], 0.0
    for k in range(1, progress.left):
        lead = _lead(progress.total[k], progress.squares[k], progress.samples, -_CONVINCED)
        if lead > best:
            move, best = progress.moves[k], lead
    return move


def search_bot(read: Reader, engine: Engine, search: SearchPlan) -> Bot:
    """Play each candidate out on the same determinizations, and compare it with the first."""
    apply, potential = engine.apply, engine.potential
    shortlist, determinize, rollout_policy, _ = search

    @compiled
    def roll_out(spare: Array, move: int) -> tuple[float, int]:
        """What a move leads to by the end of the deal, and the number of moves made."""
        spare[2] = spare[1]
        known, trial, estimates, length = spare[0], spare[2], _per_seat(), 1
        apply(trial, move)
        while not trial.over and trial.deals == known.deals:
            apply(trial, rollout_policy(trial))
            length += 1
        if trial.over:
            return trial.rewards[known.player], length
        estimates.fill(0)
        potential(trial, estimates)
        return estimates[known.player], length

    @compiled
    def sample(spare: Array, progress: Progress) -> int:
        """Try the candidates in one more determinization, and give the number of moves made."""
        spare[1] = spare[0]
        spare[1].rng = random_word(spare[0])
        determinize(spare[1])
        par, work = roll_out(spare, progress.moves[0])
        progress.samples += 1
        for k in range(progress.left - 1, 0, -1):
            result, length = roll_out(spare, progress.moves[k])
            _note_gain(progress, k, result - par)
            work += length
        return work

    @kernel
    def play(
        spare: Array, notes: Array, seen: Array, house: Array, masks: Array, budget: int, out: Array
    ) -> int:
        known, progress, work = spare[0], notes[0], 0
        while progress.row < len(out):
            row = progress.row
            if work > _MOVES_BETWEEN_PAUSES:
                return PAUSED
            if progress.left == 0:
                if not read(known, seen[row], house[row], masks[row]):
                    return REFUSED
                progress.left = 1 if known.over else shortlist(known, progress.moves)
                progress.samples = 0
                for k in range(progress.left):
                    progress.moves[k] = or_first_legal(known, progress.moves[k])
                    progress.total[k] = progress.squares[k] = 0
                work += _MOVES_A_ROW
            elif progress.left > 1 and progress.samples < budget:
                work += sample(spare, progress)
            else:
                out[row] = _best_move(progress)
                progress.row, progress.left = row + 1, 0
        return FINISHED

    return play
