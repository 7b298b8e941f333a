"""One agent against another, on deals that are each played once for every seating."""

from collections.abc import Callable, Iterator
from math import ceil, sqrt
from typing import Any

import numpy as np

from chinchon_env.agents.resolve import AgentSource
from chinchon_env.agents.runner import Runner
from chinchon_env.envs.aec import seat_agent
from chinchon_env.records import Record
from chinchon_env.simulator import Simulator
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options

from ..seeds import EVALUATION, derive
from .statistics import Ratio

Array = np.ndarray
_DEALS_AT_ONCE = 512


class Duel:
    """The agent takes each seat in turn, or each team, and `against` takes the other seats.

    All the seatings of a deal together are one sample, since they share its luck.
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
        first_episode: int = EVALUATION,
        record: Callable[[Record], None] | None = None,
        tick: Callable[[int], Any] = lambda games: None,
    ) -> None:
        if team and game.teams is None:
            raise ValueError(f"{game.name} has no teams")
        self._game, self._options, self._seed = game, options, seed
        self._teams = game.teams if team else None
        self._first_episode, self._record, self._tick = first_episode, record, tick
        self._players = [
            seat_agent(s, game, options, derive(seed, i)) for i, s in enumerate((agent, against))
        ]
        self.seatings = 2 if team else options.seats
        # An agent with a `reset` may be dear to make, so it plays one game at a time.
        is_slow = any(player.plays_alone for player in self._players)
        self._simulator = Simulator(
            game, [options], 1 if is_slow else _DEALS_AT_ONCE * self.seatings
        )
        self._runner = Runner(self._simulator, self._players, skip_forced=False)

        self.deals = 0
        most = -options.forfeit * (options.seats - 1)  # no seat can lose more than a forfeit
        self.reward, self.wins, self.draws = Ratio(-most, most), Ratio(0, 1), Ratio(0, 1)
        self.figures = {figure.name: Ratio(*figure.bounds) for figure in game.figures}
        self._by_game = Ratio()

    def deals_for(self, games: int) -> int:
        return max(ceil(games / self.seatings), 2)

    def play(self, deals: int, samples: Callable[[Array], None] = lambda rewards: None) -> None:
        """Play so many more deals. `samples` is shown each deal's reward, in order."""
        at_once = max(len(self._simulator.all) // self.seatings, 1)
        for done in range(0, deals, at_once):
            samples(self._play_deals(min(at_once, deals - done)))

    def result(self) -> dict[str, Any]:
        def estimate(ratio: Ratio) -> dict[str, Any]:
            value = ratio.value if ratio.samples else None
            return {"value": value, "ci95": list(ratio.interval()) if ratio.samples > 1 else None}

        paired = self.reward.variance * self.seatings
        return {
            "against": self._players[1].name,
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

    def _play_deals(self, deals: int) -> Array:
        games = self.deals * self.seatings + np.arange(deals * self.seatings)
        parts = np.array_split(games, ceil(len(games) / len(self._simulator.all)))
        rewards, tallies = map(np.concatenate, zip(*map(self._play_games, parts), strict=True))
        self.deals += deals

        by_deal = rewards.reshape(deals, -1).mean(1).round(12)  # so that what cancels is 0
        self._by_game.add(rewards)
        self.reward.add(by_deal)
        self.reward.scale = sqrt(self._by_game.variance + self._by_game.value**2) or 1.0
        self.wins.add((rewards > 0).reshape(deals, -1).mean(1))
        self.draws.add((rewards == 0).reshape(deals, -1).mean(1))
        tallies = tallies.reshape(deals, self.seatings, -1).sum(1)
        for figure in self._game.figures:
            self.figures[figure.name].add(tallies[:, figure.total], tallies[:, figure.per])
        return by_deal

    def _play_games(self, games: Array) -> tuple[Array, Array]:
        """The agent's reward and tallies in each game."""
        simulator, seats = self._simulator, self._options.seats
        rows = simulator.all[: len(games)]
        deal, seating = np.divmod(games, self.seatings)
        simulator.start(rows, self._seed, self._first_episode + deal)
        if self._teams:
            is_agents = self._teams(simulator.states[rows]) == (seating == 0)[:, None]
        else:
            is_agents = seating[:, None] == np.arange(seats)

        self._runner.lineup[rows] = ~is_agents
        moves = [move for move in self._runner.play(rows) if self._record]
        self._tick(len(rows))

        states = simulator.states[rows]
        if self._record:
            for record in self._records(states, is_agents, moves):
                self._record(record)
        # A team's reward is its total over two seats, also for a team of one or three, so
        # that what one team wins the other loses.
        rewards = (states["rewards"][:, :seats] * is_agents).sum(1) / (2 if self._teams else 1)
        return rewards, (states["tally"][:, :seats] * is_agents[:, :, None]).sum(1)

    def _records(self, states: Array, is_agents: Array, moves: list[Any]) -> Iterator[Record]:
        rows, actions = map(np.concatenate, zip(*moves, strict=True))
        by_game = np.split(actions[rows.argsort(kind="stable")], np.bincount(rows).cumsum()[:-1])
        for state, seats, played in zip(states, is_agents, by_game, strict=True):
            yield Record(
                game=self._game.name,
                rules=self._options.as_dict(),
                seed=self._seed,
                episode=int(state["episode"]),
                agents=[self._players[not own].name for own in seats],
                actions=[self._game.actions[action] for action in played],
                rewards=state["rewards"][: len(seats)].tolist(),
            )
