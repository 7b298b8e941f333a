"""Tianshou: DQN on every seat's own transitions, by self-play.

python examples/tianshou_dqn.py --game sasaki --seconds 30 --out runs/tianshou_dqn.safetensors
chinchon eval runs/tianshou_dqn.safetensors --against greedy
"""

import argparse
from pathlib import Path

import numpy as np
from gymnasium.spaces import Discrete

from chinchon_env import chinchon_v0, sasaki_v0
from chinchon_env.optional import explain_missing_library

with explain_missing_library():
    import torch
    from tianshou.algorithm.modelfree.dqn import DQN, DiscreteQLearningPolicy
    from tianshou.algorithm.optim import AdamOptimizerFactory
    from tianshou.data import VectorReplayBuffer
    from tianshou.utils.torch_utils import policy_within_training_step

    from chinchon_training import checkpoint_path, make_network, save_checkpoint
    from chinchon_training.adapters import countdown
    from chinchon_training.adapters.tianshou import QNetwork, SelfPlayCollector

GAMES, STEPS, UPDATES, MINIBATCH, RATE = 128, 4096, 4, 1024, 0.003


def train(game: str, seconds: float, seed: int, out: Path) -> None:
    np.random.seed(seed)
    module = {"chinchon": chinchon_v0, "sasaki": sasaki_v0}[game]
    games = module.batch(GAMES, skip_forced=True, rewards="deal")
    network, actions = make_network(games), Discrete(len(games.action_features))
    policy = DiscreteQLearningPolicy(model=QNetwork(network), action_space=actions)
    settings = {"gamma": 1.0, "n_step_return_horizon": 3, "is_double": False}
    dqn = DQN(policy=policy, optim=AdamOptimizerFactory(lr=RATE), target_update_freq=8, **settings)
    buffer = VectorReplayBuffer(8 * STEPS, GAMES * games.num_players, random_seed=seed)
    collector = SelfPlayCollector(dqn, games, buffer)
    collector.reset(gym_reset_kwargs={"seed": seed})

    with policy_within_training_step(policy):
        for left in countdown(seconds):
            dqn.optim._optim.param_groups[0]["lr"] = RATE * left
            policy.set_eps_training(0.02 + 0.15 * left)
            collector.collect(n_step=STEPS)
            for _ in range(UPDATES):
                dqn.update(buffer, MINIBATCH)
    print(f"{collector.collect_step:,} decisions; wrote {save_checkpoint(out, network, games)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--game", choices=("chinchon", "sasaki"), default="chinchon")
    parser.add_argument("--seconds", type=float, default=240, help="CPU time to train for")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", default="runs/tianshou_dqn.safetensors")
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(args.seed)
    train(args.game, args.seconds, args.seed, checkpoint_path(args.out))
