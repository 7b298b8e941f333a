"""Deep Monte Carlo, as in DouZero (Zha et al. 2021, arXiv 2106.06135).

The value of each move made is regressed on what its deal paid, and the best-valued move is played.
"""

import numpy as np
from torch import Tensor

from chinchon_env.spec import checks

from ...config import Config
from ...networks.decisions import Decisions, LegalPolicy
from ..algorithm import Algorithm, Run
from . import register_algorithm
from .ppo import PPO_KEYS, squared_error

_LOGIT = 0.25
"""What a logit of 1 is worth, in `reward_scale`s. So `probs` is a sharp softmax of the values."""


def action_values(policy: LegalPolicy, values: Tensor, legal: Tensor, unit: float) -> Tensor:
    """[m]: Q = V + A - mean(A), where the logits are A (Wang et al. 2016, arXiv 1511.06581, 9)."""
    advantages = policy.logits - policy.by_move(policy.sum(policy.logits) / legal)
    return policy.by_move(values) + _LOGIT * unit * advantages


def epsilon_greedy(
    policy: LegalPolicy, legal: Tensor, epsilon: float, rng: np.random.Generator
) -> Tensor:
    """[n] choices: with probability `epsilon` any legal move, and otherwise a best one."""
    is_best = (policy.logits == policy.by_move(policy.max(policy.logits))).float()
    greedy = is_best / policy.by_move(policy.sum(is_best))
    return policy.draw((1 - epsilon) * greedy + epsilon / policy.by_move(legal), rng)


@register_algorithm("dmc")
class DeepMonteCarlo(Algorithm):
    def __init__(self, run: Run, epsilon: float = 0.2, final_epsilon: float = 0.02) -> None:
        super().__init__(run)
        self.epsilons = (
            checks.real("epsilon", epsilon, 0, 1),
            checks.real("final_epsilon", final_epsilon, 0, 1),
        )

    @staticmethod
    def unused_keys(config: Config) -> tuple[str, ...]:
        return (*PPO_KEYS, "gae_lambda", "value_weight")

    def act(self, batch: Decisions) -> Tensor:
        policy, _ = self.model.step(batch)
        return epsilon_greedy(policy, batch["legal"], self.annealed(*self.epsilons), self.rng)

    def update(self) -> None:
        rollout, unit = self.collect(), self.config.reward_scale
        for batch in self.minibatches(rollout, returns=rollout.returns()):
            policy, values = self.model(batch)
            chosen = policy.at(action_values(policy, values, batch["legal"], unit), batch["choice"])
            loss = squared_error(chosen, batch["returns"], unit)
            self.descend(loss)
            self.log(value_loss=loss, entropy=policy.entropy())
