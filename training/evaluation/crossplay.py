"""How agents do with partners that they never trained with."""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np

from chinchon_env.agents.resolve import BUILT_IN, Spec, find_agent
from chinchon_env.errors import InputError
from chinchon_env.spec import checks

from ..agents import game_for
from .common import (
    DEFAULT_GAMES,
    Agents,
    Interrupted,
    Result,
    distinct,
    listed,
    named,
    progress,
    setting,
)
from .compare import MAX_GAMES
from .duel import Duel, require_teams
from .seating import try_agent
from .statistics import mean_of
from .tournament import MAX_AGENTS
from .variants import seeds_of, trained_for_each


def crossplay(
    agents: Agents,
    against: Spec | None = None,
    *,
    game: str | None = None,
    rules: Mapping[str, Any] | None = None,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    sample: bool = False,
    quiet: bool = True,
) -> Result:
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
        quiet: whether to do without a progress bar.

    Returns:
        What `chinchon crossplay --json` prints. After Ctrl-C, the `KeyboardInterrupt` has the
        cells that were finished as its attribute `result`, and no summary.
    """
    seed = checks.whole("seed", seed, 0, checks.MAX_SEED)
    games = checks.whole("games", games, 1, MAX_GAMES)
    against, entries = BUILT_IN + "expert" if against is None else against, listed(agents)
    trained = [each for _, spec in entries for each, *_ in trained_for_each(spec)]
    found, options = game_for([*trained, against], game, rules)
    require_teams(found, team=False, has_partner=True)
    sources, warnings = [], []
    for name, spec in entries:
        seeds = seeds_of(spec, found, sample)
        sources += [named(source, name) for source in seeds.sources]
        warnings += seeds.left_out
    sources, size = distinct(sources), len(sources)
    if not 2 <= size <= MAX_AGENTS:
        raise InputError(f"crossplay takes 2 to {MAX_AGENTS} agents, not {size}")
    opponent = find_agent(against, found, sample=sample)
    for source in sources[1:]:
        try_agent(source, found, options)

    matrix: list[list[Any]] = [[None] * size for _ in sources]
    result = setting("crossplay", found, options, seed)
    result |= {
        "against": opponent.name,
        "opponent": opponent.details,
        "sample": sample,
        "agents": [{"name": source.name, **source.details} for source in sources],
        "matrix": matrix,
        "results": [],
        **dict.fromkeys(("games", "self_play", "cross_play", "gap")),
        "warnings": warnings,
    }
    together, apart, scale = np.zeros(1), np.zeros(1), 0.0  # each deal's mean over the cells
    try:
        with progress("crossplay", games * size**2, quiet) as tick:
            for (i, own), (j, mate) in product(enumerate(sources), repeat=2):
                parts: list[np.ndarray] = []
                duel = Duel(found, options, own, opponent, seed, partner=mate, tick=tick)
                duel.play(duel.deals_for(games), parts.append)
                if i == j:
                    together = together + np.concatenate(parts) / size
                else:
                    apart = apart + np.concatenate(parts) / size / (size - 1)
                scale = max(scale, duel.reward.scale)
                matrix[i][j] = {"mean_reward": duel.reward.value, "ci95": [*duel.reward.interval()]}
                result["results"].append({"agent": own.name, "partner": mate.name, **matrix[i][j]})
                result["games"] = duel.deals * duel.seatings
    except KeyboardInterrupt:
        raise Interrupted(result) from None

    low, high = duel.reward.bounds
    means = {
        "self_play": mean_of(together, scale, (low, high)),
        "cross_play": mean_of(apart, scale, (low, high)),
        "gap": mean_of(together - apart, scale, (low - high, high - low)),
    }
    return result | {k: {"mean_reward": m.value, "ci95": [*m.interval()]} for k, m in means.items()}
