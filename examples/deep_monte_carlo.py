"""A loop of your own on the batch: Deep Monte Carlo self-play, the method of DouZero.

The network learns what the deal pays after each move, and mostly plays the best-valued one.

python examples/deep_monte_carlo.py --game sasaki --seconds 30 --out runs/dmc.safetensors
chinchon eval runs/dmc.safetensors --against greedy
"""

import argparse
from pathlib import Path
from typing import Any

from chinchon_env import chinchon_v0, sasaki_v0
from chinchon_env.optional import explain_missing_library

with explain_missing_library():
    import torch

    from chinchon_training import checkpoint_path, make_network, save_checkpoint
    from chinchon_training.adapters import countdown

GAMES, STEPS, MINIBATCH, RATE = 256, 128, 512, 0.004


@torch.no_grad()
def play(games: Any, network: torch.nn.Module, epsilon: float) -> tuple[torch.Tensor, ...]:
    """The observations, masks, actions and payoffs of the decisions in the deals that end."""
    step, rows, moves = games.observe(), torch.arange(GAMES), []
    for _ in range(STEPS):
        seen, mask = torch.from_numpy(step.observation), torch.from_numpy(step.action_mask)
        actions = network({"observation": seen, "action_mask": mask})[0].argmax(1)
        explores = torch.rand(GAMES) < epsilon
        actions[explores] = torch.multinomial(mask[explores].float(), 1)[:, 0]
        seats, deals, step = step.player, games.deals(), games.step(actions)
        ended = step.done | (games.deals() != deals)
        moves.append((seen, mask, actions, seats, step.rewards, ended))

    # Backwards through the moves, what a deal paid reaches each of its decisions.
    paid, samples = torch.full(step.rewards.shape, torch.nan), []
    for *sample, seats, rewards, ended in reversed(moves):
        paid[ended] = torch.from_numpy(rewards[ended])
        samples.append((*sample, paid[rows, seats]))
    return tuple(map(torch.cat, zip(*samples, strict=True)))


def train(game: str, seconds: float, seed: int, out: Path) -> None:
    module = {"chinchon": chinchon_v0, "sasaki": sasaki_v0}[game]
    games = module.batch(GAMES, skip_forced=True, rewards="deal")
    games.reset(seed=seed)
    network, decisions = make_network(games), 0
    optimiser = torch.optim.Adam(network.parameters())
    for left in countdown(seconds):
        optimiser.param_groups[0]["lr"] = RATE * left
        seen, masks, actions, payoffs = play(games, network, 0.02 + 0.15 * left)
        known = payoffs.isfinite().nonzero()[:, 0]
        for rows in known[torch.randperm(len(known))].split(MINIBATCH):
            mask = masks[rows]
            logits, values = network({"observation": seen[rows], "action_mask": mask})
            gains = logits[range(len(rows)), actions[rows]] - (logits * mask).sum(1) / mask.sum(1)
            optimiser.zero_grad()
            (values + 0.25 * gains - payoffs[rows]).square().mean().backward()
            optimiser.step()
        decisions += len(known)
    print(f"{decisions:,} decisions; wrote {save_checkpoint(out, network, games)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--game", choices=("chinchon", "sasaki"), default="chinchon")
    parser.add_argument("--seconds", type=float, default=240, help="CPU time to train for")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", default="runs/dmc.safetensors")
    args = parser.parse_args()
    torch.set_num_threads(1)
    torch.manual_seed(args.seed)
    train(args.game, args.seconds, args.seed, checkpoint_path(args.out))
