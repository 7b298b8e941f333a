"""Seeds times variants of a config, each an ordinary run."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

from chinchon_env.agents.resolve import import_users_module
from chinchon_env.errors import InputError, brief
from chinchon_env.spec import checks
from chinchon_env.spec.registry import find_game

from ..agents import shipped_for
from ..config import Config, load_config
from ..evaluation import results
from ..evaluation.variants import FORMAT, MAX_SEEDS, PLAN, read_plan
from ..learning.keys import ignored_keys, like_stored, method_of
from ..learning.preparation import check_config
from ..machine import cores
from ..storage.outputs import write_atomically
from ..storage.runs import stored_config
from .jobs import Job, run_jobs

MAX_RUNS, MAX_JOBS = 10_000, 256
_LONGEST_NAME = 200  # bytes; most file systems allow 255


def sweep(
    config: Config | str | os.PathLike[str],
    out: str | os.PathLike[str],
    seeds: int,
    vary: Mapping[str, Sequence[Any]] | None = None,
    *,
    jobs: int = 1,
    imports: Sequence[str] = (),
    loader: str | None = None,
    launch: bool = True,
    quiet: bool = True,
) -> dict[str, Any]:
    """Train `out/VARIANT/seed_K`, each in a process of its own. Call it again to go on.

    Args:
        config: what the variants share, or a name or file that `load_config` takes. Run K has its
            `seed` plus K.
        out: the sweep's folder.
        seeds: the number of runs of each variant.
        vary: values for some keys of the config. Each combination is a variant, and no two
            may be the same method.
        jobs: the number of runs at once. Runs by the clock need a core for each of their threads.
        imports: the modules that register the config's network and algorithm.
        loader: the `module:name` that opens opponents' files that are not ours.
        launch: if false, only the variants' configs are written, for a scheduler to run.
        quiet: whether to do without a progress bar.

    Returns:
        What `chinchon sweep --json` prints: `runs`, each with its `variant`, `seed`, `folder`,
        `status`, `error`, `log` and `command`. A run that fails does not stop the others.
    """
    config = config if isinstance(config, Config) else load_config(config)
    seeds = checks.whole("seeds", seeds, 1, MAX_SEEDS)
    jobs = checks.whole("jobs", jobs, 1, MAX_JOBS)
    checks.whole("the last seed", config.seed + seeds - 1, 0, checks.MAX_SEED)
    imports = [imports] if isinstance(imports, str) else list(imports)
    for module in imports:
        import_users_module(module)
    folder, variants = Path(out).expanduser(), variants_of(config, vary or {}, seeds)
    if launch and not all(variant.steps for variant in variants.values()):
        threads = max(variant.threads for variant in variants.values())
        if (needed := min(jobs, seeds * len(variants)) * threads) > max(cores(), threads):
            raise InputError(
                f"{needed} threads at once would share {cores()} cores, so runs by the clock would "
                "get unequal computing: give fewer --jobs, or train by --steps"
            )
    _check_variants(variants, launch, loader)
    _write_plan(folder, variants, seeds)

    # Seed by seed, so that a sweep that is cut short has as many runs of each variant.
    runs = [
        Job(
            name,
            folder / f"{name}.toml",
            folder / name / f"seed_{k}",
            own,
            own.seed + k,
            imports,
            loader,
        )
        for k, (name, own) in product(range(seeds), variants.items())
    ]

    def result() -> dict[str, Any]:
        entries = [run.as_dict() for name in variants for run in runs if run.variant == name]
        return {"format": results.FORMAT, "kind": "sweep", "partial": False, "runs": entries}

    try:
        if launch:
            run_jobs(runs, jobs, quiet)
    except KeyboardInterrupt:
        raise results.Interrupted(result()) from None
    return result()


def variants_of(config: Config, vary: Mapping[str, Sequence[Any]], seeds: int) -> dict[str, Config]:
    """Each variant's config, by its folder's name."""
    for key, values in vary.items():
        if key == "seed":
            raise InputError("seed cannot be varied: --seeds gives their number, --seed the first")
        if isinstance(values, str) or not isinstance(values, Sequence) or not values:
            raise InputError(f"{key} needs a list of values to vary over, not {brief(values)}")
    if (count := seeds * prod(map(len, vary.values()))) > MAX_RUNS:
        raise InputError(f"a sweep may have {MAX_RUNS:,} runs, not {count:,}")

    variants: dict[str, Config] = {}
    for values in product(*vary.values()):
        changes = dict(zip(vary, values, strict=True))
        name = _folder_name(changes)
        if other := next((each for each in variants if each.casefold() == name.casefold()), None):
            raise InputError(f"the variants {other} and {name} are the same")
        with _naming(name):
            variants[name] = config.changed(changes)
    return variants


def _check_variants(variants: Mapping[str, Config], run_here: bool, loader: str | None) -> None:
    """Refuse one that cannot run, and two that would learn the same."""
    methods: dict[str, dict[str, Any]] = {}
    for name, config in variants.items():
        with _naming(name):
            method = method_of(check_config(config, run_here, loader))
        if other := next((each for each in methods if methods[each] == method), None):
            ours, theirs = config.as_dict(), variants[other].as_dict()
            reasons = [
                f", as {key} is ignored: {reason}"
                for key, reason in ignored_keys(config).items()
                if ours[table := key.partition(".")[0]] != theirs[table]
            ]
            raise InputError(f"the variants {other} and {name} are the same{''.join(reasons[:1])}")
        methods[name] = method


@contextmanager
def _naming(variant: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"variant {variant}: {error}") from None


def _folder_name(changes: Mapping[str, Any]) -> str:
    """`key=value,key=value`. What a path or a shell would act on is written as in a URL."""

    def text(value: Any) -> str:
        typed = value if isinstance(value, str) else json.dumps(value, default=str).replace(" ", "")
        return re.sub(r"[^\w.+-]|\.$", lambda m: _escaped(m[0]), typed)

    name = ",".join(f"{text(key)}={text(value)}" for key, value in changes.items()) or "default"
    if len(raw := name.encode()) > _LONGEST_NAME:
        start = raw[: _LONGEST_NAME - 9].decode(errors="ignore")
        return f"{start}-{hashlib.sha256(raw).hexdigest()[:8]}"
    return name


def _escaped(character: str) -> str:
    return "".join(f"%{byte:02X}" for byte in character.encode(errors="surrogatepass"))


def _write_plan(folder: Path, variants: Mapping[str, Config], seeds: int) -> None:
    """A variant never changes its config, or its seeds would not be runs of one method."""
    if folder.is_file() or stored_config(folder):
        raise InputError(f"{folder} is a file or a run; a sweep needs a folder of its own")
    planned, pretrained = read_plan(folder)
    for name, config in variants.items():
        path = folder / f"{name}.toml"
        if name not in planned and any((folder / name).glob("seed_*")):
            raise InputError(f"{folder / name} holds runs that no sweep made: choose another --out")
        stored = load_config(path) if path.exists() else config
        was, now = stored.as_dict(), like_stored(config, stored).as_dict()
        if stored.options() == config.options():
            now["tables"] = was["tables"]
        if key := next((key for key in now if was[key] != now[key]), None):
            raise InputError(
                f"{folder / name} was swept with {key} = {was[key]!r}, so it cannot go on with "
                f"{now[key]!r}: choose another --out"
            )
    folder.mkdir(parents=True, exist_ok=True)
    planned |= {name: max(seeds, planned.get(name, 0)) for name in variants}
    for game in {config.game for config in variants.values()}:
        if shipped := shipped_for(find_game(game)):
            pretrained.setdefault(game, max(shipped))
    plan = json.dumps({"format": FORMAT, "seeds": planned, "pretrained": pretrained}, indent=2)
    write_atomically(folder / PLAN, plan.encode())
    for name, config in variants.items():
        if not (path := folder / f"{name}.toml").exists():
            write_atomically(path, config.as_toml())
