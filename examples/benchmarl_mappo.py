"""BenchMARL: MAPPO by self-play, with a critic for each seat that sees all hands.

python examples/benchmarl_mappo.py --game sasaki --seconds 30 --out runs/benchmarl_mappo.safetensors
chinchon eval runs/benchmarl_mappo.safetensors --against greedy
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from chinchon_env import chinchon_v0, sasaki_v0
from chinchon_env.optional import explain_missing_library

with explain_missing_library():
    import torch
    from benchmarl.algorithms import MappoConfig
    from benchmarl.experiment import Experiment, ExperimentConfig
    from benchmarl.models import MlpConfig

    from chinchon_training import checkpoint_path, make_network, save_checkpoint
    from chinchon_training.adapters import countdown
    from chinchon_training.adapters.benchmarl import GameTask, NetworkConfig, run_for

GAMES, STEPS = 256, 64


def train(game: str, seconds: float, seed: int, out: Path) -> None:
    env = {"chinchon": chinchon_v0, "sasaki": sasaki_v0}[game].env()
    network = make_network(env)
    critic = MlpConfig(num_cells=[32], layer_class=torch.nn.Linear, activation_class=torch.nn.ReLU)

    mappo = MappoConfig.get_from_yaml()
    mappo.share_param_critic = False  # the seats' rewards are opposed
    mappo.lmbda, mappo.entropy_coef = 0.97, 0.005

    config = ExperimentConfig.get_from_yaml()
    config.gamma, config.lr, config.max_n_frames = 1.0, 0.003, GAMES * STEPS * 10**6
    config.on_policy_n_envs_per_worker = GAMES
    config.on_policy_collected_frames_per_batch = GAMES * STEPS
    config.on_policy_n_minibatch_iters, config.on_policy_minibatch_size = 1, 1024
    config.evaluation, config.loggers, config.create_json = False, [], False

    with TemporaryDirectory() as config.save_folder:
        task = GameTask(game, rewards="deal")
        experiment = Experiment(task, mappo, NetworkConfig(network), seed, config, critic)
        run_for(experiment, countdown(seconds))
    print(f"{experiment.total_frames:,} steps; wrote {save_checkpoint(out, network, env)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--game", choices=("chinchon", "sasaki"), default="chinchon")
    parser.add_argument("--seconds", type=float, default=600, help="CPU time to train for")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", default="runs/benchmarl_mappo.safetensors")
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(args.seed)
    train(args.game, args.seconds, args.seed, checkpoint_path(args.out))
