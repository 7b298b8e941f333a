"""Proximal policy optimisation (Schulman et al. 2017, arXiv 1707.06347)."""

import torch
from torch import Tensor, nn

from chinchon_env.spec import checks
from chinchon_env.spec.fields import as_written

from ...config import Config
from ...networks.decisions import Decisions, LegalPolicy
from ...networks.layers import TwoLayers, output_layer
from ..algorithm import Algorithm, Run
from . import register_algorithm

PPO_KEYS = ("entropy", "final_entropy", "clip")
"""The keys of a config that other algorithms have no use for."""


def clipped_surrogate(log_ratio: Tensor, advantages: Tensor, clip: float) -> Tensor:
    """[n] policy losses: -min(r A, clip(r, 1 - e, 1 + e) A), the paper's equation 7."""
    ratio = log_ratio.exp()
    return -torch.minimum(ratio * advantages, ratio.clamp(1 - clip, 1 + clip) * advantages)


def squared_error(estimates: Tensor, returns: Tensor, unit: float) -> Tensor:
    """[n] value losses: ((V - G) / unit)^2, from the paper's equation 9."""
    return ((estimates - returns) / unit).square()


def explained_variance(values: Tensor, returns: Tensor) -> Tensor:
    """1 - Var(G - V) / Var(G): 1 if the values foresee the returns, 0 if they are no help.

    It leaves out the returns that are not yet known.
    """
    errors, spread = ((x - x.nanmean()).square().nanmean() for x in (returns - values, returns))
    return 1 - errors / spread


@register_algorithm("ppo")
class PPO(Algorithm):
    """With `critic`, advantages come from a second network that sees all hands.

    It learns what the policy's own value misses, and never reaches the policy's inputs.
    """

    def __init__(self, run: Run, critic: bool = False, critic_width: int = 128) -> None:
        super().__init__(run)
        self.critic = None
        if checks.one_of("critic", critic, (True, False)):
            self.needs = ("state",)
            width = checks.whole("critic_width", as_written(critic_width), 4, 2048)
            layers = TwoLayers(self.model.game.state.size, width)
            self.critic = nn.Sequential(layers, output_layer(width, 1), nn.Flatten(0))

    @staticmethod
    def unused_keys(config: Config) -> tuple[str, ...]:
        return () if config.algorithm_args.get("critic") else ("algorithm_args.critic_width",)

    def act(self, batch: Decisions) -> Tensor:
        policy, values = self.model.step(batch)
        choice = policy.sample(self.rng)
        batch.moves["log_prob"], batch["value"] = policy.log_probs, self._informed(batch, values)
        return choice

    def update(self) -> None:
        config, rollout = self.config, self.collect()
        returns = rollout.returns(rollout["value"], config.gae_lambda)
        advantages = returns - rollout["value"]
        advantages = advantages / (advantages.square().nanmean().sqrt() + 1e-8)
        self.log(explained_variance=explained_variance(rollout["value"], returns))

        for batch in self.minibatches(rollout, returns=returns, advantages=advantages):
            policy, values = self.model(batch)
            log_ratio = policy.at(policy.log_probs - batch.moves["log_prob"], batch["choice"])
            policy_loss = clipped_surrogate(log_ratio, batch["advantages"], config.clip)
            value_loss = squared_error(values, batch["returns"], config.reward_scale)
            loss = policy_loss + config.value_weight * value_loss + self.regulariser(policy, batch)
            if self.critic:
                informed = self._informed(batch, values.detach())
                critic_loss = squared_error(informed, batch["returns"], config.reward_scale)
                loss = loss + critic_loss
                self.log(critic_loss=critic_loss)
            self.descend(loss)

            change = log_ratio.detach().expm1()
            self.log(policy_loss=policy_loss, value_loss=value_loss, approx_kl=change - log_ratio)
            self.log(clipped_share=change.abs() > config.clip)

    def regulariser(self, policy: LegalPolicy, batch: Decisions) -> Tensor:
        """[n] losses that keep the policy in check: here, the entropy bonus."""
        self.log(entropy=(entropy := policy.entropy()))
        return -self.annealed(self.config.entropy, self.config.final_entropy) * entropy

    def _informed(self, batch: Decisions, values: Tensor) -> Tensor:
        if self.critic is None:
            return values
        with self.model.precision():
            return values + self.config.reward_scale * self.critic(batch["state"]).float()
