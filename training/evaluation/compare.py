"""Is one method better than another? Their seeds, against one opponent, on common deals."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from chinchon_env.agents.resolve import BUILT_IN, AgentSource, Spec, find_agent
from chinchon_env.errors import InputError
from chinchon_env.spec import checks
from chinchon_env.spec.game import Game
from chinchon_env.spec.options import Options
from chinchon_env.spec.registry import find_game

from ..agents import checkpoint_source, game_for, with_search
from .common import DEFAULT_GAMES, Interrupted, Result, distinct, named, progress, setting
from .contrast import Contrast
from .duel import Duel
from .seating import try_agent
from .variants import Seeds, runs_of, seeds_of, trained_for_each

MAX_GAMES = 10**8  # every deal's reward is kept
_CURVE_POINTS, _CURVE_SHARE = 12, 4


class _Score(NamedTuple):
    duel: Duel
    rewards: np.ndarray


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
    quiet: bool = True,
) -> Result:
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
        curves: whether to score the runs' earlier checkpoints too, each on a quarter of the games.
        quiet: whether to do without a progress bar.

    Returns:
        What `chinchon compare --json` prints. After Ctrl-C, the `KeyboardInterrupt` has the seeds
        that were scored as its attribute `result`, and no difference unless they all were.
    """
    seed = checks.whole("seed", seed, 0, checks.MAX_SEED)
    games = checks.whole("games", games, 1, MAX_GAMES)
    against = BUILT_IN + "expert" if against is None else against
    found, options = common_game([a, b], against, game, rules)
    sides = [seeds_of(spec, found, sample) for spec in (a, b)]
    names = _names([a, b], sides)
    opponent = find_agent(against, found, sample=sample)
    for source in [*sides[0].sources, *sides[1].sources][1:]:
        try_agent(source, found, options)

    result = setting("compare", found, options, seed)
    result |= {
        "against": opponent.name,
        "opponent": opponent.details,
        "sample": sample,
        **dict.fromkeys(("games", "difference", "ci95", "covers", "chance_a_beats_b")),
        **dict.fromkeys(("more_seeds", "more_games", "more_of_both", "pairing_gain")),
        "warnings": [line for side in sides for line in side.left_out],
        "sides": [{"name": n, "seeds": len(s.sources)} for n, s in zip(names, sides, strict=True)],
        "results": [],
        "curves": [],
    }
    total = None if curves else games * sum(len(side.sources) for side in sides)
    try:
        with progress("compare", total, quiet) as tick:

            def score(source: AgentSource, games: int) -> _Score:
                duel, parts = Duel(found, options, source, opponent, seed, tick=tick), []  # type: ignore[var-annotated]
                duel.play(duel.deals_for(games), parts.append)
                return _Score(duel, np.concatenate(parts))

            scores: list[list[_Score]] = [[], []]
            for name, side, own in zip(names, sides, scores, strict=True):
                for source in side.sources:
                    own.append(score(source, games))
                    result["results"].append(_entry(name, source, own[-1], samples))
            result |= _verdict(result, sides, scores)
            if curves:
                fewer = games // _CURVE_SHARE
                result["curves"] = [
                    {"side": name, "agent": source.name, **point}
                    for name, side in zip(names, sides, strict=True)
                    for source in side.sources
                    for point in _curve(source, found, lambda each: score(each, fewer).duel)
                ]
    except KeyboardInterrupt:
        raise Interrupted(result) from None
    return result


def common_game(
    specs: list[Spec], against: Spec, game: str | None, rules: Mapping[str, Any] | None
) -> tuple[Game, Options]:
    """The one game and set of rules of some agents or variants.

    Args:
        specs: they are refused if they were trained for different games, or under rules that
            differ in an option that `rules` does not set.
        against: their opponent, whose game counts if they have none.
        game: the game's name, if the user gave one.
        rules: the options that the user gave.
    """
    trained = [each for spec in specs for each in trained_for_each(spec)]
    if not trained:
        return game_for([against], game, rules)
    first, name, inherited = trained[0]
    found = find_game(game or name)
    for spec, name, _ in trained:
        if name != found.name:
            whose = f"--game says {found.name}" if game else f"{first} plays {found.name}"
            raise InputError(f"the games differ: {whose}, and {spec} plays {name}")
    options = found.options.read(rules, inherited)
    for spec, _, own in trained:
        theirs = found.options.read(rules, own).as_dict()
        for key, value in options.as_dict().items():
            if own and theirs[key] != value:
                raise InputError(
                    f"the rules differ: {first} has {key}={value}, and {spec} has "
                    f"{key}={theirs[key]}. To play both under one, give it with --rule"
                )
    return found, options


def _names(specs: list[Spec], sides: list[Seeds]) -> list[str]:
    firsts = [
        named(side.sources[0], os.fspath(spec) if runs_of(spec) else None)  # type: ignore[arg-type]
        for spec, side in zip(specs, sides, strict=True)
    ]
    return [source.name for source in distinct(firsts)]


def _entry(side: str, source: AgentSource, score: _Score, samples: bool) -> Result:
    scores = score.duel.result()
    entry = {"side": side, "agent": source.name, "details": source.details}
    entry |= {key: scores[key] for key in ("games", "mean_reward", "ci95", "win_rate")}
    return entry | ({"samples": score.rewards.tolist()} if samples else {})


def _verdict(result: Result, sides: list[Seeds], scores: list[list[_Score]]) -> Result:
    rewards = [np.stack([score.rewards for score in side]) for side in scores]
    duel = scores[0][0].duel
    scale = max(score.duel.reward.scale for side in scores for score in side)
    low, high = duel.reward.bounds
    # A baseline is not trained, so it has no other seeds that the interval would leave out.
    lone = [
        entry["name"]
        for entry, (sources, _) in zip(result["sides"], sides, strict=True)
        if len(sources) == 1 and sources[0].details.get("kind") != "baseline"
    ]
    over_seeds = not lone and any(len(side) > 1 for side in rewards)
    difference = Contrast(rewards, scale, (low - high, high - low), over_seeds)

    warnings = list(result["warnings"])
    if not over_seeds:
        cause = (
            f"{' and '.join(lone)}: only one seed" if lone else "Neither side has training seeds"
        )
        warnings.append(
            f"{cause}, so the interval is over deals alone. It compares these agents, not their "
            "methods: two training seeds can differ by more than two methods do"
        )
    summaries = []
    for entry, side in zip(result["sides"], rewards, strict=True):
        own = Contrast([side], scale, (low, high), over_seeds=True)
        summaries.append(entry | {"mean_reward": own.value, "ci95": list(own.interval())})
    by_deal = [side.mean(0) for side in rewards]
    paired, more_deals = (by_deal[0] - by_deal[1]).var(), difference.more_deals()
    both = difference.more_of_both() if over_seeds else None
    return {
        "games": duel.deals * duel.seatings,
        "difference": difference.value,
        "ci95": list(difference.interval()),
        "covers": "deals and seeds" if over_seeds else "deals",
        "chance_a_beats_b": difference.chance_for_a_new_seed(),
        "more_seeds": difference.more_seeds() if over_seeds else None,
        "more_games": more_deals and more_deals * duel.seatings,
        "more_of_both": both and {"seeds": both[0], "games": both[1] * duel.seatings},
        "pairing_gain": float(sum(map(np.var, by_deal)) / paired) if paired > 1e-12 else None,
        "warnings": warnings,
        "sides": summaries,
    }


def _curve(source: AgentSource, game: Game, play: Callable[[AgentSource], Duel]) -> list[Result]:
    """The scores of some checkpoints of the run that `source` is from, up to its own."""
    if "run" not in source.details:
        return []
    from ..storage.metrics import read_metrics
    from ..storage.runs import good_checkpoints

    run = Path(source.details["run"])
    clock = {line.get("steps"): line.get("seconds") for line in read_metrics(run)} | {0: 0.0}
    earlier = [each for each in good_checkpoints(run) if each.steps <= source.details["steps"]]
    points, suffix = [], f"+search:{worlds}" if (worlds := source.details.get("search")) else ""
    for i in np.unique(np.linspace(0, len(earlier) - 1, _CURVE_POINTS).round().astype(int)):
        checkpoint = earlier[i]
        policy = checkpoint_source(source.name, checkpoint, game, source.details["sample"])
        duel = play(with_search(policy, game, suffix))
        points.append(
            {
                "steps": checkpoint.steps,
                "seconds": clock.get(checkpoint.steps),
                "games": duel.deals * duel.seatings,
                "mean_reward": duel.reward.value,
            }
        )
    return points
