"""All that is looked up, tried and checked before a run writes anything."""

import json
import logging
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from chinchon_env.agents.resolve import AgentSource, Spec, find_agent
from chinchon_env.errors import InputError
from chinchon_env.spec.registry import find_game

from ..agents import checkpoint_of, former_name
from ..config import Config
from ..evaluation.seating import try_agent
from ..networks.model import Architecture
from ..storage.checkpoint import Checkpoint, decode_checkpoint
from ..storage.runs import RunFolder, open_run
from .distributed import Distributed, join_processes
from .learner import Learner

Agents = Mapping[str, Spec | AgentSource]
_log = logging.getLogger(__name__)


def check_config(config: Config) -> None:
    """Raise what `train` would raise of a new run, and write nothing."""
    start = _initial_weights(config)
    config = _with_network_of(start, config)
    with join_processes(config.device) as distributed:
        Learner(config, distributed, _tried_agents(config, {}), start)


def prepare(
    config: Config,
    folder: Path,
    resume: bool,
    agents: Agents,
    distributed: Distributed,
    stack: ExitStack,
) -> tuple[Learner, RunFolder | None]:
    """The learner, and for rank 0 the folder. That rank finds the start, and tells the others."""
    run, start, resumed = None, None, None
    if distributed.leads:
        if folder.exists():
            run = stack.enter_context(open_run(folder, resume))
            resumed = run.newest()
        start = resumed or _initial_weights(config)  # `init` may be gone when a run resumes
        config = _with_network_of(start if config.init else None, config)
        if run and resumed:
            run.check_same_run(resumed.config, config)
    told = distributed.exchange(json.dumps([config.as_dict(), bool(resumed)]).encode())[0]
    settings, resumes = json.loads(told)
    config = Config.of(settings)
    if raw := distributed.exchange(start.raw if start else b"")[0]:
        start = start or decode_checkpoint(folder, raw)

    tried = config if distributed.leads else config.changed({"monitor": ""})
    learner = Learner(
        config, distributed, _tried_agents(tried, agents, start if resumes else None), start
    )
    first = json.loads(distributed.exchange(json.dumps(learner.inputs).encode())[0])
    for name in learner.inputs:
        if learner.inputs[name] != first.get(name):
            raise InputError(f"{name} is not the same file on rank {distributed.rank} as on rank 0")
    if start and resumes:
        learner.resume_from(start)
    if distributed.leads:
        run = run or stack.enter_context(open_run(folder, resume=False))
        run.set_aside_damaged(resumed)
        if resume and not resumed:
            _log.warning("%s has no checkpoint to resume from, so a new run begins there", folder)
    return learner, run


def _initial_weights(config: Config) -> Checkpoint | None:
    if not config.init:
        return None
    game = find_game(config.game)
    if (checkpoint := checkpoint_of(config.init, game)) is None:
        raise InputError(
            f"init = {config.init!r} is not a checkpoint, a run's folder or pretrained"
        )
    checkpoint.check_game(game)
    return checkpoint


def _with_network_of(start: Checkpoint | None, config: Config) -> Config:
    if start is None:
        return config
    architecture = Architecture.of(start.config)
    return config.changed(
        architecture._replace(hints=architecture.hints and config.hints)._asdict()
    )


def _tried_agents(
    config: Config, given: Agents, resumed: Checkpoint | None = None
) -> dict[str, AgentSource]:
    """Each name is resolved once, so that a run which goes on training cannot change under us."""
    game, sources = find_game(config.game), {}
    for name in filter(None, dict.fromkeys([*config.other_agents(), config.monitor])):
        former = former_name(name, game, resumed) if resumed else None
        if former and name in given:
            raise InputError(f"{name} has moved on since this run began: to resume, name {former}")
        sources[name] = find_agent(former or given.get(name, name), game)
        try_agent(sources[name], game, config.options()[0])
    return sources
