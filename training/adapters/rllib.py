"""RLlib: a turn-based multi-agent environment, and a masking module on any of our networks."""

import copy
from collections.abc import Mapping
from typing import Any

import numpy as np

from chinchon_env.envs.aec import CardGameEnv
from chinchon_env.errors import IllegalActionError, InputError, no_episode
from chinchon_env.optional import explain_missing_library
from chinchon_env.spec.registry import find_game

with explain_missing_library():
    from ray.rllib.core.columns import Columns
    from ray.rllib.core.rl_module.apis import ValueFunctionAPI
    from ray.rllib.core.rl_module.torch import TorchRLModule
    from ray.rllib.env.multi_agent_env import MultiAgentEnv
    from torch import Tensor

from . import inputs_of

__all__ = ["NetworkModule", "TurnsEnv"]

ByAgent = dict[str, Any]


class TurnsEnv(MultiAgentEnv):
    """One game. A step shows only the seat that has the next choice: forced moves are made for it.

    RLlib's checker ignores masks, so set `disable_env_checking=True`.

    Args:
        config: `game`, "chinchon" or "sasaki"; and the arguments of its `env()`, such as `rewards`.

    Attributes:
        games: the PettingZoo game.
    """

    def __init__(self, config: Mapping[str, Any]) -> None:
        if "game" not in (settings := dict(config)):
            raise InputError('env_config needs a game, such as {"game": "sasaki"}')
        self.games = game = CardGameEnv(
            find_game(settings.pop("game")), mask="observation", **settings
        )
        self.agents, self.possible_agents = game.possible_agents.copy(), game.possible_agents.copy()
        self.observation_spaces, self.action_spaces = game.observation_spaces, game.action_spaces
        self._owed: dict[str, float] = {}
        self._has_chosen: set[str] = set()
        super().__init__()

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[ByAgent, ByAgent]:
        """Begin an episode, with the `seed` and the `options` of the PettingZoo game."""
        self.games.reset(seed, options)
        self._owed, self._has_chosen = dict.fromkeys(self.agents, 0.0), set()
        return {self.games.agent_selection: self.games.last()[0]}, {}

    def step(
        self, actions: Mapping[str, Any]
    ) -> tuple[ByAgent, ByAgent, ByAgent, ByAgent, ByAgent]:
        """Make the one move in `actions`. A seat is paid at its next choice, or at the end."""
        game, seat = self.games, self.games.agent_selection
        if not game.agents or game.terminations[seat]:
            raise no_episode("step")
        if [*actions] != [seat]:
            raise IllegalActionError(f"give an action for {seat} alone, not for {[*actions]}")
        obs, is_over = self._play(actions[seat])
        self._has_chosen.add(seat)
        while not is_over and np.count_nonzero(obs["action_mask"]) == 1:
            obs, is_over = self._play(obs["action_mask"].argmax())

        # RLlib has no place for the reward of a seat that has made no move.
        seen = {game.agent_selection: obs}
        if is_over:
            seen = {
                agent: game.observe(agent) for agent in self.agents if agent in self._has_chosen
            }
        rewards = {agent: self._owed[agent] for agent in seen if agent in self._has_chosen}
        self._owed |= dict.fromkeys(rewards, 0.0)
        return seen, rewards, {"__all__": is_over}, {"__all__": False}, {}

    def _play(self, action: Any) -> tuple[Any, bool]:
        self.games.step(action)
        for agent, reward in self.games.rewards.items():
            self._owed[agent] += reward
        obs, _, is_over, *_ = self.games.last()
        return obs, is_over


class NetworkModule(TorchRLModule, ValueFunctionAPI):
    """The module class for PPO and its kin. Give it `model_config={"network": network}`.

    Attributes:
        network: its own copy, which learns.
    """

    def setup(self) -> None:
        inputs_of(network := self.model_config.get("network"))
        self.network = copy.deepcopy(network)

    def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Tensor]:
        return {Columns.ACTION_DIST_INPUTS: self.network(batch[Columns.OBS])[0]}

    def _forward_train(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Tensor]:
        logits, values = self.network(batch[Columns.OBS])
        return {Columns.ACTION_DIST_INPUTS: logits, Columns.EMBEDDINGS: values}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> Tensor:
        return self.network(batch[Columns.OBS])[1] if embeddings is None else embeddings
