"""A sweep's variant: a folder that stands for all its seeds."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from chinchon_env.agents.resolve import AgentSource, Spec, find_agent
from chinchon_env.errors import InputError
from chinchon_env.spec.game import Game

from ..agents import SAMPLE, folder_of, trained_for, with_search

PLAN, FORMAT = "sweep.json", 1
"""The file, beside the variants' folders, that says how many seeds each is to have."""
MAX_SEEDS = 1_000


class Seeds(NamedTuple):
    """The finished runs of a variant, or any other agent alone."""

    sources: list[AgentSource]
    left_out: list[str]
    """For each seed that is missing or unfinished, a sentence that names it."""


def planned_seeds(sweep: Path) -> dict[str, int]:
    """The number of seeds of each variant in the folder `sweep`; empty if it holds no plan."""
    path = sweep / PLAN
    if not path.is_file():
        return {}
    try:
        plan = json.loads(path.read_bytes())
        version, seeds = int(plan["format"]), {str(k): int(n) for k, n in plan["seeds"].items()}
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
        raise InputError(f"{path} is damaged, or is not a sweep's plan") from None
    if version > FORMAT:
        raise InputError(f"{path} has format {version}, which needs a newer chinchon-env")
    return {name: min(count, MAX_SEEDS) for name, count in seeds.items()}


def runs_of(spec: Spec) -> list[Path]:
    """The folders that the seeds of the variant `spec` have, or should have; else nothing."""
    folder, _ = folder_of(spec)
    if folder is None:
        return []
    if planned := planned_seeds(folder):
        example = folder / next(iter(planned))
        raise InputError(f"{folder} is a whole sweep: name one of its variants, such as {example}")
    names = (re.fullmatch("seed_(0|[1-9][0-9]{0,2})", path.name) for path in folder.iterdir())
    count = max((int(name[1]) + 1 for name in names if name), default=0)
    whole = folder.resolve()
    count = max(count, planned_seeds(whole.parent).get(whole.name, 0))
    return [folder / f"seed_{number}" for number in range(count)]


def trained_for_each(spec: Spec) -> list[tuple[Spec, str, dict[str, object]]]:
    """For `spec`, or each readable seed of that variant: it, and the game and rules of its run."""
    if not (runs := runs_of(spec)):
        return [(spec, *setting)] if (setting := trained_for(spec)) else []
    found = []
    for run in runs:
        try:
            found += trained_for_each(run)
        except ValueError:  # `seeds_of` names it
            continue
    if not found:
        raise InputError(f"no seed of {runs[0].parent} has a checkpoint that can be read")
    return found


def seeds_of(spec: Spec, game: Game, sample: bool) -> Seeds:
    """The agents for `game` that `spec` stands for. With `sample`, they draw their moves."""
    if not (runs := runs_of(spec)):
        return Seeds([find_agent(spec, game, sample=sample)], [])
    seeds, (_, suffix) = Seeds([], []), folder_of(spec)
    for run in runs:
        try:
            source = find_agent(run, game, sample=sample or suffix == SAMPLE)
        except ValueError as error:
            cause = f"cannot be scored ({error})" if run.exists() else "is missing"
            seeds.left_out.append(f"{run} {cause}, and is left out")
            continue
        if source.details.get("finished", True):
            seeds.sources.append(with_search(source, game, suffix))
        else:
            steps = source.details["steps"]
            seeds.left_out.append(f"{run} is unfinished, at step {steps:,}, and is left out")
    if not seeds.sources:
        raise InputError(f"{runs[0].parent} has no finished seed: {'; '.join(seeds.left_out)}")
    return seeds
