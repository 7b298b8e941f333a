"""Playing games for the learner. They go on from one update to the next."""

import weakref
from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from chinchon_env.agents.player import Inputs
from chinchon_env.agents.runner import Runner
from chinchon_env.errors import InputError
from chinchon_env.simulator import Observations, Simulator

from ..config import Config
from ..networks.decisions import INPUT, Decisions, Recording
from ..networks.model import Model
from ..seeds import training_episodes
from .episodes import Episodes, play_again
from .opponents import LEARNER, OpponentPool, PastSelf
from .rollout import Ledger, Rollout
from .state import prefixed, under
from .timing import Stopwatch

Array = np.ndarray
_MOST_WAITING = 32  # decisions a game; beyond that, the oldest are dropped


class Collector:
    """The games of one rank, and the `Player` that makes the learner's moves in them.

    Attributes:
        waiting: decisions of earlier rollouts whose returns were not yet known. The next has them.
        finished: the episodes that the latest rollout finished, if `needs` names `episodes`.
    """

    name = "the learner"

    def __init__(
        self, config: Config, model: Model, pool: OpponentPool, rank: int, needs: tuple[str, ...]
    ) -> None:
        self._config, self._model, self._pool, self._needs = config, model, pool, needs
        self.has_memory, self.clock = "slot" in model.extras, Stopwatch()
        self.simulator = Simulator(model.game, config.options(), config.games)
        self._runner = Runner(self.simulator, [self, *pool.players], skip_forced=True)
        self._inputs = Inputs(model.game, model.with_slots)
        self._moves = np.zeros((config.games, 64), np.uint8)  # of each episode so far
        self._played = np.zeros(config.games, np.int64)
        self.waiting: Decisions | None = None
        self.finished: list[Episodes] = []
        self._start(self.simulator.all, training_episodes(rank, config.games))
        self._ledger = Ledger(self.simulator)
        self._latest: tuple[Callable[[], Rollout | None], set[str], set[str]] = (
            lambda: None,
            set(),
            set(),
        )
        self._compile()

    def _compile(self) -> None:
        """Run each kernel on nothing, so that none is compiled on the run's clock."""
        nothing = self._runner.to_decision(self.simulator.all[:0])
        self.simulator.first_illegal(nothing, nothing)
        self._prepare(
            nothing, self._inputs(self.simulator, nothing, self.simulator.observe(nothing))
        )
        columns = dict.fromkeys(("legal", "deal", "slot"), torch.from_numpy(nothing))
        Rollout(Decisions(columns, {}), self._ledger.paid()).returns(torch.zeros(0))

    def collect(
        self, decide: Callable[[Decisions], Tensor], updates: int, rng: np.random.Generator
    ) -> tuple[Rollout, int]:
        """Make `horizon` moves in every game. Gives the rollout, and how much of it is new."""
        self._pool.renew(updates, self._runner.lineup, rng)
        self._call_players()
        self._ledger.clear()
        self._decide, self.finished, old = decide, [], len(self.waiting or ())
        self._recording = recording = Recording(old + self._config.games * self._config.horizon)
        if self.waiting:
            self.waiting["deal"] = self.waiting["slot"] // self.simulator.seats
            recording.add(self.waiting)
        self.waiting = None
        while recording.rows == old:  # in a few games, opponents may make all of those moves
            for _ in range(self._config.horizon):
                with self.clock("engine and opponents"):
                    self._turn(self.simulator.all)
        del self._recording  # so that its memory goes with the rollout
        decisions = recording.decisions()
        rollout = Rollout(decisions, self._ledger.paid())
        self._latest = weakref.ref(rollout), set(decisions.columns), set(decisions.moves)
        return rollout, recording.rows - old

    def carry_over(self, rollout: Rollout, rows: Array) -> None:
        """If `rollout` is the latest, put these of its decisions into the next."""
        latest, columns, moves = self._latest
        if rollout is latest():
            kept = rollout.decisions.select(rows[-_MOST_WAITING * self._config.games :])
            self.waiting = Decisions(
                {name: rows for name, rows in kept.columns.items() if name in columns},
                {name: rows for name, rows in kept.moves.items() if name in moves},
            )

    def act(self, simulator: Simulator, rows: Array, seen: Observations) -> Array:
        with self.clock("policy"):
            decisions = self._prepare(rows, self._inputs(simulator, rows, seen))
            decisions["deal"], decisions["turn"] = self._ledger.deals[rows], self._played[rows]
            decisions["episode"] = simulator.states["episode"][rows]
            decisions["choice"] = self._decide(decisions)
            self._recording.add(decisions)
            return decisions.actions.cpu().numpy()

    def _prepare(self, rows: Array, obs: dict[str, Array]) -> Decisions:
        decisions = self._model.prepare(obs)
        if "state" in self._needs:
            decisions["state"] = self.simulator.global_state(rows)
        return decisions

    def _turn(self, rows: Array) -> None:
        if self._played.max() == self._moves.shape[1]:
            self._moves = np.hstack([self._moves, self._moves])
        self._moves[rows, self._played] = self._runner.turn(rows)
        self._played += 1
        self._runner.to_decision(rows)
        over = self._ledger.settle(rows)
        if "episodes" in self._needs:
            self.finished.append(self._episodes(over))
        self._start(over, self.simulator.states["episode"][over] + 1)
        self._ledger.begin(over)

    def _start(self, rows: Array, episodes: Array) -> None:
        self.simulator.start(rows, self._config.seed, episodes)
        self._runner.lineup[rows] = self._pool.draw(episodes)[:, None]
        self._runner.lineup[rows, episodes % self.simulator.states["seats"][rows]] = LEARNER
        self._played[rows] = 0

    def _call_players(self) -> None:
        self._runner.players = [self, *self._pool.players]
        self._runner.asked = np.array([player.has_memory for player in self._runner.players])

    def _episodes(self, rows: Array) -> Episodes:
        """As far as they have come."""
        states, lineup, played = (
            self.simulator.states,
            self._runner.lineup[rows],
            self._played[rows],
        )
        exists = np.arange(self.simulator.seats) < states["seats"][rows, None]
        moves = self._moves[rows, : played.max(initial=0)]
        return Episodes(
            seeds=states["seed"][rows].view(np.int64),
            numbers=states["episode"][rows],
            rules=rows % len(self.simulator.options),
            asked=self._runner.asked[lineup],
            imitated=(lineup == LEARNER) & exists,
            lengths=played,
            moves=moves[np.arange(moves.shape[1]) < played[:, None]],
        )

    def save(self) -> dict[str, Tensor]:
        """The games in progress as episodes and moves, which any later engine can replay.

        Replaying also makes the inputs of the waiting decisions again, so those are left out.
        """
        games, lineup = self._episodes(self.simulator.all), self._runner.lineup
        arrays = {"episodes": games.numbers, "played": games.lengths, "moves": games.moves}
        arrays |= {"asked": games.asked, "past": (lineup - self._pool.first_past).max(1)}
        tensors = {name: torch.from_numpy(array) for name, array in arrays.items()}
        if self.waiting:
            for prefix, part in (
                ("waiting.", self.waiting.columns),
                ("legal.", self.waiting.moves),
            ):
                kept = {k: v for k, v in part.items() if k != "state" and not k.startswith(INPUT)}
                tensors |= prefixed(prefix, kept)
        return tensors

    def restore(self, saved: dict[str, Tensor]) -> None:
        simulator, lineup, pool = self.simulator, self._runner.lineup, self._pool
        numbers, played = (saved[name].numpy().astype(np.int64) for name in ("episodes", "played"))
        moves, shape = saved["moves"].numpy(), self._played.shape
        if (numbers.shape, played.shape, moves.shape) != (shape, shape, (played.sum(),)):
            raise InputError("its games in progress do not fit its config")
        self._call_players()
        self._start(simulator.all, numbers)
        if "past" in saved:
            past = pool.first_past + saved["past"].numpy().clip(0, max(len(pool.past) - 1, 0))
            lineup[:] = np.where(lineup >= pool.first_past, past[:, None], lineup)

        # A game starts again if other players are now asked at its forced moves.
        games = self._episodes(simulator.all)
        asked = saved["asked"].numpy() if "asked" in saved else np.zeros_like(games.asked)
        fits = (asked == games.asked).all(1)
        games = games._replace(lengths=played * fits, moves=moves[np.repeat(fits, played)])
        self._replay(games, Decisions(under("waiting.", saved), under("legal.", saved)))
        self._ledger.begin(simulator.all)

    def _replay(self, games: Episodes, waiting: Decisions) -> None:
        simulator, lineup = self.simulator, self._runner.lineup
        self._moves = np.zeros((len(lineup), games.lengths.max() + 64), np.uint8)
        nothing = torch.zeros(0, dtype=torch.int64)
        slots, turns = (waiting.columns.get(name, nothing).numpy() for name in ("slot", "turn"))
        parts, found = [], []
        for turn, rows, actions in play_again(simulator, games):
            self._moves[rows, turn], self._played[rows] = actions, turn + 1
            places = np.flatnonzero((turns == turn) & (games.lengths[slots // simulator.seats] > 0))
            if len(own := slots[places] // simulator.seats):
                parts.append(
                    self._prepare(own, self._inputs(simulator, own, simulator.observe(own)))
                )
                found.append(places)
            seats = simulator.states["player"][rows]
            for player in self._runner.players:
                if isinstance(player, PastSelf):
                    player.inputs.mark_asked(simulator, rows, seats)
            self._inputs.mark_asked(simulator, rows, seats)
        if parts:
            places = np.concatenate(found)
            self.waiting = Decisions.join(parts).select(places.argsort())
            notes = waiting.select(np.sort(places)).to(self.waiting.device)
            self.waiting.columns |= notes.columns
            self.waiting.moves |= notes.moves
