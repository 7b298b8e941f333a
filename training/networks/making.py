"""A network for a loop of the user's own, or for another library."""

from typing import Any

from torch import nn

from chinchon_env.spec.info import game_of

from ..config import Config, built_in_config
from . import NETWORKS
from .model import Model
from .trial import try_model


def make_network(env: Any, name: str | None = None, /, **network_args: Any) -> nn.Module:
    """A network with new weights, drawn from torch's generator, that any optimiser can train.

    `network(obs)` takes tensors by key: `observation`, `action_mask` and any extras that it reads,
    with any leading dimensions. It gives logits as wide as the mask, with or without `wait`, and
    values in reward. An illegal action's logit is finite, and its probability is exactly 0.

    Args:
        env: any environment of the game and rules.
        name: one of [ours](training.md#the-networks), or one given to `register_network`. The
            default is that of the game's built-in config.
        network_args: its arguments, such as `width`.
    """
    game, options = game_of(env)
    settings: dict[str, Any] = {"network": name, "width": 0, "move_width": 0}
    if name is None:
        usual = built_in_config(game.name)
        settings = {key: getattr(usual, key) for key in settings}
    model = Model.build(Config(game.name, options.as_dict(), network_args=network_args, **settings))
    if model.config.network not in NETWORKS.built_in:
        try_model(model.eval())
    return model.network.train()
