"""The one loop that lets agents move: behind Gymnasium, training, evaluation and `play`."""

from collections.abc import Iterator, Sequence

import numpy as np

from chinchon_env.simulator import Simulator

from .player import Player

Array = np.ndarray


class Runner:
    """Asks the players of a simulator's games for their moves, and makes them.

    With `skip_forced`, a seat's only legal move is made for it, unless its player has a memory.
    That changes which random numbers an agent draws, so seeded results depend on it.
    """

    def __init__(self, simulator: Simulator, players: Sequence[Player], skip_forced: bool) -> None:
        self.simulator, self.players = simulator, list(players)
        self.lineup = np.zeros((len(simulator.all), simulator.seats), np.int64)
        """For each game and seat, the index of its player, or `EXTERNAL`."""
        self.asked = np.array([player.has_memory or not skip_forced for player in players])
        """For each player, whether it is asked at a forced move."""

    def play(self, rows: Array) -> Iterator[tuple[Array, Array]]:
        """Play until each of these games is over, or waits for an external seat.

        After each turn, gives the games that moved and their actions.
        """
        while len(rows := self.to_decision(rows)):
            yield rows, self.turn(rows)

    def to_decision(self, rows: Array) -> Array:
        """Make any forced moves, and give the games in which a player must now decide."""
        simulator, found = self.simulator, np.empty_like(rows)
        count = simulator.game.kernels.to_decision(
            simulator.states, simulator.logs, rows, self.lineup, self.asked, found
        )
        return found[:count]

    def turn(self, rows: Array) -> Array:
        """Make one decision in each of these games, and give the actions."""
        simulator, actions = self.simulator, np.empty(len(rows), np.int64)
        for player, own in self._by_player(rows):
            actions[own] = player.act(simulator, rows[own], simulator.observe(rows[own]))
        simulator.advance(rows, actions)
        return actions

    def _by_player(self, rows: Array) -> list[tuple[Player, Array | slice]]:
        if len(self.players) == 1:
            return [(self.players[0], slice(None))]
        to_act = self.lineup[rows, self.simulator.states["player"][rows]]
        return [(self.players[i], to_act == i) for i in np.bincount(to_act).nonzero()[0]]
