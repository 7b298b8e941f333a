"""TorchRL: PPO in one seat against `greedy`, on the native vector environment.

python examples/torchrl_ppo.py --game sasaki --seconds 30
chinchon eval examples.torchrl_ppo:Agent --game sasaki --against greedy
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
    from tensordict import TensorDict
    from tensordict.nn import TensorDictModule
    from torch import Tensor, nn
    from torchrl.collectors import Collector
    from torchrl.data import Binary, Categorical, Composite, Unbounded
    from torchrl.envs import EnvBase
    from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor, ValueOperator
    from torchrl.objectives import ClipPPOLoss
    from torchrl.objectives.value import GAE

RULES = {"chinchon": {"episode": "deal"}, "sasaki": {}}  # a deal pays sooner than a match
BLOCKS = ("hand", "top", "to_beat", "counts", "phase", "hint_")  # the rest slows a short run down
WEIGHTS = "runs/torchrl_ppo_{}.safetensors"
TABLES, STEPS, EPOCHS, MINIBATCH, RATE = 512, 16, 2, 1024, 2e-3


def inputs_of(env: Any) -> np.ndarray:
    """The places in an observation that the network reads."""
    layout = env.observation_layout
    return np.r_[tuple(layout[name].slice for name in layout if name.startswith(BLOCKS))]


class Games(EnvBase):
    """Gymnasium's vector interface, turned into TorchRL's, which resets the games that end."""

    def __init__(self, name: str, count: int, **settings: Any) -> None:
        super().__init__(batch_size=[count])
        self.games: Any = gymnasium.make_vec(name, count, autoreset_mode="Disabled", **settings)
        self.inputs, actions = inputs_of(self.games), len(self.games.action_features)
        self.action_spec, self.reward_spec = Categorical(actions, [count]), Unbounded([count, 1])
        self.observation_spec = Composite(
            observation=Unbounded([count, len(self.inputs)]),
            mask=Binary(shape=[count, actions], dtype=torch.bool),
            shape=[count],
        )

    def _set_seed(self, seed: int | None) -> None:
        self.games.reset(seed=seed)

    def _reset(self, given: TensorDict | None) -> TensorDict:
        ended = None if given is None else given.get("_reset", None)
        options = {} if ended is None else {"reset_mask": ended[:, 0].numpy()}
        return self._show(*self.games.reset(options=options))

    def _step(self, given: TensorDict) -> TensorDict:
        observations, rewards, done, _, info = self.games.step(given["action"])
        results = {"reward": rewards[:, None].astype(np.float32), "terminated": done[:, None]}
        return self._show(observations, info).update(results)

    def _show(self, observations: np.ndarray, info: dict[str, Any]) -> TensorDict:
        seen = {"observation": observations.take(self.inputs, 1), "mask": info["action_mask"] != 0}
        return TensorDict(seen, self.batch_size)


class Logits(nn.Module):
    """An MLP whose outputs weigh each action's features."""

    def __init__(self, env: Any) -> None:
        super().__init__()
        self.features = torch.tensor(env.action_features)
        self.layers = layers(len(inputs_of(env)), self.features.shape[1])

    def forward(self, observation: Tensor) -> Tensor:
        return self.layers(observation) @ self.features.T


def layers(inputs: int, outputs: int) -> nn.Module:
    return MLP(inputs, outputs, num_cells=[128, 128], activation_class=nn.ReLU)


def train(game: str, seconds: float, seed: int) -> None:
    torch.manual_seed(seed)
    env = Games(f"chinchon_env/{game.title()}-v0", TABLES, opponents="greedy", **RULES[game])
    env.set_seed(seed)

    logits = Logits(env.games)
    actor = ProbabilisticActor(
        TensorDictModule(logits, ["observation"], ["logits"]),
        in_keys=["logits", "mask"],
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = ValueOperator(layers(len(env.inputs), 1))
    advantages = GAE(gamma=1.0, lmbda=0.8, value_network=critic, deactivate_vmap=True)
    ppo = ClipPPOLoss(actor, critic, normalize_advantage=True, entropy_coeff=0.01)
    optimizer = torch.optim.Adam(ppo.parameters(), lr=RATE)
    collector = Collector(env, actor, frames_per_batch=TABLES * STEPS)

    rollouts, steps, deadline = iter(collector), 0, time.process_time() + seconds
    while (left := deadline - time.process_time()) > 0:
        optimizer.param_groups[0]["lr"] = RATE * left / seconds
        with torch.no_grad():
            rows = advantages(next(rollouts)).exclude("next", "logits").reshape(-1)
        for _ in range(EPOCHS):
            for some in torch.randperm(len(rows)).split(MINIBATCH):
                terms = ppo(rows[some])
                optimizer.zero_grad()
                (terms["loss_objective"] + terms["loss_critic"] + terms["loss_entropy"]).backward()
                optimizer.step()
        steps += len(rows)
    collector.shutdown()

    Path(WEIGHTS).parent.mkdir(exist_ok=True)
    save_model(logits, WEIGHTS.format(game))
    print(f"{steps:,} steps; wrote {WEIGHTS.format(game)}")


class Agent:
    """The trained policy, for `chinchon eval`."""

    def __init__(self, env: Any, seed: int) -> None:
        self.inputs, self.logits = inputs_of(env), Logits(env).requires_grad_(False)
        load_model(self.logits, WEIGHTS.format(env.game_name))

    def act(self, obs: dict[str, np.ndarray]) -> Any:
        logits = self.logits(torch.tensor(obs["observation"][..., self.inputs])).numpy()
        return np.where(obs["action_mask"], logits, -np.inf).argmax(-1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--game", choices=RULES, default="chinchon")
    parser.add_argument("--seconds", type=float, default=30, help="CPU time to train for")
    parser.add_argument("--seed", type=int, default=0)
    torch.set_num_threads(1)
    train(**vars(parser.parse_args()))
