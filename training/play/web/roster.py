"""The agents that a visitor may choose, and how long each may take over a decision."""

import threading
import time
from collections import deque
from contextlib import nullcontext
from importlib.util import find_spec

import numpy as np

from chinchon_env.agents.player import AgentPlayer
from chinchon_env.agents.spec import BUILT_IN, AgentSpec
from chinchon_env.envs.aec import seat_agent
from chinchon_env.errors import InputError, unknown
from chinchon_env.simulator import Simulator
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options

from ...agents import shipped_for, source_of, spec_of
from ...evaluation.entrants import Entrant, as_played, entrant_of
from ...seeds import MONITORING

_REMEMBERED, _MARGIN, _LEAST_SECONDS = 100, 1.5, 0.01


class Opponent:
    """One agent, at any number of tables. Only one that plays alone is asked by several at once."""

    def __init__(self, entrant: Entrant, game: Game, options: Options) -> None:
        self.source, self._game = entrant.source, game
        self.name = as_played(self.source.name, self.source.details)
        self._lock = nullcontext() if entrant.plays_alone else threading.Lock()
        self._seconds = deque[float](maxlen=_REMEMBERED)
        simulator, player = Simulator(game, [options], 1), self.seated(options, 0)
        for _ in range(2):
            self._seconds.clear()  # the first decision may have had to compile
            simulator.start(simulator.all, 0, MONITORING - 1)
            self.choice(player, simulator)

    def seated(self, options: Options, seed: int) -> AgentPlayer:
        return seat_agent(self.source, self._game, options, seed)

    def choice(self, player: AgentPlayer, simulator: Simulator) -> int:
        """The action of one of its `player`s, who is to act at the `simulator`'s one table."""
        began, rows = time.monotonic(), simulator.all
        with self._lock:
            actions: np.ndarray = player.act(simulator, rows, simulator.observe(rows))
        self._seconds.append(time.monotonic() - began)
        return int(actions[0])

    @property
    def allowance(self) -> float:
        """Seconds that its next decision is unlikely to exceed. One stall does not count."""
        seconds = sorted(self._seconds.copy())
        return max(_MARGIN * seconds[int(0.95 * (len(seconds) - 1))], _LEAST_SECONDS)


class Roster:
    """A game's built-in agents, which are loaded when first chosen, and any that a command names.

    A visitor chooses by one of `names`, and so can name no file or module.
    """

    def __init__(self, game: Game, options: Options) -> None:
        self._game, self._options, self._lock = game, options, threading.Lock()
        self.has_pretrained = bool(shipped_for(game) and find_spec("torch"))
        self._built_in = [*game.bots, *["pretrained"] * self.has_pretrained]
        self._agents: dict[str, Opponent | AgentSpec] = {
            name: spec_of(BUILT_IN + name) for name in self._built_in
        }

    @property
    def names(self) -> list[str]:
        return list(self._agents)

    def add(self, spec: AgentSpec) -> str:
        """Load an agent now, and give the name by which it is chosen."""
        opponent = self._loaded(spec)
        if spec.kind in ("baseline", "pretrained") and spec.name in self._built_in:
            name = spec.name
        elif (name := opponent.name) in self._built_in:
            name += " (yours)"
        self._agents[name] = opponent
        return name

    def find(self, name: object) -> Opponent:
        if not isinstance(name, str) or name not in self._agents:
            raise InputError(unknown("opponent", name, self._agents))
        if isinstance(found := self._agents[name], AgentSpec):
            with self._lock:
                if isinstance(found := self._agents[name], AgentSpec):
                    found = self._agents[name] = self._loaded(found)
        return found

    def _loaded(self, spec: AgentSpec) -> Opponent:
        entrant = entrant_of(source_of(spec, self._game), self._game, self._options)
        return Opponent(entrant, self._game, self._options)
