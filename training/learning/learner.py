"""All that changes during training: the algorithm with its networks, the opponents, the games."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from chinchon_env.agents.resolve import AgentSource
from chinchon_env.errors import InputError

from ..config import Config
from ..networks.model import Model
from ..seeds import derive
from ..storage.checkpoint import Checkpoint, encode_checkpoint
from .algorithm import Algorithm, Run
from .algorithms import ALGORITHMS
from .collector import Collector
from .distributed import Distributed
from .opponents import OpponentPool
from .state import load_state, prefixed, under
from .trial import try_model

_WEIGHTS, _MOVES, _DROPOUT = range(3)
_NETWORK = "algorithm.model.network."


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
    ) -> None:
        """`start` gives the first weights, and `sources` the agents that the config names."""
        self.config, self.distributed, self.sources = config, distributed, sources
        self.updates = self.steps = 0
        self.seconds = 0.0
        with self._seeded(_WEIGHTS):
            self.model = Model.build(config)
            if start:
                start.load_into(self.model)
            try_model(self.model.to(distributed.device))
            run = Run(config, self.model, distributed)
            self.algorithm: Algorithm = ALGORITHMS.make(
                config.algorithm, run, config.algorithm_args
            )
        self.algorithm.to(distributed.device).make_optimisers()
        self._pool = OpponentPool(config, sources, self.model)
        self.collector = Collector(
            config, self.model, self._pool, distributed.rank, self.algorithm.needs
        )
        self.algorithm.collector = self.collector
        hashes = {name: source.details.get("sha256") for name, source in sources.items()}
        self.inputs = {name: sha for name, sha in hashes.items() if sha} | self.algorithm.inputs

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
        if not self.algorithm.steps:
            raise InputError(
                f"update() of the algorithm {self.config.algorithm!r} must call collect()"
            )
        self.updates += 1
        return self.algorithm.steps, self.algorithm.measures()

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
        if not all(weight.isfinite().all() for weight in self.algorithm.parameters()):
            raise FloatingPointError(f"a weight of {self.model.name} is no longer a number (NaN)")
        tensors = self.algorithm.state_dict(prefix="algorithm.") | prefixed(
            "past.", self._pool.save()
        )
        tensors |= prefixed("games.", self.collector.save())
        # A run by steps leaves the time out, so that it always makes the very same file.
        seconds = None if self.config.steps else self.seconds
        progress = {"updates": self.updates, "steps": self.steps, "seconds": seconds}
        copies = {
            k: v.detach().cpu().clone(memory_format=torch.contiguous_format)
            for k, v in tensors.items()
        }
        return Snapshot(progress | {"inputs": self.inputs}, copies)

    def checkpoint(self, snapshot: Snapshot) -> bytes:
        """All ranks must call this together. Of the later ones, it keeps what differs."""
        first, *others = self.distributed.gather(snapshot.tensors)
        resume = {k: v for k, v in first.items() if not k.startswith((_NETWORK, "games."))}
        for rank, own in enumerate([first, *others]):
            resume |= prefixed(f"games.{rank}.", under("games.", own))
            resume |= {
                f"ranks.{rank}.{name}": tensor
                for name, tensor in own.items()
                if not (
                    name.startswith("games.")
                    or (name in first and torch.equal(tensor, first[name]))
                )
            }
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
        tensors = (
            prefixed(_NETWORK, checkpoint.weights) | tensors | under(f"ranks.{rank}.", tensors)
        )
        try:
            self.seconds = float(checkpoint.header["seconds"] or 0)
            load_state(self.algorithm, under("algorithm.", tensors))
            self._pool.restore(under("past.", tensors))
            if games := under(f"games.{rank}.", tensors):  # a rank that is new keeps its new games
                self.collector.restore(games)
        except (LookupError, TypeError, ValueError, RuntimeError) as error:
            raise InputError(f"training cannot resume from {checkpoint.path}: {error!r}") from None
