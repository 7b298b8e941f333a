"""One agent against another, on deals that are each played once for every seating."""

from collections.abc import Callable, Iterator
from math import ceil, sqrt
from typing import Any

import numpy as np

from chinchon_env.agents.resolve import AgentSource
from chinchon_env.agents.runner import Runner
from chinchon_env.errors import InputError
from chinchon_env.records import Record
from chinchon_env.simulator import Simulator
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options

from ..seeds import EVALUATION, derive
from .common import uninterrupted
from .seating import seat_fairly
from .statistics import Ratio, Statistic

Array = np.ndarray
_DEALS_AT_ONCE = 512
AGENT, OPPONENT, PARTNER = range(3)


class Duel:
    """The agent takes each seat in turn, or each team, and `against` takes the other seats.

    All the seatings of a deal together are one sample, since they share its luck.

    Args:
        game: the game.
        options: its rules.
        agent: the one that is scored.
        against: its opponent.
        seed: of the deals, and of the agents' choices.
        team: whether the agent takes all the seats of one team, and then of the other.
        partner: who takes the seats that a deal puts on the agent's team.
        first_episode: the number of the first deal.
        record: is given each game's record.
        tick: is given each number of games finished.
    """

    def __init__(
        self,
        game: Game,
        options: Options,
        agent: AgentSource,
        against: AgentSource,
        seed: int,
        *,
        team: bool = False,
        partner: AgentSource | None = None,
        first_episode: int = EVALUATION,
        record: Callable[[Record], None] | None = None,
        tick: Callable[[int], Any] = lambda games: None,
    ) -> None:
        require_teams(game, team, partner is not None)
        self._game, self._options, self._seed = game, options, seed
        self._is_team, self._has_partner = team, partner is not None
        self._first_episode, self._record, self._tick = first_episode, record, tick
        self._rng = np.random.default_rng(derive(seed, 3))
        self.seatings = 2 if team else options.seats
        self._replays = np.zeros(_DEALS_AT_ONCE * self.seatings, np.int64)
        seated = [
            seat_fairly(source, game, options, derive(seed, role), self._replays)
            for role, source in enumerate(filter(None, (agent, against, partner)))
        ]
        self._players = [player for player, _ in seated]
        # An agent with a `reset` may be dear to make, so it plays one game at a time.
        is_slow = any(plays_alone for _, plays_alone in seated)
        self._simulator = Simulator(game, [options], 1 if is_slow else len(self._replays))
        self._runner = Runner(self._simulator, self._players, skip_forced=False)

        self.deals = 0
        low, high = options.reward_bounds
        self.reward = Ratio(min(low, -high), max(high, -low)) if team else Ratio(low, high)
        self.wins, self.draws = Ratio(0, 1), Ratio(0, 1)
        self.figures = {each.name: Statistic(*each.bounds_under(options)) for each in game.figures}
        self._by_game = Ratio()

    def deals_for(self, games: int) -> int:
        """The deals that hold so many `games`; at least two, which an interval needs."""
        return max(ceil(games / self.seatings), 2)

    def play(self, deals: int, samples: Callable[[Array], Any] = lambda rewards: None) -> None:
        """Play so many more `deals`. `samples` is shown each deal's reward, in order.

        Deals are played in batches, and Ctrl-C drops the whole batch in hand: its games that had
        ended are the short ones, and no fair sample.
        """
        at_once = max(len(self._simulator.all) // self.seatings, 1)
        for done in range(0, deals, at_once):
            rewards, tallies = self._play_deals(min(at_once, deals - done))
            with uninterrupted():
                samples(self._score(rewards, tallies))

    def result(self) -> dict[str, Any]:
        """The scores so far, as an entry of `evaluate`'s `results`. It needs two deals."""

        def estimate(ratio: Ratio) -> dict[str, Any]:
            value = ratio.value if ratio.samples else None
            return {"value": value, "ci95": list(ratio.interval()) if ratio.samples > 1 else None}

        paired = self.reward.variance * self.seatings
        return {
            "against": self._players[OPPONENT].name,
            "games": self.deals * self.seatings,
            "deals": self.deals,
            "mean_reward": self.reward.value,
            "ci95": list(self.reward.interval()),
            "win_rate": self.wins.value,
            "win_rate_ci95": list(self.wins.interval()),
            "draw_rate": self.draws.value,
            "rotation_gain": self._by_game.variance / paired if paired > 1e-12 else None,
            "figures": {name: estimate(ratio) for name, ratio in self.figures.items()},
        }

    def _play_deals(self, deals: int) -> tuple[Array, Array]:
        """The agent's rewards, [deals, seatings], and its tallies, [deals, columns]."""
        games = np.arange(deals * self.seatings)
        # With a partner, each deal's seatings begin at a random one. Otherwise an instance would
        # always find the agent in the same seat, and so could learn who is on its team.
        shifts = self._rng.integers(self.seatings if self._has_partner else 1, size=deals)
        deal, replay = np.divmod(games, self.seatings)
        plan = np.stack([self.deals + deal, replay, (replay + shifts[deal]) % self.seatings], 1)
        parts = np.array_split(plan, ceil(len(games) / len(self._simulator.all)))
        played = [self._play_games(*part.T) for part in parts]
        rewards, tallies = map(np.concatenate, zip(*played, strict=True))
        return rewards.reshape(deals, -1), tallies.reshape(deals, self.seatings, -1).sum(1)

    def _play_games(self, deals: Array, replays: Array, seatings: Array) -> tuple[Array, Array]:
        """The agent's reward and tallies in each game."""
        simulator, seats = self._simulator, self._options.seats
        rows = simulator.all[: len(deals)]
        simulator.start(rows, self._seed, self._first_episode + deals)
        self._replays[rows] = replays
        self._runner.lineup[rows] = roles = self._roles(simulator.states[rows], seatings)
        moves = [move for move in self._runner.play(rows) if self._record]
        self._tick(len(rows))

        states, is_agents = simulator.states[rows], roles == AGENT
        if self._record:
            for record in self._records(states, roles, moves):
                self._record(record)
        # A team's reward is its total over two seats, also for a team of one or three, so
        # that what one team wins the other loses.
        rewards = (states["rewards"][:, :seats] * is_agents).sum(1) / (2 if self._is_team else 1)
        return rewards, (states["tally"][:, :seats] * is_agents[:, :, None]).sum(1)

    def _roles(self, states: Array, seatings: Array) -> Array:
        """[games, seats]: who plays each seat."""
        is_own_seat = seatings[:, None] == np.arange(self._options.seats)
        if self._game.teams is None or not (self._is_team or self._has_partner):
            return np.where(is_own_seat, AGENT, OPPONENT)
        teams = self._game.teams(states)
        if self._is_team:
            return np.where(teams == (seatings == 0)[:, None], AGENT, OPPONENT)
        is_on_own_team = teams == teams[is_own_seat][:, None]
        return np.select([is_own_seat, is_on_own_team], [AGENT, PARTNER], OPPONENT)

    def _score(self, rewards: Array, tallies: Array) -> Array:
        """Count some deals, and give the reward of each."""
        by_deal = rewards.mean(1).round(12)  # so that what cancels is 0
        self.deals += len(by_deal)
        self._by_game.add(rewards.ravel())
        self.reward.add(by_deal)
        self.reward.scale = sqrt(self._by_game.variance + self._by_game.value**2) or 1.0
        self.wins.add((rewards > 0).mean(1))
        self.draws.add((rewards == 0).mean(1))
        for figure in self._game.figures:
            self.figures[figure.name].add(tallies[:, figure.total], tallies[:, figure.per])
        return by_deal

    def _records(self, states: Array, roles: Array, moves: list[Any]) -> Iterator[Record]:
        rows, actions = map(np.concatenate, zip(*moves, strict=True))
        by_game = np.split(actions[rows.argsort(kind="stable")], np.bincount(rows).cumsum()[:-1])
        for state, seats, played in zip(states, roles, by_game, strict=True):
            yield Record(
                game=self._game.name,
                rules=self._options.as_dict(),
                seed=self._seed,
                episode=int(state["episode"]),
                agents=[self._players[role].name for role in seats],
                actions=[self._game.actions[action] for action in played],
                rewards=state["rewards"][: len(seats)].tolist(),
            )


def require_teams(game: Game, team: bool, has_partner: bool) -> None:
    """Refuse to seat a `team` or a partner where `game` has no teams, and to seat both."""
    if (team or has_partner) and game.teams is None:
        raise InputError(f"{game.name} has no teams, and so no partners: try --game sasaki")
    if team and has_partner:
        raise InputError("with --team the agent is its own partner: give --team or --partner")
