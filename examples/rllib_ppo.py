"""RLlib: PPO in one seat against `greedy`, on the native vector environment.

python examples/rllib_ppo.py --game sasaki --seconds 30
chinchon eval examples.rllib_ppo:Agent --game sasaki --against greedy
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium import Space, spaces

from chinchon_env import chinchon_v0, sasaki_v0
from chinchon_env.optional import explain_missing_library

with explain_missing_library():
    import ray
    import torch
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.connectors.env_to_module.observation_preprocessor import (
        SingleAgentObservationPreprocessor,
    )
    from ray.rllib.core.columns import Columns
    from ray.rllib.core.rl_module.apis import ValueFunctionAPI
    from ray.rllib.core.rl_module.rl_module import RLModuleSpec
    from ray.rllib.core.rl_module.torch import TorchRLModule
    from safetensors.torch import load_model, save_model
    from torch import Tensor, nn

GAMES = {"chinchon": chinchon_v0.env, "sasaki": sasaki_v0.env}
RULES = {"chinchon": {"episode": "deal"}, "sasaki": {}}  # a deal pays sooner than a match
BLOCKS = ("hand", "top", "to_beat", "counts", "phase", "hint_")  # the rest slows a short run down
WEIGHTS = "runs/rllib_ppo_{}.safetensors"
TABLES = 128


def inputs_of(env: Any) -> np.ndarray:
    """The places in an observation that the network reads."""
    layout = env.observation_layout
    return np.r_[tuple(layout[name].slice for name in layout if name.startswith(BLOCKS))]


class WithMask(SingleAgentObservationPreprocessor):
    """A module sees no info, so the mask joins the observation."""

    def __init__(self, game: str) -> None:
        self.inputs = inputs_of(GAMES[game]())
        super().__init__()

    def recompute_output_observation_space(self, observations: Space, actions: Any) -> Space:
        return spaces.Box(-np.inf, np.inf, (len(self.inputs) + int(actions.n),))

    def preprocess(self, observation: np.ndarray, episode: Any) -> np.ndarray:
        return np.concatenate([observation[self.inputs], episode.get_infos(-1)["action_mask"]])


class Head(nn.Module):
    """An MLP whose outputs weigh the columns of `features`."""

    def __init__(self, env: Any, features: np.ndarray) -> None:
        super().__init__()
        self.size, self.features = len(inputs_of(env)), torch.tensor(features, dtype=torch.float32)
        hidden = nn.Linear(self.size, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU()
        self.layers = nn.Sequential(*hidden, nn.Linear(128, features.shape[1]))

    def forward(self, observation: Tensor) -> Tensor:
        return self.layers(observation[..., : self.size]) @ self.features.T


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    def setup(self) -> None:
        env = GAMES[self.model_config["game"]]()
        self.logits, self.value = Head(env, env.action_features), Head(env, np.ones((1, 1)))

    def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Tensor]:
        obs = batch[Columns.OBS]
        # Not -inf: an episode's last observation has no legal action, and must give no NaN.
        logits = self.logits(obs).masked_fill(obs[..., self.logits.size :] == 0, -1e9)
        return {Columns.ACTION_DIST_INPUTS: logits}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> Tensor:
        return self.value(batch[Columns.OBS])[..., 0]


def train(game: str, seconds: float, seed: int, workers: int) -> None:
    ray.init(address="local", include_dashboard=False, _node_ip_address="127.0.0.1")
    name = f"chinchon_env:chinchon_env/{game.title()}-v0"  # so that a worker imports the package
    ppo = (
        PPOConfig()
        .environment(name, env_config={"opponents": "greedy", **RULES[game]})
        .env_runners(
            num_env_runners=workers,
            num_cpus_per_env_runner=0,  # reserve none, so that it starts on any machine
            num_envs_per_env_runner=TABLES,
            gym_env_vectorize_mode="vector_entry_point",
            env_to_module_connector=lambda *_, **__: WithMask(game),
        )
        .rl_module(rl_module_spec=RLModuleSpec(MaskedModule, model_config={"game": game}))
        .training(lr=2e-3, gamma=1.0, lambda_=0.8, entropy_coeff=0.01, use_kl_loss=False)
        .training(train_batch_size_per_learner=4096, minibatch_size=1024, num_epochs=3)
        .debugging(seed=seed * 64 * TABLES, log_sys_usage=False)  # each worker adds to it
        .build_algo()
    )

    steps, deadline = 0, time.monotonic() + seconds
    while time.monotonic() < deadline:
        steps = int(ppo.train()["num_env_steps_sampled_lifetime"])

    Path(WEIGHTS).parent.mkdir(exist_ok=True)
    save_model(ppo.get_module().logits, WEIGHTS.format(game))
    print(f"{steps:,} steps; wrote {WEIGHTS.format(game)}")
    ppo.stop()
    ray.shutdown()


class Agent:
    """The trained policy, for `chinchon eval`. It starts no Ray."""

    def __init__(self, env: Any, seed: int) -> None:
        self.inputs = inputs_of(env)
        self.logits = Head(env, env.action_features).requires_grad_(False)
        load_model(self.logits, WEIGHTS.format(env.game_name))

    def act(self, obs: dict[str, np.ndarray]) -> Any:
        logits = self.logits(torch.tensor(obs["observation"][..., self.inputs])).numpy()
        return np.where(obs["action_mask"], logits, -np.inf).argmax(-1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--game", choices=GAMES, default="chinchon")
    parser.add_argument("--seconds", type=float, default=30, help="wall-clock time to train for")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=0, help="processes that play, if any")
    torch.set_num_threads(1)
    train(**vars(parser.parse_args()))
