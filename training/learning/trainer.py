"""The training loop: play, learn, and keep track of it."""

import json
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from time import perf_counter

import torch

from chinchon_env.agents.resolve import find_agent
from chinchon_env.spec.registry import find_game

from ..agents import checkpoint_of
from ..config import Config
from ..networks import Shape
from ..storage.checkpoint import Checkpoint, decode_checkpoint
from ..storage.runs import Run, newest_checkpoint, open_run, own_checkpoints
from .distributed import Distributed, RankLostError, join_processes
from .learner import Learner
from .logger import RunLogger
from .machine import tuned_for_training


class TrainingError(OSError):
    """Training had to stop. The run's last checkpoint is good, and it can be resumed."""


def train(
    config: Config, out: str | os.PathLike[str], *, resume: bool = False, quiet: bool = False
) -> Path:
    """Train into the folder `out`, and give its path. Under `torchrun`, every rank calls this.

    Ctrl-C or SIGTERM saves a checkpoint and then raises KeyboardInterrupt.
    """
    folder = Path(out).expanduser()
    with ExitStack() as stack:
        stack.enter_context(tuned_for_training(config.threads))
        distributed = stack.enter_context(join_processes(config.device))
        learner, run = _prepare(config, folder, resume, distributed, stack)
        try:
            logger = RunLogger(learner, run, stack, quiet) if run else None
            _loop(learner, logger, stack.enter_context(_stop_requests()))
        except FloatingPointError as error:
            advice = "resume it with a lower learning_rate"
            raise TrainingError(
                f"{error}. The last checkpoint in {folder} is good: {advice}"
            ) from None
        except OSError as error:
            cause = error if isinstance(error, RankLostError) else error.strerror or error
            raise TrainingError(
                f"{cause}. The run in {folder} can be resumed (--resume)"
            ) from error
    return folder


def _loop(learner: Learner, logger: RunLogger | None, stop: threading.Event) -> None:
    distributed, saved_at, must_save = learner.distributed, perf_counter(), learner.updates == 0
    must_stop = False
    learner.seconds = json.loads(distributed.exchange(json.dumps(learner.seconds).encode())[0])
    while True:
        if must_save:
            content, saved_at = learner.checkpoint(), perf_counter()
            if logger:
                logger.run.write_checkpoint(learner.steps, content)
        if learner.progress >= 1:
            return
        if must_stop:
            raise KeyboardInterrupt

        start = perf_counter()
        decisions, measures = learner.improve()
        now = perf_counter()

        # The ranks agree on the count, on the first rank's clock, and on whether to save and stop.
        is_due = distributed.leads and now - saved_at >= learner.config.checkpoint_seconds
        news = [decisions, (now - start) * distributed.leads, is_due, stop.is_set()]
        steps, seconds, due, stops = distributed.total(
            torch.tensor(news, dtype=torch.float64)
        ).tolist()
        before = learner.progress
        learner.steps += int(steps)
        learner.seconds += seconds
        must_stop = stops > 0
        must_save = must_stop or due > 0 or learner.progress >= 1
        if logger:
            logger.note(measures | {"steps_per_second": steps / seconds}, before)


def _prepare(
    config: Config, folder: Path, resume: bool, distributed: Distributed, stack: ExitStack
) -> tuple[Learner, Run | None]:
    """The first rank finds the starting point, and tells the others."""
    run, start, resumed = None, None, None
    if distributed.leads:
        if config.init:  # it sets the network, but may be gone by the time that a run resumes
            has_begun = resume and own_checkpoints(folder)
            start = newest_checkpoint(folder) if has_begun else _initial_weights(config)
            config = config.changed(Shape.of(start.config)._asdict())
        _check_agents(config)
        run = stack.enter_context(open_run(folder, resume))
        resumed = run.last_state(config)
        start = resumed or start
    told = distributed.exchange(json.dumps([config.as_dict(), bool(resumed)]).encode())[0]
    settings, resumes = json.loads(told)
    raw = distributed.exchange(start.raw if start else b"")[0]

    learner = Learner(Config.of(settings), distributed)
    if raw:
        start = start or decode_checkpoint(folder, raw)
        (learner.resume_from if resumes else learner.start_from)(start)
    return learner, run


def _initial_weights(config: Config) -> Checkpoint:
    game = find_game(config.game)
    checkpoint = checkpoint_of(config.init, game)
    if checkpoint is None:
        raise ValueError(
            f"init = {config.init!r} is not a checkpoint, a run's folder or pretrained"
        )
    checkpoint.network_for(game)
    return checkpoint


def _check_agents(config: Config) -> None:
    """Find a wrong name or network before anything is written."""
    game = find_game(config.game)
    Shape.of(config).kind_for(game)
    for name in (*config.other_agents(), config.monitor):
        if name:
            find_agent(name, game)


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Let the update in hand finish when asked to stop. A second Ctrl-C does not wait."""
    stop = threading.Event()

    def ask_to_stop(number: int, frame: object) -> None:
        if stop.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt
        stop.set()

    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            for number in (signal.SIGINT, signal.SIGTERM):
                stack.callback(signal.signal, number, signal.signal(number, ask_to_stop))
        yield stop
