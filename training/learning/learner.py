"""All that changes during training: the algorithm with its networks, the opponents, the games."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from chinchon_env.agents.resolve import AgentSource
from chinchon_env.errors import InputError

from ..config import Config
from ..devices import has_bfloat16
from ..networks.decisions import Decisions
from ..networks.model import Model
from ..networks.registry import is_ours
from ..networks.trial import require_room, try_model
from ..seeds import derive, learnt_from
from ..storage.checkpoint import Checkpoint, encode_checkpoint
from ..storage.tensors import load_state, prefixed, under
from .algorithm import Algorithm, Run
from .algorithms import ALGORITHMS
from .collector import Collector
from .distributed import Distributed
from .opponents import OpponentPool
from .rollout import Rollout
from .saved_games import restore_games, save_games

_WEIGHTS, _MOVES, _DROPOUT = range(3)
_NETWORK = "algorithm.model.network."


def _dtype_for(model: Model, distributed: Distributed, runs_here: bool) -> torch.dtype:
    """`auto` keeps float32 for a user's network, which may not bear less, and for a memory. All
    ranks take the same, or Muon's rounding would draw their weights apart."""
    name, lacks_it = model.config.dtype, torch.tensor([not has_bfloat16(model.device)]).long()
    is_native = not distributed.total(lacks_it)
    if name == "auto":
        return torch.bfloat16 if is_native and model.takes_padding else torch.float32
    if name == "bfloat16" and not is_native and runs_here and distributed.leads:
        logging.getLogger(__name__).warning(
            "dtype is bfloat16, which this %s only emulates: dtype=auto would be quicker",
            model.device.type.upper(),
        )
    return getattr(torch, name)


class Snapshot(NamedTuple):
    """A copy of one rank's state between two updates."""

    progress: dict[str, Any]
    tensors: dict[str, Tensor]


class Learner:
    """Every random stream is derived from the seed and the update's number, so none is saved."""

    def __init__(
        self,
        config: Config,
        distributed: Distributed,
        sources: Mapping[str, AgentSource],
        start: Checkpoint | None = None,
        *,
        runs_here: bool = True,
    ) -> None:
        """`start` gives the first weights, and `sources` the agents that the config names."""
        self.config, self.distributed, self.sources = config, distributed, sources
        self.updates = self.steps = 0
        self.seconds = 0.0
        with self._seeded(_WEIGHTS):
            self.model = Model.build(config).to(distributed.device)
            if start:
                start.load_into(self.model)
            try_model(self.model.eval())
            if runs_here:
                require_room(self.model)  # as in float32, which is never less
            self.model.dtype = _dtype_for(self.model, distributed, runs_here)
            if self.model.dtype != torch.float32 and not is_ours(self.model.network):
                try_model(self.model)
            pool = OpponentPool(config, sources, self.model)
            self.collector = Collector(config, self.model, pool, distributed.rank)
            run = Run(config, self.model, distributed, self.collector)
            self.algorithm: Algorithm = ALGORITHMS.make(
                config.algorithm, run, config.algorithm_args
            )
        self.algorithm.to(distributed.device).make_optimisers()
        hashes = {name: source.details.get("sha256") for name, source in sources.items()}
        self.inputs = {name: sha for name, sha in hashes.items() if sha} | self.algorithm.inputs
        inherited = start.origin.learnt if start else {}
        self.learnt = learnt_from([*inherited.items(), *self.algorithm.learnt_deals.items()])
        self.model.hooks.learnt = self.learnt
        self._compile()

    def _compile(self) -> None:
        """Run each kernel on nothing, so that none is compiled on the run's clock."""
        collector = self.collector
        nothing = collector.runner.to_decision(collector.simulator.all[:0])
        collector.simulator.first_illegal(nothing, nothing)
        collector.runner.move(nothing, nothing)
        collector.decisions(nothing, self.algorithm.needs)
        columns = dict.fromkeys(("legal", "deal", "slot"), torch.from_numpy(nothing))
        Rollout(Decisions(columns, {}), collector.ledger.paid()).returns(torch.zeros(0))

    @property
    def progress(self) -> float:
        config = self.config
        return self.steps / config.steps if config.steps else self.seconds / config.seconds

    def improve(self) -> tuple[int, dict[str, float]]:
        """One update. Gives the number of decisions that this rank made, and measures."""
        place = self.distributed.rank, self.updates
        rng = np.random.default_rng(derive(self.config.seed, _MOVES, *place))
        self.algorithm.begin_update(self.updates, self.progress, rng)
        with self._seeded(_DROPOUT, *place), torch.enable_grad(), self.collector.clock("update"):
            self.algorithm.train().update()
        self.algorithm.eval()
        self.updates += 1
        return self.algorithm.steps, self.algorithm.end_update()

    @contextmanager
    def _seeded(self, *purpose: int) -> Iterator[None]:
        """Seed torch for a while. The caller's generators are left as they were."""
        device, seed = self.distributed.device, derive(self.config.seed, *purpose)
        others = [] if device.type == "cpu" else [device]
        with torch.random.fork_rng(others, device_type=device.type if others else "cuda"):
            torch.default_generator.manual_seed(seed)
            if others:
                with torch.cuda.device(device if device.type == "cuda" else -1):
                    torch.get_device_module(device).manual_seed(seed)
            yield

    def snapshot(self) -> Snapshot:
        """It stays on the device, as few are ever saved."""
        if not torch.stack([w.isfinite().all() for w in self.algorithm.parameters()]).all():
            raise FloatingPointError(f"a weight of {self.model.name} is no longer a number (NaN)")
        tensors = self.algorithm.state_dict(prefix="algorithm.")
        tensors |= prefixed("past.", self.collector.pool.save())
        tensors |= prefixed("games.", save_games(self.collector, self.algorithm.carried_over))
        # A run by steps leaves the time out, so that it always makes the very same file.
        seconds = None if self.config.steps else self.seconds
        progress = {"updates": self.updates, "steps": self.steps, "seconds": seconds}
        plays = "sample" if self.algorithm.draws_moves else "best"
        copies = {
            k: v.detach().clone(memory_format=torch.contiguous_format) for k, v in tensors.items()
        }
        return Snapshot(
            progress | {"inputs": self.inputs, "learnt": self.learnt, "plays": plays}, copies
        )

    def checkpoint(self, snapshot: Snapshot) -> bytes:
        """All ranks must call this together. Of the later ones, it keeps what differs."""
        first, *others = self.distributed.gather({k: v.cpu() for k, v in snapshot.tensors.items()})
        resume = {k: v for k, v in first.items() if not k.startswith((_NETWORK, "games."))}
        for rank, own in enumerate([first, *others]):
            resume |= prefixed(f"games.{rank}.", under("games.", own))
            for name, tensor in own.items():
                if not (name.startswith("games.") or (name in first and tensor.equal(first[name]))):
                    resume[f"ranks.{rank}.{name}"] = tensor
        return encode_checkpoint(self.model, snapshot.progress, under(_NETWORK, first), resume)

    def resume_from(self, checkpoint: Checkpoint) -> None:
        for name, sha256 in checkpoint.header.get("inputs", {}).items():
            if self.inputs.get(name, sha256) != sha256:
                raise InputError(
                    f"{name} has changed since {checkpoint.path} was written, when its SHA-256 was "
                    f"{sha256}; to resume, name the very file that it was then"
                )
        self.updates, self.steps = checkpoint.header["updates"], checkpoint.steps
        rank, tensors = self.distributed.rank, checkpoint.resume
        tensors |= prefixed(_NETWORK, checkpoint.weights) | under(f"ranks.{rank}.", tensors)
        try:
            self.seconds = float(checkpoint.header["seconds"] or 0)
            load_state(self.algorithm, under("algorithm.", tensors))
            self.collector.pool.restore(under("past.", tensors))
            if games := under(f"games.{rank}.", tensors):  # a rank that is new keeps its new games
                self.algorithm.carried_over = restore_games(
                    self.collector, games, self.algorithm.needs
                )
        except (LookupError, TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"training cannot resume from {checkpoint.path}: {error!r}") from None
