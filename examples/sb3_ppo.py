"""Stable-Baselines3: MaskablePPO in one seat, against itself in the others.

python examples/sb3_ppo.py --game sasaki --seconds 30 --out runs/sb3_ppo.safetensors
chinchon eval runs/sb3_ppo.safetensors --against greedy
"""

import argparse
from pathlib import Path

from chinchon_env.optional import explain_missing_library

with explain_missing_library():
    import torch
    from sb3_contrib import MaskablePPO
    from stable_baselines3.common.logger import Logger
    from stable_baselines3.common.utils import ConstantSchedule

    from chinchon_training import checkpoint_path, make_network, save_checkpoint
    from chinchon_training.adapters import countdown
    from chinchon_training.adapters.sb3 import NetworkPolicy, VecGames

RATE = 0.004


def train(game: str, seconds: float, seed: int, out: Path) -> None:
    games = VecGames(game, 1024, rewards="deal")
    network = make_network(games)
    games.set_opponents(network)
    model = MaskablePPO(
        NetworkPolicy,
        games,
        policy_kwargs={"network": network},
        n_steps=16,
        batch_size=512,
        n_epochs=1,
        gamma=1.0,
        gae_lambda=0.8,
        ent_coef=0.04,
        device="cpu",
        seed=seed,
    )
    model.set_logger(Logger(None, []))  # or each call of learn makes a folder for logs
    for left in countdown(seconds):
        model.lr_schedule = ConstantSchedule(RATE * left)
        model.learn(1, reset_num_timesteps=False)  # one rollout, and one update
    print(f"{model.num_timesteps:,} decisions; wrote {save_checkpoint(out, network, games)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--game", choices=("chinchon", "sasaki"), default="chinchon")
    parser.add_argument("--seconds", type=float, default=240, help="CPU time to train for")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", default="runs/sb3_ppo.safetensors")
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(args.seed)
    train(args.game, args.seconds, args.seed, checkpoint_path(args.out))
