"""Who gets which deals.

A deal is decided by a seed and an episode number. Everything here uses the user's seed as it is
and a range of episodes of its own, so training, monitoring and evaluation never share a deal,
with each other or with another seed.
"""

import numpy as np

TRAINING, MONITORING, EVALUATION = (purpose << 60 for purpose in (1, 2, 3))
_EPISODES_A_LANE = 2**32


def training_episodes(rank: int, games: int) -> np.ndarray:
    """The first episode of each game that a rank plays; later ones count up from there."""
    return TRAINING + (rank * games + np.arange(games)) * _EPISODES_A_LANE


def derive(*path: int) -> int:
    """A seed for one use of chance, named by the user's seed and some numbers."""
    words = [word for number in path for word in divmod(number, 2**32)]
    return int(np.random.SeedSequence([len(path), *words]).generate_state(1, np.uint64)[0])
