"""Tianshou: DQN in one seat against `greedy`, on the native vector environment.

Tianshou's multi-agent manager pays a seat only for its own steps, so a loser would never see its
loss, and its PPO ignores masks. Its DQN masks, and the one-seat environment pays every reward.

python examples/tianshou_dqn.py --game sasaki --seconds 30
chinchon eval examples.tianshou_dqn:Agent --game sasaki --against greedy
"""

import argparse
import time
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

from chinchon_env.optional import explain_missing_library

with explain_missing_library():
    import torch
    from safetensors.torch import load_model, save_model
    from tianshou.algorithm.modelfree.dqn import DQN, DiscreteQLearningPolicy
    from tianshou.algorithm.optim import AdamOptimizerFactory, LRSchedulerFactory
    from tianshou.data import Batch, Collector, VectorReplayBuffer
    from tianshou.utils.net.common import MLP
    from tianshou.utils.torch_utils import policy_within_training_step
    from torch import Tensor, nn

RULES = {"chinchon": {"episode": "deal"}, "sasaki": {}}  # a deal pays sooner than a match
BLOCKS = ("hand", "top", "to_beat", "counts", "phase", "hint_")  # the rest slows a short run down
WEIGHTS = "runs/tianshou_dqn_{}.safetensors"
TABLES, STEPS, UPDATES, MINIBATCH, RATE = 256, 4096, 8, 1024, 1e-3


def inputs_of(env: Any) -> np.ndarray:
    """The places in an observation that the network reads."""
    layout = env.observation_layout
    return np.r_[tuple(layout[name].slice for name in layout if name.startswith(BLOCKS))]


class Games:
    """Gymnasium's vector interface, turned into what Tianshou's collector uses of its own."""

    is_async = False

    def __init__(self, name: str, count: int, **settings: Any) -> None:
        self.env: Any = gymnasium.make_vec(name, count, autoreset_mode="Disabled", **settings)
        self.inputs, self.action_space = inputs_of(self.env), self.env.single_action_space

    def __len__(self) -> int:
        return self.env.num_envs

    def reset(self, env_id: np.ndarray | None = None, seed: int | None = None) -> Any:
        ended = np.ones(len(self), bool) if env_id is None else np.isin(range(len(self)), env_id)
        observations, info = self.env.reset(seed=seed, options={"reset_mask": ended})
        return self._show(observations[ended], info["action_mask"][ended])

    def step(self, actions: np.ndarray, env_id: np.ndarray) -> Any:
        observations, *results, info = self.env.step(actions)
        seen, infos = self._show(observations, info["action_mask"])
        return seen, *results, infos

    def _show(self, observations: np.ndarray, masks: np.ndarray) -> tuple[Batch, np.ndarray]:
        """Tianshou looks for the mask in the observation, as `mask` beside `obs`."""
        seen = Batch(obs=observations.take(self.inputs, 1), mask=masks != 0)
        return seen, np.full(len(masks), None)


class Values(nn.Module):
    """Each action's value: the position's, plus weights that it gives to the action's features."""

    def __init__(self, env: Any) -> None:
        super().__init__()
        # Moves differ by far less than deals do, so their part is kept small.
        features = 0.2 * torch.tensor(env.action_features)
        self.features = nn.functional.pad(features, (0, 1), value=1)
        self.layers = MLP(
            input_dim=len(inputs_of(env)),
            output_dim=self.features.shape[1],
            hidden_sizes=[128, 128],
            flatten_input=False,  # `act` is also given single observations
        )

    def forward(self, obs: np.ndarray, state: Any = None, info: Any = None) -> tuple[Tensor, Any]:
        return self.layers(obs) @ self.features.T, state


class Decay(LRSchedulerFactory):
    """The learning rate falls with the share of the time that is `left`."""

    left = 1.0

    def create_scheduler(self, optim: torch.optim.Optimizer) -> Any:
        return torch.optim.lr_scheduler.LambdaLR(optim, lambda _: self.left)


def train(game: str, seconds: float, seed: int) -> None:
    torch.manual_seed(seed)
    np.random.seed(seed)
    games = Games(f"chinchon_env/{game.title()}-v0", TABLES, opponents="greedy", **RULES[game])
    values = Values(games.env)
    policy = DiscreteQLearningPolicy(model=values, action_space=games.action_space)
    dqn = DQN(
        policy=policy,
        optim=AdamOptimizerFactory(lr=RATE).with_lr_scheduler_factory(decay := Decay()),
        gamma=1.0,
        n_step_return_horizon=2,
        target_update_freq=8,
        is_double=False,
    )
    buffer = VectorReplayBuffer(100_000, TABLES)
    collector = Collector(dqn, games, buffer, exploration_noise=True)
    collector.reset(gym_reset_kwargs={"seed": seed})

    deadline = time.process_time() + seconds
    with policy_within_training_step(policy):
        while (left := deadline - time.process_time()) > 0:
            decay.left = left / seconds
            policy.set_eps_training(0.05 + 0.15 * decay.left)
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
