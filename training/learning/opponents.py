"""The opponent pool: who fills the other seats of the learner's games."""

from collections.abc import Mapping

import numpy as np
import torch
from torch import Tensor, nn

from chinchon_env.agents.player import Inputs, Player
from chinchon_env.agents.resolve import AgentSource
from chinchon_env.core.chance import GOLDEN_STEP, scramble
from chinchon_env.envs.aec import seat_agent
from chinchon_env.simulator import Observations, Simulator

from ..config import PAST, SELF, Config
from ..networks.batches import Recording
from ..networks.model import Model
from ..storage.tensors import load_state, under

Array = np.ndarray
LEARNER = 0
_SNAPSHOTS, _UPDATES_A_SNAPSHOT = 8, 50


class PastSelf:
    """A player with the weights that the learner had after some update."""

    name, is_watchful = PAST, False

    def __init__(self, learner: Model, born: int) -> None:
        with torch.random.fork_rng(devices=[]):
            self.model = learner.copied().to(learner.device).eval().requires_grad_(False)
        self.born, self.has_memory = born, "slot" in self.model.extras
        self.inputs = Inputs(self.model.env, self.model)
        self.rng = np.random.default_rng(0)

    def act(self, simulator: Simulator, rows: Array, seen: Observations) -> Array:
        decisions = self.model.prepare(self.inputs(simulator, rows, seen), Recording())
        decisions["choice"] = self.model.step(decisions)[0].sample(self.rng)
        return decisions.played()


class OpponentPool:
    """An episode has one opponent from start to end, drawn by the episode's number.

    `players` lists the agents, then the past selves. The learner comes before them, as player 0.
    """

    def __init__(self, config: Config, sources: Mapping[str, AgentSource], model: Model) -> None:
        self._model, names = model, config.other_agents()
        self._agents = [
            seat_agent(sources[n], model.game, config.options()[0], config.seed, i)
            for i, n in enumerate(names)
        ]
        self._are_renewed = [not sources[name].is_users for name in names]
        self.past: list[PastSelf] = []
        self.first_past = 1 + len(names)
        index = {SELF: LEARNER, PAST: self.first_past} | {n: i for i, n in enumerate(names, 1)}
        self._index = np.array([index[name] for name in config.opponents])
        weights = np.array(list(config.opponents.values()))
        self._bounds = (weights / weights.sum()).cumsum()[:-1]
        if PAST in config.opponents:
            self.past.append(PastSelf(model, 0))

    @property
    def players(self) -> list[Player]:
        return [*self._agents, *self.past]

    def draw(self, episodes: Array) -> Array:
        """The player of each episode's other seats."""
        words = scramble(episodes.astype(np.uint64) * GOLDEN_STEP)
        drawn = self._index[
            np.searchsorted(self._bounds, (words >> np.uint64(11)) / 2**53, "right")
        ]
        if self.past:
            age = (scramble(words) % np.uint64(min(len(self.past), _SNAPSHOTS))).astype(np.int64)
            drawn += (drawn == self.first_past) * (len(self.past) - 1 - age)
        return drawn

    def renew(self, updates: int, lineup: Array, rng: np.random.Generator) -> None:
        """Before a rollout. An old past self stays until no game in `lineup` has it."""
        for agent, is_renewed in zip(self._agents, self._are_renewed, strict=True):
            if is_renewed and not agent.has_memory:  # so that there is no stream to save
                agent.reseed(int(rng.integers(2**63)))
        if self.past and updates >= self.past[-1].born + _UPDATES_A_SNAPSHOT:
            self.past.append(PastSelf(self._model, updates))
        while len(self.past) > _SNAPSHOTS and not (lineup == self.first_past).any():
            del self.past[0]
            lineup -= lineup > self.first_past
        for past in self.past:
            past.rng = rng

    def save(self) -> dict[str, Tensor]:
        tensors = {"born": torch.tensor([past.born for past in self.past], dtype=torch.int64)}
        for place, past in enumerate(self.past):
            tensors |= past.model.state_dict(prefix=f"{place}.")
        return tensors

    def restore(self, tensors: dict[str, Tensor]) -> None:
        """If the saved run had no past selves, the present one begins the pool."""
        if not self.past:
            return
        self.past.clear()
        for place, born in enumerate(tensors["born"].tolist() or [0]):
            self.past.append(PastSelf(self._model, born))
            if (flat := tensors.get(f"{place}.flat")) is not None:  # as format 1 has it
                parameters = self.past[-1].model.parameters()
                nn.utils.vector_to_parameters(flat.to(self._model.device), parameters)
            elif saved := under(f"{place}.", tensors):
                load_state(self.past[-1].model, saved)
