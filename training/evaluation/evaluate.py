"""How one agent does against some opponents."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from math import ceil, inf
from typing import Any

import numpy as np

from chinchon_env.agents.resolve import BUILT_IN, AgentSource, Spec, find_agent
from chinchon_env.errors import InputError, brief
from chinchon_env.records import RecordWriter
from chinchon_env.spec import checks

from ..agents import game_for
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
from .duel import Duel, require_teams
from .seating import try_agent

_FEWEST_DEALS_FOR_PRECISION = 400


def evaluate(
    agent: Spec,
    against: Spec | Agents | None = None,
    *,
    game: str | None = None,
    rules: Mapping[str, Any] | None = None,
    games: int | None = None,
    precision: float | None = None,
    seed: int = 0,
    sample: bool = False,
    team: bool = False,
    partner: Spec | None = None,
    samples: bool = False,
    record: str | os.PathLike[str] | None = None,
    quiet: bool = True,
) -> Result:
    """Play an agent against each of some opponents, on the same deals.

    Args:
        agent: anything that `load_agent` takes.
        against: an opponent, a list of them, or a dict that gives their names. By default, the
            quick baselines.
        game: the game's name. By default, that of the first trained agent, or Chinchón.
        rules: its options, over those of that agent.
        games: against each opponent, 2,000 by default. Every seating counts, and it is rounded up
            to whole deals.
        precision: play until the interval of the mean reward is at most twice so wide. `games`
            is then a cap.
        seed: of the deals, and of the agents' choices.
        sample: whether all trained policies draw their moves.
        team: whether the agent takes all the seats of a team.
        partner: who plays the other seats of the agent's team.
        samples: whether each entry of `results` also lists each deal's reward, as `samples`.
        record: a file of records to add the games to.
        quiet: whether to do without a progress bar.

    Returns:
        What `chinchon eval --json` prints. After Ctrl-C, the `KeyboardInterrupt` has what was
        finished as its attribute `result`.
    """
    seed = checks.whole("seed", seed, 0, checks.MAX_SEED)
    default_games = DEFAULT_GAMES if precision is None else MAX_GAMES
    most = checks.whole("games", default_games if games is None else games, 1, MAX_GAMES)
    if precision is not None and not 0 < precision < inf:
        raise InputError(f"precision must be a number above 0, not {brief(precision)}")
    if isinstance(against, str) or not isinstance(against, Sequence | Mapping):
        against = [] if against is None else [against]
    entries = [(name, spec) for name, spec in listed(against) if spec is not None]
    partners = [] if partner is None else [partner]
    found, options = game_for([agent, *partners, *(spec for _, spec in entries)], game, rules)
    require_teams(found, team, partner is not None)

    entries = entries or [(None, BUILT_IN + name) for name in ("random", *found.baselines)]
    own, *mates = (find_agent(spec, found, sample=sample) for spec in (agent, *partners))
    others = [named(find_agent(spec, found, sample=sample), name) for name, spec in entries]
    own, mate, others = _told_apart(own, mates, others)
    for other in others[1:]:
        try_agent(other, found, options)

    result = setting("eval", found, options, seed)
    result |= {
        "agent": own.name,
        "details": own.details,
        "seating": "team" if team else "partner" if mate else "rotation",
        "partner": mate and mate.name,
        "partner_details": mate and mate.details,
        "sample": sample,
        "precision": precision,
        "results": [],
    }
    begun: list[tuple[Duel, AgentSource, list[float]]] = []
    try:
        with ExitStack() as stack:
            write = stack.enter_context(RecordWriter(record)).write if record else None
            for other in others:
                with progress(f"against {other.name}", None if precision else most, quiet) as tick:
                    how: Result = {"team": team, "partner": mate, "record": write, "tick": tick}
                    duel, rewards = Duel(found, options, own, other, seed, **how), list[float]()
                    begun.append((duel, other, rewards))
                    keep = rewards.extend if samples else lambda by_deal: None
                    if precision is None:
                        duel.play(duel.deals_for(most), keep)
                    else:
                        _play_to_precision(duel, precision, games, keep)
    except KeyboardInterrupt:
        raise Interrupted(result | _results(begun, precision, samples)) from None
    return result | _results(begun, precision, samples)


def _told_apart(
    own: AgentSource, mates: list[AgentSource], others: list[AgentSource]
) -> tuple[AgentSource, AgentSource | None, list[AgentSource]]:
    """No two opponents share a name. Across roles, one name is left only to one agent."""
    everyone = [own, *mates, *others]
    if any(source.details.get("kind") in ("factory", "object") for source in everyone):
        own, *rest = distinct(everyone)  # their names say nothing of which agent they are
        mates, others = rest[: len(mates)], rest[len(mates) :]
    return own, next(iter(mates), None), distinct(others)


def _results(
    begun: list[tuple[Duel, AgentSource, list[float]]], precision: float | None, samples: bool
) -> Result:
    entries = []
    for duel, other, rewards in begun:
        if duel.deals >= 2:
            reached = None if precision is None else _excess(duel, precision) <= 1
            entry = duel.result() | {"opponent": other.details, "precision_reached": reached}
            entries.append(entry | ({"samples": list(map(float, rewards))} if samples else {}))
    return {"results": entries}


def _excess(duel: Duel, precision: float) -> float:
    """How many times too wide the interval is."""
    low, high = duel.reward.interval()
    return min((high - low) / 2 / precision, 1e9)


def _play_to_precision(
    duel: Duel, precision: float, cap: int | None, samples: Callable[[np.ndarray], Any]
) -> None:
    """Chow and Robbins's rule: it looks at the interval's width and never at where it lies."""
    wanted, most_deals = _FEWEST_DEALS_FOR_PRECISION, duel.deals_for(cap or MAX_GAMES)
    while duel.deals < min(wanted, most_deals):
        duel.play(min(wanted, most_deals) - duel.deals, samples)
        if (excess := _excess(duel, precision)) <= 1:
            return
        if duel.deals * excess**2 > most_deals and cap is None:
            raise InputError(f"a precision of {precision:g} would take over {MAX_GAMES:,} games")
        wanted = ceil(duel.deals * min(1.05 * excess**2, 4))
