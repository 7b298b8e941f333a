"""How agents do with partners that they never trained with."""

import os
from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np

from chinchon_env.agents.spec import Spec

from ..agents import game_for, source_of, spec_of
from ..storage.loaded import Loader
from .arena import DEFAULT_GAMES, Arena, Manner
from .duel import AGENT, MatchUp
from .entrants import Agents, details_of, distinct, listed, named, opponent_of, require_count
from .results import CrossPlay, Estimate, whole
from .score import Score
from .statistics import behind_the_best, mean_of
from .variants import side_of


def crossplay(
    agents: Agents,
    against: Spec | None = None,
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
) -> CrossPlay:
    """Score each agent with each as its partner, itself too, against one opponent.

    Args:
        agents: a list of them, or a dict that gives their names. The folder of a sweep's variant
            stands for all its seeds.
        against: who plays the other team, `expert` by default.
        game: the name of a game with teams. By default, that of the first trained agent.
        rules: its options, over those of that agent.
        games: for each agent and partner, all seatings counted.
        seed: of the deals, and of the agents' choices.
        sample: whether all trained policies draw their moves.
        loader: as in `evaluate`. So are `device`, `jobs`, `concurrency`, `record` and `resume`.
        quiet: whether to do without a progress bar.

    Returns:
        What `chinchon crossplay --json` prints. After Ctrl-C, the `KeyboardInterrupt` has the
        cells that were finished as its attribute `result`, and no summary.
    """
    sides = [(name, side_of(spec)) for name, spec in listed(agents, sample, loader, device)]
    seeds = [(name, spec) for name, side in sides for spec in side.seeds]
    require_count(size := len(seeds), "crossplay")
    other = [] if against is None else [spec_of(against, sample or None, loader, device)]
    found, options = game_for([*(spec for _, spec in seeds), *other], game, rules)
    sources = distinct(named(source_of(spec, found), name) for name, spec in seeds)
    opponent = opponent_of(other, found)
    match_ups = [MatchUp(own, opponent, mate) for own, mate in product(sources, repeat=2)]
    manner = Manner(jobs, concurrency, record, resume, quiet, device)
    arena = Arena(found, options, match_ups, seed, manner)
    scores = arena.play(games).scores

    names = [source.name for source in sources]
    cells: list[Estimate | None] = [score.reward.estimate() for score in scores]
    cells += [None] * (size**2 - len(cells))
    result: CrossPlay = {
        **arena.setting("crossplay", sample),
        "against": opponent.name,
        "opponent": details_of(opponent),
        "agents": [{"name": source.name, **details_of(source)} for source in sources],
        "games": scores[0].cell()["games"] if scores else None,
        "matrix": [cells[start : start + size] for start in range(0, size**2, size)],
        "results": [
            {
                "agent": own,
                "partner": mate,
                **score.reward.estimate(),
                "agent_figures": score.figures_of[AGENT],
            }
            for (own, mate), score in zip(product(names, repeat=2), scores, strict=False)
        ],
        "partners": [],
        "self_play": None,
        "cross_play": None,
        "gap": None,
        "warnings": [line for _, side in sides for line in side.warnings],
    }
    if all(cells):
        _summarise(result, names, scores)
    return whole(result)


def _summarise(result: CrossPlay, names: list[str], scores: list[Score]) -> None:
    """One sample is one deal in all the cells, since they share its luck."""
    size, scale = len(names), max(score.reward.scale for score in scores)
    low, high = bounds = scores[0].reward.bounds
    rewards = np.array([score.samples for score in scores]).reshape(size, size, -1)
    is_own, columns = np.eye(size, dtype=bool), rewards.mean(0)
    together, apart = rewards[is_own].mean(0), rewards[~is_own].mean(0)
    result["self_play"] = mean_of(together, scale, bounds).estimate()
    result["cross_play"] = mean_of(apart, scale, bounds).estimate()
    result["gap"] = mean_of(together - apart, scale, (low - high, high - low)).estimate()
    behind = behind_the_best(columns, scale, high - low)
    result["partners"] = [
        {"partner": name, **mean_of(column, scale, bounds).estimate(), "behind_best_ci95": gap}
        for name, column, gap in zip(names, columns, behind, strict=True)
    ]
