"""A run's strength over time: every checkpoint against one opponent, on common deals."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from chinchon_env.agents.protocol import Agent
from chinchon_env.agents.resolve import AgentSource
from chinchon_env.agents.spec import AgentSpec, Spec
from chinchon_env.errors import AgentError, InputError, brief
from chinchon_env.spec.game import Game

from ..agents import game_for, source_of, spec_of
from ..storage.loaded import Loader
from .arena import DEFAULT_GAMES, Arena, Manner
from .duel import AGENT, MatchUp
from .entrants import details_of, distinct, listed, opponent_of
from .results import Stage, StrengthCurve, whole
from .score import Score


def curve(
    agents: Spec | Sequence[Spec],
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
) -> StrengthCurve:
    """Score each checkpoint, and then the best again on fresh deals, which cannot flatter it.

    Args:
        agents: a run's folder, or a list of files. A file that does not say its steps has them as
            the last number in its name.
        against: the opponent of all, `expert` by default.
        game: the game's name. By default, that of the first trained agent, or Chinchón.
        rules: its options, over those of that agent.
        games: for each checkpoint, all seatings counted.
        seed: of the deals, and of the agents' choices.
        sample: whether all trained policies draw their moves.
        loader: as in `evaluate`. So are `device`, `jobs`, `concurrency`, `record` and `resume`.
        quiet: whether to do without a progress bar.

    Returns:
        What `chinchon curve --json` prints. After Ctrl-C, the `KeyboardInterrupt` has the
        checkpoints that were scored as its attribute `result`, and no `best`.
    """
    given = [agents] if isinstance(agents, str) or not isinstance(agents, Sequence) else agents
    if not (specs := [spec for _, spec in listed(given, sample, loader, device)]):
        raise InputError("a curve needs a run's folder, or some files")
    other = [] if against is None else [spec_of(against, sample or None, loader, device)]
    found, options = game_for([*specs, *other], game, rules)
    stages = sorted(
        (_stage(each, found) for spec in specs for each in _files(spec)), key=lambda each: each[0]
    )
    steps, opponent = [steps for steps, _ in stages], opponent_of(other, found)
    match_ups = [MatchUp(source, opponent) for source in distinct(each for _, each in stages)]
    manner = Manner(jobs, concurrency, record, resume, quiet, device)
    arena = Arena(found, options, match_ups, seed, manner)
    scores, best = arena.play(games, keep=False).scores, None
    if len(scores) == len(match_ups):
        chosen = max(reversed(scores), key=lambda score: score.reward.value)
        if again := arena.confirm(chosen):
            best = _entry(again, steps[scores.index(chosen)])
    result: StrengthCurve = {
        **arena.setting("curve", sample),
        "against": opponent.name,
        "opponent": details_of(opponent),
        "curve": list(map(_entry, scores, steps)),
        "best": best,
        "fresh_episode_text": str(arena.fresh_episode),
    }
    return whole(result)


def _files(spec: AgentSpec) -> Iterator[AgentSpec]:
    if spec.kind == "path" and spec.target.is_dir():
        from ..storage.runs import good_checkpoints

        yield from map(spec.at, good_checkpoints(spec.target))
    else:
        yield spec


def _stage(spec: AgentSpec, game: Game) -> tuple[int, AgentSource]:
    """Its steps, and a source that keeps no weights, so that any number of them fit in memory."""
    source = source_of(spec, game)
    if spec.kind == "path":
        source = replace(source, make=partial(_made_anew, spec, game, source.details["sha256"]))
    if "steps" in source.details:
        return source.details["steps"], source
    is_file = spec.kind in ("path", "loader")
    name = (spec.target.name if spec.target.is_dir() else spec.target.stem) if is_file else ""
    if not (numbers := re.findall("[0-9]{1,18}", name)):
        raise InputError(
            f"{brief(spec.name)} does not say its steps: give a checkpoint, or a file whose name "
            "has them as its last number, such as model_50000.zip"
        )
    return int(numbers[-1]), source


def _made_anew(spec: AgentSpec, game: Game, sha256: str, env: Any, seed: int) -> Agent:
    return _read_again(spec, game, sha256).make(env, seed)


@lru_cache(maxsize=2)
def _read_again(spec: AgentSpec, game: Game, sha256: str) -> AgentSource:
    source = source_of(spec, game) if spec.target.exists() else None
    if source is None or source.details["sha256"] != sha256:
        raise AgentError(
            f"{spec.target} has changed or gone since it was first read: "
            "to score a run that is still training, copy its folder"
        )
    return source


def _entry(score: Score, steps: int) -> Stage:
    source = score.match_up.agent
    return {
        "agent": source.name,
        "steps": steps,
        "details": details_of(source),
        **score.cell(),
        "win_rate": score.wins.value,
        "agent_figures": score.figures_of[AGENT],
    }
