"""A trained network as an agent."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from chinchon_env.agents.protocol import as_rows, no_legal_action
from chinchon_env.spec.info import game_of

from . import Network


class Policy:
    """Each method takes one row of `observation` and `action_mask`, or n rows."""

    def __init__(self, network: Network, env: Any, seed: int, *, sample: bool = False) -> None:
        self._game, self.network, self.sample = game_of(env)[0], network, sample
        self._rng = np.random.default_rng(seed)

    def act(self, obs: Mapping[str, Any]) -> Any:
        """The likeliest move, or with `sample`, one drawn by the probabilities."""
        observations, masks, single = self._rows(obs)
        actions = masks.argmax(1)
        free = np.count_nonzero(masks, axis=1) > 1
        if free.any():
            probs, _ = self._run(observations[free], masks[free])
            actions[free] = draw(probs, self._rng) if self.sample else probs.argmax(1)
        return int(actions[0]) if single else actions

    def probs(self, obs: Mapping[str, Any]) -> np.ndarray:
        """The probability of each action."""
        observations, masks, single = self._rows(obs)
        probs, _ = self._run(observations, masks)
        return probs[0] if single else probs

    def value(self, obs: Mapping[str, Any]) -> Any:
        """What the seat expects this deal to add to its reward, against its training opponents."""
        observations, masks, single = self._rows(obs)
        _, values = self._run(observations, masks)
        return float(values[0]) if single else values

    def _rows(self, obs: Mapping[str, Any]) -> tuple[np.ndarray, np.ndarray, bool]:
        observations, masks, single = as_rows(self._game, obs)
        if not (has_move := masks.any(axis=1)).all():
            raise no_legal_action(int(has_move.argmin()))
        return observations, masks, single

    @torch.inference_mode()
    def _run(self, observations: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        network = self.network
        legal = torch.from_numpy(masks != 0).to(network.device)
        features = network.encode(torch.from_numpy(observations).to(network.device), legal)
        log_probs, values = network(features, legal)
        return log_probs.exp().cpu().numpy() * (masks != 0), (
            values * network.value_unit
        ).cpu().numpy()


def draw(probs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """One action a row. An action of probability 0 is never drawn."""
    totals = torch.from_numpy(probs).cumsum(1)
    aim = torch.from_numpy(1 - rng.random((len(probs), 1), np.float32)) * totals[:, -1:]
    return torch.searchsorted(totals, aim)[:, 0].numpy()
