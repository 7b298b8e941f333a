"""A sweep's variant: a folder that stands for all its seeds."""

import json
import re
from pathlib import Path
from typing import NamedTuple

from chinchon_env.agents.spec import AgentSpec
from chinchon_env.errors import InputError

from ..config import BOOKKEEPING, Config

PLAN, FORMAT = "sweep.json", 1
"""The file, beside the variants' folders, that says how many seeds each is to have."""
MAX_SEEDS = 1_000


class Side(NamedTuple):
    """The finished runs of a variant, one for each training seed; or any other agent alone.

    Attributes:
        warnings: for each run that is left out, a sentence that names it and says why.
        is_short: whether a seed is missing, unreadable or unfinished.
        has_diverged: whether the loss of an unfinished one turned NaN.
    """

    seeds: list[AgentSpec]
    warnings: list[str]
    is_variant: bool = False
    is_short: bool = False
    has_diverged: bool = False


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


def side_of(spec: AgentSpec) -> Side:
    """The agents that `spec` stands for."""
    if spec.kind != "path" or not spec.target.is_dir() or not (runs := _runs_in(spec.target)):
        return Side([spec], [])
    from ..storage.runs import DIVERGED, newest_checkpoint

    finished: dict[int, tuple[Path, Config]] = {}
    lost, twins = dict[Path, str](), []
    for run in runs:
        try:
            checkpoint = newest_checkpoint(run)
        except InputError as error:
            lost[run] = f"cannot be scored ({error})" if run.exists() else "is missing"
            continue
        if checkpoint.details.get("finished") is False:
            fate = "has diverged" if (run / DIVERGED).exists() else "is unfinished"
            lost[run] = f"{fate}, at step {checkpoint.steps:,}"
            continue
        config = checkpoint.config
        _require_one_method(*next(iter(finished.values()), (run, config)), run, config)
        # Weights from a loop of one's own do not say their seed.
        seed = config.seed if checkpoint.header["updates"] else -1 - len(finished)
        if (first := finished.setdefault(seed, (run, config))[0]) != run:
            twins.append(f"{run} has the same training seed as {first}, and is left out")
    warnings = [f"{run} {cause}, and is left out" for run, cause in lost.items()]
    if not finished:
        raise InputError(f"{spec.target} has no finished seed: {'; '.join(warnings)}")
    seeds = [spec.at(run) for run, _ in finished.values()]
    has_diverged = any((run / DIVERGED).exists() for run in lost)
    return Side(seeds, warnings + twins, True, bool(lost), has_diverged)


def _runs_in(folder: Path) -> list[Path]:
    """The folders that the seeds of a variant have, or should have by the sweep's plan."""
    if planned := planned_seeds(folder):
        example = folder / next(iter(planned))
        raise InputError(f"{folder} is a whole sweep: name one of its variants, such as {example}")
    names = {path.name for path in folder.iterdir() if re.fullmatch("seed_[0-9]+", path.name)}
    count = planned_seeds(folder.resolve().parent).get(folder.resolve().name, 0)
    names |= {f"seed_{number}" for number in range(count)}
    return [folder / name for name in sorted(names, key=lambda name: (len(name), name))]


def _require_one_method(first: Path, config: Config, run: Path, other: Config) -> None:
    ours, theirs = config.as_dict(), other.as_dict()
    free = ("seed", "device", *BOOKKEEPING, *(("seconds", "threads") if config.steps else ()))
    for key, value in ours.items():
        if key not in free and theirs[key] != value:
            raise InputError(
                f"the seeds of one side must share a config, but {first} has {key} = {value!r}, "
                f"and {run} has {theirs[key]!r}"
            )
