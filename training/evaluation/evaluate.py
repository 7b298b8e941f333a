"""How one agent does against some opponents."""

import os
from collections.abc import Mapping, Sequence
from functools import partial
from math import ceil, inf
from typing import Any

from chinchon_env.agents.spec import BUILT_IN, Spec
from chinchon_env.errors import InputError, brief

from ..agents import game_for, source_of
from ..storage.loaded import Loader
from .arena import DEFAULT_GAMES, MAX_GAMES, Arena, Manner
from .duel import AGENT, OPPONENT, MatchUp
from .entrants import Agents, details_of, distinct, listed, named
from .results import Against, Evaluation, whole
from .score import Score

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
    loader: Loader | None = None,
    device: str = "cpu",
    jobs: int = 1,
    concurrency: int = 1,
    record: str | os.PathLike[str] | None = None,
    resume: bool = False,
    quiet: bool = True,
) -> Evaluation:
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
        loader: opens the agents' files that are not ours, as in `load_agent`.
        device: where the checkpoints' networks run. Any but the CPU takes one job.
        jobs: the number of processes that play. It does not change the result.
        concurrency: the games that each job keeps in play, where an agent has a `reset`.
        record: a file of records to add the games to.
        resume: whether to play only the games that `record` lacks.
        quiet: whether to do without a progress bar.

    Returns:
        What `chinchon eval --json` prints. After Ctrl-C, the `KeyboardInterrupt` has what was
        finished as its attribute `result`.
    """
    if precision is not None and not 0 < precision < inf:
        raise InputError(f"precision must be a number above 0, not {brief(precision)}")
    if team and partner is not None:
        raise InputError("with --team the agent is its own partner: give --team or --partner")
    if isinstance(against, str) or not isinstance(against, Sequence | Mapping):
        against = [] if against is None else [against]
    own, opponents = (
        listed([agent] if partner is None else [agent, partner], sample, loader, device),
        listed(against, sample, loader, device),
    )
    found, options = game_for([spec for _, spec in own + opponents], game, rules)
    opponents = opponents or listed([BUILT_IN + n for n in ("random", *found.baselines)], False)
    sources = [named(source_of(spec, found), name) for name, spec in own + opponents]
    if any(source.kind in ("factory", "object") for source in sources):
        sources = distinct(sources)  # their names say nothing of which agent they are
    mate = sources[1] if partner is not None else None
    match_ups = [MatchUp(sources[0], other, mate, team) for other in distinct(sources[len(own) :])]

    more = partial(_deals_to_precision, precision, games) if precision else None
    manner = Manner(jobs, concurrency, record, resume, quiet, device)
    arena = Arena(found, options, match_ups, seed, manner)
    arena.play(DEFAULT_GAMES if games is None else games, keep=samples, more=more)
    return whole(evaluation_of(arena, match_ups[0], sample, precision, samples))


def evaluation_of(
    arena: Arena,
    first: MatchUp,
    sample: bool = False,
    precision: float | None = None,
    samples: bool = False,
) -> Evaluation:
    """The result of an `arena` whose match-ups differ from the `first` only in the opponent."""
    return {
        **arena.setting("eval", sample),
        "agent": first.agent.name,
        "details": details_of(first.agent),
        "seating": first.seating,
        "partner": first.partner.name if first.partner else None,
        "partner_details": details_of(first.partner) if first.partner else None,
        "precision": precision,
        "results": [
            entry_of(score, precision, samples) for score in arena.scores + arena.unfinished
        ],
    }


def entry_of(score: Score, precision: float | None, samples: bool) -> Against:
    """A `score` as an entry of `results`. The other arguments are `evaluate`'s."""
    entry: Against = {
        "against": score.match_up.against.name,
        "opponent": details_of(score.match_up.against),
        "games": score.deals * score.seatings,
        "deals": score.deals,
        **score.reward.estimate(),
        "win_rate": score.wins.value,
        "win_rate_ci95": list(score.wins.interval()),
        "draw_rate": score.draws.value,
        "rotation_gain": score.rotation_gain,
        "figures": score.figures(),
        "agent_figures": score.figures_of[AGENT],
        "opponent_figures": score.figures_of[OPPONENT],
        "precision_reached": None if precision is None else _excess(score, precision) <= 1,
    }
    if samples:
        entry["samples"] = score.samples.tolist()
    return entry


def _excess(score: Score, precision: float) -> float:
    """How many times too wide the interval is."""
    low, high = score.reward.interval()
    return min((high - low) / 2 / precision, 1e9)


def _deals_to_precision(precision: float, cap: int | None, score: Score) -> int:
    """Chow and Robbins's rule: it looks at the interval's width and never at where it lies."""
    most = score.deals_for(cap or MAX_GAMES)
    if not score.deals:
        return min(_FEWEST_DEALS_FOR_PRECISION, most)
    if (excess := _excess(score, precision)) <= 1:
        return 0
    if score.deals * excess**2 > most and cap is None:
        raise InputError(f"a precision of {precision:g} would take over {MAX_GAMES:,} games")
    return min(ceil(score.deals * min(1.05 * excess**2, 4)), most) - score.deals
