"""Stable-Baselines3: MaskablePPO in one seat, on the native vector environment.

Its opponents are `greedy` and a frozen copy of itself, which `set_opponents` renews now and then.

python examples/sb3_ppo.py --game chinchon --seconds 30
chinchon eval examples.sb3_ppo:Agent --game chinchon --against greedy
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
    from safetensors.torch import load_file, save_model
    from sb3_contrib import MaskablePPO
    from sb3_contrib.ppo_mask import MlpPolicy
    from stable_baselines3.common.logger import Logger
    from stable_baselines3.common.utils import ConstantSchedule
    from stable_baselines3.common.vec_env import VecEnv

RULES = {"chinchon": {"episode": "deal"}, "sasaki": {}}  # a deal pays sooner than a match
BLOCKS = ("hand", "top", "to_beat", "counts", "phase", "hint_")  # the rest slows a short run down
NETWORK = {"net_arch": [128, 128], "activation_fn": torch.nn.ReLU}
WEIGHTS = "runs/sb3_ppo_{}.safetensors"
RATE, UPDATES_A_COPY = 2e-3, 10


def inputs_of(env: Any) -> np.ndarray:
    """The places in an observation that the network reads."""
    layout = env.observation_layout
    return np.r_[tuple(layout[name].slice for name in layout if name.startswith(BLOCKS))]


def spaces_of(env: Any) -> tuple[gymnasium.Space, gymnasium.Space]:
    observations = gymnasium.spaces.Box(-np.inf, np.inf, inputs_of(env).shape)
    return observations, gymnasium.spaces.Discrete(len(env.action_features))


class Games(VecEnv):
    """Gymnasium's vector interface, turned into SB3's, which deals again in the same step."""

    def __init__(self, name: str, count: int, **settings: Any) -> None:
        self.env: Any = gymnasium.make_vec(name, count, autoreset_mode="SameStep", **settings)
        self.inputs = inputs_of(self.env)
        super().__init__(count, *spaces_of(self.env))

    def reset(self) -> np.ndarray:
        observations, self.info = self.env.reset(seed=self._seeds[0])
        self._reset_seeds()
        return observations[:, self.inputs]

    def step_async(self, actions: np.ndarray) -> None:
        self.actions = actions

    def step_wait(self) -> Any:
        observations, rewards, done, _, self.info = self.env.step(self.actions)
        infos = [{} for _ in done]  # nothing is truncated, so SB3 needs no last observation
        return observations[:, self.inputs], rewards, done, infos

    def env_method(self, method_name: str, *args: Any, **kwargs: Any) -> Any:
        assert method_name == "action_masks"
        return self.info["action_mask"]

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self.env, attr_name)] * self.num_envs

    def set_attr(self, attr_name: str, value: Any, indices: Any = None) -> None:
        setattr(self.env, attr_name, value)

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False] * self.num_envs

    def close(self) -> None:
        self.env.close()


class Player:
    """A policy with a copy of some weights, as an agent."""

    def __init__(self, env: Any, weights: dict[str, torch.Tensor]) -> None:
        self.inputs = inputs_of(env)
        self.policy = MlpPolicy(*spaces_of(env), ConstantSchedule(0), **NETWORK)
        self.policy.load_state_dict(weights)

    def act(self, obs: dict[str, np.ndarray]) -> Any:
        inputs, mask = obs["observation"][..., self.inputs], obs["action_mask"]
        return self.policy.predict(inputs, action_masks=mask, deterministic=True)[0]


def make_model(game: str, seed: int) -> MaskablePPO:
    games = Games(f"chinchon_env/{game.title()}-v0", 256, opponents="greedy", **RULES[game])
    return MaskablePPO(
        MlpPolicy,
        games,
        policy_kwargs=NETWORK,
        n_steps=32,
        batch_size=1024,
        n_epochs=2,
        gamma=1.0,
        gae_lambda=0.8,
        ent_coef=0.01,
        device="cpu",
        seed=seed,
    )


def train(game: str, seconds: float, seed: int) -> None:
    model = make_model(game, seed)
    model.set_logger(Logger(None, []))  # or each call of learn makes a folder for logs
    games, updates, deadline = model.get_env().env, 0, time.process_time() + seconds
    while (left := deadline - time.process_time()) > 0:
        if updates % UPDATES_A_COPY == 0:
            games.set_opponents(["greedy", Player(games, model.policy.state_dict())])
        model.lr_schedule = ConstantSchedule(RATE * left / seconds)
        model.learn(1, reset_num_timesteps=False)  # one rollout, and one update
        updates += 1
    Path(WEIGHTS).parent.mkdir(exist_ok=True)
    save_model(model.policy, WEIGHTS.format(game))
    print(f"{model.num_timesteps:,} steps; wrote {WEIGHTS.format(game)}")


class Agent(Player):
    """The trained policy, for `chinchon eval`."""

    def __init__(self, env: Any, seed: int) -> None:
        super().__init__(env, load_file(WEIGHTS.format(env.game_name)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--game", choices=RULES, default="chinchon")
    parser.add_argument("--seconds", type=float, default=30, help="CPU time to train for")
    parser.add_argument("--seed", type=int, default=0)
    torch.set_num_threads(1)
    train(**vars(parser.parse_args()))
