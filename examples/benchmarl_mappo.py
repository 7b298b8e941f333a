"""BenchMARL: MAPPO self-play on the Parallel API, with critics that see all hands.

python examples/benchmarl_mappo.py --game sasaki --steps 102400
chinchon eval examples.benchmarl_mappo:Agent --game sasaki --against greedy
"""

import argparse
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from chinchon_env import chinchon_v0, sasaki_v0
from chinchon_env.optional import explain_missing_library

with explain_missing_library():
    import torch
    from benchmarl.algorithms import MappoConfig
    from benchmarl.environments import PettingZooClass
    from benchmarl.experiment import Experiment, ExperimentConfig
    from benchmarl.models import Mlp, MlpConfig
    from safetensors.torch import load_file, save_file
    from tensordict import TensorDict
    from torch import nn
    from torchrl.data import Binary, Categorical, Composite, Unbounded
    from torchrl.envs import EnvBase
    from torchrl.modules import MLP

GAMES = {"chinchon": chinchon_v0.parallel_env, "sasaki": sasaki_v0.parallel_env}
RULES = {"chinchon": {"episode": "deal", "max_turns": 20}, "sasaki": {}}  # short episodes
BLOCKS = ("hand", "top", "to_beat", "counts", "phase", "hint_")  # the rest slows a short run down
NETWORK = {"num_cells": [128, 128], "layer_class": nn.Linear, "activation_class": nn.ReLU}
WEIGHTS = "runs/benchmarl_mappo_{}.safetensors"
TABLES, STEPS = 64, 64


def inputs_of(env: Any) -> np.ndarray:
    """The places in an observation that the policy reads."""
    layout = env.observation_layout
    return np.r_[tuple(layout[name].slice for name in layout if name.startswith(BLOCKS))]


class Tables(EnvBase):
    """Several parallel games as one TorchRL environment, whose one group of agents is `player`.

    TorchRL's `PettingZooWrapper(env, use_mask=True, return_state=True)` works too, but slowly.
    """

    def __init__(self, envs: list[Any], seed: int) -> None:
        super().__init__(batch_size=[len(envs)])
        self.envs, self.inputs = envs, inputs_of(envs[0])
        self.group_map = {"player": envs[0].possible_agents}
        self._set_seed(seed)
        seats, actions = (len(envs), envs[0].max_num_agents), len(envs[0].action_features)

        def by_seat(**specs: Any) -> Composite:
            return Composite(player=Composite(specs, shape=seats), shape=self.batch_size)

        self.action_spec = by_seat(action=Categorical(actions, seats))
        self.reward_spec = by_seat(reward=Unbounded([*seats, 1]))
        self.observation_spec = by_seat(
            observation=Unbounded([*seats, len(self.inputs)]),
            action_mask=Binary(shape=[*seats, actions], dtype=torch.bool),
        ).set("state", Unbounded([len(envs), *envs[0].state_space.shape]))

    def _set_seed(self, seed: int) -> None:
        first = seed * len(self.envs)  # so two seeds share no game
        self.seen = [env.reset(seed=first + i)[0] for i, env in enumerate(self.envs)]

    def _reset(self, given: TensorDict | None) -> TensorDict:
        for i, env in enumerate(self.envs):
            if not env.agents:
                self.seen[i], _ = env.reset()
        return self._show()

    def _step(self, given: TensorDict) -> TensorDict:
        results = [
            env.step(dict(zip(env.agents, actions, strict=True)))
            for env, actions in zip(self.envs, given["player", "action"].tolist(), strict=True)
        ]
        self.seen = [seen for seen, *_ in results]
        rewards = torch.tensor([list(paid.values()) for _, paid, *_ in results])
        ended = torch.tensor([[not env.agents] for env in self.envs])
        return self._show().set(("player", "reward"), rewards[..., None]).set("terminated", ended)

    def _show(self) -> TensorDict:
        vectors, masks = (
            np.array([[obs[key] for obs in seen.values()] for seen in self.seen])
            for key in ("observation", "action_mask")
        )
        seats = {"observation": vectors.take(self.inputs, -1), "action_mask": masks != 0}
        states = np.array([env.state() for env in self.envs])
        shown = {"player": TensorDict(seats, masks.shape[:2]), "state": states}
        return TensorDict(shown, self.batch_size)


def _seats_spec(env: Any, name: str) -> Composite:
    """One entry of what the seats of a single table see."""
    seats = env.observation_spec_unbatched["player"]
    return Composite(player=Composite({name: seats[name]}, shape=seats.shape))


class Task(PettingZooClass):
    def get_env_fun(self, num_envs: int, continuous_actions: bool, seed: int, device: Any) -> Any:
        make = partial(GAMES[self.name], state_with_seat=True, **self.config)
        return lambda: Tables([make() for _ in range(num_envs)], seed)

    def supports_discrete_actions(self) -> bool:
        return True

    def max_steps(self, env: Any) -> int:
        return 1_000  # more than any of these episodes takes

    def observation_spec(self, env: Any) -> Composite:
        return _seats_spec(env, "observation")

    def action_mask_spec(self, env: Any) -> Composite:
        return _seats_spec(env, "action_mask")

    def state_spec(self, env: Any) -> Composite:
        return Composite(state=env.observation_spec_unbatched["state"])

    def action_spec(self, env: Any) -> Composite:
        return env.full_action_spec_unbatched


def train(game: str, steps: int, seed: int) -> None:
    mappo = MappoConfig.get_from_yaml()
    mappo.share_param_critic = False  # the seats' rewards are opposed, so each needs its own
    mappo.lmbda, mappo.entropy_coef = 0.98, 0.002

    config = ExperimentConfig.get_from_yaml()
    config.gamma, config.lr, config.max_n_frames = 1.0, 1e-3, steps
    config.on_policy_n_envs_per_worker = TABLES
    config.on_policy_collected_frames_per_batch = TABLES * STEPS
    config.on_policy_n_minibatch_iters, config.on_policy_minibatch_size = 2, 512
    config.evaluation, config.loggers, config.create_json = False, [], False

    with TemporaryDirectory() as config.save_folder:
        experiment = Experiment(Task(game, RULES[game]), mappo, MlpConfig(**NETWORK), seed, config)
        experiment.run()

    policy = next(part for part in experiment.policy.modules() if isinstance(part, Mlp))
    Path(WEIGHTS).parent.mkdir(exist_ok=True)
    save_file(policy.mlp.params.data.flatten_keys().to_dict(), WEIGHTS.format(game))
    print(f"{experiment.total_frames:,} steps; wrote {WEIGHTS.format(game)}")


class Agent:
    """The trained policy, for `chinchon eval`. Its last action, `wait`, has no use there."""

    def __init__(self, env: Any, seed: int) -> None:
        self.inputs = inputs_of(env)
        self.logits = MLP(len(self.inputs), len(env.action_features) + 1, **NETWORK)
        self.logits.requires_grad_(False).load_state_dict(load_file(WEIGHTS.format(env.game_name)))

    def act(self, obs: dict[str, np.ndarray]) -> Any:
        logits = self.logits(torch.tensor(obs["observation"][..., self.inputs])).numpy()
        return np.where(obs["action_mask"], logits[..., :-1], -np.inf).argmax(-1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--game", choices=GAMES, default="chinchon")
    parser.add_argument("--steps", type=int, default=102_400, help="of the Parallel API")
    parser.add_argument("--seed", type=int, default=0)
    torch.set_num_threads(1)
    train(**vars(parser.parse_args()))
