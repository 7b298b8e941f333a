"""All that is looked up, tried and checked before a run writes anything."""

import hashlib
import json
import logging
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from chinchon_env.agents.resolve import AgentSource, find_agent
from chinchon_env.agents.spec import AgentSpec, Spec
from chinchon_env.errors import InputError
from chinchon_env.spec.game import Game
from chinchon_env.spec.registry import find_game

from ..agents import checkpoint_of, shipped_for, spec_of
from ..config import MAX_TABLES, Config
from ..evaluation.entrants import try_agent
from ..evaluation.variants import pretrained_in
from ..networks.model import Architecture
from ..storage.checkpoint import Checkpoint, decode_checkpoint
from ..storage.loaded import Loader
from ..storage.runs import RunFolder, open_run
from .algorithms import ALGORITHMS
from .distributed import Distributed, join_processes
from .keys import FIXED, like_stored
from .learner import Learner

Agents = Mapping[str, Spec | AgentSource]
_log = logging.getLogger(__name__)


def check_config(config: Config, runs_here: bool = True, loader: Loader | None = None) -> Config:
    """Raise what `train` would raise of a new run, and give the config that the run would have.

    Another machine's run may have a device, and more memory, than this one.
    """
    config, start = _new_run(config)
    tried = config if runs_here else config.changed({"device": "cpu", "games": MAX_TABLES})
    with join_processes(tried.device) as distributed:
        Learner(
            tried, distributed, _tried_agents(tried, {}, loader, {}), start, runs_here=runs_here
        )
    return config


def prepare(
    config: Config,
    folder: Path,
    resume: bool,
    agents: Agents,
    loader: Loader | None,
    distributed: Distributed,
    stack: ExitStack,
) -> tuple[Learner, RunFolder | None]:
    """The learner, and for rank 0 the folder. That rank finds the start, and tells the others."""
    run = start = resumed = generation = None
    if distributed.leads:
        generation = pretrained_in(folder, config.game)
        if folder.exists():
            run = stack.enter_context(open_run(folder, resume))
            resumed = run.newest()
        if resumed:
            config, start = _same_run(config, resumed), resumed
        else:
            config, start = _new_run(config, generation)
    told = json.dumps([config.as_dict(), bool(resumed), generation]).encode()
    settings, resumes, generation = json.loads(distributed.exchange(told)[0])
    config = Config.of(settings)
    if raw := distributed.exchange(start.raw if start else b"")[0]:
        start = start or decode_checkpoint(folder, raw)

    tried = config if distributed.leads else config.changed({"monitor": ""})
    hashes = start.header.get("inputs", {}) if start and resumes else {}
    sources = _tried_agents(tried, agents, loader, hashes, generation)
    learner = Learner(config, distributed, sources, start)
    first = json.loads(distributed.exchange(json.dumps(learner.inputs).encode())[0])
    for name in learner.inputs:
        if learner.inputs[name] != first.get(name):
            raise InputError(f"{name} is not the same file on rank {distributed.rank} as on rank 0")
    if start and (sha256 := hashes.get("init") if resumes else start.sha256):
        learner.inputs["init"] = sha256
    if start and resumes:
        learner.resume_from(start)
    if distributed.leads:
        run = run or stack.enter_context(open_run(folder, resume=False))
        run.set_aside_damaged(resumed)
        if resume and not resumed:
            _log.warning("%s has no checkpoint to resume from, so a new run begins there", folder)
    return learner, run


def _new_run(config: Config, generation: int | None = None) -> tuple[Config, Checkpoint | None]:
    """The config, with what its algorithm and its `init` set; and that checkpoint."""
    try:
        game, start = find_game(config.game), None
        if config.init:
            start = checkpoint_of(_as_it_was(spec_of(config.init), game, generation), game)
    except InputError as error:
        raise InputError(f"init = {config.init!r}: {error}") from None
    if start:
        network = Architecture.of(start.config)._replace(hints=start.config.hints and config.hints)
        config = config.changed(network._asdict())
    return ALGORITHMS.find(config.algorithm).completed_config(config), start


def _same_run(asked: Config, resumed: Checkpoint) -> Config:
    """The config to resume with. Its `init` is not read, and may be gone by now."""
    stored, config = resumed.config, like_stored(asked, resumed.config)
    if config.init:
        config = config.changed({"hints": stored.hints and config.hints})
    has_same_rules = config.options() == stored.options()
    for name in FIXED:
        was, now = getattr(stored, name), getattr(config, name)
        if was != now and not (name in ("rules", "tables") and has_same_rules):
            raise InputError(
                f"{resumed.path.parent.parent} was trained with {name} = {was!r}, so it cannot "
                f"resume with {now!r}; to go on from its weights, start a new run with init"
            )
    return config


def _tried_agents(
    config: Config,
    given: Agents,
    loader: Loader | None,
    hashes: Mapping[str, str],
    generation: int | None = None,
) -> dict[str, AgentSource]:
    """Each name is resolved once, so that a run which goes on training cannot change under us."""
    game, sources = find_game(config.game), {}
    for name in filter(None, dict.fromkeys([*config.other_agents(), config.monitor])):
        if (agent := given.get(name)) is None:
            agent = _as_it_was(spec_of(name, loader=loader), game, generation, hashes.get(name))
        sources[name] = find_agent(agent, game)
        try_agent(sources[name], game, config.options()[0])
    return sources


def _as_it_was(
    spec: AgentSpec, game: Game, generation: int | None, sha256: str | None = None
) -> AgentSpec:
    """`pretrained` moves on with the releases. But a run resumes against the file that it met,
    and a sweep's runs all take the `generation` that the sweep began with."""
    if spec.kind != "pretrained" or spec.target is not None:
        return spec
    shipped = shipped_for(game).items()
    met = (n for n, path in shipped if hashlib.sha256(path.read_bytes()).hexdigest() == sha256)
    return replace(spec, target=next(met, generation))
