"""All that changes during training: the weights, the optimiser, past selves and the games."""

import copy
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from chinchon_env.agents.player import Player
from chinchon_env.agents.resolve import AgentSource, find_agent
from chinchon_env.envs.aec import seat_agent
from chinchon_env.spec.registry import find_game

from ..config import PAST, SELF, Config
from ..networks import Shape
from ..networks.policy import Policy
from ..seeds import derive
from ..storage.checkpoint import Checkpoint, encode_checkpoint
from .algorithms import ppo
from .collector import Collector
from .distributed import Distributed
from .optimiser import Optimiser
from .timing import Stopwatch

_POOL_SIZE, _UPDATES_A_SNAPSHOT = 8, 50
_WEIGHTS, _MOVES = range(2)


class Learner:
    """Every random stream is derived from the seed and the update's number, so none is saved."""

    def __init__(self, config: Config, distributed: Distributed) -> None:
        self.config, self.distributed, self.clock = config, distributed, Stopwatch()
        self.game = find_game(config.game)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(derive(config.seed, _WEIGHTS))
            self.network = Shape.of(config).build(self.game).to(distributed.device)
        self.network.value_unit.fill_(config.reward_scale)
        self._past_self = copy.deepcopy(self.network)
        self._optimiser = Optimiser(self.network)
        self._pool = self._optimiser.weights.new_zeros(0, len(self._optimiser.weights))
        self._collector = Collector(self.game, config, distributed.rank, self.clock)
        self._sources = {name: find_agent(name, self.game) for name in config.other_agents()}
        self._lasting: dict[str, Player] = {}
        self._compile_opponents()
        self.updates = self.steps = 0
        self.seconds = 0.0

    @property
    def progress(self) -> float:
        config = self.config
        return self.steps / config.steps if config.steps else self.seconds / config.seconds

    def improve(self) -> tuple[int, dict[str, float]]:
        """Play, then learn. Gives the number of decisions that this rank made, and measures."""
        config, rank = self.config, self.distributed.rank
        rng = np.random.default_rng(derive(config.seed, _MOVES, rank, self.updates))
        if PAST in config.opponents and not (
            self.updates % _UPDATES_A_SNAPSHOT and len(self._pool)
        ):
            self._pool = torch.cat([self._pool, self._optimiser.weights[None]])[-_POOL_SIZE:]
        opponents = [self._opponent(name, rng) for name in config.opponents]
        minibatches = self._collector.collect(self.network, opponents, rng)
        with self.clock("update"):
            measures = ppo.update(
                self.network,
                self._optimiser,
                minibatches,
                config,
                self.progress,
                rng,
                self.distributed,
            )
        self.updates += 1
        return sum(len(minibatch.usable) for minibatch in minibatches), measures

    def _opponent(self, name: str, rng: np.random.Generator) -> Player | None:
        seed = int(rng.integers(2**63))
        if name == SELF:
            return None
        if name == PAST:
            weights = self._pool[rng.integers(len(self._pool))]
            nn.utils.vector_to_parameters(weights, self._past_self.parameters())
            source = AgentSource(name, partial(Policy, self._past_self, sample=True))
            return seat_agent(source, self.game, self.config.options()[0], seed)
        if name in self._lasting:
            return self._lasting[name]
        source = self._sources[name]
        player = seat_agent(source, self.game, self.config.options()[0], seed)
        if source.is_users:  # it may be dear to make, or have a memory
            self._lasting[name] = player
        return player

    def _compile_opponents(self) -> None:
        """Before the clock starts, which also finds a user's agent that cannot be made."""
        simulator = self._collector.simulator
        for name, source in self._sources.items():
            player = self._opponent(name, np.random.default_rng(self.config.seed))
            if player and not source.is_users:
                player.act(simulator, simulator.all[:1], simulator.observe(simulator.all[:1]))

    def checkpoint(self) -> bytes:
        """All ranks must call this together."""
        if not self._optimiser.weights.isfinite().all():
            raise FloatingPointError("a weight is no longer a number")
        # A run by steps leaves the time out, so that it always makes the very same file.
        seconds = None if self.config.steps else self.seconds
        progress = {"updates": self.updates, "steps": self.steps, "seconds": seconds}
        return encode_checkpoint(self.game, self.config, self.network, progress, self._state())

    def start_from(self, checkpoint: Checkpoint) -> None:
        """Take a checkpoint's weights, and nothing else."""
        self.network.load_state_dict(checkpoint.network_for(self.game).state_dict())
        self.network.value_unit.fill_(self.config.reward_scale)

    def resume_from(self, checkpoint: Checkpoint) -> None:
        self.start_from(checkpoint)
        self.updates, self.steps = checkpoint.header["updates"], checkpoint.steps
        try:
            self.seconds = float(checkpoint.header["seconds"] or 0)
            self._restore(checkpoint.resume)
        except (KeyError, TypeError, ValueError, RuntimeError) as error:
            raise ValueError(f"training cannot resume from {checkpoint.path}: {error!r}") from None

    def _state(self) -> dict[str, Tensor]:
        own = {name: torch.from_numpy(array) for name, array in self._collector.save().items()}
        tensors = {f"optimiser.{name}": value for name, value in self._optimiser.state.items()}
        for rank, games in enumerate(self.distributed.gather(own)):
            tensors |= {f"games.{rank}.{name}": value for name, value in games.items()}
        return tensors | {"pool": self._pool}

    def _restore(self, tensors: dict[str, Tensor]) -> None:
        for name, value in self._optimiser.state.items():
            value.copy_(tensors[f"optimiser.{name}"])
        self._pool = torch.cat([self._pool, tensors["pool"].to(self.distributed.device)])
        prefix = f"games.{self.distributed.rank}."
        games = {
            k.removeprefix(prefix): v.numpy() for k, v in tensors.items() if k.startswith(prefix)
        }
        if games:  # a rank that is new to the run keeps its new games
            self._collector.restore(games)
