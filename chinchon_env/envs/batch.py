"""Many games stepped together, in compiled code."""

import math
import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from itertools import pairwise
from typing import Any, Generic, NamedTuple, Self, TypeVar

import numpy as np

from chinchon_env.agents.protocol import action_numbers
from chinchon_env.core.history import LOG_DTYPE
from chinchon_env.errors import InputError, brief
from chinchon_env.memory import require_memory
from chinchon_env.simulator import Observations, Outcomes, Simulator, pays_deals
from chinchon_env.spec import checks
from chinchon_env.spec.game import Game
from chinchon_env.spec.info import GameInfo
from chinchon_env.spec.options import Options

from .dealing import begin, seeds_for
from .locking import Lock
from .recycling import Recycler

Array = np.ndarray
S = TypeVar("S", bound=Any)
MAX_GAMES = 2**20
MAX_THREADS = 256
_GAMES_WORTH_A_THREAD = 256
_BYTES_OF_RESULTS = 200  # a game's share of all the small arrays


class Step(NamedTuple):
    """One row a game. With autoreset, the first three show a `done` game's next episode.

    Attributes:
        player: [n] int64, the seat to act.
        observation: [n, size] float32, what that seat sees.
        action_mask: [n, actions] int8, 1 for each action that it may take.
        rewards: [n, seats] float32; 0 unless the game is done, or with `rewards="deal"` a deal is.
        done: [n] bool, whether the move ended an episode.
        outcome: [n, seats] int64, the final totals, or places from 1; 0 unless the game is done.
    """

    player: Array
    observation: Array
    action_mask: Array
    rewards: Array
    done: Array
    outcome: Array


class BaseBatch(GameInfo, ABC, Generic[S]):
    """What `batch` and `parallel_batch` share.

    Args:
        game: what is played.
        num_games: n, from 1 to 1,048,576, as far as memory allows.
        threads: how many share a step. Results do not depend on it.
        copy: if false, each step overwrites the arrays of the one before.
        illegal: what an illegal action does: "raise", and move no game, or "forfeit" its own.
        autoreset: if false, a finished game stays `done`, offers no move and ignores its actions.
            It keeps showing its final rewards.
        rewards: "final", or "deal" to pay the change in each seat's potential, once, when a deal
            ends.
        rules: the game's options.
    """

    _skip_forced = False

    def __init__(
        self,
        game: Game,
        /,
        num_games: int,
        *,
        threads: int = 1,
        copy: bool = True,
        illegal: str = "raise",
        autoreset: bool = True,
        rewards: str = "final",
        **rules: Any,
    ) -> None:
        options = game.options.of(rules)
        super().__init__(game, options)
        self.num_players = options.seats
        self._threads = checks.whole("threads", threads, 1, MAX_THREADS)
        self._copy = checks.one_of("copy", copy, (True, False))
        self._may_forfeit = checks.one_of("illegal", illegal, ("raise", "forfeit")) == "forfeit"
        self._pays_deals = pays_deals(rewards)
        self._autoreset = checks.one_of("autoreset", autoreset, (True, False))
        self._require_memory(count := checks.whole("num_games", num_games, 1, MAX_GAMES))
        self._adopt(Simulator(game, [options], count))

    def _require_memory(self, count: int) -> None:
        held = 2 if self._copy else 1  # a loop holds one step while the next is made
        each = bytes_a_game(
            self._game, self._options, held * math.prod(self._shapes_seen()[0][:-1])
        )
        require_memory(count * each, f"a batch of {self._game.name} with num_games={count:,}")

    def _adopt(self, simulator: Simulator) -> None:
        self._simulator, self.num_games, self._lock = simulator, len(simulator.all), Lock()
        parts = max(1, min(self._threads, self.num_games // _GAMES_WORTH_A_THREAD))
        edges = [self.num_games * part // parts for part in range(parts + 1)]
        self._parts = [slice(*ends) for ends in pairwise(edges)]
        vector, mask = self._shapes_seen()
        self._observations = Recycler((self.num_games, *vector), np.float32)
        self._masks = Recycler((self.num_games, *mask), np.int8)
        self._kept: S | None = None
        self._is_seeded = bool(simulator.states["is_seeded"].all())

    def __len__(self) -> int:
        return self.num_games

    def __getstate__(self) -> dict[str, Any]:
        with self._lock:  # a snapshot, as the copying itself comes later
            simulator = self._simulator.select(self._simulator.all)
            return vars(self) | {"_simulator": simulator, "_kept": None}

    def reset(self, seed: Any = None) -> S:
        """Begin an episode in every game, and give the first step.

        Args:
            seed: None, for the next episodes; a list of n, one a game; or a number, which is
                game 0's seed and decides the others'. Two numbers share no game.
        """
        if None in (seeds := seeds_for(seed, self.num_games)) and seed is not None:
            raise InputError("a batch's list of seeds needs a whole number for each game, not None")
        with self._lock:
            begin(self._simulator, self._simulator.all, seeds)
            self._is_seeded |= seed is not None
            return self.observe()

    def observe(self) -> S:
        """The present position again. Nothing moves, so only a game that stays over is `done`."""
        self._simulator.require_deal()
        with self._lock:
            states, step = self._simulator.states, self._blank_step()
            self._show(slice(None), step)
            step.done[:], seats = states["over"], self._simulator.seats
            is_shown = step.done[:, None]
            step.rewards[:] = np.where(is_shown, states["rewards"][:, :seats], 0)
            step.outcome[:] = np.where(is_shown, states["outcome"][:, :seats], 0)
            if self._pays_deals:
                step.rewards.fill(0)
        return step

    def step(self, actions: Any) -> S:
        """Make one move in each game, and give the next step.

        Args:
            actions: integers, as a list, an array or a tensor: [n], for each game's `player`; or
                in a `parallel_batch`, [n, seats].
        """
        self._simulator.require_deal()
        with self._lock:
            moves, step = self._moves_of(actions), self._blank_step()
            if len(self._parts) == 1:
                self._move(self._parts[0], moves, step)
            else:
                self._move_in_threads(moves, step)
        return step

    def deals(self) -> Array:
        """[n] int64: the deals that each game has finished in its present episode."""
        with self._lock:
            self._simulator.require_deal()
            return self._simulator.states["deals"].copy()

    def potential(self) -> Array:
        """[n, seats] float32: the final reward to expect from the scores alone.

        It changes only when a deal ends. In a game that is over, it is the reward.
        """
        with self._lock:
            self._simulator.require_deal()
            return self._simulator.potential(self._simulator.all).astype(np.float32)

    def select(self, rows: Any) -> Self:
        """A new batch of exact copies of some games, future shuffles included.

        Args:
            rows: numbers of games, which may repeat; or one bool a game.
        """
        self._simulator.require_deal()
        picked = np.asarray(rows)
        if picked.dtype == bool and picked.shape == (self.num_games,):
            picked = np.flatnonzero(picked)
        is_list = picked.ndim == 1 and picked.dtype.kind in "iu" and 0 < len(picked) <= MAX_GAMES
        if not (is_list and picked.min() >= 0 and picked.max() < self.num_games):
            raise InputError(
                f"select takes a list of games from 0 to {self.num_games - 1}, not {brief(rows)}"
            )
        self._require_memory(len(picked))
        other = object.__new__(type(self))
        with self._lock:
            vars(other).update(vars(self))
            other._adopt(self._simulator.select(picked))
        return other

    def _move_in_threads(self, actions: Array, step: S) -> None:
        own, *others = self._parts
        jobs = []
        try:
            for part in others:
                jobs.append(_workers(os.getpid()).submit(self._move, part, actions, step))
            self._move(own, actions, step)
        finally:
            wait(jobs)  # after a Ctrl-C too: none may still be moving when the lock is released
        for job in jobs:
            job.result()

    def _move(self, part: slice, actions: Array, step: S) -> None:
        simulator, rows = self._simulator, self._simulator.all[part]
        out = Outcomes(step.rewards[part], step.done[part], step.outcome[part])
        at_once = self._autoreset and self._is_seeded and not self._pays_deals
        simulator.advance(
            rows, actions[part], restart=at_once, skip_forced=self._skip_forced, out=out
        )
        if self._pays_deals:
            out.rewards[:] = simulator.pay(rows)
        if self._autoreset and not at_once and out.done.any():
            begin(simulator, rows[out.done])
        self._show(part, step)

    def _blank_step(self) -> S:
        if self._kept is not None:
            return self._kept
        outcomes = self._simulator.new_outcomes(self.num_games)
        step = self._step_of(self._observations.empty(), self._masks.empty(), *outcomes)
        if not self._copy:
            self._kept = step
        return step

    @abstractmethod
    def _shapes_seen(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """Those of one game's observation and mask."""

    @abstractmethod
    def _step_of(self, *arrays: Array) -> S:
        """A step, from its unset arrays: the observations, the masks and the `Outcomes`."""

    @abstractmethod
    def _moves_of(self, actions: Any) -> Array:
        """[n] int64, from what a user gave. If it raises, no game has moved."""

    @abstractmethod
    def _show(self, part: slice, step: S) -> None:
        """Write what is seen in some of the games."""


class Batch(BaseBatch[Step]):
    """What `batch()` gives: many games, each the AEC game of its own seed.

    Args:
        game: what is played.
        num_games: n.
        skip_forced: if true, a move that is the only legal one is made for you.
        settings: those of `BaseBatch`.
    """

    def __init__(
        self, game: Game, /, num_games: int, *, skip_forced: bool = False, **settings: Any
    ) -> None:
        super().__init__(game, num_games, **settings)
        self._skip_forced = checks.one_of("skip_forced", skip_forced, (True, False))

    def state(self) -> Array:
        """[n, state size] float32: each game's full-information vector."""
        with self._lock:
            return self._simulator.global_state(self._simulator.all)

    def extra(self, name: str) -> Array:
        """An input beside the vector, for each game's `player`: [n, *extra_spaces[name].shape].

        Args:
            name: "history"; in Chinchón "house"; or under `open_hands`, "hands".
        """
        [name], simulator = self._game.extras_in([name], self._options), self._simulator
        with self._lock:
            return simulator.extra(name, simulator.all, simulator.states["player"].copy())

    def _shapes_seen(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        return (self._game.observation.size,), (len(self._game.actions),)

    def _step_of(self, *arrays: Array) -> Step:
        return Step(np.empty(self.num_games, np.int64), *arrays)

    def _moves_of(self, actions: Any) -> Array:
        simulator, numbers = self._simulator, action_numbers(actions, self.num_games)
        row = None if self._may_forfeit else simulator.first_illegal(simulator.all, numbers)
        if row is not None:
            raise simulator.refusal(row, numbers[row], f" in game {row}")
        return numbers

    def _show(self, part: slice, step: Step) -> None:
        out = Observations(step.player[part], step.observation[part], step.action_mask[part])
        self._simulator.observe(self._simulator.all[part], out=out)


@cache
def _workers(process: int) -> ThreadPoolExecutor:
    """One pool a process, since a fork takes no threads along."""
    return ThreadPoolExecutor(MAX_THREADS, "chinchon_env")


def repeats(games: Batch) -> Array:
    """[n] bool: whether each game is an exact copy of the one before, as `select` can make it."""
    with games._lock:
        states, logs = games._simulator.states, games._simulator.logs
        is_alike = (states[1:] == states[:-1]) & (logs[1:] == logs[:-1]).all(1)
    return np.concatenate([[False], is_alike])


def joined(parts: Sequence[Batch]) -> Batch:
    """One batch with copies of all the games of `parts`, which have the same rules."""
    whole = object.__new__(Batch)
    vars(whole).update(vars(parts[0]))
    whole._adopt(Simulator.join([part._simulator for part in parts]))
    return whole


def simulator_of(games: BaseBatch) -> Simulator:
    """The games themselves, for a `Runner` to move."""
    return games._simulator


def bytes_a_game(
    game: Game, options: Options, observations: int, extras: Sequence[str] = ()
) -> int:
    """An estimate of one game's memory, while so many `observations` of it are held at once."""
    log = options.longest_deal * np.dtype(LOG_DTYPE).itemsize
    seen = 4 * game.observation.size + len(game.actions)
    seen += sum(game.extras_under(options)[name].low.nbytes for name in extras)
    return game.dtype.itemsize + log + observations * seen + _BYTES_OF_RESULTS
