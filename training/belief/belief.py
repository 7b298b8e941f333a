"""A belief at work: deal many games uniformly, and weigh each by how well it fits the moves."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from chinchon_env import determinize
from chinchon_env.envs.aec import CardGameEnv
from chinchon_env.envs.batch import MAX_GAMES, Batch
from chinchon_env.spec import checks
from chinchon_env.spec.info import game_of

from .scorer import WorldScorer

Array = np.ndarray
_PROPOSALS = 8  # games dealt for each that is kept
_FEWEST_PROPOSALS, _STATES_AT_ONCE = 256, 2_048
_POWERS = 0.8 ** np.arange(16)


class Belief:
    """A trained agent's `belief`: what the others' moves say about the cards that they hold.

    Call it as `belief(obs, samples, seed)` for a batch of imagined games, just as `determinize`
    gives, but drawn by their fit. Some may be alike.

    Args:
        scorer: the learnt network.
        env: any environment of the game and rules.

    Attributes:
        cards: the names of the cards that `probs` tells apart.
    """

    stateless = True

    def __init__(self, scorer: WorldScorer, env: Any) -> None:
        game, options = game_of(env)
        self._scorer, self._env = scorer, CardGameEnv(game, **options.as_dict())
        self.cards = scorer.cards

    def __call__(self, obs: Mapping[str, Any], samples: int = 64, seed: int | None = None) -> Batch:
        samples = checks.whole("samples", samples, 1, MAX_GAMES // _PROPOSALS)
        seed, dealt = checks.seed_or_entropy(seed), max(_PROPOSALS * samples, _FEWEST_PROPOSALS)
        worlds = determinize(self._env, obs, dealt, seed)
        weights = tempered(self._weigh(worlds)[0].reshape(-1, dealt), enough=dealt / 32)

        # Systematic resampling: a game is kept as often as its weight says, to within one.
        marks = (np.arange(samples) + np.random.default_rng(seed).random()) / samples
        kept = [np.searchsorted(row[:-1].cumsum(), marks, "right") for row in weights]
        return worlds.select((kept + dealt * np.arange(len(kept))[:, None]).ravel())

    def probs(
        self,
        obs: Mapping[str, Any],
        samples: int = 2_048,
        seed: int | None = None,
        *,
        uniform: bool = False,
    ) -> Array:
        """The chance that each other seat holds each of `cards`, at least once.

        Args:
            obs: one row, or n rows, as for `determinize`.
            samples: the imagined games behind each row's figures.
            seed: of those games; None takes one from the system.
            uniform: whether to ignore the moves, and give the chances under uniform dealing.

        Returns:
            [3, cards], or [n, 3, cards]. Seats count on from the observer, among those still in.
        """
        scores, holds = self._weigh(determinize(self._env, obs, samples, seed))
        weights = tempered(scores.reshape(-1, samples) * (not uniform), enough=samples / 64)
        by_seat = holds.reshape(len(weights), samples, -1, len(self.cards))
        probs = np.einsum("nk,nksc->nsc", weights, by_seat).astype(np.float32)
        return probs if np.ndim(obs["observation"]) > 1 else probs[0]

    @torch.no_grad()
    def _weigh(self, worlds: Batch) -> tuple[Array, Array]:
        """Each game's score, and which cards its other hands hold."""
        scores, holds = [], []
        for start in range(0, len(worlds), _STATES_AT_ONCE):
            rows = np.arange(start, min(start + _STATES_AT_ONCE, len(worlds)))
            states = worlds.select(rows).state()
            scores.append(self._scorer(states).numpy())
            holds.append(states[:, self._scorer.hands] > 0)
        return np.concatenate(scores), np.concatenate(holds)


def tempered(scores: Array, enough: float) -> Array:
    """[n, k] weights, in proportion to exp(power x `scores`) in each row.

    The power is 1, unless a few games would take all the weight. It is then lowered until the
    effective sample size, 1 / sum(weight^2), is `enough`.
    """
    weights = np.exp(_POWERS[:, None, None] * (scores - scores.max(1, keepdims=True)))
    weights /= weights.sum(2, keepdims=True)
    is_spread = np.square(weights).sum(2) * enough <= 1
    is_spread[-1] = True
    return weights[is_spread.argmax(0), np.arange(len(scores))]
