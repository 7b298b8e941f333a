"""What our own networks share."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from chinchon_env.core.layout import Feature, Layout
from chinchon_env.errors import InputError
from chinchon_env.spec.game import Game

Array = np.ndarray
Features = dict[str, Tensor]


class FeatureNetwork(nn.Module):
    """A network that scores the legal moves alone, from features that have no weights.

    The features exist twice, and a test holds the two equal: in torch, for `forward` and so for
    ONNX; and compiled, which is many times quicker and lets training make them only once.
    """

    def __init__(self, env: Any, game: Game) -> None:
        super().__init__()
        if env.game_name != game.name:
            raise InputError(f"it is for {game.name}, not {env.game_name}")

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
            kind = torch.int64 if array.dtype.kind == "i" else None  # NumPy's may have 32 bits
            self.register_buffer(name, torch.tensor(array, dtype=kind), persistent=False)

    def __getattr__(self, name: str) -> Any:
        return super().__getattr__(name)


def layout_of(**sizes: int) -> Layout:
    """Features of these `sizes`, end to end. Both twins find a feature's place by its name."""
    return Layout(*(Feature(name, (size,), "") for name, size in sizes.items()))


def laid_out(layout: Layout, **parts: Tensor) -> Tensor:
    """[n, `layout.size`, ...], from each feature's [n, size, ...] part."""
    return torch.cat([parts[name] for name in layout.blocks], 1)


def blocks_of(observations: Tensor, layout: Layout) -> Callable[[str], Tensor]:
    """A function that gives a block of n `observations` by its name."""
    return lambda name: observations[:, layout.blocks[name].slice]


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
