"""A round robin on common deals, with ratings."""

import os
from collections.abc import Mapping, Sequence
from itertools import combinations, permutations
from pathlib import Path
from typing import Any

import numpy as np

from chinchon_env.agents.resolve import AgentSource, Spec, find_agent
from chinchon_env.spec import checks
from chinchon_env.spec.game import Game

from ..agents import checkpoint_of, game_for
from .common import MAX_GAMES, Result, progress, setting
from .duel import Duel
from .evaluate import DEFAULT_GAMES

MAX_AGENTS = 100
_BLOCKS, _RESAMPLES = 1_000, 2_000


def tournament(
    agents: Sequence[Spec],
    *,
    game: str | None = None,
    rules: Mapping[str, Any] | None = None,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    sample: bool = False,
    quiet: bool = True,
) -> Result:
    """Each agent plays `games` games in one seat against each other agent in the rest.

    A run's folder stands for all its checkpoints. A rating is the reward by which an agent beats
    the average entrant. The result is what `chinchon tournament --json` prints.
    """
    seed = checks.whole("seed", seed, 0, checks.MAX_SEED)
    games = checks.whole("games", games, 1, MAX_GAMES)
    if isinstance(agents, str):
        raise TypeError("agents must be a list of agents")
    found, options = game_for(list(agents), game, rules)
    entrants = [source for spec in agents for source in _entrants(spec, found, sample)]
    size = len(entrants)
    if not 2 <= size <= MAX_AGENTS:
        raise ValueError(f"a tournament takes 2 to {MAX_AGENTS} agents, not {size}")

    is_mirrored = options.seats == 2  # then a duel's reverse is the same games
    pairs = list((combinations if is_mirrored else permutations)(range(size), 2))
    table: list[list[Any]] = [[None] * size for _ in entrants]
    totals = np.zeros((size, _BLOCKS))  # of each agent's margins, by deal number modulo _BLOCKS
    with progress("tournament", games * len(pairs), quiet) as tick:
        for i, j in pairs:
            duel = Duel(found, options, entrants[i], entrants[j], seed, tick=tick)
            by_block = _play(duel, duel.deals_for(games))
            totals[i] += by_block / (size * (1 if is_mirrored else 2))
            totals[j] -= by_block / (size * (1 if is_mirrored else 2))
            mean, (low, high) = duel.reward.value, duel.reward.interval()
            table[i][j] = {"mean_reward": mean, "ci95": [low, high]}
            if is_mirrored:
                table[j][i] = {"mean_reward": -mean, "ci95": [-high, -low]}

    return setting(found, options, seed) | {
        "sample": sample,
        "games": duel.deals * duel.seatings,
        "agents": [{"name": entrant.name, **entrant.details} for entrant in entrants],
        "cross_table": table,
        "ratings": _ratings([entrant.name for entrant in entrants], totals, duel.deals, seed),
    }


def _entrants(spec: Spec, game: Game, sample: bool) -> list[AgentSource]:
    if not isinstance(spec, str | os.PathLike) or not (os.path.isdir(spec) and checkpoint_of(spec)):  # noqa: PTH112
        return [find_agent(spec, game, sample=sample)]
    from ..storage.runs import checkpoint_paths

    return [find_agent(path, game, sample=sample) for path in checkpoint_paths(Path(spec))]


def _play(duel: Duel, deals: int) -> np.ndarray:
    by_block = np.zeros(_BLOCKS)

    def add(rewards: np.ndarray) -> None:
        np.add.at(by_block, np.arange(duel.deals - len(rewards), duel.deals) % _BLOCKS, rewards)

    duel.play(deals, add)
    return by_block


def _ratings(names: list[str], totals: np.ndarray, deals: int, seed: int) -> list[Result]:
    """Resample deals, the same ones in every pairing, since all pairings share their luck."""
    blocks = min(deals, _BLOCKS)
    sizes = deals // _BLOCKS + (np.arange(blocks) < deals % _BLOCKS)
    picks = np.random.default_rng(seed).multinomial(blocks, [1 / blocks] * blocks, _RESAMPLES)
    resampled = picks @ totals[:, :blocks].T / (picks @ sizes)[:, None]
    is_best = resampled >= resampled.max(1, keepdims=True) - 1e-12
    ratings = totals.sum(1) / deals
    leader = ratings.argmax()

    def interval(values: np.ndarray) -> list[float]:
        return np.percentile(values, [2.5, 97.5]).tolist()

    return [
        {
            "agent": names[i],
            "rating": float(ratings[i]),
            "ci95": interval(resampled[:, i]),
            "behind_best": float(ratings[leader] - ratings[i]),
            "behind_best_ci95": interval(resampled[:, leader] - resampled[:, i]),
            "best_share": float((is_best[:, i] / is_best.sum(1)).mean()),
        }
        for i in np.argsort(-ratings, kind="stable")
    ]
