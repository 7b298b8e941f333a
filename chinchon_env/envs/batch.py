"""Many games stepped together, in compiled code."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from chinchon_env.errors import IllegalActionError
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
    """One row a game. Where a game is `done`, the first three show its next episode."""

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
        **rules: Any,
    ) -> None:
        options = game.options.of(rules)
        super().__init__(game, options)
        self.num_games = checks.whole("num_games", num_games, 1, MAX_GAMES)
        self.num_players = options.seats
        threads = checks.whole("threads", threads, 1, MAX_THREADS)
        self._copy = checks.one_of("copy", copy, (True, False))
        self._may_forfeit = checks.one_of("illegal", illegal, ("raise", "forfeit")) == "forfeit"
        self._simulator = Simulator(game, [options], self.num_games)
        parts = max(1, min(threads, self.num_games // _GAMES_WORTH_A_THREAD))
        edges = [self.num_games * part // parts for part in range(parts + 1)]
        self._parts = [slice(*ends) for ends in pairwise(edges)]
        self._observations = Recycler((self.num_games, game.observation.size), np.float32)
        self._masks = Recycler((self.num_games, len(game.actions)), np.int8)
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
        step = self._blank_step()
        simulator.observe(simulator.all, out=Observations(*step[:3]))
        for nothing_yet in step[3:]:
            nothing_yet.fill(0)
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

    def _move(self, part: slice, actions: Array, step: Step) -> None:
        rows, out = self._simulator.all[part], [array[part] for array in step]
        self._simulator.advance(rows, actions[part], restart=True, out=Result(*out[3:]))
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
