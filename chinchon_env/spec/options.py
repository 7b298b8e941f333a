"""A game's options."""

from dataclasses import dataclass
from typing import Any

from .fields import Checked


@dataclass(frozen=True)
class Options(Checked):
    """The rules in force. A game adds fields made with `choice`, `number` and `numbers`."""

    def as_dict(self) -> dict[str, Any]:
        """Every option's value, ready for JSON."""
        return {k: list(v) if isinstance(v, tuple) else v for k, v in vars(self).items()}

    @property
    def seats(self) -> int:
        raise NotImplementedError

    @property
    def forfeit(self) -> float:
        """The reward for an illegal action: no better than any legal play could give."""
        raise NotImplementedError

    @property
    def longest_deal(self) -> int:
        """A bound on the number of public moves in one deal."""
        raise NotImplementedError
