"""Neural fictitious self-play (Heinrich and Silver 2016, arXiv 1603.01121).

One network learns a best response by Q-learning. The run's own network, the average policy,
imitates a reservoir of all that the best responses have played. Where the paper has a replay buffer
and a target network, Q-learning here uses each large, fresh rollout once, with Watkins's traces.
"""

import numpy as np
import torch
from torch import Tensor

from chinchon_env.core.chance import scramble
from chinchon_env.simulator import Simulator
from chinchon_env.spec import checks
from chinchon_env.spec.fields import as_written

from ...config import Config
from ...networks.decisions import Decisions
from ..algorithm import Algorithm, Run
from ..episodes import replay
from ..reservoir import Reservoir
from . import register_algorithm
from .bc import imitate
from .dmc import action_values, epsilon_greedy
from .ppo import PPO_KEYS, squared_error


@register_algorithm("nfsp")
class NFSP(Algorithm):
    """A seat plays an episode as the best response with the chance `anticipation`, the paper's eta.

    The reservoir holds about `reservoir` moves, of all seats.
    """

    needs, draws_moves = ("episodes",), True

    def __init__(
        self,
        run: Run,
        anticipation: float = 0.25,
        epsilon: float = 0.06,
        reservoir: int = 1_000_000,
    ) -> None:
        super().__init__(run)
        self.anticipation = checks.real("anticipation", anticipation, 1e-3, 1)
        self.epsilon = checks.real("epsilon", epsilon, 0, 1)
        self.reservoir = Reservoir(checks.whole("reservoir", as_written(reservoir), 1_000, 10**8))
        self.response, rules = self.new_model(), self.config.options()
        self._blanks = Simulator(self.model.game, rules, len(rules))

    @staticmethod
    def unused_keys(config: Config) -> tuple[str, ...]:
        return PPO_KEYS

    def act(self, batch: Decisions) -> Tensor:
        (average, _), (response, values) = self.model.step(batch), self.response.step(batch)
        seats = batch["slot"].cpu().numpy() % self._blanks.seats
        responds = torch.as_tensor(self._responds(batch["episode"].cpu().numpy(), seats))
        explored = epsilon_greedy(
            response, batch["legal"], self.annealed(self.epsilon, 0), self.rng
        )
        choice = explored.where(responds.to(batch.device), average.sample(self.rng))
        q = action_values(response, values, batch["legal"], self.config.reward_scale)
        batch["value"] = response.max(q)
        batch["is_greedy"] = response.at(q, choice) == batch["value"]
        return choice

    def update(self) -> None:
        self._learn_response()
        new = self.finished_episodes()
        imitated = new.imitated & self._responds(
            new.numbers[:, None], np.arange(self._blanks.seats)
        )
        self.reservoir.add(
            new._replace(imitated=imitated).select(imitated.any(1).nonzero()[0]), self.rng
        )
        rollout = None
        if kept := self.reservoir.episodes:
            drawn = kept.draw(self.config.games * self.config.horizon // 2, self.rng)
            rollout = replay(self._blanks, kept.select(drawn), self.model)
        imitate(self, rollout)

    def _learn_response(self) -> None:
        rollout, unit = self.collect(), self.config.reward_scale
        returns = rollout.returns(rollout["value"], self.config.gae_lambda * rollout["is_greedy"])
        for batch in self.minibatches(rollout, returns=returns):
            policy, values = self.response(batch)
            chosen = policy.at(action_values(policy, values, batch["legal"], unit), batch["choice"])
            loss = squared_error(chosen, batch["returns"], unit)
            self.descend(loss)
            self.log(response_loss=loss)

    def _responds(self, episodes: np.ndarray, seats: np.ndarray) -> np.ndarray:
        """Drawn from the episode's number, so that it lasts the episode and needs no saving."""
        words = scramble(scramble(episodes.astype(np.uint64)) + seats.astype(np.uint64))
        return words / 2.0**64 < self.anticipation
