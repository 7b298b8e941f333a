"""The statistics of one match-up. A deal's seatings are one sample, as they share its luck."""

from collections.abc import Iterable
from math import ceil, sqrt
from typing import Any

import numpy as np

from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options

from .duel import Figures, Finished, MatchUp
from .results import Cell
from .statistics import Ratio, Statistic

Array = np.ndarray
DEALS_AT_ONCE = 512


class Score:
    """What the agent of a `match_up` has won so far. With `keep`, it has each deal's `samples`.

    Attributes:
        figures_of: by role, the sums of the agents' own `figures()`.
    """

    def __init__(self, game: Game, options: Options, match_up: MatchUp, keep: bool = False) -> None:
        self.match_up, self.seatings, self.deals = match_up, match_up.seatings(options), 0
        low, high = options.reward_bounds
        self.reward = Ratio(min(low, -high), max(high, -low)) if match_up.team else Ratio(low, high)
        self.wins, self.draws, self._by_game = Ratio(0, 1), Ratio(0, 1), Ratio()
        self._figures = [(each, Statistic(*each.bounds_under(options))) for each in game.figures]
        self._keeps, self._samples = keep, list[np.ndarray]()
        self.figures_of: list[Figures] = [{}, {}, {}]

    def add(self, rewards: Array, tallies: Array, weight: float = 1) -> None:
        """Take the `rewards` [deals, seatings] and `tallies` [deals, columns] of more deals, each
        of which counts for `weight` deals of the usual number of games."""
        by_deal = rewards.mean(1).round(12)  # so that what cancels is 0
        weights = np.full(len(by_deal), weight)
        self.deals += len(by_deal)
        self._samples += [by_deal] * self._keeps
        self._by_game.add(rewards.ravel())
        self.reward.add(by_deal * weights, weights)
        self.reward.scale = sqrt(self._by_game.variance + self._by_game.value**2) or 1.0
        self.wins.add((rewards > 0).mean(1) * weights, weights)
        self.draws.add((rewards == 0).mean(1) * weights, weights)
        for figure, ratio in self._figures:
            ratio.add(tallies[:, figure.total], tallies[:, figure.per])

    def add_figures(self, gains: list[Figures]) -> None:
        """Take the `gains` of each role's own figures."""
        for role, gain in enumerate(gains):
            self.figures_of[role] = summed([self.figures_of[role], gain])

    def deals_for(self, games: int) -> int:
        """The deals that hold so many `games`; at least two, which an interval needs."""
        return max(ceil(games / self.seatings), 2)

    @property
    def samples(self) -> np.ndarray:
        """[deals]: the mean reward of each."""
        return np.concatenate(self._samples)

    @property
    def rotation_gain(self) -> float | None:
        """How many games on separate deals each of its games is worth."""
        paired = self.reward.variance * self.seatings
        return self._by_game.variance / paired if paired > 1e-12 else None

    def cell(self) -> Cell:
        """The mean reward, which needs two deals."""
        return {"games": self.deals * self.seatings, **self.reward.estimate()}

    def figures(self) -> dict[str, dict[str, Any]]:
        """The game's own statistics of play, by name."""
        return {
            figure.name: {
                "value": ratio.value if ratio.samples else None,
                "ci95": list(ratio.interval()) if ratio.samples > 1 else None,
            }
            for figure, ratio in self._figures
        }


class Scoresheet:
    """Takes the games of the next so many `deals` of a `score`, as they end.

    It adds them in the order of the deals, a page at a time, so that the sums are rounded alike
    however the games were played.
    """

    def __init__(self, score: Score, deals: int) -> None:
        self.score, self.deals = score, range(score.deals, score.deals + deals)
        self._pages: dict[int, tuple[Array, Array]] = {}  # by their first game
        self._figures: dict[int, list[Figures]] = {}

    def enter(self, finished: Finished) -> None:
        """Take some `finished` games."""
        seatings = self.score.seatings
        places = (finished.games - self.deals.start * seatings) % (DEALS_AT_ONCE * seatings)
        for first in np.unique(firsts := finished.games - places).tolist():
            if first not in self._pages:
                size = min(DEALS_AT_ONCE * seatings, self.deals.stop * seatings - first)
                blank = np.zeros((size, finished.tallies.shape[1]), finished.tallies.dtype)
                self._pages[first] = np.full(size, np.nan), blank
            (rewards, tallies), own = self._pages[first], firsts == first
            rewards[places[own]], tallies[places[own]] = (
                finished.rewards[own],
                finished.tallies[own],
            )
        self._figures |= finished.figures
        while (page := self._pages.get(self._next)) and not np.isnan(page[0]).any():
            self._add(len(page[0]))

    def close(self) -> None:
        """Add the deals before the first unfinished one. The games that have ended beyond it are
        the short ones, and no fair sample."""
        if page := self._pages.get(self._next):
            games = int(np.isnan(page[0]).argmax())
            self._add(games - games % self.score.seatings)

    @property
    def _next(self) -> int:
        return self.score.deals * self.score.seatings

    def _add(self, games: int) -> None:
        first, seatings = self._next, self.score.seatings
        rewards, tallies = (column[:games] for column in self._pages.pop(first))
        if games:
            by_deal = tallies.reshape(games // seatings, seatings, -1).sum(1)
            self.score.add(rewards.reshape(-1, seatings), by_deal)
        for game in range(first, first + games) if self._figures else ():
            self.score.add_figures(self._figures.pop(game, []))


def summed(figures: Iterable[Figures]) -> Figures:
    """The sum of each of some `figures`, by name."""
    sums: Figures = {}
    for own in figures:
        sums |= {name: sums.get(name, 0) + value for name, value in own.items()}
    return sums
