"""The training loop: update, keep track of it, and save."""

import os
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import torch
from torch import nn

from chinchon_env.errors import WrongTypeError, brief

from ..config import Config
from ..interrupts import StopRequests
from ..storage.loaded import Loader
from ..storage.runs import DIVERGED
from .distributed import RankLostError, join_processes
from .learner import Learner
from .logger import RunLogger
from .preparation import prepare
from .tuning import tuned_for_training

Callback = Callable[[dict[str, Any], nn.Module], Any]


class TrainingError(OSError):
    """Training had to stop. The run's last checkpoint is good, and it can be resumed."""


def train(
    config: Config,
    out: str | os.PathLike[str],
    *,
    resume: bool = False,
    quiet: bool = False,
    callbacks: Sequence[Callback] = (),
    agents: Mapping[str, Any] | None = None,
    loader: Loader | None = None,
) -> Path:
    """Train an agent. Under `torchrun`, every rank calls this.

    Ctrl-C or SIGTERM saves a checkpoint and then raises KeyboardInterrupt.

    Args:
        config: what to train, and for how long.
        out: the run's folder.
        resume: go on with the run that is in `out`.
        quiet: show no progress bar.
        callbacks: each is called as `callback(metrics, network)` after every update, on rank 0,
            with that update's line of metrics. If one returns False, training saves and stops.
            If one raises, training saves, and you get that exception.
        agents: objects or factories that some names in `opponents` or `monitor` stand for.
        loader: opens the files in `opponents` or `monitor` that are not ours, as in `load_agent`.

    Returns:
        The run's folder, which is itself an agent.
    """
    folder = Path(out).expanduser()
    if not isinstance(callbacks, Sequence) or not all(map(callable, callbacks)):
        raise WrongTypeError(f"callbacks must be a list of functions, not {brief(callbacks)}")
    with ExitStack() as stack:
        stack.enter_context(tuned_for_training(config.threads))
        distributed = stack.enter_context(join_processes(config.device))
        learner, run = prepare(config, folder, resume, agents or {}, loader, distributed, stack)
        try:
            logger = RunLogger(learner, run, stack, quiet) if run else None
            failure = _Loop(learner, logger, callbacks, StopRequests(stack)).run()
        except FloatingPointError as error:
            if run:
                (folder / DIVERGED).touch()
            advice = (
                f"The last checkpoint in {folder} is good: resume it with a lower learning_rate"
            )
            raise TrainingError(f"{error}. {advice}") from None
        except OSError as error:
            cause = error if isinstance(error, RankLostError) else error.strerror or error
            advice = f"The run in {folder} can be resumed (--resume)"
            raise TrainingError(f"{cause}. {advice}") from error
    if failure:
        raise failure
    return folder


class _Loop:
    """One process abandons the update in hand when it must stop, and saves the snapshot before it.

    Several ranks finish the update, as they can only save together.
    """

    def __init__(
        self,
        learner: Learner,
        logger: RunLogger | None,
        callbacks: Sequence[Callback],
        stop: StopRequests,
    ) -> None:
        self._learner, self._logger, self._stop = learner, logger, stop
        self._distributed, self._callbacks = learner.distributed, callbacks if logger else ()
        learner.seconds = float(self._distributed.exchange(str(learner.seconds).encode())[0])
        self._snapshot, self._saved_at = learner.snapshot(), perf_counter()
        self._is_saved = learner.updates > 0

    def run(self) -> Exception | None:
        """Train to the end, or until a callback stops it. Gives what that raised, if anything."""
        learner, is_alone = self._learner, self._distributed.size == 1
        self._save()
        while learner.progress < 1:
            try:
                with self._stop.at_once(is_alone):
                    line = self._update()
                    is_ended, failure = self._call_back(line)
            except FloatingPointError:
                raise
            except BaseException:
                if is_alone:
                    self._save()
                raise
            self._snapshot, self._is_saved = learner.snapshot(), False
            if self._logger:
                self._logger.write(line)

            # The ranks agree on whether to save, and to stop.
            news = torch.tensor([self._is_due(), is_ended, self._stop.is_requested]).long()
            is_due, is_ended, is_interrupted = self._distributed.total(news).tolist()
            if is_due or is_ended or is_interrupted or learner.progress >= 1:
                self._save()
            if is_interrupted and learner.progress < 1:
                raise KeyboardInterrupt
            if is_ended:
                return failure
        return None

    def _update(self) -> dict[str, Any]:
        """The ranks agree on the count, and on the first one's clock."""
        learner, start, before = self._learner, perf_counter(), self._learner.progress
        decisions, measures = learner.improve()
        own = [decisions, (perf_counter() - start) * self._distributed.leads]
        steps, seconds = self._distributed.total(torch.tensor(own, dtype=torch.float64)).tolist()
        learner.steps += int(steps)
        learner.seconds += seconds
        measures["steps_per_second"] = steps / seconds
        return self._logger.line(measures, before) if self._logger else {}

    def _call_back(self, line: dict[str, Any]) -> tuple[bool, Exception | None]:
        """Whether a callback has ended the run, and the error to raise once that is saved."""
        is_ended = False
        for callback in self._callbacks:
            try:
                answer = callback(dict(line), self._learner.model.network)
            except Exception as error:
                return True, error
            is_ended |= answer is False or answer is np.False_
        return is_ended, None

    def _is_due(self) -> bool:
        config, logger = self._learner.config, self._logger
        if logger is None:
            return False
        is_late = perf_counter() - self._saved_at >= config.checkpoint_seconds
        return is_late or logger.run.is_milestone(self._learner.steps, config.checkpoint_steps)

    def _save(self) -> None:
        if not self._is_saved:
            content = self._learner.checkpoint(self._snapshot)
            if self._logger:
                self._logger.run.write_checkpoint(self._snapshot.progress["steps"], content)
            self._is_saved, self._saved_at = True, perf_counter()
