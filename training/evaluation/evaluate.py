"""How one agent does against some opponents."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from math import ceil, inf
from typing import Any

from chinchon_env.agents.resolve import Spec, find_agent
from chinchon_env.errors import brief, printable
from chinchon_env.records import RecordWriter
from chinchon_env.spec import checks

from ..agents import game_for
from .common import MAX_GAMES, Result, progress, setting
from .duel import Duel

DEFAULT_GAMES = 2_000
_FEWEST_DEALS_FOR_PRECISION = 400


def evaluate(
    agent: Spec,
    against: Spec | Sequence[Spec] | None = None,
    *,
    game: str | None = None,
    rules: Mapping[str, Any] | None = None,
    games: int | None = None,
    precision: float | None = None,
    seed: int = 0,
    sample: bool = False,
    team: bool = False,
    record: str | os.PathLike[str] | None = None,
    quiet: bool = True,
) -> Result:
    """Play `agent` against each opponent, by default the quick baselines, on the same deals.

    `games` counts every seating, and is rounded up to whole deals. With `precision`, play goes
    on until the interval of the mean reward is at most twice that wide, and `games` is a cap.
    The result is what `chinchon eval --json` prints.
    """
    seed = checks.whole("seed", seed, 0, checks.MAX_SEED)
    default_games = DEFAULT_GAMES if precision is None else MAX_GAMES
    most = checks.whole("games", default_games if games is None else games, 1, MAX_GAMES)
    if precision is not None and not 0 < precision < inf:
        raise ValueError(f"precision must be a number above 0, not {brief(precision)}")
    specs = (
        [against] if isinstance(against, str) or not isinstance(against, Sequence) else [*against]
    )
    specs = [spec for spec in specs if spec is not None]
    found, options = game_for([agent, *specs], game, rules)
    own = find_agent(agent, found, sample=sample)
    others = [find_agent(s, found, sample=sample) for s in specs or ["random", *found.baselines]]

    results = []
    with ExitStack() as stack:
        write = stack.enter_context(RecordWriter(record)).write if record else None
        for other in others:
            label = printable(f"against {other.name}")
            with progress(label, None if precision else most, quiet) as tick:
                duel = Duel(found, options, own, other, seed, team=team, record=write, tick=tick)
                if precision is None:
                    duel.play(duel.deals_for(most))
                else:
                    _play_to_precision(duel, precision, duel.deals_for(most), games is not None)
            results.append(duel.result() | {"opponent": other.details})
    return setting(found, options, seed) | {
        "agent": own.name,
        "details": own.details,
        "seating": "team" if team else "rotation",
        "sample": sample,
        "precision": precision,
        "results": results,
    }


def _play_to_precision(duel: Duel, precision: float, most_deals: int, is_capped: bool) -> None:
    """Chow and Robbins's rule: it looks at the interval's width and never at where it lies."""
    wanted = _FEWEST_DEALS_FOR_PRECISION
    while duel.deals < min(wanted, most_deals):
        duel.play(min(wanted, most_deals) - duel.deals)
        low, high = duel.reward.interval()
        excess = min((high - low) / 2 / precision, 1e9)
        if excess <= 1:
            return
        if duel.deals * excess**2 > most_deals and not is_capped:
            raise ValueError(f"a precision of {precision:g} would take over {MAX_GAMES:,} games")
        wanted = ceil(duel.deals * min(1.05 * excess**2, 4))
