"""Who gets which deals.

A deal is decided by a seed and an episode number. Everything here uses the user's seed as it is
and a range of episodes of its own, so training, monitoring, data sets and evaluation never share a
deal, with each other or with another seed. Only recorded games carry evaluation's deals into
training. An agent that learns from them notes them, and its scoring begins beyond them.
"""

from collections.abc import Iterable

import numpy as np

TRAINING, MONITORING, EVALUATION = (purpose << 60 for purpose in (1, 2, 3))
DATA_SETS = MONITORING + 2**59
EVERY_SEED = "*"
_EPISODES_A_LANE = 2**32
_OUT_OF_REACH = 2**63 - 2**40

Learnt = dict[str, int]
"""For a seed as text, or `EVERY_SEED`, the last of its evaluation episodes that was learnt from."""


def training_episodes(rank: int, games: int) -> np.ndarray:
    """The first episode of each game that a rank plays; later ones count up from there."""
    return TRAINING + (rank * games + np.arange(games, dtype=np.int64)) * _EPISODES_A_LANE


def learnt_from(deals: Iterable[tuple[int | str, int]]) -> Learnt:
    """What an agent must note of the (seed, episode) `deals` that it learns from."""
    in_order = sorted(deals, key=lambda deal: deal[1])
    return {str(seed): last for seed, last in in_order if EVALUATION <= last < _OUT_OF_REACH}


def first_unlearnt(seed: int, agents: Iterable[Learnt]) -> int:
    """The first evaluation episode of `seed` beyond all that these `agents` have learnt from."""
    lasts = [learnt.get(key, 0) for learnt in agents for key in (str(seed), EVERY_SEED)]
    return max([EVALUATION - 1, *lasts]) + 1


def derive(*path: int) -> int:
    """A seed for one use of chance, named by the user's seed and some numbers."""
    words = [word for number in path for word in divmod(number, 2**32)]
    return int(np.random.SeedSequence([len(path), *words]).generate_state(1, np.uint64)[0])
