"""RLlib: PPO self-play on the PettingZoo game, with masks, one shared policy and several workers.

python examples/rllib_ppo.py --game sasaki --seconds 30
chinchon eval examples.rllib_ppo:Agent --game sasaki --against random
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np

from chinchon_env import chinchon_v0, sasaki_v0
from chinchon_env.optional import explain_missing_library

with explain_missing_library():
    import ray
    import torch
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.core.columns import Columns
    from ray.rllib.core.rl_module.apis import ValueFunctionAPI
    from ray.rllib.core.rl_module.rl_module import RLModuleSpec
    from ray.rllib.core.rl_module.torch import TorchRLModule
    from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
    from ray.tune.registry import register_env
    from safetensors.torch import load_model, save_model
    from torch import Tensor, nn

GAMES = {"chinchon": chinchon_v0.env, "sasaki": sasaki_v0.env}
RULES = {"chinchon": {"episode": "deal", "max_turns": 10}, "sasaki": {}}  # short episodes
BLOCKS = ("hand", "top", "to_beat", "counts", "phase", "hint_")  # the rest slows a short run down
WEIGHTS = "runs/rllib_ppo_{}.safetensors"


class Head(nn.Module):
    """An MLP on some blocks of the observation, whose outputs weigh the columns of `features`."""

    def __init__(self, env: Any, features: np.ndarray) -> None:
        super().__init__()
        layout = env.observation_layout
        self.inputs = np.r_[tuple(layout[name].slice for name in layout if name.startswith(BLOCKS))]
        self.features = torch.tensor(features, dtype=torch.float32)
        self.layers = nn.Sequential(
            nn.Linear(len(self.inputs), 64), nn.Tanh(), nn.Linear(64, features.shape[1])
        )

    def forward(self, observation: Tensor) -> Tensor:
        return self.layers(observation[..., self.inputs]) @ self.features.T


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    def setup(self) -> None:
        env = GAMES[self.model_config["game"]]()
        self.logits, self.value = Head(env, env.action_features), Head(env, np.ones((1, 1)))

    def _forward(self, batch: dict[str, Any], **kwargs: Any) -> dict[str, Tensor]:
        obs = batch[Columns.OBS]
        # Not -inf: a seat's last observation has no legal action, and must give no NaN.
        logits = self.logits(obs["observation"]).masked_fill(obs["action_mask"] == 0, -1e9)
        return {Columns.ACTION_DIST_INPUTS: logits}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> Tensor:
        return self.value(batch[Columns.OBS]["observation"])[..., 0]


def train(game: str, seconds: float, seed: int, workers: int) -> None:
    ray.init(address="local", include_dashboard=False, _node_ip_address="127.0.0.1")
    register_env(game, lambda rules: PettingZooEnv(GAMES[game](**rules)))
    module = RLModuleSpec(MaskedModule, model_config={"game": game})
    ppo = (
        PPOConfig()
        .environment(game, env_config=RULES[game], disable_env_checking=True)  # it ignores masks
        .env_runners(
            num_env_runners=workers,
            num_envs_per_env_runner=8,
            num_cpus_per_env_runner=0,  # reserve none, so that it starts on any machine
            batch_mode="complete_episodes",
        )
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        .rl_module(rl_module_spec=module)
        .training(lr=2e-3, gamma=1.0, lambda_=0.95, entropy_coeff=0.01, use_kl_loss=False)
        .training(train_batch_size_per_learner=1024, minibatch_size=256, num_epochs=2)
        .debugging(seed=seed, log_sys_usage=False)
        .build_algo()
    )

    steps, deadline = 0, time.monotonic() + seconds
    while time.monotonic() < deadline:
        steps = int(ppo.train()["num_env_steps_sampled_lifetime"])

    Path(WEIGHTS).parent.mkdir(exist_ok=True)
    save_model(ppo.get_module("shared").logits, WEIGHTS.format(game))
    print(f"{steps:,} steps; wrote {WEIGHTS.format(game)}")
    ppo.stop()
    ray.shutdown()


class Agent:
    """The trained policy, for `chinchon eval`. It starts no Ray."""

    def __init__(self, env: Any, seed: int) -> None:
        self.logits = Head(env, env.action_features).requires_grad_(False)
        load_model(self.logits, WEIGHTS.format(env.game_name))

    def act(self, obs: dict[str, np.ndarray]) -> Any:
        logits = self.logits(torch.tensor(obs["observation"])).numpy()
        return np.where(obs["action_mask"], logits, -np.inf).argmax(-1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--game", choices=GAMES, default="chinchon")
    parser.add_argument("--seconds", type=float, default=30, help="wall-clock time to train for")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--workers", type=int, default=2)
    torch.set_num_threads(1)
    train(**vars(parser.parse_args()))
