"""An algorithm of your own: REINFORCE with a learnt baseline (Williams 1992).

    chinchon train sasaki --out runs/reinforce --import examples.reinforce --set algorithm=reinforce
    chinchon eval runs/reinforce

It resumes, runs on `torchrun` and honours `device`, with no code for any of that.
"""

from typing import Any

from chinchon_training import Algorithm, register_algorithm


@register_algorithm("reinforce")
class Reinforce(Algorithm):
    def __init__(self, run: Any, entropy: float = 0.05) -> None:
        super().__init__(run)
        self.entropy = entropy

    def update(self) -> None:
        rollout = self.collect()
        for batch in self.minibatches(rollout, returns=rollout.returns()):
            policy, values = self.model(batch)
            errors = (batch["returns"] - values) / self.config.reward_scale
            policy_loss = -policy.log_prob(batch["choice"]) * errors.detach()
            entropy = policy.entropy()
            self.descend((policy_loss + 0.5 * errors.square() - self.entropy * entropy).mean())
            self.log(policy_loss=policy_loss, value_loss=errors.square(), entropy=entropy)
