"""Means and ratios with 95% intervals, in constant memory."""

from math import atan, comb, log, pi, sqrt, tan
from statistics import NormalDist

import numpy as np

TAIL = 0.025
Z = NormalDist().inv_cdf(0.975)
_SMALL_T = {1: 12.706, 2: 4.303, 3: 3.182, 4: 2.776, 5: 2.571, 6: 2.447}
_UNSEEN = 3.69  # what n samples never showed may yet happen 3.69 times in n: exp(-3.69) is 2.5%


def student_t(freedom: float, tail: float = TAIL) -> float:
    """The point of Student's t, with so many degrees of `freedom`, that has `tail` above it."""
    if tail != TAIL or not isinstance(freedom, int):
        angles, below = _t_distribution(freedom)
        return sqrt(freedom) * tan(np.interp(1 - tail, below, angles))
    terms = (  # the usual case has a quick answer: the Cornish-Fisher series
        (Z**3 + Z) / 4,
        (5 * Z**5 + 16 * Z**3 + 3 * Z) / 96,
        (3 * Z**7 + 19 * Z**5 + 17 * Z**3 - 15 * Z) / 384,
    )
    return _SMALL_T.get(freedom) or Z + sum(t / freedom**k for k, t in enumerate(terms, 1))


def student_cdf(point: float, freedom: float) -> float:
    """The chance that Student's t, with so many degrees of `freedom`, is below `point`."""
    below = float(np.interp(atan(abs(point) / sqrt(freedom)), *_t_distribution(freedom)))
    return below if point >= 0 else 1 - below


def _t_distribution(freedom: float) -> tuple[np.ndarray, np.ndarray]:
    """Angles a, and the chance below t = sqrt(freedom) tan a. In a, the density is a cosine's
    power, which is easy to sum."""
    angles = np.linspace(0, min(pi / 2, 10 / sqrt(freedom)), 4_001)
    sums = (np.cos((angles[1:] + angles[:-1]) / 2) ** (freedom - 1)).cumsum()
    return angles, 0.5 + 0.5 * np.append(0, sums) / sums[-1]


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
        skew = (2 * Z**2 + 1) / 6 * self._residuals(3) / squares / count if squares > 1e-9 else 0
        least = self.least_reach + log(comparisons) * self.scale / count
        low = self.value - max(reach + max(-skew, 0), least)
        high = self.value + max(reach + max(skew, 0), least)
        return float(max(low, self.bounds[0])), float(min(high, self.bounds[1]))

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


def mean_of(
    amounts: np.ndarray, scale: float, bounds: tuple[float, float], counts: np.ndarray | None = None
) -> Ratio:
    """The `Ratio` of [n] `amounts` and `counts`, with this `scale` and these `bounds`."""
    ratio = Ratio(*bounds)
    ratio.scale = scale
    ratio.add(amounts, counts)
    return ratio


def widening(samples: int, comparisons: int) -> float:
    """What the reach of a `Ratio`'s interval must be multiplied by, at most, for so many
    `comparisons` to hold at once."""
    by_t = student_t(samples - 1, TAIL / comparisons) / student_t(samples - 1)
    return max(by_t, 1 + log(comparisons) / _UNSEEN)
