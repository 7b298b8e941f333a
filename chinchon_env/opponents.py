"""The agents that fill the other seats, in the Gymnasium environments."""

import copy
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from .aec import CardGameEnv
from .agents import Agent, Baseline
from .errors import brief, plain, unknown
from .game import Game
from .options import Options
from .seating import Player

# An agent with a memory sits in person at one table only, though `SyncVectorEnv` offers it to
# many. This is the first taker of each object, by its id; the others play copies.
_TAKERS: "WeakValueDictionary[int, Opponent]" = WeakValueDictionary()


class Opponent:
    """One entry of `opponents`: a baseline's name, an agent, or a factory `(env, seed)`."""

    def __init__(self, given: Any, game: Game, options: Options) -> None:
        self._given, self._game, self._options = given, game, options
        self._seed: tuple[int, ...] = ()
        self._is_first_taker = _TAKERS.setdefault(id(given), self) is self
        if isinstance(given, str):
            if plain(given) not in game.bots:
                raise ValueError(
                    f"{unknown('baseline', given, game.bots)}, "
                    "or give an agent, such as one from chinchon_training.load_agent"
                )
            self._name = given
        elif _is_agent(given) or callable(given):
            self._name = getattr(given, "__name__", type(given).__name__)
        else:
            raise TypeError(
                "an opponent must be a baseline's name, an agent with an act method, "
                f"or a factory (env, seed), not {brief(given)}"
            )

    def player(self, *seed: int) -> Player:
        """The opponent, ready to be seated, with random numbers that `seed` decides."""
        self._seed = seed
        return Player(self._name, self._make)

    def _make(self, number: int) -> Agent:
        given = self._given
        seed = int(np.random.SeedSequence([*self._seed, number]).generate_state(1)[0])
        if isinstance(given, str):
            return Baseline(self._game, given, seed)
        if type(given) is Baseline:
            budget = given._budget if given.name == "search" else None
            return Baseline(self._game, given.name, seed, budget)
        if _is_agent(given):
            has_memory = callable(getattr(given, "reset", None))
            is_busy = has_memory and (number > 0 or not self._is_first_taker)
            return _reseeded(self._copy() if is_busy else given, seed)
        agent = given(CardGameEnv(self._game, **self._options.as_dict()), seed)
        if not _is_agent(agent):
            raise TypeError(f"{self._name}(env, seed) gave {brief(agent)}, which has no act method")
        return agent

    def _copy(self) -> Agent:
        try:
            return copy.deepcopy(self._given)
        except Exception as error:
            raise TypeError(
                f"{self._name} has a memory, so each seat needs its own, and it cannot be copied "
                f"({error}): give a factory (env, seed) in its place"
            ) from error


def opponents_from(given: Any, game: Game, options: Options) -> list[Opponent]:
    entries = given if isinstance(given, list | tuple) else [given]
    if not entries:
        raise ValueError("opponents is an empty list: give at least one")
    return [Opponent(entry, game, options) for entry in entries]


def _is_agent(thing: Any) -> bool:
    return callable(getattr(thing, "act", None)) and not isinstance(thing, type)


def _reseeded(agent: Agent, seed: int) -> Agent:
    """Restart the NumPy generators that are the agent's attributes."""
    for number, value in enumerate(getattr(agent, "__dict__", {}).values()):
        if isinstance(value, np.random.Generator):
            value.bit_generator.state = type(value.bit_generator)([seed, number]).state
    return agent
