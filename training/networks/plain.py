"""What makes a network a plain module for other libraries, and lets it be saved as it is.

A network's class takes n rows, and need not mask its logits. Two hooks do the rest, so the module
keeps its class and the names of its weights.
"""

from collections.abc import Mapping
from typing import Any, Self

import torch
from torch import Tensor, nn

from chinchon_env.errors import InputError, WrongTypeError
from chinchon_env.spec.game import Game

from ..config import Config
from ..seeds import Learnt
from .base import FeatureNetwork

_ATTRIBUTE = "_chinchon_hooks"
_ILLEGAL = -1e9


class Rows(dict[str, Tensor]):
    """Inputs that are ready for the class's `forward`.

    Attributes:
        hooks: those that are to let them pass.
        shape: the leading dimensions that the caller gave; None if it wants the bare outputs.
        legal: [n, width of the caller's mask] bools.
    """

    hooks: "Hooks"
    shape: torch.Size | None = None
    legal: Tensor | None = None


class Hooks:
    """They go along with every copy and pickle of their network.

    Attributes:
        config: what the network was made from.
        keys: its inputs.
        optional: those of its extras that it can do without.
        unseen: the blocks of the observation that it reads as zero.
        value_unit: the reward that its class's value of 1 stands for.
        learnt: the deals on which it must not be scored.
    """

    def __init__(
        self, network: nn.Module, game: Game, config: Config, reads: tuple[str, ...]
    ) -> None:
        self.config, self.value_unit = config, config.reward_scale
        has_usual = isinstance(network, FeatureNetwork) and network.reads_rules
        self.optional = {"house"} & {*reads} if has_usual else set()
        self._needs = [name for name in reads if name not in self.optional]
        self._house_size = game.house.size if game.house else 0
        self._size, self._actions = game.observation.size, len(game.actions)
        self.keys = "observation", "action_mask", *reads
        self.learnt: Learnt = {}
        blocks = game.observation.blocks.items()
        self.unseen = (
            [] if config.hints else [b.slice for name, b in blocks if name.startswith("hint_")]
        )
        vars(network)[_ATTRIBUTE] = self
        network.register_forward_pre_hook(self._flatten)
        network.register_forward_hook(self._unflatten)

    @classmethod
    def on(cls, network: nn.Module) -> Self | None:
        """Those of a network that we have built, or None."""
        return vars(network).get(_ATTRIBUTE)

    @classmethod
    def of(cls, network: Any) -> Self:
        """Those of a network that a user has given to an adapter."""
        if not isinstance(network, nn.Module) or (hooks := cls.on(network)) is None:
            raise WrongTypeError(
                f"give a network from make_network or load_agent, not this {type(network).__name__}"
            )
        return hooks

    def check_game(self, name: str) -> None:
        """Refuse the game of this `name`, if the network is for another."""
        if name != self.config.game:
            raise InputError(f"this network is for {self.config.game}, not for {name}")

    def bare(self, inputs: Mapping[str, Tensor]) -> Rows:
        """The `inputs`, marked so that the network gives just what its class does."""
        rows = Rows(inputs)
        rows.hooks = self
        return rows

    def _flatten(self, network: nn.Module, arguments: tuple[Any, ...]) -> tuple[Any, ...] | None:
        obs, *memory = arguments
        if isinstance(obs, Rows) and obs.hooks is self:
            return None
        given = self._checked(obs)
        shape = given["observation"].shape[:-1]
        rows = self.bare({key: _as_rows(tensor, shape) for key, tensor in given.items()})
        rows.shape = shape
        if "action_mask" in rows:
            rows.legal = rows["action_mask"].bool()
            rows["action_mask"] = rows.legal[:, : self._actions].to(torch.int8)
        if self.unseen:
            rows["observation"] = rows["observation"].clone()
            for block in self.unseen:
                rows["observation"][:, block] = 0
        return rows, *(_as_rows(tensor, shape) for tensor in memory)

    def _unflatten(self, network: nn.Module, arguments: tuple[Any, ...], outputs: Any) -> Any:
        if (rows := arguments[0]).shape is None:
            return None
        logits, values, *memory = outputs
        if rows.legal is not None:
            if rows.legal.shape[1] > self._actions:
                logits = nn.functional.pad(logits, (0, 1))
            lowest = max(_ILLEGAL, torch.finfo(logits.dtype).min / 2)
            logits = torch.where(rows.legal, logits, lowest)
        outputs = logits, values * self.value_unit, *memory
        return tuple(tensor.reshape(rows.shape + tensor.shape[1:]) for tensor in outputs)

    def _checked(self, obs: Any) -> dict[str, Tensor]:
        name = f"the network {self.config.network!r}"
        if not hasattr(obs, "keys"):
            raise WrongTypeError(f"{name} takes a dict of tensors, not a {type(obs).__name__}")
        for key in {"observation", *self._needs} - {*obs.keys()}:
            advice = f": make the environment with extras={self._needs}" * (key in self._needs)
            raise InputError(f"{name} needs obs[{key!r}]{advice}")
        given = {key: torch.as_tensor(obs[key]) for key in self.keys if key in obs}
        shape = given["observation"].shape
        if shape[-1:] != (self._size,):
            raise InputError(
                f"{name} is for {self.config.game}, whose observations have {self._size} numbers; "
                f"these have the shape {[*shape]}"
            )
        widths = [[*shape[:-1], self._actions + more] for more in (0, 1)]
        if "action_mask" in given and [*given["action_mask"].shape] not in widths:
            raise InputError(
                f"these observations of {self.config.game} need a mask of the shape {widths[0]}, "
                f"or with wait {widths[1]}; not {[*given['action_mask'].shape]}"
            )
        if "house" in given and given["house"].shape[-1:] != (self._house_size,):
            shown = [*given["house"].shape]
            raise InputError(f"house must have {self._house_size} numbers a row, not be {shown}")
        return given


def _as_rows(tensor: Tensor, shape: torch.Size) -> Tensor:
    if tensor.shape[: len(shape)] != shape:
        raise InputError(f"each input's shape must begin with {[*shape]}, not be {[*tensor.shape]}")
    return tensor.reshape(shape.numel(), *tensor.shape[len(shape) :])
