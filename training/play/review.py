"""What a player's decisions cost, by a search's values."""

from collections.abc import Iterable
from math import hypot
from typing import NamedTuple

from chinchon_env.display.scene import counted, seat_name

_STANDARD_ERRORS = 3  # so a move as good as the best is called a mistake about once in 700


class Cost(NamedTuple):
    """The `reward` that a move gives up beside the search's own, with its standard `error`."""

    reward: float
    error: float

    @property
    def is_mistake(self) -> bool:
        """Whether the search can tell the move from its own, for all its noise."""
        return self.reward > max(_STANDARD_ERRORS * self.error, 1e-6)

    def __str__(self) -> str:
        return f"{self.reward:z.3f} ± {_STANDARD_ERRORS * self.error:.3f}"


def totals(costs: Iterable[tuple[int, Cost]]) -> dict[int, str]:
    """A sentence for each seat, from the seat and the cost of each decision.

    A total also counts the moves that are no mistakes. Without them it would keep only the noise
    that points one way.
    """
    by_seat: dict[int, list[Cost]] = {}
    for seat, cost in costs:
        by_seat.setdefault(seat, []).append(cost)
    return {
        seat: f"{seat_name(seat)} made {counted(sum(c.is_mistake for c in own), 'mistake')} in "
        f"{counted(len(own), 'choice')}. In all, its choices cost "
        f"{Cost(sum(c.reward for c in own), hypot(*(c.error for c in own)))}."
        for seat, own in sorted(by_seat.items())
    }
