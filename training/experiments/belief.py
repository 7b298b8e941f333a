"""Giving a checkpoint a belief about the cards that it has not seen."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from chinchon_env.agents.resolve import Spec
from chinchon_env.errors import InputError, brief
from chinchon_env.spec import checks

from ..agents import checkpoint_of, checkpoint_source, game_for
from ..evaluation.common import progress
from ..learning.belief import BeliefLearner
from ..storage.outputs import CHECKPOINT, Output
from ..storage.runs import own_checkpoints


def learn_belief(
    agent: Spec,
    out: str | os.PathLike[str],
    *,
    game: str | None = None,
    rules: Mapping[str, Any] | None = None,
    seconds: float = 90,
    steps: int = 0,
    games: int = 4_000,
    seed: int = 0,
    quiet: bool = True,
) -> dict[str, Any]:
    """Copy a checkpoint, with a `belief` learnt from its self-play. `+search` then deals by it.

    Args:
        agent: a run's folder, a checkpoint or `pretrained`.
        out: the `.safetensors` file to write. It replaces only another checkpoint. After Ctrl-C it
            has what was learnt until then. It leaves out what only resuming needs, unless it
            replaces a run's own checkpoint.
        game: the game's name, which only `pretrained` needs.
        rules: its options, over those of the agent. By default, all the tables it was trained at.
        seconds: how long to learn; unused if `steps` is set.
        steps: the decisions to learn from. That is repeatable.
        games: fresh games to measure the belief on, at one decision of each.
        seed: of the deals and of the first weights.
        quiet: whether to do without a progress bar.

    Returns:
        `steps`, `seed`, and at so many fresh `decisions`, the `loss` with its `ci95`: in nats, of
        picking the true deal out of 16. Uniform dealing has `uniform_loss`.
    """
    seed = checks.whole("seed", seed, 0, checks.MAX_SEED)
    length = checks.whole("steps", steps, 0, 10**15), checks.real("seconds", seconds, 1e-3, 1e8)
    games = checks.whole("games", games, 2, 10**6)
    found, options = game_for([agent], game, rules)
    if (checkpoint := checkpoint_of(agent, found)) is None:
        raise InputError(f"a belief is kept in a checkpoint or run, and {brief(agent)} is neither")
    player = checkpoint_source(str(agent), checkpoint, found, sample=False)
    Path(out).expanduser().parent.mkdir(parents=True, exist_ok=True)
    output = Output(out, CHECKPOINT)

    learner = BeliefLearner(
        player, found, [options] if rules else checkpoint.config.options(), seed
    )
    measures: dict[str, Any] = {}
    try:
        with progress("learning a belief", steps or None, quiet, "decisions") as tick:
            learner.learn(*length, tick)
        measures = learner.measure(games)
    finally:
        about = {"steps": learner.steps, "seed": seed} | measures
        if learner.steps:
            is_in_a_run = output.path in own_checkpoints(output.path.parent.parent)
            output.write(checkpoint.with_belief(learner.scorer.state_dict(), about, is_in_a_run))
    return about
