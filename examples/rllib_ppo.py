"""RLlib: PPO with one policy for every seat, by self-play.

With --runners, other processes play the games, and --seconds is by the wall clock.

python examples/rllib_ppo.py --game sasaki --seconds 30 --out runs/rllib_ppo.safetensors
chinchon eval runs/rllib_ppo.safetensors --against greedy
"""

import argparse
import time
from pathlib import Path

from chinchon_env.optional import explain_missing_library

with explain_missing_library():
    import ray
    import torch
    from ray.rllib.algorithms.ppo import PPOConfig
    from ray.rllib.core.rl_module.rl_module import RLModuleSpec

    from chinchon_training import checkpoint_path, make_network, save_checkpoint
    from chinchon_training.adapters import countdown
    from chinchon_training.adapters.rllib import NetworkModule, TurnsEnv

GAMES, RATE = 64, 0.004


def train(game: str, seconds: float, seed: int, out: Path, runners: int) -> None:
    ray.init(address="local", include_dashboard=False, _node_ip_address="127.0.0.1")
    env = TurnsEnv(settings := {"game": game, "rewards": "deal"})
    module = RLModuleSpec(NetworkModule, model_config={"network": make_network(env)})
    ppo = (
        PPOConfig()
        .environment(TurnsEnv, env_config=settings, disable_env_checking=True)
        .multi_agent(policies={"self"}, policy_mapping_fn=lambda *_, **__: "self")
        .rl_module(rl_module_spec=module)
        .env_runners(num_env_runners=runners, num_envs_per_env_runner=GAMES)
        .env_runners(num_cpus_per_env_runner=0)  # reserve none, so that it starts on any machine
        .training(gamma=1.0, lambda_=0.8, entropy_coeff=0.03, use_kl_loss=False, vf_loss_coeff=0.5)
        .training(lr=RATE, train_batch_size_per_learner=4096, minibatch_size=512, num_epochs=3)
        .debugging(seed=seed * 64 * GAMES, log_sys_usage=False)  # each game adds to the seed
        .build_algo()
    )
    decisions = 0
    for left in countdown(seconds, time.monotonic if runners else time.process_time):
        ppo.learner_group._learner.get_optimizer("self").param_groups[0]["lr"] = RATE * left
        decisions = int(ppo.train()["num_env_steps_sampled_lifetime"])
    network = ppo.get_module("self").network
    print(f"{decisions:,} decisions; wrote {save_checkpoint(out, network, env)}")
    ppo.stop()
    ray.shutdown()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--game", choices=("chinchon", "sasaki"), default="chinchon")
    parser.add_argument("--seconds", type=float, default=600, help="CPU time to train for")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", default="runs/rllib_ppo.safetensors")
    parser.add_argument("--runners", type=int, default=0, help="env runners: processes that play")
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(args.seed)
    train(args.game, args.seconds, args.seed, checkpoint_path(args.out), args.runners)
