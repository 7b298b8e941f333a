"""PPO that also imitates its own search, in the second half of the run."""

import numpy as np
import torch
from torch import Tensor

from chinchon_training import Search, register_algorithm
from chinchon_training.learning.algorithm import Run
from chinchon_training.learning.algorithms.ppo import PPO
from chinchon_training.networks.decisions import Decisions, LegalPolicy
from chinchon_training.networks.policy import Policy


@register_algorithm("distilled")
class Distilled(PPO):
    """Each update searches `positions`. Every step imitates the last `kept` updates' searches."""

    def __init__(self, run: Run, positions: int = 48, kept: int = 16, weight: float = 0.1) -> None:
        super().__init__(run)
        self.positions, self.kept, self.weight = positions, kept, weight
        self.searched: list[Decisions] = []

    def update(self) -> None:
        if self.progress > 0.5:
            simulator, env = self.collector.simulator, self.model.env
            seen = simulator.observe(self.rng.choice(simulator.all, self.positions, replace=False))
            obs = {"observation": seen.observation, "action_mask": seen.action_mask}
            search = Search(
                Policy(self.model, env, 0), env, self.updates, worlds=16, temperature=0.2
            )
            lesson = self.model.prepare(obs)
            lesson.moves["target"] = torch.tensor(search.probs(obs)[np.nonzero(seen.action_mask)])
            self.searched = [*self.searched, lesson][-self.kept :]
            self.lessons = Decisions.join(self.searched)
        super().update()

    def regulariser(self, policy: LegalPolicy, batch: Decisions) -> Tensor:
        loss = super().regulariser(policy, batch)
        if self.searched:
            taught = self.model(self.lessons)[0]
            surprise = -taught.sum(self.lessons.moves["target"] * taught.log_probs).mean()
            loss = loss + self.weight * surprise
        return loss
