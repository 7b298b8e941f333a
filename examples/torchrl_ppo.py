"""TorchRL: PPO on every seat's own transitions, by self-play.

python examples/torchrl_ppo.py --game sasaki --seconds 30 --out runs/torchrl_ppo.safetensors
chinchon eval runs/torchrl_ppo.safetensors --against greedy
"""

import argparse
from pathlib import Path

from chinchon_env.optional import explain_missing_library

with explain_missing_library():
    import torch
    from tensordict.nn import TensorDictModule
    from torchrl.collectors import Collector
    from torchrl.modules import ProbabilisticActor
    from torchrl.objectives import ClipPPOLoss
    from torchrl.objectives.value import GAE

    from chinchon_training import checkpoint_path, make_network, save_checkpoint
    from chinchon_training.adapters import countdown
    from chinchon_training.adapters.torchrl import (
        EverySeat,
        GamesEnv,
        NetworkModule,
        OwnTransitions,
    )

GAMES, STEPS, MINIBATCH, RATE = 512, 32, 512, 0.004


def train(game: str, seconds: float, seed: int, out: Path) -> None:
    env = GamesEnv(game, GAMES, rewards="deal")
    env.set_seed(seed)
    network = make_network(env)
    policy = {"distribution_class": torch.distributions.Categorical, "return_log_prob": True}
    actor = ProbabilisticActor(NetworkModule(network), ["logits"], **policy)
    critic = TensorDictModule(torch.nn.Identity(), "state_value", "state_value")  # the actor's own
    ppo = ClipPPOLoss(actor, critic, normalize_advantage=True, entropy_coeff=0.04, functional=False)
    add_advantages = GAE(gamma=1.0, lmbda=0.8, value_network=None)
    optimiser = torch.optim.Adam(network.parameters())
    collector = Collector(env, EverySeat(actor), frames_per_batch=GAMES * STEPS)

    own_transitions, decisions = OwnTransitions(), 0
    for left, rollout in zip(countdown(seconds), collector, strict=False):
        optimiser.param_groups[0]["lr"] = RATE * left
        rows = add_advantages(own_transitions(rollout)).exclude("next")
        for some in torch.randperm(len(rows)).tensor_split(max(len(rows) // MINIBATCH, 1)):
            terms = ppo(rows[some])
            optimiser.zero_grad()
            (terms["loss_objective"] + terms["loss_critic"] + terms["loss_entropy"]).backward()
            optimiser.step()
        decisions += len(rows)
    print(f"{decisions:,} decisions; wrote {save_checkpoint(out, network, env)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--game", choices=("chinchon", "sasaki"), default="chinchon")
    parser.add_argument("--seconds", type=float, default=240, help="CPU time to train for")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", default="runs/torchrl_ppo.safetensors")
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(args.seed)
    train(args.game, args.seconds, args.seed, checkpoint_path(args.out))
