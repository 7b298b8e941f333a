"""The plain network with attention, for any game: the position looks back over the history."""

from typing import Any

import torch
from torch import Tensor, nn

from . import register_network
from .base import VectorNetwork
from .layers import output_layer


@register_network("attention")
class Attention(VectorNetwork):
    """It attends to the latest `moves` public moves: who made each, what it was, and its age."""

    extras = ("history",)

    def __init__(
        self, env: Any, width: int = 128, move_width: int = 32, heads: int = 4, moves: int = 24
    ) -> None:
        super().__init__(env, width)
        kinds = env.extra_spaces["history"].high[0] + 2  # of seats, actions and cards, -1 included
        self.embeddings = nn.ModuleList(nn.Embedding(int(count), move_width) for count in kinds)
        self.ages = nn.Parameter(torch.randn(moves, move_width))
        self.queries = nn.Linear(width, heads * move_width)
        self.mix = nn.Linear(width + heads * move_width, width)
        self.head = output_layer(width, 1 + self.actions)

    def forward(self, obs: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        history, (moves, move_width) = obs["history"], self.ages.shape
        made = (history[:, :, 0].long() >= 0).sum(1, keepdim=True)
        latest = made - 1 - torch.arange(moves, device=made.device)
        recent = history.long().gather(1, latest.clamp(min=0)[:, :, None].expand(-1, -1, 3))
        recent = (recent + 1) * (latest >= 0)[:, :, None]  # 0 stands for no move
        tokens = self.ages + sum(embed(recent[:, :, i]) for i, embed in enumerate(self.embeddings))

        position = self.position(obs)
        queries = self.queries(position).unflatten(1, (-1, move_width))
        attended = (queries @ tokens.transpose(1, 2) * move_width**-0.5).softmax(2) @ tokens
        out = self.head(self.mix(torch.cat([position, attended.flatten(1)], 1)).relu())
        return out[:, 1:], out[:, 0]
