"""A sweep's variant: a folder that stands for all its seeds."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from chinchon_env.agents.spec import AgentSpec
from chinchon_env.errors import InputError

from ..config import BOOKKEEPING, Config
from ..upgrade import PRETRAINED_OF_SWEEP_1

PLAN, FORMAT = "sweep.json", 2
MAX_SEEDS = 1_000
_SEED = re.compile("seed_[0-9]+")


class Plan(NamedTuple):
    """What the file `PLAN`, beside the variants' folders, says.

    Attributes:
        seeds: how many each variant is to have.
        pretrained: by game, the generation that this name stands for in all the sweep's runs.
    """

    seeds: dict[str, int]
    pretrained: dict[str, int]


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


def read_plan(sweep: Path) -> Plan:
    """That of the folder `sweep`; empty if it holds none."""
    path = sweep / PLAN
    if not path.is_file():
        return Plan({}, {})
    try:
        plan = json.loads(path.read_bytes())
        version, seeds = int(plan["format"]), {str(k): int(n) for k, n in plan["seeds"].items()}
        named = plan["pretrained"] if 1 < version <= FORMAT else PRETRAINED_OF_SWEEP_1
        pretrained = {str(game): int(generation) for game, generation in named.items()}
    except (AttributeError, LookupError, OverflowError, TypeError, ValueError):
        raise InputError(f"{path} is damaged, or is not a sweep's plan") from None
    if version > FORMAT:
        raise InputError(f"{path} has format {version}, which needs a newer chinchon-env")
    return Plan({name: min(count, MAX_SEEDS) for name, count in seeds.items()}, pretrained)


def pretrained_in(run: Path, game: str) -> int | None:
    """The generation that `pretrained` stands for in the folder `run`, if that is a sweep's."""
    variant = run.resolve().parent
    if not (_SEED.fullmatch(run.name) and Path(f"{variant}.toml").is_file()):
        return None
    return read_plan(variant.parent).pretrained.get(game)


def side_of(spec: AgentSpec) -> Side:
    """The agents that `spec` stands for."""
    if spec.kind != "path" or not spec.target.is_dir() or not (runs := _runs_in(spec.target)):
        return Side([spec], [])
    from ..storage.runs import DIVERGED, newest_checkpoint

    finished: dict[int, tuple[Path, dict[str, Any]]] = {}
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
        method = _method_of(config, checkpoint.header.get("inputs", {}))
        _require_one_method(*next(iter(finished.values()), (run, method)), run, method)
        # Weights from a loop of one's own do not say their seed.
        seed = config.seed if checkpoint.header["updates"] else -1 - len(finished)
        if (first := finished.setdefault(seed, (run, method))[0]) != run:
            twins.append(f"{run} has the same training seed as {first}, and is left out")
    warnings = [f"{run} {cause}, and is left out" for run, cause in lost.items()]
    if not finished:
        raise InputError(f"{spec.target} has no finished seed: {'; '.join(warnings)}")
    seeds = [spec.at(run) for run, _ in finished.values()]
    has_diverged = any((run / DIVERGED).exists() for run in lost)
    return Side(seeds, warnings + twins, True, bool(lost), has_diverged)


def _runs_in(folder: Path) -> list[Path]:
    """The folders that the seeds of a variant have, or should have by the sweep's plan."""
    if planned := read_plan(folder).seeds:
        example = folder / next(iter(planned))
        raise InputError(f"{folder} is a whole sweep: name one of its variants, such as {example}")
    names = {path.name for path in folder.iterdir() if _SEED.fullmatch(path.name)}
    count = read_plan(folder.resolve().parent).seeds.get(folder.resolve().name, 0)
    names |= {f"seed_{number}" for number in range(count)}
    return [folder / name for name in sorted(names, key=lambda name: (len(name), name))]


def _method_of(config: Config, hashes: Mapping[str, str]) -> dict[str, Any]:
    """What the seeds of a variant share: their settings, and the files that those name."""
    free = ("seed", "device", *BOOKKEEPING, *(("seconds", "threads") if config.steps else ()))
    learnt_from = hashes.keys() - ({config.monitor} - config.opponents.keys())
    settings = {key: value for key, value in config.as_dict().items() if key not in free}
    return settings | {f"the SHA-256 of {name}": hashes[name] for name in sorted(learnt_from)}


def _require_one_method(
    first: Path, ours: dict[str, Any], run: Path, theirs: dict[str, Any]
) -> None:
    for key, value in ours.items():
        if theirs.get(key, value) != value:
            raise InputError(
                f"the seeds of one side must share a config, but {first} has {key} = {value!r}, "
                f"and {run} has {theirs[key]!r}"
            )
