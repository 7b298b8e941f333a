"""What rank 0 logs: metrics, the score against the monitor, and the progress bar."""

import logging
import os
from contextlib import ExitStack
from functools import partial

from tqdm import tqdm

from chinchon_env.agents.resolve import AgentSource
from chinchon_env.errors import printable

from ..evaluation.arena import Arena
from ..evaluation.duel import MatchUp
from ..policy import Policy
from ..seeds import MONITORING
from ..storage.metrics import Line, MetricsWriter
from ..storage.runs import RunFolder
from .learner import Learner

_SCORES_A_RUN = 10
_log = logging.getLogger(__name__)


class RunLogger:
    def __init__(self, learner: Learner, run: RunFolder, stack: ExitStack, quiet: bool) -> None:
        self.run, self._learner, self._score = run, learner, ""
        self._metrics = MetricsWriter(run.folder, learner.updates)
        stack.callback(self._metrics.close)
        learner.seconds = learner.seconds or self._metrics.seconds
        self._has_config = learner.updates == 0
        if self._has_config:
            run.write_config(learner.config)
        if learner.progress >= 1:
            _log.warning("%s is already finished, so nothing runs and nothing changes", run.folder)
        elif not quiet:
            self._warn_of_surprises()
        self._bar = stack.enter_context(
            tqdm(
                total=1.0,
                initial=min(learner.progress, 1),
                desc=learner.config.game,
                bar_format="{l_bar}{bar}| {remaining} left{postfix}",
                mininterval=0.5 if os.isatty(2) else 10,
                disable=quiet,
            )
        )

    def _warn_of_surprises(self) -> None:
        learner, rate = self._learner, self._metrics.last.get("learning_rate")
        config, an_update = learner.config, learner.config.games * learner.config.horizon
        if 0 < config.steps - learner.steps < 10 * an_update and config.steps % an_update:
            _log.warning(
                "a run ends with a whole update, of up to %s decisions (games x horizon), so it "
                "may go beyond %s steps", f"{an_update:,}", f"{config.steps:,}",
            )  # fmt: skip
        new = config.learning_rate * (1 - learner.progress)
        if rate and new > 1.5 * rate and learner.progress > 0.02:
            _log.warning(
                "the schedules fit the run's length, so the learning rate leaps from %.2g to "
                "%.2g; to go on gently, lower learning_rate", rate, new,
            )  # fmt: skip

    def line(self, measures: Line, progress_before: float) -> Line:
        """The latest update's metrics, now and then with a score against the monitor."""
        learner, monitor = self._learner, self._learner.config.monitor
        line = {"update": learner.updates, "steps": learner.steps, "seconds": learner.seconds}
        if monitor and int(learner.progress * _SCORES_A_RUN) > int(progress_before * _SCORES_A_RUN):
            try:
                measures |= self._monitor()
                self._score = f", {measures['score']:+.2f} against {printable(monitor)}"
            except Exception as error:  # no reason to lose the training
                _log.warning("no score this time: %s", printable(str(error)))
        return line | measures

    def write(self, line: Line) -> None:
        if not self._has_config:  # only now has anything run with it
            self.run.write_config(self._learner.config)
            self._has_config = True
        self._metrics.write(line)
        speed = f"{line['steps_per_second']:,.0f} decisions/s"
        self._bar.set_postfix_str(speed + self._score, refresh=False)
        self._bar.update(min(self._learner.progress, 1) - self._bar.n)

    def _monitor(self) -> Line:
        learner, config = self._learner, self._learner.config
        game, options = learner.model.game, config.options()[0]
        policy = partial(
            Policy, learner.model.sharing_weights(), sample=learner.algorithm.draws_moves
        )
        against = learner.sources[config.monitor]
        match_up = MatchUp(AgentSource("the learner", "checkpoint", policy), against)
        arena = Arena(game, options, [match_up], config.seed, first_episode=MONITORING)
        score = arena.score(config.monitor_games)
        low, high = score.reward.interval()
        return {"score": score.reward.value, "score_low": low, "score_high": high}
