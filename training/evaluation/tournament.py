"""A round robin on common deals, with ratings."""

import os
from collections.abc import Mapping
from itertools import combinations, permutations
from typing import Any

import numpy as np

from chinchon_env.agents.resolve import AgentSource
from chinchon_env.agents.spec import AgentSpec
from chinchon_env.spec.game import Game

from ..agents import game_for, source_of
from ..storage.loaded import Loader
from .arena import DEFAULT_GAMES, Arena, Manner
from .duel import MatchUp
from .entrants import Agents, details_of, distinct, listed, named, require_count
from .results import Cell, Rating, Tournament, whole
from .score import Score, summed
from .statistics import behind_the_best, mean_of

Array = np.ndarray
_BLOCKS, _RESAMPLES = 1_000, 2_000


def tournament(
    agents: Agents,
    *,
    game: str | None = None,
    rules: Mapping[str, Any] | None = None,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    sample: bool = False,
    loader: Loader | None = None,
    device: str = "cpu",
    jobs: int = 1,
    concurrency: int = 1,
    record: str | os.PathLike[str] | None = None,
    resume: bool = False,
    quiet: bool = True,
) -> Tournament:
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
        loader: as in `evaluate`. So are `device`, `jobs`, `concurrency`, `record` and `resume`.
        quiet: whether to do without a progress bar.

    Returns:
        What `chinchon tournament --json` prints. After Ctrl-C, the `KeyboardInterrupt` has the
        cells that were played as its attribute `result`, and no ratings.
    """
    entries = listed(agents, sample, loader, device)
    require_count(sum(_count(spec) for _, spec in entries), "a tournament")
    found, options = game_for([spec for _, spec in entries], game, rules)
    entrants = distinct(each for entry in entries for each in _entrants(*entry, found))
    require_count(size := len(entrants), "a tournament")
    is_mirrored = options.seats == 2  # then a match-up's reverse is the same games
    pairs = list((combinations if is_mirrored else permutations)(range(size), 2))
    match_ups = [MatchUp(entrants[i], entrants[j]) for i, j in pairs]
    manner = Manner(jobs, concurrency, record, resume, quiet, device)
    arena = Arena(found, options, match_ups, seed, manner)
    scores = arena.play(games).scores

    table: list[list[Cell | None]] = [[None] * size for _ in entrants]
    for (i, j), score in zip(pairs, scores + arena.unfinished, strict=False):
        table[i][j] = cell = score.cell()
        if is_mirrored:
            low, high = cell["ci95"]
            table[j][i] = {**cell, "mean_reward": -cell["mean_reward"], "ci95": [-high, -low]}
    names, is_played = [entrant.name for entrant in entrants], len(scores) == len(pairs)
    result: Tournament = {
        **arena.setting("tournament", sample),
        "games": max((cell["games"] for row in table for cell in row if cell), default=0),
        "agents": [{"name": entrant.name, **details_of(entrant)} for entrant in entrants],
        "cross_table": table,
        "ratings": _ratings(names, dict(zip(pairs, scores, strict=True)), seed)
        if is_played
        else [],
    }
    return whole(result)


def _is_folder(spec: AgentSpec) -> bool:
    return spec.kind == "path" and spec.target.is_dir()


def _count(spec: AgentSpec) -> int:
    if not _is_folder(spec):
        return 1
    from ..storage.runs import checkpoint_paths

    return len(checkpoint_paths(spec.target))


def _entrants(name: str | None, spec: AgentSpec, game: Game) -> list[AgentSource]:
    if not _is_folder(spec):
        return [named(source_of(spec, game), name)]
    from ..storage.runs import good_checkpoints

    return [
        named(source_of(spec.at(path), game), name and f"{name} @ {steps:,}")
        for path, steps in good_checkpoints(spec.target).items()
    ]


def _ratings(names: list[str], scores: dict[tuple[int, int], Score], seed: int) -> list[Rating]:
    """One sample is one deal in all the pairings, since they share its luck."""
    size, first = len(names), scores[0, 1]
    margins = np.zeros((size, first.deals))  # over the average entrant
    for (i, j), score in scores.items():
        margin = score.samples / size / (1 + ((j, i) in scores))
        margins[i] += margin
        margins[j] -= margin
    scale, (low, high) = max(score.reward.scale for score in scores.values()), first.reward.bounds
    others = (size - 1) / size  # an agent's margin over itself is 0
    most, ratings = (high - low) / 2 * others, margins.mean(1)
    behind, chances = (
        behind_the_best(margins, scale, 2 * most),
        _chances_to_be_best(margins, scale, seed),
    )
    return [
        {
            "agent": names[i],
            "rating": float(ratings[i]),
            "ci95": list(mean_of(margins[i], scale * others, (-most, most)).interval()),
            "behind_best": float(ratings.max() - ratings[i]),
            "behind_best_ci95": behind[i],
            "best_share": float(chances[i]),
            "agent_figures": summed(
                score.figures_of[pair.index(i)] for pair, score in scores.items() if i in pair
            ),
        }
        for i in np.argsort(-ratings, kind="stable")
    ]


def _chances_to_be_best(margins: Array, scale: float, seed: int) -> Array:
    """Rubin's Bayesian bootstrap, of blocks of deals. Its prior is worth two deals, shared among
    made-up ones that each agent wins, so that a few deals never look like certainty."""
    (size, deals), rng = margins.shape, np.random.default_rng(seed)
    totals = np.array([np.bincount(np.arange(deals) % _BLOCKS, row) for row in margins])
    played = rng.exponential(size=(_RESAMPLES, totals.shape[1])) @ totals.T
    made_up = scale * rng.gamma(2 / size, size=(_RESAMPLES, size))
    return np.bincount((played + made_up).argmax(1), minlength=size) / _RESAMPLES
