"""Masked PPO: one update from one rollout."""

import numpy as np
import torch
from torch import Tensor

from ...config import Config
from ...networks import Network
from ..collector import Minibatch
from ..distributed import Distributed
from ..optimiser import Optimiser

MEASURES = ("policy_loss", "value_loss", "entropy", "approx_kl")
_WARM_UP = 0.01


def update(
    network: Network,
    optimiser: Optimiser,
    minibatches: list[Minibatch],
    config: Config,
    progress: float,
    rng: np.random.Generator,
    distributed: Distributed,
) -> dict[str, float]:
    """Improve the network, `progress` (0 to 1) of the way through a run."""
    learning_rate = config.learning_rate * min(1 - progress, 0.1 + progress / _WARM_UP)
    entropy_weight = config.entropy + (config.final_entropy - config.entropy) * progress
    usable = sum(float(minibatch.usable.sum()) for minibatch in minibatches)
    squares = sum(float(minibatch.advantages.square().sum()) for minibatch in minibatches)
    spread = (squares / max(usable, 1)) ** 0.5 + 1e-8
    size = max(usable, 1) / len(minibatches)
    totals = torch.zeros(len(MEASURES), device=network.device)
    for _ in range(config.epochs):
        for i in rng.permutation(len(minibatches)):
            measures = _measure(network, minibatches[i], config.clip, spread) / size
            policy_loss, value_loss, entropy, _ = measures
            loss = policy_loss + config.value_weight * value_loss - entropy_weight * entropy
            optimiser.step(distributed.mean(optimiser.gradient(loss)), learning_rate)
            totals += measures.detach()
    means = (totals / (config.epochs * len(minibatches))).tolist()
    return dict(zip(MEASURES, means, strict=True)) | {"learning_rate": learning_rate}


def _measure(network: Network, minibatch: Minibatch, clip: float, spread: float) -> Tensor:
    """The `MEASURES`, each summed over the usable moves."""
    (features, legal, actions, old_log_probs), advantages, returns, usable = minibatch
    log_probs, values = network(features, legal)

    log_ratio = log_probs.gather(1, actions[:, None])[:, 0] - old_log_probs
    ratio, advantages = log_ratio.exp(), advantages / spread
    gain = torch.minimum(ratio * advantages, ratio.clamp(1 - clip, 1 + clip) * advantages)
    log_probs = log_probs.clamp(min=-30)  # exp is slow far below that
    entropy = -(log_probs.exp() * log_probs).sum(1)
    return (
        torch.stack([-gain, (values - returns).square(), entropy, ratio - 1 - log_ratio]) @ usable
    )
