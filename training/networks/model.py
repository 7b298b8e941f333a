"""Any network, with all that it takes to run it: its inputs, its memory, and checks."""

import inspect
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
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
from .base import Empty, FeatureNetwork, new_input
from .batches import Recording, stored_as
from .decisions import INPUT, Decisions, LegalPolicy
from .padding import FEWEST_ROWS, padded
from .plain import Hooks
from .registry import is_ours

Array = np.ndarray
OFFERED = ("width", "move_width", "reads_rules")


class Architecture(NamedTuple):
    """The keys of a config that it takes to build its network again."""

    network: str
    width: int
    move_width: int
    network_args: dict[str, Any]
    hints: bool
    reads_rules: bool

    @classmethod
    def of(cls, config: Config) -> Self:
        return cls(*(getattr(config, key) for key in cls._fields))

    def arguments(self) -> dict[str, Any]:
        """Each of `OFFERED` goes to a network that takes it, unless it is 0 or false."""
        takes = inspect.signature(NETWORKS.find(self.network)).parameters
        offered = {key: getattr(self, key) for key in OFFERED if key in takes}
        return {key: value for key, value in offered.items() if value} | self.network_args


class Model(nn.Module):
    """Calling it on some `Decisions` gives their `LegalPolicy` and their [n] values, in reward.

    Attributes:
        network: the user's module, or one of ours.
        dtype: what it computes in. Its weights and outputs are always in float32.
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
        self.memory_column, self.dtype = "memory", torch.float32
        self.takes_padding = is_ours(network) and not self.is_recurrent
        self.register_buffer("memories", torch.zeros(0))  # by slot, for `step`

    @classmethod
    def build(cls, config: Config) -> Self:
        """With new weights, drawn from torch's generator."""
        env = CardGameEnv(find_game(config.game), **config.options()[0].as_dict())
        network = NETWORKS.make(config.network, env, Architecture.of(config).arguments())
        return cls(network, env, config)

    def copied(self) -> "Model":
        """Another network with the present weights, on the CPU."""
        other = Model.build(self.config)
        other.network.load_state_dict(self.network.state_dict())
        other.hooks.value_unit, other.dtype = self.hooks.value_unit, self.dtype
        return other

    def sharing_weights(self) -> "Model":
        """The same network, in float32 and with memories of its own."""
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

    def prepare(
        self, obs: Mapping[str, Array], into: Recording | None = None, **columns: Array
    ) -> Decisions:
        """What the network needs of n rows of `obs`, and any further `columns`, on its device.

        As the next batch of a recording, they get dummies, if the network `takes_padding`.
        """
        observations, masks, device = obs["observation"], obs["action_mask"], self.device
        if self.hooks.unseen:
            observations = observations.copy()
            for block in self.hooks.unseen:
                observations[:, block] = 0
        decisions, dtype = Decisions.of_masks(masks), torch.float32
        if into := into if self.takes_padding else None:
            into.expect(len(decisions))
        inputs = {"observation": observations, "action_mask": masks}
        extras = {name: obs[name] for name in self.reads}
        if self._has_compiled_features():
            if self.takes_padding:  # our own read the extras only through their features
                dtype, extras = self.dtype, {}
            is_in_place = device.type == "cpu" and dtype == torch.float32
            empty = into.empty if into and is_in_place else new_input
            inputs = self._features({**obs, **inputs}, decisions, empty)
        decisions.columns |= {INPUT + k: torch.as_tensor(v) for k, v in (inputs | extras).items()}
        for name, rows in ({key: obs[key] for key in obs.keys() & RUNNER_EXTRAS} | columns).items():
            decisions[name] = rows
        if into:
            return into.padded(decisions, device, dtype)
        named = (*decisions.columns.items(), *decisions.moves.items())
        return decisions.holding([v.to(stored_as(k, v, dtype)) for k, v in named]).to(device)

    def _features(self, obs: dict[str, Array], decisions: Decisions, empty: Empty) -> Any:
        """Gives those by position, and adds those by move to the `decisions`."""
        network: Any = self.network
        counts, actions = decisions["legal"], decisions.moves["action"]
        found, by_move = network.compiled_features(obs, counts.numpy(), actions.numpy(), empty)
        if "hands" in self.reads:
            given = (torch.as_tensor(obs[key]) for key in ("observation", "hands"))
            more = network.open_hands(*given, decisions.rows, actions)
            found, by_move = found | more[0], by_move | more[1]
        decisions.moves |= {INPUT + key: torch.as_tensor(rows) for key, rows in by_move.items()}
        return found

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
        gains = len(obs["action_mask"]) >= FEWEST_ROWS or self.device.type != "cpu"
        decisions, memory = self.prepare(obs, Recording() if gains else None), None
        if self.is_recurrent:
            memory = torch.from_numpy(obs["memory"]).to(self.initial_memory(1))
        logits, values, memory = self._run(decisions, memory)
        chances = LegalPolicy(logits, decisions).log_probs.exp()
        both, (count, moves) = torch.cat([chances, values]).cpu(), decisions.real
        chances, values = both[:moves], both[len(logits) :][:count]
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
        logits, values, memory = self._run(decisions, memory, self.takes_padding)
        policy = LegalPolicy(logits, decisions)
        if logits.is_cpu:  # a device would be waited for, so there the update's checks find it
            self._require_numbers(policy.log_probs, values)
        return policy, values, memory

    def _require_numbers(self, by_move: Tensor, values: Tensor) -> None:
        if np.isnan(by_move.numpy()).any() or not np.isfinite(values.numpy()).all():
            raise FloatingPointError(f"the output of {self.name} is no longer a number (NaN)")

    def forward(self, decisions: Decisions) -> tuple[LegalPolicy, Tensor]:
        """For learning. A recurrent network runs along each seat's decisions, in their order."""
        if self.is_recurrent:
            logits, values = self._through_time(decisions)
        else:
            logits, values, _ = self._run(decisions, None, self.takes_padding)
        return LegalPolicy(logits, decisions), values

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

    def precision(self) -> AbstractContextManager[Any]:
        """Within it, matrix products are in `dtype`."""
        is_full = self.dtype == torch.float32
        return nullcontext() if is_full else torch.autocast(self.device.type, self.dtype)

    def _run(
        self, decisions: Decisions, memory: Tensor | None, pads: bool = False
    ) -> tuple[Tensor, Tensor, Any]:
        """The logits of the legal moves, the values, and the next memory.

        With `pads`, the network gets fixed sizes even if the `decisions` came without dummies.
        """
        inputs, rows, actions = decisions.stored_inputs(), decisions.rows, decisions.moves["action"]
        if pads:
            inputs = {key: padded(each) for key, each in inputs.items()}
            rows, actions = padded(rows), padded(actions)
        with self.precision():
            if self._has_compiled_features():
                logits, values = self.network.score(inputs, rows)  # type: ignore[operator]
            else:
                if memory is not None:
                    is_first = decisions["first"].view(-1, *[1] * (memory.ndim - 1))
                    memory = torch.where(is_first, self.initial_memory(len(memory)), memory)
                logits, values, memory = self._call(inputs, memory)
                logits = logits.flatten().index_select(0, rows * logits.shape[1] + actions)
        if len(rows) > len(decisions.rows) or len(values) > len(decisions):
            logits, values = logits[: len(decisions.rows)], values[: len(decisions)]
        return logits.float(), values.float() * self.hooks.value_unit, memory

    def _call(self, inputs: dict[str, Tensor], memory: Tensor | None) -> tuple[Tensor, Tensor, Any]:
        count = len(inputs["action_mask"])
        shapes = {"logits": (count, len(self.game.actions)), "values": (count,)}
        if memory is None:
            self._check(outputs := self.network(self.hooks.bare(inputs)), shapes)
            return outputs[0], outputs[1], None
        outputs = self.network(self.hooks.bare(inputs), memory)
        self._check(outputs, shapes | {"memory": tuple(memory.shape)})
        return outputs[0], outputs[1], outputs[2].to(memory.dtype)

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
