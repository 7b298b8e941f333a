"""Playing some games of one match-up, on deals that are each played once for every seating."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from chinchon_env.agents.player import Player
from chinchon_env.agents.resolve import AgentSource
from chinchon_env.agents.runner import Runner
from chinchon_env.records import Record
from chinchon_env.simulator import Simulator
from chinchon_env.spec.options import Options

from ..seeds import derive

Array = np.ndarray
AGENT, OPPONENT, PARTNER = range(3)
Figures = dict[str, float]


class MatchUp(NamedTuple):
    """The `agent` takes each seat in turn, and `against` takes the other seats.

    Attributes:
        partner: takes the seats that a deal puts on the agent's team.
        team: whether the agent takes all the seats of one team, and then of the other.
    """

    agent: AgentSource
    against: AgentSource
    partner: AgentSource | None = None
    team: bool = False

    @property
    def sources(self) -> list[AgentSource]:
        """Who plays, by role."""
        return [self.agent, self.against, *filter(None, [self.partner])]

    @property
    def seating(self) -> str:
        """What a result calls the way in which the seats are given out."""
        return "team" if self.team else "partner" if self.partner else "rotation"

    def seatings(self, options: Options) -> int:
        """The games that each deal is played in."""
        return 2 if self.team else options.seats


class Finished(NamedTuple):
    """Some games of a match-up that have ended.

    Attributes:
        games: [n], their numbers. A match-up's game `deal * seatings + replay` is that replay of
            that deal.
        rewards: [n], the agent's.
        tallies: [n, columns], the agent's.
        figures: by a game's number, what each role's `figures()` have gained, if anything.
        records: one for each game, if they are wanted.
    """

    games: Array
    rewards: Array
    tallies: Array
    figures: dict[int, list[Figures]]
    records: list[Record]


def outcomes(states: Array, is_agents: Array, team: bool) -> tuple[Array, Array]:
    """The rewards [n] and tallies [n, columns] of the seats `is_agents` [n, seats] of `states`.

    A `team`'s reward is its total over two seats, also for a team of one or three, so that what one
    team wins the other loses.
    """
    seats = is_agents.shape[1]
    rewards = (states["rewards"][:, :seats] * is_agents).sum(1) / (1 + team)
    return rewards, (states["tally"][:, :seats] * is_agents[:, :, None]).sum(1)


class Duel:
    """Plays a `match_up` in a `simulator`, with its `players` by role, on the deals of `seed`.

    Attributes:
        roles: [rows, seats], who plays each seat.
        moves: by row, the actions so far, if it is `recording`.
    """

    def __init__(
        self,
        simulator: Simulator,
        match_up: MatchUp,
        players: list[Player],
        seed: int,
        recording: bool,
    ) -> None:
        self._simulator, self._match_up, self._seed = simulator, match_up, seed
        self._runner = Runner(simulator, players, self._note if recording else None)
        self.roles, self.moves = self._runner.lineup, dict[int, list[int]]()

    def play(self, rows: Array, episodes: Array, replays: Array, promptly: bool) -> Iterator[Array]:
        """Play those `replays` of those `episodes` in `rows`, and give the places in `rows` of the
        games that have ended: all at the end, or if `promptly`, after each turn."""
        states, is_told = self._simulator.states, np.zeros(len(rows), bool)
        self._simulator.start(rows, self._seed, episodes)
        self.roles[rows] = self._roles(states[rows], self._seatings(episodes, replays))
        self.moves = {row: [] for row in rows.tolist()}
        for _ in self._runner.turns(rows):
            if promptly:
                ended = np.flatnonzero(states["over"][rows].astype(bool) & ~is_told)
                is_told[ended] = True
                yield ended
        yield np.flatnonzero(~is_told)

    def _note(self, rows: Array, actions: Array) -> None:
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            self.moves[row].append(action)

    def _seatings(self, episodes: Array, replays: Array) -> Array:
        """With a partner, each deal's seatings begin at a random one. Otherwise an instance would
        always find the agent in the same seat, and so could learn who is on its team."""
        if not self._match_up.partner:
            return replays
        (deals, which), seats = np.unique(episodes, return_inverse=True), self._simulator.seats
        shifts = np.array([derive(self._seed, 3, episode) % seats for episode in deals.tolist()])
        return (replays + shifts[which]) % seats

    def _roles(self, states: Array, seatings: Array) -> Array:
        """[games, seats]: who plays each seat."""
        is_own_seat = seatings[:, None] == np.arange(self._simulator.seats)
        teams_of = self._simulator.game.teams
        if teams_of is None or self._match_up.seating == "rotation":
            return np.where(is_own_seat, AGENT, OPPONENT)
        teams = teams_of(states)
        if self._match_up.team:
            return np.where(teams == (seatings == 0)[:, None], AGENT, OPPONENT)
        is_on_own_team = teams == teams[is_own_seat][:, None]
        return np.select([is_own_seat, is_on_own_team], [AGENT, PARTNER], OPPONENT)
