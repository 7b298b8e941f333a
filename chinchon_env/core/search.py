"""The `search` baseline of any game: rollouts of a few candidate moves in determinizations."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .bots import Bot, Policy, Reconstruct, keep_to, or_first_legal
from .chance import random_word
from .jit import compiled, kernel, stack_array
from .kernels import Engine
from .state import MAX_SEATS, Array

MAX_CANDIDATES = 6
_candidates = stack_array(MAX_CANDIDATES)
_per_candidate = stack_array(MAX_CANDIDATES, np.float64)
_per_seat = stack_array(MAX_SEATS, np.float64)
_ROUND = 32  # samples between two looks at which candidates are still worth trying
_SURE = 1.5  # standard errors by which a candidate must trail to be dropped
_CONVINCED = 1.0  # and by which it must lead to overrule the first candidate


class Search(NamedTuple):
    """What a game gives the `search` baseline."""

    shortlist: Callable[[Any, Array], int]
    """Write the moves worth trying, the one to play in doubt first; give their number."""
    determinize: Callable[[Any], None]
    """Deal the unseen cards, with `Engine.redeal`."""
    rollout_policy: Policy
    """A quick policy for every seat."""
    budget: int
    """The default number of deals sampled for a decision."""


@compiled
def _lead(total: float, squares: float, samples: int, errors: float) -> float:
    """The mean of some differences, moved by so many standard errors."""
    mean = total / samples
    return mean + errors * np.sqrt(max(squares / samples - mean * mean, 0.0) / max(samples - 1, 1))


def search_bot(reconstruct: Reconstruct, engine: Engine, search: Search) -> Bot:
    """Play each candidate out on the same determinizations, and compare it with the first."""
    apply, potential = engine.apply, engine.potential
    shortlist, determinize, rollout_policy, _ = search

    @kernel
    def play(spare: Array, observations: Array, masks: Array, budget: int, out: Array) -> int:
        known, world, trial = spare[0], spare[1], spare[2]
        moves, estimates = _candidates(), _per_seat()
        total, squares = _per_candidate(), _per_candidate()

        def roll_out(move: int) -> float:
            spare[2] = spare[1]
            apply(trial, move)
            while not trial.over and trial.deals == known.deals:
                apply(trial, rollout_policy(trial))
            if trial.over:
                return trial.rewards[known.player]
            potential(trial, estimates)
            return estimates[known.player]

        for i in range(len(out)):
            if not (reconstruct(known, observations[i]) and keep_to(known, masks[i])):
                return i
            left, samples = shortlist(known, moves), 0
            for k in range(left):
                moves[k], total[k], squares[k] = or_first_legal(known, moves[k]), 0, 0
            while left > 1 and samples < budget:
                spare[1] = spare[0]
                world.rng = random_word(known)
                determinize(world)
                par = roll_out(moves[0])
                samples += 1
                for k in range(left - 1, 0, -1):
                    gain = roll_out(moves[k]) - par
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
