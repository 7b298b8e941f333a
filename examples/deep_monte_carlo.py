"""An algorithm of your own on the batch: Deep Monte Carlo self-play, the method of DouZero.

A network learns the final reward that follows each action. It knows an action only by its
`action_features`, so what it learns of one carries over to those with the same verb or cards.

python examples/deep_monte_carlo.py --game sasaki --seconds 30
chinchon eval examples.deep_monte_carlo:Agent --game sasaki --against random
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
    from torch import Tensor, nn

GAMES = {"chinchon": chinchon_v0, "sasaki": sasaki_v0}
RULES = {"chinchon": {"episode": "deal", "max_turns": 20}, "sasaki": {}}  # short episodes
BLOCKS = ("hand", "top", "to_beat", "counts", "phase", "hint_")  # the rest slows a short run down
WEIGHTS = "runs/deep_monte_carlo_{}.safetensors"
TABLES, STEPS, MINIBATCH, EXPLORATION = 128, 256, 512, 0.1


class Values(nn.Module):
    """Each action's value: the position's, plus weights that it gives to the action's features."""

    def __init__(self, env: Any) -> None:
        super().__init__()
        layout = env.observation_layout
        self.inputs = np.r_[tuple(layout[name].slice for name in layout if name.startswith(BLOCKS))]
        self.features = nn.functional.pad(torch.tensor(env.action_features), (0, 1), value=1)
        self.layers = nn.Sequential(
            nn.Linear(len(self.inputs), 128), nn.ReLU(), nn.Linear(128, self.features.shape[1])
        )

    def read(self, observation: np.ndarray) -> Tensor:
        return torch.tensor(observation[..., self.inputs])

    def forward(self, inputs: Tensor) -> Tensor:
        return self.layers(inputs) @ self.features.T

    @torch.no_grad()
    def best(self, inputs: Tensor, mask: np.ndarray) -> np.ndarray:
        return np.where(mask, self(inputs).numpy(), -np.inf).argmax(-1)


def play(games: Any, values: Values, rng: np.random.Generator) -> tuple[Tensor, Tensor, Tensor]:
    """The inputs, actions and final rewards of every decision in an episode that ended."""
    step, moves = games.reset(), []
    for _ in range(STEPS):
        inputs, player, mask = values.read(step.observation), step.player, step.action_mask
        actions = values.best(inputs, mask)
        curious = rng.random(len(games)) < EXPLORATION
        actions[curious] = (rng.random(mask[curious].shape) + mask[curious]).argmax(1)
        step = games.step(actions)
        moves.append((inputs, actions, player, mask.sum(1) > 1, step.rewards, step.done))

    # Backwards through the moves, each game's rewards reach every seat's decisions.
    final, samples = np.full_like(step.rewards, np.nan), []
    for inputs, actions, player, had_a_choice, rewards, done in reversed(moves):
        final[done] = rewards[done]
        returns = final[np.arange(len(games)), player]
        kept = had_a_choice & ~np.isnan(returns)
        samples.append((inputs[kept], torch.tensor(actions[kept]), torch.tensor(returns[kept])))
    return tuple(map(torch.cat, zip(*samples, strict=True)))


def train(game: str, seconds: float, seed: int) -> None:
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    games = GAMES[game].batch(TABLES, **RULES[game])
    games.reset(seed=rng.integers(2**63, size=TABLES))
    values = Values(games)
    optimizer = torch.optim.Adam(values.parameters(), lr=1e-3)

    steps, deadline = 0, time.process_time() + seconds
    while time.process_time() < deadline:
        inputs, actions, returns = play(games, values, rng)
        for rows in torch.randperm(len(actions)).split(MINIBATCH):
            expected = values(inputs[rows]).gather(1, actions[rows, None])[:, 0]
            optimizer.zero_grad()
            nn.functional.mse_loss(expected, returns[rows]).backward()
            optimizer.step()
        steps += TABLES * STEPS

    Path(WEIGHTS).parent.mkdir(exist_ok=True)
    save_model(values, WEIGHTS.format(game))
    print(f"{steps:,} steps; wrote {WEIGHTS.format(game)}")


class Agent:
    """The trained network, for `chinchon eval`."""

    def __init__(self, env: Any, seed: int) -> None:
        self.values = Values(env)
        load_model(self.values, WEIGHTS.format(env.game_name))

    def act(self, obs: dict[str, np.ndarray]) -> Any:
        return self.values.best(self.values.read(obs["observation"]), obs["action_mask"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--game", choices=GAMES, default="chinchon")
    parser.add_argument("--seconds", type=float, default=30, help="CPU time to train for")
    parser.add_argument("--seed", type=int, default=0)
    torch.set_num_threads(1)
    train(**vars(parser.parse_args()))
