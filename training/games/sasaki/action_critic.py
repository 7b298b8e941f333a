"""PPO for Sasaki, with a critic that sees all hands and values each move (arXiv 2605.19235).

Its expected-SARSA traces run through every seat's decisions, and so take the luck of all the later
sampled moves out of a return. The policy follows the critic's advantages of all legal moves, and
PPO's objective adds what the critic missed of the move that was made.
"""

from torch import Tensor

from chinchon_env.errors import InputError
from chinchon_env.spec import checks
from chinchon_env.spec.fields import as_written

from ...config import Config
from ...learning.algorithm import Algorithm, Run
from ...learning.algorithms import register_algorithm
from ...learning.algorithms.ppo import clipped_surrogate, explained_variance, squared_error
from ...networks.decisions import Decisions
from .critic import OpenHandsCritic, show_hands
from .move_scorer import MoveScorer


@register_algorithm("action_critic")
class ActionCritic(Algorithm):
    """`trace` is lambda, from one seat's decision to the next seat's. With `splits`, the critic is
    also told how each hand splits into plays."""

    def __init__(
        self, run: Run, trace: float = 0.8, critic_width: int = 128, splits: bool = False
    ) -> None:
        super().__init__(run)
        network = self.model.network
        if not isinstance(network, MoveScorer) or type(network).forward is not MoveScorer.forward:
            raise InputError(
                f"it needs Sasaki's move_scorer or gated_scorer, not {self.model.name}"
            )
        self.trace = checks.real("trace", trace, 0, 1)
        width = checks.whole("critic_width", as_written(critic_width), 4, 2048)
        self.splits = checks.one_of("splits", splits, (True, False))
        self.critic = OpenHandsCritic(width, width // 4, self.config.reward_scale, self.splits)

    @staticmethod
    def unused_keys(config: Config) -> tuple[str, ...]:
        return ("gae_lambda",)

    def act(self, batch: Decisions) -> Tensor:
        policy, _ = self.model.step(batch)
        choice = policy.sample(self.rng)
        show_hands(batch, self.collector.simulator.states, self.splits)
        with self.model.precision():
            values = self.critic(batch)
        batch["log_prob"], batch["chosen"] = policy.log_prob(choice), policy.at(values, choice)
        batch["value"] = policy.sum(policy.log_probs.exp() * values)
        batch.moves["advantage"] = values - policy.by_move(batch["value"])
        return choice

    def update(self) -> None:
        config, rollout = self.config, self.collect()
        returns = rollout.returns_across_seats(
            rollout["value"], rollout["chosen"], rollout["share"], self.trace
        )
        spread = (returns - rollout["value"]).square().nanmean().sqrt() + 1e-8
        explained = explained_variance(rollout["value"], returns)
        self.log(explained_variance=explained, advantage_spread=spread)

        for batch in self.minibatches(rollout, returns=returns):
            policy, values = self.model(batch)
            log_ratio = policy.log_prob(batch["choice"]) - batch["log_prob"]
            foreseen = policy.sum(policy.log_probs.exp() * batch.moves["advantage"])
            surprise = clipped_surrogate(log_ratio, batch["returns"] - batch["chosen"], config.clip)
            policy_loss = (surprise - foreseen) / spread
            value_loss = squared_error(values, batch["returns"], config.reward_scale)
            with self.model.precision():
                chosen = self.critic(batch, batch["choice"])
            critic_loss = squared_error(chosen, batch["returns"], config.reward_scale)
            entropy = policy.entropy()
            bonus = self.annealed(config.entropy, config.final_entropy) * entropy
            loss = policy_loss + config.value_weight * value_loss + critic_loss - bonus
            self.descend(loss)
            self.log(policy_loss=policy_loss, value_loss=value_loss, critic_loss=critic_loss)
            self.log(entropy=entropy)
