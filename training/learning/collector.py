"""Playing games for the learner, and turning its moves into samples with advantages."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from chinchon_env.agents.player import Player
from chinchon_env.agents.runner import Runner
from chinchon_env.core.chance import GOLDEN_STEP
from chinchon_env.simulator import Observations, Simulator
from chinchon_env.spec.game import Game

from ..config import SELF, Config
from ..networks import Features, Network
from ..networks.policy import draw
from ..seeds import training_episodes
from .timing import Stopwatch

Array = np.ndarray


class Decisions(NamedTuple):
    """The learner's moves in one turn of all the games."""

    features: Features
    legal: Tensor
    actions: Tensor
    log_probs: Tensor


class Minibatch(NamedTuple):
    """Moves made side by side are from different games, so they need no shuffling or copying."""

    decisions: Decisions
    advantages: Tensor
    returns: Tensor
    usable: Tensor
    """1 where the move has an advantage, else 0."""


class Turn(NamedTuple):
    """One move in every game, as the advantages need it."""

    rows: Array
    """The games in which the learner moved."""
    seats: Array
    values: Array
    ended: Array
    """The games in which the move ended a deal."""
    gains: Array
    """What that deal brought each of their seats."""


def advantages(turns: list[Turn], games: int, seats: int, gae_lambda: float) -> list[Array]:
    """Generalised advantages, undiscounted, along each seat's own decisions within a deal.

    There is one for each row of each turn. A seat's last decision gets NaN if its deal is
    still going on: it serves only to give the decisions before it a value to look forward to.
    """
    next_value, next_advantage = np.full((games, seats), np.nan), np.zeros((games, seats))
    found = []
    for turn in reversed(turns):
        next_value[turn.ended], next_advantage[turn.ended] = turn.gains, 0
        at = turn.rows, turn.seats
        found.append(next_value[at] - turn.values + gae_lambda * next_advantage[at])
        next_value[at], next_advantage[at] = turn.values, np.nan_to_num(found[-1])
    return found[::-1]


class Collector:
    """The games of one rank. They go on from one update to the next.

    A deal is the unit of learning. It pays the change in a seat's potential, which over a match
    adds up to the match's reward, and spares each move the luck of all the later deals.
    """

    name, has_memory = "the learner", False

    def __init__(self, game: Game, config: Config, rank: int, clock: Stopwatch) -> None:
        self._config, self._clock = config, clock
        self.simulator = Simulator(game, config.options(), config.games)
        self._runner = Runner(self.simulator, [self] * (1 + len(config.opponents)), True)
        self._weights = np.array(list(config.opponents.values())) / sum(config.opponents.values())
        self._moves = np.zeros((config.games, 64), np.uint8)  # of each episode so far
        self._played = np.zeros(config.games, np.int64)
        self._deals = np.zeros(config.games, np.int64)
        self._potential = np.zeros((config.games, self.simulator.seats))
        self._start(training_episodes(rank, config.games))
        nobody = self.simulator.all[:0]  # to compile the engine before the clock starts
        self.simulator.observe(nobody)
        self._settle(nobody, self._runner.turn(nobody))
        self.simulator.advance(nobody, nobody)

    @torch.no_grad()
    def collect(
        self, network: Network, opponents: list[Player | None], rng: np.random.Generator
    ) -> list[Minibatch]:
        """Play `horizon` moves in every game. An opponent that is None is the learner itself."""
        simulator, runner = self.simulator, self._runner
        runner.players[1:] = [opponent or self for opponent in opponents]
        runner.asked[:] = [player.has_memory for player in runner.players]
        self._network, self._rng = network, rng
        self._decided: list[tuple[Array, Array, Array, Decisions]] = []
        turns, nobody = [], simulator.all[:0]
        for turn in range(self._config.horizon):
            with self._clock("playing"):
                ended, gains = self._settle(simulator.all, runner.turn(simulator.all))
            if len(self._decided) == turn:
                self.act(simulator, nobody, simulator.observe(nobody))
            turns.append(Turn(*self._decided[-1][:3], ended, gains / self._config.reward_scale))

        found = advantages(turns, len(simulator.all), simulator.seats, self._config.gae_lambda)
        return [*map(_minibatch, [part for *_, part in self._decided], turns, found)]

    def act(self, simulator: Simulator, rows: Array, seen: Observations) -> Array:
        actions, values, part = _decide(self._network, seen, self._rng)
        self._decided.append((rows, seen.seats, values, part))
        return actions

    def save(self) -> dict[str, Array]:
        """The games in progress as episodes and moves, which any later engine can replay."""
        return {
            "episodes": self.simulator.states["episode"].copy(),
            "played": self._played.copy(),
            "moves": self._moves[np.arange(self._moves.shape[1]) < self._played[:, None]],
        }

    def restore(self, saved: dict[str, Array]) -> None:
        episodes, played, moves = (
            saved[k].astype(np.int64) for k in ("episodes", "played", "moves")
        )
        shapes = (episodes.shape, played.shape, moves.shape)
        if shapes != (self._played.shape, self._played.shape, (played.sum(),)) or played.min() < 0:
            raise ValueError("its games in progress do not fit its config")
        self._start(episodes)
        first_move = played.cumsum() - played
        for turn in range(played.max()):
            rows = (played > turn).nonzero()[0]
            self.simulator.advance(rows, moves[first_move[rows] + turn])
            self._settle(rows, moves[first_move[rows] + turn])

    def _start(self, episodes: Array) -> None:
        self.simulator.start(self.simulator.all, self._config.seed, episodes)
        self._potential[:], self._deals[:] = self.simulator.potential(self.simulator.all), 0
        self._seat(self.simulator.all)

    def _seat(self, rows: Array) -> None:
        """Choose the opponent and the learner's seat for new episodes, by the episode's number."""
        episodes = self.simulator.states["episode"][rows]
        share = (episodes.astype(np.uint64) * GOLDEN_STEP >> np.uint64(11)) / 2**53  # spread evenly
        players = np.array([(name != SELF) * i for i, name in enumerate(self._config.opponents, 1)])
        lineup = self._runner.lineup
        lineup[rows] = players[np.searchsorted(self._weights.cumsum()[:-1], share, "right"), None]
        lineup[rows, episodes % self.simulator.states["seats"][rows]] = 0
        self._played[rows] = 0

    def _settle(self, rows: Array, actions: Array) -> tuple[Array, Array]:
        """Note the moves, and make any forced ones after them. Gives `Turn.ended` and `gains`."""
        simulator, states = self.simulator, self.simulator.states
        if self._played.max() == self._moves.shape[1]:
            self._moves = np.hstack([self._moves, self._moves])
        self._moves[rows, self._played[rows]] = actions
        self._played[rows] += 1

        self._runner.to_decision(rows)
        ended = rows[states["over"][rows] | (states["deals"][rows] != self._deals[rows])]
        over, rewards = states["over"][ended], states["rewards"][ended, : simulator.seats]
        simulator.start_next(ended[over])
        self._seat(ended[over])
        potential = simulator.potential(ended)
        gains = np.where(over[:, None], rewards, potential) - self._potential[ended]
        self._potential[ended], self._deals[ended] = potential, states["deals"][ended]
        return ended, gains


def _decide(
    network: Network, seen: Observations, rng: np.random.Generator
) -> tuple[Array, Array, Decisions]:
    """The learner's moves and values, and what the update will need of them."""
    legal = torch.from_numpy(seen.action_mask.view(bool)).to(network.device)
    features = network.encode(torch.from_numpy(seen.observation).to(network.device), legal)
    log_probs, values = network(features, legal)
    if not (log_probs.sum() + values.sum()).isfinite():
        raise FloatingPointError("the network's output is no longer a number")
    actions = draw(torch.where(legal, log_probs.clamp(min=-30).exp(), 0).cpu().numpy(), rng)
    chosen = torch.from_numpy(actions).to(network.device)
    part = Decisions(features, legal, chosen, log_probs.gather(1, chosen[:, None])[:, 0])
    return actions, values.cpu().numpy(), part


def _minibatch(decisions: Decisions, turn: Turn, found: Array) -> Minibatch:
    targets = np.nan_to_num([found, found + turn.values, np.isfinite(found)]).astype(np.float32)
    return Minibatch(decisions, *torch.from_numpy(targets).to(decisions.legal.device))
