"""Is one method better than another? Their seeds, against one opponent, on common deals."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from chinchon_env.agents.spec import AgentSpec, Spec
from chinchon_env.errors import InputError
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options

from ..agents import game_for, home_of, source_of
from ..storage.loaded import Loader
from .arena import DEFAULT_GAMES, Arena, Manner
from .bands import Curve
from .contrast import Contrast
from .duel import AGENT, MatchUp
from .entrants import details_of, distinct, listed, opponent_of
from .results import Comparison, SeedScore, Verdict, whole
from .score import Score
from .variants import Side, side_of


def compare(
    a: Spec,
    b: Spec,
    against: Spec | None = None,
    *,
    game: str | None = None,
    rules: Mapping[str, Any] | None = None,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    sample: bool = False,
    samples: bool = False,
    curves: bool = False,
    loader: Loader | None = None,
    device: str = "cpu",
    jobs: int = 1,
    concurrency: int = 1,
    record: str | os.PathLike[str] | None = None,
    resume: bool = False,
    quiet: bool = True,
) -> Comparison:
    """Find by how much `a` does better than `b`, with an interval over seeds and deals.

    Args:
        a: an agent, or the folder of a sweep's variant, which stands for all its seeds.
        b: likewise.
        against: the opponent of both, `expert` by default.
        game: the game's name. By default, that of the sides, or Chinchón.
        rules: its options, over those of the sides.
        games: for each seed, all seatings counted.
        seed: of the deals, and of the agents' choices.
        sample: whether all trained policies draw their moves.
        samples: whether each entry of `results` also lists each deal's reward, as `samples`.
        curves: whether to score up to 12 checkpoints of each run, on the same games.
        loader: as in `evaluate`. So are `device`, `jobs`, `concurrency`, `record` and `resume`.
        quiet: whether to do without a progress bar.

    Returns:
        What `chinchon compare --json` prints. After Ctrl-C, the `KeyboardInterrupt` has the seeds
        that were scored as its attribute `result`, and no difference unless they all were.
    """
    given = listed([a, b] if against is None else [a, b, against], sample, loader, device)
    specs, other = [spec for _, spec in given[:2]], [spec for _, spec in given[2:]]
    sides = [side_of(spec) for spec in specs]
    found, options = _common_game([*sides[0].seeds, *sides[1].seeds], other, game, rules)
    opponent = opponent_of(other, found)
    seeds = [[source_of(spec, found) for spec in side.seeds] for side in sides]
    firsts = [
        replace(own[0], name=spec.name) if side.is_variant else own[0]
        for spec, side, own in zip(specs, sides, seeds, strict=True)
    ]
    names = [first.name for first in distinct(firsts)]
    lines = [Curve(*each, found) for each in zip(names, sides, seeds, strict=True) if curves]
    sources = [*seeds[0], *seeds[1], *(source for line in lines for source in line.earlier)]
    manner = Manner(jobs, concurrency, record, resume, quiet, device)
    arena = Arena(found, options, [MatchUp(source, opponent) for source in sources], seed, manner)
    scores = {id(score.match_up.agent): score for score in arena.play(games).scores}

    scored = [[scores[id(source)] for source in own if id(source) in scores] for own in seeds]
    result: Comparison = {
        **arena.setting("compare", sample),
        "against": opponent.name,
        "opponent": details_of(opponent),
        **Verdict(**dict.fromkeys(Verdict.__annotations__)),  # type: ignore[typeddict-item]
        "warnings": [line for side in sides for line in side.warnings],
        "sides": [
            {"name": name, "seeds": len(own)} for name, own in zip(names, seeds, strict=True)
        ],
        "results": [
            _entry(name, score, samples)
            for name, own in zip(names, scored, strict=True)
            for score in own
        ],
        "curves": [],
        "bands": [],
    }
    if len(scored[1]) == len(seeds[1]):
        _judge(result, sides, scored)
    for line in lines if len(scores) == len(sources) else ():
        result["curves"] += line.points(scores)
        result["bands"] += line.band(scores)
    return whole(result)


def _common_game(
    specs: list[AgentSpec],
    against: list[AgentSpec],
    game: str | None,
    rules: Mapping[str, Any] | None,
) -> tuple[Game, Options]:
    """`specs` are refused if their games differ, or their rules in an option that is not given."""
    found, options = game_for([*specs, *against], game, rules)
    homes = [(spec.name, *home) for spec in specs if (home := home_of(spec))]
    for name, its_game, _ in homes:
        if its_game != found.name:
            whose = f"--game says {found.name}" if game else f"{homes[0][0]} plays {found.name}"
            raise InputError(f"the games differ: {whose}, and {name} plays {its_game}")
    trained = [(name, found.options.read(rules, own).as_dict()) for name, _, own in homes if own]
    for name, theirs in trained:
        for key, value in options.as_dict().items():
            if theirs[key] != value:
                raise InputError(
                    f"the rules differ: {trained[0][0]} has {key}={value}, and {name} has "
                    f"{key}={theirs[key]}. To play both under one, give it with --rule"
                )
    return found, options


def _entry(side: str, score: Score, samples: bool) -> SeedScore:
    source = score.match_up.agent
    entry: SeedScore = {
        "side": side,
        "agent": source.name,
        "details": details_of(source),
        **score.cell(),
        "win_rate": score.wins.value,
        "agent_figures": score.figures_of[AGENT],
    }
    if samples:
        entry["samples"] = score.samples.tolist()
    return entry


def _judge(result: Comparison, sides: list[Side], scores: list[list[Score]]) -> None:
    summaries, warnings = result["sides"], result["warnings"]
    for summary, own in zip(summaries, scores, strict=True):
        summary.update(Contrast.of(own).estimate())
    if is_short := any(side.is_short for side in sides):
        warnings.append("There is no verdict, as the seeds that are left may flatter their side")
    if any(side.has_diverged for side in sides):
        return
    # A baseline is not trained, so it has no other seeds that the interval would leave out.
    lone = [
        summary["name"]
        for summary, own in zip(summaries, scores, strict=True)
        if len(own) == 1 and own[0].match_up.agent.kind != "baseline"
    ]
    over_seeds = not lone and any(len(own) > 1 for own in scores)
    if not over_seeds:
        cause = (
            f"{' and '.join(lone)}: only one seed" if lone else "Neither side has training seeds"
        )
        warnings.append(
            f"{cause}, so the interval is over deals alone. It compares these agents, not their "
            "methods: two training seeds can differ by more than two methods do"
        )
    difference, seatings = Contrast.of(*scores, over_seeds=over_seeds), scores[0][0].seatings
    by_deal = [np.mean([score.samples for score in own], 0) for own in scores]
    paired, more_deals = (by_deal[0] - by_deal[1]).var(), difference.more_deals()
    both = difference.more_of_both() if over_seeds else None
    has_winner = difference.is_settled() and not is_short
    verdict: Verdict = {
        "games": scores[0][0].deals * seatings,
        "difference": difference.value,
        "ci95": list(difference.interval()),
        "covers": "deals and seeds" if over_seeds else "deals",
        "better": summaries[difference.value < 0]["name"] if has_winner else None,
        "chance_a_beats_b": None if is_short else difference.chance_for_a_new_seed(),
        "more_seeds": difference.more_seeds() if over_seeds else None,
        "more_games": more_deals and more_deals * seatings,
        "more_of_both": {"seeds": both[0], "games": both[1] * seatings} if both else None,
        "pairing_gain": float(sum(map(np.var, by_deal)) / paired) if paired > 1e-12 else None,
    }
    result.update(verdict)
