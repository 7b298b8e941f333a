"""Tables with one seat kept for a learner, at which opponents play all the others.

Both Gymnasium environments stand on this class.
"""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import checks
from .game import Game
from .opponents import opponents_from
from .options import Options
from .seating import Player
from .tables import Sight, Tables
from .turns import opponents_to_act

Array = np.ndarray
LEARNER = -1

_FORFEIT_WARNING = (
    "an illegal action forfeits the episode. Choose among the legal ones, which "
    'info["action_mask"] and env.unwrapped.action_masks() mark, or make the environment with '
    'illegal="raise" to find the fault.'
)


class Host:
    def __init__(
        self, game: Game, options: Options, count: int, opponents: Any, seat: Any, illegal: Any
    ) -> None:
        self._seat = seat if seat is None else checks.whole("seat", seat, 0, options.seats - 1)
        self._may_forfeit = checks.one_of("illegal", illegal, ("raise", "forfeit")) == "forfeit"
        self._opponents = opponents_from(opponents, game, options)
        self._seat_opponents(0)  # so that a bad one is refused at once
        self.tables = Tables(game, [options], count)
        self.seats = np.zeros(count, np.int64)
        """The learner's seat at each table."""
        self.lineup = np.zeros((count, options.seats), np.int64)
        """For each table and seat, its player's place among the opponents, or LEARNER."""
        self.dealt = self._sound = self._warned = False

    def reset(self, rows: Array, seeds: Array | None, options: Any) -> None:
        """Begin the first episodes of `seeds`, or else the next ones."""
        tables, options = self.tables, {} if options is None else options
        if not isinstance(options, Mapping):
            raise TypeError(f"options must be a dict, not {type(options).__name__}")
        episodes = self._next_episodes(rows) if seeds is None else np.zeros(len(rows), np.int64)
        if "episode" in options:
            episodes[:] = checks.whole("episode", options["episode"], 0, checks.MAX_EPISODE)
        streams = tables.states["seed"][rows] if seeds is None else seeds
        if options.get("deal") is None:
            tables.start(rows, streams, episodes)
        else:
            for row, seed, episode in zip(rows, streams, episodes, strict=True):
                tables.start_with(int(row), int(seed), int(episode), options["deal"])
        if seeds is not None:
            self._seat_opponents(int(seeds[0]))
        self.dealt = True
        self._bring_to_learner(rows)

    def deal_next(self, rows: Array) -> None:
        self._start_next(rows)
        self._bring_to_learner(rows)

    def step(self, rows: Array, actions: Array, given: Any) -> tuple[Array, Array]:
        """Make the learner's moves and the replies; give its rewards, and which games are over.

        `actions` are int64, one for each of `rows`; `given[row]` is how the user wrote one.
        """
        tables = self.tables
        if not self._sound:
            raise RuntimeError("no episode is under way: call reset() before step()")
        if (i := tables.first_illegal(rows, actions)) is not None:
            if not self._may_forfeit:
                where = f" in game {rows[i]}" if len(tables.all) > 1 else ""
                raise tables.refusal(rows[i], given[rows[i]], where)
            if not self._warned:
                self._warned = True
                warnings.warn(_FORFEIT_WARNING, stacklevel=3)
        tables.advance(rows, actions)
        self._play_opponents(rows)
        over = tables.states["over"][rows]
        return tables.states["rewards"][rows, self.seats[rows]] * over, over

    def look(self, rows: Array) -> Sight:
        """What the learner sees."""
        self.need_a_deal()
        return self.tables.look(rows, self.seats[rows])

    def need_a_deal(self) -> None:
        if not self.dealt:
            raise RuntimeError("no cards have been dealt: call reset() first")

    def _seat_opponents(self, seed: int) -> None:
        self._players = [each.player(seed, place) for place, each in enumerate(self._opponents)]

    def _next_episodes(self, rows: Array) -> Array:
        return (self.tables.states["episode"][rows] + 1) & checks.MAX_EPISODE

    def _start_next(self, rows: Array) -> None:
        self.tables.start(rows, self.tables.states["seed"][rows], self._next_episodes(rows))

    def _bring_to_learner(self, rows: Array) -> None:
        """Play new episodes up to the learner's first decision. One with none is dealt again."""
        while True:
            self._draw_places(rows)
            self._play_opponents(rows)
            rows = rows[self.tables.states["over"][rows]]
            if not len(rows):
                return
            self._start_next(rows)

    def _draw_places(self, rows: Array) -> None:
        states, seats = self.tables.states, self.tables.seats
        lots = _lots(states["seed"][rows], states["episode"][rows], 1 + seats)
        self.seats[rows] = lots[:, 0] % seats if self._seat is None else self._seat
        self.lineup[rows] = lots[:, 1:] % len(self._players)
        self.lineup[rows, self.seats[rows]] = LEARNER

    def _play_opponents(self, rows: Array) -> None:
        tables = self.tables
        skip_forced = not any(player.has_memory for player in self._players)
        self._sound = False  # if an opponent raises, the move is not the learner's to make
        while len(rows := opponents_to_act(tables, rows, self.seats, skip_forced)):
            for player, own in self._turns(rows):
                tables.advance(own, player.act(tables, own, tables.look(own)))
        self._sound = True

    def _turns(self, rows: Array) -> list[tuple[Player, Array]]:
        """Each opponent that is to act somewhere, and where."""
        if len(self._players) == 1:
            return [(self._players[0], rows)]
        places = self.lineup[rows, self.tables.states["player"][rows]]
        return [(self._players[place], rows[places == place]) for place in np.unique(places)]


def _lots(seeds: Array, episodes: Array, count: int) -> Array:
    """`count` random numbers a game that depend on its seed and episode alone."""
    words = _stir(_stir(~seeds) + episodes.astype(np.uint64))
    return (_stir(words[:, None] + np.arange(count, dtype=np.uint64)) >> 1).astype(np.int64)


def _stir(words: Array) -> Array:
    """SplitMix64's scramble, on arrays."""
    words = (words ^ words >> 30) * np.uint64(0xBF58476D1CE4E5B9)
    words = (words ^ words >> 27) * np.uint64(0x94D049BB133111EB)
    return words ^ words >> 31
