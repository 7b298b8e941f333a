"""What our own networks share."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from chinchon_env.core.layout import Feature, Layout
from chinchon_env.core.state import MAX_SEATS
from chinchon_env.errors import InputError
from chinchon_env.spec import checks
from chinchon_env.spec.game import Game
from chinchon_env.spec.info import game_of

from .decisions import Decisions
from .layers import TwoLayers, silent_layer
from .padding import FEWEST_ROWS, padded

Array = np.ndarray
Features = dict[str, Tensor]
Empty = Callable[..., Array]
OTHER_SEATS = MAX_SEATS - 1


def new_input(name: str, shape: tuple[int, ...], by_move: bool = False) -> Array:
    """An `Empty`: it gives the float32 array that a feature is to be written into."""
    return np.empty(shape, np.float32)


class FeatureNetwork(nn.Module):
    """A network that scores the legal moves alone, from features that have no weights.

    The features exist twice, and a test holds the two equal: in torch, for ONNX and for other
    devices; and compiled, which is many times quicker and lets training make them only once.

    Attributes:
        reads_rules: whether its features follow the table's rules, or assume the default ones.
        usual_house: [1, size], what it takes for `house` where it is given none.
        open_hands: only under that option. Given observations, their `hands`, and the legal moves'
            rows and actions, it gives more features: by position, and by move.
    """

    open_hands: Any
    usual_house: Tensor

    def __init__(self, env: Any, game: Game, reads_rules: bool) -> None:
        super().__init__()
        if env.game_name != game.name:
            raise InputError(f"it is for {game.name}, not {env.game_name}")
        self.reads_rules = checks.one_of("reads_rules", reads_rules, (True, False))
        wanted = ("hands", "house") if self.reads_rules else ("hands",)
        self.extras = tuple(name for name in wanted if name in env.extra_spaces)
        options = game_of(env)[1] if self.reads_rules else game.options()
        house = game.house_from(options, np.ones((1, game.observation.size), np.float32))
        self.register_buffer("usual_house", torch.from_numpy(house), persistent=False)
        self._usual_house = house  # it stays on the host
        self._kinds = {
            "observation": (torch.float32, game.observation.size),
            "action_mask": (torch.int8, len(game.actions)),
            "house": (torch.float32, house.shape[1]),
        }

    def house_in(self, obs: Features) -> Tensor:
        """[n, size]: the house rules that it goes by."""
        if self.reads_rules and "house" in obs:
            return obs["house"]
        return self.usual_house.expand(obs["observation"].shape[0], -1)

    def compiled_house_in(self, obs: Mapping[str, Array]) -> Array:
        """The same on the host, where one row may stand for all."""
        return obs.get("house", self._usual_house) if self.reads_rules else self._usual_house

    def features(self, obs: Features, rows: Tensor, actions: Tensor) -> Features:
        """Of n positions, and of the m legal moves: `actions[i]` in the position `rows[i]`."""
        raise NotImplementedError

    def compiled_features(
        self, obs: Mapping[str, Array], counts: Array, actions: Array, empty: Empty
    ) -> tuple[dict[str, Array], dict[str, Array]]:
        """The same, from each position's number of moves: those by position, and those by move."""
        raise NotImplementedError

    def score(self, features: Features, rows: Tensor) -> tuple[Tensor, Tensor]:
        """[m] logits and [n] values."""
        raise NotImplementedError

    def forward(self, obs: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        observation, mask = obs["observation"], obs["action_mask"]
        read = {key: obs[key] for key in self._kinds if key in obs}
        if is_compiled := self._suit_compiled_code(read):
            arrays = {key: tensor.contiguous().numpy() for key, tensor in read.items()}
            moves = Decisions.of_masks(arrays["action_mask"])
            rows, actions = moves.rows, moves.moves["action"]
            parts = self.compiled_features(
                arrays, moves["legal"].numpy(), actions.numpy(), new_input
            )
            features = {key: torch.from_numpy(part[key]) for part in parts for key in part}
        else:
            rows, actions = (mask != 0).nonzero().unbind(1)
            features = self.features(obs, rows, actions)
        if "hands" in self.extras:
            by_position, by_move = self.open_hands(observation, obs["hands"], rows, actions)
            features |= by_position | by_move
        if is_compiled and len(mask) >= FEWEST_ROWS:
            logits, values = self.score({k: padded(v) for k, v in features.items()}, padded(rows))
            logits, values = logits[: len(rows)], values[: len(mask)]
        else:
            logits, values = self.score(features, rows)
        return logits.new_zeros(mask.shape).index_put_((rows, actions), logits), values

    def _suit_compiled_code(self, obs: Features) -> bool:
        """It trusts their shapes, and torch can neither trace nor differentiate it."""
        if torch.compiler.is_compiling() or torch.jit.is_tracing():
            return False
        count = obs["action_mask"].shape[0]
        kinds = [(type(t), t.is_cpu, t.requires_grad, t.dtype, t.shape) for t in obs.values()]
        wanted = (self._kinds[key] for key in obs)
        return kinds == [(Tensor, True, False, dtype, (count, width)) for dtype, width in wanted]


class VectorNetwork(nn.Module):
    """A network for any game. Its `body` reads the vector, and under `open_hands` the hands."""

    extras: tuple[str, ...] = ()

    def __init__(self, env: Any, width: int) -> None:
        super().__init__()
        size, self.actions = sizes_of(env)
        self.body = TwoLayers(size, width)
        if hands := env.extra_spaces.get("hands"):
            self.extras += ("hands",)
            self.open_hands = silent_layer(OTHER_SEATS * hands.shape[1], width)

    def position(self, obs: dict[str, Tensor]) -> Tensor:
        """[n, width]: what the body makes of `obs`."""
        if "hands" not in self.extras:
            return self.body(obs["observation"])
        hands = self.open_hands(of_all_others(obs["hands"]).flatten(1))
        return self.body(obs["observation"], hands)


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


def of_all_others(hands: Tensor) -> Tensor:
    """The extra `hands` as at the largest table, with zeros for the seats that are missing."""
    return nn.functional.pad(hands, (0, 0, 0, OTHER_SEATS - hands.shape[1]))


def sizes_of(env: Any) -> tuple[int, int]:
    """The length of an observation, and the number of actions."""
    ends = (block.slice.stop for block in env.observation_layout.values())
    return max(ends), len(env.action_features)
