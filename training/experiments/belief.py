"""Giving a checkpoint a belief about the cards that it has not seen."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from chinchon_env.agents.resolve import find_agent
from chinchon_env.agents.spec import Spec
from chinchon_env.errors import InputError
from chinchon_env.spec import checks

from ..agents import checkpoint_of, game_for
from ..learning.belief import BeliefLearner
from ..progress import progress
from ..storage.checkpoint import Checkpoint, read_checkpoint
from ..storage.outputs import CHECKPOINT, Output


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
        out: the `.safetensors` file to write, without what only resuming needs. If it exists, it
            must hold the same weights, and is given the belief once that is finished. A new file
            has what was learnt until a Ctrl-C.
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
    checkpoint = checkpoint_of(agent, found)
    Path(out).expanduser().parent.mkdir(parents=True, exist_ok=True)
    output = Output(out, CHECKPOINT)
    _copy_in(output.path, checkpoint)
    player = find_agent(checkpoint.path, found)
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
        copy = _copy_in(output.path, checkpoint)
        if measures or (learner.steps and not copy):
            weights = learner.scorer.state_dict()
            output.write((copy or checkpoint).with_belief(weights, about, resumable=bool(copy)))
    return about


def _copy_in(path: Path, checkpoint: Checkpoint) -> Checkpoint | None:
    """What is at `path`, if anything. Another agent is refused."""
    if not (path.is_file() and path.stat().st_size):
        return None
    copy = read_checkpoint(path)
    ours, theirs = checkpoint.weights, copy.weights
    if ours.keys() != theirs.keys() or not all(ours[name].equal(theirs[name]) for name in ours):
        raise InputError(f"{path} holds other weights than {checkpoint.path}: name another file")
    return copy
