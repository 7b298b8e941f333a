"""Tianshou: DQN in one seat against `greedy`.

Tianshou's multi-agent manager pays a seat only for its own steps, so a loser would never see its
loss, and its PPO ignores masks. Its DQN masks, and the one-seat environment pays every reward.

python examples/tianshou_dqn.py --game sasaki --seconds 30
chinchon eval examples.tianshou_dqn:Agent --game sasaki --against random
"""

import argparse
import time
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from chinchon_env.optional import explain_missing_library

with explain_missing_library():
    import torch
    from safetensors.torch import load_model, save_model
    from tianshou.algorithm.modelfree.dqn import DQN, DiscreteQLearningPolicy
    from tianshou.algorithm.optim import AdamOptimizerFactory
    from tianshou.data import Collector, VectorReplayBuffer
    from tianshou.env import DummyVectorEnv
    from tianshou.utils.torch_utils import policy_within_training_step
    from torch import Tensor, nn

RULES = {"chinchon": {"episode": "deal"}, "sasaki": {}}  # a deal pays sooner than a match
BLOCKS = ("hand", "top", "to_beat", "counts", "phase", "hint_")  # the rest slows a short run down
WEIGHTS = "runs/tianshou_dqn_{}.safetensors"
TABLES, STEPS, UPDATES, MINIBATCH = 32, 256, 4, 256


def inputs_of(env: Any) -> np.ndarray:
    """The places in an observation that the network reads."""
    layout = env.observation_layout
    return np.r_[tuple(layout[name].slice for name in layout if name.startswith(BLOCKS))]


class Masked(gymnasium.ObservationWrapper):
    """Tianshou looks for the mask in the observation, as `mask` beside `obs`."""

    def __init__(self, env: Any) -> None:
        super().__init__(env)
        self.inputs = inputs_of(env.unwrapped)
        self.observation_space = spaces.Dict(
            obs=spaces.Box(-np.inf, np.inf, self.inputs.shape),
            mask=spaces.MultiBinary(int(env.action_space.n)),
        )

    def observation(self, observation: np.ndarray) -> dict[str, np.ndarray]:
        return {"obs": observation[self.inputs], "mask": self.get_wrapper_attr("action_masks")()}


class Values(nn.Module):
    """Each action's value: the position's, plus weights that it gives to the action's features."""

    def __init__(self, env: Any) -> None:
        super().__init__()
        self.features = nn.functional.pad(torch.tensor(env.action_features), (0, 1), value=1)
        self.layers = nn.Sequential(
            nn.Linear(len(inputs_of(env)), 128), nn.ReLU(), nn.Linear(128, self.features.shape[1])
        )

    def forward(self, obs: np.ndarray, state: Any = None, info: Any = None) -> tuple[Tensor, Any]:
        return self.layers(torch.tensor(obs)) @ self.features.T, state


def train(game: str, seconds: float, seed: int) -> None:
    def make() -> Masked:
        name = f"chinchon_env/{game.title()}-v0"
        return Masked(gymnasium.make(name, opponents="greedy", **RULES[game]))

    torch.manual_seed(seed)
    np.random.seed(seed)
    env, tables = make(), DummyVectorEnv([make] * TABLES)
    tables.seed(seed * TABLES)
    values = Values(env.unwrapped)
    policy = DiscreteQLearningPolicy(model=values, action_space=env.action_space, eps_training=0.1)
    dqn = DQN(
        policy=policy,
        optim=AdamOptimizerFactory(lr=1e-3),
        gamma=1.0,
        n_step_return_horizon=8,
        target_update_freq=50,
    )
    buffer = VectorReplayBuffer(50_000, TABLES)
    collector = Collector(dqn, tables, buffer, exploration_noise=True)
    collector.reset()

    deadline = time.process_time() + seconds
    with policy_within_training_step(policy):
        while time.process_time() < deadline:
            collector.collect(n_step=STEPS)
            for _ in range(UPDATES):
                dqn.update(buffer, MINIBATCH)

    Path(WEIGHTS).parent.mkdir(exist_ok=True)
    save_model(values, WEIGHTS.format(game))
    print(f"{collector.collect_step:,} steps; wrote {WEIGHTS.format(game)}")


class Agent:
    """The trained network, for `chinchon eval`."""

    def __init__(self, env: Any, seed: int) -> None:
        self.inputs, self.values = inputs_of(env), Values(env).requires_grad_(False)
        load_model(self.values, WEIGHTS.format(env.game_name))

    def act(self, obs: dict[str, np.ndarray]) -> Any:
        values, _ = self.values(obs["observation"][..., self.inputs])
        return np.where(obs["action_mask"], values.numpy(), -np.inf).argmax(-1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--game", choices=RULES, default="chinchon")
    parser.add_argument("--seconds", type=float, default=30, help="CPU time to train for")
    parser.add_argument("--seed", type=int, default=0)
    torch.set_num_threads(1)
    train(**vars(parser.parse_args()))
