"""What our own networks share."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from chinchon_env.errors import InputError

Array = np.ndarray
Features = dict[str, Tensor]


class FeatureNetwork(nn.Module):
    """A network that scores the legal moves alone, from features that have no weights.

    The features exist twice, and a test holds the two equal: in torch, for `forward` and so for
    ONNX; and compiled, which is many times quicker and lets training make them only once.
    """

    def __init__(self, env: Any, game: str) -> None:
        super().__init__()
        if env.game_name != game:
            raise InputError(f"it is for {game}, not {env.game_name}")

    def features(self, observation: Tensor, rows: Tensor, actions: Tensor) -> Features:
        """Of n positions, and of the m legal moves: `actions[i]` in the position `rows[i]`."""
        raise NotImplementedError

    def compiled_features(
        self, observations: Array, counts: Array, actions: Array
    ) -> tuple[dict[str, Array], dict[str, Array]]:
        """The same, from each position's number of moves: those by position, and those by move."""
        raise NotImplementedError

    def score(self, features: Features, rows: Tensor) -> tuple[Tensor, Tensor]:
        """[m] logits and [n] values."""
        raise NotImplementedError

    def forward(self, obs: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        rows, actions = (obs["action_mask"] != 0).nonzero().unbind(1)
        logits, values = self.score(self.features(obs["observation"], rows, actions), rows)
        return logits.new_zeros(obs["action_mask"].shape).index_put((rows, actions), logits), values


class Constants(nn.Module):
    """Arrays that follow a network to its device, but not into a checkpoint."""

    def __init__(self, **arrays: Array) -> None:
        super().__init__()
        for name, array in arrays.items():
            self.register_buffer(name, torch.tensor(array), persistent=False)

    def __getattr__(self, name: str) -> Any:
        return super().__getattr__(name)


def output_layer(inputs: int, outputs: int) -> nn.Linear:
    """It starts near zero, so that the first policy is nearly uniform."""
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, std=0.01)
    nn.init.zeros_(layer.bias)
    return layer


def two_layers(inputs: int, width: int) -> nn.Sequential:
    relu = nn.ReLU(inplace=True)
    return nn.Sequential(nn.Linear(inputs, width), relu, nn.Linear(width, width), relu)


def sizes_of(env: Any) -> tuple[int, int]:
    """The length of an observation, and the number of actions."""
    ends = (block.slice.stop for block in env.observation_layout.values())
    return max(ends), len(env.action_features)
