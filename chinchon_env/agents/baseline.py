"""The compiled baselines as agents."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from chinchon_env.errors import plain, unknown
from chinchon_env.spec import checks
from chinchon_env.spec.game import Game
from chinchon_env.spec.info import game_of

from .protocol import Agent, as_rows, no_legal_action

MAX_BUDGET = 1_000_000


def make_agent(name: str, env: Any, seed: int | None = 0, *, budget: int | None = None) -> Agent:
    """The baseline `random`, `greedy`, `expert` or `search` for the game of `env`.

    `budget` is the number of deals that `search` samples for a decision.
    """
    return Baseline(game_of(env)[0], name, seed, budget)


class Baseline:
    def __init__(self, game: Game, name: str, seed: int | None, budget: int | None = None) -> None:
        if not isinstance(name, str) or plain(name) not in game.bots:
            raise ValueError(unknown("baseline", name, game.bots))
        self.name, self.budget, self._game = plain(name), budget, game
        if budget is not None and self.name != "search":
            raise ValueError(f"only search takes a budget, not {self.name}")
        if budget is None:
            budget = game.search.budget if game.search else 1
        self._budget = checks.whole("budget", budget, 1, MAX_BUDGET)
        self._spare = np.zeros(3, game.dtype)
        seeds = np.random.SeedSequence(checks.seed_or_entropy(seed))
        self._spare["rng"] = seeds.generate_state(1, np.uint64)

    def act(self, obs: Mapping[str, Any]) -> Any:
        observations, masks, single = as_rows(self._game, obs)
        actions = np.empty(len(masks), np.int64)
        bot = self._game.bots[self.name]
        row = bot(self._spare, observations, masks, self._budget, actions)
        if row >= 0 and not masks[row].any():
            raise no_legal_action(row)
        if row >= 0:
            raise ValueError(
                f"row {row} is not what a {self._game.name} seat sees when it is to act"
            )
        return int(actions[0]) if single else actions
