"""What rank 0 logs: metrics, the score against the monitor, and the progress bar."""

import logging
import os
from contextlib import ExitStack
from functools import partial

from tqdm import tqdm

from chinchon_env.agents.resolve import AgentSource, find_agent
from chinchon_env.errors import AgentError, printable

from ..evaluation.duel import Duel
from ..networks.policy import Policy
from ..seeds import MONITORING
from ..storage.metrics import Line, MetricsWriter
from ..storage.runs import Run
from .learner import Learner

_SCORES_A_RUN = 10
_log = logging.getLogger(__name__)


class RunLogger:
    def __init__(self, learner: Learner, run: Run, stack: ExitStack, quiet: bool) -> None:
        self.run, self._learner, self._score = run, learner, ""
        run.write_config(learner.config)
        self._metrics = MetricsWriter(run.folder, learner.updates)
        learner.seconds = learner.seconds or self._metrics.seconds
        self._bar = stack.enter_context(
            tqdm(
                total=1.0,
                initial=min(learner.progress, 1),
                desc=learner.game.name,
                bar_format="{l_bar}{bar}| {remaining} left{postfix}",
                mininterval=0.5 if os.isatty(2) else 10,
                disable=quiet,
            )
        )

    def note(self, measures: Line, progress_before: float) -> None:
        learner, monitor = self._learner, self._learner.config.monitor
        line = {"update": learner.updates, "steps": learner.steps, "seconds": learner.seconds}
        if monitor and int(learner.progress * _SCORES_A_RUN) > int(progress_before * _SCORES_A_RUN):
            try:
                measures |= self._monitor()
                self._score = f", {measures['score']:+.2f} against {printable(monitor)}"
            except AgentError as error:  # no reason to lose the training
                _log.warning("no score this time: %s", printable(str(error)))
        self._metrics.write(line | measures)
        speed = f"{measures['steps_per_second']:,.0f} decisions/s"
        self._bar.set_postfix_str(speed + self._score, refresh=False)
        self._bar.update(min(learner.progress, 1) - self._bar.n)

    def _monitor(self) -> Line:
        config, game, network = self._learner.config, self._learner.game, self._learner.network
        own = AgentSource("the learner", partial(Policy, network))
        against = find_agent(config.monitor, game)
        duel = Duel(game, config.options()[0], own, against, config.seed, first_episode=MONITORING)
        duel.play(duel.deals_for(config.monitor_games))
        low, high = duel.reward.interval()
        return {"score": duel.reward.value, "score_low": low, "score_high": high}
