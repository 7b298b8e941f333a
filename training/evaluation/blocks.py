"""A match-up's deals, in blocks. Each block has new instances of the agents, with seeds of its own,
so a result does not depend on where, when or in what order the blocks are played."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np

from chinchon_env.agents.player import AgentPlayer
from chinchon_env.envs.aec import seat_agent
from chinchon_env.records import Record
from chinchon_env.simulator import Observations, Simulator
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options

from ..seeds import derive
from .duel import AGENT, Duel, Figures, Finished, MatchUp, outcomes
from .entrants import as_played
from .ledger import Place

Array = np.ndarray
_MOST_DEALS, _FEWEST_IN_A_BATCH = 512, 4
_BATCHES, _BLOCKS = 16, 64
_ONE_AT_A_TIME = threading.RLock()
"""Only an agent with a `reset` is asked by several threads at once."""


class Fixture(NamedTuple):
    """Some deals of a match-up of isolated agents.

    Attributes:
        key: names the match-up in records.
        plays_alone: by role, whether the agent has a `reset`.
        deals: their numbers, counted from `first_episode`.
        stored: the numbers of the games that are not to be played, as they already have been.
    """

    match_up: MatchUp
    key: str
    plays_alone: Sequence[bool]
    first_episode: int
    deals: range
    stored: Array

    @property
    def is_quick(self) -> bool:
        """Whether the largest block takes only seconds, and none of its agents can fail."""
        return all(each.is_quick for each in self.match_up.sources)

    @property
    def block(self) -> int:
        """The deals in a block. Slow agents get small ones, which jobs and threads can share."""
        if self.is_quick:
            return _MOST_DEALS
        if any(self.plays_alone) or any(each.searches for each in self.match_up.sources):
            return min(ceil(len(self.deals) / _BLOCKS), _MOST_DEALS)
        return min(max(ceil(len(self.deals) / _BATCHES), _FEWEST_IN_A_BATCH), _MOST_DEALS)


class Task(NamedTuple):
    """The `games` of a fixture that one set of instances plays: those of a block, all at once; or
    if an agent plays alone, those of one replay of it, one after another. `first` is the number of
    its first game, stored or not."""

    fixture: int
    first: int
    games: Array


@dataclass
class Plan:
    """All that some `fixtures` still need, as tasks."""

    game: Game
    options: Options
    seed: int
    fixtures: Sequence[Fixture]
    recording: bool

    def __iter__(self) -> Iterator[Task]:
        for number, fixture in enumerate(self.fixtures):
            seatings, deals = fixture.match_up.seatings(self.options), fixture.deals
            lanes, block = seatings if any(fixture.plays_alone) else 1, fixture.block
            for start in deals[::block]:
                games = np.arange(start * seatings, min(start + block, deals.stop) * seatings)
                for own in games.reshape(-1, lanes).T:
                    if len(lacking := own[~np.isin(own, fixture.stored)]):
                        yield Task(number, int(own[0]), lacking)

    def play(self, task: Task) -> Iterator[tuple[int, Finished] | None]:
        """The number of the `task`'s fixture with each of its games that end; and None after each
        other turn of a slow agent, where it may be stopped."""
        fixture = self.fixtures[task.fixture]
        in_turn, seatings = any(fixture.plays_alone), fixture.match_up.seatings(self.options)
        with nullcontext() if in_turn else _ONE_AT_A_TIME:
            rows = np.zeros_like(task.games) if in_turn else task.games - task.first
            simulator = Simulator(self.game, [self.options], int(rows.max()) + 1)
            players = list(self._players(fixture, task.first, 1 if in_turn else seatings))
            seated = [each if each.plays_alone else _Locked(each) for each in players]
            duel = Duel(simulator, fixture.match_up, seated, self.seed, self.recording)  # type: ignore[arg-type]
            told: list[Figures] = [{} for _ in players]
            for batch in np.arange(len(rows)).reshape(len(rows) if in_turn else 1, -1):
                deals, replays = np.divmod(task.games[batch], seatings)
                episodes, promptly = fixture.first_episode + deals, not fixture.is_quick
                for ended in duel.play(rows[batch], episodes, replays, promptly):
                    if not len(ended):
                        yield None
                        continue
                    before, told = told, [player.figures() for player in players]
                    gains = [_gain(*each) for each in zip(before, told, strict=True)]
                    own, games = rows[batch][ended], task.games[batch][ended]
                    states = simulator.states[own]
                    yield task.fixture, self._finished(fixture, duel, own, states, games, gains)

    def _players(self, fixture: Fixture, first: int, replays: int) -> Iterator[AgentPlayer]:
        for role, source in enumerate(fixture.match_up.sources):
            seed = derive(self.seed, role, fixture.first_episode, first)
            own_replays = 0 if fixture.plays_alone[role] else replays
            yield seat_agent(source, self.game, self.options, seed, replays=own_replays)

    def _finished(
        self,
        fixture: Fixture,
        duel: Duel,
        rows: Array,
        states: Array,
        games: Array,
        gains: list[Figures],
    ) -> Finished:
        match_up, rules = fixture.match_up, self.options.as_dict()
        names = [as_played(source.name, source.details) for source in match_up.sources]
        figures, records = {int(games[0]): gains} if any(gains) else {}, []
        for row, state, game in zip(rows, states, games.tolist(), strict=True):
            if not self.recording:
                break
            deal, replay = divmod(game, match_up.seatings(self.options))
            roles, own = duel.roles[row].tolist(), figures.get(game, [])
            records.append(
                Record(
                    game=self.game.name,
                    rules=rules,
                    seed=self.seed,
                    episode=int(state["episode"]),
                    agents=[names[role] for role in roles],
                    actions=[self.game.actions[action] for action in duel.moves[row]],
                    rewards=state["rewards"][: len(roles)].tolist(),
                    scoring=Place(
                        fixture.key, match_up.seating, deal, replay, roles, own
                    )._asdict(),
                )
            )
        rewards, tallies = outcomes(states, duel.roles[rows] == AGENT, match_up.team)
        return Finished(games, rewards, tallies, figures, records)


def _gain(before: Figures, now: Figures) -> Figures:
    return {name: value - before.get(name, 0) for name, value in now.items()}


class _Locked:
    def __init__(self, player: AgentPlayer) -> None:
        self._player, self.name = player, player.name
        self.has_memory, self.is_watchful = player.has_memory, player.is_watchful

    def act(self, simulator: Simulator, rows: Array, seen: Observations) -> Array:
        with _ONE_AT_A_TIME:
            return self._player.act(simulator, rows, seen)
