"""Playing the games of a data set, in blocks that do not depend on the number of jobs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from chinchon_env.agents.baseline import Baseline
from chinchon_env.agents.player import AgentPlayer
from chinchon_env.agents.protocol import is_stateless
from chinchon_env.agents.runner import Runner
from chinchon_env.envs.aec import seat_agent
from chinchon_env.records import Record
from chinchon_env.simulator import Observations, Simulator
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options

from ..evaluation.entrants import Entrant, as_played
from ..policy import BasePolicy
from ..seeds import DATA_SETS, derive

Array = np.ndarray
_BLOCK, _SLOW_BLOCK = 1_024, 4


class Played(NamedTuple):
    """A game's `record`, and with what `probabilities` its moves were chosen: NaN if unknown."""

    record: Record
    probabilities: Array | None = None


@dataclass
class Schedule:
    """So many `games`, in which each seat is played by the entrant that `lineup` gives it."""

    game: Game
    options: Options
    entrants: Sequence[Entrant]
    lineup: Sequence[int]
    seed: int
    games: int

    @property
    def names(self) -> list[str]:
        """Of the agents, by seat."""
        sources = (self.entrants[index].source for index in self.lineup)
        return [as_played(source.name, source.details) for source in sources]

    def __iter__(self) -> Iterator[range]:
        is_slow = any(each.plays_alone or each.source.searches for each in self.entrants)
        numbers, size = range(self.games), _SLOW_BLOCK if is_slow else _BLOCK
        return (numbers[first : first + size] for first in numbers[::size])

    def play(self, block: range) -> Iterator[tuple[int, list[Played]] | None]:
        """The number of the `block`'s first game, with all its games."""
        simulator = Simulator(self.game, [self.options], len(block))
        chances, turns = np.full(len(block), np.nan), list[tuple[Array, Array, Array]]()

        def note(rows: Array, actions: Array) -> None:
            turns.append((rows, actions, chances[rows]))
            chances[rows] = np.nan

        players = [_Noting(player, chances) for player in self._players(block.start)]
        runner = Runner(simulator, players, note)
        runner.lineup[:] = self.lineup
        simulator.start(simulator.all, self.seed, DATA_SETS + np.array(block))
        yield from runner.turns(simulator.all)

        rows, actions, probabilities = map(np.concatenate, zip(*turns, strict=True))
        by_game = np.split(rows.argsort(kind="stable"), np.bincount(rows).cumsum()[:-1])
        rules, names = self.options.as_dict(), self.names
        played = []
        for state, own in zip(simulator.states, by_game, strict=True):
            moves = [self.game.actions[action] for action in actions[own].tolist()]
            episode, rewards = int(state["episode"]), state["rewards"][: len(names)].tolist()
            record = Record(self.game.name, rules, self.seed, episode, names, moves, rewards)
            played.append(Played(record, probabilities[own]))
        yield block.start, played

    def _players(self, first: int) -> Iterator[AgentPlayer]:
        """An agent that may keep something gets an instance for each seat."""
        for index, (source, _, plays_alone) in enumerate(self.entrants):
            seed = derive(self.seed, index, DATA_SETS, first)
            yield seat_agent(source, self.game, self.options, seed, replays=int(not plays_alone))


class _Noting:
    """A player that writes the probability of its move into `chances`, where that is known."""

    def __init__(self, player: AgentPlayer, chances: Array) -> None:
        self._player, self._chances, self.name = player, chances, player.name
        self.has_memory, self.is_watchful = player.has_memory, player.is_watchful

    def act(self, simulator: Simulator, rows: Array, seen: Observations) -> Array:
        player, agent = self._player, self._player.agent
        if isinstance(agent, BasePolicy) and is_stateless(agent):
            actions, self._chances[rows] = agent.choose(player.inputs(simulator, rows, seen))
            return actions
        if type(agent) is Baseline and agent.name != "search":
            self._chances[rows] = 1 / seen.action_mask.sum(1) if agent.name == "random" else 1
        return player.act(simulator, rows, seen)
