"""Whole games that a seat's inputs allow, with what it has not seen dealt at random."""

from collections.abc import Callable
from typing import Any, NamedTuple

from .bots import Reader
from .chance import open_stream
from .history import read_history
from .jit import kernel
from .state import Array


class Determinizer(NamedTuple):
    """What a game gives `determinize`. Each function says whether it could do its part."""

    complete: Callable[[Any, Array, Array], bool]
    """(state, observation, log): fill in what the observation shows and `reconstruct` leaves out,
    as no baseline reads it. The log must have room for the rest of the deal."""
    deal: Callable[[Any], bool]
    """Deal the unseen cards, from `game.rng`."""


def determinization_kernel(read: Reader, determinizer: Determinizer) -> Callable[..., int]:
    complete, deal = determinizer

    @kernel
    def determinize(
        games: Array, logs: Array, seen: Array, house: Array, masks: Array, history: Array
    ) -> int:
        """Give each row an equal share of the games, which have their seeds. Gives the first row
        that is no position, or -1."""
        samples = len(games) // len(seen)
        for row in range(len(seen)):
            first = row * samples
            known, log = games[first], logs[first]
            known.starts = 1
            if not (
                read(known, seen[row], house[row], masks[row])
                and not known.over
                and read_history(known, history[row], len(masks[row]), log)
                and complete(known, seen[row], log)
            ):
                return row
            for world in range(first + samples - 1, first - 1, -1):  # `known` itself comes last
                seed = games[world].seed
                games[world] = games[first]
                games[world].seed = seed
                for move in range(known.moves):
                    logs[world, move] = log[move]
                open_stream(games[world])
                if not deal(games[world]):
                    return row
        return -1

    return determinize
