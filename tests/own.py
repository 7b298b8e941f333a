"""Networks as users write them, registered under names that begin with `test_`."""

import torch
from torch import nn

from chinchon_training import register_network


def sizes(env):
    return env.observation_space("player_0")["observation"].shape[0], env.action_space("player_0").n


@register_network("test_plain")
class Plain(nn.Module):
    def __init__(self, env, hidden=16, fault=""):
        super().__init__()
        size, actions = sizes(env)
        self.body, self.head = nn.Linear(size, hidden), nn.Linear(hidden, actions + 1)
        self.fault = fault

    def forward(self, obs):
        out = self.head(self.body(obs["observation"]).relu())
        logits, values = out[:, 1:], out[:, 0]
        return {
            "": lambda: (logits, values),
            "narrow": lambda: (logits[:, 1:], values),
            "column": lambda: (logits, values[:, None]),
            "single": lambda: logits,
            "nan": lambda: (logits * torch.nan, values),
            "raises": lambda: obs["history"],
        }[self.fault]()


@register_network("test_everything")
class Everything(nn.Module):
    """Recurrent, with frozen, shared and unused weights, buffers, embeddings and dropout."""

    extras = ("history",)

    def __init__(self, env, hidden=12):
        super().__init__()
        size, actions = sizes(env)
        self.frozen = nn.Linear(size, hidden).requires_grad_(False)
        self.once, self.again, self.unused = (nn.Linear(hidden, hidden) for _ in range(3))
        self.again.weight = self.once.weight
        self.moves = nn.Embedding(actions + 1, hidden, sparse=True)
        self.dropout, self.cell = nn.Dropout(0.2), nn.GRUCell(hidden, hidden)
        self.start = nn.Parameter(torch.zeros(hidden))
        self.head = nn.Linear(hidden, actions + 1)
        self.register_buffer("rows_trained_on", torch.zeros((), dtype=torch.int64))
        self.register_buffer("floor", torch.tensor(-torch.inf))

    def initial_memory(self, n):
        return self.start.expand(n, -1)

    def forward(self, obs, memory):
        if self.training:
            self.rows_trained_on += len(memory)
        seen = self.frozen(obs["observation"]) + self.moves(obs["history"][:, 0, 1].long() + 1)
        memory = self.cell(self.dropout(self.again(self.once(seen).tanh())), memory)
        out = self.head(memory).maximum(self.floor)
        return out[:, 1:], out[:, 0], memory
