"""The agent is a running average of weights that go on learning at a higher rate."""

from chinchon_training import register_algorithm
from chinchon_training.learning.algorithm import Run
from chinchon_training.learning.algorithms.ppo import PPO


@register_algorithm("averaged")
class Averaged(PPO):
    """The rate falls to `floor` of its peak. The last `share` of the updates are averaged."""

    def __init__(self, run: Run, floor: float = 0.3, share: float = 0.07) -> None:
        super().__init__(run)
        self.other, self.floor, self.share = self.new_model().requires_grad_(False), floor, share

    @property
    def learning_rate(self) -> float:
        fall = 1 - (1 - self.floor) * self.progress
        return self.config.learning_rate * min(fall, 0.1 + 100 * self.progress)

    def update(self) -> None:
        self._swap()
        super().update()
        for mean, weight in zip(self.other.parameters(), self.model.parameters(), strict=True):
            mean.data.lerp_(weight.data, 1 / (1 + self.share * self.updates))
        self._swap()

    def _swap(self) -> None:
        """Between updates the model holds the average, and so the checkpoint does."""
        for one, other in zip(self.model.parameters(), self.other.parameters(), strict=True):
            one.data, other.data = other.data, one.data
