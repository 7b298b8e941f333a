"""Playing games for the learner. They go on from one update to the next."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import Any

import numpy as np

from chinchon_env.agents.player import Inputs
from chinchon_env.agents.runner import Runner
from chinchon_env.simulator import Simulator

from ..config import Config
from ..networks.batches import Recording
from ..networks.decisions import Decisions
from ..networks.model import Model
from ..seeds import training_episodes
from .episodes import Episodes
from .opponents import LEARNER, OpponentPool
from .rollout import Ledger
from .timing import Stopwatch

Array = np.ndarray


class Collector:
    """The games of one rank. It makes the opponents' moves, and gives out the learner's decisions.

    Attributes:
        moves: [games, enough], the decisions of each episode so far, and `played`, their number.
        finished: the episodes that the latest `play` finished, if its `needs` name `episodes`.
    """

    def __init__(self, config: Config, model: Model, pool: OpponentPool, rank: int) -> None:
        self._config, self._model, self.pool, self.clock = config, model, pool, Stopwatch()
        self.simulator = Simulator(model.game, config.options(), config.games)
        # The runner is never asked to move for the learner, but must know of its memory.
        self._learner: Any = SimpleNamespace(has_memory="slot" in model.extras, is_watchful=False)
        self.runner = Runner(self.simulator, [self._learner, *pool.players])
        self.inputs = Inputs(model.env, model.with_slots)
        self.moves = np.zeros((config.games, 64), np.uint8)
        self.played = np.zeros(config.games, np.int64)
        self.finished: list[Episodes] = []
        self.start(self.simulator.all, training_episodes(rank, config.games))
        self.ledger = Ledger(self.simulator)

    def play(
        self,
        updates: int,
        rng: np.random.Generator,
        needs: tuple[str, ...],
        into: Recording | None = None,
    ) -> Iterator[Decisions]:
        """Make `horizon` moves a game. The caller sets each batch's `choice` as it comes."""
        self.pool.renew(updates, self.runner.lineup, rng)
        self.seat_players()
        self.ledger.clear()
        self.finished, is_idle = [], True
        while is_idle:  # in a few games, opponents may make all of those moves
            for rows in self._turns():
                actions, is_own = np.empty_like(rows), self.runner.to_act(rows) == LEARNER
                if len(own := rows[is_own]):
                    is_idle = False
                    yield (batch := self.decisions(own, needs, into))
                    actions[is_own] = batch.played()
                with self.clock("engine and opponents"):
                    self.runner.move(own, actions[is_own])
                    actions[~is_own] = self.runner.turn(rows[~is_own])
                    self._after(rows, actions, needs)

    def decisions(
        self, rows: Array, needs: tuple[str, ...], into: Recording | None = None
    ) -> Decisions:
        """Those that the seats to act in `rows` must now make."""
        simulator = self.simulator
        with self.clock("engine and opponents"):
            seen = simulator.observe(rows)
        columns = {"deal": self.ledger.deals[rows], "turn": self.played[rows]}
        columns["episode"] = simulator.states["episode"][rows]
        if "state" in needs:
            columns["state"] = simulator.global_state(rows)
        return self._model.prepare(self.inputs(simulator, rows, seen), into, **columns)

    def start(self, rows: Array, episodes: Array) -> None:
        """Deal these `episodes`, and seat the learner and an opponent at each."""
        self.simulator.start(rows, self._config.seed, episodes)
        self.runner.lineup[rows] = self.pool.draw(episodes)[:, None]
        self.runner.lineup[rows, episodes % self.simulator.states["seats"][rows]] = LEARNER
        self.played[rows] = 0

    def seat_players(self) -> None:
        """After the pool has changed."""
        self.runner.seat([self._learner, *self.pool.players])

    def episodes(self, rows: Array) -> Episodes:
        """Those of some games, as far as they have come."""
        states, lineup, played = self.simulator.states, self.runner.lineup[rows], self.played[rows]
        exists = np.arange(self.simulator.seats) < states["seats"][rows, None]
        moves = self.moves[rows, : played.max(initial=0)]
        return Episodes(
            seeds=states["seed"][rows].view(np.int64),
            numbers=states["episode"][rows],
            rules=rows % len(self.simulator.options),
            asked=self.runner.asked[lineup],
            imitated=(lineup == LEARNER) & exists,
            lengths=played,
            moves=moves[np.arange(moves.shape[1]) < played[:, None]],
        )

    def _turns(self) -> Iterator[Array]:
        """The games that move in each turn of a rollout: all, unless an opponent is watchful."""
        every, runner = self.simulator.all, self.runner
        left = self._config.horizon * len(every)
        while left > 0:
            yield (rows := runner.due(every) if runner.is_watched else every)
            left -= len(rows)

    def _after(self, rows: Array, actions: Array, needs: tuple[str, ...]) -> None:
        """Note a move of these games, pay the deals that it ends, and begin any new episodes."""
        if self.played.max() == self.moves.shape[1]:
            self.moves = np.hstack([self.moves, self.moves])
        self.moves[rows, self.played[rows]] = actions
        self.played[rows] += 1
        self.runner.to_decision(rows)
        over = self.ledger.settle(rows)
        if "episodes" in needs:
            self.finished.append(self.episodes(over))
        self.start(over, self.simulator.states["episode"][over] + 1)
        self.ledger.begin(over)
