"""Networks: ours, how users add theirs, and the `Model` that runs any of them."""

from collections.abc import Callable

from torch import nn

from .registry import C, Registry

NETWORKS = Registry("network", nn.Module, __name__, ("mlp", "recurrent", "attention"))


def register_network(name: str) -> Callable[[C], C]:
    """A class decorator that lets configs and checkpoints name a `torch.nn.Module`.

    The class is made as `Class(env, **network_args)`, where `env` is an idle game with the names,
    layouts and rules. If it takes `width` or `move_width`, it is given the config's.

    `forward(obs)` takes a dict of tensors: `observation` (float32 [n, size]),
    `action_mask` (int8 [n, actions]) and whatever the attribute `extras` names. It returns logits
    [n, actions], of which only the legal count, and values [n].

    With a method `initial_memory(n)`, which gives a tensor of n rows, the network is recurrent:
    `forward(obs, memory)` then returns the logits, the values and the next memory.

    Args:
        name: what the config's `network` calls it, in any letter case.
    """
    return NETWORKS.register(name)
