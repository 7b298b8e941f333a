"""Playing games for the learner, and turning its moves into samples with advantages."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from chinchon_env.game import Game
from chinchon_env.seating import Player, pick
from chinchon_env.tables import Sight, Tables

from .config import Config
from .networks import Features, Network
from .policy import draw
from .streams import training_episodes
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


class Rollout:
    """The games of one rank. They go on from one update to the next.

    A deal is the unit of learning. It pays the change in a seat's prospects, which over a match
    adds up to the match's reward, and spares each move the luck of all the later deals.
    """

    def __init__(self, game: Game, config: Config, rank: int, clock: Stopwatch) -> None:
        self._config, self._clock = config, clock
        self.tables = Tables(game, config.options(), config.games)
        self._weights = np.array(list(config.opponents.values())) / sum(config.opponents.values())
        self._moves = np.zeros((config.games, 64), np.uint8)  # of each episode so far
        self._played = np.zeros(config.games, np.int64)
        self._prospects = np.zeros((config.games, self.tables.seats))
        self._opponent = np.zeros(config.games, np.int64)
        self._learner_seat = np.zeros(config.games, np.int64)
        self._start(training_episodes(rank, config.games))
        nobody = self.tables.all[:0]  # to compile the engine before the clock starts
        self.tables.look(nobody)
        self._advance(nobody, nobody)

    @torch.no_grad()
    def collect(
        self, network: Network, opponents: list[Player | None], rng: np.random.Generator
    ) -> list[Minibatch]:
        """Play `horizon` moves in every game. An opponent that is None is the learner itself."""
        tables, clock, unit = self.tables, self._clock, self._config.reward_scale
        is_self = np.array([opponent is None for opponent in opponents])
        turns, parts = [], []
        for _ in range(self._config.horizon):
            with clock("engine"):
                sight = tables.look(tables.all)
            learns = is_self[self._opponent] | (sight.seats == self._learner_seat)
            actions, rows = np.empty(len(learns), np.int64), learns.nonzero()[0]
            with clock("policy"):
                own = sight if learns.all() else pick(sight, rows)
                actions[rows], values, part = _decide(network, own, rng)
            with clock("opponents"):
                for kind, opponent in enumerate(opponents):
                    if opponent and len(
                        theirs := (~learns & (self._opponent == kind)).nonzero()[0]
                    ):
                        actions[theirs] = opponent.act(tables, theirs, pick(sight, theirs))
            with clock("engine"):
                ended, gains = self._advance(tables.all, actions)
            turns.append(Turn(rows, own.seats, values, ended, gains / unit))
            parts.append(part)

        found = advantages(turns, len(tables.all), tables.seats, self._config.gae_lambda)
        return [*map(_minibatch, parts, turns, found)]

    def save(self) -> dict[str, Array]:
        """The games in progress as episodes and moves, which any later engine can replay."""
        return {
            "episodes": self.tables.states["episode"].copy(),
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
            self._advance(rows, moves[first_move[rows] + turn])

    def _start(self, episodes: Array) -> None:
        self.tables.start(self.tables.all, self._config.seed, episodes)
        self._prospects[:] = self.tables.prospects(self.tables.all)
        self._seat(self.tables.all)

    def _seat(self, rows: Array) -> None:
        """Choose the opponent and the learner's seat for new episodes, by the episode's number."""
        states = self.tables.states
        mixed = states["episode"][rows].astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        share = (mixed >> np.uint64(11)) / 2**53  # steps of the golden ratio spread evenly
        self._opponent[rows] = np.searchsorted(self._weights.cumsum()[:-1], share, "right")
        self._learner_seat[rows] = states["episode"][rows] % states["seats"][rows]
        self._played[rows] = 0

    def _advance(self, rows: Array, actions: Array) -> tuple[Array, Array]:
        """Make the moves, and any forced ones after them. Gives `Turn.ended` and `Turn.gains`."""
        tables = self.tables
        if self._played.max() == self._moves.shape[1]:
            self._moves = np.hstack([self._moves, self._moves])
        self._moves[rows, self._played[rows]] = actions
        self._played[rows] += 1

        deals = tables.states["deals"][rows]
        rewards, done, _ = tables.advance(rows, actions, restart=True, skip_forced=True)
        at = (done | (tables.states["deals"][rows] != deals)).nonzero()[0]
        ended = rows[at]
        prospects = tables.prospects(ended)
        gains = np.where(done[at, None], rewards[at], prospects) - self._prospects[ended]
        self._prospects[ended] = prospects
        self._seat(rows[done])
        return ended, gains


def _decide(
    network: Network, sight: Sight, rng: np.random.Generator
) -> tuple[Array, Array, Decisions]:
    """The learner's moves and values, and what the update will need of them."""
    legal = torch.from_numpy(sight.action_mask.view(bool)).to(network.device)
    features = network.encode(torch.from_numpy(sight.observation).to(network.device), legal)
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
