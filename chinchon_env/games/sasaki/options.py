"""Sasaki's options."""

from dataclasses import dataclass

from chinchon_env.spec.fields import choice, numbers
from chinchon_env.spec.options import Options, open_hands_option

from .cards import SEATS
from .state import State

PAIR_SEQUENCES = ("special", "apart", "off")
MAX_POINTS, TOP_STAKE = 100, 4
RED, BLACK, LONE = range(3)


@dataclass(frozen=True)
class SasakiOptions(Options):
    night: bool = choice(False, True, doc="whether the holder of `3S` leads first, not of `3H`")
    pair_sequences: str = choice(*PAIR_SEQUENCES, doc="what a sequence of pairs can beat")
    pair_points: tuple[int, ...] = numbers(
        (2, 1, 0),
        -MAX_POINTS,
        MAX_POINTS,
        doc="what the first out and their partner win when the partner is second, third or last",
    )
    lone_points: tuple[int, ...] = numbers(
        (1, 0, 0, -1),
        -MAX_POINTS,
        MAX_POINTS,
        doc="what a lone player collects from each opponent, by place",
    )
    open_hands: bool = open_hands_option()

    @property
    def seats(self) -> int:
        return SEATS

    @property
    def forfeit(self) -> float:
        losses = [*map(abs, self.pair_points), max(self.lone_points), -3 * min(self.lone_points)]
        return float(-4 * max(losses))

    @property
    def reward_bounds(self) -> tuple[float, float]:
        lows, highs = zip(*map(self.reward_bounds_as, (RED, BLACK, LONE)), strict=True)
        return min(lows), max(highs)

    def reward_bounds_as(self, role: int) -> tuple[float, float]:
        """The least and the most that a seat can get in the role RED, BLACK or LONE."""
        pair, lone = max(map(abs, self.pair_points)), self.lone_points
        points = {
            RED: [-pair, pair],
            BLACK: [-pair, pair, -min(lone), -max(lone)],
            LONE: [3 * min(lone), 3 * max(lone)],
        }[role]
        rewards = [float(stake * each) for stake in (1, TOP_STAKE) for each in points]
        return min(rewards), max(rewards)

    @property
    def longest_deal(self) -> int:
        return 2 + 48 * SEATS  # a run, a stop, and three passes on every card


def configure(game: State, options: SasakiOptions) -> None:
    game.night = options.night
    game.pair_sequences = PAIR_SEQUENCES.index(options.pair_sequences)
    game.pair_points[:], game.lone_points[:] = options.pair_points, options.lone_points
