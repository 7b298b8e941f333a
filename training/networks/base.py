"""What the trainer asks of a network."""

import torch
from torch import Tensor, nn

from chinchon_env.spec.game import Game

FORBIDDEN = -1e9
Features = tuple[Tensor, ...]


class Network(nn.Module):
    """A policy and a value, in two stages, so that PPO prepares each observation only once."""

    game_name: str | None = None
    """The one game that it is made for, if it is not for all."""
    value_unit: Tensor
    """The reward that a value of 1 stands for."""

    def __init__(self, game: Game) -> None:
        super().__init__()
        self.blocks = game.observation.blocks
        self.actions = len(game.actions)
        self.register_buffer("value_unit", torch.ones(()))

    @property
    def device(self) -> torch.device:
        return self.value_unit.device

    def encode(self, observation: Tensor, legal: Tensor) -> Features:
        """What `score` needs of n positions. Nothing here is learnt."""
        raise NotImplementedError

    def score(self, features: Features) -> tuple[Tensor, Tensor]:
        """[n, actions] logits, of which only the legal ones count, and [n] values."""
        raise NotImplementedError

    def forward(self, features: Features, legal: Tensor) -> tuple[Tensor, Tensor]:
        """The log-probability of each action, and the value of each position."""
        logits, values = self.score(features)
        return torch.where(legal, logits, FORBIDDEN).log_softmax(1), values

    def probabilities(self, observation: Tensor, action_mask: Tensor) -> Tensor:
        legal = action_mask != 0
        return self(self.encode(observation, legal), legal)[0].exp()

    def blank_features(self, game: Game) -> Features:
        """Those of a made-up position, from which the layers take their sizes."""
        return self.encode(torch.zeros(1, game.observation.size), torch.ones(1, self.actions) > 0)

    def block(self, observation: Tensor, name: str) -> Tensor:
        """One block of each observation, flat."""
        return observation[:, self.blocks[name].slice]

    def constant(self, name: str, values: object, dtype: torch.dtype = torch.float32) -> None:
        """Keep a table that follows the network to its device, but not into a checkpoint."""
        self.register_buffer(name, torch.tensor(values, dtype=dtype), persistent=False)


def output_layer(inputs: int, outputs: int) -> nn.Linear:
    """An output layer that starts near zero, so that the first policy is nearly uniform."""
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, std=0.01)
    nn.init.zeros_(layer.bias)
    return layer
