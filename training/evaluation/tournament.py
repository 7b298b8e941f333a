"""A round robin on common deals, with ratings."""

from collections.abc import Mapping
from itertools import combinations, permutations
from math import comb
from typing import Any

import numpy as np

from chinchon_env.agents.resolve import AgentSource, Spec, find_agent
from chinchon_env.errors import InputError
from chinchon_env.spec import checks
from chinchon_env.spec.game import Game

from ..agents import SAMPLE, checkpoint_source, folder_of, game_for, with_search
from .common import (
    DEFAULT_GAMES,
    MAX_GAMES,
    Agents,
    Interrupted,
    Result,
    distinct,
    listed,
    named,
    progress,
    setting,
)
from .duel import Duel
from .seating import try_agent
from .statistics import mean_of

Array = np.ndarray
MAX_AGENTS = 100
_BLOCKS, _RESAMPLES = 1_000, 2_000


def tournament(
    agents: Agents,
    *,
    game: str | None = None,
    rules: Mapping[str, Any] | None = None,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    sample: bool = False,
    quiet: bool = True,
) -> Result:
    """Play each agent in one seat against each other agent in the rest, and rate them.

    A rating is the reward by which an agent beats the average entrant.

    Args:
        agents: a list of them, or a dict that gives their names. A run's folder stands for all
            its checkpoints.
        game: the game's name. By default, that of the first trained agent, or Chinchón.
        rules: its options, over those of that agent.
        games: in each pairing, all seatings counted.
        seed: of the deals, and of the agents' choices.
        sample: whether all trained policies draw their moves.
        quiet: whether to do without a progress bar.

    Returns:
        What `chinchon tournament --json` prints. After Ctrl-C, the `KeyboardInterrupt` has the
        cells that were played as its attribute `result`, and no ratings.
    """
    seed = checks.whole("seed", seed, 0, checks.MAX_SEED)
    games = checks.whole("games", games, 1, MAX_GAMES)
    entries = listed(agents)
    found, options = game_for([spec for _, spec in entries], game, rules)
    entrants = distinct(each for entry in entries for each in _entrants(*entry, found, sample))
    size = len(entrants)
    if not 2 <= size <= MAX_AGENTS:
        raise InputError(f"a tournament takes 2 to {MAX_AGENTS} agents, not {size}")
    for entrant in entrants[2:]:
        try_agent(entrant, found, options)

    table: list[list[Any]] = [[None] * size for _ in entrants]
    result = setting("tournament", found, options, seed)
    result |= {
        "sample": sample,
        "games": 0,
        "agents": [{"name": entrant.name, **entrant.details} for entrant in entrants],
        "cross_table": table,
        "ratings": [],
    }
    is_mirrored = options.seats == 2  # then a duel's reverse is the same games
    pairs = list((combinations if is_mirrored else permutations)(range(size), 2))
    totals = np.zeros((size, _BLOCKS))  # of each agent's margins, by deal number modulo _BLOCKS
    scales = []
    try:
        with progress("tournament", games * len(pairs), quiet) as tick:
            for i, j in pairs:
                duel = Duel(found, options, entrants[i], entrants[j], seed, tick=tick)
                try:
                    margins = _play(duel, duel.deals_for(games)) / (1 if is_mirrored else 2)
                finally:
                    table[i][j] = _cell(duel, 1)
                    if is_mirrored:
                        table[j][i] = _cell(duel, -1)
                    result["games"] = max(result["games"], duel.deals * duel.seatings)
                totals[i] += margins / size
                totals[j] -= margins / size
                scales.append(duel.reward.scale)
    except KeyboardInterrupt:
        raise Interrupted(result) from None
    names = [entrant.name for entrant in entrants]
    return result | {"ratings": _ratings(names, totals, duel, max(scales), seed)}


def _entrants(name: str | None, spec: Spec, game: Game, sample: bool) -> list[AgentSource]:
    folder, suffix = folder_of(spec)
    if folder is None:
        return [named(find_agent(spec, game, sample=sample), name)]
    from ..storage.runs import good_checkpoints

    sources = []
    for checkpoint in good_checkpoints(folder):
        label = f"{checkpoint.path}{suffix}"
        label = label if name is None else f"{name} @ {checkpoint.steps:,}"
        source = checkpoint_source(label, checkpoint, game, sample or suffix == SAMPLE)
        sources.append(with_search(source, game, suffix))
    return sources


def _play(duel: Duel, deals: int) -> Array:
    by_block = np.zeros(_BLOCKS)

    def add(rewards: Array) -> None:
        np.add.at(by_block, np.arange(duel.deals - len(rewards), duel.deals) % _BLOCKS, rewards)

    duel.play(deals, add)
    return by_block


def _cell(duel: Duel, sign: int) -> Result | None:
    if duel.deals < 2:
        return None
    return {
        "mean_reward": sign * duel.reward.value,
        "ci95": sorted(sign * end for end in duel.reward.interval()),
        "games": duel.deals * duel.seatings,
    }


def _ratings(names: list[str], totals: Array, duel: Duel, scale: float, seed: int) -> list[Result]:
    """One sample is one deal in all the pairings, since they share its luck.

    `duel` is any of those played, and `scale` a typical reward.
    """
    size, blocks = len(names), min(duel.deals, _BLOCKS)
    totals = totals[:, :blocks]
    counts = duel.deals // blocks + (np.arange(blocks) < duel.deals % blocks)
    low, high = duel.reward.bounds
    others = (size - 1) / size  # an agent's margin over itself is 0
    most = (high - low) / 2 * others
    ratings = totals.sum(1) / duel.deals
    leader, chances = ratings.argmax(), _chances_to_be_best(totals, scale, seed)

    def entry(i: int) -> Result:
        rating = mean_of(totals[i], scale * others, (-most, most), counts)
        behind = mean_of(totals[leader] - totals[i], scale, (-2 * most, 2 * most), counts)
        # The results chose the leader, so the interval must hold for every pair at once.
        behind_ci95 = [0.0, 0.0] if i == leader else list(behind.interval(comb(size, 2)))
        return {
            "agent": names[i],
            "rating": float(ratings[i]),
            "ci95": list(rating.interval()),
            "behind_best": float(ratings[leader] - ratings[i]),
            "behind_best_ci95": behind_ci95,
            "best_share": float(chances[i]),
        }

    return [entry(i) for i in np.argsort(-ratings, kind="stable")]


def _chances_to_be_best(totals: Array, scale: float, seed: int) -> Array:
    """Rubin's Bayesian bootstrap. Its prior is worth two deals, shared among made-up ones that
    each agent wins, so that a few deals never look like certainty."""
    (size, blocks), rng = totals.shape, np.random.default_rng(seed)
    played = rng.exponential(size=(_RESAMPLES, blocks)) @ totals.T
    made_up = scale * rng.gamma(2 / size, size=(_RESAMPLES, size))
    return np.bincount((played + made_up).argmax(1), minlength=size) / _RESAMPLES
