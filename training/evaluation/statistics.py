"""Means and ratios with 95% intervals, in constant memory."""

from math import comb, log, sqrt
from statistics import NormalDist

import numpy as np

from .results import Estimate

TAIL = 0.025
_UNSEEN = 3.69  # what n samples never showed may yet happen 3.69 times in n: exp(-3.69) is 2.5%


def student_t(freedom: float, tail: float = TAIL) -> float:
    """The point of Student's t, with so many degrees of `freedom`, that has `tail` above it."""
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - tail))


def _skew_weight(comparisons: int) -> float:
    """Of the first term of the Cornish-Fisher series for a studentised mean (Hall 1992)."""
    return (2 * NormalDist().inv_cdf(1 - TAIL / comparisons) ** 2 + 1) / 6


class Ratio:
    """The sum of some amounts over the sum of their counts. Each pair is one independent sample.

    The interval is Student's, with two guards against flattery. It reaches further on the side
    to which the samples are skewed. And it is never so narrow as to rule out an event, of the
    size `scale`, that the samples could well have missed. It stays from `low` to `high`.
    """

    def __init__(self, low: float = -np.inf, high: float = np.inf) -> None:
        self.samples, self.scale, self.bounds = 0, 1.0, (low, high)
        self._sums = np.zeros((4, 4))  # of amount**i * count**j

    def add(self, amounts: np.ndarray, counts: np.ndarray | None = None) -> None:
        """Take [n] more `amounts`, and their `counts`, which are 1 by default."""
        counts = np.ones(len(amounts)) if counts is None else counts
        powers = [np.vander(v.astype(float), 4, increasing=True) for v in (amounts, counts)]
        self._sums += np.einsum("ni,nj->ij", *powers)
        self.samples += int(np.count_nonzero(counts))

    @property
    def value(self) -> float:
        """The ratio; NaN while there is no sample."""
        return float(self._sums[1, 0] / self._sums[0, 1]) if self.samples else float("nan")

    @property
    def variance(self) -> float:
        """Of one sample."""
        mean_count = self._sums[0, 1] / self.samples
        return max(self._residuals(2), 0) / max(self.samples - 1, 1) / mean_count**2

    @property
    def least_reach(self) -> float:
        """How far an event that the samples have missed could move the ratio."""
        return _UNSEEN * self.scale / self._sums[0, 1]

    def interval(self, comparisons: int = 1) -> tuple[float, float]:
        """The 95% interval, which needs two samples.

        Args:
            comparisons: so many such intervals are to hold all at once (Bonferroni).
        """
        count, squares = self._sums[0, 1], self._residuals(2)
        reach = student_t(self.samples - 1, TAIL / comparisons) * sqrt(self.variance / self.samples)
        skew = self._residuals(3) / squares / count if squares > 1e-9 else 0
        skew *= _skew_weight(comparisons)
        least = self.least_reach + log(comparisons) * self.scale / count
        low = self.value - max(reach + max(-skew, 0), least)
        high = self.value + max(reach + max(skew, 0), least)
        return float(max(low, self.bounds[0])), float(min(high, self.bounds[1]))

    def estimate(self) -> Estimate:
        """As a result gives a mean reward."""
        return {"mean_reward": self.value, "ci95": list(self.interval())}

    def _residuals(self, power: int) -> float:
        """The sum of (amount - value * count) ** power."""
        return sum(
            comb(power, j) * (-self.value) ** j * self._sums[power - j, j] for j in range(power + 1)
        )


class Statistic(Ratio):
    """A `Ratio` that finds its own `scale`: what one sample, with all its counts, could hide."""

    def add(self, amounts: np.ndarray, counts: np.ndarray | None = None) -> None:
        """As `Ratio.add`. The deviation is taken as if one more sample lay at a bound."""
        super().add(amounts, counts)
        if self.samples:
            half_range = (self.bounds[1] - self.bounds[0]) / 2
            prior = half_range**2 / (self.samples + 1) if half_range < np.inf else 0
            self.scale = max(sqrt(self.variance + prior), 1) * self._sums[0, 1] / self.samples


def mean_of(amounts: np.ndarray, scale: float, bounds: tuple[float, float]) -> Ratio:
    """The `Ratio` of [n] `amounts`, with this `scale` and these `bounds`."""
    ratio = Ratio(*bounds)
    ratio.scale = scale
    ratio.add(amounts)
    return ratio


def behind_the_best(rewards: np.ndarray, scale: float, most: float) -> list[list[float]]:
    """For [k, deals] `rewards`, the interval of each row's gap to the best, which is at `most` so.

    The results choose the best, so the intervals must hold for every pair at once.
    """
    best, pairs = rewards.mean(1).argmax(), comb(len(rewards), 2)
    gaps = [mean_of(rewards[best] - row, scale, (-most, most)).interval(pairs) for row in rewards]
    return [[0.0, 0.0] if row == best else list(gap) for row, gap in enumerate(gaps)]
