"""The compiled baselines as agents."""

import threading
from collections.abc import Mapping
from typing import Any

import numpy as np

from chinchon_env.core.bots import PAUSED, PROGRESS, REFUSED
from chinchon_env.errors import InputError, plain, unknown
from chinchon_env.spec import checks
from chinchon_env.spec.game import Game
from chinchon_env.spec.info import game_of
from chinchon_env.spec.options import Options

from .protocol import Agent, as_rows, no_legal_action

Array = np.ndarray
MAX_BUDGET = 1_000_000


def make_agent(name: str, env: Any, seed: int | None = 0, *, budget: int | None = None) -> Agent:
    """A baseline, which plays from observations alone. Threads may share it.

    Args:
        name: `random`, `greedy`, `expert` or `search`.
        env: any environment of the game. Its rules stand in for the extra `house` where an
            input has none.
        seed: of the agent's own random numbers; None takes one from the system.
        budget: the number of deals that `search` samples for a decision.

    Returns:
        An agent whose `act(obs)` gives an int for one row, and [n] int64 for n.
    """
    game, options = game_of(env)
    return Baseline(game, name, seed, budget, options=options)


class Baseline:
    """One of `game.bots` as an agent. `make_agent` gives the arguments."""

    stateless = True

    def __init__(
        self,
        game: Game,
        name: str,
        seed: int | None,
        budget: int | None = None,
        *,
        options: Options | None = None,
    ) -> None:
        if not isinstance(name, str) or plain(name) not in game.bots:
            raise InputError(unknown("baseline", name, game.bots))
        self.name, self.budget = plain(name), budget
        self.game, self.options = game, options or game.options()
        self.extras = ("house",) if game.house and self.name != "random" else ()
        if budget is not None and self.name != "search":
            raise InputError(f"only search takes a budget, not {self.name}")
        if budget is None:
            budget = game.search.budget if game.search else 1
        self._budget = checks.whole("budget", budget, 1, MAX_BUDGET)
        self._spare, self._lock = np.zeros(3, game.dtype), threading.Lock()
        seeds = np.random.SeedSequence(checks.seed_or_entropy(seed))
        self._spare["rng"] = seeds.generate_state(1, np.uint64)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_lock": None}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        vars(self).update(saved)
        self._spare, self._lock = self._spare.astype(self.game.dtype), threading.Lock()

    def act(self, obs: Mapping[str, Any]) -> Any:
        """Choose a legal action.

        Args:
            obs: `observation`, `action_mask` and perhaps `house`, of one row or n.

        Returns:
            An int for one row, and [n] int64 for n.
        """
        vectors, masks, single = as_rows(self.game, obs)
        if self.extras:
            house = self.game.house_in(obs, self.options, vectors)
        else:
            house = np.empty((len(masks), 0), np.float32)
        actions, progress = np.empty(len(masks), np.int64), np.zeros(1, PROGRESS)
        bot, status = self.game.bots[self.name], PAUSED
        with self._lock:
            while status == PAUSED:
                status = bot(self._spare, progress, vectors, house, masks, self._budget, actions)
        if status == REFUSED:
            raise refusal(self.game, int(progress["row"][0]), vectors, house, masks)
        return int(actions[0]) if single else actions


def refusal(game: Game, row: int, vectors: Array, house: Array, masks: Array) -> InputError:
    """The error for a row that a game's `reader` has refused."""
    if not masks[row].any():
        return no_legal_action(row)
    for name, numbers in (("observation", vectors), ("house", house)):
        if not np.isfinite(numbers[row]).all():
            return InputError(f"the {name} in row {row} is not finite: it holds NaN or infinity")
    return InputError(f"row {row} is not what a {game.name} seat sees when it is to act")
