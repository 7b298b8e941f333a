"""Playing one match-up, on deals that are each played once for every seating."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from chinchon_env.agents.resolve import AgentSource
from chinchon_env.agents.runner import Runner
from chinchon_env.envs.aec import seat_agent
from chinchon_env.records import Record
from chinchon_env.simulator import Simulator
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options

from ..seeds import derive
from .entrants import as_played

Array = np.ndarray
_DEALS_AT_ONCE = 512
AGENT, OPPONENT, PARTNER = range(3)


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

    def seatings(self, options: Options) -> int:
        """The games that each deal is played in."""
        return 2 if self.team else options.seats


class Played(NamedTuple):
    """Some deals: the agent's `rewards` [deals, seatings], and its `tallies` [deals, columns]."""

    rewards: Array
    tallies: Array
    records: list[Record]


class Duel:
    """Plays a `match_up` of isolated agents, on the episodes of `seed` from `first_episode` on."""

    def __init__(
        self,
        game: Game,
        options: Options,
        match_up: MatchUp,
        seed: int,
        first_episode: int,
        recording: bool = False,
    ) -> None:
        self._game, self._options, self._match_up, self._seed = game, options, match_up, seed
        self._episode, self._seatings = first_episode, match_up.seatings(options)
        self._rng = np.random.default_rng(derive(seed, 3))
        players = [
            seat_agent(source, game, options, derive(seed, role), replays=self._seatings)
            for role, source in enumerate(match_up.sources)
        ]
        # An agent with a `reset` may be dear to make, so it plays one deal at a time.
        self._at_once = 1 if any(player.plays_alone for player in players) else _DEALS_AT_ONCE
        self._simulator = Simulator(game, [options], self._at_once * self._seatings)
        self._moves: list[tuple[Array, Array]] = []
        on_move = (lambda *move: self._moves.append(move)) if recording else None
        self._runner = Runner(self._simulator, players, on_move)

    def play(self, deals: int) -> Iterator[Played]:
        """So many more `deals`, a batch at a time. Ctrl-C drops the whole batch in hand: its games
        that had ended are the short ones, and no fair sample."""
        for done in range(0, deals, self._at_once):
            yield self._play_batch(min(self._at_once, deals - done))

    def _play_batch(self, deals: int) -> Played:
        simulator, seats, seatings = self._simulator, self._options.seats, self._seatings
        rows = simulator.all[: deals * seatings]
        deal, replay = np.divmod(rows, seatings)
        # With a partner, each deal's seatings begin at a random one. Otherwise an instance would
        # always find the agent in the same seat, and so could learn who is on its team.
        shifts = self._rng.integers(seatings if self._match_up.partner else 1, size=deals)
        simulator.start(rows, self._seed, self._episode + deal)
        roles = self._roles(simulator.states[rows], (replay + shifts[deal]) % seatings)
        self._runner.lineup[rows], self._moves = roles, []
        self._runner.play(rows)
        self._episode += deals

        states, is_agents = simulator.states[rows], roles == AGENT
        # A team's reward is its total over two seats, also for a team of one or three, so
        # that what one team wins the other loses.
        rewards = (states["rewards"][:, :seats] * is_agents).sum(1) / (1 + self._match_up.team)
        tallies = (states["tally"][:, :seats] * is_agents[:, :, None]).sum(1)
        records = list(self._records(states, roles)) if self._moves else []
        return Played(
            rewards.reshape(deals, -1), tallies.reshape(deals, seatings, -1).sum(1), records
        )

    def _roles(self, states: Array, seatings: Array) -> Array:
        """[games, seats]: who plays each seat."""
        is_own_seat = seatings[:, None] == np.arange(self._options.seats)
        if self._game.teams is None or not (self._match_up.team or self._match_up.partner):
            return np.where(is_own_seat, AGENT, OPPONENT)
        teams = self._game.teams(states)
        if self._match_up.team:
            return np.where(teams == (seatings == 0)[:, None], AGENT, OPPONENT)
        is_on_own_team = teams == teams[is_own_seat][:, None]
        return np.select([is_own_seat, is_on_own_team], [AGENT, PARTNER], OPPONENT)

    def _records(self, states: Array, roles: Array) -> Iterator[Record]:
        names = [as_played(source.name, source.details) for source in self._match_up.sources]
        rows, actions = map(np.concatenate, zip(*self._moves, strict=True))
        by_game = np.split(actions[rows.argsort(kind="stable")], np.bincount(rows).cumsum()[:-1])
        for state, seats, played in zip(states, roles, by_game, strict=True):
            yield Record(
                game=self._game.name,
                rules=self._options.as_dict(),
                seed=self._seed,
                episode=int(state["episode"]),
                agents=[names[role] for role in seats],
                actions=[self._game.actions[action] for action in played],
                rewards=state["rewards"][: len(seats)].tolist(),
            )
