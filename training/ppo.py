"""Masked PPO: one update from one rollout."""

import numpy as np
import torch
from torch import Tensor

from .config import Config
from .networks import Network
from .optimiser import Optimiser
from .ranks import Ranks
from .rollout import Samples

MEASURES = ("policy_loss", "value_loss", "entropy", "approx_kl")
_WARM_UP = 0.01


def update(
    network: Network,
    optimiser: Optimiser,
    samples: Samples,
    config: Config,
    progress: float,
    rng: np.random.Generator,
    ranks: Ranks,
) -> dict[str, float]:
    """Improve the network, `progress` (0 to 1) of the way through a run."""
    learning_rate = config.learning_rate * min(1 - progress, 0.1 + progress / _WARM_UP)
    entropy_weight = config.entropy + (config.final_entropy - config.entropy) * progress
    totals = torch.zeros(len(MEASURES), device=network.device)
    for _ in range(config.epochs):
        order = torch.from_numpy(rng.permutation(samples.usable)).to(network.device)
        for rows in order.tensor_split(config.minibatches):
            measures = _measure(network, samples, rows, config.clip)
            policy_loss, value_loss, entropy, _ = measures
            loss = policy_loss + config.value_weight * value_loss - entropy_weight * entropy
            optimiser.step(ranks.mean(optimiser.gradient(loss)), learning_rate)
            totals += torch.stack(measures).detach()
    means = (totals / (config.epochs * config.minibatches)).tolist()
    return dict(zip(MEASURES, means, strict=True)) | {"learning_rate": learning_rate}


def _measure(network: Network, samples: Samples, rows: Tensor, clip: float) -> tuple[Tensor, ...]:
    """The `MEASURES` of one minibatch."""

    def mean(terms: Tensor) -> Tensor:
        return terms.sum() / max(len(rows), 1)  # a rank may have no samples, and must step too

    legal = samples.legal.index_select(0, rows)
    log_probs, values = network(tuple(f.index_select(0, rows) for f in samples.features), legal)

    advantages = samples.advantages[rows]
    advantages = advantages - mean(advantages)
    advantages = advantages / (mean(advantages.square()).sqrt() + 1e-8)
    log_ratio = log_probs.gather(1, samples.actions[rows, None])[:, 0] - samples.log_probs[rows]
    ratio = log_ratio.exp()
    gain = torch.minimum(ratio * advantages, ratio.clamp(1 - clip, 1 + clip) * advantages)

    of_legal = log_probs.flatten().index_select(0, legal.flatten().nonzero()[:, 0])
    entropy = -mean(of_legal.exp() * of_legal)
    value_loss = mean((values - samples.returns[rows]).square())
    return -mean(gain), value_loss, entropy, mean(ratio - 1 - log_ratio)
