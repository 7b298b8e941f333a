"""Who plays the seats that are not the learner's."""

import copy
from typing import Any, Self

import numpy as np

from chinchon_env.agents.player import AgentPlayer
from chinchon_env.agents.resolve import find_agent
from chinchon_env.agents.runner import Runner
from chinchon_env.core.kernels import EXTERNAL
from chinchon_env.errors import InputError
from chinchon_env.simulator import Simulator

from .aec import seat_agent

Array = np.ndarray


class Opponents:
    """Pools of agents. Each game has one for its episode in play, and one for its later ones."""

    def __init__(self, simulator: Simulator, entries: Any) -> None:
        self._simulator, self._seed, self._changes = simulator, 0, 0
        self._pools = [self._pool_of(entries)]
        self._present, self._later = np.zeros((2, len(simulator.all)), np.int64)
        self.lineup = np.zeros((len(simulator.all), simulator.seats), np.int64)
        """By game and seat, the place in its pool of whoever plays it, or `EXTERNAL`."""
        self._rearrange()

    def replace(self, rows: Array, entries: Any) -> None:
        """Give these games another pool from their next episode on. A bad one changes nothing."""
        self._pools.append(self._pool_of(entries, self._changes + 1))
        self._changes += 1
        self._later[rows] = len(self._pools) - 1
        self._rearrange()

    def take_seats(self, rows: Array, draws: Array, learners: Array) -> None:
        """Begin an episode in these games, with a random number in `draws` for each seat."""
        if len(self._pools) > 1:
            self._present[rows] = self._later[rows]
            self._rearrange()
        self.lineup[rows] = draws % self._sizes[self._present[rows], None]
        self.lineup[rows, learners] = EXTERNAL
        self._seat_players(rows)

    def reseed(self, seed: int, everywhere: bool) -> None:
        """Make the agents anew; but while some games go on, not those that remember them."""
        self._seed, self._changes = seed, 0
        for pool in self._pools:
            for place, player in enumerate(pool):
                if everywhere or not player.has_memory:
                    player.reseed(seed, place)

    def play(self, rows: Array) -> None:
        """Move until each of these games is over, or waits for the learner."""
        self._runner.play(rows)

    def moved_to(self, simulator: Simulator) -> Self:
        """The same agents in the same seats, at a copy of the games."""
        other = copy.copy(self)
        other._simulator, other.lineup = simulator, self.lineup.copy()
        other._rearrange()
        return other

    def _pool_of(self, entries: Any, *change: int) -> list[AgentPlayer]:
        game, [options] = self._simulator.game, self._simulator.options
        entries = entries if isinstance(entries, list | tuple) else [entries]
        if not entries:
            raise InputError("opponents is an empty list: give at least one")
        # A step takes one decision of the learner in every game, even a secret one.
        shows_offers, pool = bool(game.asked_together) and len(self._simulator.all) > 1, []
        for place, entry in enumerate(entries):
            source, seeds = find_agent(entry, game), (self._seed, place, *change)
            lockstep = shows_offers and source.kind != "object"  # copies would not go on learning
            pool.append(seat_agent(source, game, options, *seeds, lockstep=lockstep))
        return pool

    def _rearrange(self) -> None:
        """Drop the pools that no game has, and give the players of the others to one runner."""
        kept, places = np.unique(np.r_[self._present, self._later], return_inverse=True)
        self._pools = [self._pools[pool] for pool in kept]
        self._present, self._later = places.reshape(2, -1)
        self._sizes = np.array([len(pool) for pool in self._pools])
        self._starts = self._sizes.cumsum() - self._sizes
        players = [player for pool in self._pools for player in pool]
        self._runner = Runner(self._simulator, players)
        self._seat_players(self._simulator.all)

    def _seat_players(self, rows: Array) -> None:
        places, starts = self.lineup[rows], self._starts[self._present[rows], None]
        self._runner.lineup[rows] = np.where(places == EXTERNAL, EXTERNAL, starts + places)
