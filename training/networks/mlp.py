"""A plain network, for any game."""

from typing import Any

from torch import Tensor

from . import register_network
from .base import VectorNetwork
from .layers import output_layer


@register_network("mlp")
class Mlp(VectorNetwork):
    def __init__(self, env: Any, width: int = 128) -> None:
        super().__init__(env, width)
        self.head = output_layer(width, 1 + self.actions)

    def forward(self, obs: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        out = self.head(self.position(obs))
        return out[:, 1:], out[:, 0]
