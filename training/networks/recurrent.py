"""The plain network with a memory, for any game: a GRU runs along each seat's decisions."""

from typing import Any

import torch
from torch import Tensor, nn

from . import register_network
from .base import VectorNetwork
from .layers import output_layer


@register_network("recurrent")
class Recurrent(VectorNetwork):
    def __init__(self, env: Any, width: int = 128, memory: int = 48) -> None:
        super().__init__(env, width)
        self.cell = nn.GRUCell(width, memory)
        self.head = output_layer(width + memory, 1 + self.actions)

    def initial_memory(self, n: int) -> Tensor:
        return torch.zeros(n, self.cell.hidden_size)

    def forward(self, obs: dict[str, Tensor], memory: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        position = self.position(obs)
        memory = self.cell(position, memory)
        out = self.head(torch.cat([position, memory], 1))
        return out[:, 1:], out[:, 0], memory
