"""The one loop that lets agents move: in Gymnasium, training, search, evaluation and `play`."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache

import numpy as np

from chinchon_env.core.kernels import EXTERNAL
from chinchon_env.simulator import Simulator
from chinchon_env.spec.game import Game

from .player import Player

Array = np.ndarray


class Runner:
    """Asks the players of a simulator's games for their moves, and makes them.

    A seat's only legal move is made for it, unless its player has a memory.

    Args:
        simulator: the games.
        players: whoever `lineup` may name.
        on_move: is given the games that have just moved, and their actions, forced ones too.

    Attributes:
        lineup: for each game and seat, the index of its player, or `EXTERNAL`.
        asked: for each player, whether it is asked at a forced move.
        is_watched: whether any player is watchful, so that `turn` must get its games from `due`.
    """

    def __init__(
        self,
        simulator: Simulator,
        players: Sequence[Player],
        on_move: Callable[[Array, Array], object] | None = None,
    ) -> None:
        self.simulator, self._on_move = simulator, on_move
        self.seat(players)
        self.lineup = np.zeros((len(simulator.all), simulator.seats), np.int64)

    def seat(self, players: Sequence[Player]) -> None:
        """Change who `lineup` may name."""
        self._players = list(players)
        self.asked = np.array([player.has_memory for player in players])
        self._are_watchful = np.array([player.is_watchful for player in players])
        self.is_watched = bool(self._are_watchful.any())

    def play(self, rows: Array) -> None:
        """Play until each of these games is over, or waits for an external seat."""
        for _ in self.turns(rows):
            pass

    def turns(self, rows: Array) -> Iterator[None]:
        """As `play`, but it pauses before each turn."""
        is_watched = self.is_watched and len(rows) > 1
        starts = self.simulator.states["public_moves"].copy() if is_watched else None
        while len(rows := self.to_decision(rows)):
            yield
            self.turn(self.due(rows, starts) if is_watched else rows)

    def to_decision(self, rows: Array) -> Array:
        """Make any forced moves, and give the games in which a player must now decide."""
        simulator, found = self.simulator, np.empty_like(rows)
        while self._on_move and len(forced := self._forced(rows)):
            self.move(forced, simulator.masks(forced).argmax(1))
        count = simulator.game.kernels.to_decision(
            simulator.states, simulator.logs, rows, self.lineup, self.asked, found
        )
        return found[:count]

    def to_act(self, rows: Array) -> Array:
        """The index of the player whose turn it is in each of these games."""
        return self.lineup[rows, self.simulator.states["player"][rows]]

    def due(self, rows: Array, starts: Array | None = None) -> Array:
        """Of these games, which wait for a decision, those to move next. The order tells a watchful
        player nothing.

        If all moved in step, a secret move would put its game one call behind the others, and a
        forced one a call ahead. So games move in step with their public moves: all that they have
        ever made, less their `starts`. An offer that can be declined in secret comes before other
        decisions, and a watchful player gets those one game at a time.
        """
        clocks = self.simulator.states["public_moves"][rows]
        if starts is not None:
            clocks -= starts[rows]
        rows = rows[clocks == clocks.min()]
        offers = rows[self.simulator.masks(rows)[:, _secret_actions(self.simulator.game)].any(1)]
        if not len(offers):
            return rows
        is_watchful = self._are_watchful[self.to_act(offers)]
        return offers[:1] if is_watchful.all() else offers[~is_watchful]

    def turn(self, rows: Array) -> Array:
        """Make one decision in each of these games, and give the actions."""
        simulator, actions = self.simulator, np.empty_like(rows)
        if len(self._players) == 1 and len(rows):
            actions = self._players[0].act(simulator, rows, simulator.observe(rows))
        else:
            for index in np.bincount(to_act := self.to_act(rows)).nonzero()[0]:
                own = rows[is_own := to_act == index]
                actions[is_own] = self._players[index].act(simulator, own, simulator.observe(own))
        self.move(rows, actions)
        return actions

    def move(self, rows: Array, actions: Array) -> None:
        """Make these legal int64 `actions`."""
        self.simulator.advance(rows, actions)
        if self._on_move:
            self._on_move(rows, actions)

    def _forced(self, rows: Array) -> Array:
        to_act, choices = self.to_act(rows), self.simulator.masks(rows).sum(1)
        return rows[(choices == 1) & (to_act != EXTERNAL) & ~self.asked[to_act]]


@cache
def _secret_actions(game: Game) -> list[int]:
    return [action for action in range(len(game.actions)) if not game.engine.is_public(action)]
