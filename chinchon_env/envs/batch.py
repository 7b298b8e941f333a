"""Many games stepped together, in compiled code."""

import copy as copying
import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from chinchon_env.errors import IllegalActionError, brief
from chinchon_env.simulator import Observations, Result, Simulator
from chinchon_env.spec import checks
from chinchon_env.spec.game import Game
from chinchon_env.spec.info import GameInfo

from .recycling import Recycler

Array = np.ndarray
MAX_GAMES = 2**20
MAX_THREADS = 256
_GAMES_WORTH_A_THREAD = 256


class Step(NamedTuple):
    """One row a game. With autoreset, the first three show a `done` game's next episode."""

    player: Array
    observation: Array
    action_mask: Array
    rewards: Array
    done: Array
    outcome: Array


class Batch(GameInfo):
    """Game `i` after `reset(seed=s)` is the AEC game after `reset(seed=s + i)`."""

    def __init__(
        self,
        game: Game,
        /,
        num_games: int,
        *,
        threads: int = 1,
        copy: bool = True,
        illegal: str = "raise",
        skip_forced: bool = False,
        autoreset: bool = True,
        **rules: Any,
    ) -> None:
        options = game.options.of(rules)
        super().__init__(game, options)
        self.num_players = options.seats
        self._threads = checks.whole("threads", threads, 1, MAX_THREADS)
        self._copy = checks.one_of("copy", copy, (True, False))
        self._may_forfeit = checks.one_of("illegal", illegal, ("raise", "forfeit")) == "forfeit"
        self._skip_forced = checks.one_of("skip_forced", skip_forced, (True, False))
        self._autoreset = checks.one_of("autoreset", autoreset, (True, False))
        self._adopt(Simulator(game, [options], checks.whole("num_games", num_games, 1, MAX_GAMES)))

    def _adopt(self, simulator: Simulator) -> None:
        self._simulator, self.num_games = simulator, len(simulator.all)
        parts = max(1, min(self._threads, self.num_games // _GAMES_WORTH_A_THREAD))
        edges = [self.num_games * part // parts for part in range(parts + 1)]
        self._parts = [slice(*ends) for ends in pairwise(edges)]
        self._observations = Recycler((self.num_games, self._game.observation.size), np.float32)
        self._masks = Recycler((self.num_games, len(self._game.actions)), np.int8)
        self._kept: Step | None = None

    def __len__(self) -> int:
        return self.num_games

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_kept": None}

    def reset(self, seed: Any = None) -> Step:
        """Begin every game's next episode, or the first of a seed, or of one seed a game."""
        simulator = self._simulator
        if seed is None and simulator.is_dealt:
            simulator.start_next(simulator.all)
        else:
            simulator.start(simulator.all, seeds_for(seed, self.num_games), 0)
        return self.observe()

    def observe(self) -> Step:
        """The present position again. Nothing moves, so only a game that stays over is `done`."""
        simulator, step = self._simulator, self._blank_step()
        simulator.observe(simulator.all, out=Observations(*step[:3]))
        step.done[:] = simulator.states["over"]
        for name, out in (("rewards", step.rewards), ("outcome", step.outcome)):
            out[:] = np.where(step.done[:, None], simulator.states[name][:, : simulator.seats], 0)
        return step

    def step(self, actions: Any) -> Step:
        """Make one move in each game, for its `player`."""
        self._simulator.require_deal()
        simulator, numbers = self._simulator, action_numbers(actions, self.num_games)
        if (
            not self._may_forfeit
            and (row := simulator.first_illegal(simulator.all, numbers)) is not None
        ):
            raise simulator.refusal(row, np.asarray(actions)[row], f" in game {row}")
        step = self._blank_step()
        own, *others = self._parts
        jobs = [_workers(os.getpid()).submit(self._move, part, numbers, step) for part in others]
        self._move(own, numbers, step)
        for job in jobs:
            job.result()
        return step

    def state(self) -> Array:
        """Each game's full-information vector."""
        return self._simulator.global_state(self._simulator.all)

    def extra(self, name: str) -> Array:
        """The extra `history` or `house` of each game's `player`, one row a game."""
        [name], simulator = self._game.extras_in([name]), self._simulator
        return simulator.extra(name, simulator.all, simulator.states["player"].copy())

    def deals(self) -> Array:
        """[n] int64: the deals that each game has finished in its present episode."""
        self._simulator.require_deal()
        return self._simulator.states["deals"].copy()

    def potential(self) -> Array:
        """[n, seats] float32: the final reward to expect from the scores alone.

        It changes only when a deal ends. In a game that is over, it is the reward.
        """
        self._simulator.require_deal()
        return self._simulator.potential(self._simulator.all).astype(np.float32)

    def select(self, rows: Any) -> Self:
        """A new batch of exact copies of the games `rows`, future shuffles included.

        Args:
            rows: numbers of games, which may repeat; or one bool a game.
        """
        self._simulator.require_deal()
        picked = np.asarray(rows)
        if picked.dtype == bool and picked.shape == (self.num_games,):
            picked = np.flatnonzero(picked)
        is_list = picked.ndim == 1 and picked.dtype.kind in "iu" and 0 < len(picked) <= MAX_GAMES
        if not (is_list and picked.min() >= 0 and picked.max() < self.num_games):
            raise ValueError(
                f"select takes a list of games from 0 to {self.num_games - 1}, not {brief(rows)}"
            )
        other = copying.copy(self)
        other._adopt(self._simulator.select(picked))
        return other

    def _move(self, part: slice, actions: Array, step: Step) -> None:
        rows, out = self._simulator.all[part], [array[part] for array in step]
        self._simulator.advance(
            rows,
            actions[part],
            restart=self._autoreset,
            skip_forced=self._skip_forced,
            out=Result(*out[3:]),
        )
        self._simulator.observe(rows, out=Observations(*out[:3]))

    def _blank_step(self) -> Step:
        if self._kept is not None:
            return self._kept
        seen = np.empty(self.num_games, np.int64), self._observations.empty(), self._masks.empty()
        step = Step(*seen, *self._simulator.new_result(self.num_games))
        if not self._copy:
            self._kept = step
        return step


@cache
def _workers(process: int) -> ThreadPoolExecutor:
    """One pool a process, since a fork takes no threads along."""
    return ThreadPoolExecutor(MAX_THREADS, "chinchon_env")


def seeds_for(seed: Any, count: int) -> Array:
    """One seed a game: those given, or consecutive ones from `seed`, modulo 2**64."""
    if isinstance(seed, list | tuple | range) or np.ndim(seed) > 0:
        given = list(seed) if isinstance(seed, range) else seed
        return np.array(checks.wholes("seed", given, count, 0, checks.MAX_SEED), np.uint64)
    return np.arange(count, dtype=np.uint64) + np.uint64(checks.seed_or_entropy(seed))


def action_numbers(actions: Any, count: int) -> Array:
    """One action a game, in the one array type that the kernels take."""
    given = np.asarray(actions)
    if given.shape != (count,) or given.dtype.kind not in "iu":
        raise IllegalActionError(
            f"actions must be {count} integers, one a game, "
            f"not an array of {given.dtype} with shape {given.shape}"
        )
    return given.astype(np.int64)
