"""The difference between two methods, each of several seeds, that were scored on common deals."""

from collections.abc import Sequence
from math import ceil, floor, sqrt
from typing import NamedTuple, Self

import numpy as np

from .results import Estimate
from .score import Score
from .statistics import mean_of, student_t

Array = np.ndarray
_POWER = 0.8416  # the normal 80% point: a plan is to succeed four times in five
_MOST_SEEDS, _MOST_DEALS = 1_000, 10**9


class _Spread(NamedTuple):
    """What sets the seeds of one side apart."""

    seeds: int
    of_means: float
    """The variance of their mean rewards, as measured."""
    by_deal: float
    """The variance of one seed's reward in one deal, beyond that seed's and that deal's means."""

    def true_variance(self, deals: int) -> float:
        """Of the seeds' means, were each known exactly, and not from so many `deals`."""
        return max(self.of_means - self.by_deal / deals, 0)


def _spread(rewards: Array) -> _Spread:
    seeds, deals = rewards.shape
    residuals = rewards - rewards.mean(0) - rewards.mean(1, keepdims=True) + rewards.mean()
    by_deal = (residuals**2).sum() / (seeds - 1) / (deals - 1)
    return _Spread(seeds, float(rewards.mean(1).var(ddof=1)), float(by_deal))


class Contrast:
    """One side's mean reward, less another's if there are two.

    Seeds and deals are crossed random effects: every seed plays every deal. The interval is made
    as `_reach` says, and is never narrower than that over the deals alone.

    Args:
        sides: one or two arrays [seeds, deals] of rewards. A side of one row adds no spread.
        scale: a typical reward.
        bounds: the least and the most that the value can be.
        over_seeds: if false, the seeds are taken as given, and only the deals as drawn.
    """

    def __init__(
        self, sides: Sequence[Array], scale: float, bounds: tuple[float, float], over_seeds: bool
    ) -> None:
        by_deal = sides[0].mean(0) - (sides[1].mean(0) if len(sides) > 1 else 0)
        self._over_deals, self._deals = mean_of(by_deal, scale, bounds), len(by_deal)
        self._spreads = [_spread(side) for side in sides if over_seeds and len(side) > 1]
        self.value = self._over_deals.value
        counted = sum(spread.by_deal / spread.seeds for spread in self._spreads)
        self._shared = max(self._over_deals.variance - counted, 0)
        """The variance of a deal's luck that is common to all the seeds."""

    @classmethod
    def of(cls, *sides: Sequence[Score], over_seeds: bool = True) -> Self:
        """From the scores of the seeds of one side, or of two."""
        low, high = sides[0][0].reward.bounds
        scale = max(score.reward.scale for side in sides for score in side)
        rewards = [np.stack([score.samples for score in side]) for side in sides]
        return cls(
            rewards, scale, (low - high, high - low) if sides[1:] else (low, high), over_seeds
        )

    def estimate(self) -> Estimate:
        """As a result gives a mean reward."""
        return {"mean_reward": self.value, "ci95": list(self.interval())}

    def interval(self) -> tuple[float, float]:
        """The 95% interval of `value`."""
        (low, high), (least, most) = self._over_deals.interval(), self._over_deals.bounds
        reach = _reach(self._parts()) if self._spreads else 0
        return max(min(low, self.value - reach), least), min(max(high, self.value + reach), most)

    def is_settled(self) -> bool:
        """Whether the interval leaves out 0."""
        low, high = self.interval()
        return low > 0 or high < 0

    def chance_for_a_new_seed(self) -> float | None:
        """That one more seed of the first side is better than one more of the second."""
        if not self._spreads:
            return None
        from scipy.special import stdtr

        variance = sum(variance for variance, _ in self._parts())
        variance += sum(spread.true_variance(self._deals) for spread in self._spreads)
        freedom = sum(spread.seeds - 1 for spread in self._spreads)
        return float(stdtr(freedom, self.value / sqrt(variance))) if variance else 0.5

    def more_seeds(self) -> int | None:
        """For each side, to settle it on the same deals; None if no number would."""
        if self.is_settled():
            return 0
        extras = range(1, _MOST_SEEDS if self._spreads else 1)
        return next((more for more in extras if self._would_settle(more, self._deals)), None)

    def more_deals(self) -> int | None:
        """To settle it with the same seeds; None if no number would."""
        if self.is_settled():
            return 0
        deals = self._deals
        while (deals := ceil(deals * 1.1)) < _MOST_DEALS:
            if self._would_settle(0, deals):
                return deals - self._deals
        return None

    def more_of_both(self) -> tuple[int, int] | None:
        """More seeds for each side and more deals, in step, to settle it; None if none would."""
        if self.is_settled():
            return 0, 0
        seeds = min((spread.seeds for spread in self._spreads), default=_MOST_SEEDS)
        plans = ((more, ceil(self._deals * more / seeds)) for more in range(1, _MOST_SEEDS - seeds))
        return next((p for p in plans if self._would_settle(p[0], self._deals + p[1])), None)

    def _parts(self) -> list[tuple[float, int]]:
        """Of the variance of `value`, each with its degrees of freedom."""
        parts = [(spread.of_means / spread.seeds, spread.seeds - 1) for spread in self._spreads]
        return [(self._shared / self._deals, self._deals - 1), *parts]

    def _would_settle(self, more_seeds: int, deals: int) -> bool:
        """If the difference and the spreads are as they were measured."""
        parts = [(self._shared / deals, deals - 1)]
        for spread in self._spreads:
            of_means = spread.true_variance(self._deals) + spread.by_deal / deals
            parts.append((of_means / (spread.seeds + more_seeds), spread.seeds + more_seeds - 1))
        reach = _reach(parts) + _POWER * sqrt(sum(variance for variance, _ in parts))
        return max(reach, self._over_deals.least_reach * self._deals / deals) < abs(self.value)


def _reach(parts: Sequence[tuple[float, int]]) -> float:
    """Half the interval, from the (variance, degrees of freedom) of the deals and of each side.

    The deals and the seeds each get a t of their own: under a common one, the deals' many degrees
    of freedom would vouch for a few seeds that happen to agree. The seeds' are Welch's, floored.
    """
    (of_deals, deals), *sides = parts
    of_seeds = sum(variance for variance, _ in sides)
    doubt = sum(variance**2 / freedom for variance, freedom in sides)
    seeds = max(floor(of_seeds**2 / doubt + 1e-9), 1) if doubt else 1
    return sqrt(student_t(deals) ** 2 * of_deals + student_t(seeds) ** 2 * of_seeds)
