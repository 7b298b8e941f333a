"""A plain network, for any game."""

from torch import Tensor, nn

from chinchon_env.spec.game import Game

from .base import Features, Network, output_layer


class Mlp(Network):
    def __init__(self, game: Game, width: int, move_width: int) -> None:
        super().__init__(game)
        self.body = nn.Sequential(
            nn.Linear(game.observation.size, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()
        )
        self.head = output_layer(width, self.actions + 1)

    def encode(self, observation: Tensor, legal: Tensor) -> Features:
        return (observation,)

    def score(self, features: Features) -> tuple[Tensor, Tensor]:
        out = self.head(self.body(features[0]))
        return out[:, 1:], out[:, 0]
