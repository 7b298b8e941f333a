"""Learning a belief from an agent's own play: telling each true deal from some imagined ones."""

import time
from collections.abc import Callable, Iterator, Sequence
from itertools import count, islice
from math import log
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from chinchon_env import determinize
from chinchon_env.agents.resolve import AgentSource
from chinchon_env.agents.runner import Runner
from chinchon_env.envs.aec import CardGameEnv, seat_agent
from chinchon_env.simulator import Simulator
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options

from ..belief.scorer import WorldScorer, contrastive_loss
from ..evaluation.statistics import mean_of
from ..seeds import MONITORING, derive, training_episodes
from .optimiser import Optimiser
from .tuning import tuned_for_training

Array = np.ndarray
_DECOYS, _LEARNING_RATE = 15, 0.01
_EVERY = 4  # a game's decisions are much alike, so only one in so many is learnt from
_SETTLING_TURNS = 150  # after which games that began together are at all stages of a deal


class Positions(NamedTuple):
    """Some decisions at one kind of table, with the true full-information vector of each."""

    env: CardGameEnv
    obs: dict[str, Array]
    states: Array


class BeliefLearner:
    """Learns what the moves of `agent`, in every seat of `game`, say about its cards.

    Args:
        agent: whose play it is.
        game: the game.
        tables: the rules to play under, in rotation.
        seed: of the deals and of the first weights.
        games: played side by side at each table.

    Attributes:
        scorer: the network, as far as it has learnt.
        steps: the decisions that it has learnt from.
    """

    def __init__(
        self,
        agent: AgentSource,
        game: Game,
        tables: Sequence[Options],
        seed: int,
        games: int = 1_024,
    ) -> None:
        self._agent, self._game, self._tables = agent, game, tables
        self._seed, self._games, self.steps = seed, games, 0
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(derive(seed, 4))
            self.scorer = WorldScorer(game)

    def learn(self, steps: int, seconds: float, tick: Callable[[int], Any]) -> None:
        """From so many `steps`, or if that is 0, for `seconds`. `tick` is told of each few."""
        weights, began = list(self.scorer.parameters()), 0.0
        optimiser = Optimiser("muon", weights, self.scorer)
        tables = [
            self._self_play(options, training_episodes(table, self._games), _EVERY)
            for table, options in enumerate(self._tables)
        ]
        with tuned_for_training(threads=1), torch.enable_grad():
            for update in count():
                positions = next(tables[update % len(tables)])
                loss = contrastive_loss(self._scores(positions, update)).mean()
                began = began or time.monotonic()  # all is compiled by now
                done = self.steps / steps if steps else (time.monotonic() - began) / seconds
                if done >= 1:
                    return
                gradient = optimiser.flat(torch.autograd.grad(loss, weights))
                optimiser.step(gradient, _LEARNING_RATE * (1 - done))
                self.steps += len(positions.states)
                tick(len(positions.states))

    @torch.no_grad()
    def measure(self, games: int) -> dict[str, Any]:
        """The loss at one decision in each of so many fresh `games`, and uniform dealing's."""
        losses, each = [], max(games // len(self._tables), 2)
        for table, options in enumerate(self._tables):
            for first in range(0, each, self._games):
                lanes = table * each + np.arange(
                    first, min(first + self._games, each), dtype=np.int64
                )
                play = self._self_play(options, MONITORING + (lanes << 20), 1)
                positions = next(islice(play, _SETTLING_TURNS, None))
                losses.append(contrastive_loss(self._scores(positions, table, first)).numpy())
        loss = mean_of(np.concatenate(losses), 1.0, (0, np.inf))
        return {
            "decisions": loss.samples,
            "loss": loss.value,
            "ci95": list(loss.interval()),
            "uniform_loss": log(1 + _DECOYS),
        }

    def _scores(self, positions: Positions, *place: int) -> Tensor:
        """[n, 1 + decoys]: of each true game, and then of some that its observer may imagine."""
        env, obs, states = positions
        decoys = determinize(env, obs, _DECOYS, derive(self._seed, 5, *place)).state()
        return torch.cat([self.scorer(states)[:, None], self.scorer(decoys).view(-1, _DECOYS)], 1)

    def _self_play(self, options: Options, episodes: Array, every: int) -> Iterator[Positions]:
        """Turn after turn, the decisions in one of `every` games, which begin at `episodes`."""
        game, seed = self._game, self._seed
        env = CardGameEnv(game, **options.as_dict())
        simulator = Simulator(game, [options], len(episodes))
        runner = Runner(simulator, [seat_agent(self._agent, game, options, seed)])
        simulator.start(simulator.all, seed, episodes)
        for turn in count():
            rows = runner.to_decision(simulator.all)
            if len(shown := rows[rows % every == turn % every]):
                seats, observation, mask = simulator.observe(shown)
                obs = {"observation": observation, "action_mask": mask}
                obs |= simulator.extras(["house"] if game.house else [], shown, seats)
                yield Positions(env, obs, simulator.global_state(shown))
            if len(rows):
                runner.turn(rows)
            simulator.start_next(simulator.all[simulator.states["over"]])
