"""Any network, with all that it takes to run it: its inputs, its memory, and checks."""

import inspect
from collections.abc import Mapping
from itertools import chain
from types import SimpleNamespace
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor, nn

from chinchon_env.agents.player import RUNNER_EXTRAS
from chinchon_env.envs.aec import CardGameEnv
from chinchon_env.errors import InputError, brief
from chinchon_env.spec.info import game_of
from chinchon_env.spec.registry import find_game

from ..config import Config
from . import NETWORKS
from .base import FeatureNetwork
from .decisions import INPUT, Decisions, LegalPolicy
from .plain import Hooks

Array = np.ndarray


class Architecture(NamedTuple):
    """The keys of a config that it takes to build its network again."""

    network: str
    width: int
    move_width: int
    network_args: dict[str, Any]
    hints: bool

    @classmethod
    def of(cls, config: Config) -> Self:
        return cls(*(getattr(config, key) for key in cls._fields))

    def arguments(self) -> dict[str, Any]:
        """Each width goes to a network that takes it, unless it is 0."""
        takes = inspect.signature(NETWORKS.find(self.network)).parameters
        sizes = {"width": self.width, "move_width": self.move_width}
        return {k: size for k, size in sizes.items() if size and k in takes} | self.network_args


class Model(nn.Module):
    """Calling it on some `Decisions` gives their `LegalPolicy` and their [n] values, in reward.

    Attributes:
        network: the user's module, or one of ours.
    """

    memories: Tensor
    rows_at_once = 4_096

    def __init__(self, network: nn.Module, env: Any, config: Config) -> None:
        super().__init__()
        self.network, self.env, self.config = network, env, config
        (self.game, options), self.name = game_of(env), f"the network {config.network!r}"
        self.is_recurrent = callable(getattr(network, "initial_memory", None))
        try:
            self.reads = self.game.extras_in(
                getattr(network, "extras", ()), options, *RUNNER_EXTRAS
            )
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from None
        self.extras = tuple(dict.fromkeys(self.reads + RUNNER_EXTRAS * self.is_recurrent))
        self.hooks = Hooks.on(network) or Hooks(network, self.game, config, self.reads)
        self.memory_column = "memory"
        self.register_buffer("memories", torch.zeros(0))  # by slot, for `step`

    @classmethod
    def build(cls, config: Config) -> Self:
        """With new weights, drawn from torch's generator."""
        env = CardGameEnv(find_game(config.game), **config.options()[0].as_dict())
        network = NETWORKS.make(config.network, env, Architecture.of(config).arguments())
        return cls(network, env, config)

    def sharing_weights(self) -> "Model":
        """The same network, with memories of its own."""
        return Model(self.network, self.env, self.config).to(self.device)

    @property
    def device(self) -> torch.device:
        """Where the network is, also if a user has moved it."""
        return next(
            chain(self.network.parameters(), self.network.buffers(), [self.memories])
        ).device

    @property
    def with_slots(self) -> Any:
        """What learning asks of a runner: the network's extras, and whose each decision is."""
        return SimpleNamespace(extras=self.extras + RUNNER_EXTRAS)

    def prepare(self, obs: Mapping[str, Array], **columns: Array) -> Decisions:
        """What the network needs of n rows of `obs`, and any further `columns`, on its device."""
        observations, masks = obs["observation"], obs["action_mask"]
        if self.hooks.unseen:
            observations = observations.copy()
            for block in self.hooks.unseen:
                observations[:, block] = 0
        decisions = Decisions.of_masks(masks)
        inputs = {"observation": observations, "action_mask": masks}
        if self._has_compiled_features():
            legal = decisions["legal"].numpy(), decisions.moves["action"].numpy()
            inputs, by_move = self.network.compiled_features({**obs, **inputs}, *legal)  # type: ignore[operator]
            decisions.moves |= {INPUT + k: torch.from_numpy(v) for k, v in by_move.items()}
            if "hands" in self.reads:
                given = map(torch.as_tensor, (observations, obs["hands"]))
                moves = decisions.rows, decisions.moves["action"]
                of_hands, by_move = self.network.open_hands(*given, *moves)  # type: ignore[operator]
                inputs |= of_hands
                decisions.moves |= {INPUT + key: rows for key, rows in by_move.items()}
        for name, rows in (inputs | {name: obs[name] for name in self.reads}).items():
            decisions[INPUT + name] = rows
        for name, rows in ({key: obs[key] for key in obs.keys() & RUNNER_EXTRAS} | columns).items():
            decisions[name] = rows
        return decisions.to(self.device)

    @torch.no_grad()
    def step(self, decisions: Decisions) -> tuple[LegalPolicy, Tensor]:
        """For acting in training: one decision of each of n seats, whose memories move on."""
        if not self.is_recurrent:
            return self._decide(decisions, None)[:2]
        slots = decisions["slot"]
        if (needed := int(slots.max()) + 1) > len(self.memories):
            more = self.initial_memory(needed - len(self.memories))
            self.memories = torch.cat([self.memories.to(more.dtype), more])
        decisions[self.memory_column] = self.memories[slots]
        policy, values, self.memories[slots] = self._decide(decisions, self.memories[slots])
        return policy, values

    @torch.no_grad()
    def infer(self, obs: dict[str, Array]) -> dict[str, Array]:
        """For a `Policy`, which keeps the memories itself. Doubles hold those of any dtype."""
        decisions, memory = self.prepare(obs), None
        if self.is_recurrent:
            memory = torch.from_numpy(obs["memory"]).to(self.initial_memory(1))
        logits, values, memory = self._run(decisions, memory)
        chances = LegalPolicy(logits, decisions).log_probs.exp()
        chances, values = torch.cat([chances, values]).cpu().split([len(logits), len(values)])
        self._require_numbers(chances, values)
        probs = np.zeros(obs["action_mask"].shape, np.float32)
        probs[obs["action_mask"] != 0] = chances.numpy()
        found = {"probs": probs, "value": values.numpy()}
        return found | ({"memory": memory.cpu().double().numpy()} if self.is_recurrent else {})

    def blank_memory(self) -> Array:
        return self.initial_memory(1)[0].detach().cpu().double().numpy()

    def _decide(
        self, decisions: Decisions, memory: Tensor | None
    ) -> tuple[LegalPolicy, Tensor, Any]:
        logits, values, memory = self._run(decisions, memory)
        policy = LegalPolicy(logits, decisions)
        if logits.is_cpu:  # a device would be waited for, so there the update's checks find it
            self._require_numbers(policy.log_probs, values)
        return policy, values, memory

    def _require_numbers(self, by_move: Tensor, values: Tensor) -> None:
        if np.isnan(by_move.numpy()).any() or not np.isfinite(values.numpy()).all():
            raise FloatingPointError(f"the output of {self.name} is no longer a number (NaN)")

    def forward(self, decisions: Decisions) -> tuple[LegalPolicy, Tensor]:
        """For learning. A recurrent network runs along each seat's decisions, in their order."""
        run = self._through_time(decisions) if self.is_recurrent else self._run(decisions, None)
        return LegalPolicy(run[0], decisions), run[1]

    def _through_time(self, decisions: Decisions) -> tuple[Tensor, Tensor]:
        slots, order = decisions["slot"].cpu().sort(stable=True)
        lengths = slots.unique_consecutive(return_counts=True)[1]
        longest_first = lengths.argsort(descending=True, stable=True)
        lengths, starts = lengths[longest_first], (lengths.cumsum(0) - lengths)[longest_first]
        stored = decisions.columns.get(self.memory_column)
        memory = self.initial_memory(len(starts)) if stored is None else stored[order[starts]]
        steps = []
        for time in range(int(lengths[0])):
            rows = order[starts[lengths > time] + time]
            logits, values, memory = self._run(decisions.select(rows), memory[: len(rows)])
            steps.append((rows, decisions.moves_of(rows), logits, values))
        rows, moves, logits, values = map(torch.cat, zip(*steps, strict=True))
        return logits[moves.argsort()], values[rows.argsort()]

    def _run(self, decisions: Decisions, memory: Tensor | None) -> tuple[Tensor, Tensor, Any]:
        """The logits of the legal moves, the values, and the next memory."""
        unit = self.hooks.value_unit
        if self._has_compiled_features():
            logits, values = self.network.score(decisions.inputs, decisions.rows)  # type: ignore[operator]
            return logits, values * unit, None
        count, width = len(decisions), len(self.game.actions)
        shapes = {"logits": (count, width), "values": (count,)}
        inputs = self.hooks.bare(decisions.inputs)
        if memory is None:
            outputs = self.network(inputs)
        else:
            is_first = decisions["first"].view(-1, *[1] * (memory.ndim - 1))
            memory = torch.where(is_first, self.initial_memory(count), memory)
            outputs, shapes["memory"] = self.network(inputs, memory), tuple(memory.shape)
        self._check(outputs, shapes)
        logits = (
            outputs[0].flatten().index_select(0, decisions.rows * width + decisions.moves["action"])
        )
        return logits.float(), outputs[1].float() * unit, outputs[-1]

    def _has_compiled_features(self) -> bool:
        """A subclass of ours with a `forward` of its own is run like any other network."""
        return type(self.network).forward is FeatureNetwork.forward

    def initial_memory(self, count: int) -> Tensor:
        memory = self.network.initial_memory(count)  # type: ignore[operator]
        if not isinstance(memory, Tensor) or memory.shape[:1] != (count,):
            raise InputError(
                f"initial_memory({count}) of {self.name} must give a tensor of {count} rows, "
                f"not {_described(memory)}"
            )
        return memory.to(self.device)

    def _check(self, outputs: Any, shapes: dict[str, tuple[int, ...]]) -> None:
        is_list = isinstance(outputs, tuple | list)
        if not is_list or [getattr(each, "shape", None) for each in outputs] != [*shapes.values()]:
            wanted = ", ".join(f"{name} of shape {list(shape)}" for name, shape in shapes.items())
            raise InputError(f"{self.name} must return {wanted}; not {_described(outputs)}")


def _described(output: Any) -> str:
    if isinstance(output, tuple | list):
        return f"({', '.join(map(_described, output))})"
    return str(list(output.shape)) if isinstance(output, Tensor) else brief(output)
