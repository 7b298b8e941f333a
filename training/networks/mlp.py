"""A plain network, for any game."""

from typing import Any

from torch import Tensor, nn

from . import register_network
from .base import output_layer, sizes_of, two_layers


@register_network("mlp")
class Mlp(nn.Module):
    def __init__(self, env: Any, width: int = 128) -> None:
        super().__init__()
        size, actions = sizes_of(env)
        self.body, self.head = two_layers(size, width), output_layer(width, 1 + actions)

    def forward(self, obs: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        out = self.head(self.body(obs["observation"]))
        return out[:, 1:], out[:, 0]
