"""The statistics of one match-up. A deal's seatings are one sample, as they share its luck."""

from math import ceil, sqrt
from typing import Any

import numpy as np

from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options

from .duel import MatchUp, Played
from .results import Cell
from .statistics import Ratio, Statistic


class Score:
    """What the agent of a `match_up` has won so far. With `keep`, it has each deal's `samples`."""

    def __init__(self, game: Game, options: Options, match_up: MatchUp, keep: bool = False) -> None:
        self.match_up, self.seatings, self.deals = match_up, match_up.seatings(options), 0
        low, high = options.reward_bounds
        self.reward = Ratio(min(low, -high), max(high, -low)) if match_up.team else Ratio(low, high)
        self.wins, self.draws, self._by_game = Ratio(0, 1), Ratio(0, 1), Ratio()
        self._figures = [(each, Statistic(*each.bounds_under(options))) for each in game.figures]
        self._keeps, self._samples = keep, list[np.ndarray]()

    def add(self, played: Played) -> None:
        rewards, tallies, _ = played
        by_deal = rewards.mean(1).round(12)  # so that what cancels is 0
        self.deals += len(by_deal)
        self._samples += [by_deal] * self._keeps
        self._by_game.add(rewards.ravel())
        self.reward.add(by_deal)
        self.reward.scale = sqrt(self._by_game.variance + self._by_game.value**2) or 1.0
        self.wins.add((rewards > 0).mean(1))
        self.draws.add((rewards == 0).mean(1))
        for figure, ratio in self._figures:
            ratio.add(tallies[:, figure.total], tallies[:, figure.per])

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
