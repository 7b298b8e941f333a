"""TorchRL: PPO self-play through its PettingZoo wrapper, with one network in every seat.

python examples/torchrl_ppo.py --game sasaki --seconds 30
chinchon eval examples.torchrl_ppo:Agent --game sasaki --against random
"""

import argparse
import time
from pathlib import Path
from typing import Any

import numpy as np

from chinchon_env import chinchon_v0, sasaki_v0
from chinchon_env.optional import explain_missing_library

with explain_missing_library():
    import torch
    from safetensors.torch import load_model, save_model
    from tensordict.nn import TensorDictModule
    from torch import Tensor, nn
    from torchrl.envs import ExplorationType, PettingZooWrapper, set_exploration_type
    from torchrl.modules import MaskedCategorical, ProbabilisticActor
    from torchrl.objectives import ClipPPOLoss
    from torchrl.objectives.value.functional import generalized_advantage_estimate

GAMES = {"chinchon": chinchon_v0, "sasaki": sasaki_v0}
RULES = {"chinchon": {"episode": "deal", "max_turns": 10}, "sasaki": {}}  # short episodes
BLOCKS = ("hand", "top", "to_beat", "counts", "phase", "hint_")  # the rest slows a short run down
WEIGHTS = "runs/torchrl_ppo_{}.safetensors"
OBSERVATION = ("observation", "observation")
STEPS, EPOCHS, MINIBATCH = 512, 2, 128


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


def decisions(rollout: Any, critic: TensorDictModule) -> Any:
    """The rows in which a seat acted, with their advantages.

    A seat's reward mostly comes while another is acting. So advantages are worked out over all
    [step, seat] rows, and only then are those of the waiting seats dropped.
    """
    rows, after = critic(rollout["seats"]), critic(rollout["next", "seats"])
    values = rows["state_value"], after["state_value"]
    rows["advantage"], rows["value_target"] = generalized_advantage_estimate(
        1.0, 0.98, *values, after["reward"], after["done"], time_dim=0
    )
    return rows[rows["mask"]]


def train(game: str, seconds: float, seed: int) -> None:
    torch.manual_seed(seed)
    table = GAMES[game].env(**RULES[game])
    seats = {"seats": table.possible_agents}
    env = PettingZooWrapper(table, group_map=seats, use_mask=True, seed=seed)

    logits = Head(table, table.action_features)
    actor = ProbabilisticActor(
        TensorDictModule(logits, [OBSERVATION], ["logits"]),
        in_keys={"logits": "logits", "mask": "action_mask"},
        distribution_class=MaskedCategorical,
        return_log_prob=True,
    )
    critic = TensorDictModule(Head(table, np.ones((1, 1))), [OBSERVATION], ["state_value"])
    ppo = ClipPPOLoss(actor, critic, normalize_advantage=True, entropy_coeff=0.01)
    optimizer = torch.optim.Adam(ppo.parameters(), lr=2e-3)
    policy = TensorDictModule(lambda seats: actor(seats), ["seats"], ["seats"])

    steps, deadline = 0, time.process_time() + seconds
    while time.process_time() < deadline:
        with torch.no_grad(), set_exploration_type(ExplorationType.RANDOM):
            rows = decisions(env.rollout(STEPS, policy, break_when_any_done=False), critic)
        for _ in range(EPOCHS):
            for some in torch.randperm(len(rows)).split(MINIBATCH):
                terms = ppo(rows[some])
                optimizer.zero_grad()
                (terms["loss_objective"] + terms["loss_critic"] + terms["loss_entropy"]).backward()
                optimizer.step()
        steps += STEPS

    Path(WEIGHTS).parent.mkdir(exist_ok=True)
    save_model(logits, WEIGHTS.format(game))
    print(f"{steps:,} steps; wrote {WEIGHTS.format(game)}")


class Agent:
    """The trained policy, for `chinchon eval`."""

    def __init__(self, env: Any, seed: int) -> None:
        self.logits = Head(env, env.action_features).requires_grad_(False)
        load_model(self.logits, WEIGHTS.format(env.game_name))

    def act(self, obs: dict[str, np.ndarray]) -> Any:
        logits = self.logits(torch.tensor(obs["observation"])).numpy()
        return np.where(obs["action_mask"], logits, -np.inf).argmax(-1)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--game", choices=GAMES, default="chinchon")
    parser.add_argument("--seconds", type=float, default=30, help="CPU time to train for")
    parser.add_argument("--seed", type=int, default=0)
    torch.set_num_threads(1)
    train(**vars(parser.parse_args()))
